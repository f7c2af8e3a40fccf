//! A code's value into JSON. What `JSON.stringify` would drop or turn into null is an error
//! that says where it is.

use rquickjs::function::This;
use rquickjs::{Coerced, Ctx, Function, Object, Type};
use serde_json::{Map, Number, Value};

use super::import::MAX_SAFE_INTEGER;
use super::quickjs::explain;

pub const MAX_BYTES: usize = 4 << 20;
/// Charged for each value beside its text: a small one takes more memory than it takes JSON.
const BYTES_PER_VALUE: usize = 8;
const MAX_DEPTH: usize = 64;
const SHOWN_KEY_CHARACTERS: usize = 40;

enum Step {
    Key(String),
    Index(u32),
}

pub struct Exporter<'js, 'r> {
    /// `Object.prototype.toString`, taken before the code could replace it.
    class_of: Function<'js>,
    room: &'r mut usize,
    /// The arrays and objects around the value in hand, each with the way into it.
    around: Vec<(Object<'js>, Step)>,
}

impl<'js, 'r> Exporter<'js, 'r> {
    pub fn new(ctx: &Ctx<'js>, room: &'r mut usize) -> rquickjs::Result<Self> {
        Ok(Self { class_of: Object::new(ctx.clone())?.get("toString")?, room, around: Vec::new() })
    }

    pub fn export(&mut self, value: rquickjs::Value<'js>) -> Result<Value, String> {
        self.spend(BYTES_PER_VALUE)?;
        let value = self.js(after_to_json(value))?;
        if let Some(number) = value.as_number() {
            return self.number(number);
        }
        match value.type_of() {
            Type::Null => Ok(Value::Null),
            Type::Bool => Ok(value.as_bool().into()),
            Type::String => self.text(self.js(value.get())?).map(Value::String),
            Type::BigInt => {
                let digits = self.js(value.get::<Coerced<String>>())?;
                let number = digits.0.parse().ok().and_then(Number::from_i128);
                number.map(Value::Number).ok_or_else(|| self.refuse("an integer past 64 bits"))
            }
            Type::Array => self.array(&self.js(value.get())?),
            Type::Object | Type::Exception | Type::Promise => self.object(&self.js(value.get())?),
            Type::Function | Type::Constructor => Err(self.refuse("a function")),
            Type::Undefined if self.around.is_empty() => {
                Err("the result is undefined: a key is missing, or a `return`".into())
            }
            Type::Undefined => Err(self.refuse("undefined")),
            other => Err(self.refuse(&format!("a {other}"))),
        }
    }

    fn number(&self, number: f64) -> Result<Value, String> {
        if !number.is_finite() {
            Err(self.refuse(if number.is_nan() { "NaN" } else { "Infinity" }))
        } else if number.fract() == 0.0 && number.abs() <= MAX_SAFE_INTEGER as f64 {
            Ok((number as i64).into())
        } else {
            Ok(number.into())
        }
    }

    fn text(&mut self, text: rquickjs::String<'js>) -> Result<String, String> {
        let text = text.to_string().map_err(|_| self.refuse("a string with half of a character"))?;
        self.spend(text.len())?;
        Ok(text)
    }

    fn array(&mut self, array: &Object<'js>) -> Result<Value, String> {
        // `Array::len` panics past 2^31.
        let length: f64 = self.js(array.get("length"))?;
        let mut items = Vec::new();
        for index in 0..length as u32 {
            let item = self.js(array.get(index))?;
            items.push(self.inside(array, Step::Index(index), item)?);
        }
        Ok(Value::Array(items))
    }

    fn object(&mut self, object: &Object<'js>) -> Result<Value, String> {
        let class: String = self.js(self.class_of.call((This(object.clone()),)))?;
        let class = class.trim_start_matches("[object ").trim_end_matches(']');
        if class != "Object" {
            return Err(self.refuse(&format!("of type {}", shorten(class))));
        }
        let mut map = Map::new();
        for entry in object.props() {
            let (key, item) = self.js(entry)?;
            let key = self.text(key)?;
            let item = self.inside(object, Step::Key(shorten(&key)), item)?;
            map.insert(key, item);
        }
        Ok(Value::Object(map))
    }

    fn inside(&mut self, owner: &Object<'js>, step: Step, item: rquickjs::Value<'js>) -> Result<Value, String> {
        if self.around.iter().any(|(outer, _)| outer == owner) {
            return Err(self.refuse("a circular reference"));
        }
        if self.around.len() == MAX_DEPTH {
            return Err(format!("the result is nested more than {MAX_DEPTH} deep"));
        }
        self.around.push((owner.clone(), step));
        let item = self.export(item);
        self.around.pop();
        item
    }

    fn spend(&mut self, bytes: usize) -> Result<(), String> {
        let too_large = || format!("the result is larger than {} MiB", MAX_BYTES >> 20);
        *self.room = self.room.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }

    fn js<T>(&self, outcome: rquickjs::Result<T>) -> Result<T, String> {
        outcome.map_err(|error| explain(self.class_of.ctx(), error))
    }

    fn refuse(&self, what: &str) -> String {
        let steps = self.around.iter().map(|(_, step)| match step {
            Step::Key(key) => format!(".{key}"),
            Step::Index(index) => format!("[{index}]"),
        });
        let place: String = steps.collect();
        format!("the result{place} is {what}, which JSON cannot hold")
    }
}

/// A date becomes its ISO text this way.
fn after_to_json(value: rquickjs::Value) -> rquickjs::Result<rquickjs::Value> {
    let Some(object) = value.as_object() else {
        return Ok(value);
    };
    match object.get::<_, rquickjs::Value>("toJSON")?.into_function() {
        Some(to_json) => to_json.call((This(value),)),
        None => Ok(value),
    }
}

fn shorten(key: &str) -> String {
    key.chars().take(SHOWN_KEY_CHARACTERS).collect()
}
