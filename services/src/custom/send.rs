//! Sending a custom tool's request and following its redirects. Every hop is judged as the first was, and nothing
//! that the definition holds is sent to another origin.

use reqwest::{Method, header::CONTENT_TYPE};

use super::{Custom, out_of_reach, reply, request::Request};
use crate::{
    Fault, Output,
    http::{self, IDEMPOTENCY_KEY, Reply},
    reach::Refused,
};

const REDIRECTS: usize = 5;

#[derive(Default)]
struct Trail {
    redirects: usize,
    has_left_origin: bool,
    /// A write was answered with where to read its result, so it has been carried out.
    is_written: bool,
}

impl Custom {
    pub(super) async fn send(&self, request: Request, max_bytes: usize) -> Result<Output, Fault> {
        let mut trail = Trail::default();
        match self.follow(request, &mut trail).await {
            Ok(reply) => Ok(reply::result(&reply, &self.redactor, max_bytes).into()),
            // Any fault would have the write sent again, by the coordinator or by the model.
            Err(mut fault) if trail.is_written => {
                Ok(format!("The request was received, but its result cannot be read: {}", fault.reason_mut()).into())
            }
            Err(fault) => Err(fault),
        }
    }

    async fn follow(&self, mut request: Request, trail: &mut Trail) -> Result<Reply, Fault> {
        loop {
            // A redirect's host is the service's text, and can hold a secret.
            let reply = self.hop(&request, trail).await.map_err(|fault| self.redactor.fault(fault))?;
            match (reply.status, reply.header("location")) {
                (200..=299, _) => return Ok(reply),
                (301..=303 | 307 | 308, Some(location)) => {
                    self.redirect(&mut request, reply.status, location, trail).map_err(Fault::Tell)?;
                }
                _ => return Err(self.classify(&request, &reply, trail)),
            }
        }
    }

    async fn hop(&self, request: &Request, trail: &Trail) -> Result<Reply, Fault> {
        let refuse = |refused: &Refused| match trail.redirects {
            0 => Fault::Blocked(out_of_reach(refused)),
            _ => Fault::Tell(format!("a redirect was not followed: {refused}")),
        };
        self.reach.check(&request.url).map_err(|refused| refuse(&refused))?;
        let mut builder = self.reach.client()?.request(request.method.clone(), request.url.clone());
        if let Some(body) = &request.body {
            builder = builder.body(body.clone());
        }
        http::exchange(builder.headers(request.headers.clone()), http::REPLY_BYTES).await.map_err(|error| {
            let refused = http::causes(&error).find_map(|cause| cause.downcast_ref()).map(refuse);
            refused.unwrap_or_else(|| http::broken(&request.url, error))
        })
    }

    fn redirect(&self, request: &mut Request, status: u16, location: &str, trail: &mut Trail) -> Result<(), String> {
        // After a 301, a GET in place of the POST would read as a write that worked.
        if status == 303 || (status == 302 && request.method == Method::POST) {
            trail.is_written = self.plan.changes_data;
            (request.method, request.body) = (Method::GET, None);
            request.headers.remove(CONTENT_TYPE);
            request.headers.remove(IDEMPOTENCY_KEY);
        }
        let refuse = |why: &str| Err(format!("a redirect was not followed: {why}"));
        trail.redirects += 1;
        if trail.redirects > REDIRECTS {
            return refuse(&format!("there were more than {REDIRECTS}"));
        }
        let Some(url) = request.url.join(location).ok().filter(http::is_web) else {
            return refuse("it does not lead to an http or https URL");
        };
        if url.origin() != self.plan.target.origin.origin() {
            if request.method != Method::GET {
                return refuse(&format!("it would send the {} to another origin", request.method));
            }
            // Many servers copy the query into their redirects.
            if self.redactor.finds(location) || self.redactor.finds(url.as_str()) {
                return refuse("it would send a secret to another origin");
            }
            trail.has_left_origin = true;
            request.headers.clear();
        }
        request.url = url;
        Ok(())
    }

    fn classify(&self, request: &Request, reply: &Reply, trail: &Trail) -> Fault {
        let mut host = request.url.host_str().unwrap_or_default().to_owned();
        self.redactor.clean(&mut host);
        let reason = http::answered(&host, &format!("HTTP {}", reply.status), &reply::text(reply, &self.redactor));
        match reply.status {
            // No key was sent there, so none is wrong.
            401 if trail.has_left_origin => Fault::Tell(reason),
            // An earlier attempt with this key is still being carried out.
            409 if self.plan.honours_key && reply.retry_after().is_some() => Fault::Unsure(reason),
            status => reply.fault(status, reason),
        }
    }
}
