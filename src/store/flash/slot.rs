//! The ledger's records, and the slots that hold them.
//!
//! Only one sector is in use. It starts with two equal records, and each later commit appends one.
//! A record fills a slot of 32 bytes, rounded up to the flash's unit of writing. Integers are
//! big-endian.
//!
//! ```text
//! "WLF" | version (1) | generation (u32) | stride (u32) | next unused index (u64) | check (12)
//! ```
//!
//! The check is the start of
//! `SHA-256(key id ‖ region's start (u32) ‖ region's end (u32) ‖ the 20 bytes)`. The sector whose
//! records have the highest generation counts. No commit in it takes more than its stride, so each
//! slot after its last whole record that is not blank counts as one stride. A full sector, a larger
//! commit or the first commit after opening starts the next sector of the ring; the old one is
//! erased before any index is released. So a sector whose only whole record is its first gives way
//! to an older one that reaches the start of its reservation, which is its index less its stride.
//! The exception is a sector with a torn second record and nothing after it: that write shows that
//! the first record was written to the end.
//!
//! `erase()` destroys the secret and the cache. It then writes the 32 ASCII bytes
//! `winterleaf: this ledger is ended` to the first two slots of a spare sector, which it erases
//! last. A ledger with those bytes in either slot of any sector does not open.
//!
//! The secret is the record of a key directory (`docs/formats.md`). It is written between the first
//! two records of the ledger, so a ledger with only its first slot written belongs to a key that
//! never signed.
//!
//! A copy of the cache is `sequence ‖ !sequence ‖ length ‖ !length`, as u32s that are written last,
//! and then a snapshot from the next unit of writing on.

use core::ops::Range;

use embedded_storage::nor_flash::NorFlash;
use sha2::{Digest, Sha256};

use super::chip::{Chip, error};
use crate::bytes::{Reader, concat};
use crate::error::{Result, StoreErrorKind};
use crate::ledger::KeyId;

const MAGIC: [u8; 3] = *b"WLF";
const VERSION: u8 = 1;
const FIELDS_LEN: usize = 20;
pub(super) const RECORD_LEN: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Record {
    /// Counts the sectors that were begun.
    pub(super) generation: u32,
    /// The most that one commit in this sector takes.
    pub(super) stride: u32,
    /// The lowest unused index.
    pub(super) next: u64,
}

impl Record {
    /// The record of a new key. Its stride of 0 sends the first commit to a new sector.
    pub(super) const NEW_KEY: Self = Self { generation: 0, stride: 0, next: 0 };

    /// What the slot `at` says, unchecked. This is all that can be known without the key.
    pub(super) fn claimed<F: NorFlash>(chip: &mut Chip<F>, at: u32) -> Option<Self> {
        Self::decode(&chip.read(at, FIELDS_LEN).ok()?)
    }

    fn decode(fields: &[u8]) -> Option<Self> {
        let mut fields = Reader(fields.strip_prefix(&MAGIC)?.strip_prefix(&[VERSION])?);
        Some(Self { generation: fields.u32()?, stride: fields.u32()?, next: fields.uint(8)? })
    }
}

/// The key and the region to which a record's check binds it.
pub(super) struct Binding {
    pub(super) key: KeyId,
    pub(super) region: Range<u32>,
}

impl Binding {
    pub(super) fn encode(&self, record: Record) -> [u8; RECORD_LEN] {
        let generation = record.generation.to_be_bytes();
        let stride = record.stride.to_be_bytes();
        let next = record.next.to_be_bytes();
        let mut bytes = [0; RECORD_LEN];
        concat(&mut bytes, &[&MAGIC, &[VERSION], &generation, &stride, &next]);
        let check = self.checksum(&bytes[..FIELDS_LEN]);
        bytes[FIELDS_LEN..].copy_from_slice(&check[..RECORD_LEN - FIELDS_LEN]);
        bytes
    }

    /// The record in the slot `at`, if it is whole and has this binding.
    pub(super) fn read<F: NorFlash>(&self, chip: &mut Chip<F>, at: u32) -> Result<Option<Record>> {
        let Ok(bytes) = chip.read(at, RECORD_LEN) else { return Ok(None) };
        let (fields, check) = bytes.split_at(FIELDS_LEN);
        if !self.checksum(fields).starts_with(check) {
            return Ok(None);
        }
        let detail = "the ledger on the flash has a later format version; upgrade winterleaf";
        Record::decode(fields).map(Some).ok_or_else(|| error(StoreErrorKind::Unsupported, detail))
    }

    fn checksum(&self, fields: &[u8]) -> [u8; 32] {
        let start = self.region.start.to_be_bytes();
        let end = self.region.end.to_be_bytes();
        let parts = [&self.key.0[..], &start, &end, fields];
        parts.iter().fold(Sha256::new(), Digest::chain_update).finalize().into()
    }
}

pub(super) const fn len<F: NorFlash>() -> u32 {
    Chip::<F>::padded(RECORD_LEN) as u32
}

/// Where each slot of `region` starts.
pub(super) fn starts<F: NorFlash>(region: Range<u32>) -> impl DoubleEndedIterator<Item = u32> {
    region.step_by(len::<F>() as usize)
}

pub(super) fn is_blank<F: NorFlash>(chip: &mut Chip<F>, at: u32) -> bool {
    chip.is_blank(at..at + len::<F>())
}

pub(super) fn are_all_readable<F: NorFlash>(chip: &mut Chip<F>, region: Range<u32>) -> bool {
    starts::<F>(region).all(|at| chip.read(at, RECORD_LEN).is_ok())
}

/// Whether any slot of `region` starts as a record does, of any key and any version.
pub(super) fn any_has_magic<F: NorFlash>(chip: &mut Chip<F>, region: Range<u32>) -> bool {
    starts::<F>(region).any(|at| chip.read(at, MAGIC.len()).is_ok_and(|bytes| **bytes == MAGIC))
}
