//! A request as a stand-in received it, and the response that it gives.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::Full;
use hyper::HeaderMap;
use hyper::http::request::Parts;
use serde_json::Value;

use crate::Gate;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// The path and the query, as they were sent.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Request {
    pub(super) fn new(head: Parts, body: Vec<u8>) -> Self {
        Self { method: head.method.to_string(), target: head.uri.to_string(), headers: head.headers, body }
    }

    /// Not decoded.
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    /// The first value of this name, decoded.
    pub fn query(&self, name: &str) -> Option<String> {
        let mut pairs = self.target.split_once('?')?.1.split('&').filter_map(|pair| pair.split_once('='));
        pairs.find(|(found, _)| decode(found) == name).map(|(_, value)| decode(value))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        std::str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    /// Null unless the body is JSON and says so.
    pub fn json(&self) -> Value {
        let is_json = self.header("content-type").is_some_and(|kind| kind.contains("json"));
        serde_json::from_slice(&self.body).ok().filter(|_| is_json).unwrap_or_default()
    }

    pub(super) fn is(&self, method: &str, path: &str) -> bool {
        self.method == method && self.path() == path
    }

    pub(super) fn bearer(&self) -> Option<&str> {
        self.header("authorization").map(|value| value.strip_prefix("Bearer ").unwrap_or_default())
    }
}

fn decode(text: &str) -> String {
    let text = text.replace('+', " ");
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        bytes.push(u8::from_str_radix(&piece[..2], 16).expect("two hexadecimal digits follow a %"));
        bytes.extend(piece[2..].bytes());
    }
    String::from_utf8(bytes).expect("a query is UTF-8")
}

#[derive(Clone, Default)]
pub struct Response {
    /// None hangs up.
    status: Option<u16>,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    gate: Option<Gate>,
    /// Dropped once the response is on its way, or its client has gone.
    pub(super) pending: Option<Arc<()>>,
}

impl Response {
    pub fn bytes(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: Some(status), body: body.into(), ..Self::default() }.header("content-type", content_type)
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::bytes(status, "application/json", body.to_string())
    }

    pub fn text(status: u16, body: &str) -> Self {
        Self::bytes(status, "text/plain; charset=utf-8", body)
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self::text(status, "").header("location", location)
    }

    /// Closes the connection, after the whole request was read.
    pub fn hang_up() -> Self {
        Self::default()
    }

    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    #[must_use]
    pub fn when(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    pub(super) async fn deliver(self) -> io::Result<hyper::Response<Full<Bytes>>> {
        if let Some(gate) = &self.gate {
            gate.opened().await;
        }
        let mut response = hyper::Response::builder().status(self.status.ok_or(io::ErrorKind::ConnectionAborted)?);
        for (name, value) in self.headers {
            response = response.header(name, value);
        }
        Ok(response.body(self.body.into()).expect("a response's status and headers are valid"))
    }
}
