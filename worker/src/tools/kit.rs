//! One run's tools: making a call, and saying what came of it in the leader's terms.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use rowcall_core::{
    limits, one_line,
    schema::Schema,
    tools::{self, tasks::Task},
};
use rowcall_proto::{
    internal::{CallToMake, Effect, Ending, Outcome, Pass, PerformRequest, Plan, Port, Tool, WriteFileRequest},
    v1::{SavedFile, Step, ToolKind},
};
use rowcall_services::{Fault, File};
use rowcall_telemetry::{Span, ToolCall};
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::Tools;
use crate::{Link, Providers, job::Setting, providers::timed_out};

/// A dataset or a file is asked for this often, a second apart, before the run pauses. The model is never left to
/// answer without its data for a fault of ours.
const OWN_TRIES: u32 = 20;

pub struct Kit {
    pub(super) tools: Arc<Tools>,
    pub(super) providers: Arc<Providers>,
    link: Option<Link>,
    pub(super) pass: Pass,
    node: u32,
    pub(super) plan: Plan,
    /// By tool.
    custom: Vec<OnceLock<Result<rowcall_services::Tool, String>>>,
    /// That of a tool node's arguments. A model's have been checked with its turn.
    schema: Option<Schema>,
}

/// What the model is told, as a result or as an error.
pub type Told = Result<String, String>;

impl Kit {
    pub fn new(
        tools: Arc<Tools>,
        providers: Arc<Providers>,
        link: Option<Link>,
        (run, node): (i64, u32),
        plan: Plan,
    ) -> Self {
        let (pass, custom) =
            (Pass { run, token: plan.token.clone() }, plan.tools.iter().map(|_| OnceLock::new()).collect());
        let schema = plan
            .tools
            .first()
            .filter(|_| plan.targets.is_empty())
            .and_then(|tool| Schema::parse(&tool.parameters).ok());
        Self { tools, providers, link, pass, node, plan, custom, schema }
    }

    /// A step is a call that was answered, even with an error. An ending that is `unconfirmed` may have been carried out.
    pub async fn call(&self, call: &CallToMake, setting: &Setting, job: &Span) -> Result<Step, Ending> {
        let tool = self.plan.tools.get(call.tool as usize).ok_or_else(|| blocked("the run has no such tool"))?;
        let observed = ToolCall::start(job, tool, &call.key);
        let outcome = observed.span.within(self.make(call, tool, setting)).await;
        let duration_microseconds = observed.end(outcome.as_ref()).as_micros() as i64;
        Ok(Step { duration_microseconds, ..outcome? })
    }

    async fn make(&self, call: &CallToMake, tool: &Tool, setting: &Setting) -> Result<Step, Ending> {
        let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
        let deadline = Duration::from_secs(tool.timeout_seconds.into());
        if let Some(faults) = self.schema.as_ref().and_then(|schema| schema.faults(&arguments)) {
            let error = one_line(&format!("the arguments do not fit the tool's schema{faults}"));
            return Ok(Step::of_tool(call.call, &tool.name, Err(error)));
        }
        if let Some(task) = Task::of(tool) {
            return self.do_task(task, call, tool, &arguments, setting).await;
        }
        // Before the deadline starts, so that a slow start leaves no write in doubt.
        if let Some(server) = self.tools.servers.get(&tool.source)
            && let Err(fault) = server.connect().await
        {
            return Err(Ending { unconfirmed: false, ..tell(fault).map_or_else(|ending| ending, blocked) });
        }
        let (mut told, files) = match tools::kind(&tool.source) {
            _ if tools::is_of_canvas(&tool.source) => {
                (self.perform(call, PerformRequest::default(), setting).await?, Vec::new())
            }
            ToolKind::Dataset => {
                (persist(setting, true, || self.call_inside(tool, &arguments, deadline)).await?, Vec::new())
            }
            _ => match timeout(deadline, self.call_outside(call, tool, arguments)).await {
                Ok(Ok((text, files))) => (Ok(text), files),
                Ok(Err(fault)) => (Err(tell(fault)?), Vec::new()),
                Err(_) => return Err(Ending { unconfirmed: true, ..timed_out(deadline) }),
            },
        };
        let mut saved = Vec::new();
        for file in files {
            let fits = file.bytes.len() <= limits::SAVED_FILE_BYTES;
            match self.save(file, setting).await {
                Ok(file) => saved.push(file),
                Err(cause) if tool.effect() == Effect::Reads && fits => {
                    return Err(Ending { unconfirmed: true, ..blocked(cause) });
                }
                // A write is not made again for the sake of its file.
                Err(cause) => told = Err(format!("the call was made, but its file could not be kept: {cause}")),
            }
        }
        // A row's documents are its files. Only an agent that runs once has a canvas to show them on.
        if tool.source == tools::SAVE_DOCUMENT && told.is_ok() && !self.plan.per_row && !self.plan.is_for_a_row {
            // The document is safe whether or not the canvas has room for it.
            self.perform(call, PerformRequest::default(), setting).await.ok();
        }
        let mut step = Step::of_tool(call.call, &tool.name, told);
        fit(&mut step.text, tool.max_result_bytes as usize);
        step.tool_result.iter_mut().for_each(|result| result.files = std::mem::take(&mut saved));
        Ok(Step { charged_microcredits: tool.price, ..step })
    }

