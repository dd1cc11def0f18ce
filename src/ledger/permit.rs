//! The permit to sign, and the only way to get one.

use alloc::vec::Vec;
use core::{num::NonZeroU64, ops::Range};

use super::pace::Pace;
use super::process::Process;
use super::{KeyId, Ledger, Unused};
use crate::error::{Error, Result, StoreError, StoreErrorKind};

/// Proof that an index has durably left the ledger, and that nothing has been signed with it.
///
/// It ends in one of three ways, each of which consumes it: it is [redeemed](Self::redeem) for one
/// signature, it is [given back](Permits::give_back), or it is dropped, which loses the index.
#[derive(Debug)]
pub(crate) struct Permit {
    index: u64,
    process: Process,
}

impl Permit {
    pub(crate) fn index(&self) -> u64 {
        self.index
    }

    /// Uses the permit up. After a fork there are two of it, and only the parent's is good.
    pub(crate) fn redeem(self) -> Result<()> {
        self.process.check()
    }
}

/// Turns a ledger's reservations into permits.
#[derive(Debug)]
pub(crate) struct Permits<L> {
    ledger: L,
    capacity: u64,
    pace: Pace,
    /// The indices that have left the ledger and have no permit yet.
    reserved: Range<u64>,
    process: Process,
}

impl<L> Permits<L> {
    #[cfg(feature = "flash")]
    pub(crate) fn ledger(&mut self) -> &mut L {
        &mut self.ledger
    }

    /// Fails in a forked child, which may neither commit to the ledger nor redeem a permit.
    pub(crate) fn check_process(&self) -> Result<()> {
        self.process.check()
    }
}

impl<L: Ledger> Permits<L> {
    /// For the key with this id and capacity. `count` fixes the size of each reservation.
    pub(crate) fn new(
        ledger: L,
        key: KeyId,
        capacity: u64,
        count: Option<NonZeroU64>,
    ) -> Result<Self> {
        if ledger.key_id() != key {
            return Err(other_key());
        }
        let pace = Pace::new(count, ledger.takes_back());
        Ok(Self { ledger, capacity, pace, reserved: 0..0, process: Process::current() })
    }

    pub(crate) fn can_give_back(&self) -> bool {
        self.ledger.takes_back()
    }

    pub(crate) fn remaining(&self) -> u64 {
        self.ledger.remaining().saturating_add(self.reserved.end - self.reserved.start)
    }

    /// The likely index of the next permit.
    pub(crate) fn expected(&self) -> Option<u64> {
        let next = self.reserved.clone().next().or_else(|| self.ledger.next_index());
        next.filter(|&index| index < self.capacity)
    }

    pub(crate) fn take(&mut self) -> Result<Permit> {
        // This early check only keeps a forked child away from its parent's cache. The full check
        // in `redeem` is what keeps the key safe.
        self.process.check_quickly()?;
        if self.reserved.is_empty() {
            self.check_process()?;
            let count = self.pace.next_count(|| self.ledger.remaining());
            let range = self.ledger.reserve(count)?;
            // The ledger may be a user's own, so check what can be checked of its answer.
            if range.is_empty() || range.start < self.reserved.end || range.end > self.capacity {
                return Err(damaged(
                    "the ledger offered indices that are used or do not exist; \
                     stop signing with this key until the ledger is mended",
                ));
            }
            self.pace.note_reservation(range.end - range.start);
            self.reserved = range;
        }
        let index = self.reserved.start;
        self.reserved.start += 1;
        Ok(Permit { index, process: self.process.clone() })
    }

    /// Returns `permits` and the rest of the reservation to the ledger. If that fails they are lost.
    pub(crate) fn give_back(&mut self, permits: impl Iterator<Item = Permit>) -> Result<()> {
        // A forked child has copies of indices that its parent may yet use.
        self.check_process()?;
        let mut ranges: Vec<Range<u64>> = permits.map(|it| it.index..it.index + 1).collect();
        ranges.push(self.reserved.clone());
        self.reserved.start = self.reserved.end;

        let unused = Unused::new(self.ledger.key_id(), ranges);
        if unused.ranges().is_empty() { Ok(()) } else { self.ledger.give_back(unused) }
    }
}

pub(crate) fn other_key() -> Error {
    damaged("the ledger belongs to another key; put this key's own ledger back")
}

fn damaged(detail: &'static str) -> Error {
    StoreError::new(StoreErrorKind::Damaged, detail).into()
}

#[cfg(all(test, unix, feature = "std"))]
mod tests {
    use super::*;

    struct LedgerThatMustNotCommit;

    impl Ledger for LedgerThatMustNotCommit {
        fn key_id(&self) -> KeyId {
            KeyId([0; 32])
        }

        fn remaining(&self) -> u64 {
            1
        }

        fn next_index(&self) -> Option<u64> {
            Some(8)
        }

        fn reserve(&mut self, _: NonZeroU64) -> Result<Range<u64>> {
            panic!("a child must not commit")
        }

        fn give_back(&mut self, _: Unused) -> Result<()> {
            panic!("a child must not give back")
        }
    }

    fn permits(capacity: u64) -> Permits<LedgerThatMustNotCommit> {
        Permits::new(LedgerThatMustNotCommit, KeyId([0; 32]), capacity, None).unwrap()
    }

    #[test]
    fn a_child_that_ran_no_fork_handler_neither_commits_nor_signs() {
        let mut permits = Permits { process: Process::parent(), ..permits(32) };
        assert!(matches!(permits.take(), Err(Error::Forked)));
        permits.reserved = 0..1;
        assert!(matches!(permits.give_back([].into_iter()), Err(Error::Forked)));
        assert!(matches!(permits.take().and_then(Permit::redeem), Err(Error::Forked)));
    }

    #[test]
    fn an_index_beyond_the_key_is_not_expected() {
        assert_eq!(permits(9).expected(), Some(8));
        assert_eq!(permits(8).expected(), None);
    }
}
