//! A child process that cannot outlive its test, and that shows its standard error when the test fails.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use tempfile::TempDir;

use crate::eventually;
use crate::program::throwaway_folder;

const LINES_SHOWN: usize = 60;

pub struct Process {
    name: String,
    child: Mutex<Child>,
    // Files, because a child blocks on a pipe that nobody reads.
    output: TempDir,
}

impl Process {
    /// Starts `command` with an empty standard input.
    pub fn spawn(command: &mut Command) -> Self {
        let words: Vec<_> = [command.get_program()].into_iter().chain(command.get_args()).collect();
        let name = words.join(" ".as_ref()).to_string_lossy().into_owned();
        let output = throwaway_folder();
        let capture = |stream| File::create(output.path().join(stream)).expect("create a file for a child's output");
        command.stdin(Stdio::null()).stdout(capture("stdout")).stderr(capture("stderr"));
        let child = command.spawn().unwrap_or_else(|error| panic!("start {name}: {error}"));
        Self { name, child: Mutex::new(child), output }
    }

    pub fn id(&self) -> u32 {
        self.child().id()
    }

    /// Does nothing once the process has ended, as its id may then be another's.
    pub fn signal(&self, signal: Signal) {
        let mut child = self.child();
        if matches!(child.try_wait(), Ok(None)) {
            kill_process(Pid::from_child(&child), signal).expect("signal a child");
        }
    }

    /// SIGKILL. Returns when the process is gone.
    pub fn kill(&self) {
        self.signal(Signal::KILL);
        self.child().wait().expect("wait for a child");
    }

    /// SIGINT, as from Ctrl-C.
    pub fn interrupt(&self) {
        self.signal(Signal::INT);
    }

    pub fn terminate(&self) {
        self.signal(Signal::TERM);
    }

    /// Returns once all its threads have stopped, which is later than the signal.
    pub fn freeze(&self) {
        self.signal(Signal::STOP);
        let options = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        // This fails only for a process that has been reaped.
        waitid(WaitId::Pid(Pid::from_child(&self.child())), options).ok();
    }

    pub fn thaw(&self) {
        self.signal(Signal::CONT);
    }

    pub fn is_running(&self) -> bool {
        self.status().is_none()
    }

    /// Waits for the end and gives the exit code; after a fatal signal, 128 plus its number, as a shell does.
    #[track_caller]
    pub fn wait(&self) -> i32 {
        eventually(&format!("the end of {}", self.name), || !self.is_running());
        let status = self.status().expect("the process has ended");
        status.code().or(status.signal().map(|signal| 128 + signal)).expect("an exit code or a signal")
    }

    /// Like `eventually`, but fails at once if the process ends first.
    #[track_caller]
    pub fn wait_until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        eventually(what, || {
            let running = self.is_running();
            let held = holds();
            assert!(held || running, "{} ended before: {what}\n{}", self.name, self.stdout());
            held
        });
    }

    /// All that was written so far.
    pub fn stdout(&self) -> String {
        self.captured("stdout")
    }

    /// All that was written so far.
    pub fn stderr(&self) -> String {
        self.captured("stderr")
    }

    fn captured(&self, stream: &str) -> String {
        let bytes = fs::read(self.output.path().join(stream)).expect("read a child's output");
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn status(&self) -> Option<ExitStatus> {
        self.child().try_wait().expect("ask for a child's status")
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.child.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let stderr = self.stderr();
            let lines: Vec<_> = stderr.lines().collect();
            if !lines.is_empty() {
                let last = &lines[lines.len().saturating_sub(LINES_SHOWN)..];
                eprintln!("--- standard error of {} ---\n{}", self.name, last.join("\n"));
            }
        }
    }
}
