use rand::{RngExt, SeedableRng, rngs::StdRng};
use rowcall_vectors::{CHUNK_BYTES, Chunk, chunks};

#[test]
fn pages_keep_their_numbers() {
    let pages = [" First.\n", "\n \n", "", "넷째\0쪽"].map(str::to_owned);
    assert_eq!(chunks(&pages), [Chunk { page: 1, text: "First.".into() }, Chunk { page: 4, text: "넷째\0쪽".into() }]);
}

#[test]
fn paragraphs_stay_whole_on_a_long_page() {
    let paragraphs = ["apples ", "berries ", "cherries "].repeat(30);
    let paragraphs: Vec<_> = paragraphs.iter().map(|word| word.repeat(35).trim().to_owned()).collect();
    let texts: Vec<_> = chunks(&[paragraphs.join("\n\n")]).into_iter().map(|chunk| chunk.text).collect();
    assert_eq!(texts, paragraphs);
}

#[test]
fn a_long_paragraph_is_cut_between_sentences_with_an_overlap() {
    for sentence in ["Step # cleans the filter.", "필터 #번을 청소하세요."] {
        let sentences: Vec<_> = (10..70).map(|step| sentence.replace('#', &step.to_string())).collect();
        let chunks = chunks(&[sentences.join(" ")]);
        assert!((4..12).contains(&chunks.len()), "{chunks:?}");
        assert!(sentences.iter().all(|sentence| chunks.iter().any(|chunk| chunk.text.contains(sentence))));
        for pair in chunks.windows(2) {
            let last = sentences.iter().find(|sentence| pair[0].text.ends_with(*sentence)).unwrap();
            assert!(pair[1].text.contains(last), "{pair:?}");
        }
    }
}

#[test]
fn no_chunk_is_too_long_and_no_text_is_lost() {
    let mut random = StdRng::seed_from_u64(1);
    let pieces = [" ", "\n", "\n\n", ". ", "word", "한글", "😀", "\u{301}", "\0", "7"];
    for _ in 0..20 {
        let mut piece = |number| {
            let times = if random.random_ratio(1, 20) { 300 } else { 1 };
            format!("{}<{number}>", pieces[random.random_range(..pieces.len())].repeat(times))
        };
        let page: String = (0..300).map(&mut piece).collect();
        let chunks = chunks(std::slice::from_ref(&page));
        assert!(chunks.iter().all(|chunk| (1..=CHUNK_BYTES).contains(&chunk.text.len()) && page.contains(&chunk.text)));
        let mut kept = chunks.iter().flat_map(|chunk| chunk.text.chars());
        assert!(page.chars().filter(|letter| !letter.is_whitespace()).all(|letter| kept.any(|kept| kept == letter)));
    }
}
