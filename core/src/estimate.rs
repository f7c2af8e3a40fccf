//! What a run would cost, added up a row at a time.

use rowcall_proto::{
    internal::Plan,
    v1::{Estimate, Step},
};

use crate::{
    conversation, credits,
    governor::{Load, Rates},
    job::{self, Size},
    limits, schema,
};

/// Until calls have been measured, an answer is taken to be this long, or the most that it may be.
const USUAL_OUTPUT_TOKENS: i32 = 250;
/// How long a token of an answer that is sent back for repair is taken to be, at the most.
const TOKEN_BYTES: usize = 8;
/// Until calls have been measured, an agent is taken to call the model this often, and a tool between each two.
const USUAL_TURNS: i64 = 3;
const USUAL_RESULT_TOKENS: i64 = 1_000;

/// Sums over earlier calls, with those that failed or were repairs.
#[derive(Default)]
pub struct Measure {
    pub calls: i64,
    /// For an answer each. One ends with the answer, or with a failure that is not repaired.
    tries: i64,
    /// The input tokens of each try's first call, as they would be guessed from the text.
    guessed_tokens: i64,
    /// Its charge is that of the tools.
    sums: Step,
}

impl Measure {
    /// `steps` are one row's.
    pub fn add(&mut self, size: Size, steps: &[Step]) {
        for (index, step) in steps.iter().enumerate() {
            if !step.is_model_call() {
                self.sums.charged_microcredits =
                    self.sums.charged_microcredits.saturating_add(step.charged_microcredits);
                self.sums.duration_microseconds += step.duration_microseconds;
                continue;
            }
            let is_first = conversation::is_new(&steps[..index]);
            self.calls += 1;
            self.tries += i64::from(is_first);
            self.guessed_tokens += i64::from(is_first) * size.usual_tokens;
            let add = |sum: &mut i64, count| *sum = sum.saturating_add(count);
            add(&mut self.sums.input_tokens, step.input_tokens);
            add(&mut self.sums.cached_input_tokens, step.cached_input_tokens);
            add(&mut self.sums.output_tokens, step.output_tokens);
            add(&mut self.sums.duration_microseconds, step.duration_microseconds);
        }
    }
}

pub struct Estimator<'a> {
    plan: &'a Plan,
    estimate: Estimate,
    /// Of the calls to be made, as guessed from the text.
    input_tokens: i64,
}

impl<'a> Estimator<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan, estimate: Estimate::default(), input_tokens: 0 }
    }

    /// `cells` is `None` for a row that is skipped, and `bought` are the answers that it would take over.
    pub fn count(&mut self, cells: Option<&[String]>, bought: &[Step]) {
        let (plan, estimate) = (self.plan, &mut self.estimate);
        estimate.rows += 1;
        let Some(cells) = cells else { return estimate.skipped += 1 };
        let (size, calls) = (Size::of(plan, cells), job::answers_left(plan, bought));
        estimate.reused += i64::from(calls == 0);
        estimate.calls += calls;
        self.input_tokens += calls * size.usual_tokens;

        let worst = |size: Size| plan.targets.iter().map(|target| size.worst_charge(plan, target)).max().unwrap_or(0);
        let output = plan.max_output_tokens as usize * TOKEN_BYTES;
        // An agent's every turn but the last makes as many calls as it may, each with the longest result.
        let result = plan.tools.iter().map(|tool| tool.max_result_bytes as usize).max().unwrap_or(0);
        let price = plan.tools.iter().map(|tool| tool.price).max().unwrap_or(0);
        let (rounds, round) = ((plan.max_turns - 1).max(0) as usize, output + limits::CALLS_IN_A_TURN * result);
        let after = |bytes: usize| size.with_text(bytes.min(limits::PROMPT_BYTES));
        let turns = worst(after((rounds * round).div_ceil(2))).saturating_mul(rounds as i64 + 1);
        let tools = price.saturating_mul((rounds * limits::CALLS_IN_A_TURN) as i64);
        let repair = after(rounds * round).with_text(output + 4 * limits::REASON_CHARS + schema::REPAIR.len());
        let repairs = if plan.schema.is_empty() { 0 } else { conversation::REPAIRS as i64 * worst(repair) };
        let row = calls.saturating_mul(turns.saturating_add(tools).saturating_add(repairs));
        estimate.worst_case_microcredits = estimate.worst_case_microcredits.saturating_add(row);
    }

    pub fn finish(self, measure: &Measure, concurrency: usize, rates: Rates) -> Estimate {
        let (plan, estimate, measured) = (self.plan, self.estimate, &measure.sums);
        let is_measured = measure.calls > 0;
        let by_call = |sum: i64| sum as f64 * estimate.calls as f64 / measure.tries as f64;
        let by_text = |sum: i64| (sum as f64 * self.input_tokens as f64 / measure.guessed_tokens.max(1) as f64) as i64;
        let turns = USUAL_TURNS.min(plan.max_turns.into()).max(1);
        let calls = if is_measured { by_call(measure.calls).round() as i64 } else { estimate.calls * turns };
        let most_output = calls.saturating_mul(plan.max_output_tokens.into());
        let input_tokens = self.input_tokens * turns + calls * (turns - 1) / 2 * USUAL_RESULT_TOKENS;
        let mut all = Step { input_tokens, ..Step::default() };
        all.output_tokens = most_output.min(calls * i64::from(USUAL_OUTPUT_TOKENS));
        let dearest_tool = plan.tools.iter().map(|tool| tool.price).max().unwrap_or(0);
        let mut tools = dearest_tool.saturating_mul(calls - estimate.calls);
        if is_measured {
            tools = by_call(measured.charged_microcredits) as i64;
            (all.input_tokens, all.cached_input_tokens) =
                (by_text(measured.input_tokens), by_text(measured.cached_input_tokens));
            all.output_tokens = by_call(measured.output_tokens) as i64;
        }
        let mut price = plan.targets.first().and_then(|target| target.price).unwrap_or_default();
        price.per_call = price.per_call.saturating_mul(calls);

        let output_tokens = if rates.refunds_output { all.output_tokens } else { most_output };
        let paced = rates.times(Load { calls, input_tokens: all.input_tokens, output_tokens });
        let calling =
            by_call(measured.duration_microseconds) / 1e3 / estimate.calls.clamp(1, concurrency as i64) as f64;
        Estimate {
            calls: if plan.has_tools() { calls } else { estimate.calls },
            expected_microcredits: credits::cost(&price, &all)
                .saturating_add(tools)
                .min(estimate.worst_case_microcredits),
            expected_seconds: is_measured.then(|| paced.into_iter().fold(calling, f64::max) / 1e3),
            measured_calls: measure.calls,
            concurrency: concurrency as i32,
            ..estimate
        }
    }
}
