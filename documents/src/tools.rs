//! Runs one call, and finds the dataset and the document that its arguments name.

mod inspect;
mod read;
mod search;
mod search_in;

use serde_json::Value;

use crate::{
    Fault, Port,
    arguments::Arguments,
    document::{Document, Unit},
    reply::{counted, shorten},
    search::fold,
};

const SUGGESTED_KEYS: usize = 5;

/// Runs a tool of [`definitions`](crate::definitions). Neither the result nor what goes back to the model is longer
/// than `max_bytes`.
pub fn call(tool: &str, arguments: &Value, ports: &[Port<'_>], max_bytes: usize) -> Result<String, Fault> {
    let call = Call { arguments: Arguments(arguments), ports, max_bytes };
    let result = match tool {
        "inspect_dataset" => inspect::dataset(&call),
        "search_documents" => search::documents(&call),
        "search_in_document" => search_in::document(&call),
        "read_document_pages" => read::pages(&call),
        "read_file_by_key" => read::file(&call),
        "inspect_excel_formulas" => read::formulas(&call),
        _ => Err(Fault::Tell(format!("There is no tool named {tool}."))),
    };
    match result {
        Ok(text) => Ok(shorten(&text, max_bytes)),
        Err(Fault::Tell(text)) => Err(Fault::Tell(shorten(&text, max_bytes))),
        retry => retry,
    }
}

struct Call<'a> {
    arguments: Arguments<'a>,
    ports: &'a [Port<'a>],
    max_bytes: usize,
}

impl<'a> Call<'a> {
    /// The dataset that the call names, or all of them. Never empty.
    fn ports(&self) -> Result<&'a [Port<'a>], Fault> {
        if self.ports.is_empty() {
            return Err(Fault::Tell("No dataset is connected.".to_owned()));
        }
        let Some(name) = self.arguments.text("dataset") else { return Ok(self.ports) };
        let primary = || self.ports.iter().position(|port| port.is_primary && name.eq_ignore_ascii_case("primary"));
        let names: Vec<_> = self.ports.iter().map(|port| port.name).collect();
        let index = choose("dataset", &name, &names).or_else(|fault| primary().ok_or(fault))?;
        Ok(&self.ports[index..=index])
    }

    /// The document that `key` names, with its key as the dataset spells it.
    fn document(&self) -> Result<(&'a str, &'a Document), Fault> {
        let asked = self.arguments.required("key")?;
        let mut catalogs = Vec::new();
        for port in self.ports()?.iter().filter(|port| port.dataset.shape.documents > 0) {
            catalogs.push((port, port.dataset.catalog()?));
        }
        let name = |port: usize, entry| {
            format!("\"{}\" in dataset \"{}\"", catalogs[port].1.key(entry), catalogs[port].0.name)
        };
        let mut fits = Vec::new();
        for (port, (_, catalog)) in catalogs.iter().enumerate() {
            fits.extend(catalog.fits(&asked).into_iter().map(|(fit, entry)| (fit, port, entry)));
        }
        let Some(&(best, port, entry)) = fits.iter().min() else {
            let mut near = Vec::new();
            for (port, (_, catalog)) in catalogs.iter().enumerate() {
                near.extend(catalog.likenesses(&asked).map(|(likeness, entry)| (likeness, port, entry)));
            }
            near.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
            let near: Vec<_> = near.iter().take(SUGGESTED_KEYS).map(|&(_, port, entry)| name(port, entry)).collect();
            return Err(Fault::Tell(if near.is_empty() {
                "There are no files here. Read rows with inspect_dataset, or find them with search_documents.".into()
            } else {
                format!("No file has the key \"{}\". The nearest: {}.", shorten(&asked, 200), near.join(", "))
            }));
        };
        fits.retain(|&(fit, ..)| fit == best);
        let sha256 = |port: usize, entry| &catalogs[port].1.file(entry).1.sha256;
        if fits.iter().any(|&(_, other_port, other)| sha256(other_port, other) != sha256(port, entry)) {
            let some: Vec<_> = fits.iter().take(SUGGESTED_KEYS).map(|&(_, port, entry)| name(port, entry)).collect();
            let count = fits.len();
            return Err(Fault::Tell(format!(
                "{count} files fit; give `key` and `dataset` in full: {}.",
                some.join(", ")
            )));
        }
        let (port, catalog) = catalogs[port];
        let key = catalog.key(entry);
        let document = port.dataset.document(entry)?.as_ref();
        Ok((key, document.map_err(|why| Fault::Tell(format!("{key} cannot be read: {why}.")))?))
    }
}

/// The position of the name that was asked for: as spelled, or else in any letter case and Unicode form.
fn choose(noun: &str, asked: &str, names: &[&str]) -> Result<usize, Fault> {
    let respelled = || names.iter().position(|name| fold(name.trim()) == fold(asked.trim()));
    names.iter().position(|&name| name == asked).or_else(respelled).ok_or_else(|| {
        Fault::Tell(format!("There is no {noun} \"{}\". There are: {}.", shorten(asked, 200), Value::from(names)))
    })
}

/// The first lines of any result about a document: its size, and what could not be read.
fn heading(key: &str, document: &Document) -> String {
    let outline = &document.outline;
    let sheets = outline.sheets.iter().map(|sheet| match &sheet.name {
        Some(name) => format!("sheet \"{name}\" ({})", counted(sheet.last_row, "row")),
        None => counted(sheet.last_row, outline.unit.name()),
    });
    let size = match outline.unit {
        Unit::Page | Unit::Slide => counted(outline.pages, outline.unit.name()),
        Unit::Line | Unit::Row => sheets.collect::<Vec<_>>().join(", "),
    };
    let notes: String = outline.losses.iter().chain(&outline.remark).map(|note| format!("\nNote: {note}.")).collect();
    format!("{key}: {size}{notes}")
}
