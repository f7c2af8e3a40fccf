//! A tool's result within its size. It is cut between items where it can be, and says how to get the rest.

/// Kept free for the line that says how to go on.
const ENDING_BYTES: usize = 120;

pub struct Reply {
    text: String,
    max_bytes: usize,
    /// Characters to leave out of the first item.
    offset: usize,
    has_items: bool,
}

impl Reply {
    pub fn new(heading: &str, offset: Option<u64>, max_bytes: usize) -> Self {
        let offset = offset.unwrap_or(0) as usize;
        Self { text: shorten(heading, max_bytes / 3), max_bytes, offset, has_items: false }
    }

    pub fn has_items(&self) -> bool {
        self.has_items
    }

    fn room(&self, taken: usize) -> usize {
        self.max_bytes.saturating_sub(self.text.len() + taken + ENDING_BYTES)
    }

    /// Adds an item of a range. If the reply is full, it ends with `resume`, the arguments that start at this item,
    /// and the result is false.
    pub fn add_or_resume(&mut self, label: &str, text: &str, resume: &str) -> bool {
        let skipped = std::mem::take(&mut self.offset);
        let text = text.char_indices().nth(skipped).map_or("", |(start, _)| &text[start..]);
        let label = shorten(label, self.max_bytes / 4);
        let room = self.room(label.len() + resume.len());
        let is_first = !std::mem::replace(&mut self.has_items, true);
        if text.len() <= room && room > 0 {
            self.text += &format!("\n{label}{text}");
            return true;
        }
        let mut resume = resume.to_owned();
        if is_first {
            let part = start_of(text, room);
            self.text += &format!("\n{label}{part}");
            resume += &format!(", offset={}", skipped + part.chars().count());
        }
        self.text += &format!("\n[Cut for size. For the rest, call again with {resume}.]");
        false
    }

    /// Adds an item of a list, or returns false if the reply is full. The first is shortened to fit.
    pub fn add(&mut self, text: &str) -> bool {
        let room = self.room(0);
        let fits = !std::mem::replace(&mut self.has_items, true) || text.len() <= room;
        if fits {
            self.text += &format!("\n{}", shorten(text, room));
        }
        fits
    }

    /// `ending` is one short line.
    pub fn end_with(self, ending: &str) -> String {
        format!("{}\n[{ending}]", self.text)
    }

    pub fn end(self) -> String {
        self.text
    }
}

/// At most `bytes` of the text's start, ending with a line or a word if that costs little.
pub fn start_of(text: &str, bytes: usize) -> &str {
    let start = &text[..text.floor_char_boundary(bytes)];
    let after = |separator| start.rfind(separator).map(|at| at + 1).filter(|&end| end > bytes / 4 * 3);
    &start[..after('\n').or_else(|| after(' ')).unwrap_or(start.len())]
}

/// The text in at most `bytes`, with an ellipsis if it was cut.
pub fn shorten(text: &str, bytes: usize) -> String {
    match bytes.checked_sub('…'.len_utf8()) {
        _ if text.len() <= bytes => text.to_owned(),
        Some(room) => format!("{}…", start_of(text, room)),
        None => String::new(),
    }
}

/// "1 page", "2 pages".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
