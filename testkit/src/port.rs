//! Loopback ports that stay free until they are used, and while their server is down.
//!
//! A port found by binding port 0 can be taken by any outgoing connection once it is released. These lie below the
//! kernel's range for such connections, and a file lock gives each block of them to one test process.

use std::fs::File;
use std::net::Ipv4Addr;
use std::ops::Range;
use std::sync::Mutex;

use tokio::net::TcpSocket;

use crate::program::cache_folder;

const PORTS: Range<u16> = 20_000..32_000;
const BLOCK: u16 = 100;

struct Reserved {
    unused: Range<u16>,
    locks: Vec<File>,
}

static RESERVED: Mutex<Reserved> = Mutex::new(Reserved { unused: 0..0, locks: Vec::new() });

/// A port of 127.0.0.1 that nothing listens on and that no other test is given.
pub fn free_port() -> u16 {
    let mut reserved = RESERVED.lock().expect("an earlier search for a port panicked");
    loop {
        if let Some(port) = reserved.unused.find(|&port| can_bind(port)) {
            return port;
        }
        let (first, lock) = PORTS.step_by(BLOCK.into()).find_map(lock_block).expect("every test port is taken");
        reserved.unused = first..first + BLOCK;
        reserved.locks.push(lock);
    }
}

fn lock_block(first: u16) -> Option<(u16, File)> {
    let lock = File::create(cache_folder().join(format!("ports-{first}.lock"))).expect("create a lock file");
    lock.try_lock().ok().map(|()| (first, lock))
}

// Never listens: a child that another thread forks just now would keep the listener, and the port, until its exec.
fn can_bind(port: u16) -> bool {
    let socket = TcpSocket::new_v4().expect("open a socket");
    socket.set_reuseaddr(true).expect("set SO_REUSEADDR");
    socket.bind((Ipv4Addr::LOCALHOST, port).into()).is_ok()
}
