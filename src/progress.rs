//! A run's progress on standard error: a bar on a terminal, and otherwise a plain line now and then.

use std::time::{Duration, Instant};

use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressStyle};
use rowcall_core::credits::Credits;
use rowcall_proto::v1::{Run, RunState};

use crate::show;

const FIRST_LINE_AFTER: Duration = Duration::from_secs(1);
const LINE_EVERY: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    started: Instant,
    /// Rows that had ended before this command began do not count towards its rate.
    ended_before: i64,
    next_line: Instant,
}

impl Progress {
    pub fn new(run: &Run) -> Self {
        let style = ProgressStyle::with_template("{bar:20.cyan/blue} {prefix}\n{wide_msg:.yellow}");
        let bar = ProgressBar::new(run.rows as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let started = Instant::now();
        Self {
            bar: show::bars().add(bar),
            started,
            ended_before: run.ended_rows(),
            next_line: started + FIRST_LINE_AFTER,
        }
    }

    pub fn show(&mut self, run: &Run) {
        // A retry opens failed rows again.
        self.ended_before = self.ended_before.min(run.ended_rows());
        let reason = if run.state() == RunState::Running && self.started.elapsed() >= FIRST_LINE_AFTER {
            &run.reason
        } else {
            ""
        };
        if !show::bars().is_hidden() {
            self.bar.set_position(run.ended_rows() as u64);
            self.bar.set_prefix(self.figures(run));
            self.bar.set_message(reason.to_owned());
        } else if Instant::now() >= self.next_line && !run.is_at_rest() {
            self.next_line = Instant::now() + LINE_EVERY;
            show::note(format!("{}{}{reason}", self.figures(run), if reason.is_empty() { "" } else { "; " }));
        }
    }

    fn figures(&self, run: &Run) -> String {
        let rate = (run.ended_rows() - self.ended_before) as f64 / self.started.elapsed().as_secs_f64();
        let mut parts = vec![format!("{}/{} rows", HumanCount(run.ended_rows() as u64), HumanCount(run.rows as u64))];
        if let Ok(left) = Duration::try_from_secs_f64((run.rows - run.ended_rows()) as f64 / rate) {
            parts.push(if rate < 100.0 { format!("{rate:.1}/s") } else { format!("{}/s", HumanCount(rate as u64)) });
            parts.push(format!("{:#} left", HumanDuration(left)));
        }
        parts.push(format!("{} failed", HumanCount(run.failed as u64)));
        parts.push(format!("credits: {}", Credits(run.charged_microcredits)));
        parts.join(", ")
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
