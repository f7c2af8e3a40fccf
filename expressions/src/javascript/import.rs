//! JSON into JavaScript. An integer that a double would round becomes a BigInt.

use rquickjs::object::Property;
use rquickjs::{Array, BigInt, Ctx, IntoJs, Object, Result};
use serde_json::{Number, Value};

pub const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

pub fn define<'j>(object: &Object, entries: impl IntoIterator<Item = (&'j String, &'j Value)>) -> Result<()> {
    for (key, value) in entries {
        // Assigning would run the setter of `__proto__`.
        let property = Property::from(import(object.ctx(), value)?);
        object.prop(key.as_str(), property.writable().enumerable().configurable())?;
    }
    Ok(())
}

fn import<'js>(ctx: &Ctx<'js>, value: &Value) -> Result<rquickjs::Value<'js>> {
    match value {
        Value::Null => Ok(rquickjs::Value::new_null(ctx.clone())),
        Value::Bool(value) => value.into_js(ctx),
        Value::Number(value) => number(ctx, value),
        Value::String(text) => text.as_str().into_js(ctx),
        Value::Array(items) => {
            let array = Array::new(ctx.clone())?;
            for (index, item) in items.iter().enumerate() {
                array.set(index, import(ctx, item)?)?;
            }
            Ok(array.into_value())
        }
        Value::Object(map) => {
            let object = Object::new(ctx.clone())?;
            define(&object, map)?;
            Ok(object.into_value())
        }
    }
}

fn number<'js>(ctx: &Ctx<'js>, number: &Number) -> Result<rquickjs::Value<'js>> {
    match (number.as_u64(), number.as_i64()) {
        (Some(large), _) if large > MAX_SAFE_INTEGER => BigInt::from_u64(ctx.clone(), large)?.into_js(ctx),
        (_, Some(large)) if large.unsigned_abs() > MAX_SAFE_INTEGER => {
            BigInt::from_i64(ctx.clone(), large)?.into_js(ctx)
        }
        _ => number.as_f64().into_js(ctx),
    }
}
