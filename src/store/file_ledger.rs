//! The ledger of a key directory: locked while it is open, and checked against its witness.

use alloc::{format, sync::Arc};
use core::{num::NonZeroU64, ops::Range};
use std::path::Path;

use super::disk::{Disk, error};
use super::ranges::Ranges;
use super::slots::{Access, Role, Slots};
use super::state::{Binding, State};
use super::witness;
use crate::error::{Error, Result, StoreErrorKind};
use crate::ledger::{KeyId, Ledger, witness::Witness};
use crate::record::Format;

pub(super) static ROLE: Role = Role {
    format: Format { magic: *b"WLLEDGER", version: 1 },
    name: "ledger",
    lost: StoreErrorKind::Damaged,
    remedy: "if the key has a witness, restore the ledger from a backup and run `winterleaf recover`; \
             if not, an older copy would offer used indices again, so make a new key",
};

pub(crate) struct FileLedger {
    disk: Arc<dyn Disk>,
    slots: Slots,
    /// The stride that this process has itself made durable: see [`State`].
    covered: u64,
    /// After a failed commit, the file may hold anything.
    in_doubt: bool,
    /// The witness that a split adopts at its first commit.
    wanted: Witness,
}

/// The first state of a ledger with a new id.
pub(super) fn new_state(key: KeyId, unused: Ranges, witness: Binding) -> Result<State> {
    let mut id = [0; 16];
    getrandom::fill(&mut id).map_err(|_| Error::Random)?;
    Ok(State { id, key, sequence: 0, stride: 0, unused, witness })
}

impl FileLedger {
    /// Follow it with [`consult`](Self::consult), unless it is to be mended.
    pub(super) fn open(disk: Arc<dyn Disk>, path: &Path) -> Result<Self> {
        let slots = Slots::open(&*disk, &ROLE, path.into(), Access::Try)?;
        Ok(Self { disk, slots, covered: 0, in_doubt: false, wanted: Witness::StateDirectory })
    }

    pub(super) fn unused(&self) -> &Ranges {
        &self.slots.state.unused
    }

    fn dir(&self) -> &Path {
        self.slots.path.parent().unwrap_or(&self.slots.path)
    }

    /// Checks the ledger against its witness. One that has none adopts `wanted`. One from a split
    /// does so at its first commit, and takes the state directory if nothing is wanted.
    pub(super) fn consult(&mut self, wanted: Option<&Witness>) -> Result<()> {
        self.rejoin(wanted)?;
        match (&self.slots.state.witness, wanted) {
            (Binding::None, None | Some(Witness::None))
            | (Binding::At(_), None | Some(Witness::StateDirectory)) => {}
            (Binding::At(own), Some(Witness::At(dir))) if same_dir(own.as_ref(), dir) => {}
            (Binding::At(own), Some(_)) => {
                let detail = format!(
                    "this key has its witness in {own}, and keeps it; leave the option out, or split \
                     all its indices into a new directory"
                );
                return Err(error(StoreErrorKind::Witness, self.dir(), detail));
            }
            (Binding::None, Some(wanted)) => self.adopt(wanted)?,
            (Binding::Pending, wanted) => {
                let wanted = wanted.unwrap_or(&Witness::StateDirectory);
                self.wanted = witness::fixed(wanted)?;
            }
        }
        self.witness().map(drop)
    }

    /// Binds a ledger that was copied before its first use to the witness that it has had since.
    pub(super) fn rejoin(&mut self, wanted: Option<&Witness>) -> Result<()> {
        let Some(state) = witness::adopted(&*self.disk, &self.slots.state, wanted) else {
            return Ok(());
        };
        self.slots.state = state;
        // Its maker may have been killed before it synced the name.
        witness::create(&*self.disk, &self.slots.state)?;
        self.slots.commit(2)
    }

