//! What users type.

mod saved;
mod servers;

use std::{path::PathBuf, time::Duration};

use clap::{Parser, Subcommand, ValueEnum};
use rowcall_core::credits::Credits;
use rowcall_tables::Format;

pub use self::{
    saved::{Preset, VectorStore, Visibility, Workflow},
    servers::{DEFAULT_SLOTS, Listen, LogFormat, Server},
};

/// Runs an LLM prompt, an agent or a workflow for every row of a dataset.
///
/// Exit status: 0 no row failed; 1 finished with failed rows; 2 refused before anything was spent; 3 paused,
/// cancelled or timed out.
#[derive(Parser)]
#[command(name = "rowcall", version)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Everywhere")]
pub struct Global {
    /// Providers, models and tools [default: rowcall.toml here, or beside the file that is run]
    #[arg(long, global = true, env = "ROWCALL_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Where runs are kept [default: the platform's data folder]
    #[arg(long, global = true, env = "ROWCALL_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// Write one JSON object to standard output, and nothing else
    #[arg(long, global = true)]
    pub json: bool,
    /// Use this server, with the key in ROWCALL_TOKEN, instead of running embedded
    #[arg(long, global = true, env = "ROWCALL_SERVER", value_name = "URL")]
    pub server: Option<String>,
    /// Trust this certificate authority too, for an https:// server
    #[arg(long, global = true, env = "ROWCALL_TLS_CA", value_name = "FILE")]
    pub tls_ca: Option<PathBuf>,
    /// Act in this space [default: the key's own]
    #[arg(long, global = true, env = "ROWCALL_SPACE", value_name = "NAME")]
    pub space: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a prompt or a workflow, show its progress and write the output. The same command again goes on where it was
    Run(Box<Run>),
    /// Say what `run` would buy and cost with the same arguments. It calls no model
    Estimate(Box<Run>),
    /// List runs, newest first
    Runs {
        #[arg(long, default_value_t = 100, value_name = "N")]
        limit: usize,
    },
    /// Show a run, and what it waits for
    Status { run: String },
    /// Show a run's progress until it stops, and a single agent's steps as they come
    Watch { run: String },
    /// Write a run's output as it stands
    Export {
        run: String,
        #[command(flatten)]
        output: Output,
        #[command(flatten)]
        saved: Saved,
    },
    /// Show the model calls and tool calls that were made for one row
    Trace {
        run: String,
        /// From 1
        #[arg(value_parser = clap::value_parser!(i64).range(1..))]
        row: i64,
    },
    /// Start no more calls; those in flight finish
    Pause { run: String },
    /// Go on with a paused run
    Resume {
        run: String,
        /// The run's new total, in credits
        #[arg(long, value_name = "N")]
        budget: Option<Credits>,
        #[command(flatten)]
        attend: Attend,
    },
    /// Stop a run; its finished rows stay
    Cancel { run: String },
    /// Try a run's failed rows again
    Retry {
        run: String,
        #[command(flatten)]
        attend: Attend,
    },
    /// Remove a run, with its rows and steps
    Delete { run: String },
    /// Check, save and publish workflows
    #[command(subcommand)]
    Workflow(Workflow),
    /// Save chat models with their settings, for workflows' nodes
    #[command(subcommand)]
    Preset(Preset),
    /// Make vector stores for RAG, and add and remove their documents
    #[command(subcommand)]
    VectorStore(VectorStore),
    /// Upload, list, export and delete datasets
    #[command(subcommand)]
    Dataset(Dataset),
    /// Make and list spaces
    #[command(subcommand)]
    Space(Space),
    /// Make, list and revoke API keys
    #[command(subcommand)]
    Key(Key),
    /// Show the balance and the spending, or change the balance
    Credits {
        #[command(subcommand)]
        action: Option<CreditsAction>,
    },
    /// List the configured models, with their prices
    Models,
    /// List the tools, with their prices, and say why those that are not set up are not
    Tools,
    #[command(flatten)]
    Server(Server),
}

impl Command {
    pub fn server(&self) -> Option<&Server> {
        if let Self::Server(server) = self { Some(server) } else { None }
    }
}

#[derive(clap::Args)]
pub struct Run {
    /// A prompt file or a workflow file. The flags override it, or stand in for it
    pub file: Option<PathBuf>,
    /// The dataset: .csv, .tsv, .xlsx, .json, .jsonl, .parquet, a folder of documents, or - for standard input
    #[arg(long, short, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// {{column}} is a row's cell, and {{dataset}} the whole table
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: Option<String>,
    /// A configured model, or openai/ID, anthropic/ID, gemini/ID, openrouter/ID, deepseek/ID, azure/DEPLOYMENT,
    /// ollama/ID or local/REPO
    #[arg(long, short, value_name = "NAME")]
    pub model: Option<String>,
    /// A model to use while those before it are down. Repeat it for more
    #[arg(long, value_name = "NAME")]
    pub fallback: Vec<String>,
    /// Let the model call these tools; with no names, every default tool that is set up
    #[arg(long, value_name = "NAMES", value_delimiter = ',', num_args = 0..=1, default_missing_value = "true")]
    pub tools: Vec<String>,
    /// A dataset or a folder that only tools read. Repeat it for more
    #[arg(long = "reference", value_name = "NAME=FILE", value_parser = named::<PathBuf>)]
    pub references: Vec<(String, PathBuf)>,
    /// [default: output_response]
    #[arg(long, value_name = "NAME")]
    pub output_column: Option<String>,
    /// The most credits that the run may be charged, over all its restarts
    #[arg(long, value_name = "N")]
    pub budget: Option<Credits>,
    /// Buy new answers in place of finished ones
    #[arg(long)]
    pub fresh: bool,
    /// Run only the first N rows, and project the cost and time of the rest. A full run with no tools reuses them
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(1..))]
    pub sample: Option<i64>,
    /// Among the space's runs on one model, a higher number goes first [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub priority: Option<i32>,
    #[command(flatten)]
    pub attend: Attend,
    #[command(flatten)]
    pub read: Read,
    #[command(flatten)]
    pub flow: Flow,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "For a workflow")]
