//! A ledger that dies with its process.

use core::{num::NonZeroU64, ops::Range};

use crate::error::{Error, Result};
use crate::ledger::{KeyId, Ledger, NewKey};

/// The ledger of a key that is never reopened. Only a new key can have one.
#[derive(Debug)]
pub struct MemoryLedger {
    key: KeyId,
    unused: Range<u64>,
}

impl MemoryLedger {
    /// A ledger with all of the key's indices.
    pub fn new(key: NewKey<'_>) -> Self {
        Self::starting_at(key, 0)
    }

    pub(crate) fn starting_at(key: NewKey<'_>, index: u64) -> Self {
        Self { key: key.key_id(), unused: index..key.capacity() }
    }
}

impl Ledger for MemoryLedger {
    fn key_id(&self) -> KeyId {
        self.key
    }

    fn remaining(&self) -> u64 {
        self.unused.end - self.unused.start
    }

    fn next_index(&self) -> Option<u64> {
        self.unused.clone().next()
    }

    fn reserve(&mut self, count: NonZeroU64) -> Result<Range<u64>> {
        let first = self.next_index().ok_or(Error::Exhausted)?;
        self.unused.start += count.get().min(self.remaining());
        Ok(first..self.unused.start)
    }

    /// Its key ends with its signer, so closing loses no index that could have been used.
    fn takes_back(&self) -> bool {
        true
    }
}
