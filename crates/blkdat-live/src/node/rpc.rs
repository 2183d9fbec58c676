//! Batches of JSON-RPC calls.
//!
//! Every request is a batch, which old and new nodes answer alike: HTTP 200, with errors by item.

use std::time::Duration;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json, value::RawValue};
use ureq::Agent;

use super::Login;
use crate::{
    Error, Result,
    http::{self, Endpoint},
};

/// A node can hold its main lock for minutes while it flushes its cache.
const TIMEOUT: Duration = Duration::from_secs(120);

/// A node that leaves Nagle's algorithm on holds back the end of a reply over 16 kB until our
/// delayed acknowledgement, 40 ms later. Closing sends it at once, so a batch of this many calls
/// asks for that. Smaller ones keep their connection, since thousands a second would use up ports.
const LONG_BATCH: usize = 32;

const NOT_FOUND: i64 = -5;
const SHUTTING_DOWN: i64 = -9;
const WARMING_UP: i64 = -28;

/// A method and its parameters.
pub(crate) type Call = (&'static str, Value);

pub(crate) struct Rpc {
    endpoint: Endpoint,
    agent: Agent,
    login: Login,
    header: Option<String>,
    /// Whether anything has ever answered at the address.
    pub has_answered: bool,
    /// Whether the node has been down since this was last cleared. A full queue does not count.
    pub was_down: bool,
}

#[derive(Deserialize)]
pub(crate) struct Reply {
    #[serde(skip)]
    method: &'static str,
    id: usize,
    result: Option<Box<RawValue>>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    code: i64,
    message: String,
}

impl Rpc {
    /// Several times the largest answer: a block at verbosity 3, or a list of 3 million txids.
    pub const LARGEST_REPLY: u64 = 256 << 20;

    pub fn new(endpoint: Endpoint, login: Login) -> Self {
        let (agent, header) = (http::agent(TIMEOUT, false), login.header());
        Self { endpoint, agent, login, header, has_answered: false, was_down: false }
    }

    pub fn name(&self) -> &str {
        &self.endpoint.name
    }

    pub fn call<const N: usize>(&mut self, calls: [Call; N]) -> Result<[Reply; N]> {
        Ok(self.batch(calls)?.try_into().ok().expect("a batch has one reply for each call"))
    }

    /// One reply for each call, in order.
    pub fn batch(&mut self, calls: impl IntoIterator<Item = Call>) -> Result<Vec<Reply>> {
        let calls: Vec<Call> = calls.into_iter().collect();
        let Some(&(first, _)) = calls.first() else { return Ok(Vec::new()) };
        let request = |(id, (method, params)): (usize, &Call)| {
            format!(r#"{{"jsonrpc":"2.0","id":{id},"method":{},"params":{params}}}"#, json!(method))
        };
        let requests: Vec<_> = calls.iter().enumerate().map(request).collect();
        // With TLS the other end is a proxy, and a new connection costs more.
        let closes = calls.len() >= LONG_BATCH && self.name().starts_with("http:");
        let body = self.post(first, &format!("[{}]", requests.join(",")), closes)?;

        let mut replies: Vec<Reply> =
            serde_json::from_slice(&body).map_err(|error| Error::bad_reply(first, error))?;
        replies.sort_by_key(|reply| reply.id);
        if !replies.iter().map(|reply| reply.id).eq(0..calls.len()) {
            return Err(Error::bad_reply(first, "it does not have one reply for each call"));
        }
        for (reply, (method, _)) in replies.iter_mut().zip(&calls) {
            reply.method = method;
            if let Some(Refusal { code: WARMING_UP | SHUTTING_DOWN, message }) = &reply.error {
                return Err(self.down(message.escape_debug()));
            }
        }
        Ok(replies)
    }

    fn post(&mut self, method: &'static str, body: &str, closes: bool) -> Result<Vec<u8>> {
        let mut request = self.agent.post(&self.endpoint.url).content_type("application/json");
        if let Some(header) = &self.header {
            request = request.header("Authorization", header);
        }
        if closes {
            request = request.header("Connection", "close");
        }
        let mut response = request.send(body).map_err(|error| self.down(error))?;
        self.has_answered = true;
        match response.status().as_u16() {
            200 => match response.body_mut().with_config().limit(Self::LARGEST_REPLY).read_to_vec()
            {
                Err(error @ ureq::Error::BodyExceedsLimit(_)) => {
                    Err(Error::bad_reply(method, error))
                }
                read => read.map_err(|error| self.down(error)),
            },
            401 => match self.login.header() {
                renewed @ Some(_) if renewed != self.header => {
                    self.header = renewed;
                    self.post(method, body, closes)
                }
                // A node deletes its cookie as it stops.
                None if self.header.take().is_some() => Err(self.down("its cookie is gone")),
                _ => Err(Error::Unauthorized {
                    node: self.name().into(),
                    tried: self.login.describe(),
                }),
            },
            429 | 503 => Err(self.unavailable("its work queue is full, or it is stopping")),
            502 | 504 => Err(self.down(response.status())),
            403 => Err(Error::bad_reply(
                method,
                "HTTP 403; see the node's rpcallowip and rpcwhitelist",
            )),
            status => {
                Err(Error::bad_reply(method, format!("HTTP {status}; is this a node's RPC port?")))
            }
        }
    }

    fn down(&mut self, cause: impl ToString) -> Error {
        self.was_down = true;
        self.unavailable(cause)
    }

    pub fn unavailable(&self, cause: impl ToString) -> Error {
        Error::Unavailable { node: self.name().into(), cause: cause.to_string() }
    }
}

impl Reply {
    /// `None` if the node says that it has no such block, transaction or output.
    pub fn found<T: DeserializeOwned>(self) -> Result<Option<T>> {
        let is_absent = self.error.as_ref().map_or(self.result.is_none(), |e| e.code == NOT_FOUND);
        if is_absent { Ok(None) } else { self.value().map(Some) }
    }

    pub fn value<T: DeserializeOwned>(self) -> Result<T> {
        let Self { method, result, error, .. } = self;
        if let Some(Refusal { code, message }) = error {
            return Err(Error::Refused {
                method,
                code,
                message: message.escape_debug().to_string(),
            });
        }
        let json = result.as_deref().map_or("null", RawValue::get);
        serde_json::from_str(json).map_err(|error| Error::bad_reply(method, error))
    }
}
