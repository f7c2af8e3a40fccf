//! A dataset's private folder. Its process holds a lock in it, so a folder whose lock is free was left by a process
//! that was killed, and the next process to make one removes it.

use std::{
    fs::{self, File, Permissions},
    io,
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
    sync::Once,
};

use tempfile::TempDir;

const PREFIX: &str = "rowcall-dataset-";
const LOCK: &str = "lock";
/// Always removed before the lock, so that a removal that is cut short leaves no document for good.
const FILES: &str = "files";

pub struct Folder {
    pub files: PathBuf,
    root: TempDir,
    _lock: File,
}

impl Folder {
    pub fn create() -> io::Result<Self> {
        static SWEEP: Once = Once::new();
        let folder = Self::create_in(&std::env::temp_dir())?;
        SWEEP.call_once(|| _ = folder.remove_abandoned_neighbours());
        Ok(folder)
    }

    fn create_in(parent: &Path) -> io::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let root = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(parent)?;
        // The lock gets its name once it is held, or another process could find it free.
        let unnamed = root.path().join("new-lock");
        let lock = File::create(&unnamed)?;
        lock.lock()?;
        fs::rename(unnamed, root.path().join(LOCK))?;
        let files = root.path().join(FILES);
        fs::create_dir(&files)?;
        Ok(Self { files, root, _lock: lock })
    }

    fn remove_abandoned_neighbours(&self) -> io::Result<()> {
        let user = self.root.path().metadata()?.uid();
        for entry in fs::read_dir(self.root.path().join(".."))?.flatten() {
            // An entry's metadata is that of a link itself.
            let is_ours = || entry.metadata().is_ok_and(|found| found.is_dir() && found.uid() == user);
            if entry.file_name().to_string_lossy().starts_with(PREFIX) && is_ours() {
                _ = remove_if_abandoned(&entry.path());
            }
        }
        Ok(())
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.files);
    }
}

fn remove_if_abandoned(root: &Path) -> io::Result<()> {
    let lock = File::options().write(true).open(root.join(LOCK))?;
    lock.try_lock()?;
    _ = fs::remove_dir_all(root.join(FILES));
    fs::remove_dir_all(root)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_abandoned_folders_are_removed() {
        let parent = tempfile::tempdir().unwrap();
        let path = |name: &str| parent.path().join(name);
        for name in ["rowcall-dataset-killed", "unrelated"] {
            fs::create_dir_all(path(name).join(FILES)).unwrap();
            fs::write(path(name).join(FILES).join("0.pdf"), "private").unwrap();
            fs::write(path(name).join(LOCK), "").unwrap();
        }
        fs::create_dir(path("rowcall-dataset-being-made")).unwrap();
        std::os::unix::fs::symlink(path("unrelated"), path("rowcall-dataset-link")).unwrap();
        let [live, new] = [(); 2].map(|()| Folder::create_in(parent.path()).unwrap());

        new.remove_abandoned_neighbours().unwrap();
        assert!(!path("rowcall-dataset-killed").exists());
        assert!(live.files.exists() && new.files.exists());
        assert!(path("rowcall-dataset-being-made").exists() && path("rowcall-dataset-link/files/0.pdf").exists());
        drop((live, new));
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 3);
    }
}
