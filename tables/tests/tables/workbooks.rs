use std::{fs, io::Write};

use rowcall_tables::{ReadOptions, Workbook};

use crate::{Saved, assert_refused, read, read_file};

const STAFF: [[&str; 2]; 3] = [["이름", "note"], ["민수", "first"], ["Bo", "second"]];

fn workbook(case: &str) -> Saved {
    Saved::by_python("workbooks", case, "T.XLSX")
}

fn column(case: &str) -> Vec<String> {
    workbook(case).read().unwrap().lines()[1..].concat()
}

fn in_sheet(name: &str) -> ReadOptions {
    ReadOptions { sheet: Some(name.to_owned()), ..Default::default() }
}

#[test]
fn numbers_read_as_typed_and_dates_as_dates() {
    let expected = [
        &["123456.78", "0.8", "1234567890123456", "12345678901234500000", "0.00000012", "-1500", "1500"][..],
        &["00123", "010-1234-5678", "010-1234-5678", "010-1234-5678", "050101-3456789", "(02) 123-4567"],
        &["01012345678", "01012345678", "1.5"],
        &["0", "1234567", "12.5%", "28.5%", "0.4%", "-7%", " 00123 ", "TRUE", "#N/A"],
        &["2024-01-31", "2024-01-31", "2024-01-31", "2024-01-31 09:30:15", "2024-02-01", "1900-02-28", "1850-07-04"],
        &["18:05:00", "30:00:00", "36:00:01.5"],
    ];
    assert_eq!(column("values"), expected.concat());
    assert_eq!(column("built_in_dates"), ["2024-01-31"; 19]);
    assert_eq!(column("from_1904"), ["2024-01-31"]);
}

#[test]
fn ways_of_laying_out_a_sheet_give_the_same_table() {
    let saved = workbook("layouts");
    let read = |options: ReadOptions| read_file(&saved.path, &options);
    assert_eq!(saved.read().unwrap().description, "XLSX, sheet \"plain\" (one of 11), header on row 1");
    for sheet in ["plain", "Merged Title", "titles", "gaps", "inset", "padded"] {
        assert_eq!(read(in_sheet(sheet)).unwrap().lines(), STAFF, "{sheet}");
    }
    assert_eq!(read(in_sheet("Sheet")).unwrap().lines(), [["old"], ["data"]]);
    assert_eq!(read(in_sheet("unnamed")).unwrap().lines(), [["a", "b", ""], ["1", "2", ""], ["3", "4", "5"]]);
    assert_eq!(read(in_sheet("centred title")).unwrap().columns, ["id", "name", "points"]);
    assert_refused(read(in_sheet("two headers")), "row 1: this could be the header");
    let chosen = read(ReadOptions { header_row: Some(2), ..in_sheet("two headers") }).unwrap();
    assert_eq!(chosen.lines(), [["id", "name", "points"], ["1", "a", "5"], ["2", "b", "6"]]);
    assert_refused(read(ReadOptions { header_row: Some(3), ..in_sheet("titles") }), "--header-row 3");
    assert_refused(read(in_sheet("blank")), "the sheet \"blank\" is empty; choose among");
    assert_refused(read(in_sheet("other")), "there is no sheet \"other\"; the sheets are [\"Sheet\", \"plain\",");
    assert_refused(read(ReadOptions { max_columns: 1, ..in_sheet("plain") }), "row 1: more columns than");
    assert_refused(read(ReadOptions { max_row_bytes: 10, ..in_sheet("plain") }), "row 2: the row is larger");
}

#[test]
fn a_formula_reads_as_its_saved_result_and_is_refused_without_one() {
    assert_eq!(workbook("calculated").read().unwrap().lines(), [["n", "twice"], ["1", "2"], ["4", "8"], ["0", ""]]);
    assert_refused(workbook("placeholder").read(), "row 2: cell B2 has a formula whose result is not in the file");
    assert_eq!(workbook("true_zero").read().unwrap().lines(), [["n", "less"], ["1", "0"]]);
    let saved = workbook("uncalculated");
    assert_refused(saved.read(), "row 1: cell A1 has a formula whose result is not in the file");
    assert_refused(read_file(&saved.path, &ReadOptions { header_row: Some(2), ..Default::default() }), "cell AB4 has");
}

#[test]
fn cells_and_formulas_are_visited_until_the_visitor_stops() {
    let saved = workbook("calculated");
    let mut workbook = Workbook::open(&saved.path).unwrap();
    assert_eq!(workbook.sheet_names(), ["Sheet"]);
    let mut seen = Vec::new();
    let mut visit = |row, column, text: &str| {
        seen.push(format!("{row},{column} {text}"));
        seen.len() != 3
    };
    workbook.cells("Sheet", &mut visit).unwrap();
    workbook.formulas("Sheet", &mut visit).unwrap();
    assert!(workbook.cells("other", &mut visit).unwrap_err().to_string().contains("no sheet \"other\""));
    assert_eq!(seen, ["0,0 n", "0,1 twice", "1,0 1", "1,1 =A2*2", "2,1 =A3*2", "3,1 =\"\""]);
}

#[test]
fn encrypted_and_old_workbooks_are_refused_by_name() {
    for (stream, expected) in [("EncryptedPackage", "protected by a password"), ("Workbook", "an old .xls workbook")] {
        let saved = Saved::new("t.xlsx");
        cfb::create(&saved.path).unwrap().create_stream(stream).unwrap().write_all(&[7; 5000]).unwrap();
        assert_refused(saved.read(), expected);
    }
}

#[test]
fn an_archive_that_unpacks_past_the_limits_is_refused() {
    assert_refused(workbook("bloated").read(), "xl/styles.xml unpacks to more than the limit of 32 MiB");
    let whole = fs::read(&workbook("staff").path).unwrap();
    let size_of_first_part = whole.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap() + 24;
    for (size, expected) in [(3_u32 << 30, "the workbook unpacks to more than the limit of 2048 MiB"), (9, "damaged")] {
        let mut bytes = whole.clone();
        bytes[size_of_first_part..][..4].copy_from_slice(&size.to_le_bytes());
        assert_refused(read("t.xlsx", bytes), expected);
    }
    assert_refused(read("t.xlsx", &whole[..whole.len() / 2]), "damaged");
}
