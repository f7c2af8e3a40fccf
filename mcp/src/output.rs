//! A tool's result as text for the model, and files. The text names each file, in its place among the other parts.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};

const MOST_FILES: usize = 100;
const MOST_NAME_CHARACTERS: usize = 60;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    pub text: String,
    pub files: Vec<File>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct File {
    /// Unique in its output, and never a path.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Output {
    pub(crate) fn of(result: CallToolResult) -> Self {
        let has_text =
            result.content.iter().any(|part| matches!(part, ContentBlock::Text(part) if !part.text.is_empty()));
        let structured = result.structured_content.filter(|_| !has_text).map(|value| value.to_string());
        let mut output = Self::default();
        let parts = result.content.into_iter().map(|part| output.read(part));
        let parts: Vec<_> = structured.into_iter().chain(parts).filter(|text| !text.is_empty()).collect();
        Self { text: parts.join("\n"), ..output }
    }

    pub(crate) fn error(result: CallToolResult) -> String {
        let text = Self::of(result).text;
        if text.is_empty() { "The tool failed, and gave no reason.".into() } else { text }
    }

    fn read(&mut self, part: ContentBlock) -> String {
        match part {
            ContentBlock::Text(part) => part.text,
            ContentBlock::Image(image) => self.keep("image", &image.mime_type, &image.data),
            ContentBlock::Audio(audio) => self.keep("audio", &audio.mime_type, &audio.data),
            ContentBlock::Resource(embedded) => match embedded.resource {
                ResourceContents::TextResourceContents { text, .. } => text,
                ResourceContents::BlobResourceContents { uri, mime_type, blob, .. } => {
                    let path = uri.split(['?', '#']).next().unwrap_or_default();
                    self.keep(path.rsplit('/').next().unwrap_or_default(), &mime_type.unwrap_or_default(), &blob)
                }
                _ => "[A resource of an unknown kind was left out.]".into(),
            },
            ContentBlock::ResourceLink(link) => {
                format!("[Link: {} <{}>] {}", link.name, link.uri, link.description.unwrap_or_default()).trim().into()
            }
            _ => "[A part of an unknown kind was left out.]".into(),
        }
    }

    fn keep(&mut self, name: &str, media_type: &str, base64: &str) -> String {
        if self.files.len() == MOST_FILES {
            return format!("[A file was left out: a result can hold {MOST_FILES}.]");
        }
        let mut digits = base64.as_bytes().to_vec();
        digits.retain(|digit| !digit.is_ascii_whitespace() && *digit != b'=');
        let Ok(bytes) = BASE64_STANDARD_NO_PAD.decode(digits) else {
            return "[A file was left out: it is not valid base64.]".into();
        };
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, extension(media_type)));
        let name = format!("{}-{}.{}", plain(stem, "file"), self.files.len() + 1, plain(extension, "bin"));
        let words = format!("[The tool returned the file {name}, of {} bytes.]", bytes.len());
        self.files.push(File { name, bytes });
        words
    }
}

fn extension(media_type: &str) -> &str {
    match media_type.split(';').next().unwrap_or_default().trim() {
        "audio/mpeg" => "mp3",
        "image/svg+xml" => "svg",
        "text/plain" => "txt",
        other => {
            let subtype = other.rsplit('/').next().unwrap_or_default().trim_start_matches("x-");
            if subtype.bytes().all(|byte| byte.is_ascii_alphanumeric()) { subtype } else { "" }
        }
    }
}

fn plain(words: &str, otherwise: &str) -> String {
    let kept = words.chars().filter(|letter| letter.is_alphanumeric() || matches!(letter, '-' | '_'));
    let kept: String = kept.take(MOST_NAME_CHARACTERS).collect();
    if kept.is_empty() { otherwise.into() } else { kept }
}
