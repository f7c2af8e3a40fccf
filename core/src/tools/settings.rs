//! `[tools.NAME]`, `[mcp.NAME]` and `[secrets.NAME]`, and the defaults that stand where they are silent.

use std::{
    collections::BTreeMap,
    num::{NonZeroU32, NonZeroU64},
    path::PathBuf,
};

use rowcall_proto::internal::{Effect, Tool};
use serde::Deserialize;

use super::{BUILT_IN, CUSTOM, Class, CustomToolFile, MONDAY, PYTHON, class, is_plain_name, mcp_server};
use crate::{
    config::Config,
    credits::Credits,
    governor::{Governor, Rates},
    limits,
    models::DEFAULT_SPACE,
    names,
};

const RESULT_BYTES: u32 = 32 << 10;
const LEAST_RESULT_BYTES: u32 = 1 << 10;
/// Only the workers' own capacity holds these calls back.
const UNBOUNDED: usize = 1 << 16;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub enabled: Option<bool>,
    pub credits_per_call: Option<Credits>,
    pub spaces: Option<Vec<String>>,
    pub concurrency: Option<NonZeroU32>,
    pub requests_per_minute: Option<NonZeroU64>,
    pub timeout_seconds: Option<NonZeroU32>,
    pub max_result_bytes: Option<u32>,

    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    pub client_id_env: Option<String>,
    pub hub: Option<bool>,
    pub model: Option<String>,
    pub timezone: Option<String>,
    pub python: Option<PathBuf>,
    pub memory_mib: Option<NonZeroU32>,
    pub request: Option<CustomToolFile>,

    pub command: Option<Vec<String>>,
    pub url: Option<String>,
    pub env: BTreeMap<String, String>,
    pub pass_env: Vec<String>,
    pub headers: BTreeMap<String, String>,
    pub read_only: Option<ReadOnly>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected true, or a list of the server's tools")]
pub enum ReadOnly {
    All(bool),
    Only(Vec<String>),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Secret {
    pub env: String,
    spaces: Option<Vec<String>>,
    /// Unset: any.
    hosts: Option<Vec<String>>,
}

impl Settings {
    /// A key that only one built-in tool has, in the section of another.
    fn misplaced(&self, name: &str) -> Option<&'static str> {
        let keys = [
            ("client_id_env", self.client_id_env.is_some(), "naver_search_api"),
            ("hub", self.hub.is_some(), "naver_search_api"),
            ("model", self.model.is_some(), "generate_image"),
            ("timezone", self.timezone.is_some(), "get_current_time"),
            ("python", self.python.is_some(), PYTHON),
            ("memory_mib", self.memory_mib.is_some(), PYTHON),
        ];
        keys.into_iter().find(|&(_, is_set, owner)| is_set && owner != name).map(|(key, ..)| key)
    }
}

fn serves(spaces: Option<&Vec<String>>, space: &str) -> bool {
    spaces.map_or(space == DEFAULT_SPACE, |spaces| spaces.iter().any(|named| named == space))
}

impl Config {
    /// One setting of a source. monday.com's tools fall back on the section that they share.
    pub fn tool_setting<'a, T>(&'a self, source: &str, get: impl Fn(&'a Settings) -> Option<T>) -> Option<T> {
        let own = mcp_server(source).map_or_else(|| self.tools.get(source), |server| self.mcp.get(server));
        let is_monday = matches!(class(source), Some(Class::MondayRead | Class::MondayWrite));
        own.into_iter().chain(self.tools.get(MONDAY).filter(|_| is_monday)).find_map(get)
    }

    pub fn knows_tool(&self, source: &str) -> bool {
        source == CUSTOM || class(source).is_some() || self.tool_setting(source, Some).is_some()
    }

    /// Tools that open the operator's private data serve only the spaces that are named.
    pub fn allows_tool(&self, source: &str, space: &str) -> bool {
        let spaces = self.tool_setting(source, |settings| settings.spaces.as_ref());
        let is_public = source == CUSTOM
            || matches!(
                class(source),
                Some(Class::Local | Class::Dataset | Class::Search | Class::CanvasRead | Class::CanvasWrite)
            );
        let is_enabled = self.tool_setting(source, |settings| settings.enabled) != Some(false);
        is_enabled && ((is_public && spaces.is_none()) || serves(spaces, space))
    }

    /// A secret that was not granted reads as one that does not exist.
    pub fn allows_secret(&self, name: &str, space: &str, host: Option<&str>) -> bool {
        self.secrets.get(name).is_some_and(|secret| {
            let reaches = |(hosts, host): (&Vec<String>, &str)| hosts.iter().any(|it| it.eq_ignore_ascii_case(host));
            serves(secret.spaces.as_ref(), space) && secret.hosts.as_ref().zip(host).is_none_or(reaches)
        })
    }

