//! Cuts pages into chunks: at paragraphs where it can, else at lines, sentences or words. A chunk is on one page.

use text_splitter::{ChunkConfig, ChunkSizer, TextSplitter};

use crate::Chunk;

/// No chunk is longer.
pub const CHUNK_BYTES: usize = 400;

/// A chunk repeats up to this much of the one before it.
const OVERLAP: usize = 80;

/// Measures text so that [`CHUNK_BYTES`] of it fit the 128 tokens that the default model reads. Lower-case words
/// take far fewer tokens for their bytes than figures, capitals and punctuation. It is never less than the bytes.
struct Weight;

impl ChunkSizer for Weight {
    fn size(&self, text: &str) -> usize {
        // The splitter also asks about whole paragraphs, again for each chunk.
        if text.len() > CHUNK_BYTES {
            return text.len();
        }
        let weight = |letter: char| if matches!(letter, 'a'..='z' | ' ') { 1 } else { letter.len_utf8().max(3) };
        text.chars().map(weight).sum()
    }
}

/// The same pages always give the same chunks. A blank page gives none.
pub fn chunks(pages: &[String]) -> Vec<Chunk> {
    let config = ChunkConfig::new(CHUNK_BYTES).with_sizer(Weight).with_overlap(OVERLAP);
    let splitter = TextSplitter::new(config.expect("the overlap is less than a chunk"));
    (1..)
        .zip(pages)
        .flat_map(|(page, text)| splitter.chunks(text).map(move |text| Chunk { page, text: text.to_owned() }))
        .collect()
}
