//! A tool that is one HTTP request, written by a user or by the operator.
//!
//! Its definition is parsed once into fixed text and slots. A call only fills slots, each in the encoding of its
//! place, so no value can become part of the request's structure or be read as a template.

mod body;
mod reply;
mod request;
mod send;
mod target;
mod template;

use std::collections::BTreeMap;

use rowcall_proto::v1::CustomTool;

use crate::{Call, Fault, Output, Reach, reach::Refused, redact::Redactor};
use request::Plan;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checked {
    /// The names of the secrets that it uses, sorted.
    pub secrets: Vec<String>,
    /// In lower case, without a port.
    pub host: String,
    pub changes_data: bool,
}

/// Refuses all that can be refused without I/O. It does not check that `parameters` is a valid JSON Schema.
pub fn check_custom(definition: &CustomTool, reach: &Reach) -> Result<Checked, String> {
    let plan = Plan::new(definition)?;
    reach.check(&plan.target.origin).map_err(|refused| out_of_reach(&refused))?;
    let host = plan.target.origin.host_str().unwrap_or_default().to_owned();
    Ok(Checked { secrets: plan.slots.secrets.into_iter().collect(), host, changes_data: plan.changes_data })
}

fn out_of_reach(refused: &Refused) -> String {
    format!("{refused}, and the operator's allow_addresses does not have it")
}

pub struct Custom {
    plan: Plan,
    secrets: BTreeMap<String, String>,
    redactor: Redactor,
    reach: Reach,
}

impl Custom {
    pub fn new(definition: &CustomTool, granted: &BTreeMap<String, String>, reach: &Reach) -> Result<Self, String> {
        let plan = Plan::new(definition)?;
        let secrets = plan.slots.secrets.iter().map(|name| {
            // A secret that was read from a file often ends in a line break.
            let secret = granted.get(name).map(|secret| secret.trim_end_matches(['\r', '\n']));
            let secret = secret.filter(|secret| !secret.is_empty());
            Ok((name.clone(), secret.ok_or_else(|| format!("the secret {name} is not set"))?.to_owned()))
        });
        let secrets: BTreeMap<_, _> = secrets.collect::<Result<_, String>>()?;
        plan.check_secrets(&secrets)?;
        Ok(Self { redactor: Redactor::new(secrets.values().map(String::as_str)), plan, secrets, reach: reach.clone() })
    }

    pub async fn call(&self, call: &Call<'_>) -> Result<Output, Fault> {
        let request = self.plan.fill(call, &self.secrets).map_err(Fault::Tell)?;
        self.send(request, call.max_bytes).await
    }
}
