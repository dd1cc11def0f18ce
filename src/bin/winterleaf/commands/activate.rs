//! `winterleaf activate`.

use std::path::PathBuf;

use clap::Args;
use winterleaf::store::KeyDir;

use crate::failure::Result;
use crate::key::report::what_is_left;
use crate::key::witness::WitnessArgs;
use crate::log::{self, Event, Indices};
use crate::terminal::{note, print, shell_word};

#[derive(Args)]
pub struct Activate {
    #[command(flatten)]
    witness: WitnessArgs,
    /// The copy that is to sign from now on
    #[arg(value_name = "KEYDIR")]
    dir: PathBuf,
}

pub fn run(args: &Activate) -> Result<()> {
    let dir = KeyDir::new(&args.dir)?;
    dir.activate(args.witness.wanted().as_ref())?;
    let info = dir.info()?;
    log::record(&args.dir, Event::Activate { unused: Indices::new(&info.unused) });
    print(format_args!("activated {}; {}", args.dir.display(), what_is_left(&info)))?;
    if info.awaits_witness {
        note("It has no witness yet, and gets a new one when it next signs.");
    }
    note(
        "You have vouched that this is the newest copy of the directory and the only one that will \
         ever sign. Destroy the others.",
    );
    note(
        "Never activate from a script. CI jobs belong on a database: see `winterleaf activate --help`.",
    );
    note(format_args!("Next: winterleaf sign --key {} FILE", shell_word(&args.dir)));
    Ok(())
}
