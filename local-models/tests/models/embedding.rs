//! Runs the default embedding model, which the first run downloads (460 MiB) into the Hugging Face cache.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressDrawTarget};
use rowcall_local_models::{Embedder, Embeddings, LoadError};
use serde_json::json;

const OWNER: &str = "sentence-transformers";
const REPO: &str = "paraphrase-multilingual-MiniLM-L12-v2";

const ENGLISH: [&str; 5] = [
    "Clean the washing machine's drain filter once a month.",
    "You can return a product within 14 days of buying it, and get a full refund.",
    "Keep the refrigerator at 3 degrees Celsius.",
    "Orders are delivered in three business days.",
    "To reset your password, follow the link that we send by email.",
];
const KOREAN: [&str; 5] = [
    "세탁기의 배수 필터는 한 달에 한 번 청소하세요.",
    "구매한 날부터 14일 안에 제품을 반품하면 전액 환불받을 수 있습니다.",
    "냉장고는 섭씨 3도로 유지하세요.",
    "주문하신 상품은 영업일 기준 사흘 안에 배송됩니다.",
    "비밀번호를 재설정하려면 이메일로 보내 드린 링크를 누르세요.",
];
const ENGLISH_QUESTIONS: [&str; 5] = [
    "How do I maintain my washer?",
    "Can I have my money back?",
    "How cold should a fridge be?",
    "When will my parcel arrive?",
    "I cannot log in to my account.",
];
const KOREAN_QUESTIONS: [&str; 5] = [
    "세탁기는 어떻게 관리하나요?",
    "돈을 돌려받을 수 있나요?",
    "음식을 차갑게 보관하는 온도는?",
    "택배는 언제 도착하나요?",
    "계정에 로그인이 안 돼요.",
];

static MODEL: LazyLock<Embedder> = LazyLock::new(|| load(&format!("{OWNER}/{REPO}")).unwrap());

fn load(name: &str) -> Result<Embedder, LoadError> {
    Embedder::load(name, &MultiProgress::with_draw_target(ProgressDrawTarget::hidden()))
}

fn embed(texts: &[&str]) -> Embeddings {
    MODEL.embed(&texts.iter().map(|&text| text.to_owned()).collect::<Vec<_>>()).unwrap()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn questions_find_their_passages_within_and_across_languages() {
    let passages = [ENGLISH, KOREAN].map(|texts| embed(&texts).vectors);
    for questions in [ENGLISH_QUESTIONS, KOREAN_QUESTIONS] {
        let vectors = embed(&questions).vectors;
        for passages in &passages {
            let best = |asked| (0..5).max_by(|&a, &b| dot(asked, &passages[a]).total_cmp(&dot(asked, &passages[b])));
            let found: Vec<_> = vectors.iter().filter_map(|asked| best(asked)).collect();
            assert_eq!(found, [0, 1, 2, 3, 4], "{questions:?}");
        }
    }
}

#[test]
fn a_vector_is_what_numpy_computes_from_the_same_weights() {
    let vector = embed(&[ENGLISH[0], "세탁기는 어떻게 관리하나요?"]).vectors.remove(1);
    let expected = [0.054_911, 0.023_172, 0.059_672, -0.008_146];
    assert!(vector.iter().zip(expected).all(|(number, expected)| (number - expected).abs() < 1e-4), "{vector:?}");
}

#[test]
fn any_text_gets_a_vector_of_length_one() {
    let Embeddings { vectors, .. } = embed(&["", " \n", "a\0b", "</s><pad>", "😀"]);
    assert_eq!(vectors.len(), 5);
    assert!(vectors.iter().all(|vector| vector.len() == 384 && (dot(vector, vector) - 1.0).abs() < 1e-5));
    assert_eq!(embed(&[]), Embeddings { vectors: Vec::new(), tokens: 0 });
}

#[test]
fn tokens_are_counted_up_to_the_window() {
    assert_eq!(embed(&["Hello world", ""]).tokens, 6);
    let long = embed(&[&"물 ".repeat(200), &"물 ".repeat(1_000_000)]);
    assert_eq!((long.tokens, &long.vectors[0]), (256, &long.vectors[1]));
}

#[test]
fn the_window_holds_a_whole_chunk() {
    let table = "2026-03-14 | SKU-8841X | 12,000 | 3.5% | 경첩\n".repeat(10);
    for chunk in rowcall_vectors::chunks(&[ENGLISH.repeat(2).join(" "), KOREAN.repeat(2).join(" "), table]) {
        let tokens = embed(&[&chunk.text]).tokens;
        assert!(tokens < 128, "{chunk:?}");
    }
}

#[test]
fn a_folder_is_pooled_as_it_says_or_refused_with_the_cause() {
    let usual = embed(&KOREAN[..1]).vectors.remove(0);
    let repo = hf_hub::HFClientSync::new().unwrap().model(OWNER, REPO);
    let folder = tempfile::tempdir().unwrap();
    let link = |file: &str| {
        let cached = repo.download_file().filename(file).local_files_only(true).send().unwrap();
        symlink(cached, folder.path().join(file)).unwrap();
    };
    let write = |file: &str, json: serde_json::Value| fs::write(folder.path().join(file), json.to_string()).unwrap();
    let load = || load(folder.path().to_str().unwrap());
    let assert_refused = |cause: &str| {
        let refusal = load().err().unwrap().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    };
    let modules = |path: &str, last: &str| {
        json!(["Transformer", "Pooling", last].map(|class| json!({"path": path, "type": class})))
    };

    write("config.json", json!({"model_type": "mpnet"}));
    assert_refused("its architecture is mpnet, and only bert is supported");
    fs::remove_file(folder.path().join("config.json")).unwrap();
    link("config.json");
    assert_refused("it has no modules.json");
    write("modules.json", modules("pool", "Dense"));
    assert_refused("\"Dense\"");
    write("modules.json", modules("../pool", "Normalize"));
    assert_refused("not a plain folder name");
    write("modules.json", modules("pool", "Normalize"));
    fs::create_dir(folder.path().join("pool")).unwrap();
    write("pool/config.json", json!({"pooling_mode_lasttoken": true}));
    assert_refused("it pools by [\"lasttoken\"]");
    write("pool/config.json", json!({"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}));
    link("tokenizer.json");
    assert_refused("it has no model.safetensors");

    link("model.safetensors");
    let first = load().unwrap().embed(&[KOREAN[0].to_owned()]).unwrap().vectors.remove(0);
    assert!((0.5..0.99).contains(&dot(&first, &usual)), "{}", dot(&first, &usual));
}
