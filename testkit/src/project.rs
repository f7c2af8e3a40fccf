//! A user's folder, with a `rowcall.toml` whose model `m` is the stand-in provider, and commands run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::program::throwaway_folder;
use crate::{Process, Provider};

pub const ADMIN_KEY: &str = "the-first-administrator-key";

pub struct Project {
    binary: PathBuf,
    folder: TempDir,
    /// Every command gets these variables.
    pub env: Vec<(String, String)>,
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ended {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A table whose row N has the id N and the text `row N`.
pub fn rows_csv(rows: usize) -> String {
    (1..=rows).fold("id,text\n".to_owned(), |table, row| table + &format!("{row},row {row}\n"))
}

impl Project {
    /// `model_settings` are further lines under `[models.m]`. `job.yaml` asks `{{text}}` of `in.csv`.
    pub fn new(binary: impl Into<PathBuf>, provider: &Provider, model_settings: &str) -> Self {
        let project = Self { binary: binary.into(), folder: throwaway_folder(), env: Vec::new() };
        let provider = format!("[providers.lab]\nkind = \"openai\"\nbase_url = \"{}\"\n", provider.url());
        let model = format!("[models.m]\nprovider = \"lab\"\nname = \"stand-in\"\n{model_settings}\n");
        project.write("rowcall.toml", provider + &model);
        project.write_job("");
        project
    }

    pub fn write_job(&self, further_lines: &str) {
        self.write("job.yaml", format!("input: in.csv\nmodel: m\nprompt: \"{{{{text}}}}\"\n{further_lines}\n"));
    }

    pub fn set_env(&mut self, name: &str, value: &str) {
        self.env.push((name.to_owned(), value.to_owned()));
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).expect("write a project's file");
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("read {name}: {error}"))
    }

    /// Replaces text in a file.
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{name} has no {old}");
        self.write(name, text.replacen(old, new, 1));
    }

    /// A CSV file's records, the header first.
    pub fn table(&self, name: &str) -> Vec<Vec<String>> {
        let text = self.read(name);
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
        reader.records().map(|record| record.expect("a CSV record").iter().map(str::to_owned).collect()).collect()
    }

    /// `line` is split at its spaces. No variable of the user's own reaches a real provider or server.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.binary);
        for (name, _) in std::env::vars() {
            if name.starts_with("ROWCALL_")
                || name.starts_with("OTEL_")
                || name.ends_with("_API_KEY")
                || name.ends_with("_BASE_URL")
            {
                command.env_remove(name);
            }
        }
        command.current_dir(self.folder.path()).args(line.split_whitespace());
        command.env("ROWCALL_DATA_DIR", self.path("data")).envs(self.env.iter().cloned());
        command
    }

    pub fn start(&self, line: &str) -> Process {
        Process::spawn(&mut self.command(line))
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Ended {
        Ended::of(&self.start(line))
    }

    /// Runs a command with `--json`, which must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).exits(0).json()
    }

    /// The id of the newest run.
    #[track_caller]
    pub fn last_run(&self) -> String {
        self.json("runs")["runs"][0]["run"].as_str().expect("a run").to_owned()
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        self.json(&format!("status {}", self.last_run()))
    }

    /// Asserts that a CSV file has the echo of each of `rows_csv`'s rows, in order.
    #[track_caller]
    pub fn assert_echoes(&self, name: &str, rows: usize) {
        let table = self.table(name);
        assert_eq!(table[0], ["id", "text", "output_response", "output_response_status"]);
        assert_eq!(table.len() - 1, rows);
        for (row, cells) in (1..).zip(&table[1..]) {
            assert_eq!(cells, &[format!("{row}"), format!("row {row}"), format!("echo: row {row}"), "ok".to_owned()]);
        }
    }
}

impl Ended {
    /// Waits for the end.
    #[track_caller]
    pub fn of(process: &Process) -> Self {
        Self { code: process.wait(), stdout: process.stdout(), stderr: process.stderr() }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "no `{words}` in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{}", self.stdout))
    }
}
