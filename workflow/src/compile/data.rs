//! The nodes that fetch or make data: tools, retrieval, datasets, documents and Python.

use std::sync::Arc;

use rowcall_core::{one_line, tools::CustomToolFile};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Kind,
    edges::Port,
    limits,
    references::{Binder, Others},
    settings::{Dataset, Document, OnError, Python, Rag, Tool, Tools},
    step::Op,
    template::{Shape, without_braces},
};

fn call<const N: usize>(arguments: [(&str, Shape); N]) -> Op {
    Op::Call(Shape::Map(arguments.into_iter().map(|(name, shape)| (name.to_owned(), shape)).collect()))
}

pub(super) fn tool_list(list: &Tools) -> Op {
    let tools = &list.tools.0;
    let names = tools.names.iter().chain(tools.custom.iter().map(|tool| &tool.name)).map(|name| json!(name));
    let all: Vec<_> = tools.defaults.then_some(json!(true)).into_iter().chain(names).collect();
    Op::Fixed(Arc::new(json!({"tools": all})))
}

impl Binder<'_> {
    pub(super) fn tool(&mut self, tool: &Tool) -> (Kind, Op) {
        let (mut name, mut custom) = (None, None);
        match &tool.tool {
            Value::String(text) if !text.trim().is_empty() => name = Some(text.clone()),
            Value::Object(_) => match CustomToolFile::deserialize(&tool.tool) {
                Ok(file) => custom = Some(file.into()),
                Err(error) => self.require(false, "tool", one_line(&format!("a custom tool: {error}"))),
            },
            _ => self.require(false, "tool", "`tool` is a tool's name, or a custom tool's mapping"),
        }
        let is_map =
            |value: &Value| value.is_object() || value.as_str().is_some_and(|text| without_braces(text) != text);
        self.require(
            tool.arguments.as_ref().is_none_or(is_map),
            "arguments",
            "`arguments` is a mapping of names to values",
        );
        self.uses.input |= tool.arguments.is_none();
        let arguments =
            tool.arguments.as_ref().map(|arguments| self.shape(arguments, self.written.place.at("arguments")));
        (Kind::Tool { name, custom }, Op::Tool { arguments, goes_on: tool.on_error == Some(OnError::Continue) })
    }

    pub(super) fn rag(&mut self, rag: &Rag) -> (Kind, Op) {
        let (limit, min_score) =
            (rag.limit.unwrap_or(limits::DEFAULT_RAG_DOCUMENTS), rag.min_score.unwrap_or_default());
        self.require(!rag.store.trim().is_empty(), "store", "`store` is the name of a vector store");
        let message = format!("limit must be from 1 to {}", limits::RAG_DOCUMENTS);
        self.require((1..=limits::RAG_DOCUMENTS).contains(&limit), "limit", message);
        self.require((0.0..=100.0).contains(&min_score), "min_score", "min_score must be from 0 to 100");
        let query =
            self.text(rag.query.as_deref().unwrap_or("{{input}}"), self.written.place.at("query"), Others::Fault);
        let op = call([
            ("query", Shape::Text(query)),
            ("limit", Shape::Fixed(limit.into())),
            ("min_score", Shape::Fixed(min_score.into())),
        ]);
        (Kind::Rag { store: rowcall_core::names::tidy(&rag.store) }, op)
    }

    fn require_one_origin(&mut self, own: &str) {
        let given = ["file", "dataset", own].into_iter().filter(|key| !self.written.value[key].is_null());
        self.require(given.count() == 1, own, format!("give one of `file`, `dataset` and `{own}`"));
    }

    pub(super) fn dataset(&mut self, dataset: &Dataset) -> (Kind, Op) {
        self.require_one_origin("rows");
        let op = match &dataset.rows {
            Some(rows) => {
                self.require(rows.iter().any(|row| !row.is_empty()), "rows", "`rows` has no columns");
                call([("rows", self.shape(&self.written.value["rows"], self.written.place.at("rows")))])
            }
            None => call([]),
        };
        (Kind::Dataset { file: dataset.file.clone(), id: dataset.dataset.clone() }, op)
    }

    pub(super) fn document(&mut self, document: &Document) -> (Kind, Op) {
        self.require_one_origin("text");
        // A source's text is often pasted or saved by an agent, and may have braces of its own.
        let others = if self.context.graph.nodes[self.node].is_source { Others::Text } else { Others::Fault };
        let written = self.written;
        let mut text =
            |key: &'static str, text: &str| (key, Shape::Text(self.text(text, written.place.at(key), others)));
        let op = match &document.text {
            Some(body) => call([text("title", document.title.as_ref().unwrap_or(&written.name)), text("text", body)]),
            None => call([]),
        };
        (Kind::Dataset { file: document.file.clone(), id: document.dataset.clone() }, op)
    }

    pub(super) fn python(&mut self, python: &Python) -> (Kind, Op) {
        self.require(!python.code.trim().is_empty(), "code", "the code is empty");
        self.note_reads(&python.code);
        let dataset = self.context.links(self.node, |port| port == Port::Dataset(0));
        (Kind::Python, Op::Python { code: python.code.clone(), dataset, state: self.state_read() })
    }
}
