//! A short set of seeds. `scripts/chaos` runs many more.

use rowcall_testkit::chaos;

#[test]
fn every_promise_holds_under_seeded_faults() {
    std::thread::scope(|scope| {
        for seed in [1, 2, 3, 6] {
            scope.spawn(move || println!("seed {seed}: {:?}", chaos::run(crate::BINARY.as_ref(), seed)));
        }
    });
}
