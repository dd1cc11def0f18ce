//! A set of indices, as ranges.

use alloc::vec::Vec;
use core::{cmp::Reverse, fmt, ops::Range};

use crate::bytes::Reader;
use crate::ledger::Unused;

/// A set of indices.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Ranges {
    /// These ascend, none of them is empty, and there is a gap between any two.
    ranges: Vec<Range<u64>>,
}

/// One end of a set of indices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    #[cfg_attr(not(any(test, feature = "postgres")), expect(dead_code))]
    Lowest,
    Highest,
}

impl Ranges {
    /// `None` unless `ranges` ascend with gaps between them, and none is empty.
    pub(super) fn new(ranges: Vec<Range<u64>>) -> Option<Self> {
        let apart = ranges.windows(2).all(|pair| pair[0].end < pair[1].start);
        let any_is_empty = ranges.iter().any(Range::is_empty);
        (apart && !any_is_empty).then_some(Self { ranges })
    }

    pub(super) fn count(&self) -> u64 {
        self.ranges.iter().map(|range| range.end - range.start).sum()
    }

    #[cfg(feature = "postgres")]
    pub(super) fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    pub(super) fn first(&self) -> Option<u64> {
        self.ranges.first().map(|range| range.start)
    }

    /// Removes up to `count` indices from the start of the first range.
    pub(super) fn take_first(&mut self, count: u64) -> Option<Range<u64>> {
        let first = self.ranges.first_mut()?;
        let taken = first.start..first.end.min(first.start.saturating_add(count));
        first.start = taken.end;
        self.ranges.retain(|range| !range.is_empty());
        Some(taken)
    }

    /// Removes up to `count` indices from one `end`, over as many ranges as it takes.
    pub(super) fn take(&mut self, count: u64, end: End) -> Self {
        match end {
            End::Lowest => self.take_lowest(count),
            End::Highest => {
                let kept = self.take_lowest(self.count().saturating_sub(count));
                core::mem::replace(self, kept)
            }
        }
    }

    fn take_lowest(&mut self, count: u64) -> Self {
        let mut taken = Self::default();
        let mut wanted = count;
        while wanted > 0 {
            let Some(range) = self.take_first(wanted) else { break };
            wanted -= range.end - range.start;
            taken.ranges.push(range);
        }
        taken
    }

    /// These indices and those of `returned`, in no more than `max_ranges` ranges if these are not
    /// more already. The longest ranges of `returned` are the first to be given room.
    pub(super) fn with_returned(&self, returned: &[Range<u64>], max_ranges: usize) -> Self {
        let mut longest_first = returned.to_vec();
        longest_first.sort_by_key(|range| Reverse(range.end - range.start));
        let mut all = self.clone();
        for range in longest_first {
            let with_range = all.union(&range.into());
            if with_range.ranges.len() <= max_ranges.max(self.ranges.len()) {
                all = with_range;
            }
        }
        all
    }

    pub(super) fn intersection(&self, other: &Self) -> Self {
        let mut ranges = Vec::new();
        for ours in &self.ranges {
            for theirs in &other.ranges {
                let shared = ours.start.max(theirs.start)..ours.end.min(theirs.end);
                if !shared.is_empty() {
                    ranges.push(shared);
                }
            }
        }
        Self { ranges }
    }

