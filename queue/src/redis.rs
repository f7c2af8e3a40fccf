//! Mailboxes as Redis Streams.
//!
//! Every read of a mailbox starts at the beginning of its stream, and acknowledging deletes. So there is no cursor or consumer
//! group that an emptied, restored or newly promoted server could contradict.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use redis::{
    AsyncConnectionConfig, Client, ConnectionInfo, FromRedisValue, IntoConnectionInfo, Pipeline, TlsMode,
    aio::MultiplexedConnection,
    sentinel::{Sentinel, SentinelNodeConnectionInfo},
};
use tokio::time::{Instant, sleep_until, timeout};
use url::Url;

use crate::{Address, Error, Mail, READ_MESSAGES, Receipt};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);
/// A large message on a slow network gets this much longer for each byte.
const TIMEOUT_PER_BYTE: Duration = Duration::from_nanos(200);
/// An idle Redis ends a blocking read only on its next tick, which is too coarse for spacing calls out. So a short
/// wait is made of looks.
const BLOCK_OVERRUN: Duration = Duration::from_millis(100);
const SHORTEST_BLOCK: Duration = Duration::from_millis(150);
const LOOK_EVERY: Duration = Duration::from_millis(2);
/// The mailbox of a worker that died is dropped after this many seconds.
const MAILBOX_SECONDS: u32 = 120;
/// Bounds the heartbeats that pile up while no coordinator leads.
const MAILBOX_MESSAGES: u32 = 20_000;
const FOLLOWERS_MESSAGES: u32 = 100;

type Entry = (String, (String, Vec<u8>));
type Streams = Vec<(String, Vec<Entry>)>;

pub enum Server {
    Single(ConnectionInfo),
    Sentinel { sentinels: Vec<ConnectionInfo>, master: String, node: SentinelNodeConnectionInfo },
}

impl Server {
    /// `redis[s]://…`, or `redis[s]+sentinel://[USER:PASSWORD@]HOST:PORT[,HOST:PORT…]/MASTER[/DB]`.
    pub fn parse(url: &str) -> Result<Self, Error> {
        let info = |url: &str| url.into_connection_info().map_err(|error| Error::Url(error.to_string()));
        let Some((scheme, rest)) = url.split_once("+sentinel://") else {
            return Ok(Self::Single(info(url)?));
        };
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (login, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let path = Url::parse(&format!("redis://master/{path}")).map_err(|error| Error::Url(error.to_string()))?;
        let (master, database) = path.path()[1..].split_once('/').unwrap_or((&path.path()[1..], ""));
        if master.is_empty() {
            return Err(Error::Url("a Sentinel URL ends in /MASTER-NAME".to_owned()));
        }
        let settings = info(&format!("redis://{login}@master/{database}"))?.redis_settings().clone();
        let mut node = SentinelNodeConnectionInfo::default().set_redis_connection_info(settings);
        if scheme == "rediss" {
            node = node.set_tls_mode(TlsMode::Secure);
        }
        let password = path.query_pairs().find(|(name, _)| name == "sentinel_password");
        let sentinel = |host| {
            let sentinel = info(&format!("{scheme}://{host}"))?;
            let Some((_, password)) = &password else { return Ok(sentinel) };
            let settings = sentinel.redis_settings().clone().set_password(password);
            Ok(sentinel.set_redis_settings(settings))
        };
        let sentinels = hosts.split(',').map(sentinel).collect::<Result<_, Error>>()?;
        Ok(Self::Sentinel { sentinels, master: master.to_owned(), node })
    }

    async fn connect(&self) -> Result<MultiplexedConnection, Error> {
        let client = match self {
            Self::Single(info) => Client::open(info.clone())?,
            Self::Sentinel { sentinels, master, node } => {
                Sentinel::build(sentinels.clone())?.async_master_for(master, Some(node)).await?
            }
        };
        let info = client.get_connection_info().clone();
        let tcp = info.tcp_settings().clone().set_nodelay(true);
        // The library's own answer timeout is shorter than a waiting read.
        let config =
            AsyncConnectionConfig::new().set_response_timeout(None).set_connection_timeout(Some(CONNECT_TIMEOUT));
        Ok(Client::open(info.set_tcp_settings(tcp))?.get_multiplexed_async_connection_with_config(&config).await?)
    }
}

pub struct Connection {
    server: Arc<Server>,
    open: Option<MultiplexedConnection>,
    /// Requests in a row that got no answer in time. Each doubles the time that the next one is given, since a
    /// read cannot know how large its answer is.
    silences: u32,
    /// The last of the followers' messages, unless the last read found none.
    overheard: Option<String>,
}

impl Connection {
    pub fn new(server: Arc<Server>) -> Self {
        Self { server, open: None, silences: 0, overheard: None }
    }

