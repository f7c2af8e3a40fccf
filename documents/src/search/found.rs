//! Where a query's words are in one passage, and snippets around them.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::{Query, korean::is_syllable, query::Form, terms};

const SNIPPET_BYTES: usize = 420;
const LEAD_BYTES: usize = 100;
/// How far apart the parts of one word may lie.
const PART_BYTES: usize = 24;
const MAX_SPOTS: usize = 256;

pub struct Found<'a> {
    text: Cow<'a, str>,
    /// Ascending offsets, each with the number of the word that is there.
    spots: Vec<(usize, usize)>,
    /// How many words match, then how many of their forms.
    pub strength: (usize, usize),
}

impl Query {
    pub fn find<'a>(&self, text: &'a str) -> Option<Found<'a>> {
        let text = composed(text);
        let mut offsets = vec![Vec::new(); self.terms.len()];
        terms::visit(&text, |at, term| {
            if let Some(number) = self.terms.iter().position(|wanted| *wanted == term) {
                offsets[number].push(at);
            }
        });
        let mut found = Found { text, spots: Vec::new(), strength: (0, 0) };
        for (word, forms) in self.words.iter().enumerate() {
            let forms_before = found.strength.1;
            for form in forms {
                let spots_before = found.spots.len();
                found.spots.extend(spots(form, &offsets).take(MAX_SPOTS).map(|at| (at, word)));
                found.strength.1 += usize::from(found.spots.len() > spots_before);
            }
            found.strength.0 += usize::from(found.strength.1 > forms_before);
        }
        found.spots.sort_unstable();
        (!found.spots.is_empty()).then_some(found)
    }
}

/// The text in NFC. Most is ASCII and whole syllables, which the library is slow to pass.
pub fn composed(text: &str) -> Cow<'_, str> {
    let is_plain = text.chars().all(|letter| letter.is_ascii() || is_syllable(letter));
    if is_plain || unicode_normalization::is_nfc(text) { Cow::Borrowed(text) } else { Cow::Owned(text.nfc().collect()) }
}

/// Where the form's first part has all the others close behind it.
fn spots(form: &Form, offsets: &[Vec<usize>]) -> impl Iterator<Item = usize> {
    let reach = PART_BYTES * form.parts.len();
    let follows = move |term: usize, at: usize| {
        let offsets = &offsets[term];
        offsets.get(offsets.partition_point(|&other| other < at)).is_some_and(|&other| other <= at + reach)
    };
    let starts = form.parts.iter().take(1).flatten().flat_map(|&term| &offsets[term]).copied();
    starts.filter(move |&at| form.parts.iter().skip(1).all(|part| part.iter().any(|&term| follows(term, at))))
}

impl Found<'_> {
    /// Up to `count` snippets on one line, those with the most words first.
    pub fn snippets(mut self, count: usize) -> String {
        let mut snippets = Vec::new();
        while snippets.len() < count {
            let words_from = |first: usize| {
                let end = self.spots[first].0 + SNIPPET_BYTES - LEAD_BYTES;
                let near = self.spots[first..].iter().take_while(|&&(at, _)| at < end - PART_BYTES);
                near.fold(0u64, |words, &(_, word)| words | 1 << word).count_ones()
            };
            let Some(best) = (0..self.spots.len()).rev().max_by_key(|&first| words_from(first)) else { break };
            let text = &self.text;
            let latest = text.len().saturating_sub(SNIPPET_BYTES);
            let start = text.floor_char_boundary(self.spots[best].0.saturating_sub(LEAD_BYTES).min(latest));
            let end = if start <= latest && latest < start + 4 { text.len() } else { start + SNIPPET_BYTES };
            let end = text.ceil_char_boundary(end);
            let words: Vec<_> = text[start..end].split_whitespace().collect();
            let ellipsis = |is_cut| if is_cut { "…" } else { "" };
            snippets.push(format!("{}{}{}", ellipsis(start > 0), words.join(" "), ellipsis(end < text.len())));
            self.spots.retain(|(at, _)| !(start..end).contains(at));
        }
        snippets.join(" / ")
    }
}
