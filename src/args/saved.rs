//! The commands for what a space keeps for its workflows.

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};
use rowcall_core::credits::Credits;

use super::Attend;

#[derive(Subcommand)]
pub enum Workflow {
    /// Report every fault in a file, with its node and its line
    Check { file: PathBuf },
    /// Print the JSON Schema of workflow files, for editors
    Schema,
    /// Store a file as a workflow's draft
    Save {
        file: PathBuf,
        /// [default: the file's `name`, or the name of the file]
        #[arg(long)]
        name: Option<String>,
        /// That of the draft which this one replaces
        #[arg(long, default_value_t = 0, hide_default_value = true, value_name = "N")]
        revision: i64,
    },
    /// Make the next version of a workflow, from a file or from its draft
    Publish {
        #[arg(value_name = "FILE|NAME")]
        workflow: String,
        /// For a file [default: its `name`, or the name of the file]
        #[arg(long)]
        name: Option<String>,
        /// Who may run it [default: as the version before, or space]
        #[arg(long, value_enum)]
        visibility: Option<Visibility>,
        /// Refuse if the draft is not at this revision
        #[arg(long, default_value_t = 0, hide_default_value = true, value_name = "N")]
        revision: i64,
    },
    /// List the space's workflows, and those that others have published to every space
    List,
    /// List a workflow's versions
    Versions { name: String },
    /// Print a draft, a version as NAME@2, or the canvas of a run by the run's id
    Show { name: String },
    /// Remove a workflow with all its versions
    Delete { name: String },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Visibility {
    /// This key, and the space's owners
    Private,
    /// The whole space
    Space,
    /// Every space, which pays for its runs and gets only their output
    #[value(alias = "public")]
    Everyone,
}

#[derive(Subcommand)]
pub enum Preset {
    /// Store a prompt file's model, system, tools and settings under a name
    Save { name: String, file: PathBuf },
    /// List the space's presets
    List,
    /// Remove a preset
    Delete { name: String },
}

#[derive(Subcommand)]
pub enum VectorStore {
    /// Make an empty store
    Create {
        name: String,
        /// An embedding model, such as openai/text-embedding-3-small [default: a multilingual one that needs no key]
        #[arg(long, short, value_name = "NAME")]
        model: Option<String>,
    },
    /// Cut a document, or a folder of them, into chunks and embed those. One that has changed replaces its namesake
    Add {
        name: String,
        #[arg(value_name = "FILE|FOLDER")]
        documents: PathBuf,
        /// The most credits that the run may be charged
        #[arg(long, value_name = "N")]
        budget: Option<Credits>,
        #[command(flatten)]
        attend: Attend,
    },
    /// Show the chunks that a RAG node would find
    Search {
        name: String,
        query: String,
        #[arg(long, default_value_t = 4, value_name = "N")]
        limit: u32,
    },
    /// List the space's stores, or one store's documents
    List { name: Option<String> },
    /// Remove a document, by its name in the list
    Remove { name: String, document: String },
    /// Remove a store
    Delete { name: String },
}
