//! Between Parquet's typed, nested columns and cells of text, in both directions. This rests on the parquet crate's
//! column API: its row API only reads, and cuts Spark's timestamps to milliseconds, and Arrow is slow to build.

mod assemble;
pub mod footer;
mod guess;
mod kind;
mod leaf;
mod node;
mod scalar;
pub mod schema;
mod shred;

pub use assemble::Assembler;
pub use guess::Guess;
pub use kind::Kind;
pub use node::Node;
pub use shred::Shredder;

use crate::error::Cause;

/// The most levels of lists, structs and maps in a column.
const MAX_DEPTH: usize = 32;

impl From<parquet::errors::ParquetError> for Cause {
    fn from(error: parquet::errors::ParquetError) -> Self {
        Self::BadParquet(error.to_string().trim_start_matches("Parquet error: ").to_owned())
    }
}
