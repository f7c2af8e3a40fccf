//! A real OTLP receiver: that of the OpenTelemetry Collector, inside the viewer otel-tui. The viewer has no API, so a
//! tap in front of its HTTP port keeps what it has accepted.

use std::net::TcpStream;
use std::process::Command;
use std::sync::{Arc, Mutex};

use crate::outside::{Response, Server};
use crate::program::find;
use crate::{Process, free_port, http, python};

/// Becomes the program, on a terminal whose output a child copies to the standard output.
const ON_A_TERMINAL: &str = "
import fcntl, os, pty, struct, sys, termios
outer, inner = pty.openpty()
fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack('4H', 50, 240, 0, 0))
if os.fork() == 0:
    os.close(inner)
    try:
        while os.write(1, os.read(outer, 65536)):
            pass
    finally:
        os._exit(0)
os.setsid()
fcntl.ioctl(inner, termios.TIOCSCTTY, 0)
for stream in (0, 1):
    os.dup2(inner, stream)
os.execv(sys.argv[1], sys.argv[1:])
";

/// Each with its path.
type Bodies = Vec<(String, Vec<u8>)>;

pub struct Collector {
    process: Process,
    tap: Server,
    grpc_port: u16,
    accepted: Arc<Mutex<Bodies>>,
}

impl Collector {
    pub fn start() -> Self {
        let (http_port, grpc_port) = (free_port(), free_port());
        let mut command = Command::new(python());
        command.args(["-c", ON_A_TERMINAL]).arg(find("otel-tui")).env("TERM", "xterm");
        command.args(["--host=127.0.0.1", "--disable-internal-metrics"]);
        let process = Process::spawn(command.args([format!("--http={http_port}"), format!("--grpc={grpc_port}")]));
        for port in [http_port, grpc_port] {
            process.wait_until("the collector listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        }
        let accepted = Arc::<Mutex<Bodies>>::default();
        let kept = accepted.clone();
        let tap = Server::start(move |request| {
            let kind = format!("content-type: {}", request.header("content-type").unwrap_or_default());
            let reply = http::request(http_port, &format!("POST {}", request.target), &[&kind], &request.body);
            let reply = reply.expect("the collector's reply");
            if reply.status == 200 {
                kept.lock().expect("the tap's lock").push((request.target.clone(), request.body.clone()));
            }
            Response::bytes(reply.status, "application/x-protobuf", reply.bytes())
        });
        Self { process, tap, grpc_port, accepted }
    }

    pub fn http_url(&self) -> String {
        self.tap.url()
    }

    /// What comes here shows only on the `screen`.
    pub fn grpc_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.grpc_port)
    }

    /// The requests for `traces` or `metrics` that it has accepted over HTTP.
    pub fn accepted(&self, signal: &str) -> Vec<Vec<u8>> {
        let all = self.accepted.lock().expect("the tap's lock");
        all.iter().filter(|(path, _)| *path == format!("/v1/{signal}")).map(|(_, body)| body.clone()).collect()
    }

    /// All that the viewer has drawn.
    pub fn screen(&self) -> String {
        self.process.stdout()
    }
}
