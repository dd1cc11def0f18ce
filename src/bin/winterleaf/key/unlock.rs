//! Opening a key to sign with it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use winterleaf::store::{KeyDir, KeyInfo};
use winterleaf::{Error, Options, Signer, StoreErrorKind};

use super::passphrase::{self, Passphrase, PassphraseArgs};
use super::public_pem;
use super::replica::{self, DatabaseArgs};
use super::report::{self, IndexSource};
use super::witness::WitnessArgs;
use crate::failure::{Failure, Result};
use crate::output::progress;
use crate::terminal::note;

#[derive(Args)]
pub struct SignerArgs {
    /// The key's directory
    #[arg(long, value_name = "KEYDIR", display_order = 0)]
    pub key: PathBuf,
    /// How long to wait if another signer has the key open
    #[arg(long, value_name = "SECONDS", default_value_t = 5)]
    pub wait: u64,
    /// Warn when fewer signatures are left [default: a tenth of the capacity, at most 1000]
    #[arg(long, value_name = "N")]
    pub warn_below: Option<u64>,
    #[command(flatten)]
    pub database: DatabaseArgs,
    #[command(flatten)]
    pub witness: WitnessArgs,
    #[command(flatten)]
    pub passphrase: PassphraseArgs,
}

impl SignerArgs {
    /// The facts of the key, if its directory is consistent.
    pub fn info(&self) -> Result<KeyInfo> {
        let info = KeyDir::new(&self.key)?.info()?;
        public_pem::check(&self.key, &info)?;
        Ok(info)
    }
}

/// Runs `work` with the key of `info`, which must have `count` indices left.
///
/// They are committed one by one, so that an interruption loses at most the one that is in use.
pub fn with_signer(
    args: &SignerArgs,
    info: &KeyInfo,
    count: u64,
    work: impl FnOnce(&mut Signer) -> Result<()>,
) -> Result<()> {
    report::warn_of_unfinished_moves(info);
    let address = args.database.address(info)?;
    if info.is_replica && address.is_none() {
        return Err(replica::no_database(&args.key));
    }
    let passphrase = passphrase_for(&args.passphrase, info)?;
    let options = || {
        let options = args.witness.apply(Options::new().reserve(1).verify_before_release(true));
        let options = passphrase::apply(options, passphrase.as_ref());
        progress::with_bar(options, "preparing to sign")
    };
    let mut signer = match &address {
        Some(address) => replica::open(&args.key, info, address, count, options())?,
        None => {
            let signer = open(args, options)?;
            expect_enough(signer, count, &args.key)?
        }
    };
    let result = work(&mut signer);
    if info.awaits_witness
        && let Ok(KeyInfo { witness: Some(witness), .. }) = KeyDir::new(&args.key)?.info()
    {
        note(format_args!(
            "This key now stays on this machine, with the witness {}",
            witness.display()
        ));
    }
    if result.is_ok() {
        let source = IndexSource::of(address.as_deref());
        report::warn_if_few(info.params, signer.remaining(), args.warn_below, source);
    }
    result
}

pub fn passphrase_for(args: &PassphraseArgs, info: &KeyInfo) -> Result<Option<Passphrase>> {
    if !info.encrypted {
        return Ok(None);
    }
    passphrase::existing(args.passphrase_file.as_deref()).map(Some)
}

fn expect_enough(signer: Signer, count: u64, dir: &Path) -> Result<Signer> {
    match signer.remaining() {
        0 => Err(Failure::from(Error::Exhausted).at(dir)),
        left if left < count => {
            let refusal = format!(
                "the key has only {left} signatures left; sign fewer files, or make a new key"
            );
            Err(Failure::new(refusal).at(dir))
        }
        _ => Ok(signer),
    }
}

/// Opens the key, and waits up to `--wait` seconds for another signer to close it.
fn open(args: &SignerArgs, options: impl Fn() -> Options) -> Result<Signer> {
    let start = Instant::now();
    let mut told = false;
    loop {
        match Signer::open_with(&args.key, options()) {
            Err(Error::Store(error))
                if error.kind() == StoreErrorKind::Locked
                    && start.elapsed().as_secs() < args.wait =>
            {
                if start.elapsed().as_secs() >= 1 && !told {
                    note("waiting for another signer to close the key");
                    told = true;
                }
                std::thread::sleep(Duration::from_millis(10));
            }
            result => return Ok(result?),
        }
    }
}
