//! A file's name from a model's words: safe on any system, and with the letters of any language kept.

const STEM_BYTES: usize = 120;
const DEVICES: [&str; 4] = ["CON", "PRN", "AUX", "NUL"];

pub fn file_name(title: &str, fallback: &str, extension: &str) -> String {
    let title = match title.rsplit_once('.') {
        Some((stem, ending)) if ending.eq_ignore_ascii_case(extension) => stem,
        _ => title,
    };
    let words = title.split(|c: char| !(c.is_alphanumeric() || "-_.,()+·".contains(c)));
    let words: Vec<_> = words.map(|word| word.trim_matches('.')).filter(|word| !word.is_empty()).collect();
    let stem = words.join(" ");
    let stem = crate::fit::prefix(stem.trim_start_matches(['-', '.', ' ']), STEM_BYTES).trim_end_matches(['.', ' ']);
    let stem = if stem.is_empty() { fallback } else { stem };
    format!("{}{stem}.{extension}", if is_device(stem) { "_" } else { "" })
}

/// Windows takes these names for devices, whatever their extension.
fn is_device(stem: &str) -> bool {
    let name = stem.split('.').next().unwrap_or_default().to_ascii_uppercase();
    let port = name.strip_prefix("COM").or_else(|| name.strip_prefix("LPT"));
    DEVICES.contains(&name.as_str()) || port.is_some_and(|port| port.len() == 1 && port.parse::<u8>().is_ok())
}
