use rowcall_tables::ReadOptions;

use crate::{assert_refused, read, read_with};

const KOREAN: &str = "이름,후기\n김민수,배송이 빠르고 포장이 꼼꼼했습니다\n이서연,똠양꿍 맛이 생각보다 좋았어요\n";

#[test]
fn ways_of_saving_give_the_same_table() {
    for text in [
        "name,note\nAda,first\nBo,second\n",
        "\u{feff}name,note\r\nAda,first\r\nBo,second",
        "name,note\rAda,first\rBo,second\r",
        "name;note\nAda;first\nBo;second\n",
        "name\tnote\nAda\tfirst\nBo\tsecond\n",
        "name|note\nAda|first\nBo|second\n",
        "sep=;\nname;note\nAda;first\nBo;second\n",
        "\"name\";\"note\"\n\"Ada\";\"first\"\n\"Bo\";\"second\"\n",
        "Staff\n\nname;note\nAda;first\nBo;second\n",
        "Staff,\nname,note\nAda,first\nBo,second\n",
        "Staff list;;\nMarch;;\n;;\nname;note;\nAda;first;\nBo;second;\n",
        "\n\nname,note\n\nAda,first\n,\n  \nBo,second\n,\n\n",
        "name,note\nAda,first\n\u{200b},\u{feff}\nBo,second\n\x1a",
        "name,note,,\nAda,first,,\nBo,second,,\n",
        ",name,note\n,Ada,first\n,Bo,second\n",
        "name,note\nAda,first,\nBo,second,,\n",
    ] {
        for name in ["t.csv", "T.CSV", "t.tsv", "t.txt"] {
            let lines = read(name, text).map(|table| table.lines());
            assert_eq!(lines.unwrap(), [["name", "note"], ["Ada", "first"], ["Bo", "second"]], "{name} {text:?}");
        }
    }
}

#[test]
fn a_bare_title_is_skipped_whatever_the_cells_hold() {
    for (name, text, header) in [
        ("t.csv", "Staff list\nname,note\nAda,first\nBo,second\n", ["name", "note"]),
        ("t.csv", "Staff list\nname,tags\na;b;c,d;e;f\ng;h;i,j;k;l\nm;n;o,p;q;r\n", ["name", "tags"]),
        ("t.tsv", "Staff list\nname\tpay\nAda\t1,50\nBo\t2,75\n", ["name", "pay"]),
        ("t.csv", "Staff, March\nname;age\nAda;36\nBo;41\n", ["name", "age"]),
        ("t.csv", "고객 후기,\nNo.,후기\nA1,좋아요\nA2,별로예요\n", ["No.", "후기"]),
    ] {
        assert_eq!(read(name, text).unwrap().columns, header, "{text:?}");
    }
    let report = read("t.csv", "고객 후기,,\n작성자,홍길동,\n번호,이름,후기\n1,김,좋아요\n2,이,별로예요\n").unwrap();
    assert_eq!(report.lines(), [["번호", "이름", "후기"], ["1", "김", "좋아요"], ["2", "이", "별로예요"]]);
}

#[test]
fn encodings_give_the_same_table() {
    let expected = read("t.csv", KOREAN).unwrap().lines();
    let unicode_text = format!("\u{feff}{}", KOREAN.replace(',', "\t"));
    let little: Vec<u8> = unicode_text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = unicode_text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for (name, bytes, description) in [
        ("t.csv", encoding_rs::EUC_KR.encode(KOREAN).0.to_vec(), "CSV, CP949, comma, header on line 1"),
        ("t.txt", little, "TSV, UTF-16LE, tab, header on line 1"),
        ("t.txt", big, "TSV, UTF-16BE, tab, header on line 1"),
    ] {
        let table = read(name, bytes).unwrap();
        assert_eq!((table.lines(), table.description.as_str()), (expected.clone(), description));
    }
    let western = read("t.csv", b"name,note\nRen\xe9e,it\x92s a caf\xe9\n").unwrap();
    assert_eq!(western.rows[0].cells, ["Renée", "it’s a café"]);
}

