//! A file's nodes as they are written. A faulty node stays, so that what refers to it gets no fault of its own.

use std::{cell::Cell, collections::HashMap};

use rowcall_core::{names, one_line};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use serde_path_to_error::Segment;

use crate::{
    catalog::{self, Role},
    fault::{Faults, Spot, Stops},
    limits,
    settings::{Common, File, Settings},
    yaml::Place,
};

const RESERVED: [&str; 3] = ["state", "input", "userMessage"];
pub(crate) const START: &str = "START";

pub(crate) struct Draft<'a> {
    pub lines: Vec<&'a str>,
    pub place: &'a Place,
    pub file: File,
    pub nodes: Vec<Written<'a>>,
    by_name: HashMap<String, usize>,
    hints: Cell<usize>,
}

pub(crate) struct Written<'a> {
    /// Its place among the file's nodes.
    pub index: usize,
    pub name: String,
    pub place: &'a Place,
    pub value: Value,
    /// `None` if `type` is faulty.
    pub role: Option<Role>,
    pub handles: Vec<String>,
    /// `None` if any setting is.
    pub settings: Option<Settings>,
}

impl<'a> Draft<'a> {
    pub fn read(text: &'a str, file: Map<String, Value>, place: &'a Place, faults: &mut Faults) -> Self {
        let mut value = Value::Object(file);
        let mut reader = Reader { spot: place.spot(Stops::Everything), place, faults };
        reader.check_keys(&value, &catalog::FILE);
        let mut file: File = reader.part(&mut value).unwrap_or_default();
        let (mut nodes, mut by_name) = (Vec::new(), HashMap::new());
        for (key, value) in file.nodes.take().unwrap_or_default() {
            let (name, place) = (names::tidy(&key), place.at("nodes").at(&key));
            if by_name.contains_key(&name) {
                faults.add(place.spot(Stops::Everything), format!("there are two nodes named `{}`", one_line(&name)));
            } else {
                by_name.insert(name.clone(), nodes.len());
                nodes.push(Written::read(nodes.len(), name, value, place, faults));
            }
        }
        if let Some(start) = nodes.iter().position(|node| node.is(Role::Start)) {
            by_name.entry(START.to_owned()).or_insert(start);
        }
        Self {
            lines: crate::yaml::without_bom(text).lines().collect(),
            place,
            file,
            nodes,
            by_name,
            hints: Cell::new(0),
        }
    }

    pub fn find(&self, name: &str) -> Result<usize, String> {
        self.get(name).ok_or_else(|| {
            let known = self.nodes.iter().map(|node| node.name.as_str());
            format!("there is no node `{}`.{}", one_line(name), self.suggest(name, "nodes", known))
        })
    }

    pub fn suggest<'k>(&self, unknown: &str, what: &str, known: impl Iterator<Item = &'k str> + Clone) -> String {
        let given = self.hints.replace(self.hints.get() + 1);
        if given < limits::HINTS { names::suggest(unknown, what, known) } else { String::new() }
    }

    pub fn get(&self, name: &str) -> Option<usize> {
        self.by_name.get(&names::tidy(name)).copied()
    }
}

impl<'a> Written<'a> {
    fn read(index: usize, name: String, value: Value, place: &'a Place, faults: &mut Faults) -> Self {
        let role = value["type"].as_str().and_then(Role::named);
        let handles = role.map(|role| handles(role, &value)).unwrap_or_default();
        let mut node = Self { index, name, place, value, role, handles, settings: None };
        let spot = node.spot(place);
        if RESERVED.contains(&&*node.name) || (node.name == START && !node.is(Role::Start)) {
            faults.add(spot, format!("`{}` has a meaning of its own in templates: choose another name", node.name));
        } else if let Err(fault) = check_name(&node.name) {
            faults.add(spot, fault);
        }
        let Some(role) = role else {
            let known = catalog::type_names();
            let message = match node.value["type"].as_str() {
                Some(name) => format!("there is no type `{}`.{}", one_line(name), names::suggest(name, "types", known)),
                None => format!("a node is a mapping with a `type`: {}", known.collect::<Vec<_>>().join(", ")),
            };
            faults.add(node.at("type"), message);
            return node;
        };
        let mut reader = Reader { spot, place, faults };
        reader.check_keys(&node.value, &role.about().schema);
        node.settings = reader.settings(role, &node.value);
        node
    }

    pub fn is(&self, role: Role) -> bool {
        self.role == Some(role)
    }

