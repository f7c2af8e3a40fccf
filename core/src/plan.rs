//! From a spec to a plan. Everything that can be wrong with a prompt is refused here, before any call.

mod inputs;

use std::collections::HashMap;

use rowcall_proto::{
    internal::{Plan, Template},
    v1::{PromptSpec, Row, Sampling},
};

pub use self::inputs::{Inputs, bind_inputs};
use crate::{
    Invalid,
    config::Config,
    job::blank_nulls,
    limits, names, one_line, output,
    schema::Schema,
    targets,
    template::{self, Piece},
};

const DEFAULT_MAX_TURNS: i32 = 25;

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
    file_cells: Vec<u32>,
    /// With no spaces, so that its layout makes no new run.
    schema: String,
    fields: Vec<String>,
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
        let file_cells = binder.bind_files(&spec.files, &system)?;
        spec.sampling.iter().try_for_each(targets::check_sampling)?;
        if spec.max_turns.is_some_and(|turns| !(1..=limits::TURNS).contains(&turns)) {
            return Err(Invalid::new("max_turns", format!("max_turns must be from 1 to {}", limits::TURNS)));
        }
        let schema = (!spec.schema.is_empty()).then(|| Schema::parse(&spec.schema)).transpose()?;
        let (schema, fields) = schema.map(|schema| (schema.value.to_string(), schema.fields())).unwrap_or_default();
        let output_columns = output::columns(spec, &fields)?;
        let draft =
            Self { spec, system, prompt, named_columns: binder.named, file_cells, schema, fields, output_columns };
        match columns {
            None if spec.per_row => Err(Invalid::new("per_row", "per_row needs an input")),
            Some(columns) if !draft.per_row() && draft.dataset_copies() == 0 && !spec.has_tools() => {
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

    pub fn output_columns(&self) -> &[String] {
        &self.output_columns
    }

    /// The dataset's columns that could hold files: those that the prompt names and the system message does not.
    pub fn prompt_columns(&self) -> Vec<usize> {
        let named = (0..).zip(&self.named_columns);
        named.filter(|&(place, _)| !names_cell(&self.system, place)).map(|(_, &column)| column as usize).collect()
    }

    pub fn file_columns(&self) -> Vec<usize> {
        self.file_cells.iter().map(|&place| self.named_columns[place as usize] as usize).collect()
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

    /// `dataset` is what `{{dataset}}` stands for. An agent's plan has yet to be given its tools and ports.
    pub fn plan(&self, config: &Config, space: &str, dataset: &str) -> Result<Plan, Invalid> {
        if self.dataset_copies() * dataset.len() > limits::INLINE_DATASET_BYTES {
            return Err(InlineDataset::too_large());
        }
        let (targets, max_output_tokens) = targets::resolve(self.spec, config, space)?;
        Ok(Plan {
            targets,
            sampling: self.spec.sampling.clone().filter(|sampling| *sampling != Sampling::default()),
            schema: self.schema.clone(),
            fields: self.fields.clone(),
            file_cells: self.file_cells.clone(),
            system: (!self.spec.system.is_empty()).then(|| assemble(&self.system, dataset)),
            prompt: Some(assemble(&self.prompt, dataset)),
            answers: self.spec.answers.unwrap_or(1),
            max_output_tokens,
            per_row: self.per_row(),
            named_columns: self.named_columns.clone(),
            output_columns: self.output_columns.clone(),
            has_default_tools: self.spec.tools.as_ref().is_some_and(|tools| tools.defaults),
            max_turns: if self.spec.has_tools() { self.spec.max_turns.unwrap_or(DEFAULT_MAX_TURNS) } else { 0 },
            ..Plan::default()
        })
    }
}

/// A spreadsheet's header may wrap over lines, which a name in a prompt cannot.
fn unwrapped(header: &str) -> String {
    header.replace("\r\n", " ").replace('\n', " ")
}

fn names_cell(parts: &[Part<'_>], place: u32) -> bool {
    parts.iter().any(|part| matches!(part, Part::Cell(at) if *at == place))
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
            let name = names::tidy(&unwrapped(column));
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

    /// The places of these columns among a job's cells.
    fn bind_files(&mut self, files: &[String], system: &[Part<'_>]) -> Result<Vec<u32>, Invalid> {
        let (mut places, named) = (Vec::new(), self.named.len() as u32);
        for name in files {
            let fault = match self.find(&unwrapped(name)) {
                Ok(Part::Cell(place)) if names_cell(system, place) => {
                    "only `prompt` can hold a file, and `system` names that column".to_owned()
                }
                Ok(Part::Cell(place)) if place < named => {
                    places.push(place);
                    continue;
                }
                Ok(_) => "the prompt does not name that column, in double braces".to_owned(),
                Err(fault) => fault,
            };
            return Err(Invalid::new("files", format!("files lists `{}`, but {fault}", one_line(name))));
        }
        places.sort_unstable();
        places.dedup();
        Ok(places)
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
        dataset.push(Row::of(columns.to_vec()))?;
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

#[cfg(test)]
mod tests;
