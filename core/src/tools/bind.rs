//! From the tools that a spec asks for to those that its run has.

use std::collections::{BTreeSet, HashSet};

use rowcall_proto::{
    internal::{Effect, Tool, Toolkit},
    v1::{self, ToolKind, Tools},
};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::{
    BUILT_IN, CUSTOM, PYTHON, SAVE_DOCUMENT, changes_data, class, is_of_canvas, is_plain, kind, mcp_server, mcp_source,
};
use crate::{Invalid, config::Config, limits, names, one_line};

/// What a run's tools depend on.
pub struct Binding<'a> {
    pub config: &'a Config,
    pub toolkit: &'a Toolkit,
    pub space: &'a str,
    pub per_row: bool,
    /// Another space gives the input.
    pub is_sealed: bool,
    pub has_primary: bool,
    pub has_references: bool,
}

/// What a spec calls a tool.
fn full_name(tool: &Tool) -> String {
    mcp_server(&tool.source).map_or_else(|| tool.name.clone(), |server| format!("{server}.{}", tool.original))
}

/// A name may be copied from the list of tools, with its mark.
fn tidy(name: &str) -> String {
    names::tidy(name.trim().trim_start_matches("[MCP]"))
}

/// The sources that take time to ask, and that `choice` may need. With no choice, all of them.
pub fn sources_wanted(config: &Config, space: &str, choice: Option<&Tools>, has_primary: bool) -> BTreeSet<String> {
    let names: Vec<String> = choice.iter().flat_map(|choice| &choice.names).map(|name| tidy(name)).collect();
    let server_of =
        |name: &'_ String| name.split('.').next().filter(|it| config.mcp.contains_key(*it)).map(str::to_owned);
    let outside = || names.iter().filter(|name| class(name).is_none() && !config.tools.contains_key(*name));
    let mut servers: Vec<String> = outside().filter_map(server_of).collect();
    if choice.is_none() || outside().count() > servers.len() {
        servers = config.mcp.keys().cloned().collect();
    }
    let wants_python = has_primary || names.iter().any(|name| name == PYTHON);
    let sources = servers.iter().map(|server| mcp_source(server)).chain(wants_python.then(|| PYTHON.to_owned()));
    sources.filter(|source| config.allows_tool(source, space)).collect()
}

/// The tools that a space may use, with those that are not set up.
pub fn list(config: &Config, toolkit: &Toolkit, space: &str) -> Vec<v1::Tool> {
    let ready = toolkit.tools.iter().map(|tool| (config.with_terms(tool.clone()), ""));
    let mut faults: Vec<_> = toolkit.faults.iter().filter(|(source, _)| *source != super::tasks::STORE).collect();
    faults.sort();
    let missing = faults.into_iter().map(|(source, fault)| {
        let tool = Tool { name: source.clone(), source: source.clone(), original: "*".to_owned(), ..Tool::default() };
        (config.with_terms(tool), fault.as_str())
    });
    let show = |(tool, fault): (Tool, &str)| v1::Tool {
        name: full_name(&tool),
        kind: kind(&tool.source).into(),
        changes_data: tool.effect() != Effect::Reads || changes_data(&tool.source),
        description: tool.description,
        parameters: tool.parameters,
        price_microcredits: tool.price,
        fault: fault.to_owned(),
    };
    let mut all: Vec<_> =
        ready.chain(missing).filter(|(tool, _)| config.allows_tool(&tool.source, space)).map(show).collect();
    all.sort_by_key(|tool| (tool.kind, BUILT_IN.iter().position(|(name, _)| *name == tool.name)));
    all
}

