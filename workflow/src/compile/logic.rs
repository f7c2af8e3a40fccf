//! Start, End, and the nodes that steer a row: conditions, loops and state.

use std::{collections::HashSet, sync::Arc};

use rowcall_core::one_line;
use rowcall_expressions::javascript;
use serde_json::{Value, json};

use crate::{
    Kind,
    draft::check_name,
    edges::{BODY, Port},
    limits,
    references::Binder,
    settings::{self, Condition, End, SetState},
    state,
    step::{Loop, Op, Script},
    template::{Shape, without_braces},
};

impl Binder<'_> {
    /// Of a form or an End.
    fn check_fields(&mut self, key: &str) -> Vec<String> {
        let (fields, mut seen) = (self.context.offers[self.node].clone().unwrap_or_default(), HashSet::new());
        for field in &fields {
            self.require(!field.is_empty(), key, "a field needs a name");
            self.require(seen.insert(field), key, format!("there are two fields named `{}`", one_line(field)));
        }
        fields
    }

    pub(super) fn start(&mut self) -> Op {
        self.check_fields("input");
        Op::Start
    }

    pub(super) fn end(&mut self, end: &End) -> Op {
        let (fields, place) = (self.check_fields("output"), self.written.place.at("output"));
        self.require(!fields.is_empty(), "output", "`output` has no fields");
        let shapes = match &end.output {
            Some(Value::Object(fields)) => fields.iter().map(|(key, field)| self.shape(field, place.at(key))).collect(),
            Some(one) => vec![self.shape(one, place)],
            None => vec![Shape::Path(self.path("input", place))],
        };
        Op::End(Shape::Map(fields.into_iter().zip(shapes).collect()))
    }

    pub(super) fn condition(&mut self, condition: &Condition) -> Op {
        self.require(!condition.cases.is_empty(), "cases", "a condition needs at least one case");
        let (handles, mut cases) = (&self.written.handles, Vec::new());
        for (at, (case, name)) in condition.cases.iter().zip(handles).enumerate() {
            let place = self.written.place.at("cases").at(at);
            let spot = self.written.spot(place.at("name"));
            if let Err(fault) = check_name(&case.name) {
                self.faults.add(spot, fault);
            } else if name == "else" || handles[..at].contains(name) {
                self.faults.add(spot, format!("there is a handle `{name}` already: give this case another name"));
            }
            cases.extend(self.test(case.when.text(), place.at("when")));
        }
        Op::Condition { cases, outputs: handles.iter().map(|name| Arc::new(json!({"case": name}))).collect() }
    }

    pub(super) fn repeat(&mut self, settings: &settings::Loop) -> Op {
        let (graph, node, name) = (self.context.graph, self.node, &self.written.name);
        let body = graph.nodes[node].body.clone();
        if self.context.target.is_some_and(|target| body.contains(&target)) {
            return Op::Loop(Loop { exit_when: None, max_iterations: 1, end: body.end, next: Vec::new() });
        }
        let message = format!("max_iterations must be from 1 to {}", limits::ITERATIONS);
        self.require((1..=limits::ITERATIONS).contains(&settings.max_iterations), "max_iterations", message);
        let (next, spot) = (self.context.links(node, |port| port == Port::Next), self.written.spot(self.written.place));
        if !graph.nodes.iter().flat_map(|other| &other.incoming).any(|edge| edge.from == node && edge.handle == BODY) {
            self.faults.gap(spot, format!("the loop has no body: add an edge from `{name}.body`"));
        } else if next.is_empty() {
            self.faults.gap(spot, format!("the loop's body has no end: add an edge to `{name}.next`"));
        }
        self.upstream = graph.upstream_at_end(node);
        let place = self.written.place.at("exit_when");
        let exit_when = settings.exit_when.as_ref().and_then(|code| self.test(code.text(), place));
        Op::Loop(Loop { exit_when, max_iterations: settings.max_iterations, end: body.end, next })
    }

    pub(super) fn set_state(&mut self, settings: &SetState) -> (Kind, Op) {
        let (place, has_set) = (self.written.place, settings.set.as_ref().is_some_and(|set| !set.is_empty()));
        let has_from = settings.from.is_some();
        self.require(has_from || has_set, "set", "it sets nothing: give `set` or `from`");
        self.require(has_from || settings.key.is_none(), "key", "`key` goes with `from`");
        self.require(has_from || settings.value.is_none(), "value", "`value` goes with `from`");
        let value = settings.from.as_ref().map(|from| self.path(without_braces(from), place.at("from")));
        let mut set = Vec::new();
        if let Some(key) = state::key_of_from(self.written) {
            match (state::check_key(&key), &settings.key) {
                (Err(fault), Some(_)) => self.faults.add(self.written.at("key"), fault),
                (Err(fault), None) => self.faults.add(self.written.at("from"), format!("{fault}. Give a `key`")),
                (Ok(()), _) => {}
            }
            match value {
                Some(from) if !has_set && settings.value.is_none() => return (Kind::Inside, Op::Copy { key, from }),
                _ => set.push((
                    key,
                    settings.value.as_ref().map_or("value".to_owned(), |code| code.text()),
                    place.at("value"),
                )),
            }
        }
        for (key, code) in settings.set.iter().flatten() {
            let place = place.at("set").at(key);
            if let Err(fault) = state::check_key(key) {
                self.faults.add(self.written.spot(place), fault);
            } else if set.iter().any(|(other, ..)| other == key) {
                self.faults.add(self.written.spot(place), format!("`from` sets `{key}` too"));
            }
            set.push((key.clone(), code.text(), place));
        }
        let mut globals = Vec::new();
        for (key, code, place) in &set {
            let checked = match without_braces(code) {
                path if path != code => Err(format!("write `{}` with no braces", one_line(path))),
                _ => javascript::check(code),
            };
            match checked {
                Ok(()) => self.script(code, place, &mut globals),
                Err(fault) => {
                    self.faults
                        .add(self.written.spot(place), one_line(&format!("the JavaScript for `{key}`: {fault}")));
                }
            }
        }
        let set = set.into_iter().map(|(key, code, _)| (key, code)).collect();
        (Kind::SetState, Op::Script(Script { set, value, state: self.state_read(), globals }))
    }
}
