//! The parent's side: at most one child a core, kept for the next request.

use std::{
    ffi::OsString,
    io,
    num::NonZero,
    path::Path,
    sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};

use crate::{Fault, process::Process};

/// Each kind of work has its own, so that a slow kind holds up no other.
pub struct Pool {
    time_limit: Duration,
    children: Mutex<Children>,
    freed: Condvar,
}

struct Children {
    idle: Vec<Process>,
    busy: usize,
}

pub fn max_processes() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    *CORES
}

impl Pool {
    /// The limit is for one request, by the wall clock. Waiting for a child, or for its start, does not count.
    pub const fn new(time_limit: Duration) -> Self {
        Self { time_limit, children: Mutex::new(Children { idle: Vec::new(), busy: 0 }), freed: Condvar::new() }
    }

    /// Blocks. The command must end up in [`serve`](crate::serve). It has no environment, so `program` is a full path.
    pub fn ask<A: DeserializeOwned>(
        &self,
        program: &Path,
        arguments: &[OsString],
        request: &impl Serialize,
    ) -> Result<A, Fault> {
        let line = serde_json::to_string(request).map_err(|error| Fault::Start(error.into()))? + "\n";
        let mut turn = self.wait_for_turn();
        loop {
            let used = turn.process.take().filter(|process| process.runs(program, arguments));
            let is_fresh = used.is_none();
            let mut process = used.map_or_else(|| Process::start(program, arguments), Ok).map_err(Fault::Start)?;
            match process.ask(&line, self.time_limit) {
                Ok(answer) => {
                    turn.process = Some(process);
                    return Ok(answer);
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Err(Fault::Late),
                Err(_) if is_fresh => return Err(Fault::Crashed),
                // A used child may have died of something else, so only a fresh one's death is the request's fault.
                Err(_) => {}
            }
        }
    }

    fn children(&self) -> MutexGuard<'_, Children> {
        self.children.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_for_turn(&self) -> Turn<'_> {
        let full = |children: &mut Children| children.busy >= max_processes();
        let mut children = self.freed.wait_while(self.children(), full).unwrap_or_else(PoisonError::into_inner);
        children.busy += 1;
        Turn { pool: self, process: children.idle.pop() }
    }
}

/// The right to run one child.
struct Turn<'a> {
    pool: &'a Pool,
    process: Option<Process>,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut children = self.pool.children();
        children.busy -= 1;
        children.idle.extend(self.process.take());
        self.pool.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, thread};

    use super::*;

    fn ask(pool: &Pool, script: &str) -> Result<u32, Fault> {
        pool.ask(Path::new("/bin/sh"), &["-c".into(), format!("echo ready >&0; {script}").into()], &())
    }

    #[test]
    fn a_child_that_never_answers_is_dropped() {
        let pool = Pool::new(Duration::from_millis(50));
        assert!(matches!(ask(&pool, "read request; read never"), Err(Fault::Late)));
        let children = pool.children();
        assert_eq!((children.busy, children.idle.len()), (0, 0));
    }

    #[test]
    fn many_callers_share_one_child_a_core() {
        let pool = Pool::new(Duration::from_secs(60));
        let process_id = || ask(&pool, "while read request; do echo $$ >&0; done").unwrap();
        let ids: BTreeSet<u32> = thread::scope(|scope| {
            let callers: Vec<_> = (0..4 * max_processes()).map(|_| scope.spawn(process_id)).collect();
            callers.into_iter().map(|caller| caller.join().unwrap()).collect()
        });
        assert!(ids.len() <= max_processes(), "{ids:?}");
    }

    #[test]
    fn only_a_fresh_childs_death_is_a_crash() {
        let pool = Pool::new(Duration::from_secs(60));
        let answer_once = || ask(&pool, "read request; echo $$ >&0").unwrap();
        assert_ne!(answer_once(), answer_once());
        assert!(matches!(ask(&pool, "read request"), Err(Fault::Crashed)));
    }
}