    /// Whether a run's tool has been taken from its space since the run was submitted.
    pub fn withholds_tool(&self, tool: &Tool, space: &str) -> bool {
        let lacks_secret = tool.secrets.iter().any(|secret| !self.allows_secret(secret, space, None));
        lacks_secret || (self.knows_tool(&tool.source) && !self.allows_tool(&tool.source, space))
    }

    /// Gives a tool that a worker offers its price, its lane and its limits.
    pub fn with_terms(&self, mut tool: Tool) -> Tool {
        let (source, class) = (tool.source.as_str(), class(&tool.source));
        let is_billed = matches!(class, Some(Class::Search | Class::Image));
        let price = self.tool_setting(source, |settings| settings.credits_per_call);
        tool.price = price.map_or(if is_billed { 1_000_000 } else { 0 }, |price| price.0);
        tool.max_result_bytes = self.tool_setting(source, |settings| settings.max_result_bytes).unwrap_or(RESULT_BYTES);
        let usual_timeout = match class {
            _ if source == PYTHON => 60,
            // The first search waits for the index.
            Some(Class::Dataset) => 3_600,
            Some(Class::Image) => 300,
            _ => 120,
        };
        tool.timeout_seconds = self.tool_setting(source, |it| it.timeout_seconds).map_or(usual_timeout, u32::from);
        let is_read_only = self.tool_setting(source, |settings| match settings.read_only.as_ref()? {
            ReadOnly::All(all) => Some(*all),
            ReadOnly::Only(names) => Some(names.contains(&tool.original)),
        });
        if tool.lane.is_empty() {
            tool.lane = match class {
                Some(Class::MondayRead) => MONDAY.to_owned(),
                Some(Class::MondayWrite) => format!("{MONDAY} writes"),
                _ => source.to_owned(),
            };
        }
        if is_read_only == Some(true) {
            tool.set_effect(Effect::Reads);
        }
        tool
    }

    /// For the lane of a source.
    pub fn tool_governor(&self, source: &str) -> Governor {
        let usual = match class(source) {
            Some(Class::Local | Class::Dataset | Class::CanvasRead | Class::CanvasWrite) => Some(UNBOUNDED),
            // monday.com warns that changes to one board at once can corrupt it.
            Some(Class::MondayWrite) => return Governor::new(Some(1), self.tool_rates(source)),
            _ => None,
        };
        let concurrency = self.tool_setting(source, |settings| settings.concurrency).map(|calls| calls.get() as usize);
        let governor = Governor::new(concurrency.or(usual), self.tool_rates(source));
        if mcp_server(source).is_some() { governor.starting_narrow() } else { governor }
    }

    fn tool_rates(&self, source: &str) -> Rates {
        let requests_per_minute = self.tool_setting(source, |settings| settings.requests_per_minute).map(u64::from);
        Rates { requests_per_minute, ..Rates::default() }
    }

    pub(crate) fn check_tools(&self) -> Result<(), String> {
        let sections = self.tools.iter().map(|tool| ("tools", tool)).chain(self.mcp.iter().map(|mcp| ("mcp", mcp)));
        for (table, (name, settings)) in sections {
            let is_built_in = class(name).is_some() || name == MONDAY;
            let starts = [settings.command.as_ref().is_some_and(|words| !words.is_empty()), settings.url.is_some()];
            let has_server_keys = starts.contains(&true)
                || settings.read_only.is_some()
                || !(settings.env.is_empty() && settings.pass_env.is_empty() && settings.headers.is_empty());
            let sizes = LEAST_RESULT_BYTES..=limits::RESULT_BYTES as u32;
            let fault = match table {
                _ if !is_plain_name(name) => "a name is 1 to 64 ASCII letters, digits, `-` or `_`".to_owned(),
                _ if settings.max_result_bytes.is_some_and(|bytes| !sizes.contains(&bytes)) => {
                    format!("max_result_bytes must be from {} to {}", sizes.start(), sizes.end())
                }
                _ if let Some(key) = settings.misplaced(name) => format!("`{key}` is no setting of this tool"),
                "mcp" if starts[0] == starts[1] => "give either `command` or `url`".to_owned(),
                "mcp" if settings.request.is_some() || settings.base_url.is_some() => {
                    "`request` and `base_url` belong under [tools]".to_owned()
                }
                "tools" if has_server_keys => {
                    format!("an MCP server goes under [mcp.{name}], and an HTTP request under [tools.{name}.request]")
                }
                "tools" if settings.request.is_some() && (is_built_in || name == CUSTOM) => {
                    "that name is taken by rowcall: give the request another".to_owned()
                }
                "tools" if !is_built_in && settings.request.is_none() => {
                    let hint = names::suggest(name, "built-in tools", BUILT_IN.iter().map(|&(name, _)| name));
                    format!("there is no such tool, and no `request` defines one.{hint}")
                }
                _ => continue,
            };
            return Err(format!("{table}.{name}: {fault}"));
        }
        Ok(())
    }
}
