//! SQL, which is the truth. One body of portable statements serves SQLite and Postgres; all that differs
//! between them is in this file and in `migrate`. The store holds no rule.

/// A statement with its arguments, which stand in it as `$1`, `$2`, …
macro_rules! sql {
    ($text:expr $(, $argument:expr)* $(,)?) => { sqlx::query::<sqlx::Any>($text)$(.bind($argument))* };
}

/// The same, for a statement whose rows are read as tuples.
macro_rules! select {
    ($text:expr $(, $argument:expr)* $(,)?) => { sqlx::query_as::<sqlx::Any, _>($text)$(.bind($argument))* };
}

pub mod batch;
pub mod custom_tools;
pub mod datasets;
pub mod digests;
pub mod files;
pub mod fleet;
pub mod journal;
pub mod keys;
pub mod leader;
pub mod ledger;
mod migrate;
pub mod presets;
pub mod removal;
pub mod runs;
pub mod spaces;
pub mod vector_stores;
pub mod workflows;

use std::{path::Path, time::Duration};

use sqlx::{
    Any, AnyConnection, AnyPool, AssertSqlSafe, ConnectOptions, Connection, Executor,
    any::{AnyConnectOptions, AnyPoolOptions},
    pool::PoolConnection,
};

pub type Db = AnyConnection;
pub type Transaction = sqlx::Transaction<'static, Any>;
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// `secure_delete` overwrites what is deleted. The size limit shrinks the log again after a large upload.
const SQLITE_SETUP: &str = "PRAGMA busy_timeout = 60000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216";

/// A leader that freezes inside a transaction must not keep its successor waiting for its locks.
const POSTGRES_SETUP: &str = "SET idle_in_transaction_session_timeout = '4s'; SET client_min_messages = warning";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Setup(String),
    #[error("the store cannot be used: {0}")]
    Sql(#[from] sqlx::Error),
    #[error("the file store cannot be used: {0}")]
    Files(#[from] object_store::Error),
    #[error("a temporary file cannot be used: {0}")]
    Spool(#[from] std::io::Error),
    #[error("a temporary file for sorting earlier answers cannot be used: {0}")]
    Sort(#[from] grenad::Error),
    #[error("the store holds a damaged record: {0}")]
    Damaged(#[from] prost::DecodeError),
    #[error("the run needs a newer version of rowcall: {0}")]
    Unreadable(String),
    #[error("the store lacks {0}")]
    Missing(&'static str),
    #[error("another coordinator leads now")]
    Deposed,
    #[error("this coordinator cannot use the queue")]
    CutOff,
    #[error("the store does not answer")]
    Silent,
}

pub struct Store {
    pool: AnyPool,
    pub is_sqlite: bool,
    turns: spaces::Turns,
}

impl Store {
    pub async fn open_file(path: &Path) -> Result<Self> {
        let url = url::Url::from_file_path(path).map_err(|()| Error::Setup(format!("{path:?} is no file path")))?;
        Self::open(&format!("sqlite://{}?mode=rwc", url.path())).await
    }

    pub async fn open(url: &str) -> Result<Self> {
        let is_sqlite = url.starts_with("sqlite:");
        if !is_sqlite && !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(Error::Setup("the database URL must start with postgres:// or sqlite:".to_owned()));
        }
        sqlx::any::install_default_drivers();
        rowcall_vectors::register();
        let options = url.parse::<AnyConnectOptions>()?.disable_statement_logging();
        let setup = if is_sqlite { SQLITE_SETUP } else { POSTGRES_SETUP };

        // Outside the pool, which would try a refused connection again for seconds.
        let mut first = options.connect().await?;
        first.execute(setup).await?;
        migrate::run(&mut first, is_sqlite).await?;
        first.close().await?;

        let pool = AnyPoolOptions::new()
            .max_connections(16)
            .acquire_timeout(Duration::from_secs(if is_sqlite { 60 } else { 5 }))
            .test_before_acquire(false)
            .before_acquire(|db, idle| {
                Box::pin(async move { Ok(idle.idle_for < Duration::from_millis(500) || db.ping().await.is_ok()) })
            })
            .after_connect(move |db, _| Box::pin(async move { db.execute(setup).await.map(drop) }))
            .connect_lazy_with(options);
        Ok(Self { pool, is_sqlite, turns: spaces::Turns::default() })
    }

    /// For reads, and for writes of one statement.
    pub async fn read(&self) -> Result<PoolConnection<Any>> {
        self.explain(self.pool.acquire().await).await
    }

    pub async fn write(&self) -> Result<Transaction> {
        self.explain(self.pool.begin_with(begin(self.is_sqlite)).await).await
    }

    /// The pool hides why it cannot connect behind its own timeout.
    async fn explain<T>(&self, outcome: sqlx::Result<T>) -> Result<T> {
        if let Err(sqlx::Error::PoolTimedOut) = outcome
            && let Ok(Err(cause)) =
                tokio::time::timeout(Duration::from_secs(1), self.pool.connect_options().connect()).await
        {
            return Err(cause.into());
        }
        Ok(outcome?)
    }

    /// Leaves no copy of deleted data in SQLite's log. Postgres reclaims its own at the next vacuum.
    pub async fn scrub(&self) -> Result<()> {
        if self.is_sqlite {
            self.read().await?.execute("PRAGMA wal_checkpoint(TRUNCATE)").await?;
        }
        Ok(())
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

/// SQLite fails at once, without waiting, where a transaction that has read goes on to write.
fn begin(is_sqlite: bool) -> &'static str {
    if is_sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" }
}

type Query<'a> = sqlx::query::Query<'a, Any, sqlx::any::AnyArguments>;

/// Statements that write `records`, many at a time. `statement` has `{}` where its `VALUES` lists belong, and
/// `bind` adds one record's `width` arguments.
fn with_values<'a, T>(
    statement: &'static str,
    width: usize,
    records: &'a [T],
    bind: fn(Query<'a>, &'a T) -> Query<'a>,
) -> impl Iterator<Item = Query<'a>> + Send
where
    T: Sync,
{
    // Each count is a prepared statement of its own, and a connection keeps a hundred.
    const RECORDS: usize = 12;
    records.chunks(RECORDS).map(move |records| {
        let list = |record| (1..=width).map(|n| format!("${}", record * width + n)).collect::<Vec<_>>().join(", ");
        let lists: Vec<_> = (0..records.len()).map(|record| format!("({})", list(record))).collect();
        records.iter().fold(sqlx::query(AssertSqlSafe(statement.replace("{}", &lists.join(", ")))), bind)
    })
}
