//! A call's private folder, and the watch on its size.
//!
//! The kernel limits each file. Nothing that works without privileges limits their sum, so that is measured while the
//! code runs, and can be passed by what the code writes between two looks.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use tempfile::TempDir;

pub const MAX_BYTES: u64 = 64 << 20;
pub const MAX_FILES: usize = 256;
const LOOK_EVERY: Duration = Duration::from_millis(20);

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new(parent: &Path) -> io::Result<Scratch> {
        // Landlock does not hide the size of a file whose path is known, so the name must be beyond guessing.
        tempfile::Builder::new().prefix("").rand_bytes(24).tempdir_in(parent).map(Scratch)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Returns when `process` holds too much.
    pub async fn overflows(&self, process: u32) {
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            if too_much(self.named().chain(deleted_but_open(process)).chain(self.deleted_but_mapped(process))) {
                return;
            }
        }
    }

    pub fn overflowed(&self) -> bool {
        too_much(self.named())
    }

    fn named(&self) -> impl Iterator<Item = u64> {
        files_in(self.path()).map(|file| file.len())
    }

    /// Their sizes cannot be read, so each counts as the largest file there can be.
    fn deleted_but_mapped(&self, process: u32) -> impl Iterator<Item = u64> {
        let maps = fs::read(format!("/proc/{process}/maps")).unwrap_or_default();
        let maps = String::from_utf8_lossy(&maps);
        let name = self.path().file_name().unwrap_or_default().to_string_lossy();
        let count = maps.lines().filter(|line| line.ends_with("(deleted)") && line.contains(&*name)).count();
        std::iter::repeat_n(MAX_BYTES, count)
    }
}

fn deleted_but_open(process: u32) -> impl Iterator<Item = u64> {
    files_in(format!("/proc/{process}/fd")).filter(|file| file.nlink() == 0).map(|file| file.len())
}

/// Errors are passed over: files, and the process, go while they are counted.
fn files_in(folder: impl AsRef<Path>) -> impl Iterator<Item = Metadata> {
    fs::read_dir(folder).into_iter().flatten().filter_map(|entry| fs::metadata(entry.ok()?.path()).ok())
}

fn too_much(sizes: impl Iterator<Item = u64>) -> bool {
    let sizes: Vec<u64> = sizes.take(MAX_FILES + 1).collect();
    sizes.len() > MAX_FILES || sizes.iter().sum::<u64>() > MAX_BYTES
}
