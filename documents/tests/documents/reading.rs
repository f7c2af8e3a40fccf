use rowcall_documents::{call, is_document_name};
use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use crate::{Data, assert_has, fixtures, texts};

#[test]
fn pages_and_slides_are_read_by_range() {
    let data = Data::folder(fixtures("manuals"));
    let read = |key, page| data.ask("read_document_pages", json!({"key": key, "start_page": page, "end_page": page}));
    assert_eq!(
        read("manuals/세탁기.pdf", 2),
        "manuals/세탁기.pdf: 3 pages\n--- page 2 ---\n배수 필터는 한 달에 한 번 청소하세요.\n물을 먼저 빼야 합니다."
    );
    assert_has(
        &read("청소기.pptx", 2),
        "2 slides\n--- slide 2 ---\n배터리\n\n충전에는 4시간이 걸립니다.\n\n[Notes]\n거치대는",
    );
    assert_has(&read("에어컨.docx", 2), "--- page 2 ---\n리모컨의 건전지는 AAA 두 개입니다.\n냉매\tR32");
    assert_has(&read("반품.txt", 1), "--- page 1 ---\n반품 안내\n구매한");
    let past = data.refusal("read_document_pages", json!({"key": "세탁기.pdf", "start_page": "4"}));
    assert_eq!(past, "manuals/세탁기.pdf has only 3 pages.");
}

#[test]
fn tables_and_text_are_read_by_row() {
    let data = Data::folder(fixtures("manuals"));
    let read = |arguments| data.ask("read_file_by_key", arguments);
    assert_eq!(
        read(json!({"key": "센터.csv", "start_row": 2})),
        "manuals/센터.csv: 2 rows\nheader: 지역 | 전화\n2: 부산 | 051-555-0199"
    );
    assert_eq!(read(json!({"key": "반품.txt", "end_row": 1})), "manuals/반품.txt: 2 lines\n1: 반품 안내");
    assert_eq!(
        read(json!({"key": "부품.xlsx", "sheet": "재고", "start_row": 2})),
        "manuals/부품.xlsx: sheet \"가격\" (5 rows), sheet \"재고\" (2 rows)\n\
         --- sheet \"재고\" ---\nheader: 품목 | 입고일\n2: 경첩 | 2026-03-14"
    );
    assert_has(
        &read(json!({"key": "부품.xlsx"})),
        "3: 뚜껑 | 3500 | 4 | =B3*C3\n5: 합계 |  |  | =SUM(D2:D3)\n--- sheet",
    );
    assert_has(
        &read(json!({"key": "냉장고.pdf", "start_page": 2, "start_row": 0, "sheet": ""})),
        "--- page 2 ---\n탈취",
    );
    assert_has(&data.refusal("read_file_by_key", json!({"key": "부품.xlsx", "sheet": "x"})), r#"["가격","재고"]"#);
}

#[test]
fn formulas_are_shown_as_written() {
    let data = Data::folder(fixtures("manuals"));
    let all = data.ask("inspect_excel_formulas", json!({"key": "부품.xlsx"}));
    assert!(all.ends_with("--- sheet \"가격\" ---\n2: D2 =B2*C2\n3: D3 =B3*C3\n5: D5 =SUM(D2:D3)"), "{all}");
    assert_has(&data.ask("inspect_excel_formulas", json!({"key": "부품.xlsx", "sheet": "재고"})), "No formulas");
    assert_has(&data.refusal("inspect_excel_formulas", json!({"key": "센터.csv"})), "not a workbook");
}

#[test]
fn an_irregular_table_is_read_as_lines() {
    let data = Data::folder(texts(&[("a.csv", "a,b\n1,2\n3,\"open\n")]));
    let text = data.ask("read_file_by_key", json!({"key": "a.csv"}));
    assert_has(&text, "not a regular table");
    assert_has(&text, "1: a,b\n2: 1,2\n3: 3,\"open");
}

#[test]
fn keys_match_leniently_but_are_never_guessed() {
    let decomposed: String = "Docs/안내.TXT".nfd().collect();
    let data =
        Data::folder(texts(&[(&decomposed, "guide"), ("a/x.txt", "one"), ("b/x.txt", "two"), ("b/X.txt", "three")]));
    for (key, text) in [("docs\\안내.txt", "guide"), ("안내.txt", "guide"), ("./A/x.txt", "one"), ("b/X.txt", "three")]
    {
        assert_has(&data.ask("read_file_by_key", json!({"key": key})), &format!("1: {text}"));
    }
    assert_has(&data.refusal("read_file_by_key", json!({"key": "x.txt"})), "3 files fit");
    assert_has(&data.refusal("read_file_by_key", json!({"key": "c/x.txt"})), "No file has the key");
    assert_has(&data.refusal("read_file_by_key", json!({"key": "안내서.pdf"})), &format!("nearest: \"{decomposed}\""));
    assert_has(&data.refusal("read_file_by_key", json!(null)), "`key` is required");
    assert!(is_document_name("a/B.PdF") && !is_document_name("a.hwp") && !is_document_name("pdf"));
}

#[test]
fn following_the_cuts_gives_every_character_once() {
    let long: String = (0..600).map(|number| format!("가{number} ")).collect();
    let lines: Vec<_> =
        (0..400).map(|number| if number == 200 { long.clone() } else { format!("줄 {number}번입니다") }).collect();
    let data = Data::folder(texts(&[("a.txt", &lines.join("\n"))]));
    let mut arguments = json!({"key": "a.txt"});
    let mut read = vec![String::new(); lines.len()];
    for _ in 0..100 {
        let text = call("read_file_by_key", &arguments, &[data.port("docs")], 700).unwrap();
        assert!(text.len() <= 700);
        let (body, resume) = text.split_once("\n[Cut for size. For the rest, call again with ").unwrap_or((&text, ""));
        for (number, part) in body.lines().skip(1).map(|line| line.split_once(": ").unwrap()) {
            read[number.parse::<usize>().unwrap() - 1] += part;
        }
        let Some(resume) = resume.strip_suffix(".]") else { break };
        arguments = json!({"key": "a.txt"});
        for (name, value) in resume.split(", ").map(|pair| pair.split_once('=').unwrap()) {
            arguments[name] = Value::from(value);
        }
    }
    assert_eq!(read, lines);
}

#[test]
fn any_line_ending_ends_a_line() {
    let data = Data::folder(texts(&[("a.txt", "a\rb\r\nc\n\n \r")]));
    assert_eq!(data.ask("read_file_by_key", json!({"key": "a.txt"})), "a.txt: 3 lines\n1: a\n2: b\n3: c");
}
