//! An expression after parsing: names are the user's again, and every call is a known one.

use serde_json::Value;

use super::functions::Function;
use super::name::Name;
use super::operators::Operator;
use super::pattern::Pattern;

#[derive(Clone, Debug)]
pub enum Node {
    Literal(Value),
    Variable(Name),
    /// A name that a macro binds.
    Item(Name),
    Field(Box<Node>, Name),
    Has(Box<Node>, Name),
    List(Vec<Node>),
    Map(Vec<[Node; 2]>),
    Not(Box<Node>),
    Index(Box<[Node; 2]>),
    Binary(Operator, Box<[Node; 2]>),
    /// `||` if the value that decides it is true, else `&&`.
    Logic(bool, Box<[Node; 2]>),
    Choice(Box<[Node; 3]>),
    /// A receiver is the first argument.
    Call(Function, Vec<Node>),
    Matches(Box<Node>, Pattern),
    Macro(Box<Macro>),
}

#[derive(Clone, Debug)]
pub struct Macro {
    pub range: Node,
    pub item: Name,
    pub kind: MacroKind,
    pub body: Node,
}

#[derive(Clone, Copy, Debug)]
pub enum MacroKind {
    All,
    Exists,
    ExistsOne,
    Filter,
    Map,
}

impl Node {
    pub fn collect_paths(&self, paths: &mut Vec<Vec<String>>) {
        let Some(mut path) = self.path() else {
            return self.children().iter().for_each(|child| child.collect_paths(paths));
        };
        if path.len() > 1 && path.last().is_some_and(|last| last == "length") {
            path.pop();
        }
        if !paths.contains(&path) {
            paths.push(path);
        }
    }

    fn path(&self) -> Option<Vec<String>> {
        match self {
            Self::Variable(name) => Some(vec![name.composed.clone()]),
            Self::Field(owner, name) | Self::Has(owner, name) => {
                let mut path = owner.path()?;
                path.push(name.composed.clone());
                Some(path)
            }
            _ => None,
        }
    }

    fn children(&self) -> Vec<&Node> {
        match self {
            Self::Literal(_) | Self::Variable(_) | Self::Item(_) => Vec::new(),
            Self::Field(one, _) | Self::Has(one, _) | Self::Not(one) | Self::Matches(one, _) => {
                vec![one]
            }
            Self::List(all) | Self::Call(_, all) => all.iter().collect(),
            Self::Map(entries) => entries.iter().flatten().collect(),
            Self::Index(two) | Self::Binary(_, two) | Self::Logic(_, two) => two.iter().collect(),
            Self::Choice(three) => three.iter().collect(),
            Self::Macro(call) => vec![&call.range, &call.body],
        }
    }

    /// What an error calls this node, if it is a name with fields and indexes.
    pub fn spelling(&self) -> Option<String> {
        match self {
            Self::Variable(name) | Self::Item(name) => Some(name.composed.clone()),
            Self::Field(owner, name) => Some(format!("{}.{}", owner.spelling()?, name.composed)),
            Self::Index(two) => {
                let index = match &two[1] {
                    Self::Literal(value) => value.to_string(),
                    other => other.spelling().unwrap_or_else(|| "…".into()),
                };
                Some(format!("{}[{index}]", two[0].spelling()?))
            }
            _ => None,
        }
    }
}
