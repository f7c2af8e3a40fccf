use rowcall_documents::Fault;
use serde_json::json;

use crate::{Data, assert_has, fixtures, texts};

#[test]
fn a_document_comes_by_page_slide_or_sheet() {
    let long = "A line of text.\n".repeat(1000);
    let data = Data::folder([fixtures("manuals"), fixtures("broken/mixed"), texts(&[("long.txt", &long)])].concat());
    for (key, parts) in [
        ("manuals/세탁기.pdf", &["평평한 바닥", "배수 필터", "24 months"][..]),
        ("manuals/부품.xlsx", &["호스 | 12000", "경첩"]),
        ("broken/mixed.pdf", &["제습기", "", ""]),
    ] {
        let pages = data.dataset.pages(key).unwrap();
        assert_eq!(pages.len(), parts.len(), "{pages:?}");
        pages.iter().zip(parts).for_each(|(page, part)| assert_has(page, part));
    }
    assert_has(&data.dataset.pages("manuals/청소기.pptx").unwrap()[1], "거치대");
    assert_eq!(
        data.dataset.pages("manuals/센터.csv").unwrap(),
        ["지역 | 전화\n서울 | 02-555-0100\n부산 | 051-555-0199\n"]
    );
    assert_eq!(data.dataset.pages("long.txt").unwrap(), [long]);
}

#[test]
fn pages_and_tools_share_one_parse() {
    let data = Data::folder(texts(&[("a.txt", "apple"), ("A.txt", "apricot")]));
    assert_eq!(data.dataset.pages("A.txt").unwrap(), ["apricot\n"]);
    assert_has(&data.ask("read_file_by_key", json!({"key": "A.txt"})), "apricot");
    assert_eq!(*data.store.files_served.lock().unwrap(), ["A.txt"]);
}

#[test]
fn a_document_without_pages_says_why() {
    let data = Data::folder([fixtures("broken"), texts(&[("empty.txt", "")])].concat());
    for (key, cause) in [
        ("broken/cut.pdf", "damaged"),
        ("broken/scanned.pdf", "read: scanned"),
        ("empty.txt", "is empty"),
        ("absent.txt", "No file has the key"),
    ] {
        let pages = data.dataset.pages(key);
        assert!(matches!(&pages, Err(Fault::Tell(why)) if why.contains(cause)), "{pages:?}");
    }
}

#[test]
fn losses_say_what_the_pages_lack() {
    let data = Data::folder([fixtures("manuals"), fixtures("broken"), fixtures("odd")].concat());
    let losses = |key| data.dataset.losses(key);
    assert_eq!(losses("manuals/에어컨.docx").unwrap(), "");
    assert_eq!(
        losses("broken/mixed.pdf").unwrap(),
        "page 2: scanned or only a picture, with no text to read (there is no OCR)"
    );
    let cut = losses("odd/late-cut.pdf").unwrap();
    assert_has(&cut, "its end is cut off, so text may be missing; pages ");
    assert_has(&cut, "-40: damaged");
    assert!(matches!(losses("broken/scanned.pdf"), Err(Fault::Tell(_))));
}
