//! The ledger of a key directory: locked while it is open, and kept in step with its witness.

use alloc::vec::Vec;
use core::{num::NonZeroU64, ops::Range};
use std::path::PathBuf;

use super::disk::resolve;
use super::state::{Binding, Holder, LedgerState, NO_STRIDE, Transfer};
use super::state_file::{StateFile, Write};
use super::witness;
use crate::error::{Error, Result};
use crate::ledger::{KeyId, Ledger, Unused, other_key};
use crate::store::ranges::Ranges;

/// Giving back leaves at most this many ranges, so that there is room for longer paths later.
const MAX_RANGES: usize = 100;

/// The bytes that a slot has for its ranges and a path, beside its other fields and the most transfers.
const ROOM_FOR_RANGES_AND_PATH: usize = 2600;

/// The ledger of a key directory, which a typed key has when it is [made](crate::generic::SigningKey::create)
/// or [opened](crate::generic::SigningKey::open) in one. The directory is locked while it lives.
pub struct FileLedger {
    pub(super) file: StateFile,
    /// This directory, as the witness records it.
    pub(super) holder: Holder,
    /// The directory of the witness that each commit consults.
    pub(super) witness_dir: Option<PathBuf>,
    /// Where a ledger from a split gets its witness at its first commit, if it is to get one.
    pub(super) wanted_dir: Option<PathBuf>,
    /// The stride of this process's last commit, if it has made one: see [`slots`](super::slots).
    last_stride: Option<u64>,
    /// Whether a seal has been renamed since its directory was synced.
    seals_are_unsynced: bool,
}

impl FileLedger {
    /// Takes a ledger that is locked. Follow it with [`admit`](Self::admit), unless it is to be mended.
    pub(super) fn new(file: StateFile) -> Self {
        let path = witness::storable(&resolve(file.dir())).unwrap_or_default();
        let holder = Holder { path, volume: file.volume() };
        Self {
            file,
            holder,
            witness_dir: None,
            wanted_dir: None,
            last_stride: None,
            seals_are_unsynced: false,
        }
    }

    pub(super) fn state(&self) -> &LedgerState {
        &self.file.state
    }

    /// Does the part of a commit that can fail without spending anything.
    pub(super) fn prepare_commit(&mut self) -> Result<Option<StateFile>> {
        if self.witness_dir.is_none()
            && let Some(dir) = self.wanted_dir.clone()
        {
            self.adopt(dir)?;
        }
        self.check_and_mend_binding()
    }

    /// Records `unused` and `transfers`: in the ledger, and then at the witness. `stride` is the
    /// count that was taken if they were the lowest of one range, and else [`NO_STRIDE`].
    pub(super) fn commit(
        &mut self,
        unused: Ranges,
        transfers: Vec<Transfer>,
        stride: u64,
    ) -> Result<()> {
        // The witness stays locked until it has the commit, so two copies cannot both pass.
        let mut witness = self.prepare_commit()?;
        if witness.is_none() {
            self.file.state.witness = Binding::None;
        }
        self.file.state.unused = unused;
        self.file.state.transfers = transfers;
        self.file.state.stride = stride;
        // One slot is enough if this takes no more than the last commit did: a reader that finds only
        // the last commit's slot skips that many indices.
        let is_covered = self.last_stride.is_some_and(|last| (1..=last).contains(&stride));
        self.file.commit(if is_covered { Write::OlderSlot } else { Write::BothSlots })?;

        self.commit_to_witness(witness.as_mut())?;
        self.file.in_doubt = true;
        // A loss of power can undo the renaming of a seal. Syncing after the first commit keeps the
        // seals ahead of every earlier backup. Later commits stay cheap, and are synced at the close.
        let is_first_commit = self.last_stride.is_none();
        self.seals_are_unsynced = !is_first_commit;
        if is_first_commit {
            self.file.sync_seal()?;
            if let Some(witness) = &witness {
                witness.sync_seal()?;
            }
        }
        self.file.in_doubt = false;
        self.last_stride = Some(stride);
        Ok(())
    }

    /// The ledger holds the path of its witness, and the witness that of the ledger.
    fn max_ranges(&self) -> usize {
        let witness_len = self.witness_dir.as_ref().map_or(0, |dir| dir.as_os_str().len());
        let room = ROOM_FOR_RANGES_AND_PATH.saturating_sub(witness_len.max(self.holder.path.len()));
        MAX_RANGES.min(room / size_of::<Range<u64>>())
    }

    /// Has `witness` record the state that is in memory. If that fails, the ledger is in doubt.
    fn commit_to_witness(&mut self, witness: Option<&mut StateFile>) -> Result<()> {
        let Some(witness) = witness else { return Ok(()) };
        self.copy_state_to(witness);
        witness.commit(Write::BothSlots).inspect_err(|_| self.file.in_doubt = true)
    }
}

impl Drop for FileLedger {
    fn drop(&mut self) {
        if self.seals_are_unsynced {
            // A failure leaves the seals as a loss of power would.
            let _ = self.file.sync_seal();
            if let Some(dir) = &self.witness_dir {
                let _ = self.file.disk().sync_dir(dir);
            }
        }
    }
}

impl Ledger for FileLedger {
    fn key_id(&self) -> KeyId {
        self.state().key
    }

    fn remaining(&self) -> u64 {
        self.state().unused.count()
    }

    fn next_index(&self) -> Option<u64> {
        self.state().unused.first()
    }

    fn reserve(&mut self, count: NonZeroU64) -> Result<Range<u64>> {
        // Otherwise each retry would lower the count in memory, until the key passed for exhausted.
        self.file.refuse_if_in_doubt()?;
        let mut unused = self.state().unused.clone();
        let range = unused.take_first(count.get()).ok_or(Error::Exhausted)?;
        let stride = range.end - range.start;
        self.commit(unused, self.state().transfers.clone(), stride)?;
        Ok(range)
    }

    fn takes_back(&self) -> bool {
        true
    }

    /// A ledger must never offer an index that its witness does not, or it would pass for a
    /// restored one. So the order of a reservation is reversed here: the witness is written first.
    fn give_back(&mut self, unused: Unused) -> Result<()> {
        if unused.key_id() != self.key_id() {
            return Err(other_key());
        }
        self.file.refuse_if_in_doubt()?;
        // This refuses a directory from which a copy has taken over.
        let mut witness = self.prepare_commit()?;
        self.file.state.unused =
            self.state().unused.with_returned(unused.ranges(), self.max_ranges());
        let witnessed_returns = witness.as_ref().map_or(0, |witness| witness.state.returns);
        self.file.state.returns = self.state().returns.max(witnessed_returns) + 1;
        // The stride describes the lowest range, which may now be another.
        self.file.state.stride = NO_STRIDE;
        self.last_stride = Some(NO_STRIDE);
        self.seals_are_unsynced = true;

        self.commit_to_witness(witness.as_mut())?;
        self.file.commit(Write::BothSlots)
    }
}

opaque_debug!([] FileLedger);
