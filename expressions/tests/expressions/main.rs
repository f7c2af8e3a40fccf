//! Expressions as a workflow's author writes them.

mod cel_faults;
mod cel_properties;
mod cel_values;
mod javascript_limits;
mod javascript_values;

use rowcall_expressions::cel::Expression;
use rowcall_expressions::javascript::{Engine, Fault};
use serde_json::Value;

fn test(text: &str, variables: &Value) -> Result<bool, String> {
    let expression = Expression::parse(text).unwrap_or_else(|fault| panic!("{text}: {fault}"));
    expression.test(&|name| variables.get(name))
}

fn engine() -> Engine {
    Engine::new(env!("CARGO_BIN_EXE_rowcall-expressions-child").into(), Vec::new())
}

fn run(code: &str, globals: &Value) -> Result<Value, String> {
    let globals = globals.as_object().expect("globals are an object");
    match engine().run(&[code], globals) {
        Ok(mut values) => Ok(values.remove(0)),
        Err(Fault::Code(_, message)) => Err(message),
        Err(Fault::Ours(message)) => panic!("{message}"),
    }
}
