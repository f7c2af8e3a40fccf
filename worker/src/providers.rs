//! The providers that this worker can call. Their keys come from its environment and never leave it.

mod chat_completions;
mod embeddings;
mod faults;
mod http;
#[cfg(feature = "local-models")]
mod local;
mod messages;
mod quotas;
mod remote;
mod responses;
mod structured;
mod tool_calls;
mod turns;
mod wire;

use std::{
    collections::{BTreeMap, HashMap},
    env,
    sync::Arc,
    time::{Duration, Instant},
};

use indicatif::MultiProgress;
use rowcall_core::{
    config::Config,
    governor::Load,
    providers::{LOCAL, PRESETS, Wire},
    schema::Schema,
};
use rowcall_proto::{
    internal::{Ending, Outcome, Plan, Quota, Target},
    v1::Step,
};
use rowcall_telemetry::{ModelCalls, Span};

use self::{remote::Remote, tool_calls::Checker};
use crate::prompt::{Prompt, Shape};

pub struct Call<'a> {
    pub prompt: Prompt<'a>,
    /// How many answers the job has so far.
    pub answers: i64,
    /// A guess at what the call takes from the provider's limits.
    pub load: Load,
    /// For the whole call, to the last byte of its reply.
    pub timeout: Duration,
}

const OPENAI: &str = "openai";

enum Provider {
    Remote(Box<Remote>),
    #[cfg(feature = "local-models")]
    Local(local::Local),
}

pub struct Providers {
    usable: HashMap<String, Arc<Provider>>,
    unusable: BTreeMap<String, String>,
    /// OpenAI itself, through Responses: its newer models take tools only there.
    openai_for_tools: Option<Arc<Provider>>,
}

/// One of a run's models, with all that its calls have in common worked out.
pub struct Model {
    pub plan: Plan,
    pub target: Target,
    pub shape: Shape,
    pub calls: ModelCalls,
    provider: Arc<Provider>,
    schema: Option<Schema>,
    checker: Checker,
    /// The fields of a request that are the same in each.
    fields: wire::Written,
}

