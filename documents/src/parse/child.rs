//! The child's side. It ends when its parent does, even in the middle of a document.

use std::{
    io::{self, BufRead, BufReader, Write},
    os::{fd::AsFd, unix::net::UnixStream},
    process,
    sync::mpsc,
    thread,
};

use rlimit::Resource;

use super::{Answer, Failure, Pages, READY, Request, kind_of};
use crate::reply::shorten;

const MEMORY_BYTES: u64 = 2 << 30;
const STACK_BYTES: usize = 32 << 20;
const CAUSE_BYTES: usize = 300;

/// Parses documents for the parent process until that goes away.
pub fn parser_main() -> ! {
    std::panic::set_hook(Box::new(|_| process::exit(1)));
    if let Err(error) = serve() {
        eprintln!("The document parser is for Rowcall's own use: {error}");
        process::exit(1);
    }
    process::exit(0)
}

fn serve() -> io::Result<()> {
    Resource::CORE.set(0, 0)?;
    // Only Linux applies this limit to mapped memory, and macOS refuses to set it.
    if cfg!(target_os = "linux") {
        let bytes = MEMORY_BYTES.min(Resource::DATA.get_hard()?);
        Resource::DATA.set(bytes, bytes)?;
    }
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut answers = socket.try_clone()?;
    answers.write_all(READY.as_bytes())?;
    let (sender, requests) = mpsc::channel::<Request>();
    thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        for request in requests {
            let line = serde_json::to_string(&answer(&request)).unwrap_or_default() + "\n";
            _ = answers.write_all(line.as_bytes());
        }
    })?;
    for line in BufReader::new(socket).lines() {
        sender.send(serde_json::from_str(&line?)?).map_err(io::Error::other)?;
    }
    Ok(())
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
