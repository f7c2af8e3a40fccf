//! Whether a call that went wrong is made again, and when.

use rowcall_proto::internal::{Ending, Job, Outcome};

use crate::fallback;

const TRIES: u32 = 8;
/// Fewer, since each takes the whole deadline and may be billed.
const TRIES_AFTER_TIMEOUT: u32 = 3;
const FIRST_BACKOFF: i64 = 250;
const LONGEST_BACKOFF: i64 = 8_000;
/// A call that is refused more often than this may be at fault itself, and must not slow down the model's others.
/// So the governor hears only of these.
pub(crate) const TELLING_REFUSALS: u32 = 8;
const LONGEST_RETRY_AFTER: i64 = 3_600_000;

/// Counts the setback on `job`. Gives the milliseconds to wait, or the reason why the row fails. Each of the
/// run's `fallbacks` adds the tries that it takes to find the model before it down.
pub fn next_try(job: &mut Job, ending: &Ending, fallbacks: usize) -> Result<i64, String> {
    job.setbacks += 1;
    if ending.outcome() != Outcome::Throttled {
        job.tries += 1;
        let tries = if ending.outcome() == Outcome::TimedOut { TRIES_AFTER_TIMEOUT } else { TRIES };
        if job.tries >= tries + fallbacks as u32 * fallback::FAILURES {
            return Err(format!("{} (tried {} times)", ending.reason, job.tries));
        }
    }
    let doublings = match job.setbacks - 1 {
        // The governor spaces calls out too.
        before if ending.outcome() == Outcome::Throttled => before.min(2).max(before / 2),
        before => before,
    };
    let wait = match ending.retry_after {
        ..=0 => (FIRST_BACKOFF << doublings.min(16)).min(LONGEST_BACKOFF),
        asked => asked.min(LONGEST_RETRY_AFTER),
    };
    // Up to a quarter more, so that rows which failed together do not all come back together.
    Ok(wait + wait * (job.attempt * 37 % 64) / 256)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_error_is_tried_eight_times_with_backoff() {
        let (mut job, ending) = (Job::default(), Ending::new(Outcome::Retry, "HTTP 500"));
        let waits: Vec<_> = (0..7).map(|_| next_try(&mut job, &ending, 0).unwrap()).collect();
        assert_eq!(waits, [250, 500, 1_000, 2_000, 4_000, 8_000, 8_000]);
        assert_eq!(next_try(&mut job, &ending, 0).unwrap_err(), "HTTP 500 (tried 8 times)");
    }

    #[test]
    fn a_429_uses_up_no_try_and_its_wait_is_obeyed() {
        let (mut job, ending) = (Job::default(), Ending { retry_after: 20_000, ..Ending::new(Outcome::Throttled, "") });
        for _ in 0..100 {
            assert_eq!(next_try(&mut job, &ending, 0), Ok(20_000));
        }
        assert_eq!(job.tries, 0);
    }
}
