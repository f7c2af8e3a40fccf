//! Reads a model's configuration, and refuses what candle's llama code would run wrongly.

use candle_transformers::models::llama::{self, LlamaConfig, LlamaEosToks};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::Cause;
use crate::files::Source;

const FILE: &str = "config.json";

/// Bounds a call's memory, whatever context the model claims.
const MAX_CONTEXT_TOKENS: usize = 8192;

/// candle would ignore these and give nonsense.
const UNSUPPORTED_SETTINGS: [&str; 3] = ["attention_bias", "mlp_bias", "quantization_config"];

pub(crate) struct Config {
    pub(crate) llama: llama::Config,
    pub(crate) end_tokens: Vec<u32>,
}

#[derive(Deserialize)]
struct GenerationConfig {
    eos_token_id: Option<LlamaEosToks>,
}

impl Config {
    pub(crate) fn read(source: &Source) -> Result<Self, Cause> {
        let llama = parse(source.json(FILE)?.ok_or_else(|| Cause::missing(FILE))?)?;
        let generation: Option<GenerationConfig> = source.json("generation_config.json")?;
        let end_tokens = [llama.eos_token_id.clone(), generation.and_then(|config| config.eos_token_id)]
            .into_iter()
            .flatten()
            .flat_map(|tokens| match tokens {
                LlamaEosToks::Single(token) => vec![token],
                LlamaEosToks::Multiple(tokens) => tokens,
            })
            .collect();
        Ok(Self { llama, end_tokens })
    }
}

fn parse(mut settings: Map<String, Value>) -> Result<llama::Config, Cause> {
    match settings.get("model_type").and_then(Value::as_str) {
        Some("llama") => {}
        Some(other) => return Err(Cause::Architecture { found: other.to_owned(), supported: "llama" }),
        None => return Err(Cause::unusable(FILE, "it names no model_type")),
    }
    let is_set = |key: &&str| !matches!(settings.get(*key), None | Some(Value::Null | Value::Bool(false)));
    if let Some(setting) = UNSUPPORTED_SETTINGS.into_iter().find(is_set) {
        return Err(Cause::Setting(setting));
    }
    // Transformers 5 nests these, where candle would miss them and use a wrong default.
    if let Some(rope) = settings.remove("rope_parameters") {
        if let Some(theta) = rope.get("rope_theta") {
            settings.insert("rope_theta".to_owned(), theta.clone());
        }
        if rope.get("rope_type").is_some_and(|kind| kind != "default") {
            settings.insert("rope_scaling".to_owned(), rope);
        }
    }
    let mut config: LlamaConfig =
        serde_json::from_value(Value::Object(settings)).map_err(|error| Cause::unusable(FILE, error))?;
    config.max_position_embeddings = config.max_position_embeddings.min(MAX_CONTEXT_TOKENS);
    Ok(config.into_config(false))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_rope_settings_are_read_and_the_context_is_capped() {
        let settings = r#"{
            "model_type": "llama", "hidden_size": 8, "intermediate_size": 8, "vocab_size": 8, "num_hidden_layers": 1,
            "num_attention_heads": 1, "rms_norm_eps": 1e-5, "max_position_embeddings": 131072,
            "rope_parameters": {"rope_type": "llama3", "rope_theta": 500000, "factor": 32, "low_freq_factor": 1,
                "high_freq_factor": 4, "original_max_position_embeddings": 8192}
        }"#;
        let config = parse(serde_json::from_str(settings).unwrap()).unwrap();
        assert_eq!(config.rope_theta, 500_000.0);
        assert_eq!(config.rope_scaling.unwrap().factor, 32.0);
        assert_eq!(config.max_position_embeddings, MAX_CONTEXT_TOKENS);
    }
}
