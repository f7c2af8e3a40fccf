//! Which of a run's models gets its next call: the first that is not down. Times are in milliseconds.
//!
//! A model that is down gets one call now and then, and any answer brings it back. Each run finds this out for
//! itself, so that a fault which only its requests cause moves no other run.

use rowcall_proto::internal::{Ending, Outcome};

use crate::lease;

/// A model is down once this many calls, and more than are in flight, have gone wrong with no answer between them.
pub(crate) const FAILURES: u32 = 3;
/// They must also have gone on for this long: errors come back sooner than answers do.
const FAILING_FOR: i64 = 500;
/// This many need not, if no call is left that could still be answered.
const MANY_FAILURES: u32 = 20;
/// Refusals must have gone on for this long, since under a limit by the minute they can last for a minute.
const REFUSING_FOR: i64 = 90_000;
const FIRST_PROBE_AFTER: i64 = 5_000;
const LONGEST_BETWEEN_PROBES: i64 = 60_000;

#[derive(Clone, Default)]
struct Health {
    /// Since the last answer.
    failures: u32,
    failing_since: i64,
    down: Option<Down>,
    /// Since when no worker can call it.
    unserved_since: Option<i64>,
}

#[derive(Clone)]
struct Down {
    reason: String,
    /// No call can work until someone acts.
    is_blocked: bool,
    probe_at: i64,
    between_probes: i64,
}

impl Health {
    fn why_down(&self, now: i64) -> Option<&str> {
        let is_unserved = self.unserved_since.is_some_and(|since| now - since > lease::EXPIRES_AFTER);
        if is_unserved { Some("no worker can call it") } else { self.down.as_ref().map(|down| down.reason.as_str()) }
    }

    fn is_blocked(&self) -> bool {
        self.down.as_ref().is_some_and(|down| down.is_blocked)
    }
}

/// By target.
pub struct Fallback(Vec<Health>);

impl Fallback {
    pub fn new(targets: usize) -> Self {
        Self(vec![Health::default(); targets])
    }

    pub fn note_workers(&mut self, target: usize, can_call: bool, now: i64) {
        let since = &mut self.0[target].unserved_since;
        *since = since.or(Some(now)).filter(|_| !can_call);
    }

    /// With all of them down, it is the first that may come back by itself.
    pub fn choose(&self, now: i64) -> usize {
        let rank = |health: &Health| match health.why_down(now) {
            None => (false, false, false),
            Some(_) => (true, health.is_blocked(), health.unserved_since.is_some()),
        };
        (0..self.0.len()).min_by_key(|&target| rank(&self.0[target])).unwrap_or(0)
    }

    /// A model that is down, is due for a call, and would be chosen if it answered.
    pub fn to_probe(&self, now: i64) -> Option<usize> {
        let is_due = |health: &Health| {
            health.unserved_since.is_none() && health.down.as_ref().is_some_and(|down| down.probe_at <= now)
        };
        self.0.iter().take_while(|health| health.why_down(now).is_some()).position(is_due)
    }

    pub fn why_down(&self, target: usize, now: i64) -> Option<&str> {
        self.0[target].why_down(now)
    }

    pub fn all_are_blocked(&self) -> bool {
        self.0.iter().all(Health::is_blocked)
    }

    pub fn count_start(&mut self, target: usize, now: i64) {
        if let Some(down) = self.0[target].down.as_mut().filter(|down| down.probe_at <= now) {
            down.between_probes = (2 * down.between_probes).min(LONGEST_BETWEEN_PROBES);
            down.probe_at = now + down.between_probes;
        }
    }

    pub fn count_answer(&mut self, target: usize) {
        self.0[target] = Health::default();
    }

    pub fn count_setback(&mut self, target: usize, ending: &Ending, in_flight: i64, now: i64) {
        let health = &mut self.0[target];
        if health.failures == 0 {
            health.failing_since = now;
        }
        health.failures = health.failures.saturating_add(1);
        let (lasted, is_blocked) = (now - health.failing_since, ending.outcome() == Outcome::Blocked);
        let is_lasting = match ending.outcome() {
            Outcome::Throttled => lasted + ending.retry_after >= REFUSING_FOR,
            _ if in_flight == 0 && health.failures >= MANY_FAILURES => true,
            _ => health.failures >= FAILURES && lasted >= FAILING_FOR,
        };
        if is_blocked || (is_lasting && in_flight < health.failures.into()) {
            let first = (now + FIRST_PROBE_AFTER, FIRST_PROBE_AFTER);
            let (probe_at, between_probes) =
                health.down.as_ref().map_or(first, |down| (down.probe_at, down.between_probes));
            health.down = Some(Down { reason: ending.reason.clone(), is_blocked, probe_at, between_probes });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fail(fallback: &mut Fallback, target: usize, outcome: Outcome, in_flight: i64, times: &[i64]) {
        times.iter().for_each(|&now| fallback.count_setback(target, &Ending::new(outcome, "why"), in_flight, now));
    }

    #[test]
    fn a_few_errors_among_slow_answers_move_nothing() {
        let mut fallback = Fallback::new(2);
        fail(&mut fallback, 0, Outcome::Retry, 0, &[0, 1, 2, 3]);
        fail(&mut fallback, 0, Outcome::Retry, 30, &[600, 900]);
        fail(&mut fallback, 0, Outcome::Throttled, 0, &[1_000, 60_000]);
        assert_eq!(fallback.choose(60_000), 0);
    }

    #[test]
    fn a_model_that_is_down_is_probed_ever_less_often_until_it_answers() {
        let mut fallback = Fallback::new(2);
        fail(&mut fallback, 0, Outcome::Retry, 0, &[0, 250, 750]);
        assert_eq!((fallback.choose(750), fallback.to_probe(5_000), fallback.to_probe(5_750)), (1, None, Some(0)));
        fallback.count_start(0, 5_750);
        fail(&mut fallback, 0, Outcome::Retry, 0, &[5_760]);
        assert_eq!((fallback.to_probe(15_000), fallback.to_probe(15_750)), (None, Some(0)));
        fallback.count_answer(0);
        assert_eq!(fallback.choose(15_800), 0);
    }

    #[test]
    fn with_all_down_the_one_that_may_come_back_is_tried() {
        let mut fallback = Fallback::new(3);
        fail(&mut fallback, 0, Outcome::Blocked, 9, &[0]);
        fallback.note_workers(1, false, 0);
        fail(&mut fallback, 2, Outcome::TimedOut, 0, &[0, 1_000, 2_000]);
        assert_eq!((fallback.choose(2_000), fallback.choose(7_000), fallback.all_are_blocked()), (1, 2, false));
    }
}
