//! `winterleaf split`.

use std::path::{Path, PathBuf};

use clap::Args;
use winterleaf::store::{KeyDir, KeyInfo};

use super::args::MoveArgs;
use crate::failure::Result;
use crate::key::public_pem;
use crate::key::report::{ranges, warn_of_unfinished_moves};
use crate::log::{self, Event, Indices, Name};
use crate::terminal::{note, print};

#[derive(Args)]
pub struct Split {
    #[command(flatten)]
    source: MoveArgs,
    /// A new or empty directory for the highest indices. If the split is interrupted, run it again
    #[arg(value_name = "NEWDIR")]
    new: PathBuf,
}

pub fn run(args: &Split) -> Result<()> {
    let dir = KeyDir::new(&args.source.key)?;
    let before = dir.info()?;
    warn_of_unfinished_moves(&before);
    let count = args.source.count(before.remaining);
    dir.split(count, &args.new, args.source.witness.wanted().as_ref())?;
    let left = report_split(args, &before).map_err(|failure| {
        failure.followed_by(format_args!(
            "the indices have moved to {}, so keep it, and run the same command again to finish",
            args.new.display()
        ))
    })?;
    args.source.check_all_were_moved(left)
}

fn record_split(source: &Path, new: &Path, target: &KeyInfo) {
    let moved = || Indices::new(&target.unused);
    log::record(source, Event::Split { indices: moved(), to: Name::absolute(new) });
    log::record(new, Event::Receive { unused: moved(), from: Name::absolute(source) });
}

/// Returns how many indices the source has left.
fn report_split(Split { source, new }: &Split, before: &KeyInfo) -> Result<u64> {
    // This goes first, so that the log cannot take its room. The move is recorded even if it fails.
    let published = public_pem::write(new);
    let target = KeyDir::new(new)?.info()?;
    let after = KeyDir::new(&source.key)?.info()?;
    let had_finished =
        after.unused == before.unused && after.unfinished_moves == before.unfinished_moves;
    // A run that was stopped just after the move has recorded nothing in the new directory.
    if !had_finished || !log::path(new).exists() {
        record_split(&source.key, new, &target);
    }
    published?;
    if had_finished {
        note("This split had finished already. Nothing more is moved; its result was:");
    } else if !source.wants_all() && source.count(before.remaining) != target.remaining {
        note("An interrupted split was finished with the count that it began with:");
    }
    let moved = ranges(&target.unused);
    print(format_args!("moved {} indices to {}: {moved}", target.remaining, new.display()))?;
    print(format_args!("{} has {} left", source.key.display(), after.remaining))?;
    note(if target.problem.is_none() {
        "The new directory signs where it is, and a copy of it does not. To take it elsewhere, \
         split it again from there."
    } else {
        "The new directory cannot sign as it is. Take it to where it will sign, keep no copy, and \
         run `winterleaf activate` on it."
    });
    Ok(after.remaining)
}
