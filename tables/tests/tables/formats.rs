use std::{fs, io::Read};

use rowcall_tables::{Format, ReadOptions, open_text};

use crate::{Saved, assert_refused, read, read_with, row, strings};

fn bytes_of(name: &str) -> Vec<u8> {
    let rows = [row(&["민수", "first"], &[]), row(&["Bo", "second"], &[])];
    fs::read(&Saved::by_us(name, &strings(&["이름", "note"]), &[], &rows).path).unwrap()
}

#[test]
fn a_file_without_an_extension_is_told_by_its_first_bytes() {
    for (name, description) in [
        ("t.csv", "CSV, UTF-8, comma, header on line 1"),
        ("t.tsv", "TSV, UTF-8, tab, header on line 1"),
        ("t.xlsx", "XLSX, sheet \"Sheet1\", header on row 1"),
        ("t.json", "JSON, UTF-8"),
        ("t.jsonl", "JSON Lines, UTF-8"),
        ("t.parquet", "Parquet"),
    ] {
        let table = read(".tmpAb12", bytes_of(name)).unwrap();
        assert_eq!(table.lines(), [["이름", "note"], ["민수", "first"], ["Bo", "second"]]);
        assert_eq!(table.description, description);
    }
    let wide: Vec<u8> = "\u{feff} [\n {\"a\":1}]".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read("t", wide).unwrap().description, "JSON, UTF-16LE");
    for header in [["[id]", "b"], ["{a}", "b"], ["PAR1", "PAR2"]] {
        assert_eq!(read("t", header.join(",")).unwrap().columns, header);
    }
    assert_eq!(read("renamed.csv", bytes_of("t.xlsx")).unwrap().columns, ["이름", "note"]);
}

#[test]
fn a_format_wins_over_a_name_and_a_name_over_the_path() {
    let named = |name: &str, format| ReadOptions { name: Some(name.to_owned()), format, ..Default::default() };
    let text = "text\nYes, sure\n";
    assert_eq!(read_with("t.csv", text, &named("리뷰.TXT", None)).unwrap().rows[0].cells, ["Yes, sure"]);
    assert_eq!(read_with("t", text, &named("t.dat", "TSV".parse().ok())).unwrap().rows[0].cells, ["Yes, sure"]);
    let message = read_with("t.txt", text, &named("standard input", None)).unwrap_err();
    assert!(message.starts_with("standard input, line 2: the row has 2 cells"), "{message}");
    assert!("xls".parse::<Format>().unwrap_err().contains("use csv, tsv, xlsx"));
}

#[test]
fn other_files_and_idle_overrides_are_refused() {
    for (name, bytes, expected) in [
        ("t.dat", &b"a,b\n"[..], "give --format"),
        ("t.XLS", b"", "the old .xls format is not supported"),
        ("t.csv.gz", b"", "a compressed file"),
        ("t", b"\x1f\x8b\x08\0", "a compressed file"),
        ("t.xlsx", b"", "the file is empty"),
        ("t.xlsx", b"a,b\n1,2\n", "this is no XLSX workbook"),
        ("t.parquet", b"a,b\n1,2\n", "this is no Parquet file"),
    ] {
        assert_refused(read(name, bytes), expected);
    }
    for (name, options, expected) in [
        ("t.csv", ReadOptions { sheet: Some("a".into()), ..Default::default() }, "--sheet does not apply"),
        ("t.xlsx", ReadOptions { delimiter: Some(b';'), ..Default::default() }, "--delimiter does not apply"),
        ("t.json", ReadOptions { header_row: Some(2), ..Default::default() }, "--header-row does not apply"),
        ("t.parquet", ReadOptions { encoding: Some("cp949".into()), ..Default::default() }, "which is Parquet"),
    ] {
        assert_refused(read_with(name, bytes_of(name), &options), expected);
    }
}

#[test]
fn text_of_any_encoding_opens_as_utf_8() {
    let text = "배송이 빠르고\r\n포장이 꼼꼼했습니다\n";
    let marked = format!("\u{feff}{text}");
    let wide = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [text.into(), marked.clone().into_bytes(), wide, encoding_rs::EUC_KR.encode(text).0.to_vec()] {
        let (saved, mut found) = (Saved::new("notes.md"), String::new());
        fs::write(&saved.path, bytes).unwrap();
        open_text(&saved.path).unwrap().read_to_string(&mut found).unwrap();
        assert_eq!(found, text);
    }
}
