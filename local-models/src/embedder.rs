//! Turns texts into vectors with a sentence-transformers model on a BERT encoder.

use candle_core::{Device, Tensor};
use candle_transformers::models::bert::BertModel;
use indicatif::MultiProgress;
use tokenizers::{Tokenizer, TruncationParams};

use crate::error::{Cause, EmbedError, LoadError};
use crate::files::{self, Source};
use crate::pipeline::{Pipeline, Pooling};
use crate::weights;

const TOKENIZER_FILE: &str = "tokenizer.json";

/// Text past this many bytes for each token of the window is not even tokenized.
const MAX_BYTES_PER_TOKEN: usize = 64;

#[derive(Debug, Clone, PartialEq)]
pub struct Embeddings {
    /// One for each text, of length 1.
    pub vectors: Vec<Vec<f32>>,
    /// What the model read, with the marks around each text.
    pub tokens: u64,
}

/// An embedding model in memory.
pub struct Embedder {
    pipeline: Pipeline,
    tokenizer: Tokenizer,
    bert: BertModel,
}

impl Embedder {
    /// Takes a name and shows downloads as [`LocalModel::load`](crate::LocalModel::load) does.
    pub fn load(name: &str, bars: &MultiProgress) -> Result<Self, LoadError> {
        files::load(name, bars, Self::load_from)
    }

    fn load_from(source: &Source) -> Result<Self, Cause> {
        let pipeline = Pipeline::read(source)?;
        let unusable = |error| Cause::unusable(TOKENIZER_FILE, error);
        let text = source.text(TOKENIZER_FILE)?.ok_or_else(|| Cause::missing(TOKENIZER_FILE))?;
        let weights = weights::tensors(source)?;
        let bert = BertModel::load(weights, &pipeline.bert).map_err(|error| Cause::Weights(error.to_string()))?;
        // Parsed last, because it is slow and a load starts again when it finds the weights are not cached.
        let mut tokenizer: Tokenizer = text.parse().map_err(unusable)?;
        let truncation = TruncationParams { max_length: pipeline.window_tokens, ..TruncationParams::default() };
        tokenizer.with_padding(None).with_truncation(Some(truncation)).map_err(unusable)?;
        Ok(Self { pipeline, tokenizer, bert })
    }

    /// A text that is longer than the model's window is known by its start. Texts run one at a time, so a vector
    /// does not depend on the others, and neither does memory.
    pub fn embed(&self, texts: &[String]) -> Result<Embeddings, EmbedError> {
        let mut embeddings = Embeddings { vectors: Vec::with_capacity(texts.len()), tokens: 0 };
        for text in texts {
            let tokens = self.encode(text)?;
            embeddings.vectors.push(self.vector(&tokens).map_err(|error| EmbedError(error.to_string()))?);
            embeddings.tokens += tokens.len() as u64;
        }
        Ok(embeddings)
    }

    fn encode(&self, text: &str) -> Result<Vec<u32>, EmbedError> {
        let text = text.trim();
        let text = &text[..text.floor_char_boundary(self.pipeline.window_tokens * MAX_BYTES_PER_TOKEN)];
        let text = if self.pipeline.lowers_case { text.to_lowercase() } else { text.to_owned() };
        let encoding = self.tokenizer.encode_fast(text, true).map_err(|error| EmbedError(error.to_string()))?;
        Ok(encoding.get_ids().to_vec())
    }

    fn vector(&self, tokens: &[u32]) -> candle_core::Result<Vec<f32>> {
        let tokens = Tensor::new(tokens, &Device::Cpu)?.unsqueeze(0)?;
        let states = self.bert.forward(&tokens, &tokens.zeros_like()?, None)?.squeeze(0)?;
        let pooled = match self.pipeline.pooling {
            Pooling::First => states.get(0)?,
            Pooling::Max => states.max(0)?,
            Pooling::Mean => states.mean(0)?,
        };
        pooled.broadcast_div(&pooled.sqr()?.sum_all()?.sqrt()?)?.to_vec1()
    }
}
