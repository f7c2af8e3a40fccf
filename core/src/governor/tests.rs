use super::simulation::{Limit, Simulation, Tally};

const SEEDS: std::ops::Range<u64> = 1..5;

/// The share of a limit that was used over `seconds`, and the share of calls that were refused.
fn shares(limit: Limit, call_time: f64, seconds: i64, tally: &Tally) -> (f64, f64) {
    let (taken, seconds) = (tally.taken as f64, seconds as f64);
    let used = match limit {
        Limit::Bucket(rate, burst) | Limit::Announced(rate, burst) => taken / (rate * (seconds + burst)),
        Limit::Tokens(rate) => tally.tokens as f64 / (rate * (seconds + 1.0)),
        Limit::Fixed(calls, period) | Limit::Sliding(calls, period) => {
            taken * period as f64 / 1e3 / seconds / calls as f64
        }
        Limit::InFlight(calls) | Limit::Queue(calls) => taken * call_time / 1e3 / seconds / calls as f64,
        Limit::Noise(_) => unreachable!("there is no limit to use"),
    };
    (used, tally.refused as f64 / (taken + tally.refused as f64))
}

#[test]
fn every_kind_of_limit_is_found_and_kept() {
    for (limit, call_time, seconds) in [
        (Limit::Bucket(200.0, 1.0), 200.0, 30),
        (Limit::Bucket(100.0, 0.1), 100.0, 30),
        (Limit::Bucket(20.0, 1.0), 50.0, 60),
        (Limit::Bucket(8.0, 1.0), 2_000.0, 300),
        (Limit::Tokens(20_000.0), 200.0, 60),
        (Limit::Fixed(100, 1_000), 100.0, 30),
        (Limit::Sliding(100, 1_000), 100.0, 30),
        (Limit::InFlight(50), 200.0, 60),
        (Limit::InFlight(8), 100.0, 30),
    ] {
        for seed in SEEDS {
            let (used, refused) =
                shares(limit, call_time, seconds, &Simulation::new(call_time, 0.25, seed).run(limit, seconds));
            assert!(used >= 0.9 && refused <= 0.05, "{limit:?}, seed {seed}: {used} used, {refused} refused");
        }
    }
}

#[test]
fn an_announced_limit_needs_no_refusal() {
    let limit = Limit::Announced(200.0, 1.0);
    for seed in SEEDS {
        let (used, refused) = shares(limit, 200.0, 20, &Simulation::new(200.0, 0.25, seed).run(limit, 20));
        assert!(used >= 0.98 && refused == 0.0, "seed {seed}: {used} used, {refused} refused");
    }
}

#[test]
fn a_server_that_queues_is_kept_busy_with_a_short_queue() {
    for seed in SEEDS {
        let tally = Simulation::new(200.0, 0.25, seed).run(Limit::Queue(12), 60);
        assert!(
            shares(Limit::Queue(12), 200.0, 60, &tally).0 >= 0.95 && tally.last_window <= 64,
            "seed {seed}: {tally:?}"
        );
    }
}

#[test]
fn a_limit_is_followed_down_and_up() {
    for (high, low) in
        [(Limit::Bucket(200.0, 1.0), Limit::Bucket(50.0, 1.0)), (Limit::InFlight(40), Limit::InFlight(10))]
    {
        for seed in SEEDS {
            let mut simulation = Simulation::new(200.0, 0.25, seed);
            for limit in [high, low, high] {
                simulation.run(limit, 20);
                let (used, refused) = shares(limit, 200.0, 40, &simulation.run(limit, 40));
                assert!(used >= 0.9 && refused <= 0.05, "{limit:?}, seed {seed}: {used} used, {refused} refused");
            }
        }
    }
}

#[test]
fn refusals_that_slowing_down_does_not_end_leave_the_speed_alone() {
    for (share, seed) in [0.02, 0.1, 0.3].into_iter().flat_map(|share| SEEDS.map(move |seed| (share, seed))) {
        let tally = Simulation::new(1_000.0, 0.25, seed).run(Limit::Noise(share), 70);
        assert!(tally.taken > 70 * 50, "{share}, seed {seed}: {tally:?}");
    }
}

#[test]
fn a_storm_of_refusals_gets_few_calls_and_full_speed_returns() {
    for (share, seed) in [0.9, 1.0].into_iter().flat_map(|share| SEEDS.map(move |seed| (share, seed))) {
        let mut simulation = Simulation::new(200.0, 0.25, seed);
        simulation.run(Limit::Bucket(200.0, 1.0), 10);
        let storm = simulation.run(Limit::Noise(share), 30);
        simulation.run(Limit::Bucket(200.0, 1.0), 15);
        let after = simulation.run(Limit::Bucket(200.0, 1.0), 10);
        assert!(storm.refused < 600 && after.taken > 1_800, "{share}, seed {seed}: {storm:?}, then {after:?}");
    }
}
