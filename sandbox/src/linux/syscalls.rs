//! Which system calls a confined process can make. Any other fails with `EPERM`.
//!
//! A call gets nothing that names another process, makes a process, thread or socket, holds memory outside its address
//! space, locks a file, or changes a file that Landlock has not opened for writing.

use std::collections::BTreeMap;
use std::io;

use libc::*;
use seccompiler::SeccompCmpOp::{Eq, Le, MaskedEq};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// The libc crate does not name this one on ARM64, where glibc renames with it.
const RENAMEAT: c_long = if cfg!(target_arch = "aarch64") { 38 } else { 264 };

#[rustfmt::skip]
const CALL: &[c_long] = &[
    // Memory
    SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_futex,
    // Open files
    SYS_read, SYS_readv, SYS_pread64, SYS_write, SYS_writev, SYS_pwrite64, SYS_lseek, SYS_ftruncate, SYS_fsync,
    SYS_fdatasync, SYS_fstat, SYS_getdents64, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_pipe2, SYS_ppoll,
    SYS_pselect6,
    // Paths
    SYS_newfstatat, SYS_statx, SYS_faccessat, SYS_faccessat2, SYS_readlinkat, SYS_getcwd, SYS_chdir, SYS_fchdir,
    SYS_unlinkat, RENAMEAT, SYS_renameat2, SYS_umask,
    // Its own signals and timers
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack, SYS_restart_syscall, SYS_setitimer,
    SYS_getitimer, SYS_nanosleep, SYS_sched_yield, SYS_exit, SYS_exit_group,
    // Facts about itself and the machine
    SYS_getpid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getrusage, SYS_times,
    SYS_gettimeofday, SYS_getrandom, SYS_uname, SYS_sysinfo,
];

/// Older forms of the above, which ARM64 never had.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const CALL_ON_X86: &[c_long] = &[
    SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_unlink, SYS_rename, SYS_dup2, SYS_pipe, SYS_poll, SYS_select,
    SYS_alarm, SYS_pause, SYS_time,
];

/// What the host needs besides: to start, and to fork, confine, kill and clean up after calls.
#[rustfmt::skip]
const HOST: &[c_long] = &[
    SYS_execve, SYS_set_tid_address, SYS_set_robust_list, SYS_rseq, SYS_recvmsg, SYS_getsockname, SYS_getsockopt,
    SYS_wait4, SYS_kill, SYS_getppid, SYS_prctl, SYS_landlock_restrict_self,
];

pub fn for_call() -> io::Result<BpfProgram> {
    call_rules().and_then(compile).map_err(io::Error::other)
}

pub fn for_host() -> io::Result<BpfProgram> {
    host_rules().and_then(compile).map_err(io::Error::other)
}

/// A system call is allowed if it has no rules, or if one of them holds.
type Rules = BTreeMap<c_long, Vec<SeccompRule>>;

fn call_rules() -> Result<Rules, BackendError> {
    let mut rules: Rules = always(CALL).collect();
    rules.insert(SYS_openat, open_modes(2)?);
    #[cfg(target_arch = "x86_64")]
    rules.extend(always(CALL_ON_X86).chain([(SYS_open, open_modes(1)?)]));
    // Not F_SETOWN or FIOSETOWN, which have the kernel signal any process.
    rules.insert(SYS_fcntl, when(1, Eq, &[F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL])?);
    rules.insert(SYS_ioctl, when(1, Eq, &[FIOCLEX, FIONCLEX, FIONBIO].map(|request| request as c_int))?);
    for about_a_process in [SYS_prlimit64, SYS_sched_getaffinity] {
        rules.insert(about_a_process, when(0, Eq, &[0])?);
    }
    // A negative clock is the CPU time of some process.
    for about_a_clock in [SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep] {
        rules.insert(about_a_clock, when(0, Le, &[CLOCK_TAI])?);
    }
    Ok(rules)
}

fn host_rules() -> Result<Rules, BackendError> {
    let mut rules = call_rules()?;
    rules.extend(always(HOST));
    #[cfg(target_arch = "x86_64")]
    rules.extend(always(&[SYS_arch_prctl, SYS_rmdir, SYS_fork]));
    // Only a plain fork. A library's thread could hold a lock at the moment of a fork.
    rules.insert(SYS_clone, when(0, masked(!(CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID)), &[SIGCHLD])?);
    Ok(rules)
}

/// Landlock's first version lets `O_TRUNC` empty a file that is opened for reading, or with access mode 3.
fn open_modes(flags: u8) -> Result<Vec<SeccompRule>, BackendError> {
    let reading = when(flags, masked(O_RDWR | O_WRONLY | O_TRUNC), &[O_RDONLY])?;
    let writing = when(flags, masked(O_RDWR | O_WRONLY), &[O_WRONLY, O_RDWR])?;
    Ok([reading, writing].concat())
}

fn always(calls: &[c_long]) -> impl Iterator<Item = (c_long, Vec<SeccompRule>)> {
    calls.iter().map(|&call| (call, Vec::new()))
}

fn masked(mask: c_int) -> SeccompCmpOp {
    MaskedEq(mask.cast_unsigned().into())
}

fn when(argument: u8, comparison: SeccompCmpOp, values: &[c_int]) -> Result<Vec<SeccompRule>, BackendError> {
    let rule = |value: &c_int| {
        let value = value.cast_unsigned().into();
        SeccompRule::new(vec![SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison.clone(), value)?])
    };
    values.iter().map(rule).collect()
}

fn compile(rules: Rules) -> Result<BpfProgram, BackendError> {
    let refuse = SeccompAction::Errno(EPERM.cast_unsigned());
    SeccompFilter::new(rules, refuse, SeccompAction::Allow, std::env::consts::ARCH.try_into()?)?.try_into()
}

/// The program as the kernel takes it: an array of `struct sock_filter`.
pub fn bytes(program: &BpfProgram) -> Vec<u8> {
    let fields = program.iter().map(|op| [&op.code.to_ne_bytes()[..], &[op.jt, op.jf], &op.k.to_ne_bytes()].concat());
    fields.flatten().collect()
}