    async fn call_outside(
        &self,
        call: &CallToMake,
        tool: &Tool,
        arguments: Value,
    ) -> Result<(String, Vec<File>), Fault> {
        if let Some(server) = self.tools.servers.get(&tool.source) {
            let Value::Object(arguments) = arguments else {
                return Err(Fault::Tell("the arguments are no object".into()));
            };
            let output = server.call(&tool.original, arguments).await?;
            return Ok((
                output.text,
                output.files.into_iter().map(|it| File { name: it.name, bytes: it.bytes }).collect(),
            ));
        }
        let service = match &tool.custom {
            Some(custom) => {
                let made = self.custom[call.tool as usize].get_or_init(|| self.tools.custom(custom, &self.tools.reach));
                made.as_ref().map_err(|fault| Fault::Blocked(fault.clone()))?
            }
            None => {
                self.tools.services.get(&tool.source).ok_or_else(|| Fault::Blocked("the worker lacks it".into()))?
            }
        };
        let max_bytes = tool.max_result_bytes as usize;
        // A service would answer a node's retry with the error that it has kept under the first key.
        let key = &if call.retries == 0 { call.key.clone() } else { format!("{}-{}", call.key, call.retries) };
        let output = service.call(&rowcall_services::Call { arguments: &arguments, key, max_bytes }).await?;
        Ok((output.text, output.file.into_iter().collect()))
    }

    /// A dataset tool. The outer error is a fault of ours.
    async fn call_inside(&self, tool: &Tool, arguments: &Value, deadline: Duration) -> Result<Told, String> {
        let (link, max_bytes) = (self.link()?, tool.max_result_bytes as usize);
        if tool.source == tools::PYTHON {
            let primary = self.plan.ports.iter().find(|port| port.is_primary).cloned().unwrap_or_default();
            return self
                .run_python(&primary, arguments["code"].as_str().unwrap_or_default(), deadline, max_bytes)
                .await;
        }
        let ports = self
            .plan
            .ports
            .iter()
            .map(|port| (port.name.clone(), port.is_primary, self.tools.shelf(link, port, &self.pass)));
        let (shelves, name, arguments) = (ports.collect::<Vec<_>>(), tool.source.clone(), arguments.clone());
        let reading = tokio::task::spawn_blocking(move || {
            let ports = shelves.iter().map(|(name, is_primary, shelf)| rowcall_documents::Port {
                name,
                is_primary: *is_primary,
                dataset: &shelf.dataset,
            });
            rowcall_documents::call(&name, &arguments, &ports.collect::<Vec<_>>(), max_bytes)
        });
        match timeout(deadline, reading).await {
            Ok(Ok(Ok(text))) => Ok(Ok(text)),
            Ok(Ok(Err(rowcall_documents::Fault::Tell(error)))) => Ok(Err(error)),
            Ok(Ok(Err(rowcall_documents::Fault::Retry(cause)))) => Err(cause),
            Ok(Err(panic)) => Ok(Err(format!("a fault in rowcall: {panic}"))),
            Err(_) => Ok(Err(timed_out(deadline).reason)),
        }
    }

