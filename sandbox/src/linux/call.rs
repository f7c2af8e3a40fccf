//! One call, from its fork to the text for the model.
//!
//! A call has two sockets. `talk` leads to its process: the code goes in, and out come a zero byte, which says that
//! the process is confined, and then the output. `life` leads to the host, which sends the process's id and later its
//! wait status, and kills it when our end closes. So all that the code can influence is its own output and exit code.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

use super::files;
use super::host::{Host, socket_pair};
use super::installation::{Installation, last_line};
use super::scratch::{self, Scratch};

const MAX_CODE_BYTES: usize = 1 << 20;
/// For the host to fork a call, or to see it die.
const HOST_TIMEOUT: Duration = Duration::from_secs(60);

// The exit codes of `rowcall_call.py`.
const RAISED: i32 = 1;
const OUT_OF_MEMORY: i32 = 101;
const FILE_TOO_LARGE: i32 = 102;
const DENIED: i32 = 103;

/// The outer error is ours, and the inner one is the code's.
pub async fn run(
    host: &Host,
    python: &Installation,
    memory_bytes: u64,
    code: &str,
    timeout: Duration,
    max_bytes: usize,
) -> io::Result<Result<String, String>> {
    if code.len() > MAX_CODE_BYTES {
        return Ok(Err(format!("The code is longer than the limit of {} MiB.", MAX_CODE_BYTES >> 20)));
    }
    let address_space = host.ready().await?.saturating_add(memory_bytes);
    let scratch = Scratch::new(host.folder())?;
    let (mut talk, mut life) = fork(host, python, &scratch, address_space).await?;
    let process = hear(host, life.read_u32()).await?;
    let mut output = vec![hear(host, talk.read_u8()).await?];
    if output != [0] {
        hear(host, talk.read_to_end(&mut output)).await?;
        return Err(io::Error::other(last_line(&output).unwrap_or_default()));
    }
    output.clear();

    let too_long = || format!("The output passed the limit of {max_bytes} bytes. Print less.");
    let finish = async {
        // These fail only if the process is dead, and then its status says why.
        let _ = talk.write_all(code.as_bytes()).await;
        let _ = talk.shutdown().await;
        let _ = (&mut talk).take((max_bytes as u64).saturating_add(1)).read_to_end(&mut output).await;
        if output.len() > max_bytes {
            return Some(too_long());
        }
        // The code can close its output and go on. Peeking leaves the status to be read below.
        let peek = || Ok(rustix::net::recv(&life, &mut [0], rustix::net::RecvFlags::PEEK)?);
        let _ = life.async_io(tokio::io::Interest::READABLE, peek).await;
        scratch.overflowed().then(too_many_files)
    };
    let passed = tokio::select! {
        biased;
        passed = finish => passed,
        () = tokio::time::sleep(timeout) => Some(format!("The code passed the time limit of {timeout:?}.")),
        () = scratch.overflows(process) => Some(too_many_files()),
    };
    let _ = life.shutdown().await;
    let status = ExitStatus::from_raw(hear(host, life.read_i32()).await?);

    let output = String::from_utf8_lossy(&output);
    let output = output.trim_end_matches('\n');
    // Invalid bytes grow when they are replaced.
    let passed = passed.or_else(|| (output.len() > max_bytes).then(too_long));
    Ok(match passed.or_else(|| explain(status, memory_bytes)) {
        Some(reason) => {
            let kept = &output[..output.floor_char_boundary(max_bytes.saturating_sub(reason.len() + 1))];
            Err(if kept.is_empty() { reason } else { format!("{kept}\n{reason}") })
        }
        None if status.success() => Ok(output.to_owned()),
        None if output.is_empty() => Err(format!("Python ended with {status}.")),
        None => Err(output.to_owned()),
    })
}

async fn fork(
    host: &Host,
    python: &Installation,
    scratch: &Scratch,
    address_space: u64,
) -> io::Result<(UnixStream, UnixStream)> {
    let ruleset: Option<OwnedFd> = files::ruleset(&python.readable, &[(scratch.path(), files::SCRATCH)])?.into();
    let ruleset = ruleset.ok_or(io::ErrorKind::Unsupported)?;
    let folder = File::open(scratch.path())?;
    let ((talk, their_talk), (life, their_life)) = (socket_pair()?, socket_pair()?);
    let descriptors = [their_life.as_fd(), their_talk.as_fd(), folder.as_fd(), ruleset.as_fd()];
    host.fork([address_space, scratch::MAX_BYTES], descriptors).await?;
    Ok((talk, life))
}

async fn hear<T>(host: &Host, read: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let late = |_| io::Error::other(format!("Python did not answer within {HOST_TIMEOUT:?}"));
    tokio::time::timeout(HOST_TIMEOUT, read).await.map_err(late)?.map_err(|_| host.ended())
}

/// What the output does not already say about how the code ended.
fn explain(status: ExitStatus, memory_bytes: u64) -> Option<String> {
    let memory = format!("the memory limit of {} MiB", memory_bytes >> 20);
    Some(match status.code() {
        Some(0 | RAISED) => return None,
        Some(OUT_OF_MEMORY) => format!("The code passed {memory}."),
        Some(FILE_TOO_LARGE) => too_many_files(),
        Some(DENIED) => "The sandbox allows no network, processes or threads, and only plain files in the current \
                         folder. The data is in `dataset`."
            .to_owned(),
        Some(_) => format!("Python ended with {status}."),
        None => format!("Python crashed with {status}. The code may have passed {memory}, or needed a thread."),
    })
}

fn too_many_files() -> String {
    format!("The code passed the limit of {} MiB in {} files.", scratch::MAX_BYTES >> 20, scratch::MAX_FILES)
}
