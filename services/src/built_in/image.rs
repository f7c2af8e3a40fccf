//! One image from OpenAI's Images API, as a file. The caller stores it.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::json;

use super::{
    file_name::file_name,
    schema,
    service::{Answer, Credential, Service, Setup, spent},
    text,
};
use crate::{Call, Definition, Fault, File, Output, fit};

pub const NAME: &str = "generate_image";
const MODEL: &str = "gpt-image-2.6-flare";
const REPLY_BYTES: usize = 32 << 20;

pub fn definition() -> Definition {
    let properties = json!({
        "prompt": {"type": "string", "description": "What the image shows, and in what style."},
        "title": {"type": "string", "description": "Becomes the file's name."},
        "size": {"type": "string", "enum": ["auto", "1024x1024", "1536x1024", "1024x1536"]},
        "quality": {"type": "string", "enum": ["auto", "low", "medium", "high"]},
    });
    Definition {
        name: NAME,
        description: "Makes one image from a description, and saves it as a file that the user can download.",
        parameters: schema(&["prompt"], properties),
    }
}

pub struct Images {
    service: Service,
    model: String,
}

impl Images {
    pub fn new(setup: &Setup<'_>) -> Result<Self, String> {
        let key = Credential::bearer(setup.key("OPENAI_API_KEY")?);
        let mut service =
            Service::new("OpenAI", setup.base_url("OPENAI_BASE_URL", "https://api.openai.com/v1")?, &[key])?;
        service.reply_bytes = REPLY_BYTES;
        Ok(Self { service, model: setup.settings.model.as_deref().unwrap_or(MODEL).to_owned() })
    }

    pub async fn generate(&self, call: &Call<'_>) -> Result<Output, Fault> {
        let (prompt, size, quality) = (call.required("prompt")?, call.text("size"), call.text("quality"));
        let body = fit::compact(json!({"model": self.model, "prompt": prompt, "size": size, "quality": quality}));
        let answer = self.service.post("/images/generations", &[], &body).await?;
        if !answer.reply.is_success() {
            return Err(classify(&answer));
        }
        let bytes = STANDARD.decode(text(&answer.json["data"][0]["b64_json"])).unwrap_or_default();
        let extension = match bytes.as_slice() {
            [0x89, b'P', b'N', b'G', ..] => "png",
            [0xff, 0xd8, 0xff, ..] => "jpg",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "webp",
            _ => return Err(answer.garbled()),
        };
        let name = file_name(call.text("title").unwrap_or_default(), "image", extension);
        Ok(Output {
            text: format!("Saved the image as {name} ({} bytes).", bytes.len()),
            file: Some(File { name, bytes }),
        })
    }
}

fn classify(answer: &Answer) -> Fault {
    let error = &answer.json["error"];
    let code = error["code"].as_str().unwrap_or(text(&error["type"]));
    let reason = answer.reason(code, &error["message"]);
    let about_money = ["insufficient_quota", "credit_balance", "spend_limit", "billing"];
    if about_money.iter().any(|words| code.contains(words) || text(&error["type"]).contains(words)) {
        spent(&reason)
    } else if code == "model_not_found" || error["param"] == "model" {
        Fault::Blocked(format!("check the tool's model: {reason}"))
    } else {
        answer.fault(answer.reply.status, reason)
    }
}
