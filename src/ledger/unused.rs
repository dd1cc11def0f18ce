//! The indices that a signer gives back when it closes.

use alloc::vec::Vec;
use core::ops::Range;

use super::KeyId;

/// Indices that a signer took from its ledger, and of which it has released nothing.
///
/// Only a signer that is closing can make this, and it cannot be cloned. So no index comes back
/// twice, or after it has signed.
#[derive(Debug)]
pub struct Unused {
    key: KeyId,
    ranges: Vec<Range<u64>>,
}

impl Unused {
    /// `ranges` may be in any order, and some may be empty. None overlaps another.
    pub(super) fn new(key: KeyId, mut ranges: Vec<Range<u64>>) -> Self {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|later, earlier| {
            let is_adjacent = earlier.end == later.start;
            if is_adjacent {
                earlier.end = later.end;
            }
            is_adjacent
        });
        Self { key, ranges }
    }

    /// The key that they belong to.
    pub fn key_id(&self) -> KeyId {
        self.key
    }

    /// They ascend, none is empty, and there is a gap between any two.
    ///
    /// There is usually one. A stream that was abandoned after a later one had finished adds another.
    pub fn ranges(&self) -> &[Range<u64>] {
        &self.ranges
    }
}
