//! PDF. The library mends what it can and reads the rest as blank, so a page without text is asked why.

use std::{fs, path::Path};

use pdf_oxide::{PdfDocument, error::Error};

use super::{Failure, Pages};

const SCANNED: &str = "scanned or only a picture, with no text to read (there is no OCR)";
const DAMAGED: &str = "damaged, so its text cannot be read";
/// The end marker must be this close to the end of the file.
const TAIL_BYTES: usize = 2_048;
/// Less than this draws nothing worth the name.
const BLANK_CONTENT_BYTES: usize = 200;

pub fn read(path: &Path, pages: &mut Pages) -> Result<(), Failure> {
    let bytes = fs::read(path)?;
    let tail = bytes.iter().rev().skip_while(|&&byte| byte == 0 || byte.is_ascii_whitespace()).take(TAIL_BYTES);
    let is_cut_off = !tail.copied().collect::<Vec<_>>().windows(5).any(|backwards| backwards == b"FOE%%");
    let failure = |error| match error {
        Error::EncryptedPdf => Failure::locked(),
        error => Failure::damaged(error),
    };
    let pdf = PdfDocument::from_bytes(bytes).map_err(failure)?;
    if !pdf.is_authenticated() {
        return Err(Failure::locked());
    }
    if is_cut_off {
        pages.outline.losses.push("the file is damaged: its end is cut off, so text may be missing".to_owned());
    }
    for index in 0..pdf.page_count().map_err(failure)? {
        if pages.is_full() {
            break;
        }
        match pdf.extract_text(index) {
            Ok(text) if text.chars().any(char::is_alphabetic) => pages.add(&text, None)?,
            Ok(text) if is_cut_off && text.trim().is_empty() => pages.add("", Some(DAMAGED))?,
            Ok(text) => pages.add(&text, gap(&pdf, index, &text))?,
            Err(_) => pages.add("", Some(DAMAGED))?,
        }
    }
    Ok(())
}

/// Why a page has no words. A scan may carry a page number as text.
fn gap(pdf: &PdfDocument, index: usize, text: &str) -> Option<&'static str> {
    if pdf.page_image_handles(index).is_ok_and(|images| !images.is_empty()) {
        return Some(SCANNED);
    }
    match pdf.get_page_content_data(index) {
        Err(_) => Some(DAMAGED),
        Ok(content) if content.len() > BLANK_CONTENT_BYTES && text.trim().is_empty() => Some(SCANNED),
        Ok(_) => None,
    }
}
