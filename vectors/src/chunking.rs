//! Cuts pages into chunks: at paragraphs where it can, else at lines, sentences or words. A chunk is on one page.

use text_splitter::{ChunkConfig, ChunkSizer, TextSplitter};

use crate::Chunk;

/// No chunk is longer.
pub const CHUNK_BYTES: usize = 400;

/// By [`Estimate`]. The default model reads 128 tokens, and the rest is room for the estimate's error.
const CHUNK_TOKENS: usize = CHUNK_BYTES / 4;

/// A chunk repeats up to this much of the one before it.
const OVERLAP_TOKENS: usize = 20;

/// The splitter's time grows with the square of its text, so it gets a page in parts of at most this size.
const PART_BYTES: usize = 8 << 10;

/// Guesses a text's tokens, never at less than a quarter of its bytes. Lower-case words take far fewer for their
/// bytes than figures, capitals and punctuation.
///
/// The splitter takes for granted that a size is no more than the bytes, and overfills chunks otherwise.
struct Estimate;

impl ChunkSizer for Estimate {
    fn size(&self, text: &str) -> usize {
        let quarters = |letter: char| match letter {
            'a'..='z' | ' ' => 1,
            _ if letter.is_ascii() => 4,
            _ => letter.len_utf8().max(3),
        };
        text.chars().map(quarters).sum::<usize>().div_ceil(4)
    }
}

/// The same pages always give the same chunks. A blank page gives none.
pub fn chunks(pages: &[String]) -> Vec<Chunk> {
    let config = ChunkConfig::new(CHUNK_TOKENS).with_sizer(Estimate).with_overlap(OVERLAP_TOKENS);
    let splitter = TextSplitter::new(config.expect("the overlap is less than a chunk"));
    (1..)
        .zip(pages)
        .flat_map(|(page, text)| parts(text).map(move |part| (page, part)))
        .flat_map(|(page, text)| splitter.chunks(text).map(move |text| Chunk { page, text: text.to_owned() }))
        .collect()
}

fn parts(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let most = &rest[..rest.floor_char_boundary(PART_BYTES)];
        let mut breaks = ["\n\n", "\n", ". ", " "].into_iter().filter_map(|mark| Some(most.rfind(mark)? + mark.len()));
        let end = breaks.find(|&end| most.len() < rest.len() && end > PART_BYTES / 2).unwrap_or(most.len());
        let part;
        (part, rest) = rest.split_at(end);
        (!part.is_empty()).then_some(part)
    })
}
