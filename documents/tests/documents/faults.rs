use std::{sync::atomic::Ordering::SeqCst, thread};

use rowcall_documents::{Fault, Parser};
use serde_json::json;

use crate::{Data, assert_has, fixtures, texts};

#[test]
fn a_file_that_cannot_be_read_says_why() {
    let more = texts(&[("empty.txt", ""), ("photo.png", "x"), ("html.pdf", "<html>Not found</html>")]);
    let data = Data::folder([fixtures("broken"), more, vec![("binary.txt".into(), (0..=255).collect())]].concat());
    let search = data.ask("search_documents", json!({"query": "물통"}));
    assert_has(&search, "mixed.pdf\"\n   page 1: 제습기");
    assert_has(&search, "(10):");
    for (key, cause) in [
        ("cut.pdf", "damaged"),
        ("cut.docx", "damaged"),
        ("junk.xlsx", "damaged"),
        ("html.pdf", "damaged"),
        ("binary.txt", "damaged"),
        ("locked.pdf", "password-protected"),
        ("scanned.pdf", "scanned"),
        ("empty.txt", "empty"),
        ("photo.png", "of this kind"),
    ] {
        let refusal = data.refusal("read_file_by_key", json!({"key": key}));
        assert_has(refusal.split_once("cannot be read: ").unwrap().1, cause);
        assert!(!refusal.contains("rowcall-dataset"), "{refusal}");
        assert_has(search.split_once(&format!("{key}: ")).unwrap().1.lines().next().unwrap(), cause);
    }
}

#[test]
fn missing_pages_are_named_and_the_others_read() {
    let data = Data::folder([fixtures("broken/mixed"), fixtures("odd")].concat());
    let mixed = data.ask("read_document_pages", json!({"key": "mixed.pdf"}));
    assert_has(&mixed, "비우세요.\n--- page 2 ---\n[scanned");
    assert_has(&mixed, "--- page 3 ---\n[blank]");
    assert_has(&data.ask("search_in_document", json!({"key": "mixed.pdf", "query": "x"})), "Note: page 2: scanned");
    let cut = data.ask("read_document_pages", json!({"key": "late-cut.pdf"}));
    assert_has(&cut, "its end is cut off");
    assert_has(&cut, "--- page 1 ---\nChapter 1 ");
    assert_has(&cut, "--- page 40 ---\n[damaged");
}

#[test]
fn each_file_is_fetched_once_and_only_when_needed() {
    let data = Data::folder(texts(&[("a.txt", "apple"), ("b.txt", "berry"), ("copy.txt", "apple")]));
    let at_once = |tool, arguments: serde_json::Value| {
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| assert_has(&data.ask(tool, arguments.clone()), "berry"));
            }
        });
        data.store.files_served.lock().unwrap().clone()
    };
    assert_eq!(at_once("search_in_document", json!({"key": "b.txt", "query": "berry"})), ["b.txt"]);
    assert_eq!(at_once("search_documents", json!({"query": "berry"})), ["b.txt", "a.txt"]);
    assert_eq!(data.store.rows_served.load(SeqCst), 3);
}

#[test]
fn a_sources_fault_is_not_remembered() {
    let data = Data::folder(texts(&[("a.txt", "apple"), ("b.txt", "berry")]));
    for (tool, arguments, found) in
        [("inspect_dataset", json!({}), "row 2"), ("search_documents", json!({"query": "berry"}), "line 1: berry")]
    {
        data.store.is_down.store(true, SeqCst);
        assert_eq!(data.call(tool, arguments.clone()), Err(Fault::Retry("the store is down".into())));
        data.store.is_down.store(false, SeqCst);
        assert_has(&data.ask(tool, arguments), found);
    }
}

#[test]
fn a_crash_is_the_documents_fault_and_a_failure_to_start_is_not() {
    let read = |script: &str| {
        let parser = Parser { program: "/bin/sh".into(), arguments: vec!["-c".into(), script.into()] };
        Data::folder_with(texts(&[("a.txt", "apple")]), parser).call("read_file_by_key", json!({"key": "a.txt"}))
    };
    let crash = read(r#"test -z "$ROWCALL_TEST_PYTHON$CARGO" && echo ready >&0; read request; exit 134"#);
    assert!(matches!(&crash, Err(Fault::Tell(why)) if why.contains("crashed the parser")), "{crash:?}");
    assert!(matches!(read("exit 1"), Err(Fault::Retry(_))));
}

#[test]
fn dropping_a_dataset_removes_its_folder() {
    let noted = tempfile::NamedTempFile::new().unwrap();
    let arguments =
        vec!["-c".into(), r#"echo ready >&0; read request; echo "$request" >"$0""#.into(), noted.path().into()];
    let data = Data::folder_with(texts(&[("a.txt", "apple")]), Parser { program: "/bin/sh".into(), arguments });
    data.refusal("read_file_by_key", json!({"key": "a.txt"}));
    let request: serde_json::Value = serde_json::from_reader(noted).unwrap();
    let folder = std::path::Path::new(request["original"].as_str().unwrap()).parent().unwrap();
    assert!(folder.exists());
    drop(data);
    assert!(!folder.exists());
}
