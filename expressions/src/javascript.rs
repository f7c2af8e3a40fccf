//! JavaScript for the values of state: JSON in, JSON out.
//!
//! Codes run in child processes, which are killed at the time limit. Every code gets a QuickJS runtime of its own,
//! with no I/O and no modules, so nothing that one code or tenant does is seen by another.

mod export;
mod import;
mod pool;
mod quickjs;

use rquickjs::context::EvalOptions;
use rquickjs::{Ctx, Function};
use serde_json::{Map, Value};

use self::export::Exporter;
pub use self::pool::{Engine, Fault, child_main};
use self::quickjs::explain;

const MAX_CODE_BYTES: usize = 64 << 10;

/// Takes away every way to compile text: QuickJS's compiler can corrupt memory when that runs out, and tenants
/// share a child. So it gets only the code, and gets it before anything else has used any.
const NO_COMPILER: &str = "delete eval; delete Function;
    delete (() => 0).__proto__.constructor; delete (async () => 0).__proto__.constructor;
    delete (function*(){}).__proto__.constructor; delete (async function*(){}).__proto__.constructor;";

/// Checks the syntax in this process, and runs nothing. Needs 1 MiB of free stack.
pub fn check(code: &str) -> Result<(), String> {
    // Only the code's length bounds the memory: a refused allocation could crash the compiler.
    quickjs::with(None, |ctx| as_function(ctx, code).map(drop))
}

/// Like [`Engine::run`], but in this process and with no time limit: for tests, never for users' code.
pub fn run(codes: &[&str], globals: &Map<String, Value>) -> Result<Vec<Value>, (usize, String)> {
    let mut room = export::MAX_BYTES;
    let value = |(index, code): (usize, &&str)| evaluate(code, globals, &mut room).map_err(|message| (index, message));
    codes.iter().enumerate().map(value).collect()
}

fn evaluate(code: &str, globals: &Map<String, Value>, room: &mut usize) -> Result<Value, String> {
    quickjs::with(Some(quickjs::MAX_MEMORY_BYTES), |ctx| {
        let source = as_function(ctx, code)?;
        let failed = |error| explain(ctx, error);
        let mut exporter = Exporter::new(ctx, room).map_err(failed)?;
        let function = eval(ctx, format!("{NO_COMPILER}{source}"));
        let function: Function = function.and_then(|value| value.get()).map_err(failed)?;
        import::define(&ctx.globals(), globals).map_err(failed)?;
        exporter.export(function.call(()).map_err(failed)?)
    })
}

/// The source of a function that gives the code's value.
fn as_function(ctx: &Ctx, code: &str) -> Result<String, String> {
    if code.len() > MAX_CODE_BYTES {
        return Err(format!("the code is longer than {MAX_CODE_BYTES} bytes"));
    }
    let expression = code.trim_end_matches(|c: char| c == ';' || c.is_whitespace());
    if expression.is_empty() {
        return Err("the code is empty".into());
    }
    // Each form is parsed in two kinds of brackets, so that a code cannot close its wrapper.
    let as_expression = format!("(function(){{return({expression}\n)}})");
    let Err(not_expression) = parse(ctx, &as_expression).and_then(|()| parse(ctx, &format!("[{expression}\n]"))) else {
        return Ok(as_expression);
    };
    let as_body = format!("(function(){{{code}\n}})");
    match parse(ctx, &as_body).and_then(|()| parse(ctx, &format!("({{f(){{{code}\n}}}})"))) {
        Ok(()) => Ok(as_body),
        Err(not_body) if code.contains("return") => Err(not_body),
        Err(_) => Err(not_expression),
    }
}

/// A script is parsed whole before its first statement runs, and this one's first ends it.
fn parse(ctx: &Ctx, source: &str) -> Result<(), String> {
    let Err(error) = eval(ctx, format!("throw 0;{source}")) else {
        return Ok(());
    };
    let thrown = ctx.catch();
    if thrown.is_int() {
        return Ok(());
    }
    ctx.throw(thrown);
    Err(explain(ctx, error))
}

fn eval<'js>(ctx: &Ctx<'js>, source: String) -> rquickjs::Result<rquickjs::Value<'js>> {
    let mut options = EvalOptions::default();
    options.strict = false;
    ctx.eval_with_options(source, options)
}