#[test]
fn text_after_megabytes_of_ascii_decides_the_encoding() {
    let text = format!("a,b\n{}{KOREAN}", format!("1,{}\n", "x".repeat(1000)).repeat(3000));
    for bytes in [text.as_bytes(), &encoding_rs::EUC_KR.encode(&text).0] {
        assert_eq!(read("t.csv", bytes).unwrap().rows[3000].cells, ["이름", "후기"]);
    }
}

#[test]
fn one_column_of_sentences_stays_one_column() {
    for sentences in [
        ["I came; I saw", "We ran; we hid", "Stop; think"],
        ["a | b", "c | d", "e | f"],
        ["'tis the day", "it's Bo's", "'so' he said"],
        ["# one two", "# three four", "# five six"],
        ["red;green", "blue;red", "green;black"],
        ["x;y;z", "plain", "p|q"],
        ["\"Dune\" is long", "a 5\" nail", " padded "],
    ] {
        let table = read("t.csv", format!("review text\n{}\n", sentences.join("\n"))).unwrap();
        assert_eq!(table.lines().concat(), [&["review text"], &sentences[..]].concat());
    }
    assert_eq!(
        read("t.csv", "text\n\"Yes, sure\"\n\"No, never\"\n").unwrap().lines(),
        [["text"], ["Yes, sure"], ["No, never"]]
    );
    assert_eq!(
        read("t.txt", "text\nYes, sure\nNo, never\n").unwrap().lines(),
        [["text"], ["Yes, sure"], ["No, never"]]
    );
}

#[test]
fn cells_and_names_stay_as_typed() {
    let cells = ["00123", "9007199254740993", "NA", " x ", "\0", "🙂", "{{a}}", "a;b;c;d"];
    let names = [" Id ", "a", "a", "", "#", "E", "f", "g"];
    assert_eq!(read("t.csv", format!("{}\n{}", names.join(","), cells.join(","))).unwrap().lines(), [names, cells]);
    assert_eq!(read("t.csv", "a,b\n\"1,50\",\"x\r\n\"\"y\"\"\"\n").unwrap().rows[0].cells, ["1,50", "x\r\n\"y\""]);
    assert_eq!(read("t.csv", "a;b\nx;1,50\ny;2,75\n").unwrap().rows[0].cells, ["x", "1,50"]);
}

#[test]
fn small_and_ragged_tables_keep_their_first_line_as_header() {
    assert_eq!(read("t.csv", "first name,last name").unwrap().lines(), [["first name", "last name"]]);
    assert_eq!(read("t.csv", "a;b\n").unwrap().lines(), [["a", "b"]]);
    assert_eq!(read("t.csv", "a,b,c\n1\n").unwrap().rows[0].cells, ["1", "", ""]);
    assert_eq!(read("t.csv", ",text\nx,hello\ny,bye\n").unwrap().columns, ["", "text"]);
    assert_eq!(
        read("t.csv", "a,b,,\n1,2,,\n3,4,5,\n").unwrap().lines(),
        [["a", "b", ""], ["1", "2", ""], ["3", "4", "5"]]
    );
}

#[test]
fn a_megabyte_cell_reads_exactly() {
    let cell = "가, \"나\";\r\n".repeat(80_000);
    for delimiter in [',', ';'] {
        let text = format!("id{delimiter}text\n1{delimiter}\"{}\"\n2{delimiter}end\n", cell.replace('"', "\"\""));
        assert!(read("t.csv", text).unwrap().lines() == [["id", "text"], ["1", &cell], ["2", "end"]]);
    }
}

