//! The child's side. It ends when its parent does, even in the middle of a request.

use std::{
    io::{self, BufRead, BufReader, Write},
    os::{fd::AsFd, unix::net::UnixStream},
    process,
    sync::mpsc,
    thread,
};

use rlimit::Resource;
use serde::{Serialize, de::DeserializeOwned};

use crate::READY;

/// Address space that is reserved counts too, and mimalloc reserves 1 GiB at the start.
const MEMORY_BYTES: u64 = 2 << 30;
const STACK_BYTES: usize = 32 << 20;

/// Answers the parent process until that goes away.
pub fn serve<Q: DeserializeOwned + Send + 'static, A: Serialize>(answer: impl FnMut(Q) -> A + Send + 'static) -> ! {
    std::panic::set_hook(Box::new(|_| process::exit(1)));
    if let Err(error) = listen(answer) {
        eprintln!("This command is for Rowcall's own use: {error}");
        process::exit(1);
    }
    process::exit(0)
}

fn listen<Q: DeserializeOwned + Send + 'static, A: Serialize>(
    mut answer: impl FnMut(Q) -> A + Send + 'static,
) -> io::Result<()> {
    Resource::CORE.set(0, 0)?;
    // Only Linux applies this limit to mapped memory, and macOS refuses to set it.
    if cfg!(target_os = "linux") {
        let bytes = MEMORY_BYTES.min(Resource::DATA.get_hard()?);
        Resource::DATA.set(bytes, bytes)?;
    }
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut answers = socket.try_clone()?;
    let (sender, requests) = mpsc::channel();
    thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        for request in requests {
            let line = serde_json::to_string(&answer(request)).unwrap_or_default() + "\n";
            _ = answers.write_all(line.as_bytes());
        }
    })?;
    (&socket).write_all(READY.as_bytes())?;
    for line in BufReader::new(socket).lines() {
        sender.send(serde_json::from_str(&line?)?).map_err(|_| io::ErrorKind::BrokenPipe)?;
    }
    Ok(())
}
