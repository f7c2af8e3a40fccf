//! A data folder that several processes share. Each owner of runs holds a file lock for as long as it lives, so
//! that the others know at once when it has died.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use crate::{Error, SERVER, store::Store};

pub struct Folder {
    locks: PathBuf,
    owner: String,
    _lock: File,
}

impl Folder {
    pub async fn open(path: &Path, owner: String) -> Result<(Store, Option<Self>), Error> {
        let unusable = |error| Error::Setup(format!("cannot use the data folder {}: {error}", path.display()));
        let locks = path.join("owners");
        let mut private = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
        private.recursive(true).create(&locks).map_err(unusable)?;

        // One process opens at a time: SQLite does not wait for the switch to WAL, and a new lock file must not
        // be swept before it is locked.
        let turn = File::create(path.join("open.lock")).map_err(unusable)?;
        turn.lock().map_err(unusable)?;
        if is_locked(&locks.join(&owner)) {
            return Err(Error::Setup(format!("another `rowcall serve` is using the data folder {}", path.display())));
        }
        let lock = sweep_and_lock(&locks, &owner).map_err(unusable)?;
        let store = Store::open_file(&std::path::absolute(path.join("rowcall.db")).map_err(unusable)?).await?;
        Ok((store, Some(Self { locks, owner, _lock: lock })))
    }

    pub fn owner(&self) -> &str {
        &self.owner
    }

    pub fn is_command(&self) -> bool {
        self.owner != SERVER
    }

    pub fn is_alive(&self, owner: &str) -> bool {
        owner == self.owner || is_locked(&self.locks.join(owner))
    }
}

fn is_locked(path: &Path) -> bool {
    match File::open(path) {
        Ok(file) => matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)),
        // Any other error, such as too many open files, must not read as a death.
        Err(error) => error.kind() != io::ErrorKind::NotFound,
    }
}

fn sweep_and_lock(locks: &Path, owner: &str) -> io::Result<File> {
    for entry in fs::read_dir(locks)? {
        let path = entry?.path();
        if !is_locked(&path) {
            fs::remove_file(path)?;
        }
    }
    let lock = File::create(locks.join(owner))?;
    lock.lock()?;
    Ok(lock)
}
