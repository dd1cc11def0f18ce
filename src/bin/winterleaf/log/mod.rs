//! The signing log: the file `log` of a key directory, with a line for each thing that was done.
//!
//! It is there for people. No command but `winterleaf log` reads its records, so nothing in it can
//! stop a signature, or decide which index comes next.

mod append;
mod line;
mod read;
mod record;

use std::path::{Path, PathBuf};

pub use self::append::Log;
pub use self::line::Unreadable;
pub use self::read::Lines;
pub use self::record::{Event, Form, Indices, Name, Record};

pub fn path(dir: &Path) -> PathBuf {
    dir.join("log")
}

/// Records `event` in the key directory `dir`, or warns that it could not.
pub fn record(dir: &Path, event: Event) {
    Log::of(dir).append(&Record::now(event));
}