    fn adopt(&mut self, wanted: &Witness) -> Result<()> {
        let state = State {
            witness: witness::bind(&*self.disk, wanted, self.dir())?,
            ..self.slots.state.clone()
        };
        witness::create(&*self.disk, &state)?;
        (self.slots.state, self.in_doubt) = (state, true);
        self.slots.commit(2).map(|()| self.in_doubt = false)
    }

    /// The witness, locked, once it has agreed with the ledger.
    fn witness(&self) -> Result<Option<Slots>> {
        let witness = witness::open(&*self.disk, &self.slots.state, Access::Wait)?;
        witness
            .iter()
            .try_for_each(|it| witness::check(&it.state, &self.slots.state, self.dir()))?;
        Ok(witness)
    }

    /// Makes `unused` all that is left: in the ledger, and then at the witness. `stride` is the
    /// count that was taken if they were the lowest of one range, and else 0.
    pub(super) fn shrink(&mut self, unused: Ranges, stride: u64) -> Result<()> {
        if self.in_doubt {
            let detail = "an earlier commit failed; mend the cause, then open the key again";
            return Err(error(StoreErrorKind::Io, &self.slots.path, detail));
        }
        if self.slots.state.witness == Binding::Pending {
            self.adopt(&self.wanted.clone())?;
        }
        // It stays locked until the claim is made, so two copies of the ledger cannot both pass.
        let witness = self.witness()?;
        self.in_doubt = true;
        (self.slots.state.unused, self.slots.state.stride) = (unused, stride);
        self.slots.commit(if (1..=self.covered).contains(&stride) { 1 } else { 2 })?;
        if let Some(mut witness) = witness {
            witness.state.unused = self.unused().clone();
            witness.commit(2)?;
        }
        (self.covered, self.in_doubt) = (stride, false);
        Ok(())
    }

    /// Gives up every index that the witness has seen go, and returns how many those were.
    pub(super) fn catch_up(&mut self) -> Result<u64> {
        let Some(witness) = witness::open(&*self.disk, &self.slots.state, Access::Wait)? else {
            let detail = "this key has no witness, so nothing can tell whether it is up to date; \
                          if a copy of it has adopted one, name that";
            return Err(error(StoreErrorKind::Witness, self.dir(), detail));
        };
        let gone = self.unused().beyond(&witness.state.unused);
        self.slots.state.unused = self.unused().intersection(&witness.state.unused);
        self.slots.state.stride = 0;
        self.slots.commit(2).map(|()| gone)
    }

    /// A new ledger's state with only the indices in `trusted`, if this one's witness is lost.
    pub(super) fn without_witness(&self, trusted: Range<u64>) -> Result<State> {
        match witness::open(&*self.disk, &self.slots.state, Access::Wait) {
            Ok(Some(_)) => {
                let detail = "the witness is not lost, and knows better; recover from it instead";
                Err(error(StoreErrorKind::Witness, self.dir(), detail))
            }
            Err(Error::Store(cause)) if cause.kind() != StoreErrorKind::Witness => {
                Err(cause.into())
            }
            _ => {
                let unused = self.unused().intersection(&trusted.into());
                let (old, new) =
                    (&self.slots.state, new_state(self.key_id(), unused, Binding::Pending)?);
                // A witness that is only away must count again when it is back.
                let damaged = witness::path(old).is_some_and(|path| self.disk.exists(&path));
                Ok(State { id: if damaged { new.id } else { old.id }, ..new })
            }
        }
    }
}

fn same_dir(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

impl Ledger for FileLedger {
    fn key_id(&self) -> KeyId {
        self.slots.state.key
    }

    fn remaining(&self) -> u64 {
        self.unused().count()
    }

    fn next_index(&self) -> Option<u64> {
        self.unused().first()
    }

    fn reserve(&mut self, count: NonZeroU64) -> Result<Range<u64>> {
        let mut unused = self.unused().clone();
        let range = unused.take_first(count.get()).ok_or(Error::Exhausted)?;
        self.shrink(unused, range.end - range.start)?;
        Ok(range)
    }
}
