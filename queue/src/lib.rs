//! Carries messages between the leader and workers, through Redis or memory. It decides nothing.
//!
//! Each address has one mailbox, read in order. A message stays there until its reader acknowledges it. After
//! a fault of Redis any message may be gone or come again, so senders must be able to send it again.

mod memory;
mod redis;

use std::{sync::Arc, time::Duration};

use bytes::Bytes;

use self::{
    memory::Memory,
    redis::{Connection, Server},
};

/// The most messages in one read.
pub const READ_MESSAGES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Address {
    Leader,
    Worker(i64),
    /// The coordinators that do not lead. Each reads only what comes while it listens, and acknowledges nothing.
    Followers,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the Redis URL is wrong: {0}")]
    Url(String),
    #[error("Redis cannot be used: {0}")]
    Redis(#[from] ::redis::RedisError),
    #[error("Redis does not answer")]
    Silent,
}

#[derive(Clone)]
pub struct Queue(Backend);

#[derive(Clone)]
enum Backend {
    Memory(Arc<Memory>),
    Redis(Arc<Server>),
}

impl Queue {
    pub fn memory() -> Self {
        Self(Backend::Memory(Arc::default()))
    }

    /// Only reads the URL: each `Client` connects when it is first used, and again after an error.
    pub fn redis(url: &str) -> Result<Self, Error> {
        Ok(Self(Backend::Redis(Arc::new(Server::parse(url)?))))
    }

    /// A connection of its own, since a waiting read holds up all else on it.
    pub fn client(&self) -> Client {
        Client(match &self.0 {
            Backend::Memory(memory) => Link::Memory(memory.clone()),
            Backend::Redis(server) => Link::Redis(Connection::new(server.clone())),
        })
    }
}

pub struct Client(Link);

enum Link {
    Memory(Arc<Memory>),
    Redis(Connection),
}

/// What one read found.
#[derive(Default)]
pub struct Mail {
    pub messages: Vec<Bytes>,
    pub receipt: Receipt,
}

/// Names the messages of one read.
#[derive(Default)]
pub struct Receipt(Vec<String>);

impl Client {
    /// The oldest messages that are not acknowledged. If there are none, waits up to `wait` for the first.
    pub async fn read(&mut self, address: Address, wait: Duration) -> Result<Mail, Error> {
        match &mut self.0 {
            Link::Memory(memory) => Ok(memory.read(address, wait).await),
            Link::Redis(connection) => connection.read(address, wait).await,
        }
    }

    /// Sends `messages`, and removes those of a read from their mailbox, in one round trip.
    pub async fn send(
        &mut self,
        messages: Vec<(Address, Bytes)>,
        acknowledge: Option<(Address, Receipt)>,
    ) -> Result<(), Error> {
        let acknowledge = acknowledge.filter(|(_, receipt)| !receipt.0.is_empty());
        match &mut self.0 {
            _ if messages.is_empty() && acknowledge.is_none() => Ok(()),
            Link::Memory(memory) => {
                memory.send(messages, acknowledge);
                Ok(())
            }
            Link::Redis(connection) => connection.send(messages, acknowledge).await,
        }
    }
}
