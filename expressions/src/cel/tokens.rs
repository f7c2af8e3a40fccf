//! Rewrites a user's text into one that the `cel` parser takes, and remembers where each token was.
//!
//! Every name becomes `n` and its token's index, so Korean names, names in backticks and CEL's
//! reserved words all parse, and macros stay plain calls. String literals are copied as they are.

use unicode_ident::{is_xid_continue, is_xid_start};

use super::Fault;

const MAX_CHARACTERS: usize = 4096;
const MAX_BRACKET_DEPTH: usize = 16;

pub struct Token {
    /// As the user wrote it, without backticks.
    pub written: String,
    pub column: usize,
    /// In characters of the rewritten text.
    offset: usize,
}

#[derive(Default)]
pub struct Tokens {
    pub rewritten: String,
    list: Vec<Token>,
    length: usize,
}

impl Tokens {
    pub fn named(&self, stand_in: &str) -> Option<&Token> {
        self.list.get(stand_in.strip_prefix('n')?.parse::<usize>().ok()?)
    }

    /// The token at a line and column of the rewritten text; none past the last one.
    pub fn at(&self, line: usize, column: usize) -> Option<&Token> {
        let above = self.rewritten.split('\n').take(line.saturating_sub(1));
        let start: usize = above.map(|line| line.chars().count() + 1).sum();
        let offset = start + column.saturating_sub(1);
        let token = self.list.iter().rfind(|token| token.offset <= offset);
        token.filter(|_| offset < self.length)
    }

    pub fn last(&self) -> Option<&Token> {
        self.list.last()
    }

    fn push(&mut self, column: usize, written: &str, rewritten: &str) {
        self.list.push(Token { written: written.to_owned(), column, offset: self.length });
        self.rewritten.push_str(rewritten);
        self.rewritten.push(' ');
        self.length += rewritten.chars().count() + 1;
    }

    fn push_name(&mut self, column: usize, written: &str) {
        self.push(column, written, &format!("n{}", self.list.len()));
    }
}

pub fn scan(text: &str) -> Result<Tokens, Fault> {
    if text.chars().nth(MAX_CHARACTERS).is_some() {
        let message = format!("the expression is longer than {MAX_CHARACTERS} characters");
        return Err(Fault::at(MAX_CHARACTERS + 1, message));
    }
    let mut tokens = Tokens::default();
    let mut open = Vec::new();
    let (mut rest, mut column) = (text.trim_end(), 1);
    while let Some(first) = rest.chars().next() {
        let fault = |message: String| Fault::at(column, message);
        let (kind, length) = next(rest, first).map_err(fault)?;
        let (written, after) = rest.split_at(length);
        let is_field = tokens.last().is_some_and(|last| last.written == ".");
        match (kind, written) {
            (Kind::Blank, _) => {}
            (Kind::Name, "true" | "false" | "null" | "in") if !is_field => {
                tokens.push(column, written, written);
            }
            (Kind::Name, _) => tokens.push_name(column, written.trim_matches('`')),
            (Kind::Other, "===" | "!==") => tokens.push(column, written, &written[..2]),
            (Kind::Other, _) => {
                balance(&mut open, written, column).map_err(fault)?;
                tokens.push(column, written, written);
            }
        }
        column += written.chars().count();
        rest = after;
    }
    match open.pop() {
        Some(bracket) => Err(Fault::at(column, bracket.missing())),
        None if tokens.list.is_empty() => Err(Fault::at(1, "the expression is empty")),
        None => Ok(tokens),
    }
}

enum Kind {
    Blank,
    Name,
    Other,
}

/// The kind and the length in bytes of the token that `rest` starts with.
fn next(rest: &str, first: char) -> Result<(Kind, usize), String> {
    const LONG_SIGNS: [&str; 8] = ["===", "!==", "==", "!=", "<=", ">=", "&&", "||"];
    let span = |inside: fn(char) -> bool| rest.find(|c| !inside(c)).unwrap_or(rest.len());
    if let Some(sign) = LONG_SIGNS.iter().find(|sign| rest.starts_with(**sign)) {
        return Ok((Kind::Other, sign.len()));
    }
    let second = rest.chars().nth(1).unwrap_or(' ');
    Ok(match (first, second) {
        ('/', '/') => (Kind::Blank, span(|c| c != '\n')),
        ('"' | '\'', _) => (Kind::Other, string_length(rest, false)?),
        ('r' | 'R', '"' | '\'') => (Kind::Other, 1 + string_length(&rest[1..], true)?),
        ('`', '`') => return Err("the name in backticks is empty".into()),
        ('`', _) => match rest[1..].find('`') {
            Some(length) => (Kind::Name, length + 2),
            None => return Err("this name lacks its closing backtick".into()),
        },
        ('0'..='9', _) | ('.', '0'..='9') => (Kind::Other, number_length(rest)),
        ('=', '>') => return Err("CEL has no `=>`: write `items.filter(x, x > 0)`".into()),
        ('=' | '&' | '|', _) => return Err(format!("write `{first}{first}`, not `{first}`")),
        _ if "()[]{}.,?:+-*/%!<>".contains(first) => (Kind::Other, 1),
        _ if first.is_whitespace() => (Kind::Blank, first.len_utf8()),
        _ if first == '_' || is_xid_start(first) => (Kind::Name, span(is_xid_continue)),
        _ => return Err(format!("{first:?} is not expected here")),
    })
}

fn string_length(rest: &str, raw: bool) -> Result<usize, String> {
    let triple = rest.starts_with("\"\"\"") || rest.starts_with("'''");
    let quote = &rest[..if triple { 3 } else { 1 }];
    let mut inside = rest.char_indices().skip(quote.len());
    while let Some((index, character)) = inside.next() {
        match character {
            '\\' if !raw => drop(inside.next()),
            '\n' | '\r' if !triple => break,
            _ if rest[index..].starts_with(quote) => return Ok(index + quote.len()),
            _ => {}
        }
    }
    Err(format!("this string lacks its closing {quote}"))
}

fn number_length(rest: &str) -> usize {
    let bytes = rest.as_bytes();
    let inside = |index: usize| match bytes[index] {
        b'.' => bytes.get(index + 1).is_some_and(u8::is_ascii_digit),
        b'+' | b'-' => !rest.starts_with("0x") && rest[..index].ends_with(['e', 'E']),
        byte => byte.is_ascii_alphanumeric(),
    };
    (1..bytes.len()).find(|&index| !inside(index)).unwrap_or(bytes.len())
}

struct Bracket {
    pair: (&'static str, &'static str),
    column: usize,
}

impl Bracket {
    fn missing(&self) -> String {
        let ((opening, closing), column) = (self.pair, self.column);
        format!("a `{closing}` is missing here, to close the `{opening}` at column {column}")
    }
}

fn balance(open: &mut Vec<Bracket>, sign: &str, column: usize) -> Result<(), String> {
    for pair in [("(", ")"), ("[", "]"), ("{", "}")] {
        if sign == pair.0 {
            open.push(Bracket { pair, column });
        } else if sign == pair.1 {
            let last = open.pop().ok_or_else(|| format!("this `{sign}` closes nothing"))?;
            if last.pair != pair {
                return Err(last.missing());
            }
        }
    }
    if open.len() > MAX_BRACKET_DEPTH {
        return Err(format!("brackets are nested more than {MAX_BRACKET_DEPTH} deep"));
    }
    Ok(())
}
