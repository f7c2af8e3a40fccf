//! Which model a name means, who may use it, and what it costs.

use rowcall_proto::v1::Price;

use crate::{
    Invalid,
    config::{Config, Model},
    credits::Credits,
    limits, names,
};

pub const DEFAULT_SPACE: &str = "default";

/// The provider that runs a model inside the worker.
pub const LOCAL: &str = "local";

/// Above ten minutes, which a reasoning model can take.
const DEFAULT_TIMEOUT_SECONDS: u32 = 900;

/// A provider that needs no configuration: `NAME/ID` is its model `ID`.
pub struct Preset {
    pub name: &'static str,
    pub base_url: &'static str,
    pub base_url_env: &'static str,
    pub api_key_env: Option<&'static str>,
}

pub const PRESETS: [Preset; 4] = [
    Preset {
        name: "openai",
        base_url: "https://api.openai.com/v1",
        base_url_env: "OPENAI_BASE_URL",
        api_key_env: Some("OPENAI_API_KEY"),
    },
    Preset {
        name: "gemini",
        base_url: "https://generativelanguage.googleapis.com/v1beta/openai",
        base_url_env: "GEMINI_BASE_URL",
        api_key_env: Some("GEMINI_API_KEY"),
    },
    Preset {
        name: "openrouter",
        base_url: "https://openrouter.ai/api/v1",
        base_url_env: "OPENROUTER_BASE_URL",
        api_key_env: Some("OPENROUTER_API_KEY"),
    },
    Preset {
        name: "ollama",
        base_url: "http://127.0.0.1:11434/v1",
        base_url_env: "OLLAMA_BASE_URL",
        api_key_env: None,
    },
];

pub fn preset_names<'a>() -> impl Iterator<Item = &'a str> + Clone {
    PRESETS.iter().map(|preset| preset.name).chain([LOCAL])
}

impl Model {
    /// One credit a call where the configuration gives no price at all.
    pub fn price(&self) -> Price {
        let input = self.credits_per_million_input_tokens;
        let cached = self.credits_per_million_cached_input_tokens.or(input);
        let output = self.credits_per_million_output_tokens;
        let default_per_call = cached.or(output).is_none().then_some(Credits(1_000_000));
        let amount = |credits: Option<Credits>| credits.map_or(0, |credits| credits.0);
        Price {
            per_call: amount(self.credits_per_call.or(default_per_call)),
            per_million_input_tokens: amount(input),
            per_million_cached_input_tokens: amount(cached),
            per_million_output_tokens: amount(output),
        }
    }

    pub fn timeout_seconds(&self) -> u32 {
        self.timeout_seconds.map_or(DEFAULT_TIMEOUT_SECONDS, u32::from)
    }
}

impl Config {
    pub fn models_for<'a>(&'a self, space: &'a str) -> impl Iterator<Item = (&'a str, &'a Model)> + Clone {
        let allows = move |model: &Model| model.spaces.as_ref().is_none_or(|spaces| spaces.iter().any(|s| s == space));
        self.models.iter().filter(move |(_, model)| allows(model)).map(|(name, model)| (name.as_str(), model))
    }

    /// A model that the space may not use reads as one that does not exist.
    pub fn resolve_model(&self, name: &str, space: &str) -> Result<Model, Invalid> {
        limits::check_name("model", name)?;
        if let Some((_, model)) = self.models_for(space).find(|(known, _)| *known == name) {
            return Ok(model.clone());
        }
        let takes_presets = space == DEFAULT_SPACE && !self.models.contains_key(name);
        if let Some((provider, id)) = name.split_once('/')
            && takes_presets
            && !id.is_empty()
            && preset_names().any(|preset| preset == provider)
        {
            return Ok(Model { provider: provider.to_owned(), name: id.to_owned(), ..Model::default() });
        }
        let mut message = format!("there is no model `{name}`.");
        message += &names::suggest(name, "configured models", self.models_for(space).map(|(name, _)| name));
        if takes_presets {
            let presets: Vec<_> = preset_names().map(|preset| format!("{preset}/ID")).collect();
            message += &format!(" Add it to rowcall.toml, or use one of {}.", presets.join(", "));
        }
        Err(Invalid::new("model", message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn presets_and_restricted_models_are_hidden_from_other_spaces() {
        let config = Config::parse("[models.ours]\nprovider = \"openai\"\nname = \"x\"\nspaces = [\"lab\"]").unwrap();
        assert_eq!(config.resolve_model("ours", "lab").unwrap().name, "x");
        assert_eq!(config.resolve_model("ours", "shop").unwrap_err().message, "there is no model `ours`.");
        assert_eq!(config.resolve_model("openrouter/a/b", "default").unwrap().name, "a/b");
        assert!(config.resolve_model("openai/x", "lab").is_err());
    }

    #[test]
    fn the_default_price_applies_only_where_none_is_given() {
        assert_eq!(Model::default().price().per_call, 1_000_000);
        let by_token = Model { credits_per_million_input_tokens: Some(Credits(7)), ..Model::default() }.price();
        assert_eq!((by_token.per_call, by_token.per_million_cached_input_tokens), (0, 7));
    }
}
