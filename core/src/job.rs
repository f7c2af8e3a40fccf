//! What one row's job carries, how large its next call is, and when it has ended.

use rowcall_proto::{
    internal::{Plan, Target},
    v1::{Row, Step},
};

use crate::{conversation, credits, files::File, governor::Load, limits, one_line, schema, template};

/// What a provider tells its model of calling tools, at the most.
const TOOL_INSTRUCTION_BYTES: usize = 1_000;

/// Until it is known better, an agent is taken to call the model this often, and a tool between each two.
pub const USUAL_TURNS: i64 = 3;

pub(crate) fn blank_nulls(row: &mut Row) {
    for &index in &row.json_cells {
        if let Some(cell) = row.cells.get_mut(index as usize).filter(|cell| *cell == "null") {
            cell.clear();
        }
    }
}

/// The cells that a row's job carries, or `None` if the row is skipped because all of them are empty.
pub fn cells(plan: &Plan, mut row: Row) -> Option<Vec<String>> {
    blank_nulls(&mut row);
    let take = |(place, &column): (u32, &u32)| {
        let file = row.files.iter_mut().find(|file| file.cell == column && plan.file_cells.contains(&place));
        let cell = file.map(|file| &mut file.data_url).or(row.cells.get_mut(column as usize));
        cell.map(std::mem::take).unwrap_or_default()
    };
    let cells: Vec<String> = (0..).zip(&plan.named_columns).map(take).collect();
    (cells.is_empty() || cells.iter().any(|cell| !cell.trim().is_empty())).then_some(cells)
}

/// How much a call sends.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Size {
    pub bytes: usize,
    /// No tokenizer makes more tokens than a text has bytes.
    pub worst_tokens: i64,
    pub usual_tokens: i64,
}

impl Size {
    /// Of a job's first call.
    pub fn of(plan: &Plan, cells: &[String]) -> Self {
        let bytes = template::rendered_bytes(plan.system.as_ref(), cells)
            + template::rendered_bytes(plan.prompt.as_ref(), cells);
        let (mut files, named) = (Self::default(), plan.prompt.iter().flat_map(|prompt| &prompt.cells));
        for &place in named.filter(|place| plan.file_cells.contains(place)) {
            if let Some(file) = cells.get(place as usize).and_then(|cell| File::parse(cell)) {
                files.bytes += file.url.len();
                files.worst_tokens += file.worst_tokens();
                files.usual_tokens += file.usual_tokens();
            }
        }
        // A provider may show the model the schema, and so may we.
        let schema = if plan.schema.is_empty() { 0 } else { schema::INSTRUCTION.len() + 2 * plan.schema.len() };
        let tools = plan.tools.iter().map(|tool| tool.name.len() + tool.description.len() + tool.parameters.len());
        let tools = if plan.has_tools() { TOOL_INSTRUCTION_BYTES + tools.sum::<usize>() } else { 0 };
        files.with_text(bytes - files.bytes + schema + tools)
    }

    pub fn with_text(self, bytes: usize) -> Self {
        Self {
            bytes: self.bytes + bytes,
            worst_tokens: self.worst_tokens + bytes as i64,
            usual_tokens: self.usual_tokens + credits::guess_tokens(bytes),
        }
    }

    /// Of the call that follows these steps.
    pub fn after(self, steps: &[Step]) -> Self {
        self.with_text(conversation::history_bytes(steps))
    }

    /// What a call of this size takes from a provider's limits.
    pub fn load(self, plan: &Plan) -> Load {
        Load { calls: 1, input_tokens: self.usual_tokens, output_tokens: plan.max_output_tokens.into() }
    }

    /// The most that a call of this size can be charged.
    pub fn worst_charge(self, plan: &Plan, target: &Target) -> i64 {
        credits::worst_case(&target.price.unwrap_or_default(), self.worst_tokens, plan.max_output_tokens)
    }
}

/// What one execution of a node is taken to cost, until rows have shown better.
pub fn usual_charge(plan: &Plan) -> i64 {
    let model = plan.targets.first().map_or(0, |target| Size::of(plan, &[]).worst_charge(plan, target));
    let tool = plan.tools.iter().map(|tool| tool.price).max().unwrap_or(0);
    let turns = if plan.has_tools() && !plan.targets.is_empty() { USUAL_TURNS } else { 1 };
    (model + tool).saturating_mul(turns * i64::from(plan.answers.max(1)))
}

/// Why a job can never be sent.
pub fn fault(plan: &Plan, cells: &[String], size: Size) -> Option<String> {
    if size.bytes > limits::PROMPT_BYTES {
        return Some(format!("the prompt is larger than the limit of {}", limits::mib(limits::PROMPT_BYTES)));
    }
    let mut files = plan.file_cells.iter().filter_map(|&place| cells.get(place as usize));
    let cell = files.find(|cell| !cell.trim().is_empty() && File::parse(cell).is_none())?;
    Some(format!("a cell under `files` is no image or PDF: {}", one_line(cell)))
}

/// The answers that a job with these finished steps still lacks.
pub fn answers_left(plan: &Plan, steps: &[Step]) -> i64 {
    i64::from(plan.answers) - steps.iter().filter(|step| step.is_answer()).count() as i64
}