pub struct Flow {
    /// A saved one, in place of a file: NAME for its latest version, NAME@2, NAME@draft or SPACE/NAME
    #[arg(long, value_name = "NAME", conflicts_with = "file")]
    pub workflow: Option<String>,
    /// The chat's message. With --input it may name columns, as a prompt does
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub message: Option<String>,
    /// A field of the form. With --input, each other field comes from the column of its name
    #[arg(long, value_name = "NAME=VALUE", value_parser = named::<String>)]
    pub set: Vec<(String, String)>,
    /// Run only this node, and those that it needs
    #[arg(long, value_name = "NAME")]
    pub node: Option<String>,
    /// With --node: outputs that stand in for running a node before it, as in LLM='{"result": "text"}'
    #[arg(long, value_name = "NODE=JSON", value_parser = named::<String>, requires = "node")]
    pub given: Vec<(String, String)>,
}

/// How a command stays with a run that it has set going.
#[derive(clap::Args, Default)]
pub struct Attend {
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub saved: Saved,
    /// Pause the run after this long: seconds, or as in 90m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// Print the run's id and leave it to the server
    #[arg(long, conflicts_with = "timeout")]
    pub detach: bool,
    /// For a command whose workflow is only its own means.
    #[arg(skip)]
    pub hides_steps: bool,
}

#[derive(clap::Args, Default)]
pub struct Output {
    /// .csv, .tsv, .xlsx, .json, .jsonl or .parquet [default: standard output]
    #[arg(long = "output", short = 'o', value_name = "FILE")]
    pub path: Option<PathBuf>,
    /// Put no apostrophe before cells that a spreadsheet would run as formulas
    #[arg(long)]
    pub exact: bool,
}

#[derive(clap::Args, Default)]
pub struct Saved {
    /// Where the images and documents that tools have saved go [default: NAME.files beside the output]
    #[arg(long = "files", value_name = "DIR")]
    pub folder: Option<PathBuf>,
}

#[derive(clap::Args, Default)]
pub struct Read {
    /// The input's format: csv, tsv, xlsx, json, jsonl or parquet [default: by its extension]
    #[arg(long, value_name = "NAME")]
    pub format: Option<Format>,
    /// The sheet of a workbook [default: the first]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// The input's encoding, such as utf-8 or cp949 [default: detected]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// One character, or `tab` [default: detected]
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    pub delimiter: Option<u8>,
    /// The line of the input that names the columns [default: detected]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub header_row: Option<u64>,
}

#[derive(Subcommand)]
pub enum Dataset {
    /// Store a table or a folder, with its documents, for runs that are submitted through the API
    Upload {
        file: PathBuf,
        #[command(flatten)]
        read: Read,
    },
    /// List datasets, newest first
    List {
        #[arg(long, default_value_t = 100, value_name = "N")]
        limit: usize,
    },
    /// Write a dataset's rows, such as those that a workflow's node has made
    Export {
        dataset: String,
        #[command(flatten)]
        output: Output,
    },
    /// Remove a dataset that no run and no workflow uses
    Delete { dataset: String },
}

#[derive(Subcommand)]
pub enum Space {
    /// Make a space, with a balance of zero
    Create { name: String },
    /// List spaces, with their balances
    List,
}

#[derive(Subcommand)]
pub enum Key {
    /// Make a key and print it, this once
    Create {
        #[arg(long, value_enum, default_value_t = Role::Member)]
        role: Role,
        /// A label
        #[arg(long, default_value = "", hide_default_value = true)]
        name: String,
    },
    /// List the space's keys
    List,
    /// Revoke a key, by its id
    Revoke { key: String },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Role {
    Viewer,
    Member,
    Owner,
    Administrator,
}

#[derive(Subcommand)]
pub enum CreditsAction {
    /// Add to the space's balance. Runs that paused for want of it go on
    Grant { amount: Credits },
    /// Set the space's balance
    Set { amount: Credits },
    /// Lift the space's limit
    Unlimited,
    /// Write what each row of a run was charged
    Receipt {
        run: String,
        #[command(flatten)]
        output: Output,
    },
}

fn duration(text: &str) -> Result<Duration, String> {
    match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).map_err(|error| error.to_string()),
        Err(_) => humantime::parse_duration(text).map_err(|error| error.to_string()),
    }
}

fn named<T: From<String>>(text: &str) -> Result<(String, T), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned().into()))
        .ok_or("it has no `=` after its name")
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, or `tab`"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_command_is_well_formed() {
        <super::Args as clap::CommandFactory>::command().debug_assert();
    }
}
