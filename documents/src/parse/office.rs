//! DOCX and PPTX.

use std::path::Path;

use office_oxide::{
    Document,
    docx::{BlockElement, BreakType, ParagraphContent, RunContent},
};

use super::{Failure, Pages, pages::PAGE_BYTES, text::wrapped};
use crate::document::Unit;

const PAGE_BREAK: char = '\u{c}';

fn open(path: &Path, pages: &mut Pages) -> Result<Document, Failure> {
    let document = Document::open(path).map_err(failure)?;
    let loss = document.damage().into_iter().find(|damage| damage.is_loss());
    pages.outline.losses.extend(loss.map(|loss| format!("the file is damaged, so text may be missing ({loss})")));
    Ok(document)
}

/// The libraries tell a password only in words.
pub fn failure(error: impl ToString) -> Failure {
    let cause = error.to_string();
    if cause.contains("password") { Failure::locked() } else { Failure::damaged(cause) }
}

pub fn read_pptx(path: &Path, pages: &mut Pages) -> Result<(), Failure> {
    let document = open(path, pages)?;
    let deck = document.as_pptx().ok_or_else(|| Failure::damaged("it is no PPTX"))?;
    pages.outline.unit = Unit::Slide;
    for index in 0..deck.slides.len() {
        let text = deck.slide_plain_text(index).unwrap_or_default();
        pages.add(&text, text.trim().is_empty().then_some("no text; pictures are not read"))?;
    }
    Ok(())
}

/// A DOCX is laid out only when it is shown, so a page here ends at a page break or at a size.
pub fn read_docx(path: &Path, pages: &mut Pages) -> Result<(), Failure> {
    let mut document = open(path, pages)?.as_docx().ok_or_else(|| Failure::damaged("it is no DOCX"))?.clone();
    for element in &mut document.body.elements {
        let BlockElement::Paragraph(paragraph) = element else { continue };
        for content in &mut paragraph.content {
            let ParagraphContent::Run(run) = content else { continue };
            for piece in run.content.iter_mut().filter(|piece| matches!(piece, RunContent::Break(BreakType::Page))) {
                *piece = RunContent::Text(PAGE_BREAK.to_string());
            }
        }
    }
    pages.outline.remark = Some("pages are divided at page breaks and by length, and may differ from Word's".into());
    for part in document.plain_text().split(PAGE_BREAK) {
        for page in wrapped(part, PAGE_BYTES) {
            pages.add(page, None)?;
        }
    }
    Ok(())
}
