use std::sync::atomic::Ordering::SeqCst;

use rowcall_documents::call;
use serde_json::json;
use unicode_normalization::UnicodeNormalization;

use crate::{Data, assert_has, fixtures, texts};

/// The keys that a search finds, in order.
fn keys(data: &Data, query: &str) -> Vec<String> {
    let text = data.ask("search_documents", json!({"query": query}));
    text.split(", key \"").skip(1).map(|rest| rest.split('"').next().unwrap().to_owned()).collect()
}

#[test]
fn every_kind_of_file_is_found_with_its_place() {
    let data = Data::folder(fixtures("manuals"));
    for (query, place) in [
        ("e21", "세탁기.pdf\"\n   page 3: 오류 코드 E21은 배수 호스가"),
        ("건전지", "에어컨.docx\"\n   page 2: 리모컨의"),
        ("충전", "청소기.pptx\"\n   slide 2: 배터리"),
        ("경첩", "부품.xlsx\"\n   sheet \"재고\", row 2: 경첩 | 2026-03-14"),
        ("부산", "센터.csv\"\n   row 2: 부산"),
        ("구매", "반품.txt\"\n   line 2: 구매한"),
        ("반품 안내", "반품.txt\"\n   line 1: 반품 안내 ⏎ 구매한 날부터"),
        ("DELIVERY", "FAQ.md\"\n   line 3: Delivery"),
        ("부품", "부품.xlsx\": the name matches"),
        ("냉장고 필터를 교체하려면?", "냉장고.pdf\"\n   page 2: 탈취"),
        ("세탁기의 필터는 어떻게 청소하나요", "세탁기.pdf\"\n   page 2: 배수"),
    ] {
        assert_has(
            &data.ask("search_documents", json!({"query": query})),
            &format!("1. dataset \"docs\", key \"manuals/{place}"),
        );
    }
}

#[test]
fn a_word_is_found_in_its_other_forms_and_not_in_other_words() {
    let decomposed: String = "세탁기를 켠다".nfd().collect();
    for (query, found, not_found) in [
        ("세탁기", "세탁기를 켠다", "세탁 바구니"),
        ("세탁기를", "세탁기는 크다", "청소기를 켠다"),
        ("세탁기에서는", "드럼세탁기", "세탁소에서는"),
        ("세탁기", &decomposed, "건조기"),
        (&decomposed, "세탁기는 크다", "건조기"),
        ("물", "물을 뺀다", "불을 끈다"),
        ("물을", "물이 샌다", "건물 안"),
        ("사과", "사과를 판다", "사 년 뒤"),
        ("배수필터", "배수 필터를 연다", "배수 호스"),
        ("가방", "가방에 넣다", "아버지가 방에"),
        ("청소하려면", "청소합니다", "설치하려면"),
        ("E21이", "코드 ｅ２１은", "E210"),
        ("e21", "코드 E-21", "E 2.1"),
        ("e-21", "코드 E21은", "E-22"),
        ("35", "35도", "3.5도"),
        ("김민수", "김민수 님", &format!("김민지{}박민수", ", ".repeat(40))),
        ("wm-300", "모델 WM-300의", "WM-400"),
        ("ÉTÉ filters", "un été", "ete"),
        ("filters", "Filtering water", "fill"),
        ("洗濯機", "この洗濯機は", "洗濯物"),
    ] {
        let data = Data::folder(texts(&[("1.txt", found), ("2.txt", not_found)]));
        assert_eq!(keys(&data, query), ["1.txt"], "{query}");
        let within = |key| data.ask("search_in_document", json!({"key": key, "query": query}));
        assert_has(&within("1.txt"), "\nline 1: ");
        assert_has(&within("2.txt"), "Nothing matches");
    }
}

#[test]
fn more_words_and_exact_words_rank_first() {
    let data = Data::folder(texts(&[
        ("1.txt", "필터 필터 필터 필터"),
        ("2.txt", "배수 필터는 아래쪽 덮개 안에 있습니다"),
        ("3.txt", "건물 안"),
        ("4.txt", "깨끗한 물을 가득 넣으세요"),
    ]));
    assert_eq!(keys(&data, "배수 필터"), ["2.txt", "1.txt"]);
    assert_eq!(keys(&data, "물"), ["4.txt", "3.txt"]);
    assert_has(&data.ask("search_documents", json!({"query": "필터", "limit": 1})), "There are more matches");
    assert_has(&data.refusal("search_documents", json!({"query": "?!"})), "at least one word");
}

#[test]
fn one_long_document_does_not_crowd_out_the_others() {
    let data = Data::folder(texts(&[("long.txt", &"valve valve valve\n".repeat(5000)), ("short.txt", "the valve")]));
    assert_eq!(keys(&data, "valve").len(), 2);
    let within = data.ask("search_in_document", json!({"key": "long.txt", "query": "valve", "limit": 1}));
    assert_has(&within, "line 1: valve valve valve\n[4999 more places not shown");
}

#[test]
fn a_snippet_is_where_the_words_meet() {
    let filler = "그리고 또 ".repeat(200);
    let data = Data::table(["text"], [[format!("필터 {filler}배수 필터를 돌려서 뺍니다 {filler}")]]);
    let text = data.ask("search_documents", json!({"query": "배수 필터"}));
    assert_has(&text, "또 배수 필터를 돌려서 뺍니다 그리고");
    assert!(text.len() < 600, "{text}");
}

#[test]
fn references_cells_are_searched_and_the_primarys_only_if_it_is_meant() {
    let input = Data::table(["question"], [["건조기가 멈춰요"]]);
    let faq = Data::table(["제품", "답"], [["세탁기", "문을 닫으세요"], ["건조기", "먼지를 비우세요"]]);
    let files = Data::folder(texts(&[("a.txt", "건조기는 무겁다")]));
    let ports = [input.port("input"), faq.port("faq"), files.port("files")];
    let search = |arguments| call("search_documents", &arguments, &ports, 5000).unwrap();
    assert_eq!(
        search(json!({"query": "건조기 먼지"})),
        "Best matches first.\n1. dataset \"faq\", row 2: {\"제품\":\"건조기\",\"답\":\"먼지를 비우세요\"}\n\
         2. dataset \"files\", key \"a.txt\"\n   line 1: 건조기는 무겁다"
    );
    assert_eq!(input.store.rows_served.load(SeqCst), 0);
    assert!(
        search(json!({"query": "건조기", "dataset": "input"})).ends_with("row 1: {\"question\":\"건조기가 멈춰요\"}")
    );
    let empty = Data::table::<&str, 1>(["a"], []);
    assert_has(&empty.ask("search_documents", json!({"query": "a"})), "Nothing matches");
}

#[test]
fn a_row_is_found_among_many_with_the_same_pieces() {
    let mut rows: Vec<_> = (0..3000)
        .map(|row| format!("{},2026-{:02}-{}", ["김민지", "박민수"][row % 2], row % 12 + 1, row % 9 + 10))
        .collect();
    rows[2500] = "김민수,2026-10-03".into();
    let data = Data::folder(texts(&[("a.csv", &format!("이름,날짜\n{}", rows.join("\n")))]));
    for query in ["김민수", "2026-10-03"] {
        assert_has(&data.ask("search_documents", json!({"query": query})), "a.csv\"\n   row 2501: 김민수");
    }
}
