//! OpenAI's chat completions, and the servers that copy it. It sends only what is set, and reads replies leniently:
//! any field may be missing or null.

use rowcall_core::{
    config::{self, OutputLimitField},
    credits, one_line,
};
use rowcall_proto::{
    internal::{Ending, Outcome},
    v1::Step,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Call, faults, http::Endpoint};

pub struct ChatCompletions {
    endpoint: Endpoint,
    output_limit_field: OutputLimitField,
}

#[derive(Serialize)]
struct Request<'a> {
    model: &'a str,
    messages: &'a [Turn<'a>],
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<i32>,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'a str,
    content: &'a str,
}

#[derive(Deserialize)]
struct Completion {
    choices: Option<Vec<Choice>>,
    usage: Option<Usage>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Choice {
    message: Option<Message>,
    finish_reason: Option<String>,
    error: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Message {
    /// Text, or a list of parts.
    #[serde(default)]
    content: Value,
    refusal: Option<String>,
}

#[derive(Default, Deserialize)]
struct Usage {
    prompt_tokens: Option<i64>,
    completion_tokens: Option<i64>,
    prompt_tokens_details: Option<PromptDetails>,
}

#[derive(Deserialize)]
struct PromptDetails {
    cached_tokens: Option<i64>,
}

impl ChatCompletions {
    pub fn new(provider: &config::Provider) -> Result<Self, String> {
        let endpoint = Endpoint::new(provider, "chat/completions")?;
        // Ollama and DeepSeek ignore the newer name, and would write without a limit.
        let needs_old_name = endpoint.url.port() == Some(11434) || endpoint.url.host_str() == Some("api.deepseek.com");
        let usual = if needs_old_name { OutputLimitField::MaxTokens } else { OutputLimitField::MaxCompletionTokens };
        Ok(Self { endpoint, output_limit_field: provider.output_limit_field.unwrap_or(usual) })
    }

    pub async fn call(&self, call: &Call<'_>) -> Result<Step, Ending> {
        let turns = [Turn { role: "system", content: call.system }, Turn { role: "user", content: call.prompt }];
        let limit = |field| (self.output_limit_field == field).then_some(call.plan.max_output_tokens);
        let request = Request {
            model: &call.plan.model_id,
            messages: &turns[usize::from(call.system.is_empty())..],
            max_completion_tokens: limit(OutputLimitField::MaxCompletionTokens),
            max_tokens: limit(OutputLimitField::MaxTokens),
        };
        let mut body = Vec::with_capacity(call.system.len() + call.prompt.len() + 256);
        serde_json::to_writer(&mut body, &request).map_err(|error| Ending::new(Outcome::Failed, error.to_string()))?;

        let reply = self.endpoint.post(body, call.timeout).await?;
        if reply.status != 200 {
            return Err(faults::classify(&self.endpoint, &reply, None));
        }
        let garbled = |fault: &str| {
            let reason = self.endpoint.redact(format!("the reply is no chat completion: {fault}"));
            Ending { unconfirmed: true, ..Ending::new(Outcome::Retry, reason) }
        };
        let completion: Completion =
            serde_json::from_slice(&reply.body).map_err(|error| garbled(&error.to_string()))?;
        let mut choice = completion.choices.into_iter().flatten().next();
        if let Some(error) = completion.error.or_else(|| choice.as_mut()?.error.take()) {
            return Err(faults::classify(&self.endpoint, &reply, Some(error)));
        }
        let choice = choice.filter(|choice| choice.finish_reason.as_deref() != Some("error"));
        Ok(step(call, choice.ok_or_else(|| garbled("it has no answer"))?, completion.usage.unwrap_or_default()))
    }
}

fn step(call: &Call<'_>, choice: Choice, usage: Usage) -> Step {
    let message = choice.message.unwrap_or_default();
    let text = match message.content {
        Value::String(text) => text,
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        _ => String::new(),
    };
    let failure = match (choice.finish_reason.as_deref(), message.refusal) {
        (_, Some(refusal)) if !refusal.is_empty() => format!("the model refused: {}", one_line(&refusal)),
        (Some("content_filter"), _) => "the provider's content filter stopped the answer".to_owned(),
        _ => String::new(),
    };
    let count = |given: Option<i64>, bytes| given.filter(|&count| count >= 0).unwrap_or(credits::guess_tokens(bytes));
    Step {
        input_tokens: count(usage.prompt_tokens, call.system.len() + call.prompt.len()),
        cached_input_tokens: count(usage.prompt_tokens_details.and_then(|details| details.cached_tokens), 0),
        output_tokens: count(usage.completion_tokens, text.len()),
        truncated: choice.finish_reason.as_deref() == Some("length"),
        text,
        failure,
        ..Step::default()
    }
}
