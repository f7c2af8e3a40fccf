//! One plain HTTP request to a loopback port.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

pub struct Reply {
    pub status: u16,
    /// In lower case.
    pub head: String,
    /// Unread, since some servers are slow to hang up.
    pub body: BufReader<TcpStream>,
}

impl Reply {
    pub fn bytes(mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.body.read_to_end(&mut bytes).expect("read a reply");
        bytes
    }

    pub fn text(self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }
}

/// `line` is the method and the path. `None` if nothing answers.
pub fn request(port: u16, line: &str, headers: &[&str], body: &[u8]) -> Option<Reply> {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).ok()?;
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    let head = format!("{line} HTTP/1.0\r\nhost: 127.0.0.1\r\n{headers}content-length: {}\r\n\r\n", body.len());
    stream.write_all(&[head.as_bytes(), body].concat()).ok()?;
    let mut body = BufReader::new(stream);
    let head: Vec<_> = body.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    Some(Reply { status: head.first()?.get(9..12)?.parse().ok()?, head: head.join("\n").to_lowercase(), body })
}

#[track_caller]
pub fn get(port: u16, path: &str) -> Reply {
    request(port, &format!("GET {path}"), &[], b"").expect("a reply")
}
