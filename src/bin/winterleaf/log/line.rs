//! A record as a line of the log: a JSON object, with a version first and a checksum last.
//!
//! Without the checksum, one flipped bit could say that another index signed a file.

use serde::{Deserialize, Serialize};

use super::Record;
use crate::terminal::escaped;

const VERSION: u32 = 1;

/// What stands between the bytes that the checksum covers and its digits.
const CHECKSUM_FIELD: &str = r#","crc32":""#;

#[derive(Serialize, Deserialize)]
struct Versioned<R> {
    version: u32,
    #[serde(flatten)]
    record: R,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unreadable {
    Damaged,
    /// The line is whole, but of a version or an event that this release does not have.
    Newer,
}

/// The line of `record`, without a line end. It has no character that a terminal would obey.
pub fn encode(record: &Record) -> serde_json::Result<String> {
    let object = escaped(serde_json::to_string(&Versioned { version: VERSION, record })?);
    let fields = object.strip_suffix('}').unwrap_or(&object);
    Ok(format!("{fields}{CHECKSUM_FIELD}{}", ending(fields)))
}

pub fn decode(line: &[u8]) -> Result<Record, Unreadable> {
    let line = str::from_utf8(line).map_err(|_| Unreadable::Damaged)?;
    // An editor may have added a byte order mark, or changed the line ends.
    let line = line.trim_start_matches('\u{feff}').trim();
    let (fields, checksum) = line.rsplit_once(CHECKSUM_FIELD).ok_or(Unreadable::Damaged)?;
    if checksum != ending(fields) {
        return Err(Unreadable::Damaged);
    }
    match serde_json::from_str(line) {
        Ok(Versioned { version: VERSION, record }) => Ok(record),
        _ => Err(Unreadable::Newer),
    }
}

/// The checksum of `fields`, and what closes its string and the object.
fn ending(fields: &str) -> String {
    format!("{:08x}\"}}", crc32fast::hash(fields.as_bytes()))
}
