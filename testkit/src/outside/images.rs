//! OpenAI's image generation. Every image is `Images::png()`, and a prompt with the word `forbidden` is refused.

use std::ops::Deref;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::server::{Meter, Over};
use super::{Request, Response, Server, is_one_of, variables};

pub struct Images(Server);

impl Images {
    pub const KEY: &str = "sk-images-stand-in";

    pub fn start() -> Self {
        Self(Server::metered(generate))
    }

    /// The base URL, with `/v1`.
    pub fn url(&self) -> String {
        self.0.url() + "/v1"
    }

    pub fn env(&self) -> Vec<(String, String)> {
        variables([("OPENAI_API_KEY", Self::KEY), ("OPENAI_BASE_URL", &self.url())])
    }

    /// One black pixel.
    pub fn png() -> Vec<u8> {
        let header = [0, 0, 0, 1, 0, 0, 0, 1, 8, 0, 0, 0, 0];
        let pixels = [0x78, 1, 1, 2, 0, 0xfd, 0xff, 0, 0, 0, 2, 0, 1];
        let mut png = b"\x89PNG\r\n\x1a\n".to_vec();
        for (kind, data) in [(b"IHDR", &header[..]), (b"IDAT", &pixels), (b"IEND", &[])] {
            let chunk = [kind, data].concat();
            png.extend(
                [&(data.len() as u32).to_be_bytes(), &chunk[..], &crc32fast::hash(&chunk).to_be_bytes()].concat(),
            );
        }
        png
    }
}

impl Deref for Images {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.0
    }
}

fn generate(request: &Request, meter: &mut Meter) -> Response {
    let error = |status, code: &str, param: Option<&str>, message: &str| {
        let error = json!({"message": message, "type": "invalid_request_error", "param": param, "code": code});
        Response::json(status, json!({"error": error}))
    };
    if !request.is("POST", "/v1/images/generations") {
        return error(404, "unknown_url", None, "no such URL");
    }
    if request.bearer() != Some(Images::KEY) {
        return error(401, "invalid_api_key", None, &format!("no such key: {}", request.bearer().unwrap_or_default()));
    }
    let body = request.json();
    let given = body.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    if let Some(name) = ["model", "prompt"].into_iter().chain(given).find(|name| !is_valid(name, &body[name])) {
        return error(400, "invalid_value", Some(name), &format!("{name} is not valid"));
    }
    match meter.admit() {
        Err(Over::Rate) => error(429, "rate_limit_exceeded", None, "too many requests").header("retry-after", "1"),
        Err(Over::Quota) => error(429, "insufficient_quota", None, "the quota is used up"),
        Ok(()) if body["prompt"].to_string().contains("forbidden") => {
            error(400, "moderation_blocked", None, "the safety system refuses this prompt")
        }
        Ok(()) => Response::json(200, json!({"created": 1, "data": [{"b64_json": STANDARD.encode(Images::png())}]})),
    }
}

fn is_valid(name: &str, value: &Value) -> bool {
    match name {
        "model" => is_one_of(value, &["gpt-image-2.6-flare", "gpt-image-2.6-sunburst"]),
        "prompt" => value.as_str().is_some_and(|prompt| (1..=32_000).contains(&prompt.chars().count())),
        "size" => is_one_of(value, &["auto", "1024x1024", "1536x1024", "1024x1536"]),
        "quality" => is_one_of(value, &["auto", "low", "medium", "high"]),
        "n" => value == 1,
        "output_format" => value == "png",
        _ => false,
    }
}
