//! The L-tree a level at a time, with the pairs of a level side by side in the lanes of a table.

use core::ops::Range;

use crate::bytes::copy;
use crate::tweak::HashResult;
use crate::tweak::address::Address;
use crate::tweak::schedule::MAX_LANES;

/// A table with one call of `RAND_HASH` in each lane.
pub(super) trait PairLanes {
    fn lanes(&self) -> usize;
    /// Gives a lane the key and the bitmasks of each address, and returns how many lanes that took.
    fn load_masks(&mut self, addresses: impl Iterator<Item = Address>) -> HashResult<usize>;
    fn set_pair(&mut self, lane: usize, left: &[u8], right: &[u8]);
    fn hash_pairs(&mut self, lanes: Range<usize>) -> HashResult;
    fn parent(&self, lane: usize) -> &[u8];
}

/// Two siblings of an L-tree that is computed in place.
///
/// A parent takes the place of its left child. So a node without a sibling is lifted by staying where
/// it is, and the root ends up first.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) height: u32,
    /// The place of the left one, counted in nodes.
    pub(super) left: usize,
}

impl Pair {
    /// All pairs in an L-tree of `len` nodes, lowest first.
    pub(super) fn all(len: usize) -> impl Iterator<Item = Self> {
        let levels = len.next_power_of_two().ilog2();
        (0..levels).flat_map(move |height| {
            let to_sibling = 1 << height;
            let lefts = (0..len - to_sibling).step_by(2 * to_sibling);
            lefts.map(move |left| Self { height, left })
        })
    }

    #[inline]
    pub(super) fn right(self) -> usize {
        self.left + (1 << self.height)
    }

    #[inline]
    pub(super) fn address(self, leaf: u32) -> Address {
        let index = (self.left >> self.height) / 2;
        Address::LTree { leaf, height: self.height, index: index as u32 }
    }
}

/// Computes the same as [`Masked::ltree`](super::Masked::ltree), from the chain ends in `nodes`, which
/// it overwrites.
pub(super) fn ltree_on_lanes(
    table: &mut impl PairLanes,
    leaf: u32,
    nodes: &mut [u8],
    out: &mut [u8],
) -> HashResult {
    let n = out.len();
    let mut waiting = Pair::all(nodes.len() / n);
    let mut pair_in = [Pair { height: 0, left: 0 }; MAX_LANES];
    loop {
        // Keys and bitmasks depend on no node, so one batch of them may span several levels. That
        // keeps the lanes full near the root, where the levels are narrow.
        let slots = pair_in[..table.lanes()].iter_mut();
        let addresses = slots.zip(waiting.by_ref()).map(|(slot, pair)| {
            *slot = pair;
            pair.address(leaf)
        });
        let lanes = table.load_masks(addresses)?;
        if lanes == 0 {
            break;
        }

        // The hashes themselves must wait for the level below.
        let mut first_lane = 0;
        for level in pair_in[..lanes].chunk_by(|a, b| a.height == b.height) {
            for (lane, pair) in (first_lane..).zip(level) {
                let left = &nodes[pair.left * n..][..n];
                let right = &nodes[pair.right() * n..][..n];
                table.set_pair(lane, left, right);
            }
            table.hash_pairs(first_lane..first_lane + level.len())?;
            for (lane, pair) in (first_lane..).zip(level) {
                copy(&mut nodes[pair.left * n..][..n], table.parent(lane));
            }
            first_lane += level.len();
        }
    }
    copy(out, &nodes[..n]);
    Ok(())
}
