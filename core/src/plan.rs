//! From a spec to a plan. Everything that can be wrong with a prompt is refused here, before any call.

use std::collections::HashMap;

use rowcall_proto::{
    internal::{Plan, Template},
    v1::{PromptSpec, Row, Step},
};

use crate::{
    Invalid,
    config::Model,
    credits, limits, names, one_line,
    template::{self, Piece},
};

const DEFAULT_OUTPUT_COLUMN: &str = "output_response";
const DEFAULT_MAX_OUTPUT_TOKENS: i32 = 1_000;

enum Part<'a> {
    Text(&'a str),
    Cell(u32),
    Dataset,
}

/// A spec that fits its dataset's columns. A client can make one before it uploads any row.
pub struct Draft<'a> {
    spec: &'a PromptSpec,
    system: Vec<Part<'a>>,
    prompt: Vec<Part<'a>>,
    named_columns: Vec<u32>,
    output_columns: Vec<String>,
}

impl<'a> Draft<'a> {
    /// `columns` is `None` for a prompt with no dataset.
    pub fn new(spec: &'a PromptSpec, columns: Option<&[String]>) -> Result<Self, Invalid> {
        if spec.prompt.trim().is_empty() {
            return Err(Invalid::new("prompt", "the prompt is empty"));
        }
        let mut binder = Binder::new(columns);
        let (system, prompt) = (binder.bind("system", &spec.system)?, binder.bind("prompt", &spec.prompt)?);
        let draft = Self { spec, system, prompt, output_columns: output_columns(spec)?, named_columns: binder.named };
        match columns {
            None if spec.per_row => Err(Invalid::new("per_row", "per_row needs an input")),
            Some(columns) if !draft.per_row() && draft.dataset_copies() == 0 => {
                let example = one_line(columns.first().map_or("", String::as_str));
                let message = format!(
                    "nothing reads the input: the prompt names no column. Write one in double braces, as in \
                     {{{{{example}}}}}, or {{{{dataset}}}} for the whole table, or set per_row: true"
                );
                Err(Invalid::new("prompt", message))
            }
            Some(columns) if draft.per_row() => {
                match columns.iter().find(|column| draft.output_columns.contains(&names::tidy(column))) {
                    Some(clash) => Err(Invalid::new(
                        "output_column",
                        format!("the input already has a column `{clash}`: choose another output_column"),
                    )),
                    None => Ok(draft),
                }
            }
            _ => Ok(draft),
        }
    }

    pub fn per_row(&self) -> bool {
        self.spec.per_row || !self.named_columns.is_empty()
    }

    /// How often `{{dataset}}` stands in each call.
    pub fn dataset_copies(&self) -> usize {
        self.system.iter().chain(&self.prompt).filter(|part| matches!(part, Part::Dataset)).count()
    }

    /// Refuses to repeat a large `{{dataset}}` for each of `rows` rows with nothing to stop the spending.
    pub fn check_needs_no_budget(&self, dataset: &str, rows: i64) -> Result<(), Invalid> {
        let bytes = ((self.dataset_copies() * dataset.len()) as i64).saturating_mul(rows);
        if self.per_row() && bytes > limits::REPEATED_DATASET_BYTES {
            let message = format!(
                "{{{{dataset}}}} would be sent again for each of {rows} rows, {} in all: set a budget to go ahead",
                limits::mib(bytes as usize)
            );
            return Err(Invalid::new("budget", message));
        }
        Ok(())
    }

    /// `dataset` is what `{{dataset}}` stands for.
    pub fn plan(&self, model: &Model, dataset: &str) -> Result<Plan, Invalid> {
        if self.dataset_copies() * dataset.len() > limits::INLINE_DATASET_BYTES {
            return Err(InlineDataset::too_large());
        }
        let cap = model.max_output_tokens.unwrap_or(i32::MAX);
        let max_output_tokens = self.spec.max_output_tokens.unwrap_or(DEFAULT_MAX_OUTPUT_TOKENS.min(cap));
        if max_output_tokens < 1 {
            return Err(Invalid::new("max_output_tokens", "max_output_tokens must be at least 1"));
        }
        if max_output_tokens > cap {
            let name = &self.spec.model;
            let message = format!("max_output_tokens is {max_output_tokens}, but model `{name}` gives at most {cap}");
            return Err(Invalid::new("max_output_tokens", message));
        }
        Ok(Plan {
            model: self.spec.model.clone(),
            provider: model.provider.clone(),
            model_id: model.name.clone(),
            price: Some(model.price()),
            system: (!self.spec.system.is_empty()).then(|| assemble(&self.system, dataset)),
            prompt: Some(assemble(&self.prompt, dataset)),
            answers: self.spec.answers.unwrap_or(1),
            max_output_tokens,
            per_row: self.per_row(),
            named_columns: self.named_columns.clone(),
            output_columns: self.output_columns.clone(),
        })
    }
}

fn assemble(parts: &[Part<'_>], dataset: &str) -> Template {
    let mut template = Template::default();
    let mut text = String::new();
    for part in parts {
        match part {
            Part::Text(piece) => text += piece,
            Part::Dataset => text += dataset,
            Part::Cell(index) => {
                template.texts.push(std::mem::take(&mut text));
                template.cells.push(*index);
            }
        }
    }
    template.texts.push(text);
    template
}

fn output_columns(spec: &PromptSpec) -> Result<Vec<String>, Invalid> {
    limits::check_name("output_column", &spec.output_column)?;
    let name = names::tidy(&spec.output_column);
    let name = if name.is_empty() { DEFAULT_OUTPUT_COLUMN } else { &name };
    let mut columns = match spec.answers.unwrap_or(1) {
        1 => vec![name.to_owned()],
        answers @ 2..=limits::ANSWERS => (1..=answers).map(|number| format!("{name}_{number}")).collect(),
        _ => return Err(Invalid::new("answers", format!("answers must be from 1 to {}", limits::ANSWERS))),
    };
    columns.push(format!("{name}_status"));
    Ok(columns)
}

/// Finds the column that each name means: the one spelled so or, if there is none, spelled so in another case.
struct Binder<'a> {
    columns: Option<&'a [String]>,
    exact: HashMap<String, Vec<u32>>,
    caseless: HashMap<String, Vec<u32>>,
    named: Vec<u32>,
}

