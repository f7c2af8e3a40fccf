//! Reads what a request says to the model, into one form for all wires.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::parameters::{self, Checked};
use super::{Refusal, Tools, Wire, items, tokens};

const IMAGE_TYPES: &[&str] = &["image/gif", "image/jpeg", "image/png", "image/webp"];
const DOCUMENT_TYPES: &[&str] = &["application/pdf"];

#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub role: String,
    /// Its text parts, joined with nothing between them.
    pub text: String,
}

/// An image or a PDF that came inside a request.
#[derive(Clone, Debug, PartialEq)]
pub struct File {
    pub media_type: String,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Conversation {
    pub system: Option<String>,
    /// Every message but those of the system or the developer.
    pub turns: Vec<Turn>,
    pub files: Vec<File>,
    pub file_urls: Vec<String>,
    pub tools: Tools,
    /// The first message or part that the wire does not allow. Reading stopped there.
    pub(crate) flaw: Option<Refusal>,
}

impl Conversation {
    pub fn read(wire: Wire, body: &Value) -> Self {
        let mut conversation = Self::default();
        conversation.flaw = conversation.read_body(wire, body).and_then(|()| conversation.tools.read(wire, body)).err();
        conversation
    }

    /// The text of the first user turn.
    pub fn prompt(&self) -> &str {
        self.turns.iter().find(|turn| turn.role == "user").map_or("", |turn| &turn.text)
    }

    /// A token for every four bytes of each text. Files count for nothing.
    pub fn tokens(&self) -> u64 {
        let turns = self.turns.iter().filter(|turn| turn.role != "tool").map(|turn| &turn.text);
        let results = self.tools.results.iter().map(|result| &result.text);
        turns.chain(results).chain(&self.system).map(|text| tokens(text)).sum()
    }

    fn read_body(&mut self, wire: Wire, body: &Value) -> Checked {
        let (system, messages) = match wire {
            Wire::Chat => (None, &body["messages"]),
            Wire::Responses => (body.get("instructions"), &body["input"]),
            Wire::Messages => (body.get("system"), &body["messages"]),
        };
        if let Some(system) = system {
            self.read_message(wire, "system", system)?;
        }
        if wire == Wire::Responses && messages.is_string() {
            return self.read_message(wire, "user", messages);
        }
        for message in items(messages) {
            // Responses lists reasoning and tool calls beside the messages.
            if wire != Wire::Responses || message.get("type").is_none_or(|kind| kind == "message") {
                self.read_message(wire, message["role"].as_str().unwrap_or_default(), &message["content"])?;
            }
        }
        Ok(())
    }

    fn read_message(&mut self, wire: Wire, role: &str, content: &Value) -> Checked {
        let is_known = matches!(
            (wire, role),
            (_, "user" | "assistant" | "system") | (Wire::Chat | Wire::Responses, "developer") | (Wire::Chat, "tool")
        );
        parameters::valid("role", is_known, "names no role of this API")?;
        let text = match content {
            Value::String(text) => text.clone(),
            Value::Array(parts) => {
                parts.iter().map(|part| self.read_part(wire, role, part)).collect::<Result<_, _>>()?
            }
            Value::Null if wire == Wire::Chat && role == "assistant" => String::new(),
            _ => return Err(Refusal::parameter("content", "invalid_type", "must be a string or a list of parts")),
        };
        if matches!(role, "system" | "developer") {
            self.system.get_or_insert_default().push_str(&text);
            return Ok(());
        }
        let is_empty = text.is_empty() && items(content).is_empty();
        self.turns.push(Turn { role: role.to_owned(), text });
        parameters::valid("content", wire != Wire::Messages || !is_empty, "cannot be empty")
    }

    /// Returns the part's text, if it has any.
    fn read_part<'a>(&mut self, wire: Wire, role: &str, part: &'a Value) -> Result<&'a str, Refusal> {
        let kind = part["type"].as_str().unwrap_or_default();
        match (wire, kind) {
            (Wire::Chat, "text") => return string(part, "text"),
            (Wire::Chat, "image_url") => self.read_url(string(&part["image_url"], "url")?, IMAGE_TYPES)?,
            (Wire::Chat, "file") => self.read_named_file(&part["file"])?,
            (Wire::Chat | Wire::Responses, "refusal") => return string(part, "refusal"),
            (Wire::Responses, "input_text") if role != "assistant" => return string(part, "text"),
            (Wire::Responses, "output_text") if role == "assistant" => return string(part, "text"),
            (Wire::Responses, "input_image") => self.read_url(string(part, "image_url")?, IMAGE_TYPES)?,
            (Wire::Responses, "input_file") => match part["file_url"].as_str() {
                Some(url) => self.file_urls.push(url.to_owned()),
                None => self.read_named_file(part)?,
            },
            (Wire::Messages, "text") => {
                let text = string(part, "text")?;
                return parameters::valid("text", !text.is_empty(), "cannot be empty").map(|()| text);
            }
            (Wire::Messages, "image") => self.read_source(&part["source"], IMAGE_TYPES)?,
            (Wire::Messages, "document") => self.read_source(&part["source"], DOCUMENT_TYPES)?,
            (Wire::Messages, "thinking" | "redacted_thinking" | "tool_use" | "tool_result") => {}
            _ => return Err(Refusal::parameter("content", "invalid_value", &format!("cannot hold a '{kind}' here"))),
        }
        Ok("")
    }

    fn read_named_file(&mut self, file: &Value) -> Checked {
        string(file, "filename")?;
        self.read_data_url(string(file, "file_data")?, DOCUMENT_TYPES)
    }

    fn read_source(&mut self, source: &Value, types: &[&str]) -> Checked {
        if source["type"] == "url" {
            return self.read_link(string(source, "url")?);
        }
        parameters::valid("source", source["type"] == "base64", "needs the type 'base64' or 'url'")?;
        self.read_base64(string(source, "media_type")?, string(source, "data")?, types)
    }

    fn read_url(&mut self, url: &str, types: &[&str]) -> Checked {
        if url.starts_with("data:") { self.read_data_url(url, types) } else { self.read_link(url) }
    }

    fn read_link(&mut self, url: &str) -> Checked {
        self.file_urls.push(url.to_owned());
        parameters::valid("url", url.starts_with("https://") || url.starts_with("http://"), "is not a web address")
    }

    fn read_data_url(&mut self, url: &str, types: &[&str]) -> Checked {
        let parts = url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"));
        let (media_type, data) = parts.ok_or_else(|| Refusal::parameter("url", "invalid_value", "is no data URL"))?;
        self.read_base64(media_type, data, types)
    }

    fn read_base64(&mut self, media_type: &str, data: &str, types: &[&str]) -> Checked {
        parameters::valid("media_type", types.contains(&media_type), &format!("must be one of {}", types.join(", ")))?;
        let bytes = BASE64_STANDARD.decode(data);
        let bytes = bytes.map_err(|_| Refusal::parameter("data", "invalid_base64", "is not valid base64"))?;
        self.files.push(File { media_type: media_type.to_owned(), bytes });
        Ok(())
    }
}

fn string<'a>(object: &'a Value, name: &str) -> Result<&'a str, Refusal> {
    object[name].as_str().ok_or_else(|| Refusal::parameter(name, "missing_required_parameter", "must be a string"))
}
