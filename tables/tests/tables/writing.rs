use std::{fs, io, path::Path};

use rowcall_tables::{Writer, check_output, check_size};
use serde_json::json;

use crate::{Saved, read, row, strings, write};

fn names(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn formulas_are_guarded_and_counted_unless_exact() {
    let formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "-inf", "=a,\"b\""];
    let harmless = ["-5", "+1.5e-3", "-1,234.50", "-12%", "-", "a=b"];
    let rows: Vec<_> = formulas.iter().chain(&harmless).map(|cell| row(&[cell], &[])).collect();
    let (text, guarded) = write("t.csv", &strings(&["=name"]), &rows, false);
    let expected = ["=name"].iter().chain(&formulas).map(|cell| format!("'{cell}")).chain(strings(&harmless));
    assert_eq!(read("t.csv", text).unwrap().lines().concat(), expected.collect::<Vec<_>>());
    assert_eq!(guarded, 9);
    let (text, guarded) = write("t.csv", &strings(&["=name"]), &rows, true);
    assert_eq!((read("t.csv", text).unwrap().rows, guarded), (rows, 0));
}

#[test]
fn null_and_absent_are_empty_cells() {
    let rows = [row(&["null", "null", ""], &[0, 2])];
    assert_eq!(write("t.tsv", &strings(&["a", "b", "c"]), &rows, false).0, "a\tb\tc\n\tnull\t\n");
    assert_eq!(write("t.csv", &strings(&["a"]), &[row(&[""], &[])], false).0, "a\n\"\"\n");
}

#[test]
fn only_non_ascii_text_brings_a_byte_order_mark() {
    let (columns, mut rows) = (strings(&["a"]), vec![row(&["plain"], &[]); 30_000]);
    let ascii = format!("a\n{}", "plain\n".repeat(30_000));
    assert!(write("t.csv", &columns, &rows, false).0 == ascii);
    rows.push(row(&["끝"], &[]));
    assert!(write("t.csv", &columns, &rows, false).0 == format!("\u{feff}{ascii}끝\n"));
}

#[test]
fn an_export_of_a_marked_korean_file_reads_again() {
    let first = read("t.csv", "\u{feff}이름,나이\n민수,30\n").unwrap();
    let second = read("t.csv", write("t.csv", &first.columns, &first.rows, false).0).unwrap();
    assert_eq!(second.lines(), [["이름", "나이"], ["민수", "30"]]);
}

#[test]
fn a_failed_writer_leaves_the_earlier_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["t.csv", "t.xlsx", "t.parquet"] {
        let path = folder.path().join(name);
        fs::write(&path, "earlier").unwrap();
        let mut writer = Writer::create(&path, &strings(&["a"]), false).unwrap();
        assert!(writer.write(&row(&["1", "2"], &[])).unwrap_err().to_string().contains("2 cells"));
        assert!(writer.finish().is_err());
        assert_eq!(names(folder.path()), [name]);
        assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
        fs::remove_file(path).unwrap();
    }
}

#[test]
fn abandoned_drafts_are_removed_and_live_ones_are_not() {
    let folder = tempfile::tempdir().unwrap();
    let live = Writer::create(&folder.path().join("live.csv"), &strings(&["a"]), false).unwrap();
    fs::write(folder.path().join(".rowcall-killed.draft"), "half").unwrap();
    check_output(&folder.path().join("other.csv")).unwrap();
    live.finish().unwrap();
    assert_eq!(names(folder.path()), ["live.csv"]);
}

