//! Which cells a spreadsheet would run when it opens a CSV or TSV file.

/// East Asian spreadsheets take the full-width signs too.
const SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

pub fn is_formula(cell: &str) -> bool {
    // Spreadsheets may trim a cell before they look at it. A sign alone is shown as it is.
    let signed = || cell.trim_start().strip_prefix(SIGNS).is_some_and(|rest| !rest.is_empty());
    cell.starts_with(['\t', '\r']) || (signed() && !is_signed_number(cell.trim()))
}

/// Such as `-5`, `+1.5e-3`, `-1,234.50` or `-12%`.
fn is_signed_number(cell: &str) -> bool {
    let Some(number) = cell.strip_prefix(['+', '-']) else { return false };
    let number = number.strip_suffix('%').unwrap_or(number);
    let (digits, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    digits.bytes().any(|byte| byte.is_ascii_digit())
        && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b',')
        && exponent.parse::<i32>().is_ok()
}
