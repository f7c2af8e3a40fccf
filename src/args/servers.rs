//! The commands that keep running.

use std::path::PathBuf;

use clap::{Subcommand, ValueEnum};

#[derive(Subcommand)]
pub enum Server {
    /// Run a coordinator, a worker and the console in one process, on SQLite
    Serve {
        #[command(flatten)]
        listen: Listen,
        #[command(flatten)]
        slots: Slots,
        #[command(flatten)]
        observe: Observe,
    },
    /// Run a cluster's coordinator. Its first administrator key comes from ROWCALL_TOKEN
    Coordinator {
        #[command(flatten)]
        listen: Listen,
        /// postgres://USER:PASSWORD@HOST/DATABASE
        #[arg(long, env = "ROWCALL_DATABASE", hide_env_values = true, value_name = "URL")]
        database: String,
        /// redis://, rediss:// or redis+sentinel://
        #[arg(long, env = "ROWCALL_REDIS", hide_env_values = true, value_name = "URL")]
        redis: String,
        /// Where documents and saved files are kept: a folder, or s3://BUCKET/PREFIX with the usual AWS_ variables
        /// [default: `files` in the data folder]
        #[arg(long, env = "ROWCALL_FILE_STORE", value_name = "PLACE")]
        file_store: Option<PathBuf>,
        #[command(flatten)]
        observe: Observe,
    },
    /// Run a cluster's worker. SIGTERM drains it
    Worker {
        /// redis://, rediss:// or redis+sentinel://
        #[arg(long, env = "ROWCALL_REDIS", hide_env_values = true, value_name = "URL")]
        redis: String,
        /// For the datasets and files that tools read and save. Jobs and reports travel through Redis
        #[arg(long, env = "ROWCALL_COORDINATOR", value_name = "URL")]
        coordinator: Option<String>,
        #[command(flatten)]
        slots: Slots,
        #[command(flatten)]
        observe: Observe,
    },
}

impl Server {
    pub fn observe(&self) -> &Observe {
        let (Self::Serve { observe, .. } | Self::Coordinator { observe, .. } | Self::Worker { observe, .. }) = self;
        observe
    }

    /// Its name in telemetry.
    pub fn service(&self) -> &'static str {
        match self {
            Self::Serve { .. } => "rowcall-serve",
            Self::Coordinator { .. } => "rowcall-coordinator",
            Self::Worker { .. } => "rowcall-worker",
        }
    }
}

#[derive(clap::Args)]
pub struct Observe {
    /// Serve /metrics, /healthz, /readyz and /demand here, with no key
    #[arg(long, env = "ROWCALL_METRICS_LISTEN", value_name = "ADDR")]
    pub metrics_listen: Option<String>,
    /// How the log on standard error is written
    #[arg(long, env = "ROWCALL_LOG_FORMAT", value_enum, default_value_t = LogFormat::Text, value_name = "FORMAT")]
    pub log_format: LogFormat,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct Listen {
    /// The address and port of the API and the console
    #[arg(long = "listen", env = "ROWCALL_LISTEN", default_value = "127.0.0.1:7070", value_name = "ADDR")]
    pub address: String,
    /// Serve TLS with this PEM certificate chain
    #[arg(long, env = "ROWCALL_TLS_CERT", requires = "tls_key", value_name = "FILE")]
    pub tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, env = "ROWCALL_TLS_KEY", requires = "tls_cert", value_name = "FILE")]
    pub tls_key: Option<PathBuf>,
}

pub const DEFAULT_SLOTS: u32 = 20_000;

#[derive(clap::Args)]
pub struct Slots {
    /// The most calls in flight in this process, for one model
    #[arg(long, env = "ROWCALL_SLOTS", default_value_t = DEFAULT_SLOTS, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub slots: u32,
}
