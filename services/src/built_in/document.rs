//! A model's text as a file, byte for byte. The caller stores it.

use serde_json::{json, value::RawValue};

use super::{file_name::file_name, schema, text};
use crate::{Call, Definition, Fault, File, Output};

pub const NAME: &str = "save_document_tool";
const FORMATS: [&str; 8] = ["md", "txt", "html", "csv", "tsv", "json", "xml", "yaml"];

pub fn definition() -> Definition {
    let properties = json!({
        "title": {"type": "string", "description": "Becomes the file's name."},
        "content": {"type": "string", "description": "The whole text of the document."},
        "format": {"type": "string", "enum": FORMATS, "description": "Default: md (Markdown)."},
    });
    Definition {
        name: NAME,
        description: "Saves text as a document file that the user can download. Use it when asked to write, save or \
                      keep a document or a report.",
        parameters: schema(&["title", "content"], properties),
    }
}

pub fn save(call: &Call<'_>) -> Result<Output, Fault> {
    call.required("content")?;
    let (title, content) = (call.text("title").unwrap_or_default(), text(&call.arguments["content"]));
    let in_title = title.rsplit_once('.').map(|(_, ending)| ending).filter(|ending| FORMATS.contains(ending));
    let format = call.text("format").or(in_title).unwrap_or("md");
    if !FORMATS.contains(&format) {
        return Err(Fault::Tell(format!("`format` must be one of {}", FORMATS.join(", "))));
    }
    if format == "json"
        && let Err(error) = serde_json::from_str::<&RawValue>(content)
    {
        return Err(Fault::Tell(format!("nothing was saved, since `content` is not JSON: {error}")));
    }
    let file = File { name: file_name(title, "document", format), bytes: content.into() };
    Ok(Output { text: format!("Saved the document as {} ({} bytes).", file.name, content.len()), file: Some(file) })
}
