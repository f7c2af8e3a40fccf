//! A Redis master, its replica, and one sentinel that promotes the replica a few seconds after the master dies.

use crate::{Redis, eventually};

const MASTER_NAME: &str = "rowcall";

pub struct Sentinel {
    sentinel: Redis,
    servers: [Redis; 2],
}

impl Sentinel {
    /// Returns once a failover would succeed.
    pub fn start() -> Self {
        let master = Redis::start_with("repl-diskless-sync-delay 0", &[]);
        let port = master.port();
        let replica = Redis::start_with(&format!("replicaof 127.0.0.1 {port}"), &[]);
        // A sentinel asks for the master's replicas only every ten seconds, so the replica must be there first.
        eventually("the replica is in step", || replica.command(&["INFO", "replication"]).contains("link_status:up"));
        let settings = format!(
            "sentinel monitor {MASTER_NAME} 127.0.0.1 {port} 1\n\
             sentinel down-after-milliseconds {MASTER_NAME} 1000\n\
             sentinel failover-timeout {MASTER_NAME} 5000"
        );
        let sentinel = Redis::start_with(&settings, &["--sentinel"]);
        eventually("the sentinel knows the replica", || {
            sentinel.command(&["SENTINEL", "REPLICAS", MASTER_NAME]).contains("master-link-status\nok")
        });
        Self { sentinel, servers: [master, replica] }
    }

    /// The sentinel's `127.0.0.1:PORT`.
    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.sentinel.port())
    }

    pub fn master_name(&self) -> &'static str {
        MASTER_NAME
    }

    /// The server that the sentinel names as master now.
    pub fn master(&self) -> &Redis {
        let address = self.sentinel.command(&["SENTINEL", "GET-MASTER-ADDR-BY-NAME", MASTER_NAME]);
        let named = |server: &&Redis| address == format!("127.0.0.1\n{}", server.port());
        self.servers.iter().find(named).expect("the sentinel names one of its two servers")
    }

    /// SIGKILL. Does not wait for the failover.
    pub fn kill_master(&self) {
        self.master().kill();
    }
}
