//! `opening` runs these again as a user who is not root.

use std::fs;
use std::io::ErrorKind::WouldBlock;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::process::Stdio;

use rowcall_sandbox::Interpreter;

use crate::{WAIT, answer, complaint, host_folder, interpreter, python, until, waiting};

const PRELUDE: &str = "
import ctypes, fcntl, os, resource, signal, socket, subprocess, time
def c(name, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments) == -1:
        raise OSError(ctypes.get_errno(), name)
";

async fn all_refused(interpreter: &Interpreter, setup: &str, attempts: &[&str]) {
    for attempt in attempts {
        let text = complaint(interpreter, &format!("{PRELUDE}{setup}\n{attempt}")).await;
        assert!(text.contains("PermissionError") && text.contains("The sandbox allows no"), "{attempt}\n{text}");
    }
}

#[tokio::test]
async fn other_files_can_be_neither_read_nor_changed() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("secret");
    fs::write(&file, "secret").unwrap();
    fs::create_dir(folder.path().join("empty")).unwrap();
    let changed = || fs::metadata(&file).map(|file| (file.ctime(), file.ctime_nsec())).unwrap();
    let before = changed();
    let attempts = [
        "open(file).read()",
        "open(file, 'a')",
        "open(folder + '/new', 'w')",
        "os.listdir(folder)",
        "os.listdir('..')",
        "os.remove(file)",
        "os.rmdir(folder + '/empty')",
        "os.mkdir(folder + '/new')",
        "os.rename(file, folder + '/moved')",
        "os.link(file, 'mine')",
        "os.symlink(file, 'mine')",
        "os.truncate(file, 0)",
        "os.open(file, os.O_RDONLY | os.O_TRUNC)",
        "os.open(file, 3 | os.O_TRUNC)",
        "os.open(folder, os.O_TMPFILE | os.O_RDWR)",
        "os.chmod(file, 0o777)",
        "os.chown(file, os.getuid(), -1)",
        "os.utime(file, (0, 0))",
        "os.setxattr(file, 'user.a', b'b')",
        "os.listxattr(file)",
        "open(f'/proc/self/fd/{os.open(file, os.O_PATH)}')",
        "c('inotify_init')",
        // Landlock would let this empty a library, which can be read. A file of its own shows the same rule.
        "open('own', 'w').close(); os.open('own', os.O_RDONLY | os.O_TRUNC)",
        "fcntl.flock(open('own', 'w'), fcntl.LOCK_EX)",
    ];
    let setup = format!("file, folder = {file:?}, {:?}", folder.path());
    all_refused(&interpreter("[]").await, &setup, &attempts).await;
    assert_eq!((fs::read_to_string(&file).unwrap().as_str(), changed()), ("secret", before));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[tokio::test]
async fn no_listener_can_be_reached() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("socket");
    let name = path.to_str().unwrap();
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let named = UnixListener::bind(&path).unwrap();
    let unnamed = UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
    let ports = [tcp.local_addr().unwrap().port(), udp.local_addr().unwrap().port()];
    let attempts = [
        "socket.socket().connect(('127.0.0.1', tcp))",
        "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
        "socket.socket(socket.AF_UNIX).connect(name)",
        "socket.socket(socket.AF_UNIX).connect('\\0' + name)",
        "socket.socketpair()",
        "c('connect', 1, b'\\1\\0' + name.encode(), len(name) + 2)",
        "io_uring_setup = 425; c('syscall', io_uring_setup, 1, bytes(120))",
    ];
    all_refused(&interpreter("[]").await, &format!("tcp, udp = {ports:?}; name = {name:?}"), &attempts).await;
    tcp.set_nonblocking(true).unwrap();
    udp.set_nonblocking(true).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), WouldBlock);
    assert_eq!(udp.recv(&mut [0]).unwrap_err().kind(), WouldBlock);
    for listener in [named, unnamed] {
        listener.set_nonblocking(true).unwrap();
        assert_eq!(listener.accept().unwrap_err().kind(), WouldBlock);
    }
}