#[cfg(unix)]
#[test]
fn permissions_and_links_are_those_of_a_plain_write() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let mode = |name| fs::metadata(path(name)).unwrap().permissions().mode() & 0o777;
    fs::write(path("plain"), "").unwrap();
    fs::write(path("private"), "").unwrap();
    fs::set_permissions(path("private"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink(path("private"), path("link.csv")).unwrap();
    for name in ["new.csv", "link.csv"] {
        Writer::create(&path(name), &strings(&["a"]), false).unwrap().finish().unwrap();
    }
    assert_eq!((mode("new.csv"), mode("private")), (mode("plain"), 0o600));
    assert_eq!(fs::read_to_string(path("private")).unwrap(), "a\n");
}

#[test]
fn unusable_outputs_are_refused_beforehand() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("folder.csv")).unwrap();
    for (name, expected) in [
        ("missing/t.csv", "cannot write in the folder"),
        ("folder.csv", "is a folder"),
        ("new.csv/", "is a folder"),
        ("t.xls", "the old .xls format is not supported"),
        ("t", "must end in .csv"),
    ] {
        let message = check_output(&folder.path().join(name)).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_closed_pipe_is_recognised() {
    let (reader, sink) = io::pipe().unwrap();
    drop(reader);
    let mut writer = Writer::json_lines(Box::new(sink), &strings(&["a"]));
    writer.write(&row(&["1"], &[])).unwrap();
    assert!(writer.finish().unwrap_err().is_broken_pipe());
}

#[test]
fn pandas_reads_every_format_as_typed() {
    let cells = ["00123", "01012345678", "9007199254740993", "NA", "1,50", "123456.78", " 가\t\"나\"\n다 "];
    let rows = cells.map(|cell| row(&["x", cell], &[]));
    let expected: Vec<_> = [["이름", "값"]].into_iter().chain(cells.map(|cell| ["x", cell])).collect();
    for name in ["t.csv", "t.tsv", "t.xlsx", "t.json", "t.jsonl", "t.parquet"] {
        let saved = Saved::by_us(name, &strings(&["이름", "값"]), &[], &rows);
        assert_eq!(saved.read_back("with_pandas"), json!(expected), "{name}");
    }
}

#[test]
fn a_tsv_row_that_looks_like_two_brings_quotes_to_the_first_name() {
    let rows = [row(&["가", "x"], &[]), row(&["1", "x\n2\ty"], &[])];
    let (text, _) = write("t.tsv", &strings(&["a", "b"]), &rows, false);
    assert_eq!(text, "\u{feff}\"a\"\tb\n가\tx\n1\t\"x\n2\ty\"\n");
    assert_eq!(read("t.tsv", text).unwrap().rows, rows);
}

#[test]
fn xlsx_has_only_string_cells() {
    let rows = [row(&["=1+1", "null", "12"], &[1, 2]), row(&["#N/A", "TRUE", "https://example.com"], &[])];
    let saved = Saved::by_us("t.xlsx", &strings(&["=a", "b", "c"]), &[], &rows);
    let expected = json!([
        [["s", "=a"], ["s", "b"], ["s", "c"]],
        [["s", "=1+1"], null, ["s", "12"]],
        [["s", "#N/A"], ["s", "TRUE"], ["s", "https://example.com"]]
    ]);
    assert_eq!(saved.read_back("with_openpyxl"), expected);
}

#[test]
fn what_xlsx_cannot_hold_is_refused_and_never_cut() {
    let (columns, longest) = (strings(&["id", "answer"]), row(&["1", &"가".repeat(32_767)], &[]));
    let saved = Saved::by_us("t.xlsx", &columns, &[], std::slice::from_ref(&longest));
    let mut writer = Writer::create(&saved.path, &columns, false).unwrap();
    writer.write(&longest).unwrap();
    let message = writer.write(&row(&["2", &"🙂".repeat(16_384)], &[])).unwrap_err().to_string();
    assert!(message.contains("row 2: the cell in column \"answer\" has 32768 characters"), "{message}");
    assert!(message.contains("CSV, JSON Lines and Parquet hold it"), "{message}");
    assert!(writer.finish().is_err());
    assert!(saved.read().unwrap().rows == [longest]);

    check_size(&saved.path, 1_048_575, 16_384).unwrap();
    check_size(Path::new("t.csv"), u64::MAX, 20_000).unwrap();
    assert!(check_size(&saved.path, 1_048_576, 1).unwrap_err().to_string().contains("1048575 rows"));
    assert!(check_size(&saved.path, 1, 16_385).unwrap_err().to_string().contains("16384 columns"));
    let mut writer = Writer::create(&saved.path, &strings(&["a"]), false).unwrap();
    let empty = row(&[""], &[]);
    assert_eq!((0..1_048_576).position(|_| writer.write(&empty).is_err()), Some(1_048_575));
}
