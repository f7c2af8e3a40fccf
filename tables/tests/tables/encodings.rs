use encoding_rs::{EUC_KR, Encoding, SHIFT_JIS, UTF_8, WINDOWS_1252};
use rowcall_tables::ReadOptions;

use crate::{assert_refused, read, read_with};

const REVIEWS: &str = "이름,후기\n김민수,배송이 빠르고 포장이 꼼꼼했습니다\n이서연,생각보다 맛이 좋았어요\n";

fn saved(encoding: &'static Encoding, cell: &str, rows: usize) -> Vec<u8> {
    encoding.encode(&format!("id,text\r\n1,plain\r\n{}", format!("2,{cell}\r\n").repeat(rows))).0.to_vec()
}

#[test]
fn a_few_korean_words_are_read_right_or_refused() {
    let named = ReadOptions { encoding: Some("cp949".into()), ..Default::default() };
    for word in ["서울", "남", "후기", "제목", "환불", "커피", "ㅋㅋ", "3월", "똠양꿍", "예", "℃", "치킨", "책"]
    {
        for rows in [1, 500] {
            let bytes = saved(EUC_KR, word, rows);
            match read("t.csv", &bytes) {
                Ok(table) => assert_eq!(table.rows[1].cells[1], word),
                Err(message) => assert!(message.contains("line 3: ") && message.contains("--encoding"), "{message}"),
            }
            assert_eq!(read_with("t.csv", bytes, &named).unwrap().rows[1].cells[1], word);
        }
    }
    assert_eq!(read("t.csv", saved(EUC_KR, "김민수", 1)).unwrap().rows[1].cells[1], "김민수");
    assert_refused(read("t.jsonl", EUC_KR.encode("{\"a\":\"서울\"}\n").0), "line 1: the encoding is unclear");
}

#[test]
fn a_few_western_characters_are_read_right() {
    for word in ["£10", "€5", "naïve", "così", "®", "5 µg", "it’s", "“hi”", "25°C", "não é ação", "Größe für Müller"]
    {
        for encoding in [WINDOWS_1252, UTF_8] {
            assert_eq!(read("t.csv", saved(encoding, word, 1)).unwrap().rows[1].cells[1], word);
        }
    }
    assert_eq!(read("t.jsonl", "{\"a\":\"å\"}\n").unwrap().rows[0].cells, ["å"]);
}

#[test]
fn any_other_encoding_must_be_named() {
    let bytes = saved(SHIFT_JIS, "配送が早い", 9);
    assert_refused(read("t.csv", &bytes), "line 3: the encoding is unclear: this text could be CP949 or Shift_JIS");
    let named = ReadOptions { encoding: Some("Shift_JIS".into()), ..Default::default() };
    assert_eq!(read_with("t.csv", bytes, &named).unwrap().rows[1].cells[1], "配送が早い");
}

#[test]
fn a_character_cut_in_half_does_not_garble_the_whole_file() {
    let cut = |bytes: &[u8]| [&bytes[..bytes.len() - 2], b"\nBo,fine\n"].concat();
    assert_refused(read("t.csv", cut(REVIEWS.as_bytes())), "line 3: bytes that are not valid UTF-8");
    assert_refused(read("t.csv", cut(&EUC_KR.encode(REVIEWS).0)), "--encoding");
}
