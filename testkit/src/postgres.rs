//! A throwaway Postgres cluster, copied from a cached template because `initdb` takes seconds.
//!
//! `fsync` is off. A commit still survives `stop`, since only the server dies and not the machine.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::program::{cache_folder, find, run, throwaway_folder, try_run};
use crate::{Certificates, Process, Signal, free_port};

const USER: &str = "rowcall";
const SETTINGS: &str = "listen_addresses = '127.0.0.1'\nshared_buffers = 16MB\nfsync = off\n";

/// Postgres refuses to run as root, so root runs it with these user and group ids.
static UNPRIVILEGED: LazyLock<Option<[u32; 2]>> = LazyLock::new(|| {
    let id = |flag| run(Command::new("id").args([flag, "nobody"])).parse().expect("id prints a number");
    rustix::process::geteuid().is_root().then(|| ["-u", "-g"].map(id))
});

pub struct Postgres {
    process: Process,
    port: u16,
    tls: bool,
    programs: PathBuf,
    folder: TempDir,
}

impl Postgres {
    pub fn start() -> Self {
        Self::launch(usual_programs(), None)
    }

    /// A server on which pgvector can be created, and is not yet. It may be of another version than `start`'s.
    pub fn start_with_pgvector() -> Self {
        let apart = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/tools/off-path/pgvector/bin");
        let postgres = Self::launch(apart.canonicalize().unwrap_or_else(|_| usual_programs()), None);
        let found = postgres.query("SELECT name FROM pg_available_extensions WHERE name = 'vector'");
        assert!(!found.is_empty(), "pgvector is not installed: run scripts/test, which installs what the tests need");
        postgres
    }

    /// Takes TLS connections only.
    pub fn start_tls(certificates: &Certificates) -> Self {
        Self::launch(usual_programs(), Some(certificates))
    }

    fn launch(programs: PathBuf, certificates: Option<&Certificates>) -> Self {
        let (folder, port) = (throwaway_folder(), free_port());
        hand_over(folder.path());
        let data = folder.path().join("data");
        run(Command::new("cp").arg("-Rp").arg(template(&programs)).arg(&data));
        let write = |name: &str, contents: &[u8]| {
            fs::write(data.join(name), contents).expect("write into the data folder");
            fs::set_permissions(data.join(name), Permissions::from_mode(0o600)).expect("make a file private");
            hand_over(&data.join(name));
        };
        if let Some(certificates) = certificates {
            write("server.crt", &fs::read(certificates.certificate()).expect("read the certificate"));
            write("server.key", &fs::read(certificates.key()).expect("read the key"));
        }
        let tls = certificates.is_some();
        let host = if tls { "hostssl" } else { "host" };
        write("pg_hba.conf", format!("local all all trust\n{host} all all 127.0.0.1/32 trust\n").as_bytes());
        let sockets = folder.path().display();
        let settings = format!("{SETTINGS}port = {port}\nssl = {tls}\nunix_socket_directories = '{sockets}'\n");
        write("postgresql.auto.conf", settings.as_bytes());
        let postgres = Self { process: spawn(&programs, folder.path()), port, tls, programs, folder };
        postgres.wait_until_ready();
        postgres
    }

    /// With TLS, the URL asks the client to verify the certificate, and leaves it to find the authority.
    pub fn url(&self) -> String {
        if self.tls {
            format!("postgres://{USER}@localhost:{}/postgres?sslmode=verify-full", self.port)
        } else {
            format!("postgres://{USER}@127.0.0.1:{}/postgres", self.port)
        }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// An immediate shutdown: connections break, and the next start recovers as from a crash.
    pub fn stop(&self) {
        self.process.signal(Signal::QUIT);
        self.process.wait();
    }

    /// Stops the server if it runs, and starts it on the same port and data.
    pub fn restart(&mut self) {
        self.stop();
        self.process = spawn(&self.programs, self.folder.path());
        self.wait_until_ready();
    }

    /// The result as `psql` prints it: a line a row, `|` between columns, no header. An error panics.
    #[track_caller]
    pub fn query(&self, sql: &str) -> String {
        run(&mut self.psql(sql))
    }

    fn wait_until_ready(&self) {
        self.process.wait_until("Postgres answers", || try_run(&mut self.psql("SELECT 1")).is_ok());
    }

    fn psql(&self, sql: &str) -> Command {
        let mut psql = Command::new(self.programs.join("psql"));
        psql.args(["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--username", USER, "--dbname=postgres"]);
        psql.args(["--port", &self.port.to_string(), "--command", sql, "--host"]).arg(self.folder.path());
        psql
    }
}

impl Drop for Postgres {
    // SIGKILL would leave its shared memory behind.
    fn drop(&mut self) {
        self.stop();
    }
}

fn spawn(programs: &Path, folder: &Path) -> Process {
    Process::spawn(unprivileged(&programs.join("postgres"), folder).args(["-D", "data"]))
}

/// The data folder of a new cluster, made once for each version of Postgres.
fn template(programs: &Path) -> PathBuf {
    let version = run(Command::new(programs.join("postgres")).arg("--version"));
    let template = cache_folder().join(format!("postgres-{:08x}", crc32fast::hash(version.as_bytes())));
    let lock = File::create(template.with_extension("lock")).expect("create a lock file");
    lock.lock().expect("lock the template");
    if !template.exists() {
        let folder = throwaway_folder();
        hand_over(folder.path());
        let flags = ["--encoding=UTF8", "--locale=C", "--auth=trust", "--no-sync", "--wal-segsize=1"];
        run(unprivileged(&programs.join("initdb"), folder.path()).args(flags).args(["--username", USER, "data"]));
        fs::rename(folder.path().join("data"), &template).expect("keep the template");
    }
    template
}

/// The folder of `initdb`, so that all programs are of one version.
fn usual_programs() -> PathBuf {
    find("initdb").canonicalize().expect("resolve initdb's path").with_file_name("")
}

fn unprivileged(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env("LC_ALL", "C");
    if let Some([user, group]) = *UNPRIVILEGED {
        command.uid(user).gid(group);
    }
    command
}

fn hand_over(path: &Path) {
    if let Some([user, group]) = *UNPRIVILEGED {
        chown(path, Some(user), Some(group)).expect("give a file to Postgres's user");
    }
}
