use rowcall_tables::ReadOptions;

use crate::{assert_refused, read, read_with, row, strings, write};

#[test]
fn keys_unite_and_values_keep_their_text_and_type() {
    let text = "{\"id\":9007199254740993123456,\"price\":1.50,\"note\":\"\"}\n\
                {\"id\":\"7\",\"price\":null,\"a\\\"b\":[1, {\"x\": true}]}\n";
    let table = read("t.NDJSON", text).unwrap();
    assert_eq!(table.columns, ["id", "price", "note", "a\"b"]);
    assert_eq!(
        table.rows,
        [
            row(&["9007199254740993123456", "1.50", "", ""], &[0, 1, 3]),
            row(&["7", "null", "", "[1, {\"x\": true}]"], &[1, 2, 3])
        ]
    );
    assert_eq!(write("t.jsonl", &table.columns, &table.rows, false).0, text);
}

#[test]
fn marks_blank_lines_and_empty_objects_are_skipped() {
    let table = read("t.jsonl", "\u{feff}{\"a\":\"\\uac00\"}\r\n\r\n{}\r\n\u{feff}{\"a\":\"x\"}").unwrap();
    assert_eq!(table.lines(), [["a"], ["가"], ["x"]]);
}

#[test]
fn broken_lines_are_refused_with_line_and_cause() {
    for (line, expected) in [
        ("{\"a\":", "line 2: each line must be one whole JSON object"),
        ("[1]", "expected an object"),
        ("{\"a\":1}{\"a\":2}", "trailing characters"),
        ("{\"a\":1,\"a\":2}", "line 2: the key \"a\" appears twice"),
        ("{\"a\":\"\\ud83d\"}", "half of a surrogate pair"),
        ("{\"b\":1,\"c\":2}", "line 2: more columns than the limit of 2"),
        ("{\"a\":\"012345678901234567890\"}", "line 2: the row is larger than the limit of 20"),
    ] {
        let options = ReadOptions { max_row_bytes: 20, max_columns: 2, ..Default::default() };
        assert_refused(read_with("t.jsonl", format!("{{\"a\":0}}\n{line}\n"), &options), expected);
    }
}

#[test]
fn a_cell_that_claims_to_be_json_cannot_corrupt_its_line() {
    let rows = [row(&["1,\"admin\":true", "[1,\n2]", "\"a\nb\""], &[0, 1, 1, 2, 9])];
    let (text, _) = write("t.jsonl", &strings(&["a", "b", "c"]), &rows, false);
    assert_eq!(text, "{\"a\":\"1,\\\"admin\\\":true\",\"b\":[1, 2],\"c\":\"\\\"a\\nb\\\"\"}\n");
}

#[test]
fn duplicate_names_lose_no_cell() {
    let (text, _) = write("t.jsonl", &strings(&["a", "a", "a_2"]), &[row(&["1", "2", "3"], &[0, 1, 2])], false);
    assert_eq!(text, "{\"a\":1,\"a_3\":2,\"a_2\":3}\n");
}

#[test]
fn an_array_or_a_series_gives_the_rows_of_json_lines() {
    let (first, second) = (r#"{"id":1.50,"note":"가}]"}"#, r#"{"more":[{"x":null}],"id":"7"}"#);
    let expected = read("t.jsonl", format!("{first}\n{second}")).unwrap();
    for text in [
        format!("[{first},{second}]"),
        format!("\u{feff}\r\n[\r\n  {first} ,\r\n  {{}},{{\"id\":null}},\r\n  {second}\r\n]\r\n"),
        format!("{first}\n{second}\n"),
    ] {
        for name in ["t.JSON", "t.jsonl"] {
            let table = read(name, &text).unwrap();
            assert_eq!((&table.columns, &table.rows), (&expected.columns, &expected.rows));
        }
    }
}

#[test]
fn an_array_on_one_long_line_is_read_an_object_at_a_time() {
    let options = ReadOptions { max_row_bytes: 40, ..Default::default() };
    // Each shift makes a read end at another byte of an object.
    for shift in 0..17 {
        let text = format!("[{}{}{{\"a\":0}}]", " ".repeat(shift), "{\"가\":-1.5e+3},\r".repeat(4500));
        let table = read_with("t.json", text, &options).unwrap();
        assert!(table.rows[..4500] == vec![row(&["-1.5e+3", ""], &[0, 1]); 4500]);
    }
}

#[test]
fn broken_arrays_are_refused_with_line_and_cause() {
    for (text, expected) in [
        ("[{\"a\":1},\n{\"a\":\nx}]", "line 3: the file must be a JSON array of objects: expected value"),
        ("[{\"a\":1},\n2]", "line 2: the file must be a JSON array of objects: expected an object"),
        ("[{\"a\":1},]", "expected an object"),
        ("[{\"a\":1}\n{\"a\":2}]", "line 2: the file must be a JSON array of objects: expected `,` or `]`"),
        ("[{\"a\":1}", "expected `,` or `]`"),
        ("[{\"a\":1},{\"a\":\"x", "EOF"),
        ("[{\"a\":1}]\n[{\"a\":2}]", "line 2: the file must be a JSON array of objects: text follows"),
        ("[\n{\"a\":\"012345678901234567890\"}]", "line 2: the row is larger than the limit of 20"),
        ("{\"rows\":[{\"a\":1}]}", "one JSON object, not an array"),
        ("[]", "empty"),
        ("", "empty"),
    ] {
        assert_refused(read_with("t.json", text, &ReadOptions { max_row_bytes: 20, ..Default::default() }), expected);
    }
}

#[test]
fn an_array_is_written_with_any_number_of_rows() {
    let rows = [row(&["1.50"], &[0]), row(&["x"], &[])];
    assert_eq!(write("t.json", &strings(&["a"]), &rows, false).0, "[\n{\"a\":1.50},\n{\"a\":\"x\"}\n]\n");
    assert_eq!(write("t.json", &strings(&["a"]), &[], false).0, "[]\n");
}
