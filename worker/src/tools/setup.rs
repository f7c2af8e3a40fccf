//! From the configuration and the environment to tools, and the child processes that some of them need.

use std::{collections::BTreeMap, env, ffi::OsString, path::PathBuf};

use rowcall_core::{
    config::Config,
    tools::{self, Settings},
};
use rowcall_documents::Parser;
use rowcall_expressions::javascript::{self, Engine};
use rowcall_mcp::{Server, Transport};
use rowcall_proto::v1::CustomTool;
use rowcall_sandbox::Sandbox;
use rowcall_services::{Reach, Tool, check_custom};

use super::Tools;
use crate::providers::variable;

/// The arguments with which this program starts itself as a child.
const AS_PARSER: &str = "--parse-documents";
const AS_ENGINE: &str = "--run-javascript";
const AS_SANDBOX: &str = "--enter-sandbox";

/// Does not return if this process is such a child. It must be called before any thread starts.
pub fn become_child_if_asked() {
    match env::args_os().nth(1) {
        Some(argument) if argument == AS_PARSER => rowcall_documents::parser_main(),
        Some(argument) if argument == AS_ENGINE => javascript::child_main(),
        Some(argument) if argument == AS_SANDBOX => rowcall_sandbox::launcher_main(),
        _ => {}
    }
}

/// On Linux, the very program that runs, even after an upgrade has replaced its file.
fn this_program() -> PathBuf {
    if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { env::current_exe().unwrap_or_default() }
}

pub fn parser() -> Parser {
    Parser { program: this_program(), arguments: vec![OsString::from(AS_PARSER)] }
}

pub fn engine() -> Engine {
    Engine::new(this_program(), vec![OsString::from(AS_ENGINE)])
}

fn required(name: &str) -> Result<String, String> {
    variable(name).ok_or_else(|| format!("the variable {name} is not set"))
}

/// The request that the configuration has under a name.
pub fn request(name: &str, settings: &Settings) -> Option<CustomTool> {
    Some(CustomTool { name: name.to_owned(), ..settings.request.clone()?.into() })
}

impl Tools {
    /// Starts nothing. Without a link to a coordinator, the tools that need datasets or files are off.
    pub fn new(config: &Config, has_link: bool) -> Result<Self, String> {
        let reach = Reach::public(&config.allow_addresses).map_err(|fault| format!("allow_addresses: {fault}"))?;
        let (services, servers, faults, sandbox, shelves) = Default::default();
        let mut all = Self { config: config.clone(), services, servers, faults, reach, sandbox, shelves };
        let built_in =
            rowcall_services::definitions().into_iter().map(|it| (it.name.to_owned(), all.built_in(it.name)));
        let requests = config.tools.iter().filter_map(|(name, settings)| request(name, settings));
        let requests = requests.map(|request| (request.name.clone(), all.custom(&request, &Reach::anywhere())));
        for (source, tool) in built_in.chain(requests).collect::<Vec<_>>() {
            match tool {
                Ok(tool) => drop(all.services.insert(source, tool)),
                Err(fault) => drop(all.faults.insert(source, fault)),
            }
        }
        for (name, settings) in &config.mcp {
            match all.transport(settings) {
                Ok(transport) => drop(all.servers.insert(tools::mcp_source(name), Server::new(name, transport))),
                Err(fault) => drop(all.faults.insert(tools::mcp_source(name), fault)),
            }
        }
        for source in tools::dataset_tools()
            .chain(tools::canvas_tools())
            .chain(["generate_image", tools::SAVE_DOCUMENT, tools::tasks::STORE])
            .filter(|_| !has_link)
        {
            all.services.remove(source);
            all.faults.insert(source.to_owned(), "the worker was started without --coordinator".to_owned());
        }
        Ok(all)
    }

    fn built_in(&self, name: &str) -> Result<Tool, String> {
        let text = |get: fn(&Settings) -> &Option<String>| self.config.tool_setting(name, |it| get(it).clone());
        let settings = rowcall_services::Settings {
            is_configured: self.config.tool_setting(name, Some).is_some(),
            base_url: text(|it| &it.base_url),
            api_key_env: text(|it| &it.api_key_env),
            client_id_env: text(|it| &it.client_id_env),
            hub: self.config.tool_setting(name, |it| it.hub),
            model: text(|it| &it.model),
            timezone: text(|it| &it.timezone),
        };
        Tool::built_in(name, &settings, &variable)
    }

    pub(super) fn custom(&self, definition: &CustomTool, reach: &Reach) -> Result<Tool, String> {
        let value = |name: String| {
            let secret = self.config.secrets.get(&name).ok_or_else(|| format!("the worker has no secret `{name}`"))?;
            Ok((name, required(&secret.env)?))
        };
        let secrets = check_custom(definition, reach)?.secrets.into_iter().map(value);
        Tool::custom(definition, &secrets.collect::<Result<_, String>>()?, reach)
    }

    fn transport(&self, settings: &Settings) -> Result<Transport, String> {
        if let Some(url) = settings.url.clone() {
            let key = settings.api_key_env.as_deref().map(required).transpose()?;
            let key = key.map(|key| ("authorization".to_owned(), format!("Bearer {key}")));
            return Ok(Transport::Url { url, headers: settings.headers.clone().into_iter().chain(key).collect() });
        }
        let passed = settings.pass_env.iter().map(|name| Ok((name.clone(), required(name)?)));
        let mut env: BTreeMap<_, _> = passed.collect::<Result<_, String>>()?;
        env.extend(settings.env.clone());
        Ok(Transport::Command {
            command: settings.command.clone().unwrap_or_default(),
            env,
            folder: self.config.folder.clone(),
        })
    }

    pub(super) async fn sandbox(&self) -> Result<&Sandbox, String> {
        let open = || {
            let python = self.config.tool_setting(tools::PYTHON, |it| it.python.clone());
            let memory = self.config.tool_setting(tools::PYTHON, |it| it.memory_mib);
            Sandbox::open(rowcall_sandbox::Settings {
                launcher: this_program(),
                launcher_arguments: vec![OsString::from(AS_SANDBOX)],
                // A bare name is looked for on PATH.
                python: python
                    .map(|path| if path.components().count() > 1 { self.config.folder.join(path) } else { path }),
                memory_bytes: memory.map_or(rowcall_sandbox::DEFAULT_MEMORY_BYTES, |mib| u64::from(mib.get()) << 20),
            })
        };
        self.sandbox.get_or_init(open).await.as_ref().map_err(String::clone)
    }
}
