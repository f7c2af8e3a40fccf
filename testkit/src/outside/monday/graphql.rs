//! Enough GraphQL to read one root field and its arguments. Each argument must be a declared variable of the right
//! type, so a value written into the query's text is refused. Which fields the query selects is not checked.

use std::collections::HashMap;

use serde_json::Value;

pub struct Operation<'a> {
    pub is_mutation: bool,
    pub field: &'a str,
    /// Those that have a value, at any depth.
    arguments: HashMap<&'a str, &'a Value>,
}

impl<'a> Operation<'a> {
    pub fn read(body: &'a Value) -> Result<Self, String> {
        let query = body["query"].as_str().ok_or("there is no query")?;
        if [['{', '}'], ['(', ')']]
            .iter()
            .any(|&[open, close]| query.matches(open).count() != query.matches(close).count())
        {
            return Err("the query's brackets do not match".into());
        }
        let (head, selection) = query.split_once('{').ok_or("the query selects nothing")?;
        let mut unused: HashMap<_, _> = pairs(head).collect();
        let declared = unused.clone();
        let mut arguments = HashMap::new();
        for (name, variable) in pairs(selection) {
            let variable = variable.trim_matches(['[', ']']);
            let kind = declared.get(variable).ok_or_else(|| format!("{name} is not a declared variable"))?;
            unused.remove(variable);
            match body["variables"].get(&variable[1..]) {
                Some(value) if is_of(kind, value) => arguments.insert(name, value),
                None if !kind.ends_with('!') => None,
                _ => return Err(format!("{variable} is not of the type {kind}")),
            };
        }
        if let Some(variable) = unused.keys().next() {
            return Err(format!("{variable} is never used"));
        }
        let field = selection.split(['(', '{']).next().unwrap_or_default().trim();
        Ok(Self { is_mutation: head.trim_start().starts_with("mutation"), field, arguments })
    }

    pub fn text(&self, name: &str) -> Option<&'a str> {
        self.arguments.get(name)?.as_str()
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        self.arguments.get(name)?.as_u64().map(|number| number as usize)
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.arguments.get(name).is_some_and(|value| **value == true)
    }
}

/// Every `name: value` between parentheses.
fn pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let lists = text.split('(').skip(1).filter_map(|rest| rest.split(')').next());
    let pairs = lists.flat_map(|list| list.split(',')).filter_map(|pair| pair.split_once(':'));
    pairs.map(|(name, value)| (name.trim(), value.trim()))
}

fn is_of(kind: &str, value: &Value) -> bool {
    match kind.trim_end_matches('!') {
        "ID" | "String" => value.is_string(),
        "JSON" => {
            value.as_str().is_some_and(|text| serde_json::from_str::<Value>(text).is_ok_and(|json| json.is_object()))
        }
        "Int" => value.as_i64().is_some_and(|number| i32::try_from(number).is_ok()),
        "Boolean" => value.is_boolean(),
        _ => false,
    }
}
