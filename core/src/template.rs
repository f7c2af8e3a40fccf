//! `{{name}}` in a prompt. Substitution is one pass: what a cell holds is never read as a template.
//!
//! A name is one line between `{{` and `}}` with no braces, so `{"a": {"b": 1}}` and a lone `{{` are text.
//! So is `{{"a": 1}}`, which opens with a quote. `\{{` writes the two braces themselves.

use rowcall_proto::internal::Template;

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    Name(&'a str),
}

pub fn parse(source: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let (mut text_start, mut from) = (0, 0);
    while let Some(found) = source[from..].find("{{") {
        let open = from + found;
        from = open + 1;
        let Some((name, length)) = name_at(&source[open..]) else { continue };
        from = open + length;
        if source[..open].ends_with('\\') {
            pieces.push(Piece::Text(&source[text_start..open - 1]));
            text_start = open;
        } else {
            pieces.extend([Piece::Text(&source[text_start..open]), Piece::Name(name)]);
            text_start = from;
        }
    }
    pieces.push(Piece::Text(&source[text_start..]));
    pieces
}

/// Text that reads as itself where it stands in a template.
pub fn escape(text: &str) -> String {
    let (mut escaped, mut rest) = (String::new(), text);
    while let Some(open) = rest.find("{{") {
        let is_name = name_at(&rest[open..]).is_some();
        escaped.extend([&rest[..open], if is_name { "\\{" } else { "{" }]);
        rest = &rest[open + 1..];
    }
    escaped + rest
}

/// The name that `text` opens with, and the length of it with its braces.
fn name_at(text: &str) -> Option<(&str, usize)> {
    let inside = &text[2..];
    let end = inside.find(['{', '}', '\n'])?;
    let name = inside[..end].trim();
    (inside[end..].starts_with("}}") && !name.is_empty() && !name.starts_with('"')).then_some((name, end + 4))
}

/// The size of `render`'s result, without making it.
pub fn rendered_bytes(template: Option<&Template>, cells: &[String]) -> usize {
    parts(template, cells).map(str::len).sum()
}

pub fn render(template: Option<&Template>, cells: &[String]) -> String {
    let mut text = String::with_capacity(rendered_bytes(template, cells));
    text.extend(parts(template, cells));
    text
}

fn parts<'a>(template: Option<&'a Template>, cells: &'a [String]) -> impl Iterator<Item = &'a str> {
    template.into_iter().flat_map(move |template| {
        template.texts.iter().enumerate().flat_map(move |(place, text)| {
            let cell = template.cells.get(place).and_then(|&index| cells.get(index as usize));
            [text.as_str(), cell.map_or("", String::as_str)]
        })
    })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn marked(source: &str) -> String {
        let mark = |piece| match piece {
            Piece::Text(text) => text.to_owned(),
            Piece::Name(name) => format!("<{name}>"),
        };
        parse(source).into_iter().map(mark).collect()
    }

    #[test]
    fn names_may_have_spaces_and_any_script() {
        assert_eq!(marked("{{ 책 이름 }}: {{price (₩)}}{{a.b}}"), "<책 이름>: <price (₩)><a.b>");
    }

    #[test]
    fn json_stays_as_it_is() {
        for json in [r#"{"a": {"b": 1}}"#, r#"{{"a": 1}}"#, "{{}}", "a {{ b", "{{\n}}"] {
            assert_eq!(marked(json), json);
        }
        assert_eq!(marked(r#"{"a": {"b": {{x}}}} {{{y}}}"#), r#"{"a": {"b": <x>}} {<y>}"#);
    }

    #[test]
    fn a_backslash_keeps_the_braces() {
        assert_eq!(marked(r"\{{a}} {{b}} \{{"), r"{{a}} <b> \{{");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn escaped_text_reads_as_itself(text in r"[{}a\\]{0,24}") {
            prop_assert_eq!(marked(&escape(&text)), text);
        }

        #[test]
        fn parsing_loses_no_text(source in "[{}a가\"\n]{0,24}") {
            prop_assert_eq!(marked(&source).replace('<', "{{").replace('>', "}}"), source);
        }
    }
}