    /// The outer error is a fault of ours.
    pub(super) async fn run_python(
        &self,
        port: &Port,
        code: &str,
        deadline: Duration,
        max_bytes: usize,
    ) -> Result<Told, String> {
        let shelf = self.tools.shelf(self.link()?, port, &self.pass);
        match shelf.interpreter(self.tools.sandbox().await?).await?.run(code, deadline, max_bytes).await {
            Ok(text) => Ok(Ok(text)),
            Err(rowcall_sandbox::Fault::Tell(error)) => Ok(Err(error)),
            Err(rowcall_sandbox::Fault::Retry(cause)) => Err(cause),
        }
    }

    /// Has a coordinator do its part of a call.
    pub(super) async fn perform(
        &self,
        call: &CallToMake,
        request: PerformRequest,
        setting: &Setting,
    ) -> Result<Told, Ending> {
        // What has been embedded is paid for.
        let may_hand_back = request.search.is_none() && request.add_chunks.is_none();
        let request =
            PerformRequest { pass: Some(self.pass.clone()), node: self.node, call: Some(call.clone()), ..request };
        let link = self.link().map_err(blocked)?;
        let reply = persist(setting, may_hand_back, || link.perform(request.clone())).await?;
        match reply.child {
            0 => Ok(if reply.is_error { Err(reply.text) } else { Ok(reply.text) }),
            child => Err(Ending { child, ..Ending::new(Outcome::Waiting, "") }),
        }
    }

    async fn save(&self, File { name, bytes }: File, setting: &Setting) -> Result<SavedFile, String> {
        if bytes.len() > limits::SAVED_FILE_BYTES {
            return Err(format!("it is larger than the limit of {}", limits::mib(limits::SAVED_FILE_BYTES)));
        }
        let (link, request) =
            (self.link()?, WriteFileRequest { pass: Some(self.pass.clone()), name, data: bytes.into() });
        persist(setting, false, || link.save(request.clone())).await.map_err(|ending| ending.reason)
    }

    pub(super) fn link(&self) -> Result<&Link, String> {
        self.link.as_ref().ok_or_else(|| "the worker was started without --coordinator".to_owned())
    }
}

pub fn blocked(reason: impl Into<String>) -> Ending {
    Ending::new(Outcome::Blocked, reason)
}

/// Tries what needs a coordinator. While the leader is away too, no try is counted.
pub async fn persist<T, F>(setting: &Setting, may_hand_back: bool, mut once: impl FnMut() -> F) -> Result<T, Ending>
where
    F: Future<Output = Result<T, String>>,
{
    let mut tries = 0;
    loop {
        let cause = match once().await {
            Ok(value) => return Ok(value),
            Err(cause) => cause,
        };
        tries += u32::from(setting.lease.is_valid());
        if tries >= OWN_TRIES {
            return Err(blocked(cause));
        }
        sleep(Duration::from_secs(1)).await;
        if may_hand_back && !setting.may_go_on() {
            return Err(Ending::new(Outcome::HandedBack, ""));
        }
    }
}

/// The error for the model, or else what the leader is to do.
fn tell(fault: Fault) -> Result<String, Ending> {
    Err(match fault {
        Fault::Tell(error) => return Ok(error),
        Fault::Throttled { reason, retry_after } => {
            let retry_after = retry_after.map_or(0, |wait| wait.as_millis().clamp(1, u32::MAX.into()) as i64);
            Ending { retry_after, ..Ending::new(Outcome::Throttled, reason) }
        }
        Fault::Retry(reason) => Ending::new(Outcome::Retry, reason),
        Fault::Unsure(reason) => Ending { unconfirmed: true, ..Ending::new(Outcome::Retry, reason) },
        Fault::Blocked(reason) => blocked(reason),
    })
}

/// Most tools keep within the limit by themselves, and say how to get the rest. Providers refuse an empty result.
fn fit(text: &mut String, max_bytes: usize) {
    if text.len() > max_bytes {
        let note = format!("\n[cut off: the whole result has {} bytes]", text.len());
        text.truncate(text.floor_char_boundary(max_bytes.saturating_sub(note.len())));
        *text += &note;
    } else if text.trim().is_empty() {
        "(no output)".clone_into(text);
    }
}
