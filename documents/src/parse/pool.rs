//! The parent's side: one pool of children for all datasets together.

use std::{
    io,
    path::{self, Path},
    time::Duration,
};

use rowcall_children::{self as children, Pool};

use super::{Answer, Failure, Parser, Request};
use crate::{Fault, document::Outline};

const TIME_LIMIT: Duration = Duration::from_secs(120);

static POOL: Pool = Pool::new(TIME_LIMIT);

impl Parser {
    /// Writes the pages of `original` to `pages`. The inner error says why the document cannot be read.
    pub(crate) fn parse(&self, original: &Path, pages: &Path) -> Result<Result<Outline, String>, Fault> {
        let request = Request { original: path::absolute(original)?, pages: path::absolute(pages)? };
        match POOL.ask::<Answer>(&self.program, &self.arguments, &request) {
            Ok(Ok(outline)) => Ok(Ok(outline)),
            Ok(Err(Failure::Unreadable(why))) => Ok(Err(why)),
            Ok(Err(Failure::Disk(error))) => Err(io::Error::other(error).into()),
            Err(children::Fault::Late) => {
                Ok(Err(format!("reading the file took more than {} seconds", TIME_LIMIT.as_secs())))
            }
            Err(children::Fault::Crashed) => Ok(Err("the file is damaged, or too large: it crashed the parser".into())),
            Err(children::Fault::Start(error)) => {
                Err(Fault::Retry(format!("cannot start the document parser {}: {error}", self.program.display())))
            }
        }
    }
}
