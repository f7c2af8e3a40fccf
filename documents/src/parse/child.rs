//! The child's side.

use super::{Answer, Failure, Pages, Request, kind_of};
use crate::reply::shorten;

const CAUSE_BYTES: usize = 300;

/// Parses documents for the parent process until that goes away.
pub fn parser_main() -> ! {
    rowcall_children::serve(|request| answer(&request))
}

fn answer(request: &Request) -> Answer {
    let path = request.original.to_string_lossy();
    // Libraries name the temporary file, which means nothing to the model.
    let tidy = |cause: &str| shorten(&cause.replace(&format!("{path}: "), "").replace(&*path, "the file"), CAUSE_BYTES);
    match parse(request) {
        Ok(mut outline) => {
            outline.losses.iter_mut().chain(&mut outline.remark).for_each(|note| *note = tidy(note));
            Ok(outline)
        }
        Err(Failure::Unreadable(why)) => Err(Failure::Unreadable(tidy(&why))),
        disk => disk,
    }
}

fn parse(request: &Request) -> Answer {
    let (_, read) = kind_of(&request.original.to_string_lossy()).ok_or_else(|| Failure::damaged("unknown kind"))?;
    if request.original.metadata()?.len() == 0 {
        return Err(Failure::Unreadable("the file is empty".to_owned()));
    }
    let mut pages = Pages::create(request.pages.clone())?;
    read(&request.original, &mut pages)?;
    pages.finish()
}
