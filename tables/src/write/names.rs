//! Column names for the formats that keep one value per name.

use std::collections::{HashMap, HashSet};

/// A repeated name takes the first free suffix of `_2`, `_3`, ….
pub fn distinct(columns: &[String]) -> Vec<String> {
    let mut taken: HashSet<String> = columns.iter().cloned().collect();
    let mut counts = HashMap::new();
    let mut names = Vec::new();
    for name in columns {
        let count = counts.entry(name).or_insert(0_usize);
        names.push(loop {
            *count += 1;
            if *count == 1 {
                break name.clone();
            }
            let numbered = format!("{name}_{count}");
            if taken.insert(numbered.clone()) {
                break numbered;
            }
        });
    }
    names
}
