//! Finding and reading the user's files.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use rowcall_core::{config::Config, limits};

use crate::args::Global;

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
        Some(path) => Config::parse(&read_text(&path)?).with_context(|| path.display().to_string()),
        None => Ok(Config::default()),
    }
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

/// Refuses an output that could not be written, or that would replace the input.
pub fn check_output(output: &Path, input: Option<&Path>) -> Result<()> {
    rowcall_tables::check_output(output)?;
    let input = input.and_then(|input| input.canonicalize().ok());
    for path in [output, &partial(output)] {
        let is_input = input.is_some() && path.canonicalize().ok() == input;
        ensure!(!is_input, "the output would replace the input, {}: choose another --output", path.display());
    }
    Ok(())
}
