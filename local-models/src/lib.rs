//! Runs small Hugging Face models on the CPU with candle: chat models by their own template, and embedding models.
//!
//! Every call blocks. A call keeps no state in the model, so one that fails or is stopped leaves it fit for the next.
//! The caller decides how many calls run at once; one call already uses every core.

mod chat;
mod config;
mod download_progress;
mod embedder;
mod error;
mod files;
mod pipeline;
mod weights;

use candle_core::{Device, Tensor};
use candle_transformers::generation::{LogitsProcessor, Sampling};
use candle_transformers::models::llama::{Cache, Llama};
use indicatif::MultiProgress;

use crate::chat::Chat;
use crate::config::Config;
pub use crate::embedder::{Embedder, Embeddings};
use crate::error::Cause;
pub use crate::error::{AnswerError, EmbedError, LoadError};
use crate::files::Source;

/// Attention takes memory for each pair of a new token and an earlier one, so a prompt is read in pieces.
const PIECE_TOKENS: usize = 128;

/// Small models ramble at higher temperatures.
const SEEDED_SAMPLING: Sampling = Sampling::TopKThenTopP { k: 50, p: 0.95, temperature: 0.8 };

/// One question to a model.
pub struct Request<'a> {
    pub system: Option<&'a str>,
    pub prompt: &'a str,
    pub max_output_tokens: u32,
    /// `None` takes the likeliest token each time. `Some` samples, and the same seed gives the same answer.
    pub seed: Option<u64>,
    /// Polled between tokens and between pieces of the prompt; `true` abandons the call.
    pub stop: &'a (dyn Fn() -> bool + Sync),
}

/// What a model said.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Answer {
    pub text: String,
    /// Includes what the chat template adds.
    pub input_tokens: u32,
    /// Never more than the request's `max_output_tokens`.
    pub output_tokens: u32,
    /// The model had not ended when it reached `max_output_tokens` or filled its context.
    pub truncated: bool,
}

/// A chat model in memory.
pub struct LocalModel {
    chat: Chat,
    llama: Llama,
    empty_cache: Cache,
    context_tokens: usize,
    end_tokens: Vec<u32>,
}

impl LocalModel {
    /// Loads a Hugging Face repo (`owner/name`) or an absolute folder path. A cached repo needs no network.
    ///
    /// Downloads show a bar in `bars`, or a few plain lines on standard error if `bars` is hidden.
    pub fn load(name: &str, bars: &MultiProgress) -> Result<Self, LoadError> {
        files::load(name, bars, Self::load_from)
    }

    fn load_from(source: &Source) -> Result<Self, Cause> {
        let Config { llama: config, mut end_tokens } = Config::read(source)?;
        let chat = Chat::read(source)?;
        end_tokens.extend(chat.end_token());
        let (llama, empty_cache) = weights::llama(source, &config)?;
        Ok(Self { chat, llama, empty_cache, context_tokens: config.max_position_embeddings, end_tokens })
    }

    /// Answers one request.
    pub fn answer(&self, request: &Request<'_>) -> Result<Answer, AnswerError> {
        let mut tokens = self.chat.encode(request.system, request.prompt, self.context_tokens)?;
        let input_tokens = tokens.len();
        let max_tokens = self.context_tokens.min(input_tokens.saturating_add(request.max_output_tokens as usize));
        let mut sampler = match request.seed {
            Some(seed) => LogitsProcessor::from_sampling(seed, SEEDED_SAMPLING),
            None => LogitsProcessor::from_sampling(0, Sampling::ArgMax),
        };

        let mut cache = self.empty_cache.clone();
        let mut read = 0;
        let mut truncated = true;
        while tokens.len() < max_tokens {
            if (request.stop)() {
                return Err(AnswerError::Stopped);
            }
            let piece = &tokens[read..tokens.len().min(read + PIECE_TOKENS)];
            let logits = self.llama.forward(&Tensor::new(piece, &Device::Cpu)?.unsqueeze(0)?, read, &mut cache)?;
            read += piece.len();
            if read < tokens.len() {
                continue;
            }
            let token = sampler.sample(&logits.squeeze(0)?)?;
            if self.end_tokens.contains(&token) {
                truncated = false;
                break;
            }
            tokens.push(token);
        }

        let output = &tokens[input_tokens..];
        Ok(Answer {
            text: self.chat.decode(output)?,
            input_tokens: input_tokens as u32,
            output_tokens: output.len() as u32,
            truncated,
        })
    }
}
