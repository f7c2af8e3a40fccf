//! A QuickJS runtime that lives for one piece of work, within limits.

use std::rc::Rc;

use rquickjs::context::intrinsic::{Date, Eval, Json, MapSet, Promise, RegExp};
use rquickjs::{Coerced, Context, Ctx, Error, Runtime};

use super::meter::{Deadline, Meter, MeteredAllocator};

const MAX_STACK_BYTES: usize = 768 << 10;
const MAX_MESSAGE_CHARACTERS: usize = 500;

/// `async` and `import()` are syntax, and need `Promise` although no job is ever run.
type Intrinsics = (Date, Eval, Json, MapSet, Promise, RegExp);

/// A limit that was reached is the outcome, even if the code caught the error and went on.
pub fn with<T>(deadline: Deadline, work: impl FnOnce(&Ctx) -> Result<T, String>) -> Result<T, String> {
    let failed = |error: Error| format!("JavaScript could not start: {error}");
    let meter = Rc::new(Meter::default());
    let runtime = Runtime::new_with_alloc(MeteredAllocator(meter.clone())).map_err(failed)?;
    runtime.set_max_stack_size(MAX_STACK_BYTES);
    let context = Context::custom::<Intrinsics>(&runtime).map_err(failed)?;
    meter.watch(&context, deadline);
    meter.verdict()?;
    let outcome = context.with(|ctx| work(&ctx));
    meter.verdict().and(outcome)
}

/// JavaScript's own message, such as `TypeError: cannot read property 'b' of undefined`.
pub fn explain(ctx: &Ctx, error: Error) -> String {
    if !error.is_exception() {
        return error.to_string();
    }
    let thrown = ctx.catch().get::<Coerced<rquickjs::String>>();
    match thrown.and_then(|text| text.0.to_string_lossy()) {
        Ok(text) => text.chars().take(MAX_MESSAGE_CHARACTERS).collect(),
        Err(_) => "the code threw a value that has no text".into(),
    }
}
