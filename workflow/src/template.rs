//! Paths and templates, bound to nodes. Filling in is one pass: what a value holds is never read as a template.

use rowcall_core::{
    names, one_line,
    template::{Piece, escape, parse},
};
use serde_json::Value;

use crate::values::Room;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Root {
    Node(usize),
    State,
    Input,
    /// Every output of the node that the input comes from.
    Previous,
    /// Of the Start, which is the first node.
    UserMessage,
}

pub(crate) enum Key {
    Name(String),
    Index(usize),
}

pub(crate) struct Path {
    pub root: Root,
    pub keys: Vec<Key>,
}

pub(crate) enum Part {
    Text(String),
    Path(Path),
    /// A name that is left for an agent's child run.
    Column(String),
}

pub(crate) struct Text(pub Vec<Part>);

pub(crate) enum Shape {
    Fixed(Value),
    Path(Path),
    Text(Text),
    List(Vec<Shape>),
    Map(Vec<(String, Shape)>),
}

/// What one node of one row can see.
pub(crate) trait Roots {
    fn root(&self, root: Root) -> &Value;
}

/// `RAG.documents[0].text` or `Start["a.b"]`, as its first name and the rest.
pub(crate) fn split_path(path: &str) -> Result<(String, Vec<Key>), String> {
    let odd = || format!("`{}` is no path, such as `LLM.result` or `RAG.documents[0].text`", one_line(path));
    let name = |text: &mut &str| {
        let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
        *text = rest;
        Some(names::tidy(name)).filter(|name| !name.is_empty()).ok_or_else(odd)
    };
    let mut rest = path.trim();
    let (head, mut keys) = (name(&mut rest)?, Vec::new());
    while !rest.is_empty() {
        let key;
        if let Some(after) = rest.strip_prefix('.') {
            rest = after;
            key = Key::Name(name(&mut rest)?);
        } else if let Some((after, close)) =
            [("[\"", "\"]"), ("['", "']")].iter().find_map(|(open, close)| rest.strip_prefix(open).zip(Some(close)))
        {
            let (inside, after) = after.split_once(close).ok_or_else(odd)?;
            (key, rest) = (Key::Name(names::tidy(inside)), after);
        } else {
            let (inside, after) = rest.strip_prefix('[').and_then(|after| after.split_once(']')).ok_or_else(odd)?;
            (key, rest) = (Key::Index(inside.trim().parse().map_err(|_| odd())?), after);
        }
        keys.push(key);
    }
    Ok((head, keys))
}

/// The name in a text that is exactly one `{{name}}`, or else the text.
pub(crate) fn without_braces(text: &str) -> &str {
    match parse(text)[..] {
        [Piece::Text(""), Piece::Name(name), Piece::Text("")] => name,
        _ => text,
    }
}

impl Path {
    pub fn of(root: Root) -> Self {
        Self { root, keys: Vec::new() }
    }

    /// Null where there is nothing.
    pub fn get<'a>(&self, roots: &'a impl Roots) -> &'a Value {
        self.keys.iter().fold(roots.root(self.root), |value, key| match key {
            Key::Name(name) => &value[name],
            Key::Index(index) => &value[index],
        })
    }
}

fn write(value: &Value, text: &mut String, room: &mut Room) -> Result<(), String> {
    room.fit(value)?;
    match value {
        Value::Null => {}
        Value::String(string) => *text += string,
        other => *text += &other.to_string(),
    }
    Ok(())
}

impl Text {
    pub fn fill(&self, roots: &impl Roots, room: &mut Room) -> Result<String, String> {
        fill(&self.0, roots, room)
    }

    /// Fills in the paths, and gives a template in which only the columns are names.
    pub fn fill_for_child(&self, roots: &impl Roots, room: &mut Room) -> Result<String, String> {
        let mut template = String::new();
        for parts in self.0.split_inclusive(|part| matches!(part, Part::Column(_))) {
            // Braces can come together from several parts, so a whole stretch is escaped at once.
            template += &escape(&fill(parts, roots, room)?);
            if let Some(Part::Column(column)) = parts.last() {
                // A template has no way to write a backslash right before a name.
                let gap = if template.ends_with('\\') { " " } else { "" };
                template.extend([gap, "{{", column, "}}"]);
            }
        }
        Ok(template)
    }
}

fn fill(parts: &[Part], roots: &impl Roots, room: &mut Room) -> Result<String, String> {
    let mut text = String::new();
    for part in parts {
        match part {
            Part::Text(piece) => text += piece,
            Part::Path(path) => write(path.get(roots), &mut text, room)?,
            Part::Column(_) => {}
        }
    }
    Ok(text)
}

impl Shape {
    pub fn fill(&self, roots: &impl Roots, room: &mut Room) -> Result<Value, String> {
        Ok(match self {
            Self::Fixed(value) => value.clone(),
            Self::Path(path) => {
                let value = path.get(roots);
                room.fit(value)?;
                value.clone()
            }
            Self::Text(text) => text.fill(roots, room)?.into(),
            Self::List(items) => items.iter().map(|item| item.fill(roots, room)).collect::<Result<_, _>>()?,
            Self::Map(fields) => {
                let fields = fields.iter().map(|(key, field)| Ok((key.clone(), field.fill(roots, room)?)));
                Value::Object(fields.collect::<Result<_, String>>()?)
            }
        })
    }

    pub fn fill_text(&self, roots: &impl Roots, room: &mut Room) -> Result<String, String> {
        let mut text = String::new();
        match self {
            Self::Path(path) => write(path.get(roots), &mut text, room)?,
            Self::Text(pieces) => text = pieces.fill(roots, room)?,
            other => write(&other.fill(roots, &mut Room::new())?, &mut text, room)?,
        }
        Ok(text)
    }
}
