//! Providers: how each is spoken to, whose habits it has, and those that need no configuration.

use serde::{Deserialize, Serialize};

use crate::config::Config;

/// The provider that runs a model inside the worker.
pub const LOCAL: &str = "local";

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    pub kind: Wire,
    pub base_url: String,
    pub api_key_env: Option<String>,
    service: Option<Service>,
    output_limit_field: Option<OutputLimitField>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub enum Wire {
    #[serde(rename = "openai")]
    ChatCompletions,
    #[serde(rename = "openai-responses")]
    Responses,
    #[serde(rename = "anthropic")]
    Messages,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Service {
    OpenAi,
    Azure,
    Anthropic,
    Gemini,
    OpenRouter,
    DeepSeek,
    Ollama,
    Vllm,
    #[serde(rename = "llama.cpp")]
    LlamaCpp,
}

/// OpenAI's reasoning models refuse the older name, and some other servers ignore the newer one.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutputLimitField {
    MaxCompletionTokens,
    MaxTokens,
}

impl Provider {
    /// As configured, or as its address says. A server that is not known is taken to be like OpenAI's.
    pub fn service(&self) -> Service {
        let address = self.base_url.split('/').nth(2).unwrap_or_default().to_lowercase();
        let known = [
            (".azure.com", Service::Azure),
            ("generativelanguage.googleapis.com", Service::Gemini),
            ("openrouter.ai", Service::OpenRouter),
            ("api.deepseek.com", Service::DeepSeek),
            (":11434", Service::Ollama),
        ];
        let by_address = known.into_iter().find(|(end, _)| address.ends_with(end)).map(|(_, service)| service);
        self.service.or(by_address).unwrap_or(Service::OpenAi)
    }

    pub fn output_limit_field(&self) -> OutputLimitField {
        self.output_limit_field.unwrap_or(match self.service() {
            Service::Ollama | Service::DeepSeek | Service::LlamaCpp => OutputLimitField::MaxTokens,
            _ => OutputLimitField::MaxCompletionTokens,
        })
    }
}

/// A provider that needs no configuration: `NAME/ID` is its model `ID`.
pub struct Preset {
    pub name: &'static str,
    service: Service,
    /// Empty where each customer has their own.
    base_url: &'static str,
    pub base_url_env: &'static str,
    api_key_env: Option<&'static str>,
}

pub const PRESETS: [Preset; 7] = [
    Preset {
        name: "openai",
        service: Service::OpenAi,
        base_url: "https://api.openai.com/v1",
        base_url_env: "OPENAI_BASE_URL",
        api_key_env: Some("OPENAI_API_KEY"),
    },
    Preset {
        name: "anthropic",
        service: Service::Anthropic,
        base_url: "https://api.anthropic.com",
        base_url_env: "ANTHROPIC_BASE_URL",
        api_key_env: Some("ANTHROPIC_API_KEY"),
    },
    Preset {
        name: "azure",
        service: Service::Azure,
        base_url: "",
        base_url_env: "AZURE_OPENAI_ENDPOINT",
        api_key_env: Some("AZURE_OPENAI_API_KEY"),
    },
    Preset {
        name: "gemini",
        service: Service::Gemini,
        base_url: "https://generativelanguage.googleapis.com/v1beta/openai",
        base_url_env: "GEMINI_BASE_URL",
        api_key_env: Some("GEMINI_API_KEY"),
    },
    Preset {
        name: "openrouter",
        service: Service::OpenRouter,
        base_url: "https://openrouter.ai/api/v1",
        base_url_env: "OPENROUTER_BASE_URL",
        api_key_env: Some("OPENROUTER_API_KEY"),
    },
    Preset {
        name: "deepseek",
        service: Service::DeepSeek,
        base_url: "https://api.deepseek.com",
        base_url_env: "DEEPSEEK_BASE_URL",
        api_key_env: Some("DEEPSEEK_API_KEY"),
    },
    Preset {
        name: "ollama",
        service: Service::Ollama,
        base_url: "http://127.0.0.1:11434/v1",
        base_url_env: "OLLAMA_BASE_URL",
        api_key_env: None,
    },
];

impl Preset {
    /// `base_url` is the value of its variable.
    pub fn provider(&self, base_url: Option<String>) -> Provider {
        Provider {
            kind: if self.service == Service::Anthropic { Wire::Messages } else { Wire::ChatCompletions },
            base_url: base_url.unwrap_or_else(|| self.base_url.to_owned()),
            api_key_env: self.api_key_env.map(str::to_owned),
            service: Some(self.service),
            output_limit_field: None,
        }
    }
}

pub fn preset_names<'a>() -> impl Iterator<Item = &'a str> + Clone {
    PRESETS.iter().map(|preset| preset.name).chain([LOCAL])
}

impl Config {
    /// `None` for the local one.
    pub fn provider(&self, name: &str) -> Option<Provider> {
        let preset = || Some(PRESETS.iter().find(|preset| preset.name == name)?.provider(None));
        self.providers.get(name).cloned().or_else(preset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_service_is_known_by_its_address_unless_it_is_named() {
        for (lines, service) in [
            ("base_url = 'https://ours.openai.azure.com/openai/v1'", Service::Azure),
            ("base_url = 'https://api.deepseek.com'", Service::DeepSeek),
            ("base_url = 'http://gpu:11434/v1'", Service::Ollama),
            ("base_url = 'http://gateway/openrouter.ai'", Service::OpenAi),
            ("base_url = 'http://gpu:11434/v1'\nservice = 'llama.cpp'", Service::LlamaCpp),
        ] {
            let config = Config::parse(&format!("[providers.p]\nkind = 'openai'\n{lines}")).unwrap();
            assert_eq!(config.providers["p"].service(), service, "{lines}");
        }
    }
}
