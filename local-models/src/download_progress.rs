//! Shows one file's download: as a bar, or as a line for each quarter where bars are hidden.

use std::io::Write;
use std::sync::OnceLock;

use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use indicatif::{HumanBytes, MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

/// A smaller file arrives too soon to be worth showing.
const MIN_SHOWN_BYTES: u64 = 16 << 20;

pub(crate) struct DownloadProgress {
    label: String,
    bars: MultiProgress,
    bar: OnceLock<ProgressBar>,
}

impl DownloadProgress {
    pub(crate) fn new(label: String, bars: &MultiProgress) -> Self {
        Self { label, bars: bars.clone(), bar: OnceLock::new() }
    }

    fn start(&self, total: u64) -> ProgressBar {
        self.print_line(0, total);
        let style = ProgressStyle::with_template("Downloading {msg}\n{wide_bar} {bytes}/{total_bytes}, {eta} left")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(total).with_style(style).with_message(self.label.clone());
        self.bars.add(bar.with_finish(ProgressFinish::AndClear))
    }

    fn advance(&self, bytes: u64) {
        let Some(bar) = self.bar.get() else { return };
        let Some(total) = bar.length() else { return };
        if bytes * 4 / total > bar.position() * 4 / total {
            self.print_line(bytes, total);
        }
        bar.set_position(bytes.max(bar.position()));
    }

    fn print_line(&self, bytes: u64, total: u64) {
        let line = format!("Downloading {}: {}% of {}", self.label, bytes * 100 / total, HumanBytes(total));
        if tracing::enabled!(tracing::Level::INFO) {
            tracing::info!("{line}");
        } else if self.bars.is_hidden() {
            // A closed standard error must not end the download.
            let _ = writeln!(std::io::stderr(), "{line}");
        }
    }
}

impl ProgressHandler for DownloadProgress {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        match event {
            DownloadEvent::Start { total_bytes, .. } if *total_bytes >= MIN_SHOWN_BYTES => {
                self.bar.get_or_init(|| self.start(*total_bytes));
            }
            DownloadEvent::Progress { files } => files.iter().for_each(|file| self.advance(file.bytes_completed)),
            DownloadEvent::AggregateProgress { bytes_completed, .. } => self.advance(*bytes_completed),
            DownloadEvent::Start { .. } | DownloadEvent::Complete => {}
        }
    }
}
