//! The one check of a space's books, for after any run or fault.

use serde_json::Value;

use crate::Project;

/// Asserts, for a space whose runs are all at rest, that nothing is held and that each way of counting its spending
/// gives the same sum: its runs, their receipts, the ledger by run, by model and tool and by day, and the balance. Gives that sum.
#[track_caller]
pub fn check_books(project: &Project) -> f64 {
    let micro = |amount: &Value| (amount.as_f64().expect("an amount") * 1e6).round() as i64;
    let sum = |list: &Value, key: &str| list.as_array().expect("a list").iter().map(|of| micro(&of[key])).sum::<i64>();
    let (books, runs) = (project.json("credits"), project.json("runs"));
    let charged = micro(&books["charged"]);

    assert_eq!((micro(&books["held"]), sum(&runs["runs"], "held")), (0, 0), "holds: {books} {runs}");
    assert_eq!(sum(&runs["runs"], "credits"), charged, "runs: {books} {runs}");
    for lists in [&["by_run"][..], &["by_model", "by_tool"], &["by_day"]] {
        assert_eq!(lists.iter().map(|list| sum(&books[list], "credits")).sum::<i64>(), charged, "{lists:?}: {books}");
    }
    if !books["balance"].is_null() {
        assert!(micro(&books["balance"]) >= 0, "overdrawn: {books}");
        assert_eq!(sum(&books["grants"], "granted") - charged, micro(&books["balance"]), "balance: {books}");
    }
    for run in runs["runs"].as_array().expect("a list") {
        let receipt = project.run(&format!("credits receipt {}", run["run"].as_str().expect("an id"))).exits(0);
        let rows: Value = receipt.stdout.lines().map(|line| line.parse::<Value>().expect("a receipt's row")).collect();
        assert_eq!(sum(&rows, "credits"), micro(&run["credits"]), "receipt: {run}");
        assert!(run["budget"].is_null() || micro(&run["credits"]) <= micro(&run["budget"]), "over budget: {run}");
    }
    charged as f64 / 1e6
}
