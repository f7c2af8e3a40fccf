//! `inspect_dataset`: structure, and rows or statistics.

use serde_json::Value;

use super::{Call, choose};
use crate::{
    Fault, Port, Record,
    reply::{Reply, counted, shorten},
};

const USUAL_ROWS: u64 = 10;

pub fn dataset(call: &Call<'_>) -> Result<String, Fault> {
    let ports = call.ports()?;
    let port = ports.iter().find(|port| port.is_primary).unwrap_or(&ports[0]);
    let names: Vec<_> = port.dataset.shape.columns.iter().map(String::as_str).collect();
    let asked = call.arguments.texts("columns");
    let mut columns = asked.iter().map(|name| choose("column", name, &names)).collect::<Result<Vec<_>, _>>()?;
    if columns.is_empty() {
        columns.extend(0..names.len());
    }
    let others = ports.iter().filter(|other| other.name != port.name);
    let share = call.max_bytes / 3 / ports.len();
    let lines: Vec<_> = [port].into_iter().chain(others).map(|port| shorten(&describe(port), share)).collect();
    let reply = Reply::new(&lines.join("\n"), call.arguments.number("offset")?, call.max_bytes);
    if call.arguments.flag("statistics") {
        statistics(port, &columns, reply)
    } else {
        rows(call, port, &columns, reply)
    }
}

fn describe(port: &Port<'_>) -> String {
    let shape = &port.dataset.shape;
    let role = if port.is_primary { "Primary" } else { "Reference" };
    let documents = if shape.documents > 0 { format!(", {}", counted(shape.documents, "document")) } else { "".into() };
    let (rows, columns) = (counted(shape.rows, "row"), counted(shape.columns.len() as u64, "column"));
    format!("{role} dataset \"{}\": {rows}{documents}, {columns}: {}", port.name, Value::from(shape.columns.clone()))
}

fn statistics(port: &Port<'_>, columns: &[usize], mut reply: Reply) -> Result<String, Fault> {
    let summaries = port.dataset.statistics()?;
    for (shown, &column) in columns.iter().enumerate() {
        let name = Value::from(port.dataset.shape.columns[column].as_str());
        if !reply.add(&format!("{name}: {}", summaries[column])) {
            let left = counted((columns.len() - shown) as u64, "more column");
            return Ok(reply.end_with(&format!("Cut for size. For {left}, call again and name them in `columns`.")));
        }
    }
    Ok(reply.end())
}

fn rows(call: &Call<'_>, port: &Port<'_>, columns: &[usize], mut reply: Reply) -> Result<String, Fault> {
    let shape = &port.dataset.shape;
    let (start, end) = call.arguments.range("row", USUAL_ROWS)?.into_inner();
    if start > shape.rows.max(1) {
        return Err(Fault::Tell(format!("Dataset \"{}\" has only {}.", port.name, counted(shape.rows, "row"))));
    }
    for (number, record) in (start..=end).zip(port.dataset.first_rows(end)?.read_from(start - 1)?) {
        let row = object(&shape.columns, columns.iter().copied(), &record?);
        if !reply.add_or_resume(&format!("row {number}: "), &row, &format!("start_row={number}")) {
            return Ok(reply.end());
        }
    }
    Ok(if end < shape.rows { reply.end_with(&format!("More rows from start_row={}.", end + 1)) } else { reply.end() })
}

/// A row as a JSON object, written by hand so that numbers keep their digits and twin columns both appear.
pub fn object(names: &[String], columns: impl Iterator<Item = usize>, record: &Record) -> String {
    let field = |column: usize| {
        let (name, cell) = (Value::from(names[column].as_str()), record.cells.get(column)?);
        if record.json_cells.contains(&(column as u32)) {
            return (!cell.is_empty()).then(|| format!("{name}:{cell}"));
        }
        Some(format!("{name}:{}", Value::from(cell.as_str())))
    };
    format!("{{{}}}", columns.filter_map(field).collect::<Vec<_>>().join(","))
}
