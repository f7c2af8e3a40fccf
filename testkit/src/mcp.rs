//! Real MCP servers: the reference servers from npm, which have the handshake, and `mcp-servers/notes.py` on the
//! Python SDK, which speaks 2026-07-28. That file describes its tools.

use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::program::find;
use crate::{Process, free_port, python};

/// The command of server-everything over stdio.
pub fn everything() -> Vec<String> {
    reference("server-everything", "stdio")
}

/// The command of server-filesystem, which may use `folder`.
pub fn filesystem(folder: &Path) -> Vec<String> {
    reference("server-filesystem", &word(folder))
}

/// The command of notes.py over stdio.
pub fn notes() -> Vec<String> {
    vec![word(&python()), word(&installed("notes.py"))]
}

/// A server of streamable HTTP.
pub struct HttpServer {
    process: Process,
    command: Command,
    port: u16,
}

impl HttpServer {
    pub fn everything() -> Self {
        let mut words = reference("server-everything", "streamableHttp");
        words.insert(1, format!("--require={}", word(&installed("loopback.cjs"))));
        Self::start(&words, None)
    }

    pub fn notes() -> Self {
        Self::start(&notes(), None)
    }

    /// Answers 401 to a request without this bearer token.
    pub fn notes_with_key(key: &str) -> Self {
        Self::start(&notes(), Some(key))
    }

    fn start(words: &[String], key: Option<&str>) -> Self {
        let (mut command, port) = (Command::new(&words[0]), free_port());
        // server-everything has a tool that tells its environment.
        command.args(&words[1..]).env_clear().env("PORT", port.to_string()).envs(key.map(|key| ("KEY", key)));
        let server = Self { process: Process::spawn(&mut command), command, port };
        server.wait_until_ready();
        server
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/mcp", self.port)
    }

    /// SIGKILL.
    pub fn kill(&self) {
        self.process.kill();
    }

    /// Kills the server if it runs, and starts it on the same port without its sessions.
    pub fn restart(&mut self) {
        self.kill();
        self.process = Process::spawn(&mut self.command);
        self.wait_until_ready();
    }

    /// Its standard output since it last started.
    pub fn log(&self) -> String {
        self.process.stdout()
    }

    fn wait_until_ready(&self) {
        self.process.wait_until("the MCP server listens", || TcpStream::connect(("127.0.0.1", self.port)).is_ok());
    }
}

fn reference(package: &str, argument: &str) -> Vec<String> {
    let script = installed(&format!("node_modules/@modelcontextprotocol/{package}/dist/index.js"));
    vec![word(&find("node")), word(&script), argument.to_owned()]
}

fn installed(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("mcp-servers").join(path);
    assert!(path.exists(), "{} is missing: run scripts/test, which installs what the tests need", path.display());
    path
}

fn word(path: &Path) -> String {
    path.to_str().expect("a path in UTF-8").to_owned()
}
