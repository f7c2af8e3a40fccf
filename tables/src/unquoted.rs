//! Tab-separated text is often written with no quoting at all. A quote that starts a cell in one line and a quote
//! that ends a cell in a later line are then just text, and a reader that honours them joins those lines.

/// The number of lines in this record, if it has several and each would be a whole row were the quotes just text.
pub fn joined_rows(cells: &[String], line_break: &str) -> Option<usize> {
    if !cells.iter().any(|cell| cell.contains(line_break)) {
        return None;
    }
    let text = cells.join("\t");
    let lines: Vec<_> = text.split(line_break).filter(|line| !line.is_empty()).collect();
    (lines.len() > 1 && lines.iter().all(|line| line.split('\t').count() == cells.len())).then_some(lines.len())
}