impl Binding<'_> {
    /// `custom` are the spec's own tools, which have been checked.
    pub fn bind(&self, choice: &Tools, custom: Vec<Tool>) -> Result<Vec<Tool>, Invalid> {
        let invalid = |message: String| Invalid::new("tools", message);
        if choice.names.len() + custom.len() > limits::TOOLS {
            return Err(invalid(format!("a run has at most {} tools", limits::TOOLS)));
        }
        let mut named = HashSet::new();
        for name in &choice.names {
            named.extend(self.find(&tidy(name)).map_err(invalid)?.into_iter().map(full_name));
        }
        let mut tools = Vec::new();
        for tool in self.offered() {
            let is_named = named.contains(&full_name(tool));
            if is_named || self.is_implied(&tool.source, choice) {
                tools.push(Tool { is_implied: !is_named, ..tool.clone() });
            }
        }
        for tool in custom {
            let is_taken = |other: &Tool| other.name == tool.name && kind(&other.source) != ToolKind::Mcp;
            if class(&tool.name).is_some() || tools.iter().any(is_taken) {
                return Err(invalid(format!("there is a tool `{}` already: give this one another name", tool.name)));
            }
            tools.push(tool);
        }
        match tools.len() {
            0 => Err(invalid("tools are on, and none is set up: `rowcall tools` says why".to_owned())),
            count if count > limits::TOOLS => {
                Err(invalid(format!("these are {count} tools, and providers take {}: name fewer", limits::TOOLS)))
            }
            _ => Ok(name_for_models(tools).into_iter().map(|tool| self.config.with_terms(tool)).collect()),
        }
    }

    /// Why the run lacks tools that need no key, and that it would have had by itself.
    pub fn notes(&self, choice: &Tools) -> Vec<String> {
        let usual = [SAVE_DOCUMENT, "search_documents", PYTHON].into_iter();
        let usual = usual.filter(|source| self.allows(source) && self.is_implied(source, choice));
        usual.filter_map(|source| Some(format!("{source} is off: {}", self.toolkit.faults.get(source)?))).collect()
    }

    fn allows(&self, source: &str) -> bool {
        self.config.allows_tool(source, self.space)
    }

    fn offered(&self) -> impl Iterator<Item = &Tool> + Clone {
        self.toolkit.tools.iter().filter(|tool| self.allows(&tool.source))
    }

    fn is_implied(&self, source: &str, choice: &Tools) -> bool {
        match kind(source) {
            // Rows are untrusted text, and could talk the model into anything that it can do.
            ToolKind::Default if (self.per_row || self.is_sealed) && changes_data(source) => false,
            ToolKind::Default => choice.defaults && !(self.is_sealed && is_of_canvas(source)),
            ToolKind::Dataset => self.has_primary || (self.has_references && source != PYTHON),
            _ => false,
        }
    }

    /// A tool that the space may not use reads as one that does not exist.
    fn find(&self, name: &str) -> Result<Vec<&Tool>, String> {
        let shown = one_line(name);
        if kind(name) == ToolKind::Dataset && name != PYTHON && !self.has_primary && !self.has_references {
            return Err(format!("`{shown}` reads a dataset, and there is no `input` and no `references`"));
        }
        let those = |chosen: &dyn Fn(&Tool) -> bool| {
            Some(self.offered().filter(|tool| chosen(tool)).collect::<Vec<_>>()).filter(|found| !found.is_empty())
        };
        let fault = |source: &str| self.toolkit.faults.get(source).filter(|_| self.allows(source));
        let server = mcp_source(name.split('.').next().unwrap_or_default());
        if let Some(found) = those(&|tool| names::tidy(&full_name(tool)) == name) {
            return Ok(found);
        }
        if let Some(fault) = fault(name).or_else(|| fault(&server)) {
            return Err(format!("the tool `{shown}` is not set up: {fault}"));
        }
        if let Some(found) = those(&|tool| mcp_server(&tool.source) == Some(name)) {
            return Ok(found);
        }
        match those(&|tool| mcp_server(&tool.source).is_some() && names::tidy(&tool.original) == name) {
            Some(found) if found.len() == 1 => Ok(found),
            Some(found) => {
                let all: Vec<_> = found.into_iter().map(full_name).collect();
                Err(format!("several servers have a tool `{shown}`: write one of {}", all.join(", ")))
            }
            None => {
                let known: Vec<_> = self.offered().map(full_name).collect();
                let down = self.config.mcp.keys().find_map(|server| Some((server, fault(&mcp_source(server))?)));
                let hint = match down {
                    Some((server, fault)) => format!(" The MCP server `{server}` is not set up: {fault}"),
                    None => names::suggest(name, "tools", known.iter().map(String::as_str)),
                };
                Err(format!("there is no tool `{shown}`.{hint}"))
            }
        }
    }
}

