use std::{fs, io, path::Path};

use rowcall_tables::{Writer, check_output};

use crate::{read, row, strings, write};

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
    let path = folder.path().join("t.csv");
    fs::write(&path, "earlier").unwrap();
    let mut writer = Writer::create(&path, &strings(&["a"]), false).unwrap();
    assert!(writer.write(&row(&["1", "2"], &[])).unwrap_err().to_string().contains("2 cells"));
    assert!(writer.finish().is_err());
    assert_eq!(names(folder.path()), ["t.csv"]);
    assert_eq!(fs::read_to_string(path).unwrap(), "earlier");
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
        ("t.parquet", "Parquet is not supported"),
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