    pub fn spot(&self, place: &Place) -> Spot<'_> {
        Spot { node: Some(&self.name), ..place.spot(Stops::Node(self.index)) }
    }

    pub fn at(&self, key: &str) -> Spot<'_> {
        self.spot(self.place.at(key))
    }

    pub fn dataset_ports(&self) -> Vec<String> {
        match (self.role, self.value["ports"].as_array()) {
            (Some(Role::Agent), Some(ports)) => ports.iter().filter_map(Value::as_str).map(names::tidy).collect(),
            (Some(Role::Agent | Role::Python), _) => vec!["dataset".to_owned()],
            _ => Vec::new(),
        }
    }

    /// Whether it takes its input as its arguments.
    pub fn is_unbound_tool(&self) -> bool {
        self.is(Role::Tool) && self.value["arguments"].is_null()
    }

    /// Its name and settings, less what changes nothing. Order counts within a setting, as in an End's fields.
    pub fn canonical(&self) -> Value {
        let mut settings = self.value.as_object().cloned().unwrap_or_default();
        settings.retain(|key, value| key != "position" && key != "description" && !value.is_null());
        settings.sort_keys();
        Value::Array(vec![self.name.as_str().into(), settings.into()])
    }
}

fn handles(role: Role, node: &Value) -> Vec<String> {
    let cases = node["cases"].as_array().filter(|_| role == Role::Condition);
    let cases = cases.into_iter().flatten().map(|case| case["name"].as_str().unwrap_or_default());
    cases.chain(role.about().handles.iter().copied()).map(names::tidy).collect()
}

/// For a node, a case or a port: edges and paths must be able to name it.
pub(crate) fn check_name(name: &str) -> Result<(), String> {
    let is_odd = |c: char| c.is_control() || ".{}[]\"".contains(c);
    if name.is_empty() || name.chars().count() > limits::NAME_CHARS || name.contains(is_odd) || name.contains("->") {
        let (name, most) = (one_line(name), limits::NAME_CHARS);
        return Err(format!("`{name}` cannot be a name: use 1 to {most} characters, and none of . -> {{ }} [ ] \""));
    }
    Ok(())
}

struct Reader<'a> {
    spot: Spot<'a>,
    place: &'a Place,
    faults: &'a mut Faults,
}

impl Reader<'_> {
    fn add(&mut self, place: &Place, message: String) {
        self.faults.add(Spot { line: place.line, column: place.column, ..self.spot }, message);
    }

    fn check_keys(&mut self, value: &Value, schema: &Value) {
        let known = schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
        for key in value.as_object().into_iter().flat_map(Map::keys) {
            if schema["properties"].get(key).is_none() && !self.faults.is_full() {
                let message = format!("unknown key `{}`.{}", one_line(key), names::suggest(key, "keys", known.clone()));
                self.add(self.place.at(key), message);
            }
        }
    }

    /// Reports each faulty key and removes it from `value`, and gives what the others make.
    fn part<T: DeserializeOwned>(&mut self, value: &mut Value) -> Option<T> {
        let mut has_removed = false;
        loop {
            let error = match serde_path_to_error::deserialize(&*value) {
                Ok(part) => return Some(part),
                Err(error) => error,
            };
            let Some(Segment::Map { key }) = error.path().iter().next() else {
                if !has_removed {
                    self.add(self.place, error.inner().to_string().replace("missing field", "it needs the key"));
                }
                return None;
            };
            let place = error.path().iter().fold(self.place, |place, segment| match segment {
                Segment::Seq { index } => place.at(index),
                named => place.at(named),
            });
            self.add(place, one_line(&format!("`{}`: {}", error.path(), error.inner())));
            value.as_object_mut()?.shift_remove(key)?;
            has_removed = true;
        }
    }

    fn settings(&mut self, role: Role, written: &Value) -> Option<Settings> {
        let value = &mut written.clone();
        self.part::<Common>(value);
        let settings = match role {
            Role::Start => Settings::Start(self.part(value)?),
            Role::End => Settings::End(self.part(value)?),
            Role::Llm => Settings::Llm(Box::new((self.part(value)?, self.part(value)?))),
            Role::Transform => Settings::Transform(Box::new((self.part(value)?, self.part(value)?))),
            Role::Agent => Settings::Agent(Box::new((self.part(value)?, self.part(value)?, self.part(value)?))),
            Role::Tool => Settings::Tool(self.part(value)?),
            Role::Rag => Settings::Rag(self.part(value)?),
            Role::SetState => Settings::SetState(self.part(value)?),
            Role::Condition => Settings::Condition(self.part(value)?),
            Role::Loop => Settings::Loop(self.part(value)?),
            Role::ToolList => Settings::ToolList(self.part(value)?),
            Role::Dataset => Settings::Dataset(self.part(value)?),
            Role::Document => Settings::Document(self.part(value)?),
            Role::Python => Settings::Python(self.part(value)?),
            Role::TextOutput => Settings::TextOutput,
        };
        (value == written).then_some(settings)
    }
}
