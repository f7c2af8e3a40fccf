//! The built-in tools, by name. Each one's module has its definition, its setting up and its call.

mod clock;
mod document;
mod file_name;
mod image;
mod jina;
mod monday;
mod naver;
mod service;
mod tavily;

use serde_json::{Value, json};

use crate::{Call, Definition, Fault, Output, Settings};
use service::{Service, Setup};

pub fn definitions() -> Vec<Definition> {
    vec![
        clock::definition(),
        tavily::definition(),
        naver::definition(),
        jina::definition(),
        image::definition(),
        document::definition(),
        monday::read::list_definition(),
        monday::read::board_definition(),
        monday::write::create_definition(),
        monday::write::update_definition(),
    ]
}

pub enum BuiltIn {
    Clock(clock::Clock),
    Tavily(Service),
    Naver(naver::Naver),
    Jina(Service),
    Image(image::Images),
    Document,
    ListBoards(Service),
    ReadBoard(Service),
    CreateItem(Service),
    UpdateItem(Service),
}

impl BuiltIn {
    pub fn new(name: &str, settings: &Settings, variable: &dyn Fn(&str) -> Option<String>) -> Result<Self, String> {
        let setup = &Setup { settings, variable };
        Ok(match name {
            clock::NAME => Self::Clock(clock::Clock::new(settings)?),
            tavily::NAME => Self::Tavily(tavily::service(setup)?),
            naver::NAME => Self::Naver(naver::Naver::new(setup)?),
            jina::NAME => Self::Jina(jina::service(setup)?),
            image::NAME => Self::Image(image::Images::new(setup)?),
            document::NAME => Self::Document,
            monday::read::LIST_BOARDS => Self::ListBoards(monday::service(setup)?),
            monday::read::READ_BOARD => Self::ReadBoard(monday::service(setup)?),
            monday::write::CREATE_ITEM => Self::CreateItem(monday::service(setup)?),
            monday::write::UPDATE_ITEM => Self::UpdateItem(monday::service(setup)?),
            _ => return Err(format!("there is no built-in tool `{name}`")),
        })
    }

    pub async fn call(&self, call: &Call<'_>) -> Result<Output, Fault> {
        match self {
            Self::Clock(clock) => clock.tell(call),
            Self::Tavily(service) => tavily::search(service, call).await,
            Self::Naver(naver) => naver.search(call).await,
            Self::Jina(service) => jina::read(service, call).await,
            Self::Image(images) => images.generate(call).await,
            Self::Document => document::save(call),
            Self::ListBoards(service) => monday::read::list_boards(service, call).await,
            Self::ReadBoard(service) => monday::read::read_board(service, call).await,
            Self::CreateItem(service) => monday::write::create_item(service, call).await,
            Self::UpdateItem(service) => monday::write::update_item(service, call).await,
        }
    }
}

fn schema(required: &[&str], properties: Value) -> Value {
    crate::fit::compact(json!({"type": "object", "properties": properties, "required": required}))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
