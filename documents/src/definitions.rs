//! What the model is told of each tool. Every word here is paid for on every model call.

use serde_json::{Map, Value, json};

pub struct Definition {
    pub name: &'static str,
    pub description: &'static str,
    /// A JSON Schema.
    pub parameters: Value,
}

pub fn definitions() -> Vec<Definition> {
    vec![
        define(
            "inspect_dataset",
            "Shows a dataset's columns, size and a range of its rows, or statistics of each column. With no \
             arguments: the first rows of the primary dataset, and the names of the others.",
            &["dataset", "start_row", "end_row", "statistics", "columns", "offset"],
        ),
        define(
            "search_documents",
            "Searches the names and text of all documents, and the rows of reference datasets, for keywords. Returns \
             the best matches with their key, page and a snippet.",
            &["query", "dataset", "limit"],
        ),
        define(
            "search_in_document",
            "Finds the pages, slides or rows of one document that hold keywords, with snippets.",
            &["key", "query", "dataset", "limit"],
        ),
        define(
            "read_document_pages",
            "Reads the text of a range of a document's pages or slides.",
            &["key", "start_page", "end_page", "dataset", "offset"],
        ),
        define(
            "read_file_by_key",
            "Reads a file of a dataset: CSV, XLSX, TXT and MD by rows or lines; PDF, PPTX and DOCX by pages.",
            &["key", "start_row", "end_row", "sheet", "start_page", "end_page", "dataset", "offset"],
        ),
        define(
            "inspect_excel_formulas",
            "Lists the formulas of an XLSX file as written, with their cells and last saved values.",
            &["key", "sheet", "start_row", "end_row", "dataset", "offset"],
        ),
    ]
}

fn define(name: &'static str, description: &'static str, arguments: &[&str]) -> Definition {
    let properties: Map<_, _> = arguments.iter().map(|&argument| (argument.to_owned(), schema(argument))).collect();
    let required: Vec<_> = arguments.iter().filter(|&&argument| matches!(argument, "key" | "query")).collect();
    let parameters = json!({"type": "object", "properties": properties, "required": required});
    Definition { name, description, parameters }
}

fn schema(argument: &str) -> Value {
    let (kind, description) = match argument {
        "columns" => return json!({"type": "array", "items": {"type": "string"}, "description": "Only these columns"}),
        "dataset" => ("string", "A dataset's name"),
        "key" => ("string", "The file's key or name"),
        "query" => ("string", "Keywords"),
        "sheet" => ("string", "A sheet's name"),
        "statistics" => ("boolean", "Statistics of all rows, in place of rows"),
        "start_row" | "start_page" => ("integer", "Counted from 1"),
        "end_row" | "end_page" => ("integer", "Inclusive"),
        "limit" => ("integer", "Most results"),
        _ => ("integer", "Only as a cut result tells"),
    };
    json!({"type": kind, "description": description})
}
