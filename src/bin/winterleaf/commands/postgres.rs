//! `winterleaf postgres`.

use std::ops::Range;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Args, Subcommand};
use winterleaf::ledger::KeyId;
use winterleaf::store::KeyDir;
use winterleaf::store::postgres::Database;

use super::args::MoveArgs;
use crate::failure::{Failure, Result};
use crate::key::report::{ranges, warn_of_unfinished_moves};
use crate::key::{public_pem, replica};
use crate::log::{self, Event, Indices};
use crate::remedy::note_failure;
use crate::terminal::{note, print, shell_word};

#[derive(Subcommand)]
pub enum Command {
    /// Move a key's lowest unused indices into the database. If it is interrupted, run it again
    Import {
        #[command(flatten)]
        source: MoveArgs,
        #[command(flatten)]
        database: Address,
    },
    /// Make a directory with the secret and no indices, to copy to each replica
    Replica {
        /// The key's directory
        #[arg(long, value_name = "KEYDIR")]
        key: PathBuf,
        /// A new or empty directory
        #[arg(value_name = "NEWDIR")]
        new: PathBuf,
    },
    /// Show what the database holds of a key
    Status(KeyInDatabase),
    /// After a crash of the server, let leasing go on
    ///
    /// You vouch that the server only crashed. If it was started from a backup, a snapshot or a copy
    /// of its data, indices will be used twice: run `retire` instead.
    Resume {
        #[command(flatten)]
        target: KeyInDatabase,
        /// Whether to go on after later crashes without this command; `off` resumes nothing. Turn it on only if the server
        /// is never restored from a snapshot, a base backup or a copy of its data
        #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
        by_itself: Option<bool>,
    },
    /// After a restore or a failover, give up the indices that may have been leased
    Retire {
        #[command(flatten)]
        target: KeyInDatabase,
        /// Give up all of them: for a restore that the server cannot know of, as of a stopped server's files
        #[arg(long)]
        all: bool,
    },
}

#[derive(Args)]
pub struct Address {
    /// A postgres:// URL, or key=value pairs
    #[arg(long, value_name = "ADDRESS", env = replica::VARIABLE, hide_env_values = true)]
    database: String,
}

#[derive(Args)]
pub struct KeyInDatabase {
    /// Any directory of the key, a replica's too
    #[arg(long, value_name = "KEYDIR")]
    key: PathBuf,
    #[command(flatten)]
    address: Address,
}

impl KeyInDatabase {
    fn open(&self) -> Result<(KeyId, Database)> {
        let dir = KeyDir::new(&self.key)?;
        let key = dir.info()?.key_id;
        let mut database = Database::connect(&self.address.database)?;
        database.compare_with_replica(&dir)?;
        Ok((key, database))
    }
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::Import { source, database } => import(source, database),
        Command::Replica { key, new } => {
            KeyDir::new(key)?.create_replica(new)?;
            public_pem::write(new)?;
            print(format_args!(
                "{} has the secret and no indices; it may be copied",
                new.display()
            ))?;
            note(format_args!(
                "Next: winterleaf sign --database ADDRESS --key {} FILE",
                shell_word(new)
            ));
            Ok(())
        }
        Command::Status(target) => status(target),
        Command::Resume { target, by_itself } => resume(target, *by_itself),
        Command::Retire { target, all } => retire(target, *all),
    }
}

fn retire(target: &KeyInDatabase, all: bool) -> Result<()> {
    let (key, mut database) = target.open()?;
    let awaited = database.holdings(key)?.awaited;
    let retired = if all { database.retire_all(key)? } else { database.retire(key)? };
    log::record(&target.key, Event::PostgresRetire { given_up: Indices::new(&retired) });
    print(format_args!("retired: {}", ranges(&retired)))?;
    if !awaited.is_empty() && database.holdings(key)?.awaited != awaited {
        note(format_args!("The interrupted import of {} was given up too.", ranges(&awaited)));
    }
    note(if retired.is_empty() && !all {
        "Nothing shows a restore. If there was one all the same, run this again with --all."
    } else {
        "Next: winterleaf postgres import --key KEYDIR --count N"
    });
    Ok(())
}

fn import(source: &MoveArgs, address: &Address) -> Result<()> {
    let dir = KeyDir::new(&source.key)?;
    let before = dir.info()?;
    warn_of_unfinished_moves(&before);
    let mut database = Database::connect(&address.database)?;
    let count = source.count(before.remaining);
    let witness = source.witness.wanted();
    let moved = database.import(&dir, count, witness.as_ref())?;
    log::record(&source.key, Event::PostgresImport { indices: Indices::new(&moved) });
    let left = report_import(source, &dir, &moved).map_err(|failure| {
        failure.followed_by(format_args!("the indices {} are in the database", ranges(&moved)))
    })?;
    source.check_all_were_moved(left)
}

/// Says what was `moved` out of `dir`, and returns how many indices are left there.
fn report_import(source: &MoveArgs, dir: &KeyDir, moved: &[Range<u64>]) -> Result<u64> {
    let count: u64 = moved.iter().map(|range| range.end - range.start).sum();
    print(format_args!("moved {count} indices to the database: {}", ranges(moved)))?;
    let left = dir.info()?.remaining;
    print(format_args!("{} has {left} left", source.key.display()))?;
    Ok(left)
}

fn status(target: &KeyInDatabase) -> Result<()> {
    let (key, mut database) = target.open()?;
    let holdings = database.holdings(key)?;
    print(format_args!("imported  {}", ranges(&holdings.imported)))?;
    print(format_args!("unused    {}", ranges(&holdings.unused)))?;
    print(format_args!("doubtful  {}", ranges(&holdings.doubtful)))?;
    if !holdings.awaited.is_empty() {
        print(format_args!("awaited   {}", ranges(&holdings.awaited)))?;
        note("An import was interrupted. Run it again.");
    }
    if let Some(problem) = holdings.problem() {
        note_failure("warning", &Failure::from(problem));
    }
    if holdings.resumes_by_itself {
        note(RESUMES_BY_ITSELF);
    }
    Ok(())
}

const RESUMES_BY_ITSELF: &str = "Leasing resumes by itself after a crash. Never start this server \
                                 from a snapshot, a base backup or a copy of its data.";

fn resume(target: &KeyInDatabase, by_itself: Option<bool>) -> Result<()> {
    let (key, mut database) = target.open()?;
    if by_itself == Some(false) {
        // Whoever turns it off may suspect a restore, so this vouches for nothing.
        database.resume_by_itself(key, false)?;
        if let Some(problem) = database.holdings(key)?.problem() {
            note_failure("warning", &Failure::from(problem));
        }
        return print("after a crash, leasing now waits for `resume`");
    }
    let resumed = database.resume(key)?;
    log::record(&target.key, Event::PostgresResume { unused: Indices::new(&resumed) });
    print(format_args!("resumed: {}", ranges(&resumed)))?;
    if by_itself == Some(true) {
        database.resume_by_itself(key, true)?;
        note(RESUMES_BY_ITSELF);
    }
    Ok(())
}
