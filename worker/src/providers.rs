//! The providers that this worker can call. Their keys come from its environment and never leave it.

mod chat_completions;
mod faults;
mod http;
#[cfg(feature = "local-models")]
mod local;

use std::{
    collections::{BTreeMap, HashMap},
    env,
    time::Duration,
};

use indicatif::MultiProgress;
use rowcall_core::{
    config::{self, Config, ProviderKind},
    models::{LOCAL, PRESETS},
};
use rowcall_proto::{
    internal::{Ending, Outcome, Plan},
    v1::Step,
};

use self::chat_completions::ChatCompletions;

pub struct Call<'a> {
    pub plan: &'a Plan,
    /// Empty for none.
    pub system: &'a str,
    pub prompt: &'a str,
    /// How many steps the job has had.
    #[cfg_attr(not(feature = "local-models"), expect(dead_code, reason = "only a local model takes a seed"))]
    pub step: usize,
    /// For the whole call, to the last byte of its reply.
    pub timeout: Duration,
}

enum Provider {
    ChatCompletions(ChatCompletions),
    #[cfg(feature = "local-models")]
    Local(local::Local),
}

pub struct Providers {
    usable: HashMap<String, Provider>,
    unusable: BTreeMap<String, String>,
}

impl Providers {
    /// The configuration's providers and the presets. Downloads of local models show in `bars`.
    pub fn new(config: &Config, bars: MultiProgress) -> Self {
        let presets = PRESETS.iter().map(|preset| {
            let provider = config::Provider {
                kind: ProviderKind::ChatCompletions,
                base_url: variable(preset.base_url_env).unwrap_or_else(|| preset.base_url.to_owned()),
                api_key_env: preset.api_key_env.map(str::to_owned),
                output_limit_field: (preset.name == "ollama").then_some(config::OutputLimitField::MaxTokens),
            };
            (preset.name.to_owned(), provider)
        });
        let mut all = BTreeMap::from([(LOCAL.to_owned(), local_provider(bars))]);
        for (name, provider) in presets.chain(config.providers.clone()) {
            all.insert(name, ChatCompletions::new(&provider).map(Provider::ChatCompletions));
        }
        let mut providers = Self { usable: HashMap::new(), unusable: BTreeMap::new() };
        for (name, provider) in all {
            match provider {
                Ok(provider) => drop(providers.usable.insert(name, provider)),
                Err(cause) => drop(providers.unusable.insert(name, cause)),
            }
        }
        providers
    }

    /// Those that cannot be called from here, with the cause.
    pub fn unusable(&self) -> &BTreeMap<String, String> {
        &self.unusable
    }

    /// How many calls each provider can take at once for one model.
    pub(crate) fn capacities(&self, slots: u32) -> HashMap<String, u32> {
        let capacity = |provider: &Provider| match provider {
            Provider::ChatCompletions(_) => slots,
            #[cfg(feature = "local-models")]
            Provider::Local(_) => 1,
        };
        self.usable.iter().map(|(name, provider)| (name.clone(), capacity(provider))).collect()
    }

    /// A step is a call that the provider answered, and so bills, even if the answer is of no use.
    pub(crate) async fn call(&self, call: &Call<'_>) -> Result<Step, Ending> {
        let mut step = match self.usable.get(&call.plan.provider) {
            Some(Provider::ChatCompletions(provider)) => provider.call(call).await?,
            #[cfg(feature = "local-models")]
            Some(Provider::Local(provider)) => provider.call(call).await?,
            None => return Err(Ending::new(Outcome::HandedBack, "")),
        };
        if step.failure.is_empty() && step.text.trim().is_empty() {
            step.failure = match step.truncated {
                true => format!(
                    "the model used all {} output tokens before it wrote an answer: raise max_output_tokens",
                    call.plan.max_output_tokens
                ),
                false => "the model's answer was empty".to_owned(),
            };
        }
        Ok(step)
    }
}

#[cfg(feature = "local-models")]
fn local_provider(bars: MultiProgress) -> Result<Provider, String> {
    Ok(Provider::Local(local::Local::new(bars)))
}

#[cfg(not(feature = "local-models"))]
fn local_provider(_: MultiProgress) -> Result<Provider, String> {
    Err("this rowcall was built without the feature local-models".to_owned())
}

/// An empty variable counts as unset. Pasted keys often end in a line break.
fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn timed_out(timeout: Duration) -> Ending {
    Ending::new(Outcome::TimedOut, format!("the call passed its deadline of {} s (timeout_seconds)", timeout.as_secs()))
}
