//! Takes particles and common endings off a Korean word. With no dictionary a stem is a guess, so a search tries the
//! word as typed too.

/// Particles that follow a syllable with a final consonant, and those that follow one without. Checking this keeps
/// 사과 and 평가 whole.
const AFTER_CONSONANT: &[&str] = &["이라는", "이라고", "이란", "이나", "이랑", "으로", "은", "을", "이", "과"];
const AFTER_VOWEL: &[&str] = &["라는", "라고", "는", "를", "가", "와", "랑", "나", "란"];
const AFTER_ANY: &[&str] = &[
    "입니다",
    "인가요",
    "에서",
    "에게",
    "한테",
    "부터",
    "까지",
    "보다",
    "처럼",
    "마다",
    "이다",
    "의",
    "에",
    "도",
    "만",
    "로",
    "들",
];
/// These make a verb of a noun, as in 청소하려면. All that follows them is ending.
const VERB_MAKERS: &[char] = &['하', '한', '할', '합', '해', '했', '되', '된', '될', '됩', '돼', '됐'];

/// The word without its last particle.
pub fn without_particle(word: &str) -> Option<&str> {
    let strip = |particles: &[&str], consonant: Option<bool>| {
        let fits = |stem: &&str| {
            let ending = stem.chars().next_back().map(has_final_consonant);
            ending.is_some_and(|has| has.zip(consonant).is_none_or(|(has, needs)| has == needs))
        };
        particles.iter().filter_map(|particle| word.strip_suffix(particle)).find(fits)
    };
    let stems = [strip(AFTER_CONSONANT, Some(true)), strip(AFTER_VOWEL, Some(false)), strip(AFTER_ANY, None)];
    stems.into_iter().flatten().min_by_key(|stem| stem.len())
}

/// The word's possible stems, longest first.
pub fn stems(word: &str) -> Vec<&str> {
    let once = without_particle(word);
    let twice = once.and_then(without_particle);
    let verb = word.char_indices().skip(2).find(|(_, letter)| VERB_MAKERS.contains(letter));
    let noun = verb.map(|(at, _)| &word[..at]).filter(|noun| word[noun.len()..].chars().count() <= 5);
    let mut stems: Vec<_> = [once, twice, noun].into_iter().flatten().collect();
    stems.sort_by_key(|stem| std::cmp::Reverse(stem.len()));
    stems.dedup();
    stems
}

pub fn is_syllable(letter: char) -> bool {
    ('가'..='힣').contains(&letter)
}

fn has_final_consonant(letter: char) -> Option<bool> {
    is_syllable(letter).then(|| !(letter as u32 - '가' as u32).is_multiple_of(28))
}
