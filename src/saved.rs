//! Writing the images and documents that a run's tools have saved.

use std::{collections::HashSet, fs, io::Write, path::Path};

use anyhow::{Context, Result};
use rowcall_proto::v1::{DownloadFileRequest, ExportStepsRequest, Run, SavedFile, Step};
use tempfile::NamedTempFile;

use crate::{args::Saved, client::Client, download, show};

/// File systems take 255 bytes, and a row's number goes in front.
const NAME_BYTES: usize = 200;
/// The rows whose files are listed at a time.
const ROWS_AT_ONCE: i64 = 16_384;

/// With no folder and no `output` to put one beside, it only says how to get them.
pub async fn write(client: &Client, run: &Run, wanted: &Saved, output: Option<&Path>) -> Result<()> {
    let count = show::count(run.files, "file");
    let folder = match wanted.folder.clone().or_else(|| output.map(|output| output.with_extension("files"))) {
        _ if run.files == 0 => return Ok(()),
        Some(folder) => folder,
        None => {
            show::note(format!("Tools saved {count}: `rowcall export {} --files DIR` writes them.", run.id));
            return Ok(());
        }
    };
    fs::create_dir_all(&folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
    for after_row in (0..run.rows).step_by(ROWS_AT_ONCE as usize) {
        let (mut files, last_row) = (Vec::new(), after_row + ROWS_AT_ONCE);
        download::steps(client, ExportStepsRequest { run_id: run.id.clone(), after_row, last_row }, |steps| {
            files.extend(named(steps, run.rows > 1));
            Ok(true)
        })
        .await?;
        for (name, file) in files {
            fetch(client, &file, &folder, &name).await?;
        }
    }
    show::note(format!("Wrote {count} to {}", folder.display()));
    Ok(())
}

/// One row's files, each with a name of its own. A model chose the names, so they are made to stay in the folder.
fn named(steps: &[Step], with_row: bool) -> Vec<(String, SavedFile)> {
    let (prefix, mut taken) = (if with_row { format!("{}-", steps[0].row) } else { String::new() }, HashSet::new());
    let name = |file: &SavedFile| {
        let safe = file.name.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "_");
        let safe = safe.trim_matches(['.', ' ']);
        let (stem, extension) =
            safe.split_at(safe.rfind('.').filter(|dot| safe.len() - dot < 16).unwrap_or(safe.len()));
        let stem = if stem.is_empty() { "file" } else { &stem[..stem.floor_char_boundary(NAME_BYTES)] };
        let suffixes = [String::new()].into_iter().chain((2..).map(|number| format!("-{number}")));
        let mut names = suffixes.map(|suffix| format!("{prefix}{stem}{suffix}{extension}"));
        (names.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default(), file.clone())
    };
    steps.iter().flat_map(Step::files).map(name).collect()
}

/// The file appears whole or not at all. One of that name that differs is the user's, or an earlier run's, and stays.
async fn fetch(client: &Client, file: &SavedFile, folder: &Path, name: &str) -> Result<()> {
    let once = async || {
        let request = DownloadFileRequest { sha256: file.sha256.clone() };
        let (mut parts, mut bytes) = (client.files().download_file(request).await?.into_inner(), Vec::new());
        while let Some(part) = parts.message().await? {
            bytes.extend(part.data);
        }
        Ok(tonic::Response::new(bytes))
    };
    let (bytes, mut path) = (client.ask(once).await?, folder.join(name));
    if fs::read(&path).is_ok_and(|found| found != bytes) {
        let extension = path.extension().unwrap_or_default().to_owned();
        path = path.with_extension(file.sha256.get(..8).unwrap_or("new")).with_added_extension(extension);
    }
    let write = || {
        let mut draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        draft.write_all(&bytes)?;
        NamedTempFile::persist(draft, &path).map_err(|error| error.error)
    };
    write().map(drop).with_context(|| format!("cannot write {}", path.display()))
}
