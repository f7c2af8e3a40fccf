//! A TCP proxy to a loopback port, for breaking the connections between two processes that both live on.

use std::net::Ipv4Addr;
use std::sync::Arc;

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
        let blocked = Arc::new(watch::Sender::new(false));
        let shared = blocked.clone();
        let listener = Listener::start(move |client| {
            let mut blocked = shared.subscribe();
            async move {
                if *blocked.borrow_and_update() {
                    return;
                }
                // Biased, so that no byte written after a cut gets through.
                tokio::select! {
                    biased;
                    _ = blocked.changed() => {}
                    _ = forward(client, target_port) => {}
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
