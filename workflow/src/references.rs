//! Binds the names in one node's templates and expressions, and notes what the node uses.

use std::collections::HashSet;

use fixedbitset::FixedBitSet;
use rowcall_core::{
    one_line,
    template::{Piece, parse},
};
use rowcall_expressions::cel::Expression;
use serde_json::Value;

use crate::{
    catalog::Role,
    compile::Context,
    draft::{START, Written},
    fault::{Faults, Spot},
    script::{self, Mention},
    step::{Test, Uses},
    template::{Key, Part, Path, Root, Shape, Text, split_path, without_braces},
    yaml::Place,
};

/// JavaScript's own, and those that a set_state node adds. A node of such a name may be what is not meant.
const SCRIPT_GLOBALS: [&str; 9] = ["value", "nodes", "Math", "JSON", "Date", "Object", "Array", "Number", "String"];

pub(crate) struct Binder<'a> {
    pub context: &'a Context<'a>,
    pub node: usize,
    pub written: &'a Written<'a>,
    pub upstream: FixedBitSet,
    pub uses: Uses,
    pub faults: &'a mut Faults,
}

/// What becomes of a name that starts with no node, `state` or `userMessage`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Others {
    Fault,
    Column,
    Text,
}

impl<'a> Binder<'a> {
    /// Where `needle` stands in the value at `place`.
    pub fn spot(&self, place: &Place, needle: &str) -> Spot<'a> {
        let spot = self.written.spot(place);
        place.find(&self.context.draft.lines, needle).map_or(spot, |(line, column, _)| Spot { line, column, ..spot })
    }

    fn root(&mut self, head: &str, field: Option<&str>) -> Result<Root, String> {
        let Context { draft, graph, state, offers, .. } = self.context;
        match (head, field) {
            // The check has failed already.
            _ if self.faults.is_full() => {}
            ("state", _) => self.read(field.map(|key| state.find(draft, key)).transpose()?),
            ("input", _) => {
                let vertex = &graph.nodes[self.node];
                if vertex.incoming.is_empty() && (vertex.is_source || self.context.target.is_some()) {
                    return Err("no edge leads to this node, so it has no input".to_owned());
                }
                self.uses.input = true;
                return Ok(Root::Input);
            }
            ("userMessage", _) => {
                let start = graph.start().ok_or("there is no Start to give it")?;
                if offers[start].as_ref().is_some_and(|outputs| !outputs.iter().any(|output| output == head)) {
                    return Err("only a Start with `input: chat` gives it".to_owned());
                }
                self.uses.nodes.push(start);
                return Ok(Root::UserMessage);
            }
            _ => {
                let written = &draft.nodes[draft.find(head).map_err(|fault| self.offerer(head).unwrap_or(fault))?];
                let node = graph.places[written.index].filter(|&node| self.sees(node));
                let node = node.ok_or_else(|| self.not_upstream(written))?;
                if let Some((field, outputs)) = field.zip(offers[node].as_ref())
                    && !outputs.iter().any(|output| output == field)
                {
                    let hint = draft.suggest(field, "outputs", outputs.iter().map(String::as_str));
                    return Err(format!("`{head}` has no output `{}`.{hint}", one_line(field)));
                }
                self.uses.nodes.push(node);
                return Ok(Root::Node(node));
            }
        }
        Ok(Root::State)
    }

    fn sees(&self, node: usize) -> bool {
        self.upstream.contains(node) || self.context.graph.start() == Some(node)
    }

    /// For a name that was written without its node.
    fn offerer(&self, name: &str) -> Option<String> {
        let Context { graph, state, offers, .. } = self.context;
        let has = |node: &usize| self.sees(*node) && offers[*node].iter().flatten().any(|output| output == name);
        let node = || (0..graph.nodes.len()).rev().find(has).map(|node| graph.nodes[node].written.name.as_str());
        let owner = state.types.contains_key(name).then_some("state").or_else(node)?;
        Some(format!("there is no node `{name}`. Did you mean `{owner}.{name}`?"))
    }

    fn not_upstream(&self, other: &Written<'_>) -> String {
        let graph = self.context.graph;
        let shares_loop = |other| graph.loops(other).any(|outer| graph.nodes[outer].body.contains(&self.node));
        let hint = if graph.places[other.index].is_some_and(shares_loop) {
            ". Only `state` carries over between rounds"
        } else {
            ""
        };
        format!("`{}` is not upstream: no edges lead from it to this node{hint}", other.name)
    }

    pub fn path(&mut self, name: &str, place: &Place) -> Path {
        let bound = split_path(name).and_then(|(head, keys)| {
            let field = keys.first().map(|key| match key {
                Key::Name(name) => name.clone(),
                Key::Index(index) => format!("[{index}]"),
            });
            Ok(Path { root: self.root(&head, field.as_deref())?, keys })
        });
        bound.unwrap_or_else(|fault| {
            self.faults.gap(self.spot(place, name), format!("{{{{{}}}}}: {fault}", one_line(name)));
            Path::of(Root::State)
        })
    }

    /// A name with no dot is not taken for a path: `state` and `dataset` are common names of columns.
    fn is_path(&self, name: &str) -> bool {
        let is_root = |head: &str| head == "state" || self.context.draft.get(head).is_some();
        name == "userMessage" || split_path(name).is_ok_and(|(head, keys)| !keys.is_empty() && is_root(&head))
    }

    pub fn text(&mut self, source: &str, place: &Place, others: Others) -> Text {
        let part = |piece| match piece {
            Piece::Text(text) => Part::Text(text.to_owned()),
            Piece::Name(name) if others == Others::Fault || self.is_path(name) => Part::Path(self.path(name, place)),
            Piece::Name(name) if others == Others::Column => Part::Column(name.to_owned()),
            Piece::Name(name) => {
                let inside = name.as_ptr().addr() - source.as_ptr().addr();
                let (before, after) = (&source[..inside], &source[inside + name.len()..]);
                let (left, right) =
                    (&before[before.trim_end().len()..], &after[..after.len() - after.trim_start().len()]);
                Part::Text(["{{", left, name, right, "}}"].concat())
            }
        };
        Text(parse(source).into_iter().map(part).collect())
    }

    pub fn shape(&mut self, value: &Value, place: &Place) -> Shape {
        match value {
            Value::String(text) if without_braces(text) != text => Shape::Path(self.path(without_braces(text), place)),
            Value::String(text) => Shape::Text(self.text(text, place, Others::Fault)),
            Value::Array(items) => {
                Shape::List(items.iter().enumerate().map(|(at, item)| self.shape(item, place.at(at))).collect())
            }
            Value::Object(fields) => {
                Shape::Map(fields.iter().map(|(key, field)| (key.clone(), self.shape(field, place.at(key)))).collect())
            }
            fixed => Shape::Fixed(fixed.clone()),
        }
    }

    pub fn test(&mut self, source: String, place: &Place) -> Option<Test> {
        let expression = Expression::parse(&source).map_err(|fault| {
            let before: String = source.chars().take(fault.column.saturating_sub(1)).collect();
            let mut spot = self.written.spot(place);
            if let Some((line, column, _)) = place.find(&self.context.draft.lines, &source) {
                (spot.line, spot.column) = (line, column + before.chars().count());
            }
            let marked = one_line(&format!("{before}⟨here⟩{}", &source[before.len()..]));
            self.faults.add(spot, format!("column {} of the expression: {}: {marked}", fault.column, fault.message));
        });
        let (expression, mut variables) = (expression.ok()?, Vec::new());
        for (place_in_source, path) in expression.paths().iter().enumerate() {
            let Some(head) = path.first() else { continue };
            // No row may ever take that side of a `? :`, so a missing output is left to fail the rows that do.
            let is_spared = place_in_source > 0 && head != "state" && source.contains(" ? ");
            match self.root(head, path.get(1).map(String::as_str).filter(|_| !is_spared)) {
                Ok(root) if variables.iter().all(|(name, _)| name != head) => variables.push((head.clone(), root)),
                Ok(_) => {}
                Err(fault) => {
                    self.faults.gap(self.spot(place, head), format!("`{}`: {fault}", one_line(&path.join("."))))
                }
            }
        }
        Some(Test { source, expression, variables })
    }

    /// Notes what JavaScript or Python reads of the state and the input.
    pub fn note_reads(&mut self, code: &str) {
        let keys = &self.context.state.types;
        for Mention { name, field, .. } in script::mentions(code) {
            self.uses.input |= name == "input";
            if name == "state" {
                self.read(field.and_then(|key| keys.get_index_of(key)));
            }
        }
    }

    /// `None` is every key.
    fn read(&mut self, key: Option<usize>) {
        self.uses.reads.grow(self.context.state.types.len());
        match key {
            Some(key) => self.uses.reads.insert(key),
            None => self.uses.reads.insert_range(..),
        }
    }

    /// Adds the nodes that JavaScript names to `globals`, and checks what is surely a path.
    pub fn script(&mut self, code: &str, place: &Place, globals: &mut Vec<(String, Root)>) {
        self.note_reads(code);
        let mentions: Vec<_> = script::mentions(code).into_iter().filter(|mention| !mention.is_quoted).collect();
        // A variable of the script's own stands somewhere with no field after it.
        let bare: HashSet<_> =
            mentions.iter().filter(|mention| mention.field.is_none()).map(|mention| mention.name).collect();
        for &Mention { name, field, .. } in &mentions {
            let is_root =
                name == "state" || (self.context.draft.get(name).is_some() && !SCRIPT_GLOBALS.contains(&name));
            if is_root
                && !bare.contains(name)
                && let Err(fault) = self.root(name, field)
            {
                self.faults.gap(self.spot(place, name), format!("`{name}.{}`: {fault}", field.unwrap_or_default()));
            }
        }
        let nodes = self.context.graph.nodes.iter().filter(|vertex| !vertex.written.is(Role::End));
        for name in nodes.map(|vertex| vertex.written.name.as_str()).chain([START, "userMessage"]) {
            if script::occurs(name, code)
                && globals.iter().all(|(known, _)| known != name)
                && let Ok(root) = self.root(name, None)
            {
                globals.push((name.to_owned(), root));
            }
        }
    }
}