/// Gives MCP tools names that providers accept and that no other tool has, and every tool a schema of an object.
fn name_for_models(mut tools: Vec<Tool>) -> Vec<Tool> {
    let plain = |text: &str| text.chars().map(|c| if is_plain(c) { c } else { '_' }).collect::<String>();
    let wishes: Vec<String> = tools.iter().map(|tool| plain(&tool.name)).collect();
    let mut taken: HashSet<String> = wishes.iter().cloned().collect();
    for (tool, wish) in tools.iter_mut().zip(&wishes) {
        tool.parameters = as_object_schema(&tool.parameters);
        let Some(server) = mcp_server(&tool.source) else { continue };
        // Gemini wants a letter first.
        let is_fit = |name: &str| name.len() <= 64 && name.starts_with(|c: char| c.is_ascii_alphabetic());
        let is_alone = wishes.iter().filter(|other| *other == wish).count() == 1;
        let prefixed = format!("{server}_{wish}");
        let name = if is_alone && is_fit(wish) {
            wish.clone()
        } else if is_fit(&prefixed) && tool.original.is_ascii() && taken.insert(prefixed.clone()) {
            prefixed
        } else {
            let hash: String = Sha256::digest(full_name(tool))[..4].iter().map(|byte| format!("{byte:02x}")).collect();
            format!("mcp_{:.50}_{hash}", prefixed.trim_end_matches('_'))
        };
        if name != tool.original {
            tool.description = format!("{}: {}", full_name(tool), tool.description);
        }
        tool.name = name;
    }
    // The order in which a server lists its tools makes no new run.
    tools.sort_by_cached_key(|tool| (tool.source == CUSTOM, mcp_server(&tool.source).map(|_| full_name(tool))));
    tools
}

/// Providers refuse a schema that lacks either of these keys.
fn as_object_schema(text: &str) -> String {
    let mut schema: Map<String, Value> = serde_json::from_str(text).unwrap_or_default();
    schema.entry("type").or_insert("object".into());
    schema.entry("properties").or_insert(Map::new().into());
    Value::from(schema).to_string()
}

#[cfg(test)]
mod tests {
    use super::{super::is_plain_name, *};

    fn mcp(server: &str, name: &str) -> Tool {
        Tool { name: name.into(), original: name.into(), source: mcp_source(server), ..Tool::default() }
    }

    #[test]
    fn every_name_is_one_that_providers_accept_and_that_no_other_tool_has() {
        let long = "x".repeat(100);
        let own = Tool { name: "get_current_time".into(), source: "get_current_time".into(), ..Tool::default() };
        let tools = vec![
            own,
            mcp("a", "get_current_time"),
            mcp("a", "echo"),
            mcp("a", "files.read"),
            mcp("a", "files_read"),
            mcp("a", "날씨"),
            mcp("a", "시간"),
            mcp("a", &long),
            mcp("a", &(long.clone() + "y")),
            mcp("b", "a_get_current_time"),
        ];
        let names: Vec<_> = name_for_models(tools).into_iter().map(|tool| tool.name).collect();
        assert!(names.iter().all(|name| is_plain_name(name)), "{names:?}");
        assert_eq!(names.iter().collect::<HashSet<_>>().len(), 10, "{names:?}");
        assert_eq!(names[..3], ["get_current_time", "echo", "a_files_read"]);
    }
}
