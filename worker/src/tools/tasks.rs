//! The tasks of a workflow's nodes. Each one's result is its node's outputs, as JSON.

use std::time::Duration;

use rowcall_core::{limits, tools::tasks::Task};
use rowcall_expressions::javascript::Fault;
use rowcall_proto::{
    internal::{CallToMake, Ending, PerformRequest, Port, Tool},
    v1::Step,
};
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};
use tokio::sync::Semaphore;

use super::{
    kit::{Kit, Told, persist},
    setup,
};
use crate::job::Setting;

const PYTHON_NODE: &str = include_str!("../../python/python_node.py");

impl Kit {
    pub(super) async fn do_task(
        &self,
        task: Task,
        call: &CallToMake,
        tool: &Tool,
        arguments: &Value,
        setting: &Setting,
    ) -> Result<Step, Ending> {
        let told = match task {
            Task::Rag | Task::AddDocument => return self.embed(task, call, tool, arguments, setting).await,
            Task::SetState => persist(setting, true, || set_state(arguments.clone())).await?,
            Task::Python => self.python_node(call, tool, arguments, setting).await?,
            Task::Agent | Task::Dataset | Task::TextOutput => {
                self.perform(call, PerformRequest::default(), setting).await?
            }
        };
        let too_large = || format!("its output is larger than the limit of {}", limits::mib(limits::OUTPUT_BYTES));
        let told = told.and_then(|text| if text.len() > limits::OUTPUT_BYTES { Err(too_large()) } else { Ok(text) });
        let outputs = told.as_deref().ok().filter(|_| task == Task::Agent).and_then(|it| it.parse::<Value>().ok());
        let truncated = outputs.is_some_and(|outputs| outputs["dataset"]["truncated"] != 0);
        Ok(Step { charged_microcredits: tool.price, truncated, ..Step::of_tool(call.call, &tool.name, told) })
    }

    async fn python_node(
        &self,
        call: &CallToMake,
        tool: &Tool,
        arguments: &Value,
        setting: &Setting,
    ) -> Result<Told, Ending> {
        #[derive(Deserialize)]
        struct Left<'a> {
            #[serde(borrow)]
            result: &'a RawValue,
            /// Unless the code has left `dataset` as it was.
            frame: Option<&'a RawValue>,
        }
        let (given, deadline) = (&arguments["dataset"], Duration::from_secs(tool.timeout_seconds.into()));
        let id = given["id"].as_str().and_then(|id| i64::from_str_radix(id.rsplit_once('-')?.1, 16).ok());
        let columns = serde_json::from_value(given["columns"].clone()).unwrap_or_default();
        let port =
            Port { dataset: id.unwrap_or(0), columns, rows: given["rows"].as_i64().unwrap_or(0), ..Port::default() };
        // A JSON string is a Python string too.
        let task = Value::from(json!({"code": arguments["code"], "globals": arguments["globals"]}).to_string());
        let code = format!("{PYTHON_NODE}\nrun_node({task}, globals())");
        let printed =
            match persist(setting, true, || self.run_python(&port, &code, deadline, limits::OUTPUT_BYTES)).await? {
                Ok(printed) => printed,
                Err(error) => return Ok(Err(error)),
            };
        let left = match serde_json::from_str::<Left<'_>>(printed.lines().last().unwrap_or_default()) {
            Ok(left) => left,
            Err(_) if printed.len() > limits::OUTPUT_BYTES / 2 => {
                return Ok(Err(format!(
                    "its result and its dataset are larger than {}",
                    limits::mib(limits::OUTPUT_BYTES)
                )));
            }
            Err(_) => return Ok(Err(rowcall_core::one_line(printed.lines().last().unwrap_or("it ended early")))),
        };
        let dataset = match left.frame {
            Some(frame) => {
                let call = CallToMake { arguments: frame.get().to_owned(), ..call.clone() };
                self.perform(&call, PerformRequest::default(), setting).await?
            }
            None => Ok(given.to_string()),
        };
        Ok(dataset.map(|dataset| format!(r#"{{"dataset":{dataset},"result":{}}}"#, left.result)))
    }
}

/// The outer error is a fault of ours.
async fn set_state(arguments: Value) -> Result<Told, String> {
    /// Further threads would only wait for a child.
    static THREADS: Semaphore = Semaphore::const_new(8);
    let _permit = THREADS.acquire().await;
    let run = move || {
        let pairs = arguments["set"].as_array().into_iter().flatten();
        let (keys, codes): (Vec<_>, Vec<_>) = pairs.filter_map(|pair| pair[0].as_str().zip(pair[1].as_str())).unzip();
        match setup::engine().run(&codes, arguments["globals"].as_object().unwrap_or(&Map::new())) {
            Ok(values) => Ok(Ok(Value::from_iter(keys.into_iter().zip(values)).to_string())),
            Err(Fault::Code(place, fault)) => Ok(Err(format!("`{}`: {fault}", keys.get(place).unwrap_or(&"")))),
            Err(Fault::Ours(cause)) => Err(cause),
        }
    };
    tokio::task::spawn_blocking(run).await.map_err(|panic| panic.to_string())?
}
