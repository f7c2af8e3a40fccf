//! Seeded properties. The `csv` crate stands in for other programs, on both sides.

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use rowcall_tables::Row;
use serde_json::{Value, json};

use crate::{Saved, read, write};

fn cell() -> impl Strategy<Value = String> {
    let pieces = &[
        "a", "word", "12", "가", "🙂", " ", ",", ";", "\t", "|", "\"", "'", "\n", "\r", "\0", "\\", "=", "#", "<&",
        "_x0041_", "\u{ffff}",
    ];
    vec(select(pieces), 0..6).prop_map(|pieces| pieces.concat())
}

/// A header of plain names, and rows that are not empty.
fn table(least_columns: usize) -> impl Strategy<Value = (Vec<String>, Vec<Row>)> {
    (least_columns..5).prop_flat_map(|width| {
        let columns: Vec<_> = (0..width).map(|index| format!("column {index}")).collect();
        let cells = vec(cell(), width).prop_filter("empty row", |cells| !cells.concat().trim().is_empty());
        (Just(columns), vec(cells.prop_map(|cells| Row { cells, json_cells: Vec::new() }), 0..8))
    })
}

/// Values of any shape, so that some columns have one type and others none.
fn value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (-999..999).prop_map(|eighths| json!(f64::from(eighths) / 8.0)),
        cell().prop_map(Value::from),
    ];
    scalar.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            vec((select(&["a", "b", "가\""]), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn value_of(row: &Row, column: u32) -> Value {
    let cell = &row.cells[column as usize];
    if row.json_cells.contains(&column) { serde_json::from_str(cell).unwrap() } else { json!(cell) }
}

/// Whether nothing is lost: a value may have become its JSON text, and an absent key a null.
fn holds(kept: &Value, value: &Value) -> bool {
    match (kept, value) {
        (Value::Array(kept), Value::Array(items)) => {
            kept.len() == items.len() && kept.iter().zip(items).all(|(kept, item)| holds(kept, item))
        }
        (Value::Object(fields), Value::Object(entries)) => {
            entries.keys().all(|key| fields.contains_key(key))
                && fields.iter().all(|(key, kept)| holds(kept, &value[key]))
        }
        (Value::String(text), _) if !value.is_string() => {
            serde_json::from_str::<Value>(text).is_ok_and(|v| v == *value)
        }
        _ => kept == value,
    }
}

fn saved_elsewhere(columns: &[String], rows: &[Row], delimiter: u8) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    writer.write_record(columns).unwrap();
    for row in rows {
        writer.write_record(&row.cells).unwrap();
    }
    writer.into_inner().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back((columns, rows) in table(1)) {
        prop_assume!(!rows.is_empty());
        for name in ["t.csv", "t.tsv", "t.txt", "t.xlsx", "t.json", "t.jsonl", "t.parquet"] {
            let table = Saved::by_us(name, &columns, &[], &rows).read().unwrap();
            prop_assert_eq!((&table.columns, &table.rows), (&columns, &rows), "{}", name);
        }
    }

    #[test]
    fn json_loses_nothing_in_parquet(values in vec(value(), 1..4)) {
        let objects: Vec<_> = values.iter().map(|value| json!({"id": 1, "value": value})).collect();
        let source = read("t.json", json!(objects).to_string()).unwrap();
        let first = Saved::by_us("t.parquet", &source.columns, &[], &source.rows).read().unwrap();
        prop_assert_eq!(first.rows.len(), values.len());
        for (row, value) in first.rows.iter().zip(&values) {
            prop_assert!(holds(&value_of(row, 1), value), "{:?}", row);
        }
        let second = Saved::by_us("t.parquet", &first.columns, &first.types, &first.rows).read().unwrap();
        prop_assert_eq!((second.types, second.rows), (first.types, first.rows));
    }

    #[test]
    fn another_reader_agrees((columns, rows) in table(1)) {
        let (text, _) = write("t.csv", &columns, &rows, true);
        let found: Vec<Vec<String>> = csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect();
        prop_assert_eq!(found, rows.into_iter().map(|row| row.cells).collect::<Vec<_>>());
    }

    #[test]
    fn another_writers_file_reads_exactly((columns, rows) in table(2), delimiter in select(&b",;\t"[..])) {
        let table = read("t.csv", saved_elsewhere(&columns, &rows, delimiter)).unwrap();
        prop_assert_eq!((table.columns, table.rows), (columns, rows));
    }

    #[test]
    fn any_text_is_refused_or_gives_whole_rows(text in vec(cell(), 0..12)) {
        match read("t.csv", text.concat()) {
            Ok(table) => prop_assert!(table.rows.iter().all(|row| row.cells.len() == table.columns.len())),
            Err(message) => prop_assert!(message.contains("t.csv")),
        }
    }
}
