//! What one call says, in no provider's format.

use rowcall_core::{
    conversation::{self, Past},
    files::File,
    schema, template,
};
use rowcall_proto::{
    internal::{Plan, Template},
    v1::Step,
};

/// A prompt is split where its rows begin to differ only if this much comes before. No provider caches less.
const SHARED_BYTES: usize = 1_024;

/// What a provider needs of a prompt.
#[derive(Clone, Copy)]
pub struct Shape {
    /// It does not hold the model to the schema by itself, or does not show it.
    pub shows_schema: bool,
    /// It caches only up to a mark.
    pub marks_shared: bool,
}

pub enum Part<'a> {
    Text(String),
    /// The end of what all the run's calls have in common.
    Shared(String),
    File(File<'a>),
}

pub struct Prompt<'a> {
    pub system: Vec<Part<'a>>,
    pub user: Vec<Part<'a>>,
    pub history: Vec<Past<'a>>,
    history_bytes: usize,
}

impl<'a> Prompt<'a> {
    pub fn new(plan: &Plan, shape: Shape, cells: &'a [String], steps: &'a [Step]) -> Self {
        let mut system = template::render(plan.system.as_ref(), cells);
        if shape.shows_schema {
            system.extend([if system.is_empty() { "" } else { "\n\n" }, schema::INSTRUCTION, &plan.schema]);
        }
        let (history, history_bytes) = (conversation::history(steps), conversation::history_bytes(steps));
        let system = Vec::from_iter((!system.trim().is_empty()).then_some(Part::Text(system)));
        let mut prompt = Self { system, user: user_parts(plan, cells), history, history_bytes };
        if shape.marks_shared && (plan.per_row || plan.answers > 1 || plan.has_tools()) {
            prompt.mark_shared(plan);
        }
        prompt
    }

    fn mark_shared(&mut self, plan: &Plan) {
        let opening =
            |template: Option<&Template>| template.and_then(|template| template.texts.first()).map_or(0, String::len);
        let (system, user) = (opening(plan.system.as_ref()), opening(plan.prompt.as_ref()));
        let (parts, bytes) = match plan.system.as_ref().is_some_and(|system| !system.cells.is_empty()) {
            true if system >= SHARED_BYTES => (&mut self.system, system),
            true => return,
            false if user >= SHARED_BYTES => (&mut self.user, user),
            false => (&mut self.system, usize::MAX),
        };
        let Some(Part::Text(text)) = parts.first_mut() else { return };
        let mut shared = std::mem::take(text);
        // Providers refuse a part that is only white space.
        let cut = Some(bytes).filter(|&at| {
            shared.split_at_checked(at).is_some_and(|(a, b)| !a.trim().is_empty() && !b.trim().is_empty())
        });
        let rest = cut.map(|at| Part::Text(shared.split_off(at)));
        parts.splice(..1, [Part::Shared(shared)].into_iter().chain(rest));
    }

    /// All of the text, for a guess at its tokens.
    pub fn text_bytes(&self) -> usize {
        self.history_bytes + self.system.iter().chain(&self.user).map(|part| part.text().len()).sum::<usize>()
    }
}

/// What the model is told of an answer that did not fit the schema.
pub fn repair(unfit: &Step) -> String {
    format!("{}{}", unfit.failure, schema::REPAIR)
}

impl Part<'_> {
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Shared(text) => text,
            Self::File(_) => "",
        }
    }
}

fn user_parts<'a>(plan: &Plan, cells: &'a [String]) -> Vec<Part<'a>> {
    let Some(template) = plan.prompt.as_ref().filter(|_| !plan.file_cells.is_empty()) else {
        return vec![Part::Text(template::render(plan.prompt.as_ref(), cells))];
    };
    let (mut parts, mut text) = (Vec::new(), String::new());
    for (index, piece) in template.texts.iter().enumerate() {
        text += piece;
        let Some((place, cell)) = template.cells.get(index).and_then(|&at| Some((at, cells.get(at as usize)?))) else {
            break;
        };
        match File::parse(cell).filter(|_| plan.file_cells.contains(&place)) {
            Some(file) => parts.extend([Part::Text(std::mem::take(&mut text)), Part::File(file)]),
            None => text += cell,
        }
    }
    parts.push(Part::Text(text));
    parts.retain(|part| !matches!(part, Part::Text(text) if text.trim().is_empty()));
    parts
}
