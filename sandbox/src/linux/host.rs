//! Rowcall's end of a host, whose other end is `rowcall_host.py`.
//!
//! The host lives as long as the control socket. When that closes, by a drop or by Rowcall's death, the host kills
//! its calls, removes its folder and exits.

use std::fs::{self, File, Permissions};
use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};
use tempfile::TempDir;
use tokio::io::Interest;
use tokio::net::UnixStream;
use tokio::process::{Child, Command};
use tokio::sync::OnceCell;
use tokio::time::Instant;

use super::installation::{Installation, last_line};
use super::launcher::{PLAN, Plan};
use super::syscalls;
use crate::Settings;

const LOAD_TIMEOUT: Duration = Duration::from_secs(600);
const ERRORS: &str = "errors";
const SOURCES: [(&str, &str); 3] = [
    ("rowcall_host.py", include_str!("../../python/rowcall_host.py")),
    ("rowcall_call.py", include_str!("../../python/rowcall_call.py")),
    ("rowcall_dataset.py", include_str!("../../python/rowcall_dataset.py")),
];

pub enum Load<'a> {
    Nothing,
    Pandas,
    Dataset(&'a File),
}

pub struct Host {
    control: UnixStream,
    process: Child,
    folder: TempDir,
    loaded_by: Instant,
    address_space: OnceCell<u64>,
}

impl Host {
    pub fn start(settings: &Settings, python: &Installation, load: Load) -> io::Result<Host> {
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("rowcall-python-").permissions(private).tempdir()?;
        for (name, source) in SOURCES {
            fs::write(folder.path().join(name), source)?;
        }
        fs::write(folder.path().join("filter"), syscalls::bytes(&syscalls::for_call()?))?;
        // Only the three standard descriptors can be handed on without `unsafe`, so the dataset goes as stdout.
        let (load, dataset) = match load {
            Load::Nothing => ("nothing", Stdio::null()),
            Load::Pandas => ("pandas", Stdio::null()),
            Load::Dataset(file) => ("dataset", file.try_clone()?.into()),
        };
        let plan = Plan { python: python.clone(), folder: folder.path().to_owned(), load: load.to_owned() };
        let (control, theirs) = socket_pair()?;
        let process = Command::new(&settings.launcher)
            .args(&settings.launcher_arguments)
            .env_clear()
            .env(PLAN, serde_json::to_string(&plan)?)
            .stdin(theirs)
            .stdout(dataset)
            .stderr(File::create(folder.path().join(ERRORS))?)
            // Ctrl-C must not end calls that a draining worker still waits for.
            .process_group(0)
            .spawn()
            .map_err(|error| io::Error::other(format!("{}: {error}", settings.launcher.display())))?;
        Ok(Host { control, process, folder, loaded_by: Instant::now() + LOAD_TIMEOUT, address_space: OnceCell::new() })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Waits until the dataset is loaded, and returns the bytes of address space that a call starts with.
    pub async fn ready(&self) -> io::Result<u64> {
        let measure = async || {
            let byte = self.control.async_io(Interest::READABLE, || Ok(rustix::io::read(&self.control, &mut [0])?));
            let late = |_| io::Error::other(format!("Python did not load within {LOAD_TIMEOUT:?}"));
            if tokio::time::timeout_at(self.loaded_by, byte).await.map_err(late)?? == 0 {
                return Err(self.ended());
            }
            let sizes = fs::read_to_string(format!("/proc/{}/statm", self.process.id().unwrap_or_default()))?;
            let pages: u64 = sizes.split(' ').next().unwrap_or_default().parse().map_err(io::Error::other)?;
            Ok(pages * rustix::param::page_size() as u64)
        };
        self.address_space.get_or_try_init(measure).await.copied()
    }

    /// Asks for a call's process. The order of both arrays is that of `Request` in `rowcall_call.py`.
    pub async fn fork(&self, limits: [u64; 2], descriptors: [BorrowedFd<'_>; 4]) -> io::Result<()> {
        let limits = limits.map(u64::to_be_bytes);
        let send = || {
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
            let mut rights = SendAncillaryBuffer::new(&mut space);
            rights.push(SendAncillaryMessage::ScmRights(&descriptors));
            let message = [IoSlice::new(limits.as_flattened())];
            Ok(rustix::net::sendmsg(&self.control, &message, &mut rights, SendFlags::NOSIGNAL)?)
        };
        match self.control.async_io(Interest::WRITABLE, send).await {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(self.ended()),
            sent => sent.map(drop),
        }
    }

    /// Why the host is gone.
    pub fn ended(&self) -> io::Error {
        let errors = fs::read(self.folder().join(ERRORS)).unwrap_or_default();
        io::Error::other(last_line(&errors).unwrap_or("Python was killed, perhaps for lack of memory".to_owned()))
    }
}

/// Our end, and a blocking one for Python.
pub fn socket_pair() -> io::Result<(UnixStream, OwnedFd)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((UnixStream::from_std(ours)?, theirs.into()))
}
