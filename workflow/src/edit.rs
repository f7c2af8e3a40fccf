//! Changing a canvas, which is a workflow's text, one node or edge at a time. An empty text is an empty canvas.
//!
//! A canvas may be incomplete, but an edit is refused if it adds a fault that no further edit could mend. An edit
//! that has been made already gives the text back as it is. Any other writes it anew, without its comments.

use std::path::PathBuf;

use rowcall_core::{names, one_line};
use serde_json::{Map, Value, json};

use crate::{Workflow, catalog::Role, draft::Draft, edges, fault::Faults, part, workflow::canonical, yaml};

pub fn create_node(text: &str, name: &str, node: Value) -> Result<String, String> {
    edit(text, |file| {
        let nodes = nodes(file)?;
        match find(nodes, name) {
            Ok(existing) if *existing == node => {}
            Ok(_) => {
                return Err(format!("there is a node `{}` already: update it, or choose another name", one_line(name)));
            }
            Err(_) => drop(nodes.insert(names::tidy(name), node)),
        }
        Ok(())
    })
}

/// Each key of `changes` replaces the node's own. A null removes it.
pub fn update_node(text: &str, name: &str, changes: Value) -> Result<String, String> {
    edit(text, |file| {
        let Value::Object(changes) = changes else {
            return Err("the changes are a mapping of keys to values".to_owned());
        };
        let node = find(nodes(file)?, name)?.as_object_mut().ok_or("that node is no mapping")?;
        for (key, value) in changes {
            if value.is_null() {
                node.shift_remove(&key);
            } else {
                node.insert(key, value);
            }
        }
        Ok(())
    })
}

/// `from` is a node or `node.handle`, and `to` is a node or `node.port`.
pub fn create_edge(text: &str, from: &str, to: &str) -> Result<String, String> {
    edit(text, |file| {
        let edge = format!("{} -> {}", names::tidy(from), names::tidy(to));
        let (ends, all) =
            (edges::split(&edge), section(file, "edges", json!([])).as_array_mut().ok_or("`edges` is no list")?);
        if ends.is_none() || !all.iter().any(|other| other.as_str().and_then(edges::split) == ends) {
            all.push(edge.into());
        }
        Ok(())
    })
}

/// `{nodes: {name: settings}, edges: [...]}`.
pub fn outline(text: &str) -> Result<Value, String> {
    let (mut file, _) = yaml::read(text).map_err(|fault| fault.to_string())?;
    let nodes: Value = nodes(&mut file)?.iter().map(|(name, node)| (names::tidy(name), node.clone())).collect();
    Ok(json!({"nodes": nodes, "edges": section(&mut file, "edges", json!([]))}))
}

/// What the file calls itself, whatever faults it has.
pub fn name(text: &str) -> Option<String> {
    Some(yaml::read(text).ok()?.0.get("name")?.as_str()?.to_owned())
}

/// A text that changes only if the node's result may: with it, what is upstream of it, their edges, or `state`.
pub fn lineage(text: &str, node: &str) -> Option<String> {
    with_draft(text, |draft| {
        let (edges, _) = edges::read(draft, &mut Faults::default());
        let target = draft.get(node)?;
        let kept = part::lineage(draft, &edges, target);
        let mut lineage = canonical(draft, &edges, (0..kept.len()).filter(|&node| kept[node]).collect());
        lineage["node"] = draft.nodes[target].name.as_str().into();
        Some(lineage.to_string())
    })?
}

/// The dataset and document nodes that name a file or a stored dataset, each with that path or id.
pub fn files(text: &str) -> Vec<(String, Option<PathBuf>, Option<String>)> {
    let listed = with_draft(text, |draft| {
        let nodes = draft.nodes.iter().filter(|node| node.is(Role::Dataset) || node.is(Role::Document));
        let named = nodes.map(|node| (node, node.value["file"].as_str(), node.value["dataset"].as_str()));
        let named = named.filter(|(_, file, id)| file.or(*id).is_some());
        named.map(|(node, file, id)| (node.name.clone(), file.map(PathBuf::from), id.map(str::to_owned))).collect()
    });
    listed.unwrap_or_default()
}

fn with_draft<T>(text: &str, read: impl FnOnce(&Draft<'_>) -> T) -> Option<T> {
    let (file, place) = yaml::read(text).ok()?;
    Some(read(&Draft::read(text, file, &place, &mut Faults::default())))
}

fn section<'a>(file: &'a mut Map<String, Value>, key: &str, empty: Value) -> &'a mut Value {
    let section = file.entry(key).or_insert(Value::Null);
    if section.is_null() {
        *section = empty;
    }
    section
}

fn nodes(file: &mut Map<String, Value>) -> Result<&mut Map<String, Value>, String> {
    section(file, "nodes", json!({})).as_object_mut().ok_or_else(|| "`nodes` is no mapping".to_owned())
}

fn find<'a>(nodes: &'a mut Map<String, Value>, name: &str) -> Result<&'a mut Value, String> {
    let (name, hint) = (names::tidy(name), names::suggest(name, "nodes", nodes.keys().map(String::as_str)));
    let found = nodes.iter_mut().find(|(key, _)| names::tidy(key) == name);
    found.map(|(_, node)| node).ok_or_else(|| format!("there is no node `{}`.{hint}", one_line(&name)))
}

fn edit(text: &str, change: impl FnOnce(&mut Map<String, Value>) -> Result<(), String>) -> Result<String, String> {
    let (before, _) = yaml::read(text).map_err(|fault| fault.to_string())?;
    let mut file = before.clone();
    change(&mut file)?;
    // Compared as text, since the order of keys counts.
    if serde_json::to_string(&file).ok() == serde_json::to_string(&before).ok() {
        return Ok(text.to_owned());
    }
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX, compact_list_indent: false };
    let edited = serde_saphyr::to_string_with_options(&file, options).map_err(|error| error.to_string())?;
    let old = lasting_faults(text)?;
    // What is said after a full stop is a hint, which any new node changes.
    let gist = |fault: &str| fault.split(". ").next().map(str::to_owned);
    let mut new = lasting_faults(&edited)?;
    new.retain(|fault| !old.iter().any(|old| gist(old) == gist(fault)));
    if new.is_empty() { Ok(edited) } else { Err(new.join("\n")) }
}

/// With no lines, which whoever edits by name does not see.
fn lasting_faults(text: &str) -> Result<Vec<String>, String> {
    let (_, faults, _) = Workflow::check(text, None).map_err(|fault| fault.message)?;
    let named =
        |fault: crate::Fault| fault.node.map(|node| format!("node `{node}`: ")).unwrap_or_default() + &fault.message;
    Ok(faults.without_gaps().into_iter().map(named).collect())
}
