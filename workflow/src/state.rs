//! The keys of a row's state: those that the file declares, and those that its nodes set.

use indexmap::IndexMap;
use rowcall_core::one_line;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{
    catalog::Role,
    draft::{Draft, Written},
    fault::{Faults, Stops},
    limits,
    settings::StateKey,
    template::{self, Key},
    values::Type,
};

#[derive(Default)]
pub(crate) struct State {
    pub types: IndexMap<String, Type>,
    pub defaults: Map<String, Value>,
}

impl State {
    pub fn read(draft: &Draft<'_>, faults: &mut Faults) -> Self {
        let mut state = Self::default();
        for (key, written) in draft.file.state.iter().flatten() {
            let (kind, default) = declared(key, written).unwrap_or_else(|fault| {
                faults.add(draft.place.at("state").at(key).spot(Stops::Everything), fault);
                (Type::Any, Value::Null)
            });
            state.types.insert(key.clone(), kind);
            state.defaults.insert(key.clone(), default);
        }
        for key in draft.nodes.iter().flat_map(keys_set) {
            state.types.entry(key.clone()).or_default();
            state.defaults.entry(key).or_insert(Value::Null);
        }
        if state.types.len() > limits::STATE_KEYS {
            let message = format!("the state has at most {} keys", limits::STATE_KEYS);
            faults.add(draft.place.at("state").spot(Stops::Everything), message);
        }
        // So that `{{state}}` does not depend on the file's layout.
        state.defaults.sort_keys();
        state
    }

    pub fn find(&self, draft: &Draft<'_>, key: &str) -> Result<usize, String> {
        self.types.get_index_of(key).ok_or_else(|| {
            let hint = draft.suggest(key, "keys", self.types.keys().map(String::as_str));
            format!("the state has no key `{}`: it is not under `state`, and no node sets it.{hint}", one_line(key))
        })
    }
}

fn declared(key: &str, written: &Value) -> Result<(Type, Value), String> {
    check_key(key)?;
    let written =
        Option::<StateKey>::deserialize(written).map_err(|error| one_line(&format!("`state.{key}`: {error}")))?;
    let (kind, default) =
        written.map(|written| (written.r#type.unwrap_or_default(), written.default)).unwrap_or_default();
    let default = kind.admit(default.unwrap_or_else(|| kind.default_value()));
    Ok((kind, default.map_err(|fault| format!("the default of `state.{key}` {fault}"))?))
}

pub(crate) fn check_key(key: &str) -> Result<(), String> {
    let is_plain = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_plain || !key.starts_with(|c: char| !c.is_ascii_digit()) || key.len() > limits::NAME_CHARS {
        return Err(format!(
            "`{}` cannot be a state key: use up to {} English letters, digits and `_`, with no digit first",
            one_line(key),
            limits::NAME_CHARS
        ));
    }
    Ok(())
}

/// The key that a set_state node's `from` is stored under.
pub(crate) fn key_of_from(node: &Written<'_>) -> Option<String> {
    let from = node.value["from"].as_str()?;
    node.value["key"].as_str().map(str::to_owned).or_else(|| {
        let (head, keys) = template::split_path(template::without_braces(from)).ok()?;
        let last = keys.into_iter().rev().find_map(|key| if let Key::Name(name) = key { Some(name) } else { None });
        Some(last.unwrap_or(head))
    })
}

/// Also those of a node that is faulty in other ways.
pub(crate) fn keys_set(node: &Written<'_>) -> Vec<String> {
    if !node.is(Role::SetState) {
        return Vec::new();
    }
    key_of_from(node)
        .into_iter()
        .chain(node.value["set"].as_object().into_iter().flat_map(Map::keys).cloned())
        .collect()
}
