//! A JSON array on standard output, with an item on each line. It takes constant memory.

use serde::Serialize;

use crate::failure::{Failure, Result};
use crate::terminal::print;

#[derive(Default)]
pub struct JsonList {
    /// The newest item waits here until it is known whether a comma follows it.
    last: Option<String>,
}

impl JsonList {
    pub fn push(&mut self, item: &impl Serialize) -> Result<()> {
        let item = serde_json::to_string(item).map_err(Failure::new)?;
        match self.last.replace(item) {
            Some(earlier) => print(format_args!("{earlier},")),
            None => print("["),
        }
    }

    /// Ends the array. Call it after a failure too, so that what was printed is JSON.
    pub fn finish(self) -> Result<()> {
        let Some(last) = self.last else { return print("[]") };
        print(last)?;
        print("]")
    }
}
