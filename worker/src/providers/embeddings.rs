//! OpenAI's embeddings, and the servers that copy them.

use std::time::Duration;

use rowcall_core::credits;
use rowcall_proto::internal::{Ending, Outcome, Target};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{faults, http::Endpoint, wire};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Embeddings {
    data: Vec<Embedding>,
    usage: Value,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Embedding {
    /// Gemini leaves out a 0.
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

pub async fn embed(
    endpoint: &Endpoint,
    target: &Target,
    texts: Vec<String>,
    timeout: Duration,
) -> Result<(Vec<Vec<f32>>, i64), Ending> {
    let (count, bytes) = (texts.len(), texts.iter().map(String::len).sum());
    let mut fields: Map<String, Value> = serde_json::from_str(&target.parameters).unwrap_or_default();
    fields.extend([("model".to_owned(), target.model_id.as_str().into()), ("input".to_owned(), texts.into())]);
    let reply = endpoint.post(&endpoint.embeddings_url, Value::from(fields).to_string().into(), None, timeout).await?;
    let mut read: Embeddings = serde_json::from_slice(&reply.body).unwrap_or_default();
    if reply.status != 200 || read.error.is_some() {
        return Err(faults::classify(endpoint, &reply, read.error.filter(|_| reply.status == 200)));
    }
    read.data.sort_by_key(|it| it.index);
    if !read.data.iter().map(|it| it.index).eq(0..count) {
        return Err(Ending {
            unconfirmed: true,
            ..Ending::new(Outcome::Retry, "the reply does not hold one embedding for each text")
        });
    }
    let tokens =
        wire::count(&read.usage["prompt_tokens"]).unwrap_or(credits::guess_tokens(bytes)).clamp(0, bytes as i64 + 256);
    Ok((read.data.into_iter().map(|it| it.embedding).collect(), tokens))
}
