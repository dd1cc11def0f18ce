//! A JSON array on standard output, with an item on each line. It takes constant memory.

use serde::Serialize;

use crate::failure::{Failure, Result};
use crate::terminal::print;

#[derive(Default)]
pub struct JsonList {
    has_items: bool,
}

impl JsonList {
    /// The comma goes in front, so that an item is out at once, even if the process is then killed.
    pub fn push(&mut self, item: &impl Serialize) -> Result<()> {
        let item = serde_json::to_string(item).map_err(Failure::new)?;
        let before = if self.has_items { ',' } else { '[' };
        self.has_items = true;
        print(format_args!("{before} {item}"))
    }

    /// Ends the array. Call it after a failure too, so that what was printed is JSON.
    pub fn finish(self) -> Result<()> {
        print(if self.has_items { "]" } else { "[]" })
    }
}
