//! The models that a run may call. Each must be able to do all that the spec asks, or a fallback would fail just
//! when it is needed.

use rowcall_proto::{
    internal::Target,
    v1::{PromptSpec, Sampling},
};
use serde_json::Value;

use crate::{
    Invalid,
    config::{Config, Model},
    limits,
    models::DEFAULT_SPACE,
    providers::{LOCAL, Service, Wire},
};

const DEFAULT_MAX_OUTPUT_TOKENS: i32 = 1_000;
const DEFAULT_EMBEDDER: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

/// The model and its fallbacks, and the output limit of their calls.
pub fn resolve(spec: &PromptSpec, config: &Config, space: &str) -> Result<(Vec<Target>, i32), Invalid> {
    if spec.fallback.len() > limits::FALLBACKS {
        return Err(Invalid::new("fallback", format!("a run has at most {} fallback models", limits::FALLBACKS)));
    }
    let (mut targets, mut default_limit) = (Vec::<Target>::new(), DEFAULT_MAX_OUTPUT_TOKENS);
    for name in std::iter::once(&spec.model).chain(&spec.fallback) {
        if targets.iter().any(|target| target.model == *name) {
            return Err(Invalid::new("fallback", format!("model `{name}` is named twice")));
        }
        let model = config.resolve_model(name, space)?;
        check(spec, name, &model, config)?;
        default_limit = default_limit.min(model.max_output_tokens.unwrap_or(i32::MAX));
        targets.push(target(name, model));
    }
    Ok((targets, spec.max_output_tokens.unwrap_or(default_limit)))
}

/// An empty name is the default one, which every space may use.
pub fn embedder(name: &str, config: &Config, space: &str) -> Result<Target, Invalid> {
    let default = format!("{LOCAL}/{DEFAULT_EMBEDDER}");
    let name = if name.is_empty() { &default } else { name };
    let model = config.resolve_model(
        name,
        if name == default && !config.models.contains_key(name) { DEFAULT_SPACE } else { space },
    )?;
    if config.provider(&model.provider).is_some_and(|provider| provider.kind == Wire::Messages) {
        return Err(Invalid::new("model", format!("the provider of model `{name}` has no embeddings")));
    }
    Ok(target(name, model))
}

fn target(name: &str, model: Model) -> Target {
    Target {
        model: name.to_owned(),
        price: Some(model.price()),
        provider: model.provider,
        model_id: model.name,
        parameters: if model.parameters.is_empty() { String::new() } else { Value::from(model.parameters).to_string() },
        schema_in_prompt: model.structured_output == Some(false),
    }
}

fn check(spec: &PromptSpec, name: &str, model: &Model, config: &Config) -> Result<(), Invalid> {
    match (spec.max_output_tokens, model.max_output_tokens) {
        (Some(..1), _) => return Err(Invalid::new("max_output_tokens", "max_output_tokens must be at least 1")),
        (Some(asked), Some(cap)) if asked > cap => {
            let message = format!("max_output_tokens is {asked}, but model `{name}` gives at most {cap}");
            return Err(Invalid::new("max_output_tokens", message));
        }
        _ => {}
    }
    let provider = config.provider(&model.provider);
    if spec.has_tools() && provider.is_none() {
        return Err(Invalid::new("tools", format!("model `{name}` runs inside rowcall, where it cannot call tools")));
    }
    let takes_files = |service| model.takes_files.unwrap_or(service != Service::DeepSeek);
    if let Some(column) = spec.files.first()
        && !provider.as_ref().is_some_and(|provider| takes_files(provider.service()))
    {
        let message = format!("column `{column}` holds files, and model `{name}` takes only text");
        return Err(Invalid::new("files", message));
    }
    let lacks = |setting| match provider.as_ref().map(|provider| provider.kind) {
        Some(Wire::ChatCompletions) => false,
        Some(Wire::Responses) => matches!(setting, "top_k" | "seed" | "stop"),
        Some(Wire::Messages) => setting == "seed",
        None => true,
    };
    match spec.sampling.iter().flat_map(settings).find(|&setting| lacks(setting)) {
        Some(setting) => Err(Invalid::new(setting, format!("model `{name}` has no setting {setting}"))),
        None => Ok(()),
    }
}

/// The names of those that are set.
fn settings(sampling: &Sampling) -> impl Iterator<Item = &'static str> {
    let all = [
        ("temperature", sampling.temperature.is_some()),
        ("top_p", sampling.top_p.is_some()),
        ("top_k", sampling.top_k.is_some()),
        ("seed", sampling.seed.is_some()),
        ("stop", !sampling.stop.is_empty()),
        ("reasoning_effort", !sampling.reasoning_effort.is_empty()),
    ];
    all.into_iter().filter_map(|(name, is_set)| is_set.then_some(name))
}

/// What no model takes. The finer bounds differ from one to the next, and a provider's refusal costs nothing.
pub fn check_sampling(sampling: &Sampling) -> Result<(), Invalid> {
    if sampling.temperature.is_some_and(|value| !value.is_finite() || value < 0.0) {
        return Err(Invalid::new("temperature", "temperature must be a number from 0 up"));
    }
    if sampling.top_p.is_some_and(|value| !(0.0..=1.0).contains(&value)) {
        return Err(Invalid::new("top_p", "top_p must be from 0 to 1"));
    }
    if sampling.stop.len() > limits::STOPS
        || sampling.stop.iter().any(|stop| !(1..=limits::NAME_BYTES).contains(&stop.len()))
    {
        let message = format!("stop takes up to {} texts of 1 to {} bytes", limits::STOPS, limits::NAME_BYTES);
        return Err(Invalid::new("stop", message));
    }
    limits::check_name("reasoning_effort", &sampling.reasoning_effort)
}
