//! A throwaway S3 service: SeaweedFS with one bucket, which checks signatures.

use std::fs;
use std::io::Read;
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
    /// No flag moves these into the folder.
    sockets: Vec<String>,
    _folder: TempDir,
}

impl Seaweed {
    /// Returns once the bucket takes objects. That is after some 18 seconds, as a new master waits 15 for its volumes.
    pub fn start() -> Self {
        let (folder, master_port, s3_port, filer_port) = (throwaway_folder(), free_port(), free_port(), free_port());
        let keys = json!({"accessKey": KEY_ID, "secretKey": SECRET});
        let identities = json!({"identities": [{"name": "test", "credentials": [keys], "actions": ["Admin"]}]});
        fs::write(folder.path().join("s3.json"), identities.to_string()).expect("write s3.json");
        let mut server = Command::new(find("weed"));
        server.current_dir(&folder).env_clear().env("HOME", folder.path()).env("TMPDIR", folder.path());
        server.args(["server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]);
        server.args(["-master.volumeSizeLimitMB=1024", "-volume.max=32", "-volume.minFreeSpace=10MiB"]);
        server.args(["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"]);
        server.args(["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]);
        let mut sockets = Vec::new();
        for (part, port) in [("master", master_port), ("volume", free_port()), ("filer", filer_port), ("s3", s3_port)] {
            let grpc = free_port();
            server.args([format!("-{part}.port={port}"), format!("-{part}.port.grpc={grpc}")]);
            sockets.push(format!("/tmp/seaweedfs-{part}-grpc-{grpc}.sock"));
        }
        let seaweed = Self { process: Process::spawn(&mut server), s3_port, filer_port, sockets, _folder: folder };
        // Twice, because a new master may hand out one place before its wait begins.
        let assign = format!("/dir/assign?collection={BUCKET}");
        for _ in 0..2 {
            let assigns = || matches!(http(master_port, "GET", &assign, ""), Some((200, _)));
            seaweed.process.wait_until("the master hands out places", assigns);
        }
        // A bucket is a folder of the filer's, and storing a file in it shows that a volume is ready too.
        let probe = format!("/buckets/{BUCKET}/probe");
        seaweed
            .process
            .wait_until("SeaweedFS stores a file", || matches!(http(filer_port, "PUT", &probe, "x"), Some((201, _))));
        assert!(matches!(http(filer_port, "DELETE", &probe, ""), Some((204, _))), "delete the probe");
        seaweed.process.wait_until("S3 asks for a key", || {
            matches!(http(s3_port, "GET", &format!("/{BUCKET}"), ""), Some((403, _)))
        });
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
        let path = escaped.collect::<String>() + "/?limit=1000000";
        let (status, body) = http(self.filer_port, "GET", &path, "").expect("a reply from the filer");
        if status == 404 {
            return 0;
        }
        assert_eq!(status, 200, "list {folder}");
        let listing = serde_json::Deserializer::from_reader(body).into_iter::<Value>().next();
        let listing = listing.and_then(Result::ok).expect("a listing in JSON");
        let count = |entry: &Value| match entry["Mode"].as_u64().expect("a mode") & IS_FOLDER {
            0 => 1,
            _ => self.objects_in(entry["FullPath"].as_str().expect("a path")),
        };
        listing["Entries"].as_array().into_iter().flatten().map(count).sum()
    }
}

impl Drop for Seaweed {
    fn drop(&mut self) {
        for socket in &self.sockets {
            fs::remove_file(socket).ok();
        }
    }
}

/// The status and the unread body. Reading that to its end can take ten seconds, as the server is slow to hang up.
fn http(port: u16, method: &str, path: &str, body: &str) -> Option<(u16, impl Read + use<>)> {
    let reply =
        crate::http::request(port, &format!("{method} {path}"), &["accept: application/json"], body.as_bytes())?;
    Some((reply.status, reply.body))
}
