//! A file as a moving window of text, with its line number. Invalid bytes are a fault once the text before them
//! is used up; they are never replaced.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr2, memchr2_iter};

use super::encoding::{self, Guess, name_of};
use crate::{
    Format,
    error::{Cause, Fault},
    format::open_regular,
};

const CHUNK_BYTES: usize = 64 * 1024;

/// A file of known encoding, which can be read from its start more than once.
#[derive(Clone)]
pub struct Source {
    path: PathBuf,
    encoding: &'static Encoding,
    is_doubtful: bool,
}

impl Source {
    pub fn new(path: &Path, encoding: Option<&str>) -> Result<Self, Fault> {
        let named = encoding.map(encoding::named).transpose()?;
        let mut file = open_regular(path)?;
        let mut sample = Vec::new();
        read_onto(&mut file, &mut sample, CHUNK_BYTES)?;
        if let Some(encoding) = Encoding::for_bom(&sample).map(|(encoding, _)| encoding).or(named) {
            return Ok(Self { path: path.to_owned(), encoding, is_doubtful: false });
        }
        // ASCII tells nothing about the encoding, so the sample starts where the ASCII ends.
        while !sample.is_empty() && sample.is_ascii() {
            sample.clear();
            read_onto(&mut file, &mut sample, CHUNK_BYTES)?;
        }
        read_onto(&mut file, &mut sample, CHUNK_BYTES)?;
        let Guess { encoding, is_doubtful } = encoding::guess(&sample);
        Ok(Self { path: path.to_owned(), encoding, is_doubtful })
    }

    /// Refuses a doubtful encoding, at the first line that depends on it. JSON is UTF-8 whenever it can be.
    pub fn certain(self, format: Format, max_line_bytes: usize) -> Result<Self, Fault> {
        if !self.is_doubtful || (self.encoding == UTF_8 && matches!(format, Format::Json | Format::JsonLines)) {
            return Ok(self);
        }
        let mut text = self.text_from(1, max_line_bytes)?;
        let mut line = 1;
        while text.next_line(max_line_bytes).is_ok_and(|next| next.is_some_and(|(_, text)| text.is_ascii())) {
            line += 1;
        }
        Err(Cause::DoubtfulEncoding(self.encoding_name()).at(line))
    }

    pub fn encoding_name(&self) -> &'static str {
        name_of(self.encoding)
    }

    pub fn lossy(&self) -> Result<impl Read + Send + use<>, Fault> {
        let file = File::open(&self.path)?;
        Ok(DecodeReaderBytesBuilder::new().encoding(Some(self.encoding)).strip_bom(true).build(file))
    }

    /// The text from the start of `line`, or from its end if it is shorter.
    pub fn text_from(&self, line: u64, max_line_bytes: usize) -> Result<Text, Fault> {
        let mut text = Text {
            file: File::open(&self.path)?,
            decoder: self.encoding.new_decoder_with_bom_removal(),
            bytes: Vec::new(),
            window: String::new(),
            start: 0,
            line: 1,
            rest: Rest::Unread,
        };
        while text.line < line && text.next_line(max_line_bytes)?.is_some() {}
        Ok(text)
    }
}

fn read_onto(file: &mut File, bytes: &mut Vec<u8>, count: usize) -> std::io::Result<usize> {
    bytes.reserve(count);
    file.take(count as u64).read_to_end(bytes)
}

/// What follows the window.
#[derive(PartialEq)]
enum Rest {
    Unread,
    Invalid,
    Nothing,
}

pub struct Text {
    file: File,
    decoder: Decoder,
    bytes: Vec<u8>,
    window: String,
    start: usize,
    line: u64,
    rest: Rest,
}

impl Text {
    /// The text that is decoded and not yet consumed.
    pub fn pending(&self) -> &str {
        &self.window[self.start..]
    }

    /// The line on which the pending text starts.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Whether the pending text is all that is left.
    pub fn is_complete(&self) -> bool {
        self.rest == Rest::Nothing
    }

    pub fn consume(&mut self, bytes: usize, line_breaks: u64) {
        self.start += bytes;
        self.line += line_breaks;
    }

    /// Consumes so many bytes, and gives them with the line on which they start.
    pub fn take(&mut self, bytes: usize) -> (u64, &str) {
        let (line, start) = (self.line, self.start);
        self.consume(bytes, line_breaks(&self.pending()[..bytes]));
        (line, &self.window[start..self.start])
    }

    /// The line break that ends the next line, which is LF if there is none.
    pub fn line_break(&mut self, max_bytes: usize) -> Result<&'static str, Fault> {
        self.next_line(max_bytes)?;
        let consumed = &self.window[..self.start];
        Ok(["\r\n", "\r"].into_iter().find(|ending| consumed.ends_with(ending)).unwrap_or("\n"))
    }

    /// Reads as much again as is pending, so that scanning a long row anew after each call stays linear.
    pub fn extend(&mut self) -> Result<(), Fault> {
        match self.rest {
            Rest::Unread => {}
            Rest::Nothing => return Ok(()),
            Rest::Invalid => {
                let line = self.line + line_breaks(self.pending());
                return Err(Cause::InvalidBytes(name_of(self.decoder.encoding())).at(line));
            }
        }
        self.window.drain(..self.start);
        self.start = 0;
        self.bytes.clear();
        let last = read_onto(&mut self.file, &mut self.bytes, self.window.len().max(CHUNK_BYTES))? == 0;
        let mut bytes = self.bytes.as_slice();
        loop {
            self.window.reserve(bytes.len() + 16);
            let (result, read) = self.decoder.decode_to_string_without_replacement(bytes, &mut self.window, last);
            bytes = &bytes[read..];
            self.rest = match result {
                DecoderResult::OutputFull => continue,
                DecoderResult::Malformed(..) => Rest::Invalid,
                DecoderResult::InputEmpty if last => Rest::Nothing,
                DecoderResult::InputEmpty => Rest::Unread,
            };
            return Ok(());
        }
    }

    /// The next line's number, and its text without the line break.
    pub fn next_line(&mut self, max_bytes: usize) -> Result<Option<(u64, &str)>, Fault> {
        loop {
            let pending = self.pending().as_bytes();
            let length = memchr2(b'\n', b'\r', pending).unwrap_or(pending.len());
            if length > max_bytes {
                return Err(Cause::RowTooLarge(max_bytes).at(self.line));
            }
            if pending.is_empty() && self.is_complete() {
                return Ok(None);
            }
            if let Some(ending) = line_ending(&pending[length..], self.is_complete()) {
                let (line, start) = (self.line, self.start);
                self.consume(length + ending, 1);
                return Ok(Some((line, &self.window[start..start + length])));
            }
            self.extend()?;
        }
    }
}

/// The length of the line break that `rest` starts with, or `None` if only more text can tell.
pub fn line_ending(rest: &[u8], complete: bool) -> Option<usize> {
    match rest {
        [] | [b'\r'] if !complete => None,
        [] => Some(0),
        [b'\r', b'\n', ..] => Some(2),
        _ => Some(1),
    }
}

/// Counts LF, CRLF and CR.
pub fn line_breaks(text: &str) -> u64 {
    let bytes = text.as_bytes();
    memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n")).count() as u64
}
