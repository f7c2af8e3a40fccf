//! Refuses a footer that is too large, or whose schema nests too deep. The parquet crate builds a schema by recursion
//! with no limit, and an overflow of the stack would end the whole process. So the footer, which is in Thrift's
//! compact protocol, is walked here first.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
};

use super::MAX_DEPTH;
use crate::error::{Cause, Fault};

const FOOTER_BYTES: usize = 128 << 20;
/// A list or a map takes two levels of the schema.
const SCHEMA_LEVELS: usize = 2 * MAX_DEPTH + 2;
const THRIFT_LEVELS: usize = 16;
/// The ids of `FileMetaData.schema`, and of `num_children` in one of its elements.
const CHILDREN_FIELD: [u64; 2] = [2, 5];

pub fn check(mut file: &File) -> Result<(), Fault> {
    let damaged = || Cause::BadParquet("its footer cannot be read".to_owned());
    let (mut length, mut magic) = ([0; 4], [0; 4]);
    file.seek(SeekFrom::End(-8)).map_err(|_| damaged())?;
    file.read_exact(&mut length).and_then(|()| file.read_exact(&mut magic))?;
    let length = u32::from_le_bytes(length);
    if magic != *b"PAR1" {
        return Err(damaged().into());
    }
    if length as usize > FOOTER_BYTES {
        return Err(Cause::FooterTooLarge(FOOTER_BYTES).into());
    }
    file.seek(SeekFrom::End(-8 - i64::from(length))).map_err(|_| damaged())?;
    let mut footer = vec![0; length as usize];
    file.read_exact(&mut footer)?;
    let mut walk = Walk { rest: &footer, path: Vec::new(), open_groups: Vec::new() };
    let walked = walk.fields(0);
    if walk.open_groups.len() > SCHEMA_LEVELS {
        return Err(Cause::TooDeep(MAX_DEPTH).into());
    }
    Ok(walked.ok_or_else(damaged)?)
}

struct Walk<'a> {
    rest: &'a [u8],
    /// The ids of the fields around the current value.
    path: Vec<u64>,
    /// The schema is a tree in depth-first order. Per group above the next element, the children still to come.
    open_groups: Vec<u64>,
}

impl Walk<'_> {
    fn fields(&mut self, depth: usize) -> Option<()> {
        let is_element = self.path == CHILDREN_FIELD[..1];
        let (mut id, mut children) = (0_u64, 0);
        while let header @ 1.. = self.byte()? {
            id = if header >> 4 == 0 { self.varint()? >> 1 } else { id.checked_add((header >> 4).into())? };
            self.path.push(id);
            match header & 15 {
                // A boolean field's value is in its header.
                1 | 2 => {}
                _ if self.path == CHILDREN_FIELD => children = self.varint()? >> 1,
                kind => self.value(kind, depth + 1)?,
            }
            self.path.pop();
        }
        if is_element { self.element(children) } else { Some(()) }
    }

    fn element(&mut self, children: u64) -> Option<()> {
        if let Some(left) = self.open_groups.last_mut() {
            *left -= 1;
        }
        self.open_groups.push(children);
        while self.open_groups.pop_if(|left| *left == 0).is_some() {}
        (self.open_groups.len() <= SCHEMA_LEVELS).then_some(())
    }

    fn value(&mut self, kind: u8, depth: usize) -> Option<()> {
        match kind {
            _ if depth > THRIFT_LEVELS => None,
            1..=3 => self.pass(1),
            4..=6 => self.varint().map(drop),
            7 => self.pass(8),
            8 => self.varint().and_then(|length| self.pass(length)),
            9 | 10 => {
                let header = self.byte()?;
                let count = if header >> 4 == 15 { self.varint()? } else { (header >> 4).into() };
                (0..count).try_for_each(|_| self.value(header & 15, depth + 1))
            }
            12 => self.fields(depth),
            _ => None,
        }
    }

    fn pass(&mut self, bytes: u64) -> Option<()> {
        self.rest.split_off(..usize::try_from(bytes).ok()?).map(drop)
    }

    fn byte(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 127) << shift;
            if byte < 128 {
                return Some(value);
            }
        }
        None
    }
}
