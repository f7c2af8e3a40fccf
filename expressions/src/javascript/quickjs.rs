//! A QuickJS runtime that lives for one piece of work. Nothing here limits its time.

use rquickjs::context::intrinsic::{Date, Eval, Json, MapSet, Promise, RegExp};
use rquickjs::{Coerced, Context, Ctx, Error, Runtime};

pub const MAX_MEMORY_BYTES: usize = 64 << 20;
const MAX_STACK_BYTES: usize = 768 << 10;
const MAX_MESSAGE_CHARACTERS: usize = 500;
/// The second is an error for whose message there was no memory.
const OUT_OF_MEMORY: [&str; 2] = ["InternalError: out of memory", "InternalError: Invalid error message"];

/// `async` and `import()` are syntax, and need `Promise` although no job is ever run.
type Intrinsics = (Date, Eval, Json, MapSet, Promise, RegExp);

pub fn with<T>(memory: Option<usize>, work: impl FnOnce(&Ctx) -> Result<T, String>) -> Result<T, String> {
    let runtime = Runtime::new().map_err(|_| out_of_memory())?;
    runtime.set_max_stack_size(MAX_STACK_BYTES);
    let context = Context::custom::<Intrinsics>(&runtime).map_err(|_| out_of_memory())?;
    if let Some(bytes) = memory {
        runtime.set_memory_limit(bytes);
    }
    context.with(|ctx| work(&ctx))
}

pub fn out_of_memory() -> String {
    format!("the code needs more than {} MiB of memory", MAX_MEMORY_BYTES >> 20)
}

/// JavaScript's own message, such as `TypeError: cannot read property 'b' of undefined`.
pub fn explain(ctx: &Ctx, error: Error) -> String {
    if !error.is_exception() {
        return error.to_string();
    }
    let thrown = ctx.catch();
    // QuickJS throws null when it has no memory for the error.
    if thrown.is_null() {
        return format!("{}, or it threw null", out_of_memory());
    }
    match thrown.get::<Coerced<rquickjs::String>>().and_then(|text| text.0.to_string_lossy()) {
        Ok(text) if OUT_OF_MEMORY.iter().any(|start| text.starts_with(start)) => out_of_memory(),
        Ok(text) => text.chars().take(MAX_MESSAGE_CHARACTERS).collect(),
        Err(_) => format!("{}, or it threw a value that has no text", out_of_memory()),
    }
}
