//! One HTTP connection to the provider: carries out replies, and counts those that reached the socket.

use std::convert::Infallible;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderName};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::io::AsyncWrite;
use tokio::net::TcpStream;
use tokio::net::tcp::OwnedWriteHalf;

use super::reply::Content;
use super::{Arrival, InFlight, Reply, State};
use crate::Permit;

const DRIP_INTERVAL: Duration = Duration::from_millis(200);

type Body = BoxBody<Bytes, Infallible>;

pub(super) async fn serve(stream: TcpStream, state: Arc<State>) {
    let unflushed = Arc::new(AtomicBool::new(false));
    let (reader, socket) = stream.into_split();
    let writer = CountingWriter { socket, state: state.clone(), unflushed: unflushed.clone() };
    let service = service_fn(|request| respond(request, state.clone(), unflushed.clone()));
    // Clients that die and replies that hang up both end here as errors, and both are what tests are for.
    let _ = http1::Builder::new().serve_connection(TokioIo::new(tokio::io::join(reader, writer)), service).await;
}

async fn respond(
    request: Request<Incoming>,
    state: Arc<State>,
    unflushed: Arc<AtomicBool>,
) -> io::Result<Response<Body>> {
    let (request, body) = request.into_parts();
    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
    let Arrival { call, in_flight, decision, headers } =
        state.receive(&request, serde_json::from_slice(&body).unwrap_or_default());
    let (permit, reply) = match decision {
        Ok(permit) => (Some(permit.started().await), (state.script)(&call)),
        Err(refusal) => (None, Reply::new(Content::Error(refusal))),
    };
    if let Some(gate) = &reply.gate {
        gate.opened().await;
    }
    if let Some(delay) = reply.delay {
        tokio::time::sleep(permit.as_ref().map_or(delay, |permit| permit.jittered(delay))).await;
    }
    let whole = |status: u16, body: Vec<u8>| {
        unflushed.store(status == 200, Ordering::Relaxed);
        (status, Full::from(body).boxed())
    };
    let (status, body) = match &reply.content {
        Content::Text(text) => whole(200, reply.answer(text, state.service, &call).into()),
        Content::Error(refusal) => {
            let (status, body) = state.service.error(call.wire, refusal);
            (status, Full::from(body).boxed())
        }
        Content::Raw { status, body } => whole(*status, body.clone()),
        Content::Drip => (200, drip((in_flight, permit))),
        Content::HangUp => return Err(io::ErrorKind::ConnectionAborted.into()),
    };
    let response = Response::builder().status(status).header(CONTENT_TYPE, "application/json");
    let mut response = response.body(body).expect("a valid status");
    for (name, value) in headers.into_iter().chain(reply.headers) {
        let name: HeaderName = name.parse().expect("a valid header name");
        response.headers_mut().insert(name, value.parse().expect("a valid header value"));
    }
    Ok(response)
}

fn drip(held: (InFlight, Option<Permit>)) -> Body {
    let spaces = futures::stream::unfold(held, |held| async {
        tokio::time::sleep(DRIP_INTERVAL).await;
        Some((Ok(Frame::data(Bytes::from_static(b" "))), held))
    });
    StreamBody::new(spaces).boxed()
}

/// hyper flushes only once it has written all that it buffered, so the flush after a reply marks its delivery.
struct CountingWriter {
    socket: OwnedWriteHalf,
    state: Arc<State>,
    unflushed: Arc<AtomicBool>,
}

impl AsyncWrite for CountingWriter {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.socket).poll_flush(context))?;
        if self.unflushed.swap(false, Ordering::Relaxed) {
            self.state.record().answered += 1;
        }
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
