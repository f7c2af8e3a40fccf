//! A throwaway Redis or Valkey server. It writes to disk only on `save`, so a test decides what a restart finds.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::program::{find, run, throwaway_folder, try_run};
use crate::{Certificates, Process, free_port};

const PASSWORD: &str = "test-password";

pub struct Redis {
    process: Process,
    server: Command,
    port: u16,
    tls: bool,
    folder: TempDir,
}

impl Redis {
    pub fn start() -> Self {
        Self::start_with("", &[])
    }

    pub fn start_valkey() -> Self {
        Self::launch("valkey-server", None, "", &[])
    }

    /// Takes TLS connections only, and wants the password that `url` holds.
    pub fn start_tls(certificates: &Certificates) -> Self {
        Self::launch("redis-server", Some(certificates), "", &[])
    }

    pub(crate) fn start_with(settings: &str, flags: &[&str]) -> Self {
        Self::launch("redis-server", None, settings, flags)
    }

    fn launch(program: &str, certificates: Option<&Certificates>, settings: &str, flags: &[&str]) -> Self {
        let (folder, port) = (throwaway_folder(), free_port());
        let listen = match certificates {
            None => format!("port {port}"),
            Some(certificates) => {
                for (from, to) in [
                    (certificates.ca(), "ca.pem"),
                    (certificates.certificate(), "server.pem"),
                    (certificates.key(), "server.key"),
                ] {
                    fs::copy(from, folder.path().join(to)).expect("copy a certificate");
                }
                format!(
                    "port 0\ntls-port {port}\ntls-cert-file server.pem\ntls-key-file server.key\n\
                     tls-auth-clients no\nrequirepass {PASSWORD}"
                )
            }
        };
        let config = folder.path().join("redis.conf");
        fs::write(&config, format!("bind 127.0.0.1\nsave \"\"\n{listen}\n{settings}\n")).expect("write redis.conf");
        let mut server = Command::new(find(program));
        server.arg(config).args(flags).current_dir(&folder);
        let redis = Self { process: Process::spawn(&mut server), server, port, tls: certificates.is_some(), folder };
        redis.wait_until_ready();
        redis
    }

    pub fn url(&self) -> String {
        if self.tls {
            format!("rediss://:{PASSWORD}@localhost:{}", self.port)
        } else {
            format!("redis://127.0.0.1:{}", self.port)
        }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// SIGKILL.
    pub fn kill(&self) {
        self.process.kill();
    }

    /// Kills the server if it runs, and starts it on the same port with whatever it last saved.
    pub fn restart(&mut self) {
        self.kill();
        self.process = Process::spawn(&mut self.server);
        self.wait_until_ready();
    }

    /// Empties the server's memory, and leaves its connections open.
    pub fn flush(&self) {
        self.command(&["FLUSHALL"]);
    }

    pub fn save(&self) {
        self.command(&["SAVE"]);
    }

    /// The reply as `redis-cli` prints it, one value a line. An error reply panics.
    #[track_caller]
    pub fn command(&self, words: &[&str]) -> String {
        run(self.client().args(words))
    }

    fn wait_until_ready(&self) {
        let answers = || try_run(self.client().arg("PING")).is_ok_and(|reply| reply == "PONG");
        self.process.wait_until("Redis answers", answers);
    }

    fn client(&self) -> Command {
        let mut client = Command::new(find("redis-cli"));
        client.args(["-e", "--raw", "-h", "127.0.0.1", "-p", &self.port.to_string()]).env_remove("REDISCLI_AUTH");
        if self.tls {
            client.args(["--tls", "--cacert"]).arg(self.folder.path().join("ca.pem")).env("REDISCLI_AUTH", PASSWORD);
        }
        client
    }
}
