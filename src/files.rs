//! Finding and reading the user's files.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rowcall_core::{config::Config, limits};

use crate::args::{Attend, Global};

const CONFIG_NAME: &str = "rowcall.toml";

pub fn read_text(path: &Path) -> Result<String> {
    // Most likely a dataset, named where a prompt file belongs.
    let limit = 4 * limits::TEMPLATE_BYTES;
    let size = fs::metadata(path).map_or(0, |file| file.len());
    ensure!(size <= limit as u64, "{} is larger than the limit of {}", path.display(), limits::mib(limit));
    fs::read_to_string(path).map_err(|error| match error.kind() {
        ErrorKind::InvalidData => anyhow!("{} is not UTF-8 text: save it as UTF-8", path.display()),
        _ => anyhow!("cannot read {}: {error}", path.display()),
    })
}

/// `beside` is the folder of the file that is run.
pub fn config(global: &Global, beside: Option<&Path>) -> Result<Config> {
    let mut usual = [Some(Path::new("")), beside].into_iter().flatten().map(|folder| folder.join(CONFIG_NAME));
    match global.config.clone().or_else(|| usual.find(|path| path.exists())) {
        Some(path) => {
            let config = Config::parse(&read_text(&path)?).with_context(|| path.display().to_string())?;
            Ok(Config { folder: folder_of(&path)?, ..config })
        }
        None => Ok(Config::default()),
    }
}

pub fn folder_of(file: &Path) -> Result<PathBuf> {
    Ok(std::path::absolute(file)?.parent().unwrap_or(Path::new("/")).canonicalize()?)
}

/// Where the file that a cell names really is. A spreadsheet from Windows has its paths with backslashes.
pub fn named(folder: &Path, cell: &str) -> Option<PathBuf> {
    let spellings = [cell.to_owned(), cell.trim().replace('\\', "/")];
    spellings.iter().find_map(|name| folder.join(name).canonicalize().ok().filter(|path| path.is_file()))
}

pub fn data_dir(global: &Global) -> Result<PathBuf> {
    let usual = || dirs::data_local_dir().map(|folder| folder.join("rowcall"));
    global.data_dir.clone().or_else(usual).context("this platform has no data folder: give --data-dir")
}

pub fn token() -> Option<String> {
    std::env::var("ROWCALL_TOKEN").ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty())
}

/// Where the output of a run that stopped early goes: `NAME.partial.EXT`.
pub fn partial(output: &Path) -> PathBuf {
    output.with_extension("partial").with_added_extension(output.extension().unwrap_or_default())
}

/// What a run writes must not change its `inputs`, or the same command would start another run.
pub fn check_outputs(args: &Attend, inputs: &[PathBuf]) -> Result<()> {
    if let Some(folder) = &args.saved.folder {
        let real = std::path::absolute(folder)?.ancestors().find_map(|part| part.canonicalize().ok());
        let holds_it =
            |input: &&PathBuf| real.iter().any(|real| input.canonicalize().is_ok_and(|it| real.starts_with(it)));
        if let Some(input) = inputs.iter().find(holds_it) {
            bail!("saved files would become documents in {}: choose a --files outside it", input.display());
        }
    }
    args.output.path.as_ref().map_or(Ok(()), |output| check_output(output, inputs))
}

/// Refuses an output that could not be written, or that would replace one of `inputs` or become a part of it.
pub fn check_output(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    rowcall_tables::check_output(output)?;
    for input in inputs.iter().filter_map(|input| input.canonicalize().ok()) {
        for path in [output, &partial(output)] {
            let is_input = path.canonicalize().is_ok_and(|path| path == input);
            ensure!(!is_input, "the output would replace the input, {}: choose another --output", path.display());
        }
        ensure!(
            !folder_of(output)?.starts_with(&input),
            "the output would become one of the documents in {}: choose an --output outside it",
            input.display()
        );
    }
    Ok(())
}
