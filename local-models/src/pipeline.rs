//! Reads how a sentence-transformers model makes a vector, and refuses the steps that would be left out here.

use candle_transformers::models::bert;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::Cause;
use crate::files::{Source, is_plain};

const CONFIG_FILE: &str = "config.json";
const MODULES_FILE: &str = "modules.json";
const SETTINGS_FILE: &str = "sentence_bert_config.json";

/// Leaves room for the marks around a text, and bounds a call's memory whatever the model claims.
const WINDOW_TOKENS: (usize, usize) = (8, 2048);

pub(crate) struct Pipeline {
    pub(crate) bert: bert::Config,
    pub(crate) window_tokens: usize,
    pub(crate) lowers_case: bool,
    pub(crate) pooling: Pooling,
}

pub(crate) enum Pooling {
    First,
    Max,
    Mean,
}

#[derive(Deserialize)]
struct Module {
    path: String,
    #[serde(rename = "type")]
    class: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    max_seq_length: Option<usize>,
    do_lower_case: bool,
}

impl Pipeline {
    pub(crate) fn read(source: &Source) -> Result<Self, Cause> {
        let config: Value = required(source, CONFIG_FILE)?;
        match config["model_type"].as_str() {
            Some("bert") => {}
            Some(other) => return Err(Cause::Architecture { found: other.to_owned(), supported: "bert" }),
            None => return Err(Cause::unusable(CONFIG_FILE, "it names no model_type")),
        }
        let bert: bert::Config = serde_json::from_value(config).map_err(|error| Cause::unusable(CONFIG_FILE, error))?;
        let pooling = read_pooling(source, &pooling_file(source)?)?;
        let settings: Settings = source.json(SETTINGS_FILE)?.unwrap_or_default();
        let window_tokens = settings.max_seq_length.unwrap_or(usize::MAX).min(bert.max_position_embeddings);
        let window_tokens = window_tokens.clamp(WINDOW_TOKENS.0, WINDOW_TOKENS.1);
        Ok(Self { bert, window_tokens, lowers_case: settings.do_lower_case, pooling })
    }
}

fn required<T: DeserializeOwned>(source: &Source, file: &str) -> Result<T, Cause> {
    source.json(file)?.ok_or_else(|| Cause::missing(file))
}

fn pooling_file(source: &Source) -> Result<String, Cause> {
    let modules: Vec<Module> = required(source, MODULES_FILE)?;
    let steps: Vec<_> = modules.iter().filter_map(|module| module.class.rsplit('.').next()).collect();
    if !matches!(steps[..], ["Transformer", "Pooling"] | ["Transformer", "Pooling", "Normalize"]) {
        let reason = format!("its steps are {steps:?}, and only Transformer, Pooling and Normalize are supported");
        return Err(Cause::unusable(MODULES_FILE, reason));
    }
    // The repo chooses this name, and it becomes a path in the cache.
    let folder = &modules[1].path;
    if !is_plain(folder) {
        return Err(Cause::unusable(MODULES_FILE, format_args!("{folder:?} is not a plain folder name")));
    }
    Ok(format!("{folder}/config.json"))
}

fn read_pooling(source: &Source, file: &str) -> Result<Pooling, Cause> {
    let settings: Map<String, Value> = required(source, file)?;
    let modes = settings.iter().filter_map(|(key, value)| match value {
        Value::Bool(true) => key.strip_prefix("pooling_mode_"),
        Value::String(mode) if key == "pooling_mode" => Some(mode.as_str()),
        _ => None,
    });
    match modes.collect::<Vec<_>>()[..] {
        ["cls_token" | "cls"] => Ok(Pooling::First),
        ["max_tokens" | "max"] => Ok(Pooling::Max),
        ["mean_tokens" | "mean"] => Ok(Pooling::Mean),
        ref modes => {
            Err(Cause::unusable(file, format_args!("it pools by {modes:?}, and not by one of mean, max and cls")))
        }
    }
}