impl Providers {
    /// The configuration's providers and the presets. Downloads of local models show in `bars`.
    pub fn new(config: &Config, bars: MultiProgress) -> Self {
        let mut all = BTreeMap::from([(LOCAL.to_owned(), local_provider(bars))]);
        let mut openai_for_tools = None;
        for preset in &PRESETS {
            let provider = preset.provider(variable(preset.base_url_env));
            if preset.name == OPENAI
                && provider.base_url == preset.provider(None).base_url
                && !config.providers.contains_key(OPENAI)
            {
                let mut responses = provider.clone();
                responses.kind = Wire::Responses;
                openai_for_tools =
                    Remote::new(responses).ok().map(|remote| Arc::new(Provider::Remote(Box::new(remote))));
            }
            let remote = match provider.base_url.as_str() {
                "" => Err(format!("the variable {} is not set", preset.base_url_env)),
                _ => Remote::new(provider),
            };
            all.insert(preset.name.to_owned(), remote.map(Box::new).map(Provider::Remote));
        }
        for (name, provider) in config.providers.clone() {
            all.insert(name, Remote::new(provider).map(Box::new).map(Provider::Remote));
        }
        let mut providers = Self { usable: HashMap::new(), unusable: BTreeMap::new(), openai_for_tools };
        for (name, provider) in all {
            match provider {
                Ok(provider) => drop(providers.usable.insert(name, Arc::new(provider))),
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
            Provider::Remote(_) => slots,
            #[cfg(feature = "local-models")]
            Provider::Local(_) => 1,
        };
        self.usable.iter().map(|(name, provider)| (name.clone(), capacity(provider))).collect()
    }

    /// One vector for each text, and the tokens that they took.
    pub(crate) async fn embed(
        &self,
        target: &Target,
        texts: Vec<String>,
        timeout: Duration,
    ) -> Result<(Vec<Vec<f32>>, i64), Ending> {
        let (calls, started) = (ModelCalls::embeddings(target), Instant::now());
        let span = calls.start(&Span::current(), None);
        let outcome = match self.usable.get(&target.provider).map(Arc::as_ref) {
            Some(Provider::Remote(remote)) => embeddings::embed(&remote.endpoint, target, texts, timeout).await,
            #[cfg(feature = "local-models")]
            Some(Provider::Local(local)) => local.embed(target, texts).await,
            None => {
                Err(Ending::new(Outcome::Blocked, format!("the worker cannot call provider `{}`", target.provider)))
            }
        };
        let used = outcome.as_ref().map(|&(_, input_tokens)| Step { input_tokens, ..Step::default() });
        calls.end(span, started.elapsed(), used.as_ref().map_err(|ending| *ending));
        outcome
    }

    /// `None` if this worker cannot call that target.
    pub(crate) fn model(&self, plan: Plan, target: usize) -> Option<Model> {
        let target = plan.targets.get(target)?.clone();
        // Parameters and these settings are written for chat completions.
        let needs_chat = !target.parameters.is_empty()
            || plan.sampling.as_ref().is_some_and(|it| it.seed.is_some() || it.top_k.is_some() || !it.stop.is_empty());
        let for_tools =
            self.openai_for_tools.as_ref().filter(|_| target.provider == OPENAI && plan.has_tools() && !needs_chat);
        let provider = for_tools.or(self.usable.get(&target.provider))?.clone();
        let schema = (!plan.schema.is_empty()).then(|| Schema::parse(&plan.schema)).transpose().ok()?;
        let (fields, shape) = match &*provider {
            Provider::Remote(remote) => remote.prepare(&plan, &target, schema.as_ref()),
            #[cfg(feature = "local-models")]
            Provider::Local(_) => (wire::Written::new(), Shape { shows_schema: schema.is_some(), marks_shared: false }),
        };
        Some(Model {
            checker: Checker::new(&plan),
            calls: ModelCalls::chat(&target),
            plan,
            target,
            shape,
            provider,
            schema,
            fields,
        })
    }
}

impl Model {
    /// A step is a call that the provider answered, and so bills, even if the answer is of no use. What the
    /// provider says of its quotas goes to `quotas`.
    pub async fn call(&self, call: &Call<'_>, quotas: &mut Vec<Quota>) -> Result<Step, Ending> {
        let mut step = match &*self.provider {
            Provider::Remote(provider) => provider.call(self, call, quotas).await?,
            #[cfg(feature = "local-models")]
            // Boxed, since every call in flight would otherwise have room for this one.
            Provider::Local(provider) => Box::pin(provider.call(self, call)).await?,
        };
        if !self.plan.has_tools() {
            (step.tool_calls, step.raw_turn) = Default::default();
        }
        match (step.failure.is_empty(), step.tool_calls.is_empty()) {
            (true, true) => self.judge(&mut step),
            (true, false) => self.checker.check(&self.plan, &mut step),
            (false, _) => {}
        }
        Ok(step)
    }

    fn judge(&self, step: &mut Step) {
        let is_empty = step.text.trim().is_empty();
        if let Some(schema) = self.schema.as_ref().filter(|_| !is_empty && !step.truncated) {
            return schema.check(step);
        }
        let limit = self.plan.max_output_tokens;
        step.failure = match (is_empty, step.truncated) {
            (true, true) => {
                format!("the model used all {limit} output tokens before it wrote an answer: raise max_output_tokens")
            }
            (true, false) => "the model's answer was empty".to_owned(),
            // A repair would be cut off too.
            (false, true) if self.schema.is_some() => {
                format!("the answer's JSON was cut off at {limit} output tokens: raise max_output_tokens")
            }
            (false, _) => return,
        };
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
pub(crate) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(crate) fn timed_out(timeout: Duration) -> Ending {
    Ending::new(Outcome::TimedOut, format!("the call passed its deadline of {} s (timeout_seconds)", timeout.as_secs()))
}