#[tokio::test]
async fn other_processes_are_out_of_reach() {
    let mut command = tokio::process::Command::new(python());
    command.args(["-c", "input()"]).env("SECRET", "secret").stdin(Stdio::piped()).kill_on_drop(true);
    let mut other = command.spawn().unwrap();
    let attempts = [
        "os.kill(other, signal.SIGKILL)",
        "c('sigqueue', other, 9, 0)",
        "pidfd_open = 434; c('syscall', pidfd_open, other, 0)",
        "fcntl.fcntl(1, fcntl.F_SETOWN, other)",
        "FIOSETOWN = 0x8901; fcntl.ioctl(1, FIOSETOWN, other.to_bytes(4, 'little'))",
        "PTRACE_SEIZE = 0x4206; c('ptrace', PTRACE_SEIZE, other, 0, 0)",
        "c('process_vm_readv', other, 0, 0, 0, 0, 0)",
        "resource.prlimit(other, resource.RLIMIT_NOFILE, (0, 0))",
        "os.setpriority(os.PRIO_PROCESS, other, 19)",
        "os.sched_setaffinity(other, {0})",
        "os.sched_getaffinity(other)",
        "time.clock_gettime(~other << 3 | 2)",
        "open(f'/proc/{other}/environ')",
        "open(f'/proc/{other}/cmdline')",
        "os.readlink(f'/proc/{other}/exe')",
        "os.listdir(f'/proc/{other}')",
        "open('/proc/self/mem')",
        "c('shmget', 0, 4096, 0o600)",
        "c('msgget', 0, 0o600)",
        "c('semget', 0, 1, 0o600)",
    ];
    all_refused(&interpreter("[]").await, &format!("other = {}", other.id().unwrap()), &attempts).await;
    assert!(other.try_wait().unwrap().is_none());
}

#[tokio::test]
async fn code_is_one_thread_that_cannot_loosen_its_limits() {
    let python = interpreter("[]").await;
    let attempts = [
        "os.fork()",
        "import sys; subprocess.run([sys.executable, '-V'])",
        "import sys; os.execv(sys.executable, ['python', '-V'])",
        "PR_SET_PDEATHSIG = 1; c('prctl', PR_SET_PDEATHSIG, 0)",
        "os.setsid()",
        "CLONE_NEWUSER = 0x10000000; c('unshare', CLONE_NEWUSER)",
        "c('memfd_create', b'memory', 0)",
        "resource.prlimit(0, resource.RLIMIT_AS, (-1, -1))",
        "os.mkdir('folder')",
    ];
    all_refused(&python, "", &attempts).await;
    let text = complaint(&python, "import threading; threading.Thread(target=print).start()").await;
    assert!(text.contains("can't start new thread\nThe sandbox allows no"), "{text}");
}

#[tokio::test]
async fn code_inherits_no_environment_capability_or_descriptor() {
    let python = interpreter("[]").await;
    let folder = host_folder(&python).await;
    let look = async {
        let (process, scratch) = until(|| waiting(&folder).pop()).await;
        let about = |file| fs::read_to_string(format!("/proc/{process}/{file}")).unwrap();
        let environment = about("environ");
        assert!(environment.contains("TZ=UTC") && !environment.contains("ROWCALL_"), "{environment}");
        let status = about("status");
        assert!(status.contains("CapPrm:\t0000000000000000") && status.contains("NoNewPrivs:\t1"), "{status}");
        assert!(!about("maps").contains(" rw-s "), "memory that calls share");
        assert_eq!(fs::read_dir(format!("/proc/{process}/fd")).unwrap().count(), 3);
        fs::write(scratch.join("go"), "").unwrap();
    };
    tokio::join!(answer(&python, WAIT), look);
}
