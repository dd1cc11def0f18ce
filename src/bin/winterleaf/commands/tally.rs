//! The lines and the exit status of `verify`, when some of its several files are not valid.

use std::path::Path;

use crate::failure::{Failure, Result, Status};
use crate::remedy::note_failure;
use crate::terminal::print;

/// How many of several files have failed.
#[derive(Default)]
pub struct Tally {
    invalid: usize,
    not_checked: usize,
}

impl Tally {
    /// A valid file has printed its line. Any other gets one here, and its cause goes with it.
    pub fn add(&mut self, file: &Path, outcome: Result<()>) -> Result<()> {
        let Err(failure) = outcome else { return Ok(()) };
        let (count, verdict) = match failure.status {
            Status::Invalid => (&mut self.invalid, "FAILED"),
            Status::Other => (&mut self.not_checked, "NOT CHECKED"),
        };
        *count += 1;
        print(format_args!("{}: {verdict}", file.display()))?;
        note_failure("error", &failure);
        Ok(())
    }

    /// As in `audit`, the status says "invalid" only if every file could be checked.
    pub fn finish(self, files: usize) -> Result<()> {
        let Self { invalid, not_checked } = self;
        let summary =
            format!("of {files} files, {invalid} failed and {not_checked} could not be checked");
        if not_checked > 0 {
            Err(Failure::new(summary))
        } else if invalid > 0 {
            Err(Failure::invalid(summary))
        } else {
            Ok(())
        }
    }
}
