//! The benchmark's provider: one thread, and nothing kept for a call but a count.
//!
//! It prints its base URL, answers each prompt with the prompt's CRC-32 as eight hex digits, and gives the number of
//! answers so far at `GET /v1/count`. With any limit or jitter, `GET /v1/counters` gives what the limits accepted
//! and refused. With `--tool-rounds` it plays an agent, and a turn that calls a tool does not count as an answer.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use clap::Parser;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::header::CONTENT_TYPE;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use rowcall_testkit::wire::{Answer, Conversation, Finish, Refusal, ToolCall, Usage};
use rowcall_testkit::{Counters, Headers, Limiter, Limits, Rate, Service, accept_each, listen};
use serde_json::{Value, json};

const SERVICE: Service = Service::Generic;

static ANSWERS: AtomicU64 = AtomicU64::new(0);

/// A fast model provider on a free loopback port
#[derive(Parser)]
struct Flags {
    /// How long each answer takes
    #[arg(long, default_value_t = 0)]
    latency_ms: u64,
    /// Vary each answer's time by up to this much, either way
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=100))]
    jitter_percent: u8,
    /// Refuse requests beyond this rate, such as 50/s or 3000/min
    #[arg(long)]
    requests: Option<Rate>,
    /// Refuse tokens beyond this rate; a call takes its input and the output that it asks for
    #[arg(long)]
    tokens: Option<Rate>,
    /// How much of each rate can be saved up
    #[arg(long, default_value_t = 1000)]
    burst_ms: u64,
    /// Refuse calls beyond this many at once
    #[arg(long)]
    in_flight: Option<usize>,
    /// Serve this many calls at once, and let the rest wait
    #[arg(long)]
    slots: Option<usize>,
    /// Give the rates in every reply's headers
    #[arg(long)]
    announce: bool,
    /// Say in each 429 when to try again
    #[arg(long)]
    retry_after: bool,
    /// Call a tool this many times, one call a turn, before answering a request that offers tools
    #[arg(long, default_value_t = 0, requires = "tool")]
    tool_rounds: usize,
    /// The tool to call
    #[arg(long)]
    tool: Option<String>,
    /// The call's arguments; {prompt} inside a string stands for the prompt
    #[arg(long, default_value = "{}")]
    tool_arguments: String,
    /// Answer with the last tool result, if there is one
    #[arg(long)]
    answer_last_result: bool,
}

impl Flags {
    fn next_call(&self, body: &Value, conversation: &Conversation) -> Option<ToolCall> {
        let (name, tools, choice) = (self.tool.as_ref()?, &conversation.tools, &body["tool_choice"]);
        if tools.offered.is_empty()
            || tools.rounds() >= self.tool_rounds
            || choice == "none"
            || choice["type"] == "none"
        {
            return None;
        }
        let quoted = Value::from(conversation.prompt()).to_string();
        let arguments = self.tool_arguments.replace("{prompt}", &quoted[1..quoted.len() - 1]);
        Some(ToolCall { id: format!("call_{}", tools.rounds() + 1), name: name.clone(), arguments })
    }

    fn limiter(&self) -> Option<Limiter> {
        let limits = Limits {
            requests: self.requests,
            tokens: self.tokens,
            burst: Duration::from_millis(self.burst_ms),
            in_flight: self.in_flight,
            slots: self.slots,
            announce: self.announce,
            retry_after: self.retry_after,
            jitter: f64::from(self.jitter_percent) / 100.0,
        };
        (limits != Limits::default()).then(Limiter::default).inspect(|limiter| limiter.set(limits))
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let flags: &Flags = Box::leak(Box::new(Flags::parse()));
    let limiter = flags.limiter();
    let (listener, port) = listen();
    println!("http://127.0.0.1:{port}/v1");
    accept_each(listener, |stream| {
        let limiter = limiter.clone();
        async move {
            let service = service_fn(|request| respond(request, flags, limiter.as_ref()));
            // A client that goes away is its own affair.
            let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
        }
    })
    .await;
}

async fn respond(
    request: Request<Incoming>,
    flags: &Flags,
    limiter: Option<&Limiter>,
) -> hyper::Result<Response<Full<Bytes>>> {
    let (request, body) = request.into_parts();
    match (request.uri.path(), limiter) {
        ("/v1/count", _) => return Ok(reply(200, ANSWERS.load(Ordering::Relaxed).to_string(), Headers::new())),
        ("/v1/counters", Some(limiter)) => return Ok(reply(200, counters(limiter), Headers::new())),
        _ => {}
    }
    let body = serde_json::from_slice(&body.collect().await?.to_bytes()).unwrap_or_default();
    let wire = SERVICE.wire(&request);
    let conversation = Conversation::read(wire, &body);
    let refuse = |refusal: Refusal, headers| {
        let (status, body) = SERVICE.error(wire, &refusal);
        Ok(reply(status, body, headers))
    };
    let checked = SERVICE.check_route(&request, wire);
    if let Err(refusal) = checked.and_then(|()| SERVICE.check_body(&request, wire, &body, &conversation)) {
        return refuse(refusal, Headers::new());
    }
    let tokens = || conversation.tokens().saturating_add(SERVICE.output_limit(wire, &body).unwrap_or(0));
    let mut latency = Duration::from_millis(flags.latency_ms);
    let (_permit, headers) = match limiter.map(|limiter| limiter.admit(wire, tokens())) {
        None => (None, Headers::new()),
        Some((Err(refusal), headers)) => return refuse(refusal, headers),
        Some((Ok(permit), headers)) => {
            latency = permit.jittered(latency);
            (Some(permit.started().await), headers)
        }
    };
    // Even a sleep of zero waits for the timer's next millisecond.
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let prompt = conversation.prompt();
    let call = flags.next_call(&body, &conversation);
    let text = match conversation.tools.results.last() {
        _ if call.is_some() => String::new(),
        Some(result) if flags.answer_last_result => result.text.clone(),
        _ => format!("{:08x}", crc32fast::hash(prompt.as_bytes())),
    };
    let (calls, finish) = (call.as_slice(), &Finish::Complete);
    let answer = Answer { text: &text, reasoning: None, calls, finish, usage: Usage::estimate(prompt, &text, calls) };
    ANSWERS.fetch_add(call.is_none().into(), Ordering::Relaxed);
    Ok(reply(200, wire.answer(SERVICE, &body, &answer), headers))
}

fn counters(limiter: &Limiter) -> String {
    let Counters { accepted, refused, tokens_accepted, peak_in_flight } = limiter.counters();
    json!({
        "accepted": accepted, "refused": refused, "tokens_accepted": tokens_accepted, "peak_in_flight": peak_in_flight,
    })
    .to_string()
}

fn reply(status: u16, body: String, headers: Headers) -> Response<Full<Bytes>> {
    let response = Response::builder().status(status).header(CONTENT_TYPE, "application/json");
    let response = headers.into_iter().fold(response, |response, (name, value)| response.header(name, value));
    response.body(body.into()).expect("a valid status and valid headers")
}
