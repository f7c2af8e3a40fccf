//! What JavaScript or Python names, as far as its text shows.

/// A word that follows no dot, so that it could be a variable.
pub(crate) struct Mention<'a> {
    pub name: &'a str,
    /// What follows it after a dot, or in quotes and brackets, unless that is called.
    pub field: Option<&'a str>,
    /// Whether it seems to stand in a string or a comment.
    pub is_quoted: bool,
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

fn word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_word(c)).unwrap_or(text.len()))
}

pub(crate) fn mentions(code: &str) -> Vec<Mention<'_>> {
    let (mut found, mut rest, mut closer) = (Vec::new(), code, None::<&str>);
    while let Some(first) = rest.chars().next() {
        if is_word(first) {
            let before = &code[..code.len() - rest.len()];
            let (name, after) = word(rest);
            let is_field = before.ends_with('.') && !before.ends_with("...") && !before.ends_with("globalThis.");
            if !is_field {
                found.push(Mention { name, field: field(after), is_quoted: closer.is_some() });
            }
            rest = after;
            continue;
        }
        let mut length = first.len_utf8();
        match closer {
            Some(_) if first == '\\' => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            Some(end) if rest.starts_with(end) => (closer, length) = (None, end.len()),
            Some(_) => {}
            None => {
                // A lone slash may open a pattern. Taking a division for one only spares its line a check.
                let pairs = [("\"", "\""), ("'", "'"), ("`", "`"), ("/*", "*/"), ("/", "\n")];
                closer = pairs.iter().find(|(open, _)| rest.starts_with(open)).map(|&(_, end)| end);
            }
        }
        rest = &rest[length..];
    }
    found
}

fn field(after: &str) -> Option<&str> {
    let (name, rest) = match after.trim_start_matches('?').strip_prefix('.') {
        Some(dotted) => word(dotted),
        None => {
            let (name, rest) = word(after.strip_prefix('[')?.strip_prefix(['"', '\''])?);
            (name, rest.strip_prefix(['"', '\''])?.strip_prefix(']')?)
        }
    };
    (!name.is_empty() && !rest.starts_with('(')).then_some(name)
}

/// Whether `name`, which may have spaces, stands in the code other than as part of a longer word.
pub(crate) fn occurs(name: &str, code: &str) -> bool {
    code.match_indices(name)
        .any(|(at, _)| !code[..at].ends_with(is_word) && !code[at + name.len()..].starts_with(is_word))
}
