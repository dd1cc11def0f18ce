//! The name of the verifier that a key was made for.
//!
//! It is a record of its own, which follows the secret's in the same file. So it is written with
//! the key, and every split, replica and backup has it. The secret's version says that it follows,
//! so its loss cannot pass for a key without a target. Its checksum is apart from the secret's, so
//! damage to it leaves the key whole.

use alloc::{string::String, vec::Vec};

use super::disk::error;
use super::{KeyDir, SECRET};
use crate::bytes::Reader;
use crate::error::{Result, Rule, StoreErrorKind};
use crate::record::{Field, Format, Unreadable};

const FORMAT: Format = Format { magic: *b"WLTARGET", version: 1 };

const MAX_NAME_LEN: usize = 64;

/// The record that holds `name`.
pub(super) fn encode(name: &str) -> Result<Vec<u8>> {
    if !(1..=MAX_NAME_LEN).contains(&name.len()) {
        return Err(Rule::TargetName.into());
    }
    Ok(FORMAT.encode(&[Field::Fixed(name.as_bytes())]).to_vec())
}

fn decode(record: &[u8]) -> core::result::Result<String, Unreadable> {
    let Reader(name) = FORMAT.open(&mut Reader(record))?;
    String::from_utf8(name.to_vec()).map_err(|_| Unreadable::Damaged)
}

impl KeyDir {
    /// The [target](crate::Options::target) that the key was made with, if any. This needs no
    /// passphrase and no ledger.
    ///
    /// # Errors
    ///
    /// [`Damaged`](StoreErrorKind::Damaged) if the key has a target whose name cannot be read. That
    /// alone does not stop the key from signing.
    pub fn target(&self) -> Result<Option<String>> {
        let Some(record) = self.secret()?.target_record else { return Ok(None) };
        let name = decode(&record).map_err(|cause| {
            let (kind, detail) = match cause {
                Unreadable::Damaged => (
                    StoreErrorKind::Damaged,
                    "the name of the key's target is damaged, though the key is whole; any backup \
                     of this one file mends it",
                ),
                Unreadable::Version(_) => (
                    StoreErrorKind::Unsupported,
                    "the name of the key's target is in a newer format; upgrade winterleaf",
                ),
            };
            error(kind, &self.path.join(SECRET), detail)
        })?;
        Ok(Some(name))
    }
}
