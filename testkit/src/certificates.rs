//! A throwaway certificate authority, and a server certificate from it for `localhost` and 127.0.0.1, as PEM files.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::program::{find, run, throwaway_folder};

const CONFIG: &str = "\
[req]
distinguished_name = name
[name]
[ca]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
subjectKeyIdentifier = hash
[server]
basicConstraints = critical, CA:FALSE
extendedKeyUsage = serverAuth
subjectAltName = DNS:localhost, IP:127.0.0.1
authorityKeyIdentifier = keyid
";

const NEW_KEY: &str = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -pkeyopt ec_param_enc:named_curve -nodes";

pub struct Certificates {
    folder: TempDir,
}

impl Certificates {
    pub fn generate() -> Self {
        let folder = throwaway_folder();
        std::fs::write(folder.path().join("config"), CONFIG).expect("write openssl's configuration");
        let openssl = |line: &str| run(Command::new(find("openssl")).args(line.split(' ')).current_dir(&folder));
        let request = format!("req -config config -sha256 {NEW_KEY}");
        openssl(&format!("{request} -x509 -extensions ca -subj /CN=rowcall-test-ca -keyout ca.key -out ca.pem"));
        openssl(&format!("{request} -subj /CN=localhost -keyout server.key -out server.csr"));
        openssl(
            "x509 -req -sha256 -in server.csr -CA ca.pem -CAkey ca.key -set_serial 2 \
             -extfile config -extensions server -out server.pem",
        );
        Self { folder }
    }

    /// The authority's certificate, for a client's `SSL_CERT_FILE`.
    pub fn ca(&self) -> PathBuf {
        self.folder.path().join("ca.pem")
    }

    pub fn certificate(&self) -> PathBuf {
        self.folder.path().join("server.pem")
    }

    /// The server's key, in PKCS #8.
    pub fn key(&self) -> PathBuf {
        self.folder.path().join("server.key")
    }
}
