//! What a run would cost, added up a row at a time.

use rowcall_proto::{
    internal::{Plan, Progress},
    v1::{Estimate, Price, Step},
};

use crate::{
    conversation, credits,
    governor::{Load, Rates},
    job::{self, Size},
    limits, schema,
    tools::tasks::Task,
};

/// Until calls have been measured, an answer is taken to be this long, or the most that it may be.
const USUAL_OUTPUT_TOKENS: i32 = 250;
/// How long a token of an answer that is sent back for repair is taken to be, at the most.
const TOKEN_BYTES: usize = 8;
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
        let turns = job::USUAL_TURNS.min(plan.max_turns.into()).max(1);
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
        let is_unbounded =
            plan.tools.iter().any(|tool| Task::of(tool) == Some(Task::Agent) || tool.source == crate::tools::RUN_NODE);
        Estimate {
            calls: if plan.has_tools() { calls } else { estimate.calls },
            expected_microcredits: credits::cost(&price, &all)
                .saturating_add(tools)
                .min(estimate.worst_case_microcredits),
            expected_seconds: is_measured.then(|| paced.into_iter().fold(calling, f64::max) / 1e3),
            measured_calls: measure.calls,
            concurrency: concurrency as i32,
            is_unbounded,
            worst_case_microcredits: if is_unbounded { 0 } else { estimate.worst_case_microcredits },
            ..estimate
        }
    }
}

/// `nodes` each come with the most times that they run for a row. Until a run has been `measured`, each is taken to
/// run once. What a node is sent is not known beforehand, so only prices by the call give a worst case.
pub fn of_workflow<'a>(
    nodes: impl Iterator<Item = (&'a Plan, u64)>,
    rows: i64,
    measured: Option<&Progress>,
) -> Estimate {
    let mut row = Estimate::default();
    for (plan, most_runs) in nodes {
        let mut estimator = Estimator::new(plan);
        estimator.count(Some(&[]), &[]);
        let model = estimator.finish(&Measure::default(), 1, Rates::default());
        let task = plan.tools.first().filter(|_| plan.targets.is_empty()).map_or(0, |tool| tool.price);
        let by_input = |price: Price| price.per_million_input_tokens.max(price.per_million_cached_input_tokens) > 0;
        row.is_unbounded |= plan.targets.iter().filter_map(|target| target.price).any(by_input) || model.is_unbounded;
        row.calls += model.calls;
        row.expected_microcredits = row.expected_microcredits.saturating_add(model.expected_microcredits + task);
        let worst =
            model.worst_case_microcredits.saturating_add(task).saturating_mul(most_runs.try_into().unwrap_or(i64::MAX));
        row.worst_case_microcredits = row.worst_case_microcredits.saturating_add(worst);
    }
    let mean = |run: &Progress| run.all_charged() as f64 / (run.answered_rows() + run.failed - run.reused) as f64;
    Estimate {
        rows,
        calls: row.calls.saturating_mul(rows),
        expected_microcredits: (measured.map_or(row.expected_microcredits as f64, mean) * rows as f64) as i64,
        worst_case_microcredits: if row.is_unbounded { 0 } else { row.worst_case_microcredits.saturating_mul(rows) },
        measured_calls: measured.map_or(0, |run| run.steps),
        ..row
    }
}
