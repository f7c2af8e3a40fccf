//! A custom tool's reply as text for a model: decoded, compact, free of secrets, and only then cut.

use encoding_rs::{Encoding, UTF_8};
use serde_json::{Value, value::RawValue};

use crate::{fit, http::Reply, redact::Redactor};

/// Far less than is read, so the end of a body that was cut in the middle of a secret is never shown.
const RESULT_BYTES: usize = 1 << 20;

pub fn result(reply: &Reply, redactor: &Redactor, max_bytes: usize) -> String {
    let (text, max_bytes) = (text(reply, redactor), max_bytes.min(RESULT_BYTES));
    if text.trim().is_empty() {
        return format!("HTTP {}, with no content.", reply.status);
    }
    if text.len() <= max_bytes {
        return text;
    }
    let note = format!("\n[Cut off: the reply has {}{} bytes.]", if reply.is_cut { "over " } else { "" }, text.len());
    format!("{}{note}", fit::prefix(&text, max_bytes.saturating_sub(note.len())))
}

pub fn text(reply: &Reply, redactor: &Redactor) -> String {
    let kind = reply.header("content-type").unwrap_or_default().to_lowercase();
    let label = kind.split(';').find_map(|part| part.trim().strip_prefix("charset="));
    let encoding = label.and_then(|label| Encoding::for_label(label.trim_matches('"').as_bytes()));
    let (decoded, ..) = encoding.unwrap_or(UTF_8).decode(&reply.body);
    if decoded.contains('\0') {
        return format!("[The reply is {} bytes that are not text.]", reply.body.len());
    }
    let mut text = compact_json(&decoded).unwrap_or_else(|| decoded.into_owned());
    redactor.clean(&mut text);
    text
}

/// Drops white space and needless escapes: `\ud55c` costs a model several times what `한` does, and could hide a
/// secret. Numbers stay as they were written.
fn compact_json(json: &str) -> Option<String> {
    let mut rest = serde_json::from_str::<&RawValue>(json).ok()?.get();
    let mut compact = String::with_capacity(rest.len());
    loop {
        let (between, from_quote) = rest.split_at(rest.find('"').unwrap_or(rest.len()));
        compact.extend(between.split_ascii_whitespace());
        let mut strings = serde_json::Deserializer::from_str(from_quote).into_iter::<Value>();
        let Some(string) = strings.next() else { return Some(compact) };
        compact += &string.ok()?.to_string();
        rest = &from_quote[strings.byte_offset()..];
    }
}
