//! Finds a model's files in a folder, in the Hugging Face cache or on the hub.
//!
//! A repo opens as its cached files alone, and the caller goes online only if a file that it needs is missing.
//! Deciding file by file would not do: the cache does not always record that a repo lacks an optional file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hf_hub::{HFClientSync, HFError, HFRepositorySync, RepoTypeModel};
use indicatif::MultiProgress;
use serde::de::DeserializeOwned;

use crate::download_progress::DownloadProgress;
use crate::error::{Cause, LoadError};

pub(crate) enum Source {
    Folder(PathBuf),
    Cache(HFRepositorySync<RepoTypeModel>),
    Hub(HFRepositorySync<RepoTypeModel>, MultiProgress),
}

/// `read` must ask for the weights last: a model that cannot run is then refused before the large download, and a
/// cache that has the weights also has every optional file.
pub(crate) fn load<T>(name: &str, bars: &MultiProgress, read: fn(&Source) -> Result<T, Cause>) -> Result<T, LoadError> {
    let loaded = Source::open(name).and_then(|source| match read(&source) {
        Err(Cause::Missing(file)) => read(&source.online(file, bars)?),
        loaded => loaded,
    });
    loaded.map_err(|cause| LoadError { name: name.to_owned(), cause })
}

impl Source {
    fn open(name: &str) -> Result<Self, Cause> {
        let path = Path::new(name);
        if path.is_absolute() {
            return if path.is_dir() { Ok(Self::Folder(path.to_owned())) } else { Err(Cause::NoFolder) };
        }
        let (owner, repo) =
            name.split_once('/').filter(|(owner, repo)| is_plain(owner) && is_plain(repo)).ok_or(Cause::Name)?;
        let client = HFClientSync::new().map_err(|error| Cause::download(&error))?;
        Ok(Self::Cache(client.model(owner, repo)))
    }

    /// The hub behind this cache, or else the reason why `missing` stays missing.
    fn online(self, missing: String, bars: &MultiProgress) -> Result<Self, Cause> {
        // hf-hub does not read this variable itself.
        let offline = std::env::var("HF_HUB_OFFLINE")
            .is_ok_and(|value| matches!(value.to_lowercase().as_str(), "1" | "true" | "yes" | "on"));
        match self {
            Self::Cache(_) if offline => Err(Cause::Offline(missing)),
            Self::Cache(repo) => Ok(Self::Hub(repo, bars.clone())),
            Self::Folder(_) | Self::Hub(..) => Err(Cause::Missing(missing)),
        }
    }

    pub(crate) fn find(&self, file: &str) -> Result<Option<PathBuf>, Cause> {
        let found = match self {
            Self::Folder(folder) => return Ok(Some(folder.join(file)).filter(|path| path.exists())),
            Self::Cache(repo) => repo.download_file().filename(file).local_files_only(true).send(),
            Self::Hub(repo, bars) => download(repo, file, bars),
        };
        match found {
            Ok(path) => Ok(Some(path)),
            Err(HFError::EntryNotFound { .. } | HFError::LocalEntryNotFound { .. }) => Ok(None),
            Err(HFError::AuthRequired { context } | HFError::Forbidden { context }) => {
                Err(Cause::NoRepo(context.status.to_string()))
            }
            // hf-hub's own message would name the URL twice.
            Err(HFError::Request { source, .. }) => Err(Cause::download(&source)),
            Err(error) => Err(Cause::download(&error)),
        }
    }

    pub(crate) fn text(&self, file: &str) -> Result<Option<String>, Cause> {
        self.find(file)?.map(std::fs::read_to_string).transpose().map_err(|error| Cause::unusable(file, error))
    }

    pub(crate) fn json<T: DeserializeOwned>(&self, file: &str) -> Result<Option<T>, Cause> {
        self.text(file)?.as_deref().map(serde_json::from_str).transpose().map_err(|error| Cause::unusable(file, error))
    }
}

/// Whether `name` is one path segment that means the same in a URL and in a folder.
pub(crate) fn is_plain(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn download(repo: &HFRepositorySync<RepoTypeModel>, file: &str, bars: &MultiProgress) -> Result<PathBuf, HFError> {
    let progress = Arc::new(DownloadProgress::new(format!("{}/{file}", repo.repo_path()), bars));
    loop {
        match repo.download_file().filename(file).progress(progress.clone()).send() {
            // Another process is downloading this file, and hf-hub waits only ten seconds for it.
            Err(HFError::CacheLockTimeout { .. }) => {}
            result => return result,
        }
    }
}
