//! A query as words. A word matches where any of its forms does, and a form where all its parts do.

use super::{
    korean,
    terms::{self, JOINERS, Term, fold, is_in_word},
};
use crate::Fault;

const MAX_CHARACTERS: usize = 300;
const MAX_WORDS: usize = 32;

pub struct Query {
    pub(super) terms: Vec<Term<'static>>,
    pub(super) words: Vec<Vec<Form>>,
}

/// One spelling of a word: as typed, or a stem.
pub(super) struct Form {
    /// Each part is met by any of its terms, which are indexes into [`Query::terms`].
    pub parts: Vec<Vec<usize>>,
    pub weight: f32,
}

impl Query {
    pub fn new(text: &str) -> Result<Self, Fault> {
        let text = fold(&text.chars().take(MAX_CHARACTERS).collect::<String>());
        let mut query = Self { terms: Vec::new(), words: Vec::new() };
        let mut seen = Vec::new();
        // A code such as WM-300 or 3.5 stays one word.
        for word in text.split(|letter| !is_in_word(letter) && !JOINERS.contains(&letter)) {
            let word = word.trim_matches(|letter| !is_in_word(letter));
            if !word.is_empty() && !seen.contains(&word) && seen.len() < MAX_WORDS {
                seen.push(word);
                let pieces = word.replace(JOINERS, " ");
                let mut forms = query.forms(&pieces);
                let loose = parts(&pieces);
                let joints: Vec<_> = parts(word).into_iter().filter(|part| !loose.contains(part)).collect();
                if !joints.is_empty() {
                    forms.push(query.form(joints, 1.0));
                }
                query.words.push(forms);
            }
        }
        if query.words.is_empty() {
            return Err(Fault::Tell("`query` needs at least one word or number.".to_owned()));
        }
        Ok(query)
    }

    /// The weights of a word's forms add up where several match, so the word as typed ranks first.
    fn forms(&mut self, word: &str) -> Vec<Form> {
        let syllable = |text: &str| text.parse::<char>().ok().filter(|&letter| korean::is_syllable(letter));
        if let Some(letter) = syllable(word) {
            return vec![self.form(vec![vec![Term::Alone(letter)]], 0.7), self.form(parts(word), 0.3)];
        }
        let stems = korean::stems(word);
        let mut forms = vec![self.form(parts(word), if stems.is_empty() { 1.0 } else { 0.4 })];
        for stem in &stems {
            let parts = syllable(stem).map_or_else(|| parts(stem), |letter| vec![vec![Term::Alone(letter)]]);
            // 온도 looks like 온 with a particle, so a stem of one syllable is a weak guess.
            let weight = if syllable(stem).is_some() { 0.3 } else { 0.8 };
            forms.push(self.form(parts, weight / stems.len() as f32));
        }
        if stems.iter().all(|stem| syllable(stem).is_some()) {
            forms[0].weight = 1.0;
        }
        forms
    }

    fn form(&mut self, parts: Vec<Vec<Term<'static>>>, weight: f32) -> Form {
        let mut number = |term| {
            self.terms.iter().position(|known| *known == term).unwrap_or_else(|| {
                self.terms.push(term);
                self.terms.len() - 1
            })
        };
        Form { parts: parts.into_iter().map(|part| part.into_iter().map(&mut number).collect()).collect(), weight }
    }
}

fn parts(word: &str) -> Vec<Vec<Term<'static>>> {
    let mut all = Vec::new();
    terms::visit(word, |_, term| all.push(term.into_owned()));
    let is_paired = |letter| all.iter().any(|term| matches!(*term, Term::Pair(a, b) if a == letter || b == letter));
    let pairs = all.iter().filter(|term| matches!(term, Term::Pair(..))).count();
    let part = |term: &Term<'static>| match *term {
        // Two syllables alone would be found between any two words.
        Term::Pair(first, second) if pairs > 1 => Some(vec![term.clone(), Term::Spaced(first, second)]),
        Term::Letter(letter) if is_paired(letter) => None,
        Term::Alone(_) | Term::Spaced(..) => None,
        _ => Some(vec![term.clone()]),
    };
    all.iter().filter_map(part).collect()
}
