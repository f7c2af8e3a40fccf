//! A hidden file beside the output that takes the output's name once it is whole. Its writer holds a lock on it.
//! A draft without a lock was left by a killed process, and the next draft in that folder removes it.

use std::{
    fs::{self, File},
    io::{self, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use crate::error::{Cause, Fault};

const PREFIX: &str = ".rowcall-";
const SUFFIX: &str = ".draft";

pub struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    pub fn create(path: &Path) -> Result<Self, Fault> {
        let target = match fs::metadata(path) {
            Ok(existing) if existing.is_dir() => return Err(Cause::Folder.into()),
            Ok(existing) if !existing.is_file() => return Err(Cause::NotRegular.into()),
            Ok(existing) if existing.permissions().readonly() => return Err(Cause::ReadOnly.into()),
            // Renaming onto a symbolic link would replace the link, not the file that it names.
            Ok(_) => fs::canonicalize(path)?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => std::path::absolute(path)?,
            Err(error) => return Err(error.into()),
        };
        let folder = folder_of(&target);
        let unwritable = |error| Cause::Unwritable { folder: folder.display().to_string(), error };
        if path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
            return Err(Cause::Folder.into());
        }
        fs::metadata(folder).map_err(unwritable)?;
        remove_abandoned(folder);
        let file = locked_file(&target).map_err(unwritable)?;
        Ok(Self { file, target })
    }

    /// Where the output goes, and so where there is room for its temporary files.
    pub fn folder(&self) -> &Path {
        folder_of(&self.target)
    }

    /// Puts `prefix` in place of the first `length` bytes, at the cost of one copy.
    pub fn replace_start(&mut self, length: usize, prefix: &[u8]) -> io::Result<()> {
        let mut longer = locked_file(&self.target)?;
        longer.write_all(prefix)?;
        self.file.seek(SeekFrom::Start(length as u64))?;
        io::copy(self.file.as_file_mut(), longer.as_file_mut())?;
        self.file = longer;
        Ok(())
    }

    pub fn publish(self) -> io::Result<()> {
        self.file.as_file().sync_all()?;
        self.file.persist(&self.target)?;
        // Not every system can sync a folder, and the file is whole either way.
        let _ = File::open(folder_of(&self.target)).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.as_file_mut().flush()
    }
}

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

/// A new draft with the permissions of the file that it will replace, or else those of any new file.
fn locked_file(target: &Path) -> io::Result<NamedTempFile> {
    loop {
        let file = tempfile::Builder::new()
            .prefix(PREFIX)
            .suffix(SUFFIX)
            .make_in(folder_of(target), |path| File::create_new(path))?;
        // Where locks do not work, `remove_abandoned` cannot take one either, and leaves the draft alone.
        let _ = file.as_file().lock();
        // Another process may have removed the draft in the moment before it was locked.
        if file.path().try_exists()? {
            if let Ok(existing) = fs::metadata(target)
                && existing.permissions() != file.as_file().metadata()?.permissions()
            {
                file.as_file().set_permissions(existing.permissions())?;
            }
            return Ok(file);
        }
    }
}

/// Best effort: a draft that cannot be removed is no reason to fail.
fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX))
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
