//! Running chains of unequal length on a fixed number of lanes, without idle lanes.
//!
//! Chains start longest first, and a lane takes the next one as soon as its own ends. The short
//! ones come last and fill the gaps, so nearly every step is a full batch.
//!
//! The lengths of the chains are public, as anyone can compute them from a signature and its message.
//! So the order of the work gives nothing away.

use super::{Chain, HashResult};
use crate::bytes::{copy, expect_len, part_mut};

/// The most lanes that a table has. A set of lanes fits the bits of a `u32`.
pub(crate) const MAX_LANES: usize = 32;

/// The most chains that are sorted together. It is enough for any one-time key, and is a whole number
/// of full batches.
const WINDOW: usize = 9 * MAX_LANES;

/// A table with one chain in progress in each lane.
pub(crate) trait ChainLanes {
    /// Puts `node`, which is at `chain.from`, in `lane`.
    fn load(&mut self, lane: usize, chain: &Chain, node: &[u8]);
    /// Moves the first `active` lanes one position along.
    fn step(&mut self, active: usize) -> HashResult;
    /// The node that `lane` has reached.
    fn node(&self, lane: usize) -> &[u8];
}

/// Advances the n-byte `nodes` along their `chains`, one after another, in the first lane of `table`.
#[inline(always)]
pub(super) fn advance_in_turn(
    table: &mut impl ChainLanes,
    chains: &[Chain],
    nodes: &mut [u8],
    n: usize,
) -> HashResult {
    expect_len(nodes, chains.len() * n);
    for (i, chain) in chains.iter().enumerate() {
        let node = part_mut(nodes, i * n, n);
        table.load(0, chain, node);
        for _ in 0..chain.steps() {
            table.step(1)?;
        }
        copy(node, table.node(0));
    }
    Ok(())
}

/// Computes the same as [`advance_in_turn`], on the first `lanes` lanes of `table`.
#[inline(always)]
pub(crate) fn advance_side_by_side(
    table: &mut impl ChainLanes,
    lanes: usize,
    chains: &[Chain],
    nodes: &mut [u8],
    n: usize,
) -> HashResult {
    expect_len(nodes, chains.len() * n);
    for (chains, nodes) in chains.chunks(WINDOW).zip(nodes.chunks_mut(WINDOW * n)) {
        advance_window(table, lanes, chains, nodes, n)?;
    }
    Ok(())
}

/// [`advance_side_by_side`], for at most [`WINDOW`] chains.
///
/// The lanes in use are always the first `active` ones, because a batch has no gaps.
#[inline(always)]
fn advance_window(
    table: &mut impl ChainLanes,
    lanes: usize,
    chains: &[Chain],
    nodes: &mut [u8],
    n: usize,
) -> HashResult {
    let mut order = [0; WINDOW];
    let mut waiting = longest_first(chains, &mut order).iter().map(|&i| usize::from(i));
    let mut timetable = Timetable::EMPTY;
    let mut active = 0;
    for i in waiting.by_ref().take(lanes.clamp(1, MAX_LANES)) {
        table.load(active, &chains[i], &nodes[i * n..][..n]);
        timetable.book(active, i, chains[i].steps());
        active += 1;
    }

    let mut now = 0u8;
    while active > 0 {
        table.step(active)?;
        now = now.wrapping_add(1);
        let mut ended = timetable.take_lanes_ending_at(now);
        // The highest lane goes first, so that the last lane is still running if it is moved down.
        while let Some(lane) = ended.checked_ilog2() {
            ended ^= 1 << lane;
            let lane = lane as usize;
            let finished = timetable.chain_in[lane];
            copy(&mut nodes[finished * n..][..n], table.node(lane));

            let next;
            let steps_left;
            if let Some(i) = waiting.next() {
                next = i;
                steps_left = chains[i].steps();
            } else {
                // No chain is waiting, so the one in the last lane moves down to close the gap.
                active -= 1;
                let last = active;
                if lane == last {
                    continue;
                }
                next = timetable.chain_in[last];
                steps_left = timetable.ends_at[last].wrapping_sub(now);
                timetable.cancel(last);
                copy(&mut nodes[next * n..][..n], table.node(last));
            }
            let rest_of_chain = Chain { from: chains[next].to - steps_left, ..chains[next] };
            table.load(lane, &rest_of_chain, &nodes[next * n..][..n]);
            timetable.book(lane, next, now.wrapping_add(steps_left));
        }
    }
    Ok(())
}

