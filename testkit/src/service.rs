//! How real services differ: their paths, their keys, the requests that they refuse, and the shape of their errors.

use hyper::Method;
use hyper::http::request::Parts;
use serde_json::Value;

use crate::wire::parameters::{self, Checked};
use crate::wire::{Conversation, Refusal, Wire, chat, messages, replay, responses};

const AZURE_DEPLOYMENTS: &str = "/openai/deployments/";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    /// No service in particular. It speaks every wire, and takes chat parameters that only some servers know.
    Generic,
    OpenAi,
    Azure,
    Anthropic,
    Vllm,
    LlamaCpp,
    Ollama,
    Gemini,
    OpenRouter,
    DeepSeek,
}

impl Service {
    pub(crate) fn base_path(self) -> &'static str {
        match self {
            Self::Azure => "/openai/v1",
            Self::Gemini => "/v1beta/openai",
            Self::OpenRouter => "/api/v1",
            Self::DeepSeek => "",
            _ => "/v1",
        }
    }

    /// The wire that the path asks for, whether or not this service speaks it.
    pub fn wire(self, request: &Parts) -> Wire {
        let asked = [Wire::Chat, Wire::Responses, Wire::Messages];
        let asked = asked.into_iter().find(|wire| request.uri.path().ends_with(wire.path()));
        if self == Self::Anthropic { Wire::Messages } else { asked.unwrap_or(Wire::Chat) }
    }

    pub fn check_route(self, request: &Parts, wire: Wire) -> Checked {
        let is_spoken = match self {
            Self::Generic | Self::Anthropic => true,
            Self::OpenAi | Self::Azure => wire != Wire::Messages,
            _ => wire == Wire::Chat,
        };
        let is_base = |base: &str| match self {
            Self::Azure if wire == Wire::Chat && base.starts_with(AZURE_DEPLOYMENTS) => {
                request.uri.query().is_some_and(|query| query.contains("api-version="))
            }
            Self::DeepSeek if base == "/v1" => true,
            _ => base == self.base_path(),
        };
        if request.method == Method::POST
            && is_spoken
            && request.uri.path().strip_suffix(wire.path()).is_some_and(is_base)
        {
            return Ok(());
        }
        Err(Refusal::new(404, "unknown_url", &format!("No route for {} {}.", request.method, request.uri)))
    }

    /// Without a `required` key, a hosted service takes any key, and a local server needs none.
    pub(crate) fn check_key(self, request: &Parts, wire: Wire, required: Option<&str>) -> Checked {
        let header = |name| request.headers.get(name).and_then(|value| value.to_str().ok());
        let bearer = header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        let given = match (self, wire) {
            (Self::Ollama, _) => return Ok(()),
            (Self::Generic | Self::Vllm | Self::LlamaCpp, _) if required.is_none() => return Ok(()),
            (Self::Azure, _) => header("api-key").or(bearer),
            (_, Wire::Messages) => header("x-api-key").xor(bearer),
            _ => bearer,
        };
        if given.is_some_and(|key| !key.is_empty() && required.is_none_or(|required| key == required)) {
            return Ok(());
        }
        Err(Refusal::new(401, "invalid_api_key", "The API key is missing or wrong."))
    }

    /// `body` is null if the request held no JSON.
    pub fn check_body(self, request: &Parts, wire: Wire, body: &Value, conversation: &Conversation) -> Checked {
        if !body.is_object() {
            return Err(Refusal::new(400, "invalid_json", "The body is not a JSON object."));
        }
        match wire {
            Wire::Chat => self.check_chat(request, body)?,
            Wire::Responses => responses::check(body)?,
            Wire::Messages => messages::check(&request.headers, body)?,
        }
        conversation.flaw.clone().map_or(Ok(()), Err)?;
        conversation.tools.rounds.iter().try_for_each(|round| replay::check(self, wire, body, round))
    }

    fn check_chat(self, request: &Parts, body: &Value) -> Checked {
        // llama.cpp serves the model that it was started with, and Azure's older path names the deployment.
        if self != Self::LlamaCpp && !request.uri.path().starts_with(AZURE_DEPLOYMENTS) {
            parameters::model(body)?;
        }
        parameters::messages(body)?;
        match self {
            Self::Generic => chat::check_portable(body),
            Self::OpenAi | Self::Azure => chat::check_openai(body),
            Self::Gemini => parameters::only(body, &[chat::PARAMETERS, "extra_body"]),
            Self::DeepSeek => {
                let has_schema = body["response_format"]["type"] == "json_schema";
                parameters::valid("response_format", !has_schema, "cannot have the type 'json_schema'")
            }
            _ => Ok(()),
        }
    }

    /// The request's limit on output tokens, if it is under a name that this service reads.
    pub fn output_limit(self, wire: Wire, body: &Value) -> Option<u64> {
        let names: &[&str] = match (self, wire) {
            (_, Wire::Responses) => &["max_output_tokens"],
            (Self::Ollama | Self::DeepSeek, _) | (_, Wire::Messages) => &["max_tokens"],
            _ => &["max_completion_tokens", "max_tokens"],
        };
        names.iter().find_map(|name| body[name].as_u64())
    }

    /// The status and the body that carry `refusal`.
    pub fn error(self, wire: Wire, refusal: &Refusal) -> (u16, String) {
        let body = match (self, wire) {
            (Self::Anthropic | Self::Generic, Wire::Messages) => refusal.as_anthropic(),
            (Self::Gemini, _) => refusal.as_gemini(),
            (Self::OpenRouter, _) => refusal.as_openrouter(),
            (Self::Vllm | Self::LlamaCpp, _) => refusal.as_local_server(),
            _ => refusal.as_openai(),
        };
        // OpenRouter has sent its headers by the time that the model behind it fails.
        (if self == Self::OpenRouter && refusal.status >= 500 { 200 } else { refusal.status }, body.to_string())
    }
}
