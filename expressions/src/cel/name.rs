//! A name finds its variable or key whether Hangul is composed or, as macOS saves it, decomposed.

use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub composed: String,
    decomposed: String,
}

impl Name {
    pub fn new(written: &str) -> Self {
        Self { composed: written.nfc().collect(), decomposed: written.nfd().collect() }
    }

    pub fn find<T>(&self, get: impl Fn(&str) -> Option<T>) -> Option<T> {
        get(&self.composed).or_else(|| get(&self.decomposed))
    }

    pub fn is_length(&self) -> bool {
        self.composed == "length"
    }
}