#[test]
fn broken_and_ambiguous_files_are_refused_with_line_and_cause() {
    for (text, expected) in [
        (&b"a,b\n1,\"x\ny\"\n2,\"open\n3,z\n"[..], "t.csv, line 4: a quote opens a cell and is never closed"),
        (b"a,b\n1,\"open\n2,\"x\"\n", "line 2: a quote opens a cell and is not closed properly"),
        (b"a,b\r1,2\r\r3,4,5\r", "line 4: the row has 3 cells, but the header on line 1 has 2"),
        (b"text\nYes, sure\nNo, never\n", "line 2: the row has 2 cells"),
        (b"Who,,Score\nid,name,points\n1,a,5\n2,b,6\n", "line 1: this could be the header"),
        (b"item tags\nred;green\nblue;black\n", "line 1: this could be the header, or a title"),
        (b"\xef\xbb\xbfa,b\r\n1,2\r\n3,\xff\r\n", "line 3: bytes that are not valid UTF-8"),
        (b"a,b\n1,\xea\xb0\x80\n2,\xea\xb0", "line 3: bytes that are not valid UTF-8"),
        (b"a\0,\0b\0\n\0", "--encoding utf-16le"),
        (b"", "empty"),
        (b"\n,,\n", "empty"),
    ] {
        assert_refused(read("t.csv", text), expected);
    }
}

#[test]
fn line_numbers_hold_when_crlf_straddles_a_read() {
    for shift in 0..3 {
        let text = format!("a{}\r\n{}x,y\r\n", "a".repeat(shift), "1\r\n".repeat(30_000));
        assert_refused(read("t.csv", text), "line 30002: the row has 2 cells");
    }
}

#[test]
fn options_override_what_is_detected() {
    let options = ReadOptions {
        encoding: Some("CP949".into()),
        delimiter: Some(b':'),
        header_row: Some(2),
        ..Default::default()
    };
    let table = read_with("t.csv", encoding_rs::EUC_KR.encode("\"x,y\n가:b\n1,5:2\n").0, &options).unwrap();
    assert_eq!(table.lines(), [["가", "b"], ["1,5", "2"]]);
    assert_eq!(table.description, "CSV, CP949, ':', header on line 2");
    for (options, expected) in [
        (ReadOptions { header_row: Some(0), ..Default::default() }, "--header-row 0"),
        (ReadOptions { header_row: Some(9), ..Default::default() }, "--header-row 9"),
        (ReadOptions { delimiter: Some(b'"'), ..Default::default() }, "the delimiter must be"),
        (ReadOptions { encoding: Some("morse".into()), ..Default::default() }, "unknown encoding"),
    ] {
        assert_refused(read_with("t.csv", "a,b\n1,2\n", &options), expected);
    }
}

#[test]
fn limits_are_exact_and_ignore_padding() {
    let options = ReadOptions { max_row_bytes: 10, max_columns: 2, ..Default::default() };
    let read = |text: &str| read_with("t.csv", text, &options);
    assert_eq!(read("a,b,,,\r\n1,34567890\r\n").unwrap().lines(), [["a", "b"], ["1", "34567890"]]);
    assert_refused(read("a,b\n1,345678901\n"), "line 2: the row is larger than the limit of 10 bytes");
    assert_refused(
        read(&format!("a,b\n1,\"{}", "x\n".repeat(99))),
        "line 2: a quote opens a cell and is not closed within",
    );
    assert_refused(read("a,b,c\n"), "line 1: more columns than the limit of 2");
}

#[test]
fn quotes_that_may_have_joined_tab_separated_rows_are_refused() {
    let (one, two) = ("text\n\"Wow\nplain\nso he said\"\n", "a\tb\n1\t\"Wow\n2\tso he said\"\n");
    assert_refused(read("t.txt", one), "line 2: quotes make one row of 3 lines");
    assert_refused(read("t.txt", one.replace('\n', "\r\n")), "line 2: quotes make one row of 3 lines");
    assert_refused(read("t.tsv", two), "line 2: quotes make one row of 2 lines");
    let options = ReadOptions { delimiter: Some(b'\t'), ..Default::default() };
    assert_eq!(read_with("t.tsv", two, &options).unwrap().rows[0].cells, ["1", "Wow\n2\tso he said"]);
    // As Excel and pandas save a cell of two lines.
    for (name, text) in [("t.txt", "text\r\n\"x\ny\"\r\n"), ("t.tsv", "text\n\"x\ny\"\n")] {
        assert_eq!(read(name, text).unwrap().lines(), [["text"], ["x\ny"]]);
    }
}
