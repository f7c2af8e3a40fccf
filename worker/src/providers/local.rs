//! Models that run inside the worker. One is loaded at a time, and answers one call at a time.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Instant,
};

use indicatif::MultiProgress;
use rowcall_core::conversation::Past;
use rowcall_local_models::{AnswerError, Embedder, LocalModel, Request};
use rowcall_proto::{
    internal::{Ending, Outcome, Target},
    v1::Step,
};
use tokio_util::sync::CancellationToken;

use super::{Call, Model, timed_out};
use crate::prompt::{Part, repair};

pub struct Local {
    bars: MultiProgress,
    loaded: Arc<Mutex<Option<(String, LocalModel)>>>,
    embedder: Arc<Mutex<Option<(String, Embedder)>>>,
}

impl Local {
    pub fn new(bars: MultiProgress) -> Self {
        Self { bars, loaded: Arc::default(), embedder: Arc::default() }
    }

    pub async fn embed(&self, target: &Target, texts: Vec<String>) -> Result<(Vec<Vec<f32>>, i64), Ending> {
        let (bars, loaded, name) = (self.bars.clone(), self.embedder.clone(), target.model_id.clone());
        let embed = tokio::task::spawn_blocking(move || {
            let mut loaded = loaded.lock().unwrap_or_else(PoisonError::into_inner);
            let embedder = match loaded.take().filter(|(loaded, _)| *loaded == name) {
                Some((_, embedder)) => embedder,
                None => {
                    Embedder::load(&name, &bars).map_err(|error| Ending::new(Outcome::Blocked, error.to_string()))?
                }
            };
            let embedded = loaded.insert((name, embedder)).1.embed(&texts);
            embedded
                .map(|it| (it.vectors, it.tokens as i64))
                .map_err(|error| Ending::new(Outcome::Failed, error.to_string()))
        });
        embed.await.map_err(|panic| Ending::new(Outcome::Failed, format!("the model failed: {panic}")))?
    }

    pub async fn call(&self, model: &Model, call: &Call<'_>) -> Result<Step, Ending> {
        let (bars, loaded, name) = (self.bars.clone(), self.loaded.clone(), model.target.model_id.clone());
        let text = |parts: &[Part<'_>]| parts.iter().map(Part::text).collect::<String>();
        let (system, mut prompt, timeout) = (text(&call.prompt.system), text(&call.prompt.user), call.timeout);
        if let Some(Past::Unfit(step)) = call.prompt.history.last() {
            prompt.extend(["\n\n", &step.text, "\n\n", &repair(step)]);
        }
        let max_output_tokens = model.plan.max_output_tokens as u32;
        // The first answer is the model's likeliest. Later ones are sampled, or they would all be the same.
        let seed = (call.answers > 0).then_some(call.answers as u64);
        let abandoned = CancellationToken::new();
        let _abandon_on_drop = abandoned.clone().drop_guard();

        let answer = tokio::task::spawn_blocking(move || {
            let mut loaded = loaded.lock().unwrap_or_else(PoisonError::into_inner);
            let model = match loaded.take().filter(|(loaded, _)| *loaded == name) {
                Some((_, model)) => model,
                None => {
                    LocalModel::load(&name, &bars).map_err(|error| Ending::new(Outcome::Blocked, error.to_string()))?
                }
            };
            let (_, model) = loaded.insert((name, model));
            let deadline = Instant::now() + timeout;
            let stop = || abandoned.is_cancelled() || Instant::now() > deadline;
            let system = (!system.is_empty()).then_some(system.as_str());
            model.answer(&Request { system, prompt: &prompt, max_output_tokens, seed, stop: &stop }).map_err(|error| {
                match error {
                    AnswerError::Stopped => timed_out(timeout),
                    error => Ending::new(Outcome::Failed, error.to_string()),
                }
            })
        });
        let answer =
            answer.await.map_err(|panic| Ending::new(Outcome::Failed, format!("the model failed: {panic}")))??;
        Ok(Step {
            text: answer.text,
            input_tokens: answer.input_tokens.into(),
            output_tokens: answer.output_tokens.into(),
            truncated: answer.truncated,
            ..Step::default()
        })
    }
}
