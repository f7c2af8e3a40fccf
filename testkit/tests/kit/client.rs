//! A bare HTTP client, so that a test sees exactly what was sent and received.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

pub const BEARER: &str = "authorization: Bearer key";
pub const ANTHROPIC: &[&str] = &["x-api-key: key", "anthropic-version: 2026-10-21"];

pub fn ask(prompt: &str) -> Value {
    json!({"model": "m", "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": prompt}]})
}

pub fn ask_anthropic(prompt: &str) -> Value {
    json!({"model": "m", "max_tokens": 100, "messages": [{"role": "user", "content": prompt}]})
}

/// `body` with the parameters in `more`.
pub fn with(mut body: Value, more: Value) -> Value {
    body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    body
}

pub fn send(port: u16, body: &Value) -> TcpStream {
    send_to(port, "/v1/chat/completions", &[BEARER], body)
}

fn send_to(port: u16, path: &str, headers: &[&str], body: &Value) -> TcpStream {
    let body = body.to_string();
    let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
    let head = format!("POST {path} HTTP/1.1\r\nhost: x\r\nconnection: close\r\n{headers}");
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream.write_all(format!("{head}content-length: {}\r\n\r\n{body}", body.len()).as_bytes()).unwrap();
    stream
}

/// The head and the body, or nothing if the connection broke.
pub fn receive(mut stream: TcpStream) -> Option<(String, Value)> {
    let mut reply = String::new();
    stream.read_to_string(&mut reply).ok()?;
    let (head, body) = reply.split_once("\r\n\r\n")?;
    Some((head.to_owned(), serde_json::from_str(body).unwrap()))
}

#[derive(Debug)]
pub struct Received {
    pub status: u16,
    pub head: String,
    pub body: Value,
}

impl Received {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}

pub fn post(port: u16, path: &str, headers: &[&str], body: &Value) -> Received {
    let (head, body) = receive(send_to(port, path, headers, body)).unwrap();
    Received { status: head[9..12].parse().unwrap(), head, body }
}

pub fn chat(port: u16, body: &Value) -> Received {
    post(port, "/v1/chat/completions", &[BEARER], body)
}
