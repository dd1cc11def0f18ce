//! Signing with a key that has no ledger.

use std::io::{self, Seek};

use winterleaf::Options;
use winterleaf::sphincs::{Randomness, SigningKey};
use winterleaf::store::{KeyDir, KeyInfo};

use super::passphrase;
use super::unlock::{self, SignerArgs};
use crate::failure::{Failure, Result};
use crate::input::digest::Reading;
use crate::input::files;
use crate::input::message::Message;

pub fn open(args: &SignerArgs, info: &KeyInfo) -> Result<SigningKey> {
    // This fails if `--database` was given, which a stateless key has no use for.
    args.database.address(info)?;
    args.witness.warn_if_useless(info.params);
    let passphrase = unlock::passphrase_for(&args.passphrase, info)?;
    let options = passphrase::apply(Options::new(), passphrase.as_ref());
    Ok(KeyDir::new(&args.key)?.open_stateless(options)?)
}

/// The message is read twice, so one that is in no regular file goes through a temporary one.
pub fn sign(key: &SigningKey, message: &mut Message<'_>, reading: Reading) -> Result<Vec<u8>> {
    if let Some(digest) = message.digest(reading)? {
        return Ok(key.sign(&digest, &[], Randomness::System)?.into());
    }
    let path = message.path();
    let mut spool = None;
    if !message.is_regular() {
        let failed = || Failure::io("make a temporary copy of", path);
        let copy = spool.insert(tempfile::tempfile().map_err(failed())?);
        message.stream(copy)?;
    }
    let mut feed = |mut pass: &mut dyn io::Write| match &mut spool {
        Some(copy) => {
            copy.rewind().map_err(Failure::io("read", path))?;
            files::stream(copy, path, &mut pass)
        }
        None => message.stream(&mut pass),
    };
    let mut first = key.start(&[], Randomness::System)?;
    feed(&mut first)?;
    let mut second = first.again()?;
    feed(&mut second)?;
    Ok(second.finish().map_err(Failure::about(path))?.into())
}
