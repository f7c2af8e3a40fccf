//! `read_document_pages`, `read_file_by_key` and `inspect_excel_formulas`: a range of one document.

use super::{Call, choose, heading};
use crate::{
    Fault,
    document::{Document, Sheet},
    reply::{Reply, counted},
};

pub fn pages(call: &Call<'_>) -> Result<String, Fault> {
    let (key, document) = call.document()?;
    read_pages(call, key, document)
}

pub fn file(call: &Call<'_>) -> Result<String, Fault> {
    let (key, document) = call.document()?;
    let sheets = &document.outline.sheets;
    if sheets.is_empty() || (call.arguments.has_range("page") && !call.arguments.has_range("row")) {
        return read_pages(call, key, document);
    }
    read_rows(call, &heading(key, document), document, sheets, "No rows in this range.")
}

pub fn formulas(call: &Call<'_>) -> Result<String, Fault> {
    let (key, document) = call.document()?;
    let sheets = &document.outline.formulas;
    if sheets.is_empty() {
        return Err(Fault::Tell(format!("{key} is not a workbook, so it has no formulas. Use read_file_by_key.")));
    }
    read_rows(call, &heading(key, document), document, sheets, "No formulas in this range.")
}

fn read_pages(call: &Call<'_>, key: &str, document: &Document) -> Result<String, Fault> {
    let outline = &document.outline;
    let range = call.arguments.range("page", u64::MAX)?;
    let pages = counted(outline.pages, "page");
    if *range.start() > outline.pages.max(1) {
        return Err(Fault::Tell(format!("{key} has only {pages}.")));
    }
    let division = if outline.sheets.is_empty() { String::new() } else { format!("\nIt is shown as {pages}.") };
    let heading = heading(key, document) + &division;
    let mut reply = Reply::new(&heading, call.arguments.number("offset")?, call.max_bytes);
    for (page, number) in document.pages_from(range.start() - 1)?.zip(range) {
        let (index, page) = page?;
        let text = match page.gap {
            Some(gap) => format!("[{gap}] {}", page.text),
            None if page.text.trim().is_empty() => "[blank]".to_owned(),
            None => page.text,
        };
        let label = format!("--- {} ---\n", document.place(index, None));
        if !reply.add_or_resume(&label, text.trim_end(), &format!("start_page={number}")) {
            break;
        }
    }
    Ok(reply.end())
}

fn read_rows(call: &Call<'_>, heading: &str, document: &Document, all: &[Sheet], none: &str) -> Result<String, Fault> {
    let range = call.arguments.range("row", u64::MAX)?;
    let mut reply = Reply::new(heading, call.arguments.number("offset")?, call.max_bytes);
    for sheet in chosen_sheets(call, all)? {
        let title = sheet.name.iter().map(|name| format!("--- sheet \"{name}\" ---\n"));
        // A workbook's header is its first row, which needs no repeating.
        let header = sheet.header.iter().filter(|_| sheet.name.is_none() || *range.start() > 1);
        let mut above: String = title.chain(header.map(|header| format!("header: {header}\n"))).collect();
        let resume: String = sheet.name.iter().map(|name| format!("sheet=\"{name}\", ")).collect();
        'sheet: for page in document.pages_from_row(sheet, *range.start())? {
            for (number, text) in page?.passages().filter_map(|(number, text)| Some((number?, text))) {
                if number > *range.end() {
                    break 'sheet;
                }
                if number >= *range.start() {
                    let label = format!("{}{number}: ", std::mem::take(&mut above));
                    if !reply.add_or_resume(&label, text, &format!("{resume}start_row={number}")) {
                        return Ok(reply.end());
                    }
                }
            }
        }
    }
    Ok(if reply.has_items() { reply.end() } else { reply.end_with(none) })
}

/// The sheet that the call names, or all of them.
fn chosen_sheets<'a>(call: &Call<'_>, sheets: &'a [Sheet]) -> Result<&'a [Sheet], Fault> {
    let names: Vec<_> = sheets.iter().filter_map(|sheet| sheet.name.as_deref()).collect();
    let Some(name) = call.arguments.text("sheet").filter(|_| !names.is_empty()) else { return Ok(sheets) };
    let index = choose("sheet", &name, &names)?;
    Ok(&sheets[index..=index])
}
