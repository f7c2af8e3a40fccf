//! Runs the chaos harness for many seeds, and adds up what came of them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use clap::Parser;
use rowcall_testkit::chaos::{self, Outcome};

#[derive(Parser)]
struct Args {
    /// The rowcall binary.
    binary: PathBuf,
    #[arg(long, default_value_t = 1)]
    first: u64,
    #[arg(long, default_value_t = 200)]
    seeds: u64,
    /// Clusters at a time. They mostly wait.
    #[arg(long, default_value_t = 6)]
    parallel: usize,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let binary = args.binary.canonicalize().expect("the rowcall binary");
    let next = AtomicU64::new(args.first);
    let run_seeds = || {
        let seeds = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let run = |seed| {
            let outcome = std::panic::catch_unwind(|| chaos::run(&binary, seed)).ok();
            println!("seed {seed}: {}", outcome.as_ref().map_or("FAILED".to_owned(), |outcome| format!("{outcome:?}")));
            outcome
        };
        seeds.take_while(|seed| *seed < args.first + args.seeds).map(run).collect::<Vec<_>>()
    };
    let passed: Vec<Outcome> = thread::scope(|scope| {
        let threads: Vec<_> = (0..args.parallel).map(|_| scope.spawn(run_seeds)).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("panics are caught")).flatten().collect()
    });

    let mut faults = BTreeMap::new();
    for fault in passed.iter().flat_map(|outcome| &outcome.faults) {
        *faults.entry(format!("{fault:?}")).or_insert(0) += 1;
    }
    let sum = |part: fn(&Outcome) -> usize| passed.iter().map(part).sum::<usize>();
    println!("{} of {} seeds kept every promise. Faults: {faults:?}", passed.len(), args.seeds);
    println!(
        "Calls: {} charged, {} repeated, {} unconfirmed.",
        sum(|o| o.charged),
        sum(|o| o.repeated),
        sum(|o| o.unconfirmed)
    );
    if passed.len() as u64 == args.seeds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
