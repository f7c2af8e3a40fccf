//! A provider that is called over HTTP, in one of three formats.

use rowcall_core::{
    credits, one_line,
    providers::{Provider, Service, Wire},
    schema::Schema,
};
use rowcall_proto::{
    internal::{Ending, Outcome, Plan, Quota, Target, Unit},
    v1::Step,
};
use serde_json::Value;

use super::{
    Call, Model, chat_completions, faults,
    http::Endpoint,
    messages, quotas, responses,
    wire::{Answer, End, Fields, Reading, Written, mend},
};
use crate::prompt::Shape;

/// More than any call can use. It keeps sums of a faulty provider's counts within 64 bits.
const MOST_TOKENS: i64 = 1 << 31;

pub struct Remote {
    provider: Provider,
    pub endpoint: Endpoint,
}

impl Remote {
    pub fn new(provider: Provider) -> Result<Self, String> {
        Ok(Self { endpoint: Endpoint::new(&provider)?, provider })
    }

    /// The fields that are the same in each of a run's requests, and what its prompts need.
    pub fn prepare(&self, plan: &Plan, target: &Target, schema: Option<&Schema>) -> (Written, Shape) {
        let (wire, service) = (self.provider.kind, self.provider.service());
        let (sampling, limit) = (plan.sampling.clone().unwrap_or_default(), plan.max_output_tokens);
        let mut fields = Fields(serde_json::from_str(&target.parameters).unwrap_or_default());
        fields.set("model", Some(target.model_id.as_str()));
        match wire {
            Wire::ChatCompletions => chat_completions::set(&mut fields, &self.provider, &sampling, limit),
            Wire::Responses => responses::set(&mut fields, &sampling, limit),
            Wire::Messages => messages::set(&mut fields, &sampling, limit),
        }
        let tools = plan.tools.iter().map(match wire {
            Wire::ChatCompletions => chat_completions::tool,
            Wire::Responses => responses::tool,
            Wire::Messages => messages::tool,
        });
        fields.set("tools", plan.has_tools().then(|| Value::from_iter(tools)));
        if plan.has_tools() && wire == Wire::Responses {
            responses::carry_reasoning(&mut fields, &target.model_id);
        }
        // The others hold every turn to the schema, and so leave no way to call a tool, or refuse to have both.
        let takes_both = matches!(service, Service::OpenAi | Service::Azure | Service::Anthropic);
        let shows_schema = schema.is_some_and(|schema| !match wire {
            _ if target.schema_in_prompt || (plan.has_tools() && !takes_both) => false,
            Wire::ChatCompletions => chat_completions::set_schema(&mut fields, service, &schema.value),
            Wire::Responses => responses::set_schema(&mut fields, &schema.value),
            Wire::Messages => messages::set_schema(&mut fields, &schema.value),
        });
        (fields.write(), Shape { shows_schema, marks_shared: wire == Wire::Messages || service == Service::OpenRouter })
    }

    pub async fn call(&self, model: &Model, call: &Call<'_>, quotas: &mut Vec<Quota>) -> Result<Step, Ending> {
        let wire = self.provider.kind;
        let mut body = Vec::with_capacity(
            call.prompt.text_bytes() + model.fields.values().map(|it| it.get().len()).sum::<usize>() + 256,
        );
        match wire {
            Wire::ChatCompletions => serde_json::to_writer(&mut body, &chat_completions::request(model, call)),
            Wire::Responses => serde_json::to_writer(&mut body, &responses::request(model, call)),
            Wire::Messages => serde_json::to_writer(&mut body, &messages::request(model, call)),
        }
        .map_err(|error| Ending::new(Outcome::Failed, error.to_string()))?;

        let header = (wire == Wire::Messages).then(|| messages::version(model));
        let reply = self.endpoint.post(&self.endpoint.url, body, header, call.timeout).await?;
        *quotas = quotas::read(&reply.headers);
        if reply.status != 200 {
            return Err(unless_too_large(faults::classify(&self.endpoint, &reply, None), call, quotas));
        }
        let read = match wire {
            Wire::ChatCompletions => chat_completions::read,
            Wire::Responses => responses::read,
            Wire::Messages => messages::read,
        };
        let reading = read(&reply.body).or_else(|_| read(mend(&reply.body).as_bytes()));
        let fault = match reading {
            // llama.cpp calls a response complete that it has cut off.
            Ok(Reading::Answer(answer @ Answer { end: End::Whole, .. }))
                if wire == Wire::Responses && answer.output_tokens == Some(call.load.output_tokens) =>
            {
                return Ok(step(Answer { end: End::CutOff, ..answer }, call));
            }
            Ok(Reading::Answer(answer)) => return Ok(step(answer, call)),
            Ok(Reading::Error(error)) => return Err(faults::classify(&self.endpoint, &reply, Some(error))),
            Ok(Reading::Nothing) => "the reply holds no answer".to_owned(),
            Err(error) => self.endpoint.redact(format!("the reply is not in the provider's format: {error}")),
        };
        Err(Ending { unconfirmed: true, ..Ending::new(Outcome::Retry, fault) })
    }
}

/// Waiting does not help a call that was refused although its quota was full, and that needs more than all of it.
fn unless_too_large(ending: Ending, call: &Call<'_>, quotas: &[Quota]) -> Ending {
    let passed = |quota: &Quota| {
        let tokens = match quota.unit() {
            Unit::Tokens => call.load.input_tokens + call.load.output_tokens,
            Unit::InputTokens | Unit::UsedTokens => call.load.input_tokens,
            _ => 0,
        };
        (tokens > quota.limit && quota.remaining >= quota.limit / 10 * 9).then_some((tokens, quota.limit))
    };
    let Some((tokens, limit)) = quotas.iter().find_map(passed).filter(|_| ending.outcome() == Outcome::Throttled)
    else {
        return ending;
    };
    let reason = format!("the row needs about {tokens} tokens, and the provider's limit is {limit}: {}", ending.reason);
    Ending { kind: ending.kind, ..Ending::new(Outcome::Failed, reason) }
}

fn step(answer: Answer, call: &Call<'_>) -> Step {
    let count = |given: Option<i64>, bytes| {
        given.filter(|&count| count >= 0).unwrap_or(credits::guess_tokens(bytes)).min(MOST_TOKENS)
    };
    Step {
        input_tokens: count(answer.input_tokens, call.prompt.text_bytes()),
        cached_input_tokens: count(answer.cached_input_tokens, 0),
        output_tokens: count(answer.output_tokens, answer.text.len().max(answer.asked.raw_turn.len())),
        truncated: matches!(answer.end, End::CutOff),
        failure: match answer.end {
            End::Whole | End::CutOff => String::new(),
            End::Refused(words) => format!("the model refused: {}", one_line(&words)),
            End::Filtered => "the provider's content filter stopped the answer".to_owned(),
            End::Unfinished(word) => format!("the provider stopped the answer early: {}", one_line(&word)),
        },
        text: answer.text,
        tool_calls: answer.asked.calls,
        raw_turn: answer.asked.raw_turn,
        ..Step::default()
    }
}
