//! A column's shape in terms of Parquet's levels. Only leaves are stored. Each entry of a leaf has a definition
//! level, which counts the optional and repeated fields above it that are present, and a repetition level, which
//! tells the list that the entry continues.

use std::ops::Range;

use parquet::{
    basic::{ConvertedType, Repetition},
    schema::types::{Type, TypePtr},
};

use super::{Kind, MAX_DEPTH, schema};
use crate::error::Cause;

pub struct Node {
    /// Below this definition level, the value is null.
    pub defined: i16,
    pub leaves: Range<usize>,
    pub shape: Shape,
}

pub enum Shape {
    Leaf(Kind),
    Struct(Vec<(String, Node)>),
    /// A list, or with a `key` a map. At the level `defined` it is empty.
    Repeated {
        key: Option<Box<Node>>,
        item: Box<Node>,
        repeat: i16,
    },
}

#[derive(Clone, Copy, Default)]
struct Levels {
    defined: i16,
    repeat: i16,
    depth: usize,
}

impl Levels {
    fn in_list(self) -> Self {
        Self { defined: self.defined + 1, repeat: self.repeat + 1, ..self }
    }
}

impl Node {
    pub fn columns(fields: &[TypePtr]) -> Result<Vec<Self>, Cause> {
        let mut builder = Builder { leaves: 0 };
        fields.iter().map(|field| builder.field(field, Levels::default())).collect()
    }

    pub fn kind(&self) -> Kind {
        match &self.shape {
            Shape::Leaf(kind) => kind.clone(),
            Shape::Struct(fields) => {
                Kind::Struct(fields.iter().map(|(name, node)| (name.clone(), node.kind())).collect())
            }
            Shape::Repeated { key: None, item, .. } => Kind::List(Box::new(item.kind())),
            Shape::Repeated { key: Some(key), item, .. } => Kind::Map(Box::new([key.kind(), item.kind()])),
        }
    }
}

struct Builder {
    leaves: usize,
}

impl Builder {
    fn field(&mut self, field: &Type, levels: Levels) -> Result<Node, Cause> {
        match field.get_basic_info().repetition() {
            Repetition::REQUIRED => self.value(field, levels),
            Repetition::OPTIONAL => self.value(field, Levels { defined: levels.defined + 1, ..levels }),
            Repetition::REPEATED => {
                let item = Box::new(self.value(field, levels.in_list())?);
                let (leaves, repeat) = (item.leaves.clone(), levels.repeat + 1);
                Ok(Node { defined: levels.defined, leaves, shape: Shape::Repeated { key: None, item, repeat } })
            }
        }
    }

    /// `levels` has counted the field's own repetition.
    fn value(&mut self, field: &Type, levels: Levels) -> Result<Node, Cause> {
        if levels.depth > MAX_DEPTH {
            return Err(Cause::TooDeep(MAX_DEPTH));
        }
        let first = self.leaves;
        let shape = if field.is_primitive() {
            self.leaves += 1;
            Shape::Leaf(schema::kind_of(field))
        } else {
            self.group(field, Levels { depth: levels.depth + 1, ..levels })?
        };
        Ok(Node { defined: levels.defined, leaves: first..self.leaves, shape })
    }

    fn group(&mut self, group: &Type, levels: Levels) -> Result<Shape, Cause> {
        let annotation = group.get_basic_info().converted_type();
        let is_map = matches!(annotation, ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE);
        match group.get_fields() {
            [] => Err(Cause::BadParquet(format!("the struct {:?} has no fields", group.name()))),
            [list] if (is_map || annotation == ConvertedType::LIST) && is_repeated(list) => {
                let inner = levels.in_list();
                // Older writers leave out the group between a list and its item, or name the item so.
                let is_item = list.name() == "array" || list.name().ends_with("_tuple");
                let (key, item) = match if list.is_group() { list.get_fields() } else { &[] } {
                    [key, value] if is_map => (Some(Box::new(self.field(key, inner)?)), self.field(value, inner)?),
                    [item] if !is_item && !is_repeated(item) => (None, self.field(item, inner)?),
                    _ => (None, self.value(list, inner)?),
                };
                Ok(Shape::Repeated { key, item: Box::new(item), repeat: inner.repeat })
            }
            fields => {
                let member = |field: &TypePtr| Ok((field.name().to_owned(), self.field(field, levels)?));
                fields.iter().map(member).collect::<Result<_, _>>().map(Shape::Struct)
            }
        }
    }
}

fn is_repeated(field: &Type) -> bool {
    field.get_basic_info().repetition() == Repetition::REPEATED
}
