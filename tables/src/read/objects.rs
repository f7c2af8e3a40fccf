//! The objects of a JSON or JSON Lines file, one at a time. Either extension may hold either layout: Spark,
//! for one, names its JSON Lines `.json`.

use serde::de::IgnoredAny;

use super::{
    Limits,
    text::{Source, Text, line_breaks},
};
use crate::{
    Format,
    error::{Cause, Fault},
    json,
};

pub struct Objects {
    text: Text,
    layout: Layout,
    row_bytes: usize,
    count: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Lines,
    Array,
    Series,
    Ended,
}

impl Objects {
    pub fn new(source: &Source, format: Format, limits: Limits) -> Result<Self, Fault> {
        let text = source.text_from(1, limits.row_bytes)?;
        let mut objects = Self { text, layout: Layout::Lines, row_bytes: limits.row_bytes, count: 0 };
        if objects.skip(b'[')? {
            objects.layout = Layout::Array;
        } else if format == Format::Json {
            objects.layout = Layout::Series;
        }
        Ok(objects)
    }

    /// Calls `visit` with the position, key and JSON text of each entry of the next object, if there is one.
    /// A blank line is an object without entries.
    pub fn visit_next(&mut self, mut visit: impl FnMut(usize, &str, &str) -> Result<(), Cause>) -> Result<bool, Fault> {
        let invalid = if self.layout == Layout::Lines { Cause::InvalidJsonLine } else { Cause::InvalidJson };
        let Some((line, object)) = self.next_object()? else { return Ok(false) };
        // Files that were joined end to end carry a byte-order mark at each seam.
        let object = object.trim_start_matches('\u{feff}');
        if !object.trim_start().is_empty() {
            let entries = json::entries(object).map_err(|error| syntax(&error, line, invalid))?;
            for (position, (key, value)) in entries.iter().enumerate() {
                visit(position, key, value).map_err(|cause| cause.at(line))?;
            }
        }
        Ok(true)
    }

    fn next_object(&mut self) -> Result<Option<(u64, &str)>, Fault> {
        match self.layout {
            Layout::Lines => return self.text.next_line(self.row_bytes),
            Layout::Ended => return Ok(None),
            Layout::Array => {
                if self.skip(b']')? {
                    self.layout = Layout::Ended;
                    return self.peek()?.map_or(Ok(None), |_| Err(self.invalid("text follows the array")));
                }
                if self.count > 0 && !self.skip(b',')? {
                    return Err(self.invalid("expected `,` or `]`"));
                }
            }
            Layout::Series => match self.peek()? {
                // It would be one row with the whole table in it.
                None if self.count == 1 => return Err(Cause::LoneObject.into()),
                None => return Ok(None),
                Some(_) => {}
            },
        }
        if self.peek()? != Some(b'{') {
            return Err(self.invalid("expected an object"));
        }
        self.count += 1;
        let length = self.object_length()?;
        Ok(Some(self.text.take(length)))
    }

    fn object_length(&mut self) -> Result<usize, Fault> {
        loop {
            let (pending, complete, line) = (self.text.pending(), self.text.is_complete(), self.text.line());
            // A number that the window cuts short would look like a fault rather than an early end.
            let whole = if complete { pending } else { &pending[..pending.rfind('}').map_or(0, |last| last + 1)] };
            let mut values = serde_json::Deserializer::from_str(whole).into_iter::<IgnoredAny>();
            match values.next() {
                Some(Ok(_)) if values.byte_offset() <= self.row_bytes => return Ok(values.byte_offset()),
                Some(Err(error)) if complete || !error.is_eof() => {
                    return Err(syntax(&error, line, Cause::InvalidJson));
                }
                _ if pending.len() > self.row_bytes => return Err(Cause::RowTooLarge(self.row_bytes).at(line)),
                _ => self.text.extend()?,
            }
        }
    }

    /// Passes white space, and gives the byte after it.
    fn peek(&mut self) -> Result<Option<u8>, Fault> {
        loop {
            let pending = self.text.pending();
            let next = pending.trim_ascii_start().bytes().next();
            // A CR may be the first half of a CRLF.
            let kept =
                if next.is_some() { pending.trim_ascii_start().len() } else { usize::from(pending.ends_with('\r')) };
            let space = &pending[..pending.len() - kept];
            self.text.consume(space.len(), line_breaks(space));
            if next.is_some() || self.text.is_complete() {
                return Ok(next);
            }
            self.text.extend()?;
        }
    }

    /// Passes `sign` if it comes next.
    fn skip(&mut self, sign: u8) -> Result<bool, Fault> {
        let found = self.peek()? == Some(sign);
        self.text.consume(usize::from(found), 0);
        Ok(found)
    }

    fn invalid(&self, why: &str) -> Fault {
        Cause::InvalidJson(why.to_owned()).at(self.text.line())
    }
}

/// serde_json saw only the object that starts on `line`, so its own line number would mislead.
fn syntax(error: &serde_json::Error, line: u64, invalid: fn(String) -> Cause) -> Fault {
    let message = error.to_string().replace(&format!(" at line {} column ", error.line()), " at byte ");
    invalid(message).at(line + error.line().saturating_sub(1) as u64)
}
