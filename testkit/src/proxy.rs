//! A TCP proxy to a loopback port, for breaking the connections between two processes that both live on.

use std::net::Ipv4Addr;
use std::sync::Arc;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::watch;

use crate::listener::Listener;

pub struct Proxy {
    listener: Listener,
    /// Any send, even of the same value, ends the connections that are open.
    blocked: Arc<watch::Sender<bool>>,
}

impl Proxy {
    pub fn start(target_port: u16) -> Self {
        Self::with(move |client| forward(client, target_port))
    }

    /// Wherever one read from the target has `old`, the client gets `new`, which is as long.
    pub fn rewriting(target_port: u16, old: &'static [u8], new: &'static [u8]) -> Self {
        Self::with(move |client| async move {
            let (mut asked, mut answered) = client.into_split();
            let (mut from, mut to) = TcpStream::connect((Ipv4Addr::LOCALHOST, target_port)).await?.into_split();
            let answers = async {
                let mut buffer = vec![0; 1 << 20];
                while let size @ 1.. = from.read(&mut buffer).await? {
                    while let Some(start) = buffer[..size].windows(old.len()).position(|bytes| bytes == old) {
                        buffer[start..][..old.len()].copy_from_slice(new);
                    }
                    answered.write_all(&buffer[..size]).await?;
                }
                Ok(0)
            };
            tokio::try_join!(tokio::io::copy(&mut asked, &mut to), answers)
        })
    }

    fn with<F: Future<Output: Send> + Send + 'static>(forward: impl Fn(TcpStream) -> F + Send + 'static) -> Self {
        let blocked = Arc::new(watch::Sender::new(false));
        let shared = blocked.clone();
        let listener = Listener::start(move |client| {
            let (mut blocked, forwarding) = (shared.subscribe(), forward(client));
            async move {
                if *blocked.borrow_and_update() {
                    return;
                }
                // Biased, so that no byte written after a cut gets through.
                tokio::select! {
                    biased;
                    _ = blocked.changed() => {}
                    _ = forwarding => {}
                }
            }
        });
        Self { listener, blocked }
    }

    pub fn port(&self) -> u16 {
        self.listener.port
    }

    /// `127.0.0.1:PORT`.
    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port())
    }

    /// Drops the open connections. New ones work.
    pub fn cut(&self) {
        self.blocked.send_modify(|_| {});
    }

    /// Drops the open connections, and each new one at once, until called with `false`.
    pub fn block(&self, blocked: bool) {
        self.blocked.send_if_modified(|current| std::mem::replace(current, blocked) != blocked);
    }
}

async fn forward(mut client: TcpStream, port: u16) -> std::io::Result<(u64, u64)> {
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
    server.set_nodelay(true)?;
    tokio::io::copy_bidirectional(&mut client, &mut server).await
}
