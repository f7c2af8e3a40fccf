//! Accepting loopback connections, on the caller's runtime or on a thread that ends with its owner.

use std::net::Ipv4Addr;
use std::thread::JoinHandle;

use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::oneshot;
use tokio::task::JoinSet;

/// Thousands of calls connect at once, and one that finds the backlog full waits a whole second.
const BACKLOG: u32 = 4096;

/// Listens on any free port of 127.0.0.1. Needs a runtime.
pub fn listen() -> (TcpListener, u16) {
    let socket = TcpSocket::new_v4().expect("open a socket");
    socket.bind((Ipv4Addr::LOCALHOST, 0).into()).expect("bind a loopback port");
    let port = socket.local_addr().expect("read a socket's address").port();
    (socket.listen(BACKLOG).expect("listen on a loopback port"), port)
}

/// Runs `serve` for each connection. Dropping the future closes them all.
pub async fn accept_each<F>(listener: TcpListener, serve: impl Fn(TcpStream) -> F)
where
    F: Future<Output = ()> + Send + 'static,
{
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => {
                let (stream, _) = accepted.expect("accept a connection");
                if stream.set_nodelay(true).is_ok() {
                    connections.spawn(serve(stream));
                }
            }
            Some(_) = connections.join_next() => {}
        }
    }
}

/// `accept_each` on a thread of its own. Once it is dropped, the port and every connection are closed.
pub(crate) struct Listener {
    pub(crate) port: u16,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Listener {
    pub(crate) fn start<F>(serve: impl Fn(TcpStream) -> F + Send + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("start a runtime");
        let (listener, port) = {
            let _entered = runtime.enter();
            listen()
        };
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::spawn(move || {
            runtime.block_on(async {
                tokio::select! {
                    () = accept_each(listener, serve) => {}
                    _ = stopped => {}
                }
            });
        });
        Self { port, running: Some((stop, thread)) }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            assert!(thread.join().is_ok() || std::thread::panicking(), "the listener's thread panicked");
        }
    }
}
