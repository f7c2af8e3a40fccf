//! Turns text into terms: words, and for Korean, Chinese and Japanese, letters and pairs of letters, which find a
//! word inside a longer one.

use std::{borrow::Cow, fmt};

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::korean;

const MAX_WORD_BYTES: usize = 64;
/// These hold the pieces of a code, a date or a number together.
pub const JOINERS: [char; 3] = ['-', '.', '_'];

#[derive(Clone, Debug, PartialEq)]
pub enum Term<'a> {
    Word(Cow<'a, str>),
    Letter(char),
    /// A word of one syllable, with or without a particle.
    Alone(char),
    /// Neighbours, also across a line break, since lines wrap inside words.
    Pair(char, char),
    /// Neighbours but for a space, since compounds are written both ways.
    Spaced(char, char),
}

impl Term<'_> {
    pub fn into_owned(self) -> Term<'static> {
        match self {
            Self::Word(word) => Term::Word(Cow::Owned(word.into_owned())),
            Self::Letter(letter) => Term::Letter(letter),
            Self::Alone(letter) => Term::Alone(letter),
            Self::Pair(first, second) => Term::Pair(first, second),
            Self::Spaced(first, second) => Term::Spaced(first, second),
        }
    }
}

/// The term as the index spells it.
impl fmt::Display for Term<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(word) => f.write_str(word),
            Self::Letter(letter) => write!(f, "{letter}"),
            Self::Alone(letter) => write!(f, "={letter}"),
            Self::Pair(first, second) => write!(f, "{first}{second}"),
            Self::Spaced(first, second) => write!(f, "{first}_{second}"),
        }
    }
}

/// The text in one letter case and one Unicode form.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfkc().flat_map(char::to_lowercase).collect()
}

fn is_unspaced(letter: char) -> bool {
    korean::is_syllable(letter) || matches!(letter, '\u{3041}'..='\u{30fa}' | 'ー' | '\u{3400}'..='\u{9fff}')
}

pub fn is_in_word(letter: char) -> bool {
    is_unspaced(letter) || letter.is_alphanumeric() || (!letter.is_ascii() && is_combining_mark(letter))
}

/// Visits the terms of composed (NFC) text, each with its byte offset.
pub fn visit(text: &str, mut visit: impl FnMut(usize, Term<'_>)) {
    // The last run, and where it ended.
    let mut before = ("", 0);
    let mut start = 0;
    while let Some(skipped) = text[start..].find(is_in_word) {
        start += skipped;
        let rest = &text[start..];
        let unspaced = rest.starts_with(is_unspaced);
        let run = &rest[..rest.find(|c| !is_in_word(c) || is_unspaced(c) != unspaced).unwrap_or(rest.len())];
        let (last_run, gap) = (before.0, &text[before.1..start]);
        let last = last_run.chars().next_back();
        if unspaced {
            let last = last.filter(|&letter| is_unspaced(letter)).map(|letter| (letter, gap));
            visit_letters(run, last, &mut |at, term| visit(start + at, term));
        } else {
            visit_word(run, |term| visit(start, term));
            if let Some(last) = last.filter(|&letter| !is_unspaced(letter) && gap.len() == 1 && gap.contains(JOINERS)) {
                // E-21 is E21, but 3.5 is not 35.
                let joiner = if last.is_numeric() && run.starts_with(char::is_numeric) { "-" } else { "" };
                visit_word(&format!("{last_run}{joiner}{run}"), |term| visit(start, term));
            }
        }
        start += run.len();
        before = (run, start);
    }
}

fn visit_word(word: &str, visit: impl FnOnce(Term<'_>)) {
    let is_folded = word.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    let word = if is_folded { Cow::Borrowed(word) } else { Cow::Owned(fold(word)) };
    visit(Term::Word(Cow::Borrowed(english_stem(&word[..word.floor_char_boundary(MAX_WORD_BYTES)]))));
}

fn visit_letters(run: &str, before: Option<(char, &str)>, visit: &mut impl FnMut(usize, Term<'_>)) {
    let Some(first) = run.chars().next() else { return };
    match before {
        Some((last, "\n" | " \n")) => visit(0, Term::Pair(last, first)),
        Some((last, " ")) => visit(0, Term::Spaced(last, first)),
        _ => {}
    }
    let width = first.len_utf8();
    if run.len() == width || (run.len() <= 3 * width && korean::without_particle(run) == Some(&run[..width])) {
        visit(0, Term::Alone(first));
    }
    let mut last = None;
    for (at, letter) in run.char_indices() {
        visit(at, Term::Letter(letter));
        if let Some(last) = last.replace(letter) {
            visit(at, Term::Pair(last, letter));
        }
    }
}

/// Enough to join "filter" and "filters", or "rinse", "rinsed" and "rinsing".
fn english_stem(word: &str) -> &str {
    if !word.bytes().all(|byte| byte.is_ascii_lowercase()) || word.ends_with("ss") {
        return word;
    }
    let singular = word.strip_suffix('s').filter(|stem| stem.len() >= 3).unwrap_or(word);
    let stem = ["ing", "ed", "e"].iter().find_map(|ending| singular.strip_suffix(ending));
    stem.filter(|stem| stem.len() >= 4).unwrap_or(singular)
}
