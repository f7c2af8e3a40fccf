//! Refuses a workbook before it is parsed, if it is no ZIP archive or unpacks past the limits.

use std::{
    io::{self, BufReader, Read},
    path::Path,
};

use calamine::{Reader, Xlsx, XlsxError};
use zip::ZipArchive;

use crate::{
    error::{Cause, Fault},
    format::{COMPOUND_FILE, first_bytes, open_regular},
};

const UNPACKED_BYTES: usize = 2048 << 20;
/// The parts that calamine keeps in memory, by the end of their names.
const HELD_PARTS: [(&str, usize); 4] =
    [("sharedstrings.xml", 256 << 20), ("styles.xml", 32 << 20), ("workbook.xml", 32 << 20), (".rels", 256 << 20)];

pub fn check(path: &Path) -> Result<(), Fault> {
    let file = BufReader::new(open_regular(path)?);
    if first_bytes(path)?.starts_with(COMPOUND_FILE) {
        let has_password = matches!(Xlsx::new(file), Err(XlsxError::Password));
        return Err(if has_password { Cause::Password } else { Cause::OldWorkbook }.into());
    }
    let mut archive = ZipArchive::new(file).map_err(damaged)?;
    let mut total = 0_u64;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let (name, size) = (String::from_utf8_lossy(part.name_raw()).into_owned(), part.size());
        total = total.saturating_add(size);
        if total > UNPACKED_BYTES as u64 {
            return Err(Cause::UnpacksTooLarge { part: "the workbook".to_owned(), limit: UNPACKED_BYTES }.into());
        }
        if let Some(&(_, limit)) = HELD_PARTS.iter().find(|(end, _)| name.to_ascii_lowercase().ends_with(end))
            && size > limit as u64
        {
            return Err(Cause::UnpacksTooLarge { part: format!("the workbook's {name}"), limit }.into());
        }
        // The size is only the archive's claim. Unpacking also checks the part's checksum.
        if io::copy(&mut part.take(size + 1), &mut io::sink()).map_err(damaged)? > size {
            return Err(damaged(format!("{name} unpacks to more than its stated size")).into());
        }
    }
    Ok(())
}

/// Whether the workbook tells a spreadsheet not to trust the results that are saved with its formulas.
pub fn asks_for_calculation(path: &Path) -> Result<bool, Fault> {
    let mut archive = ZipArchive::new(BufReader::new(open_regular(path)?)).map_err(damaged)?;
    let mut xml = Vec::new();
    if let Ok(mut part) = archive.by_name("xl/workbook.xml") {
        part.read_to_end(&mut xml)?;
    }
    Ok(memchr::memmem::find(&xml, br#"fullCalcOnLoad="1""#).is_some())
}

fn damaged(error: impl ToString) -> Cause {
    Cause::BadWorkbook(error.to_string())
}
