//! The tools that need no dataset: clients of outside services, the clock, saved documents and custom HTTP requests.
//!
//! A call is tried once and at once. Its failure is classified as a [`Fault`], and the caller decides what follows.
//! No key or secret is in any result or fault.

mod address;
mod built_in;
mod custom;
mod fit;
mod http;
mod reach;
mod redact;

use std::collections::BTreeMap;

pub use rowcall_core::tools::Fault;
use rowcall_proto::v1::CustomTool;
use serde_json::Value;

pub use built_in::definitions;
pub use custom::{Checked, check_custom};
pub use reach::Reach;

/// What a model is told of a built-in tool.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: Value,
}

/// What the operator wrote about a built-in tool. Whatever is unset comes from the usual variables.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The configuration has a section for the tool.
    pub is_configured: bool,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    /// Naver only.
    pub client_id_env: Option<String>,
    /// Naver only: API HUB, and not the Developer Center.
    pub hub: Option<bool>,
    /// Images only.
    pub model: Option<String>,
    /// The clock only.
    pub timezone: Option<String>,
}

pub struct Tool(Kind);

enum Kind {
    BuiltIn(Box<built_in::BuiltIn>),
    Custom(Box<custom::Custom>),
}

impl Tool {
    /// Fails with the reason why the tool is not set up.
    pub fn built_in(
        name: &str,
        settings: &Settings,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, String> {
        Ok(Self(Kind::BuiltIn(Box::new(built_in::BuiltIn::new(name, settings, variable)?))))
    }

    /// An address out of `reach` is no error here: it blocks each call.
    pub fn custom(definition: &CustomTool, secrets: &BTreeMap<String, String>, reach: &Reach) -> Result<Self, String> {
        Ok(Self(Kind::Custom(Box::new(custom::Custom::new(definition, secrets, reach)?))))
    }

    /// Has no deadline: the caller drops the future.
    pub async fn call(&self, call: &Call<'_>) -> Result<Output, Fault> {
        let outcome = match &self.0 {
            Kind::BuiltIn(tool) => tool.call(call).await,
            Kind::Custom(tool) => tool.call(call).await,
        };
        match outcome {
            Ok(output) => Ok(Output { text: fit::shorten(&output.text, call.max_bytes), ..output }),
            Err(Fault::Tell(text)) => Err(Fault::Tell(fit::shorten(&text, call.max_bytes))),
            Err(fault) => Err(fault),
        }
    }
}

pub struct Call<'a> {
    /// Already checked against the tool's schema.
    pub arguments: &'a Value,
    /// The idempotency key, which is the same in every attempt.
    pub key: &'a str,
    /// The longest text that the model may be given.
    pub max_bytes: usize,
}

impl Call<'_> {
    /// Models write an empty string for an argument that they mean to leave out.
    fn text(&self, name: &str) -> Option<&str> {
        self.arguments[name].as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    fn required(&self, name: &str) -> Result<&str, Fault> {
        self.text(name).ok_or_else(|| Fault::Tell(format!("`{name}` is missing or empty")))
    }

    /// To JSON Schema, `5.0` is an integer too.
    fn count(&self, name: &str) -> Option<usize> {
        self.arguments[name].as_f64().map(|number| number as usize)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub text: String,
    pub file: Option<File>,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, file: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Safe as one part of a path, but not unique.
    pub name: String,
    pub bytes: Vec<u8>,
}
