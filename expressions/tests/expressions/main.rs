//! Expressions as a workflow's author writes them.

mod cel_faults;
mod cel_properties;
mod cel_values;
mod javascript_limits;
mod javascript_values;

use rowcall_expressions::cel::Expression;
use rowcall_expressions::javascript;
use serde_json::Value;

fn test(text: &str, variables: &Value) -> Result<bool, String> {
    let expression = Expression::parse(text).unwrap_or_else(|fault| panic!("{text}: {fault}"));
    expression.test(&|name| variables.get(name))
}

fn run(code: &str, globals: &Value) -> Result<Value, String> {
    let globals = globals.as_object().expect("globals are an object");
    match javascript::run(&[code], globals) {
        Ok(mut values) => Ok(values.remove(0)),
        Err((_, message)) => Err(message),
    }
}
