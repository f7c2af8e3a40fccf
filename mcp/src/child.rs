//! A server's process and all that it starts, in a process group of their own, which Ctrl-C does not reach.
//!
//! The group's leader is a guard: a shell that waits on a pipe from Rowcall, and ends the group when that closes. So
//! the group ends when a `Child` is dropped, and also when Rowcall is killed outright.

use std::collections::BTreeMap;
use std::io;
use std::path::{self, Path};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::environment;

const GUARD: &str = "trap '' HUP TERM; read -r line; kill -s TERM 0; sleep 1; kill -s KILL 0";
/// How long a server has for each step of its ending.
const GRACE: Duration = Duration::from_secs(1);
const STDERR_BYTES_KEPT: usize = 2_000;

pub(crate) struct Child {
    _watcher: JoinSet<()>,
    // Never waited for, so that the group's id cannot pass to another process while it is signalled.
    _guard: tokio::process::Child,
    group: Pid,
    seen: watch::Receiver<Seen>,
}

#[derive(Default)]
struct Seen {
    stderr: Vec<u8>,
    /// Set once `stderr` is complete.
    status: Option<ExitStatus>,
}

impl Child {
    pub fn start(
        command: &[String],
        env: &BTreeMap<String, String>,
        folder: &Path,
    ) -> io::Result<(Self, ChildStdout, ChildStdin)> {
        let (program, arguments) = command.split_first().ok_or_else(|| io::Error::other("the command is empty"))?;
        let named = |what: &str, error: io::Error| io::Error::other(format!("{what}: {error}"));
        let folder = path::absolute(folder.join("."))?;
        folder.metadata().map_err(|error| named(&folder.to_string_lossy(), error))?;

        let guard = (bare("/bin/sh".as_ref()).args(["-c", GUARD]).process_group(0))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| named("/bin/sh", error))?;
        let group = guard.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        let group = group.ok_or_else(|| io::Error::other("/bin/sh has no process id"))?;

        // Which folder a relative program is looked up in otherwise depends on the platform.
        let path = if program.contains('/') { folder.join(program) } else { program.into() };
        let mut process = (bare(&path).args(arguments).envs(env).current_dir(folder))
            .process_group(group.as_raw_pid())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| named(program, error))?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (process.stdin.take(), process.stdout.take(), process.stderr.take())
        else {
            return Err(io::Error::other("the command has no standard streams"));
        };
        let (sender, seen) = watch::channel(Seen::default());
        let mut watcher = JoinSet::new();
        watcher.spawn(watch_over(process, group, stderr, sender));
        Ok((Self { _watcher: watcher, _guard: guard, group, seen }, stdout, stdin))
    }

    /// How the process ended, if it has, and the end of its standard error: words to append to a reason.
    pub async fn last_words(&self) -> String {
        self.ends().await;
        let seen = self.seen.borrow();
        let status = seen.status.map(|status| format!(" ({status})")).unwrap_or_default();
        let stderr = String::from_utf8_lossy(&seen.stderr);
        // The cut may have gone through a secret, whose rest could not be recognised.
        let is_cut = seen.stderr.len() == STDERR_BYTES_KEPT;
        let stderr = if is_cut { stderr.trim_start_matches(|letter: char| !letter.is_whitespace()) } else { &stderr };
        match stderr.trim() {
            "" => status,
            stderr => format!("{status}; its standard error ends: {stderr}"),
        }
    }

    /// For after its standard input was closed, which is the protocol's request to end.
    pub async fn stop(&self) {
        for signal in [Signal::TERM, Signal::KILL] {
            if self.ends().await {
                return;
            }
            kill_process_group(self.group, signal).ok();
        }
        self.ends().await;
    }

    async fn ends(&self) -> bool {
        timeout(GRACE, self.seen.clone().wait_for(|seen| seen.status.is_some())).await.is_ok()
    }
}

fn bare(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(environment::inherited()).stdin(Stdio::piped());
    command
}

async fn watch_over(
    mut process: tokio::process::Child,
    group: Pid,
    mut stderr: ChildStderr,
    seen: watch::Sender<Seen>,
) {
    let drain = async {
        let mut buffer = vec![0; 8192];
        while let Ok(count @ 1..) = stderr.read(&mut buffer).await {
            seen.send_modify(|seen| {
                seen.stderr.extend(&buffer[..count]);
                seen.stderr.drain(..seen.stderr.len().saturating_sub(STDERR_BYTES_KEPT));
            });
        }
    };
    let end = async {
        let status = process.wait().await;
        // What it left running would hold its pipes open, and callers would wait for answers that cannot come.
        kill_process_group(group, Signal::KILL).ok();
        status.ok()
    };
    let ((), status) = tokio::join!(drain, end);
    seen.send_modify(|seen| seen.status = status);
}