/// Which chain each lane is running, and when that ends.
///
/// Time counts steps. It may wrap, because no chain has more than 255 of them.
struct Timetable {
    /// For each lane, the place of its chain in the window.
    chain_in: [usize; MAX_LANES],
    /// For each lane, the time at which its chain ends.
    ends_at: [u8; MAX_LANES],
    /// For each time, a bit for each lane that ends then. It saves a search after every step.
    lanes_ending_at: [u32; 256],
}

impl Timetable {
    const EMPTY: Self = Self { chain_in: [0; _], ends_at: [0; _], lanes_ending_at: [0; _] };

    #[inline(always)]
    fn book(&mut self, lane: usize, chain: usize, ends_at: u8) {
        self.chain_in[lane] = chain;
        self.ends_at[lane] = ends_at;
        self.lanes_ending_at[usize::from(ends_at)] |= 1 << lane;
    }

    #[inline(always)]
    fn cancel(&mut self, lane: usize) {
        self.lanes_ending_at[usize::from(self.ends_at[lane])] ^= 1 << lane;
    }

    #[inline(always)]
    fn take_lanes_ending_at(&mut self, time: u8) -> u32 {
        core::mem::take(&mut self.lanes_ending_at[usize::from(time)])
    }
}

/// Lists in `order` the places of the chains that have steps to take, roughly longest first.
///
/// It is a counting sort into classes of length. Class 0 has the longest chains, and class `CLASSES`
/// has exactly those with no step to take.
pub(super) fn longest_first<'a>(chains: &[Chain], order: &'a mut [u16]) -> &'a [u16] {
    const CLASSES: usize = 16;

    // A few chains are enough to estimate the longest length. Too low an estimate costs only speed.
    let mut longest = 0u8;
    for chain in chains.iter().take(8) {
        longest |= chain.to;
    }
    // Each class spans `2^shift` lengths.
    let shift = CLASSES.ilog2().saturating_sub(longest.leading_zeros());
    let class_of = |chain: &Chain| {
        let spans = (usize::from(chain.steps()) + (1 << shift) - 1) >> shift;
        CLASSES - spans.min(CLASSES)
    };

    let mut next_slot = [0u16; CLASSES + 2];
    for chain in chains {
        next_slot[class_of(chain) + 1] += 1;
    }
    for class in 1..next_slot.len() {
        next_slot[class] += next_slot[class - 1];
    }
    for (chain, place) in chains.iter().zip(0..) {
        let slot = &mut next_slot[class_of(chain)];
        order[usize::from(*slot)] = place;
        *slot += 1;
    }
    let with_steps = usize::from(next_slot[CLASSES - 1]);
    &order[..with_steps]
}

/// [`TweakableHash::tabulate`](super::TweakableHash::tabulate), on the first `lanes` lanes of `table`.
///
/// These chains all have the same length, so they need no sorting.
#[inline(always)]
pub(super) fn tabulate(
    table: &mut impl ChainLanes,
    lanes: usize,
    chains: &[Chain],
    nodes: &mut [u8],
    n: usize,
) -> HashResult {
    expect_len(nodes, table_len(chains, n));
    let row_len = chains.len() * n;
    let mut first = 0;
    for group in chains.chunks(lanes) {
        for (lane, chain) in group.iter().enumerate() {
            table.load(lane, chain, &nodes[(first + lane) * n..][..n]);
        }
        for row in nodes.chunks_exact_mut(row_len).skip(1) {
            table.step(group.len())?;
            for lane in 0..group.len() {
                copy(&mut row[(first + lane) * n..][..n], table.node(lane));
            }
        }
        first += group.len();
    }
    Ok(())
}

/// The bytes in every node of `chains`, which all have the same length.
pub(super) fn table_len(chains: &[Chain], n: usize) -> usize {
    let Some(chain) = chains.first() else { return 0 };
    let rows = usize::from(chain.steps()) + 1;
    rows * chains.len() * n
}
