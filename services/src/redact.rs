//! Taking secrets out of what a service sends back. Services echo them, in errors above all.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::Fault;

const MARK: &str = "[secret]";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn percent_encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub struct Redactor {
    /// The longest first, since one secret can be part of another.
    spellings: Vec<String>,
}

impl Redactor {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let secrets = secrets.into_iter().map(str::trim).filter(|secret| !secret.is_empty());
        let mut spellings: Vec<String> = secrets.flat_map(spellings).collect();
        spellings.sort_by(|a, b| b.len().cmp(&a.len()).then_with(|| a.cmp(b)));
        spellings.dedup();
        Self { spellings }
    }

    pub fn finds(&self, text: &str) -> bool {
        self.spellings.iter().any(|spelling| text.contains(spelling))
    }

    pub fn clean(&self, text: &mut String) {
        for spelling in &self.spellings {
            if text.contains(spelling) {
                *text = text.replace(spelling, MARK);
            }
        }
    }

    pub fn fault(&self, mut fault: Fault) -> Fault {
        self.clean(fault.reason_mut());
        fault
    }
}

fn spellings(secret: &str) -> [String; 7] {
    let quoted = Value::from(secret).to_string();
    let in_json = &quoted[1..quoted.len() - 1];
    [
        secret.to_owned(),
        in_json.to_owned(),
        in_json.replace('/', "\\/"),
        percent_encode(secret),
        percent_encode(secret).replace("%2F", "/"),
        url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
        html_escape::encode_double_quoted_attribute(secret).into_owned(),
    ]
}