impl<'a> Binder<'a> {
    fn new(columns: Option<&'a [String]>) -> Self {
        let mut binder = Self { columns, exact: HashMap::new(), caseless: HashMap::new(), named: Vec::new() };
        for (index, column) in (0..).zip(columns.unwrap_or_default()) {
            // A spreadsheet's header may wrap over lines, which a name in a prompt cannot.
            let name = names::tidy(&column.replace("\r\n", " ").replace('\n', " "));
            binder.caseless.entry(name.to_lowercase()).or_default().push(index);
            binder.exact.entry(name).or_default().push(index);
        }
        binder
    }

    fn bind<'s>(&mut self, field: &'static str, source: &'s str) -> Result<Vec<Part<'s>>, Invalid> {
        if source.len() > limits::TEMPLATE_BYTES {
            let message = format!("{field} is longer than the limit of {}", limits::mib(limits::TEMPLATE_BYTES));
            return Err(Invalid::new(field, message));
        }
        let part = |piece| match piece {
            Piece::Text(text) => Ok(Part::Text(text)),
            Piece::Name(name) => self
                .find(name)
                .map_err(|fault| Invalid::new(field, format!("{field} names {{{{{}}}}}, but {fault}", one_line(name)))),
        };
        template::parse(source).into_iter().map(part).collect()
    }

    fn find(&mut self, name: &str) -> Result<Part<'static>, String> {
        let columns = self.columns.ok_or("there is no input")?;
        let name = names::tidy(name);
        if name == "dataset" && !self.exact.contains_key(&name) {
            return Ok(Part::Dataset);
        }
        let found = self.exact.get(&name).or_else(|| self.caseless.get(&name.to_lowercase()));
        match found.map_or(&[][..], Vec::as_slice) {
            [] => {
                let hint = names::suggest(&name, "columns", columns.iter().map(String::as_str));
                Err(format!("the input has no such column.{hint}"))
            }
            [column] => {
                let place = self.named.iter().position(|named| named == column).unwrap_or_else(|| {
                    self.named.push(*column);
                    self.named.len() - 1
                });
                Ok(Part::Cell(place as u32))
            }
            [first, second, ..] => {
                Err(format!("columns {} and {} both have that name: rename one", first + 1, second + 1))
            }
        }
    }
}

/// Builds what `{{dataset}}` stands for: the table as CSV.
pub struct InlineDataset(csv::Writer<Vec<u8>>);

impl InlineDataset {
    pub fn new(columns: &[String]) -> Result<Self, Invalid> {
        let mut dataset = Self(csv::Writer::from_writer(Vec::new()));
        dataset.push(Row { cells: columns.to_vec(), json_cells: Vec::new() })?;
        Ok(dataset)
    }

    pub fn push(&mut self, mut row: Row) -> Result<(), Invalid> {
        blank_nulls(&mut row);
        self.0.write_record(&row.cells).map_err(|error| Invalid::new("dataset_id", error.to_string()))?;
        if self.0.get_ref().len() > limits::INLINE_DATASET_BYTES {
            return Err(Self::too_large());
        }
        Ok(())
    }

    pub fn finish(self) -> String {
        let bytes = self.0.into_inner().unwrap_or_default();
        String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(&bytes)).into_owned()
    }

    fn too_large() -> Invalid {
        let limit = limits::mib(limits::INLINE_DATASET_BYTES);
        Invalid::new("prompt", format!("{{{{dataset}}}} is larger than the limit of {limit}: name columns instead"))
    }
}

fn blank_nulls(row: &mut Row) {
    for &index in &row.json_cells {
        if let Some(cell) = row.cells.get_mut(index as usize).filter(|cell| *cell == "null") {
            cell.clear();
        }
    }
}

/// The cells that a row's job carries, or `None` if the row is skipped because all of them are empty.
pub fn job_cells(plan: &Plan, mut row: Row) -> Option<Vec<String>> {
    blank_nulls(&mut row);
    let take = |&column: &u32| row.cells.get_mut(column as usize).map(std::mem::take).unwrap_or_default();
    let cells: Vec<String> = plan.named_columns.iter().map(take).collect();
    (cells.is_empty() || cells.iter().any(|cell| !cell.trim().is_empty())).then_some(cells)
}

pub fn prompt_bytes(plan: &Plan, cells: &[String]) -> usize {
    template::rendered_bytes(plan.system.as_ref(), cells) + template::rendered_bytes(plan.prompt.as_ref(), cells)
}

/// The most that one of a job's calls can be charged.
pub fn worst_call(plan: &Plan, prompt_bytes: usize) -> i64 {
    credits::worst_case(&plan.price.unwrap_or_default(), prompt_bytes, plan.max_output_tokens)
}

/// The calls that a job with these finished steps still has to make.
pub fn calls_left(plan: &Plan, steps: &[Step]) -> i64 {
    i64::from(plan.answers) - steps.iter().filter(|step| step.failure.is_empty()).count() as i64
}

#[cfg(test)]
mod tests;