    pub async fn read(&mut self, address: Address, wait: Duration) -> Result<Mail, Error> {
        if wait >= SHORTEST_BLOCK {
            return self.read_once(address, wait - BLOCK_OVERRUN).await;
        }
        let deadline = Instant::now() + wait;
        loop {
            let mail = self.read_once(address, Duration::ZERO).await?;
            if !mail.messages.is_empty() || Instant::now() >= deadline {
                return Ok(mail);
            }
            sleep_until(deadline.min(Instant::now() + LOOK_EVERY)).await;
        }
    }

    async fn read_once(&mut self, address: Address, wait: Duration) -> Result<Mail, Error> {
        let mut commands = redis::pipe();
        commands.cmd("XREAD").arg("COUNT").arg(READ_MESSAGES);
        if !wait.is_zero() {
            // BLOCK 0 would wait for ever.
            commands.arg("BLOCK").arg(wait.as_millis().max(1) as u64);
        }
        let after = self.overheard.take();
        let start = if address == Address::Followers { after.as_deref().unwrap_or("$") } else { "0-0" };
        commands.arg("STREAMS").arg(key(address)).arg(start);
        let (streams,): (Option<Streams>,) = self.ask(&commands, wait).await?;
        let entries = streams.into_iter().flatten().flat_map(|(_, entries)| entries);
        let (ids, messages): (Vec<_>, _) = entries.map(|(id, (_, message))| (id, Bytes::from(message))).unzip();
        self.overheard = ids.last().filter(|_| address == Address::Followers).cloned();
        Ok(Mail { messages, receipt: Receipt(ids) })
    }

    pub async fn send(
        &mut self,
        messages: Vec<(Address, Bytes)>,
        acknowledge: Option<(Address, Receipt)>,
    ) -> Result<(), Error> {
        let mut commands = redis::pipe();
        // First, since a Redis at its memory limit still takes deletions.
        if let Some((address, receipt)) = acknowledge {
            commands.cmd("XDEL").arg(key(address)).arg(receipt.0).ignore();
        }
        for (address, message) in &messages {
            let key = key(*address);
            let most = if *address == Address::Followers { FOLLOWERS_MESSAGES } else { MAILBOX_MESSAGES };
            commands.cmd("XADD").arg(&key).arg(("MAXLEN", "~", most, "*", "m")).arg(&message[..]).ignore();
            if matches!(address, Address::Worker(_)) {
                commands.cmd("EXPIRE").arg(&key).arg(MAILBOX_SECONDS).ignore();
            }
        }
        let bytes: usize = messages.iter().map(|(_, message)| message.len()).sum();
        self.ask(&commands, TIMEOUT_PER_BYTE.mul_f64(bytes as f64)).await
    }

    /// Any error drops the connection, which also leaves a master that has become a replica.
    async fn ask<T: FromRedisValue>(&mut self, commands: &Pipeline, extra: Duration) -> Result<T, Error> {
        let patience = ANSWER_TIMEOUT * (1 << self.silences.min(3)) + extra;
        let request = async {
            let mut connection = match self.open.take() {
                Some(connection) => connection,
                None => self.server.connect().await?,
            };
            let answer = commands.query_async(&mut connection).await?;
            self.open = Some(connection);
            Ok(answer)
        };
        let answer = timeout(patience, request).await;
        self.silences = if answer.is_err() { self.silences + 1 } else { 0 };
        answer.unwrap_or(Err(Error::Silent))
    }
}

fn key(address: Address) -> String {
    match address {
        Address::Leader => "rowcall:leader".to_owned(),
        Address::Followers => "rowcall:followers".to_owned(),
        Address::Worker(id) => format!("rowcall:worker:{id:x}"),
    }
}
