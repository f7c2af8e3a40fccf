//! A throwaway S3 service: SeaweedFS with one bucket, which checks signatures.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::program::{find, throwaway_folder};
use crate::{Process, free_port};

const BUCKET: &str = "rowcall";
const KEY_ID: &str = "test-key-id";
const SECRET: &str = "test-secret";
/// A folder's listing has a mode with this bit, as in Go.
const IS_FOLDER: u64 = 1 << 31;

pub struct Seaweed {
    process: Process,
    s3_port: u16,
    filer_port: u16,
    _folder: TempDir,
}

impl Seaweed {
    /// Returns once the bucket takes objects.
    pub fn start() -> Self {
        let (folder, s3_port, filer_port) = (throwaway_folder(), free_port(), free_port());
        let keys = json!({"accessKey": KEY_ID, "secretKey": SECRET});
        let identities = json!({"identities": [{"name": "test", "credentials": [keys], "actions": ["Admin"]}]});
        fs::write(folder.path().join("s3.json"), identities.to_string()).expect("write s3.json");
        let mut server = Command::new(find("weed"));
        server.current_dir(&folder).env_clear().env("HOME", folder.path()).env("TMPDIR", folder.path());
        server.args(["server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]);
        server.args(["-master.volumeSizeLimitMB=1024", "-volume.max=32", "-volume.minFreeSpace=10MiB"]);
        server.args(["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"]);
        server.args(["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]);
        for (part, port) in [("master", free_port()), ("volume", free_port()), ("filer", filer_port), ("s3", s3_port)] {
            server.args([format!("-{part}.port={port}"), format!("-{part}.port.grpc={}", free_port())]);
        }
        let seaweed = Self { process: Process::spawn(&mut server), s3_port, filer_port, _folder: folder };
        // A bucket is a folder of the filer's, and storing a file in it shows that a volume is ready too.
        let probe = format!("/buckets/{BUCKET}/probe");
        seaweed.process.wait_until("SeaweedFS stores a file", || http(filer_port, "PUT", &probe, "x").0 == 201);
        assert_eq!(http(filer_port, "DELETE", &probe, "").0, 204, "delete the probe");
        seaweed.process.wait_until("S3 asks for a key", || http(s3_port, "GET", &format!("/{BUCKET}"), "").0 == 403);
        seaweed
    }

    pub fn url(&self) -> String {
        format!("s3://{BUCKET}/files")
    }

    /// What `AmazonS3Builder::from_env` of the crate object_store needs.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        vec![
            ("AWS_ENDPOINT", format!("http://127.0.0.1:{}", self.s3_port)),
            ("AWS_ALLOW_HTTP", "true".into()),
            ("AWS_ACCESS_KEY_ID", KEY_ID.into()),
            ("AWS_SECRET_ACCESS_KEY", SECRET.into()),
            ("AWS_REGION", "us-east-1".into()),
        ]
    }

    /// How many objects are under `url`.
    pub fn objects(&self) -> usize {
        self.objects_in(&format!("/buckets/{BUCKET}/files"))
    }

    fn objects_in(&self, folder: &str) -> usize {
        let escaped = folder.bytes().map(|byte| if byte == b'/' { "/".into() } else { format!("%{byte:02X}") });
        let (status, body) = http(self.filer_port, "GET", &(escaped.collect::<String>() + "/?limit=1000000"), "");
        if status == 404 {
            return 0;
        }
        let listing: Value = serde_json::from_str(&body).unwrap_or_else(|_| panic!("list {folder}: {status} {body}"));
        let count = |entry: &Value| match entry["Mode"].as_u64().expect("a mode") & IS_FOLDER {
            0 => 1,
            _ => self.objects_in(entry["FullPath"].as_str().expect("a path")),
        };
        listing["Entries"].as_array().into_iter().flatten().map(count).sum()
    }
}

/// The status, which is 0 if there was no reply, and the body.
fn http(port: u16, method: &str, path: &str, body: &str) -> (u16, String) {
    let exchange = || {
        let mut stream = TcpStream::connect(("127.0.0.1", port)).ok()?;
        let headers = format!("host: 127.0.0.1\r\naccept: application/json\r\ncontent-length: {}", body.len());
        write!(stream, "{method} {path} HTTP/1.0\r\n{headers}\r\n\r\n{body}").ok()?;
        let mut reply = String::new();
        stream.read_to_string(&mut reply).ok()?;
        Some((reply.get(9..12)?.parse().ok()?, reply.split_once("\r\n\r\n")?.1.to_owned()))
    };
    exchange().unwrap_or_default()
}
