use std::fs;

use rowcall_tables::ReadOptions;
use serde_json::json;

use crate::{Saved, assert_refused, python, read, read_file, row, strings};

fn file(case: &str) -> Saved {
    Saved::by_python("parquet_files", case, "t.parquet")
}

#[test]
fn every_type_reads_sensibly_and_is_written_back_as_it_was() {
    let original = file("types");
    let table = original.read().unwrap();
    let people = r#"[{"이름":"a\"b","days":["2024-01-31"]},null]"#;
    let expected = [
        ["int64", "1", "2"],
        ["string", "00123", "가\n"],
        ["bool", "true", "false"],
        ["int8", "-128", "127"],
        ["int32", "-5", "7"],
        ["int64", "9007199254740993", "-1"],
        ["uint32", "4294967295", "0"],
        ["uint64", "18446744073709551615", "0"],
        ["float32", "0.1", "-Infinity"],
        ["float64", "123456.78", "3.0"],
        ["decimal(10,2)", "1.50", "-0.05"],
        ["decimal(50,0)", &"9".repeat(50), "-1"],
        ["date", "2024-01-31", "9999-12-31"],
        ["time(ms)", "09:30:00", "23:59:59.005"],
        ["timestamp(ns)", "2024-01-31 09:30:00.123456789", "1969-12-31 23:59:59.999999999"],
        ["timestamp(us,UTC)", "2024-01-31 09:30:00.123456+00:00", "1970-01-01 00:00:00+00:00"],
        ["binary", "AP8=", ""],
        ["uuid", "00000000-0000-0000-0000-000000000001", "80000000-0000-0000-0000-000000000000"],
        ["list(list(int32))", "[[1,null],[],null]", "[]"],
        [r#"list(struct("이름":string,"days":list(date)))"#, people, r#"[{"이름":null,"days":null}]"#],
        ["map(int16,string)", r#"{"1":"x","2":null}"#, "{}"],
        ["float64", "null", "null"],
    ];
    let column = |index: usize| [&table.types, &table.rows[0].cells, &table.rows[1].cells].map(|line| &line[index]);
    assert_eq!((0..table.columns.len()).map(column).collect::<Vec<_>>(), expected);
    assert_eq!(table.rows[0].json_cells, [0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 18, 19, 20, 21]);
    assert_eq!(table.rows[2].cells[1..], ["null"; 21]);

    let copy = Saved::by_us("t.parquet", &table.columns, &table.types, &table.rows);
    assert_eq!(python("read_back", "differences", &[&copy.path, &original.path]).trim(), "[]");
}

#[test]
fn sparks_timestamps_and_decimals_are_exact() {
    let expected = [["at", "price"], ["2024-01-31 09:30:00.123456", "-1.50"], ["9999-12-31 00:00:00", "0.00"]];
    assert_eq!(file("spark").read().unwrap().lines(), expected);
}

#[test]
fn rows_stay_aligned_across_pages_and_groups_and_damage_is_an_error() {
    let saved = file("codecs");
    let with = |codec| read_file(&saved.path.with_extension(format!("parquet.{codec}.parquet")), &Default::default());
    let lists = ["[]", "[0]", "[0,1]", "[0,1,2]"];
    let rows: Vec<_> =
        (0..5000).map(|n| row(&[&n.to_string(), lists[n % 4], ["even", "odd"][n % 2]], &[0, 1])).collect();
    for codec in ["none", "snappy", "gzip", "zstd", "lz4"] {
        assert!(with(codec).unwrap().rows == rows, "{codec}");
    }
    assert_refused(with("brotli"), "Brotli compression is not supported");

    let whole = fs::read(&saved.path).unwrap();
    assert_refused(read("t.parquet", &whole[..whole.len() - 1]), "damaged");
    for index in 0..900 {
        let mut bytes = whole.clone();
        bytes[index] ^= 0x55;
        match read("t.parquet", bytes) {
            Ok(table) => assert!(table.rows.iter().all(|row| row.cells.len() == table.columns.len())),
            Err(message) => assert!(message.contains("t.parquet"), "{message}"),
        }
    }
}

#[test]
fn empty_rows_are_dropped_and_limits_hold() {
    let saved = file("gaps");
    assert_eq!(saved.read().unwrap().rows, [row(&["x", "1.5"], &[1]), row(&[&"y".repeat(100), "null"], &[1])]);
    let read = |options| read_file(&saved.path, &options);
    assert_refused(read(ReadOptions { max_row_bytes: 50, ..Default::default() }), "row 4: the row is larger");
    assert_refused(read(ReadOptions { max_columns: 1, ..Default::default() }), "more columns than the limit of 1");
}

#[test]
fn a_column_from_json_gets_the_type_that_holds_all_its_cells() {
    let text = r#"[
        {"int":9007199254740993,"float":1,"bool":true,"huge":18446744073709551616,"mixed":1,"inexact":9007199254740993,
         "long":0.12345678901234567891,"list":[],"struct":{"a":1},"empty":{},"digits":"007"},
        {"int":null,"float":2.50,"huge":-1,"mixed":"x","inexact":0.5,"list":[1,null],"struct":{"b":["x",2]}}]"#;
    let table = read("t.json", text).unwrap();
    let expected = json!({
        "int": ["int64", [9_007_199_254_740_993_i64, null]],
        "float": ["double", [1.0, 2.5]],
        "bool": ["bool", [true, null]],
        "huge": ["decimal128(38, 0)", ["18446744073709551616", "-1"]],
        "mixed": ["string", ["1", "x"]],
        "inexact": ["string", ["9007199254740993", "0.5"]],
        "long": ["string", ["0.12345678901234567891", null]],
        "list": ["list<element: int64>", [[], [1, null]]],
        "struct": ["struct<a: int64, b: list<element: string>>", [{"a": 1, "b": null}, {"a": null, "b": ["x", "2"]}]],
        "empty": ["string", ["{}", null]],
        "digits": ["string", ["007", null]],
    });
    assert_eq!(Saved::by_us("t.parquet", &table.columns, &[], &table.rows).read_back("with_pyarrow"), expected);
}

#[test]
fn a_declared_type_gives_way_rather_than_change_a_cell() {
    for (declared, cell) in [
        ("date", "2024-01-31 09:30:00"),
        ("timestamp(ms)", "2024-01-31 09:30:00.000001"),
        ("timestamp(us)", "2024-01-31 09:30:00+09:00"),
        ("int8", "128"),
        ("int64", "007"),
        ("float32", "0.123456789"),
        ("decimal(3,2)", "10.00"),
        ("decimal(10,2)", "1.5"),
        ("decimal(3,0)", "-"),
        ("list(int32)", "[1]"),
        ("from a later version", "x"),
    ] {
        let rows = [row(&[cell, "y"], &[])];
        let table = Saved::by_us("t.parquet", &strings(&["a", "a"]), &strings(&[declared]), &rows).read().unwrap();
        assert_eq!(
            (table.lines(), table.types),
            (vec![strings(&["a", "a_2"]), strings(&[cell, "y"])], strings(&["string"; 2]))
        );
    }
}

#[test]
fn objects_too_deep_or_too_varied_for_a_struct_stay_whole() {
    let deep = format!("{}1{}", "[".repeat(100), "]".repeat(100));
    let table = Saved::by_us("t.parquet", &strings(&["a"]), &[], &[row(&[&deep], &[0])]).read().unwrap();
    assert_eq!(table.rows[0].cells[0].replace('"', ""), deep);
    let rows: Vec<_> = (0..1001).map(|id| row(&[&format!("{{\"{id}\":1}}")], &[0])).collect();
    let table = Saved::by_us("t.parquet", &strings(&["a"]), &[], &rows).read().unwrap();
    assert_eq!((table.types[0].as_str(), &table.rows[1000]), ("string", &row(&["{\"1000\":1}"], &[])));
}

#[test]
fn a_large_table_and_an_empty_one_are_written_whole() {
    let rows: Vec<_> = (0..40).map(|n| row(&[&n.to_string(), &"x".repeat(1 << 20)], &[0])).collect();
    assert!(Saved::by_us("t.parquet", &strings(&["n", "text"]), &[], &rows).read().unwrap().rows == rows);
    let empty = Saved::by_us("t.parquet", &strings(&["day", "answer"]), &strings(&["date"]), &[]);
    assert_eq!(empty.read_back("with_pyarrow"), json!({"day": ["date32[day]", []], "answer": ["string", []]}));
}

#[test]
fn a_schema_deep_enough_to_overflow_the_stack_is_refused() {
    // In Thrift: a version, and 65,536 elements, of which each but the last is a group with one child.
    let groups = b"\x35\x00\x18\x01a\x15\x02\x00".repeat(65_535);
    let footer =
        [b"\x15\x02\x19\xfc\x80\x80\x04", &groups[..], b"\x15\x02\x25\x00\x18\x01a\x00\x16\x00\x19\x0c\x00"].concat();
    let bytes = [b"PAR1", &footer[..], &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat();
    assert_refused(read("t.parquet", bytes), "nested deeper than the limit of 32 levels");
}
