//! A run's rows are stored 64 to a page, so that a batch costs SQL a few records and not one for each row.

use std::ops::RangeInclusive;

const ROWS: i64 = 64;

/// One bit a row in each mask.
#[derive(Clone, Copy, Debug, Default)]
pub struct Masks {
    pub ended: i64,
    pub failed: i64,
    pub stepped: i64,
}

pub fn of(row: i64) -> i64 {
    (row - 1) / ROWS
}

pub fn bit(row: i64) -> i64 {
    1 << ((row - 1) % ROWS)
}

pub fn rows(page: i64) -> RangeInclusive<i64> {
    page * ROWS + 1..=(page + 1) * ROWS
}