    pub(super) fn union(&self, other: &Self) -> Self {
        let mut all = [&self.ranges[..], &other.ranges].concat();
        all.sort_by_key(|range| range.start);
        let mut merged: Vec<Range<u64>> = Vec::new();
        for range in all {
            match merged.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => merged.push(range),
            }
        }
        Self { ranges: merged }
    }

    /// These indices, less those of `other`.
    pub(super) fn without(&self, other: &Self) -> Self {
        self.intersection(&other.complement())
    }

    /// Every index that is not among these.
    fn complement(&self) -> Self {
        let mut gaps = Vec::new();
        let mut gap_start = 0;
        for range in &self.ranges {
            gaps.push(gap_start..range.start);
            gap_start = range.end;
        }
        gaps.push(gap_start..u64::MAX);
        gaps.retain(|gap| !gap.is_empty());
        Self { ranges: gaps }
    }

    #[cfg(feature = "postgres")]
    pub(super) fn overlaps(&self, range: &Range<u64>) -> bool {
        !self.intersection(&range.clone().into()).is_empty()
    }

    /// How many of these indices `other` lacks.
    pub(super) fn beyond(&self, other: &Self) -> u64 {
        self.count() - self.intersection(other).count()
    }

    pub(super) fn as_slice(&self) -> &[Range<u64>] {
        &self.ranges
    }

    /// The start and the end of each range, as u64s.
    pub(super) fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for range in &self.ranges {
            bytes.extend(range.start.to_be_bytes());
            bytes.extend(range.end.to_be_bytes());
        }
        bytes
    }

    pub(super) fn decode(bytes: &[u8]) -> Option<Self> {
        let mut ranges = Vec::new();
        for pair in bytes.chunks(2 * size_of::<u64>()) {
            let mut pair = Reader(pair);
            let start = pair.uint(8)?;
            let end = pair.uint(8)?;
            ranges.push(start..end);
        }
        Self::new(ranges)
    }
}

impl fmt::Display for Ranges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, range) in self.ranges.iter().enumerate() {
            write!(f, "{}{range:?}", if position == 0 { "" } else { ", " })?;
        }
        Ok(())
    }
}

impl From<Range<u64>> for Ranges {
    fn from(range: Range<u64>) -> Self {
        if range.is_empty() { Self::default() } else { Self { ranges: [range].into() } }
    }
}

impl From<&Unused> for Ranges {
    fn from(unused: &Unused) -> Self {
        Self { ranges: unused.ranges().into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::vec;

    #[test]
    fn taking_stops_at_a_gap_and_never_wraps() {
        let mut set = Ranges::new(vec![3..5, 9..u64::MAX]).unwrap();
        assert_eq!(Ranges::decode(&set.encode()), Some(set.clone()));
        assert_eq!(set.take_first(10), Some(3..5));
        assert_eq!(set.first(), Some(9));
        assert_eq!(set.count(), u64::MAX - 9);
        assert_eq!(set.take_first(u64::MAX), Some(9..u64::MAX));
        assert_eq!(set.take_first(1), None);
        assert_eq!(set.count(), 0);
    }

    #[test]
    fn either_end_can_be_taken_across_gaps() {
        let whole = Ranges::new(vec![3..5, 9..12]).unwrap();
        let mut low = whole.clone();
        assert_eq!(low.take(4, End::Highest).ranges, [4..5, 9..12]);
        assert_eq!(low, Ranges::from(3..4));
        let mut high = whole.clone();
        assert_eq!(high.take(3, End::Lowest).ranges, [3..5, 9..10]);
        assert_eq!(high, Ranges::from(10..12));
        assert_eq!(whole.clone().take(u64::MAX, End::Highest), whole);
        assert_eq!(whole.intersection(&(4..10).into()).ranges, [4..5, 9..10]);
        assert_eq!(whole.union(&(5..9).into()), Ranges::from(3..12));
        assert_eq!(whole.union(&(10..11).into()).union(&(0..2).into()).ranges, [0..2, 3..5, 9..12]);
        assert_eq!(whole.without(&(4..10).into()).ranges, [3..4, 10..12]);
        assert_eq!(whole.without(&(0..u64::MAX).into()), Ranges::default());
        assert_eq!(whole.beyond(&(4..10).into()), 3);
    }

    #[test]
    fn the_shortest_returned_ranges_are_left_out_when_there_is_no_room() {
        let set = Ranges::from(20..30);
        let returned = [0..1, 2..6, 8..10, 19..20];
        assert_eq!(set.with_returned(&returned, 4).ranges, [0..1, 2..6, 8..10, 19..30]);
        assert_eq!(set.with_returned(&returned, 2).ranges, [2..6, 19..30]);
        assert_eq!(set.with_returned(&returned, 0), Ranges::from(19..30));
    }

    #[test]
    fn ranges_that_overlap_or_are_empty_are_refused() {
        for ranges in [vec![0..4, 3..6], vec![0..4, 4..6], vec![5..6, 0..2], vec![0..1, 2..2]] {
            assert_eq!(Ranges::new(ranges), None);
        }
        assert_eq!(Ranges::decode(&[0; 15]), None);
    }
}
