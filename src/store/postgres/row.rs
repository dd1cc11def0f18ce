//! One imported range, and how its indices are leased, returned and retired.

use alloc::string::String;
use core::{num::NonZeroU64, ops::Range};

use crate::error::{Error, Result};
use crate::store::ranges::Ranges;

/// The most separate ranges that a row takes back. Every lease reads them, and so many fill 4 KiB.
pub(super) const MAX_RETURNED_RANGES: usize = 256;

/// Random, and the same as the target of the transfer that the key directory records.
pub(super) type ImportId = [u8; 16];

pub(super) fn new_import_id() -> Result<ImportId> {
    let mut id = [0; 16];
    getrandom::fill(&mut id).map_err(|_| Error::Random)?;
    Ok(id)
}

/// One imported range.
///
/// Whatever takes an index out raises `next` or `retaken`, and nothing lowers either. So a replica
/// that remembers those two can tell a restore from indices that another has given back.
#[derive(Clone)]
pub(super) struct Row {
    pub(super) range: Range<u64>,
    /// The indices from here on have never been leased or retired.
    pub(super) next: u64,
    /// The indices below `next` that a signer has given back, and that are unused.
    pub(super) returned: Ranges,
    /// How many indices have been leased or retired out of `returned`. An index counts each time,
    /// so this can outgrow a u64.
    pub(super) retaken: u128,
    /// The identity of the server that it was imported to.
    pub(super) server: String,
    pub(super) import: ImportId,
    /// Whether its indices may still be in the key directory. None is leased until they have left it.
    pub(super) awaited: bool,
    /// Whether its operator has said that a missing sentinel always means a crash.
    pub(super) resumes_by_itself: bool,
    pub(super) has_sentinel: bool,
}

impl Row {
    /// In the place of a server's identity, it marks a row that is known to have been restored.
    pub(super) const ROLLED_BACK: &str = "rolled back";

    /// In the place of a server's identity, it marks a row that was retired. No server has this
    /// identity, so the row is never believed again, and takes nothing back.
    const RETIRED: &str = "retired";

    pub(super) fn new(range: Range<u64>, server: String, import: ImportId) -> Self {
        Self {
            next: range.start,
            range,
            returned: Ranges::default(),
            retaken: 0,
            server,
            import,
            awaited: false,
            resumes_by_itself: false,
            has_sentinel: false,
        }
    }

    /// Whether the columns agree with each other, as they do unless somebody else has written them.
    pub(super) fn is_consistent(&self) -> bool {
        let has_next_in_range = (self.range.start..=self.range.end).contains(&self.next);
        has_next_in_range && self.returned.beyond(&self.ever_leased()) == 0
    }

    /// The indices that have been leased or retired at some time, even if they have come back.
    pub(super) fn ever_leased(&self) -> Ranges {
        Ranges::from(self.range.start..self.next)
    }

    pub(super) fn unused(&self) -> Ranges {
        self.returned.union(&Ranges::from(self.next..self.range.end))
    }

    pub(super) fn is_retired(&self) -> bool {
        self.server == Self::RETIRED
    }

    /// Takes up to `count` consecutive indices, from the lowest unused one at or above `floor`.
    pub(super) fn lease(&mut self, floor: u64, count: NonZeroU64) -> Option<Range<u64>> {
        let mut within_reach = self.unused().without(&Ranges::from(0..floor));
        let lease = within_reach.take_first(count.get())?;
        self.take_out(lease.clone());
        Some(lease)
    }

    /// Makes the leased `indices` unused again, and returns those for which there is no room.
    pub(super) fn take_back(&mut self, indices: &Ranges) -> Ranges {
        self.returned = self.returned.with_returned(indices.as_slice(), MAX_RETURNED_RANGES);
        indices.without(&self.returned)
    }

    /// Gives up the indices that are left, and any that are offered back later. An awaited row
    /// keeps no claim to its range, which its key directory may yet import again.
    pub(super) fn give_up(&mut self) {
        if self.awaited {
            self.range.end = self.range.start;
        }
        self.take_out(self.range.clone());
        self.server = Self::RETIRED.into();
    }

    fn take_out(&mut self, indices: Range<u64>) {
        self.next = self.next.max(indices.end);
        let still_returned = self.returned.without(&indices.into());
        let retaken = self.returned.count() - still_returned.count();
        self.retaken = self.retaken.saturating_add(retaken.into());
        self.returned = still_returned;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lease(row: &mut Row, floor: u64, count: u64) -> Option<Range<u64>> {
        row.lease(floor, NonZeroU64::new(count).unwrap())
    }

    /// A row of the indices below `end`, of which those below `next` are leased.
    fn leased_row(next: u64, end: u64) -> Row {
        Row { next, ..Row::new(0..end, String::new(), [0; 16]) }
    }

    #[test]
    fn a_lease_takes_the_lowest_indices_from_the_floor_on() {
        let mut row = leased_row(20, 30);
        row.take_back(&Ranges::new([2..4, 8..10, 18..20].into()).unwrap());
        assert_eq!(lease(&mut row, 5, 9), Some(8..10));
        assert_eq!(lease(&mut row, 10, 5), Some(18..23));
        assert_eq!(lease(&mut row, 23, 9), Some(23..30));
        assert_eq!(lease(&mut row, 30, 9), None);
        assert_eq!(row.unused(), Ranges::from(2..4));
        assert_eq!(row.retaken, 4);

        row.give_up();
        assert!(row.unused().is_empty());
        assert_eq!(row.retaken, 6);
    }

    #[test]
    fn the_count_of_retaken_indices_rises_beyond_the_largest_key() {
        let mut row = leased_row(u64::MAX, u64::MAX);
        for _ in 0..2 {
            row.take_back(&Ranges::from(0..u64::MAX));
            assert_eq!(lease(&mut row, 0, u64::MAX), Some(0..u64::MAX));
        }
        assert_eq!(row.retaken, 2 * u128::from(u64::MAX));
    }

    #[test]
    fn a_full_row_takes_back_only_what_adjoins_a_returned_range() {
        let mut row = leased_row(2000, 2000);
        for start in (0..).step_by(4).take(MAX_RETURNED_RANGES) {
            assert!(row.take_back(&Ranges::from(start..start + 1)).is_empty());
        }
        let left_out = row.take_back(&Ranges::new([1..2, 1500..1600].into()).unwrap());
        assert_eq!(left_out, Ranges::from(1500..1600));
    }
}
