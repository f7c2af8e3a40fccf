//! Statistics of each column, in one pass and in bounded memory.

use std::{
    cmp::Reverse,
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    io,
};

use serde_json::{Map, Value, json};

use crate::{Record, reply::shorten};

/// Distinct values are counted up to this many in a column, and in all columns together.
const COLUMN_VALUES: usize = 10_000;
const TABLE_VALUES: usize = 500_000;
const COMMON_VALUES: usize = 10;
const VALUE_BYTES: usize = 90;

/// A JSON object.
pub type Summary = String;

pub fn summarise(width: usize, records: impl Iterator<Item = io::Result<Record>>) -> io::Result<Vec<Summary>> {
    let most_values = COLUMN_VALUES.min(TABLE_VALUES / width.max(1));
    let mut columns: Vec<Column> = (0..width).map(|_| Column { most_values, ..Column::default() }).collect();
    for record in records {
        let record = record?;
        for ((column, cell), index) in columns.iter_mut().zip(&record.cells).zip(0..) {
            let is_null = cell == "null" && record.json_cells.contains(&index);
            column.add(if is_null { "" } else { cell.trim() });
        }
    }
    Ok(columns.into_iter().map(Column::summary).collect())
}

#[derive(Default)]
struct Column {
    filled: u64,
    empty: u64,
    hasher: RandomState,
    values: HashMap<u64, (u64, String)>,
    most_values: usize,
    has_more_values: bool,
    numbers: Numbers,
}

impl Column {
    fn add(&mut self, cell: &str) {
        if cell.is_empty() {
            self.empty += 1;
            return;
        }
        self.filled += 1;
        self.numbers.add(cell);
        if !self.has_more_values {
            let hash = self.hasher.hash_one(cell);
            self.values.entry(hash).or_insert_with(|| (0, shorten(cell, VALUE_BYTES))).0 += 1;
            self.has_more_values = self.values.len() > self.most_values;
        }
    }

    fn summary(self) -> Summary {
        let mut fields = vec![("filled", json!(self.filled)), ("empty", json!(self.empty))];
        if self.has_more_values {
            fields.push(("distinct", json!(format!("more than {}", self.most_values))));
        } else {
            fields.push(("distinct", json!(self.values.len())));
            let all_fit = self.values.len() <= COMMON_VALUES;
            let mut values: Vec<_> = self.values.into_values().filter(|(count, _)| all_fit || *count > 1).collect();
            values.sort_by_cached_key(|(count, value)| (Reverse(*count), value.clone()));
            let common: Vec<_> = values.into_iter().take(COMMON_VALUES).map(|(count, value)| (value, count)).collect();
            fields.extend((!common.is_empty()).then(|| ("most_common", json!(common))));
        }
        if self.numbers.count > 0 {
            fields.push(("not_numbers", json!(self.filled - self.numbers.count)));
            fields.push(("numbers", self.numbers.summary()));
        }
        Value::Object(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>())
            .to_string()
    }
}

#[derive(Default)]
struct Numbers {
    count: u64,
    sum: f64,
    /// What rounding took from `sum` (Kahan).
    lost: f64,
    /// The sum of squared distances from the mean (Welford).
    squares: f64,
    least: (f64, String),
    greatest: (f64, String),
}

impl Numbers {
    fn add(&mut self, cell: &str) {
        let Some(number) = cell.parse().ok().filter(|number: &f64| number.is_finite()) else { return };
        if self.count == 0 || number < self.least.0 {
            self.least = (number, shorten(cell, VALUE_BYTES));
        }
        if self.count == 0 || number > self.greatest.0 {
            self.greatest = (number, shorten(cell, VALUE_BYTES));
        }
        let mean_before = if self.count == 0 { number } else { self.mean() };
        let addend = number + self.lost;
        let sum = self.sum + addend;
        self.lost = addend - (sum - self.sum);
        self.sum = sum;
        self.count += 1;
        self.squares += (number - mean_before) * (number - self.mean());
    }

    fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }

    fn summary(&self) -> Value {
        // Fifteen digits hide the noise of binary fractions.
        let rounded = |number: f64| format!("{number:.14e}").parse::<f64>().ok();
        json!({
            "count": self.count,
            "min": self.least.1,
            "max": self.greatest.1,
            "sum": rounded(self.sum),
            "mean": rounded(self.mean()),
            "std": rounded((self.squares / (self.count - 1) as f64).sqrt()),
        })
    }
}
