//! Seeded properties. The `csv` crate stands in for other programs, on both sides.

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use rowcall_tables::{ReadOptions, Row};

use crate::{read, read_with, write};

fn cell() -> impl Strategy<Value = String> {
    let pieces =
        &["a", "word", "12", "가", "🙂", " ", ",", ";", "\t", "|", "\"", "'", "\n", "\r", "\0", "\\", "=", "#"];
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
    fn what_is_written_reads_back((columns, rows) in table(1), name in select(&["t.csv", "t.tsv", "t.jsonl"])) {
        prop_assume!(!rows.is_empty());
        // Otherwise a cell with tabs and line breaks in it can be ambiguous.
        let options = ReadOptions { delimiter: (name == "t.tsv").then_some(b'\t'), ..ReadOptions::default() };
        let table = read_with(name, write(name, &columns, &rows, true).0, &options).unwrap();
        prop_assert_eq!((table.columns, table.rows), (columns, rows));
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
