//! Turns messages into tokens with the model's own chat template and tokenizer, and tokens back into text.
//!
//! Only the template makes control tokens: a row that spells one out cannot end its turn or begin another.

use minijinja::{Environment, ErrorKind, context};
use serde_json::Value;
use tokenizers::Tokenizer;

use crate::error::{AnswerError, Cause};
use crate::files::Source;

const TOKENIZER_FILE: &str = "tokenizer.json";
const SETTINGS_FILE: &str = "tokenizer_config.json";
const TEMPLATE_FILE: &str = "chat_template.jinja";
const TEMPLATE: &str = "chat";

/// Prose has about four. Tokenizing takes many times a text's size in memory, so a longer prompt is refused unread.
const MAX_BYTES_PER_TOKEN: usize = 32;

const ZERO_WIDTH_SPACE: char = '\u{200b}';

pub(crate) struct Chat {
    templates: Environment<'static>,
    tokenizer: Tokenizer,
    control_tokens: Vec<String>,
    end_token: Option<u32>,
}

impl Chat {
    pub(crate) fn read(source: &Source) -> Result<Self, Cause> {
        let settings: Value = source.json(SETTINGS_FILE)?.ok_or_else(|| Cause::missing(SETTINGS_FILE))?;
        let template = source
            .text(TEMPLATE_FILE)?
            .or_else(|| template_in(&settings).map(str::to_owned))
            .ok_or_else(|| Cause::missing("chat template"))?;
        let templates = compile(template, &settings).map_err(|error| Cause::unusable("chat template", error))?;

        let path = source.find(TOKENIZER_FILE)?.ok_or_else(|| Cause::missing(TOKENIZER_FILE))?;
        let mut tokenizer = Tokenizer::from_file(path).map_err(|error| Cause::unusable(TOKENIZER_FILE, error))?;
        // A tokenizer saved after training may still pad, or cut prompts short without a word.
        tokenizer.with_padding(None).with_truncation(None).map_err(|error| Cause::unusable(TOKENIZER_FILE, error))?;

        let added_tokens = tokenizer.get_added_tokens_decoder().into_values();
        let control_tokens = added_tokens.filter(|token| token.special).map(|token| token.content).collect();
        let end_token = token_in(&settings, "eos_token").and_then(|token| tokenizer.token_to_id(token));
        Ok(Self { templates, tokenizer, control_tokens, end_token })
    }

    pub(crate) fn end_token(&self) -> Option<u32> {
        self.end_token
    }

    /// The tokens that the answer follows. They leave room in the context for at least one more.
    pub(crate) fn encode(
        &self,
        system: Option<&str>,
        prompt: &str,
        context_tokens: usize,
    ) -> Result<Vec<u32>, AnswerError> {
        let bytes = system.map_or(0, str::len) + prompt.len();
        if bytes > context_tokens * MAX_BYTES_PER_TOKEN {
            return Err(AnswerError::TooManyBytes { bytes, context_tokens });
        }
        let messages: Vec<_> = [("system", system), ("user", Some(prompt))]
            .into_iter()
            .filter_map(|(role, text)| Some(context! { role, content => self.break_control_tokens(text?) }))
            .collect();
        let text = self
            .templates
            .get_template(TEMPLATE)
            .and_then(|template| template.render(context! { messages, add_generation_prompt => true }))
            .map_err(|error| AnswerError::Template(error.to_string()))?;
        let encoding =
            self.tokenizer.encode_fast(text, false).map_err(|error| AnswerError::Failed(error.to_string()))?;
        match encoding.len() {
            0 => Err(AnswerError::Template("it gave no text".to_owned())),
            tokens if tokens >= context_tokens => Err(AnswerError::TooManyTokens { tokens, context_tokens }),
            _ => Ok(encoding.get_ids().to_vec()),
        }
    }

    pub(crate) fn decode(&self, tokens: &[u32]) -> Result<String, AnswerError> {
        self.tokenizer.decode(tokens, true).map_err(|error| AnswerError::Failed(error.to_string()))
    }

    fn break_control_tokens(&self, text: &str) -> String {
        self.control_tokens.iter().fold(text.to_owned(), |text, token| {
            let (first, rest) = token.split_at(token.ceil_char_boundary(1));
            text.replace(token, &format!("{first}{ZERO_WIDTH_SPACE}{rest}"))
        })
    }
}

/// Chat templates are written for Python's Jinja as Transformers sets it up.
fn compile(template: String, settings: &Value) -> Result<Environment<'static>, minijinja::Error> {
    let mut templates = Environment::new();
    templates.set_trim_blocks(true);
    templates.set_lstrip_blocks(true);
    templates.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    templates.add_function("raise_exception", |message: String| {
        Err::<String, _>(minijinja::Error::new(ErrorKind::InvalidOperation, message))
    });
    for name in ["bos_token", "eos_token", "pad_token", "unk_token"] {
        if let Some(token) = token_in(settings, name) {
            templates.add_global(name, token);
        }
    }
    templates.add_template_owned(TEMPLATE, template)?;
    Ok(templates)
}

/// The settings hold one template, or a list of named ones.
fn template_in(settings: &Value) -> Option<&str> {
    match &settings["chat_template"] {
        Value::Array(named) => named.iter().find(|entry| entry["name"] == "default")?["template"].as_str(),
        template => template.as_str(),
    }
}

/// The settings hold a token as its text, or as an object around it.
fn token_in<'a>(settings: &'a Value, name: &str) -> Option<&'a str> {
    settings[name].as_str().or(settings[name]["content"].as_str())
}
