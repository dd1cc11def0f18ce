//! Reading a log of any size, a line at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use super::{Record, Unreadable, line};

/// No record is this long, even if every character of its names needs an escape.
const MAX_LINE_LEN: u64 = 1 << 20;

/// The lines of a log that are not blank.
pub struct Lines {
    input: BufReader<File>,
    count: u64,
}

pub struct Line {
    /// The first line has the number 1.
    pub number: u64,
    pub record: Result<Record, Unreadable>,
}

impl Lines {
    pub fn new(file: File) -> Self {
        Self { input: BufReader::with_capacity(64 << 10, file), count: 0 }
    }

    pub fn read(&mut self) -> io::Result<Option<Line>> {
        let mut bytes = Vec::new();
        while bytes.trim_ascii().is_empty() {
            bytes.clear();
            if (&mut self.input).take(MAX_LINE_LEN).read_until(b'\n', &mut bytes)? == 0 {
                return Ok(None);
            }
            if !bytes.ends_with(b"\n") && bytes.len() as u64 == MAX_LINE_LEN {
                self.input.skip_until(b'\n')?;
            }
            self.count += 1;
        }
        Ok(Some(Line { number: self.count, record: line::decode(&bytes) }))
    }
}
