//! Walks the tree. Variables are read in place; only what an expression builds is copied.

use std::borrow::Cow;
use std::{iter, slice};

use serde_json::{Map, Value};

use super::budget::Budget;
use super::functions::Function;
use super::name::Name;
use super::operand::Operand;
use super::operators;
use super::tree::{Macro, MacroKind, Node};

type Outcome<'a> = Result<Cow<'a, Value>, String>;

pub fn test<'v>(root: &Node, variable: &dyn Fn(&str) -> Option<&'v Value>) -> Result<bool, String> {
    let scope = Scope { variable: &Lookup(variable), budget: &Budget::default(), item: None };
    scope.boolean(root)
}

/// Hides the variables' lifetime, so that a scope can shrink to that of a macro's items.
trait Variables {
    fn get(&self, name: &str) -> Option<&Value>;
}

struct Lookup<'f, 'v>(&'f dyn Fn(&str) -> Option<&'v Value>);

impl Variables for Lookup<'_, '_> {
    fn get(&self, name: &str) -> Option<&Value> {
        self.0(name)
    }
}

#[derive(Clone, Copy)]
struct Scope<'a> {
    variable: &'a dyn Variables,
    budget: &'a Budget,
    /// What the innermost macro binds, and the scope around it.
    item: Option<(&'a Name, &'a Value, &'a Scope<'a>)>,
}

impl<'a> Scope<'a> {
    fn boolean(&self, node: &'a Node) -> Result<bool, String> {
        self.operand(node)?.boolean()
    }

    fn operand(&self, node: &'a Node) -> Result<Operand<'a>, String> {
        self.value(node).map(|value| Operand { node, value })
    }

    fn value(&self, node: &'a Node) -> Outcome<'a> {
        self.budget.steps(1)?;
        let built = match node {
            Node::Literal(value) => return Ok(Cow::Borrowed(value)),
            Node::Variable(name) => return found(name, name.find(|key| self.variable.get(key))),
            Node::Item(name) => return found(name, self.item(name)),
            Node::Field(owner, name) => return self.field(owner, name),
            Node::Index(two) => return self.index(two),
            Node::Choice(three) => {
                return self.value(&three[if self.boolean(&three[0])? { 1 } else { 2 }]);
            }
            Node::Has(owner, name) => self.has(owner, name),
            Node::List(items) => items.iter().map(|item| self.owned(item)).collect(),
            Node::Map(entries) => self.map(entries),
            Node::Not(operand) => self.boolean(operand).map(|value| Value::Bool(!value)),
            Node::Binary(operator, two) => {
                operator.apply(&self.operand(&two[0])?, &self.operand(&two[1])?, self.budget)
            }
            Node::Logic(decisive, two) => self.decide(*decisive, two.iter().map(|side| self.boolean(side))),
            Node::Call(function, arguments) => self.call(*function, arguments),
            Node::Matches(text, pattern) => pattern.is_in(self.operand(text)?.text()?, self.budget).map(Value::Bool),
            Node::Macro(call) => self.expand(call),
        };
        built.map(Cow::Owned)
    }

    fn owned(&self, node: &'a Node) -> Result<Value, String> {
        self.budget.own(self.value(node)?)
    }

    fn item(&self, wanted: &Name) -> Option<&'a Value> {
        let mut items = iter::successors(self.item, |(.., outer)| outer.item);
        items.find(|(name, ..)| *name == wanted).map(|(_, value, _)| value)
    }

    fn field(&self, owner: &'a Node, name: &Name) -> Outcome<'a> {
        let owner = self.operand(owner)?;
        match name.find(|key| owner.part(|value| value.get(key))) {
            Some(value) => Ok(value),
            None if owner.value.is_null() => Ok(owner.value),
            None if name.is_length() => Function::Size.apply(slice::from_ref(&owner), self.budget).map(Cow::Owned),
            None => Err(owner.lacks(&name.composed)),
        }
    }

    fn index(&self, [owner, index]: &'a [Node; 2]) -> Outcome<'a> {
        operators::index(&self.operand(owner)?, &self.operand(index)?, self.budget)
    }

    fn has(&self, owner: &'a Node, name: &Name) -> Result<Value, String> {
        let owner = self.value(owner)?;
        Ok(name.find(|key| owner.get(key)).is_some().into())
    }

    fn map(&self, entries: &'a [[Node; 2]]) -> Result<Value, String> {
        let mut map = Map::new();
        for [key, value] in entries {
            let key = self.operand(key)?;
            self.budget.entry(key.text()?)?;
            if map.insert(key.text()?.to_owned(), self.owned(value)?).is_some() {
                return Err(format!("a map has {} as a key twice", key.describe()));
            }
        }
        Ok(Value::Object(map))
    }

    fn call(&self, function: Function, arguments: &'a [Node]) -> Result<Value, String> {
        let operands = arguments.iter().map(|argument| self.operand(argument));
        function.apply(&operands.collect::<Result<Vec<_>, _>>()?, self.budget)
    }

    /// As CEL has it, a decisive value wins over an error on either side of it.
    fn decide(&self, decisive: bool, outcomes: impl Iterator<Item = Result<bool, String>>) -> Result<Value, String> {
        let mut failure = None;
        for outcome in outcomes {
            match outcome {
                Ok(value) if value == decisive => return Ok(decisive.into()),
                Ok(_) => {}
                Err(message) => {
                    self.budget.steps(message.len() / 4)?;
                    failure.get_or_insert(message);
                }
            }
        }
        failure.map_or(Ok(Value::Bool(!decisive)), Err)
    }

    fn expand(&self, call: &'a Macro) -> Result<Value, String> {
        let range = self.operand(&call.range)?;
        let keys: Vec<_>;
        let items = match &*range.value {
            Value::Array(items) => items,
            Value::Object(map) => {
                let copy = |key: &String| self.budget.entry(key).map(|()| key.as_str().into());
                keys = map.keys().map(copy).collect::<Result<_, _>>()?;
                &keys
            }
            _ => return Err(range.is_not("a list or a map")),
        };
        let with = |item| Scope { item: Some((&call.item, item, self)), ..*self };
        let mut verdicts = items.iter().map(|item| with(item).boolean(&call.body));
        match call.kind {
            MacroKind::All => self.decide(false, verdicts),
            MacroKind::Exists => self.decide(true, verdicts),
            MacroKind::ExistsOne => verdicts
                .try_fold(0, |count, verdict| Ok(count + usize::from(verdict?)))
                .map(|count| Value::Bool(count == 1)),
            MacroKind::Filter => iter::zip(items, verdicts)
                .filter(|(_, verdict)| *verdict != Ok(false))
                .map(|(item, verdict)| verdict.and_then(|_| self.budget.own(Cow::Borrowed(item))))
                .collect(),
            MacroKind::Map => items.iter().map(|item| with(item).owned(&call.body)).collect(),
        }
    }
}

fn found<'a>(name: &Name, value: Option<&'a Value>) -> Outcome<'a> {
    let missing = || format!("there is no value named `{}`", name.composed);
    value.map(Cow::Borrowed).ok_or_else(missing)
}
