//! Which model a name means, who may use it, and what it costs.

use rowcall_proto::v1::Price;

use crate::{
    Invalid,
    config::{Config, Model},
    credits::Credits,
    governor::Rates,
    limits, names,
    providers::{Wire, preset_names},
};

pub const DEFAULT_SPACE: &str = "default";

/// Above ten minutes, which a reasoning model can take.
const DEFAULT_TIMEOUT_SECONDS: u32 = 900;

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

    pub fn concurrency(&self) -> Option<usize> {
        self.concurrency.map(|calls| calls.get() as usize)
    }

    pub fn timeout_seconds(&self) -> u32 {
        self.timeout_seconds.map_or(DEFAULT_TIMEOUT_SECONDS, u32::from)
    }
}

impl Config {
    /// The limits that are configured for a model.
    pub fn rates(&self, model: &Model) -> Rates {
        Rates {
            requests_per_minute: model.requests_per_minute.map(u64::from),
            tokens_per_minute: model.tokens_per_minute.map(u64::from),
            refunds_output: self.provider(&model.provider).is_some_and(|provider| provider.kind == Wire::Messages),
        }
    }

    pub fn models_for<'a>(&'a self, space: &'a str) -> impl Iterator<Item = (&'a str, &'a Model)> + Clone {
        let allows = move |model: &Model| model.spaces.as_ref().is_none_or(|spaces| spaces.iter().any(|s| s == space));
        self.models.iter().filter(move |(_, model)| allows(model)).map(|(name, model)| (name.as_str(), model))
    }

    /// Whether a configured model is kept from a space.
    pub fn withholds(&self, name: &str, space: &str) -> bool {
        self.models.contains_key(name) && self.models_for(space).all(|(known, _)| known != name)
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
