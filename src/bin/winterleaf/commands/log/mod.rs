//! `winterleaf log`.

mod filter;
mod text;

use std::path::{Path, PathBuf};

use clap::Args;
use winterleaf::store::KeyDir;

use self::filter::Filter;
use crate::failure::{Failure, Result};
use crate::input::files;
use crate::log::{self, Lines, Record, Unreadable};
use crate::output::json_list::JsonList;
use crate::terminal::{note, print};

#[derive(Args)]
pub struct ShowLog {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filter: Filter,
    /// The key's directory, or a log that was taken from one
    #[arg(value_name = "KEYDIR")]
    dir: PathBuf,
}

pub fn run(args: &ShowLog) -> Result<()> {
    args.filter.check()?;
    let is_directory = args.dir.is_dir();
    let path = if is_directory { log::path(&args.dir) } else { args.dir.clone() };
    let mut json = args.json.then(JsonList::default);
    if is_directory && path.try_exists().is_ok_and(|exists| !exists) {
        // This fails if the directory is not a key's.
        KeyDir::new(&args.dir)?.public_key()?;
        note("Nothing has been recorded in this directory yet.");
        return json.map_or(Ok(()), JsonList::finish);
    }
    // A pipe that the user names has a writer. One in the log's place would never get any.
    if is_directory && path.metadata().is_ok_and(|found| !found.is_file()) {
        let cause = "this is not a regular file, so nothing is recorded; move it away";
        return Err(Failure::new(cause).at(&path));
    }
    let lines = Lines::new(files::open_named(&path)?);
    let counts = scan(lines, &path, &args.filter, |record| match &mut json {
        Some(json) => json.push(record),
        None => print(text::line(record)),
    });
    if !is_directory && counts.as_ref().is_ok_and(Counts::is_no_log) {
        let cause = "this has no record of a log whose checksum holds; give a key's directory, or \
                     its log as it was written";
        return Err(Failure::new(cause).at(&path));
    }
    json.map_or(Ok(()), JsonList::finish)?;
    counts?.report(&path, &args.filter);
    Ok(())
}

/// Calls `show` with each record that `filter` lets through.
fn scan(
    mut lines: Lines,
    path: &Path,
    filter: &Filter,
    mut show: impl FnMut(&Record) -> Result<()>,
) -> Result<Counts> {
    let mut counts = Counts::default();
    while let Some(line) = lines.read().map_err(Failure::io("read", path))? {
        match line.record {
            Ok(record) if filter.matches(&record) => {
                counts.shown += 1;
                show(&record)?;
            }
            Ok(_) => counts.filtered_out += 1,
            Err(Unreadable::Damaged) => counts.damaged.add(line.number),
            Err(Unreadable::Newer) => counts.newer.add(line.number),
        }
    }
    Ok(counts)
}

#[derive(Default)]
struct Counts {
    shown: u64,
    filtered_out: u64,
    damaged: Skipped,
    newer: Skipped,
}

impl Counts {
    fn is_no_log(&self) -> bool {
        self.shown + self.filtered_out + self.newer.count == 0 && self.damaged.count > 0
    }

    fn report(&self, path: &Path, filter: &Filter) {
        self.damaged.warn(path, "damaged or torn, which does not affect signing");
        self.newer.warn(path, "written by a newer winterleaf");
        if self.shown > 0 {
            return;
        }
        note("No record matches.");
        if filter.asks_for_an_index() {
            note(
                "An index has none here if it is unused, was lost to an interruption, or was used \
                 by another directory, through the library, or while there was no log.",
            );
        }
    }
}

/// Lines that could not be shown.
#[derive(Default)]
struct Skipped {
    count: u64,
    first_numbers: Vec<String>,
}

impl Skipped {
    const MOST_NAMED: usize = 10;

    fn add(&mut self, number: u64) {
        self.count += 1;
        if self.first_numbers.len() < Self::MOST_NAMED {
            self.first_numbers.push(number.to_string());
        }
    }

    fn warn(&self, path: &Path, reason: &str) {
        let numbers = self.first_numbers.join(", ");
        let lines = match (self.count, self.count - self.first_numbers.len() as u64) {
            (0, _) => return,
            (1, _) => format!("line {numbers} is"),
            (_, 0) => format!("lines {numbers} are"),
            (_, more) => format!("lines {numbers} and {more} more are"),
        };
        note(format_args!("warning: {}: {lines} left out as {reason}", path.display()));
    }
}
