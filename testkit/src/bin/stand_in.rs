//! The benchmark's provider: one thread, and nothing kept for a call but a count.
//!
//! It prints its base URL, answers each prompt with the prompt's CRC-32 as eight hex digits, and gives the number of
//! answers so far at `GET /v1/count`.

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
use rowcall_testkit::chat::{self, Usage};
use rowcall_testkit::{accept_each, listen};

static ANSWERS: AtomicU64 = AtomicU64::new(0);

/// A fast OpenAI-compatible provider on a free loopback port
#[derive(Parser)]
struct Flags {
    /// How long each answer takes
    #[arg(long, default_value_t = 0)]
    latency_ms: u64,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let latency = Duration::from_millis(Flags::parse().latency_ms);
    let (listener, port) = listen();
    println!("http://127.0.0.1:{port}/v1");
    accept_each(listener, |stream| async move {
        let service = service_fn(|request| respond(request, latency));
        // A client that goes away is its own affair.
        let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
    })
    .await;
}

async fn respond(request: Request<Incoming>, latency: Duration) -> hyper::Result<Response<Full<Bytes>>> {
    let (request, body) = request.into_parts();
    if request.uri.path() == "/v1/count" {
        return Ok(json(200, ANSWERS.load(Ordering::Relaxed).to_string()));
    }
    let body = serde_json::from_slice(&body.collect().await?.to_bytes()).unwrap_or_default();
    if let Err(refusal) = chat::check(&request, &body) {
        return Ok(json(refusal.status, refusal.body()));
    }
    // Even a sleep of zero waits for the timer's next millisecond.
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let prompt = chat::last_message(&body, &["user"]).unwrap_or_default();
    let answer = format!("{:08x}", crc32fast::hash(prompt.as_bytes()));
    ANSWERS.fetch_add(1, Ordering::Relaxed);
    Ok(json(200, chat::completion(&body, &answer, "stop", Usage::estimate(&prompt, &answer))))
}

fn json(status: u16, body: String) -> Response<Full<Bytes>> {
    let response = Response::builder().status(status).header(CONTENT_TYPE, "application/json");
    response.body(body.into()).expect("a valid status")
}
