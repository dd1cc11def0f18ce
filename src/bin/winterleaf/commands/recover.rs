//! `winterleaf recover`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::Args;
use winterleaf::hazmat;
use winterleaf::store::{KeyDir, KeyInfo, Witness};

use crate::failure::{Failure, Result};
use crate::key::report::{ranges, warn_of_unfinished_moves, what_is_left};
use crate::log::{self, Event, Indices};
use crate::terminal::{note, print};

#[derive(Args)]
pub struct Recover {
    /// DANGEROUS, for an old backup without its witness: keep only the indices from FIRST to just below END. You vouch
    /// that no copy of the directory has used, reserved or split off any of them, or ever will
    #[arg(long, value_name = "FIRST..END", value_parser = range)]
    assume_unused: Option<Range<u64>>,
    /// Where the witness has moved to, or is to go. If it is lost, the original KEYDIR gets a new one
    /// there: never do that if another copy of KEYDIR has signed or been recovered
    #[arg(long, value_name = "DIR", conflicts_with = "assume_unused")]
    witness: Option<PathBuf>,
    /// The key's directory
    #[arg(value_name = "KEYDIR")]
    dir: PathBuf,
}

fn range(text: &str) -> std::result::Result<Range<u64>, &'static str> {
    const USAGE: &str = "give two rising numbers, such as 5000..30000";

    let (first, end) = text.split_once("..").ok_or(USAGE)?;
    let first = first.parse().map_err(|_| USAGE)?;
    let end = end.parse().map_err(|_| USAGE)?;
    if first < end { Ok(first..end) } else { Err(USAGE) }
}

pub fn run(args: &Recover) -> Result<()> {
    let dir = KeyDir::new(&args.dir)?;
    let before = dir.info()?;
    let is_there_already = args.witness.as_ref().is_some_and(|dir| has_witness_of(dir, &before));
    if let Some(range) = &args.assume_unused {
        assume_unused(&dir, &before, range)?;
    } else {
        let witness = args.witness.clone().map(Witness::At);
        dir.recover(witness.as_ref())?;
    }
    let after = dir.info()?;
    let recovery = Event::Recover {
        given_up: Indices::gone(&before.unused, &after.unused),
        unused: Indices::new(&after.unused),
        assumed: args.assume_unused.is_some(),
    };
    log::record(&args.dir, recovery);
    let gone = before.remaining.saturating_sub(after.remaining);
    let indices = if gone == 1 { "index" } else { "indices" };
    print(format_args!("gave up {gone} {indices}; {}", what_is_left(&after)))?;
    if args.witness.is_some()
        && let Some(witness) = &after.witness
    {
        print(format_args!("witness: {}", witness.display()))?;
        if before.witness.is_some() && !is_there_already {
            note(
                "No witness of this key was in that directory, so it has a new one. If the old one is \
                 elsewhere or turns up, name its directory in the same way, or destroy it.",
            );
        }
    }
    warn_of_unfinished_moves(&after);
    Ok(())
}

/// Whether `dir`, or its folder `winterleaf`, has a file with the name of the key's witness.
fn has_witness_of(dir: &Path, info: &KeyInfo) -> bool {
    let Some(name) = info.witness.as_deref().and_then(Path::file_name) else { return false };
    dir.join(name).exists() || dir.join("winterleaf").join(name).exists()
}

fn assume_unused(dir: &KeyDir, info: &KeyInfo, range: &Range<u64>) -> Result<()> {
    if info.unused.iter().all(|own| own.end <= range.start || range.end <= own.start) {
        let own = ranges(&info.unused);
        return Err(Failure::new(format!("that would leave no index; choose within {own}")));
    }
    hazmat::assume_unused(dir, range.clone())?;
    note("Destroy every earlier backup of this directory: no witness can vouch for it now.");
    Ok(())
}
