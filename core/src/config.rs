//! `rowcall.toml`. Coordinators read its prices, limits and access; workers read its URLs, commands and keys.

use std::{
    collections::BTreeMap,
    num::{NonZeroU32, NonZeroU64},
    path::PathBuf,
};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{
    Invalid,
    credits::Credits,
    names,
    providers::{self, Provider},
    tools::{Secret, Settings},
};

/// Fields of a request that the metering and the reading of replies rely on.
const OWN_FIELDS: [&str; 12] = [
    "model",
    "messages",
    "input",
    "system",
    "instructions",
    "stream",
    "background",
    "n",
    "tools",
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub providers: BTreeMap<String, Provider>,
    pub models: BTreeMap<String, Model>,
    pub tools: BTreeMap<String, Settings>,
    pub mcp: BTreeMap<String, Settings>,
    pub secrets: BTreeMap<String, Secret>,
    /// What a tool that came through the API may reach besides public addresses.
    pub allow_addresses: Vec<String>,
    /// Where the file is. Its commands run there.
    #[serde(skip)]
    pub folder: PathBuf,
    /// Runs that have been stopped this long are deleted. Unset: never.
    pub retention_days: Option<f64>,
    /// How many API calls each key may make. Unset: `limits::API_CALLS_PER_SECOND`.
    pub api_calls_per_second: Option<NonZeroU32>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub provider: String,
    /// What the provider calls it.
    pub name: String,
    pub credits_per_call: Option<Credits>,
    pub credits_per_million_input_tokens: Option<Credits>,
    pub credits_per_million_cached_input_tokens: Option<Credits>,
    pub credits_per_million_output_tokens: Option<Credits>,
    pub max_output_tokens: Option<i32>,
    pub concurrency: Option<NonZeroU32>,
    pub requests_per_minute: Option<NonZeroU64>,
    pub tokens_per_minute: Option<NonZeroU64>,
    pub timeout_seconds: Option<NonZeroU32>,
    /// Further fields for every request.
    #[serde(default)]
    pub parameters: Map<String, Value>,
    /// False asks for a schema in the prompt, for a model that has no structured output.
    pub structured_output: Option<bool>,
    /// Whether it takes images and PDFs. Unset: as its provider's models usually do.
    pub takes_files: Option<bool>,
    /// Who may use it. Unset: every space.
    pub spaces: Option<Vec<String>>,
}

impl Config {
    /// Its own, and the presets.
    pub fn provider_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.providers.keys().map(String::as_str).chain(providers::preset_names())
    }

    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let invalid = |message: String| Err(Invalid::new("config", message));
        let config: Self = match toml::from_str(text) {
            Ok(config) => config,
            Err(error) => return invalid(error.to_string()),
        };
        if config.retention_days.is_some_and(|days| !days.is_finite() || days <= 0.0) {
            return invalid("retention_days must be above 0".to_owned());
        }
        for (name, model) in &config.models {
            let providers = config.provider_names();
            if !providers.clone().any(|provider| provider == model.provider) {
                let hint = names::suggest(&model.provider, "providers", providers);
                return invalid(format!("models.{name}: there is no provider `{}`.{hint}", model.provider));
            }
            if model.max_output_tokens.is_some_and(|cap| cap < 1) {
                return invalid(format!("models.{name}: max_output_tokens must be at least 1"));
            }
            if let Some(field) = OWN_FIELDS.iter().find(|&&field| model.parameters.contains_key(field)) {
                return invalid(format!("models.{name}: parameters cannot set `{field}`, which rowcall decides"));
            }
        }
        config.check_tools().map_err(|message| Invalid::new("config", message))?;
        Ok(config)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LAB: &str = "[providers.lab]\nkind = \"openai\"\nbase_url = \"http://127.0.0.1:1/v1\"\n";

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let text = format!("\u{feff}{LAB}[models.m]\nprovider = \"lab\"\nname = \"x\"\ncredits_per_call = 2\n");
        let config = Config::parse(&text.replace('\n', "\r\n")).unwrap();
        assert_eq!(config.models["m"].credits_per_call, Some(Credits(2_000_000)));
    }

    #[test]
    fn faults_are_named() {
        for (model, expected) in [
            ("provider = \"lap\"\nname = \"x\"", "Did you mean `lab`?"),
            ("provider = \"lab\"\nname = \"x\"\nconcurency = 3", "line 7"),
            ("provider = \"lab\"\nname = \"x\"\nconcurrency = 0", "nonzero"),
            ("provider = \"lab\"\nname = \"x\"\ncredits_per_call = -1", "no amount of credits"),
            ("provider = \"lab\"\nname = \"x\"\nparameters = { n = 3 }", "cannot set `n`"),
        ] {
            let error = Config::parse(&format!("{LAB}[models.m]\n{model}")).unwrap_err();
            assert!(error.message.contains(expected), "{error}");
        }
    }
}
