//! Running chains in vector registers, which `hash/vectors.rs` explains.
//!
//! A *pass* loads a chain into each lane, takes some steps, and stores the nodes again. Chains start
//! longest first, so those of a pass end at about the same time. Each lane that has ended then takes
//! the next chain, and the others go on.
//!
//! As in `schedule`, the order of the work depends only on the lengths of the chains, which are public.

#![allow(dead_code)] // Only x86-64 has such a kernel.

#[cfg(test)]
mod tests;

use super::schedule::longest_first;
use super::{Chain, HashResult};
use crate::bytes::{copy, expect_len};
use crate::hash::vectors::{
    FEWEST_SHA256_LANES, InRegisters, MOST_LANES, Nodes, Numbers, VectorHash, VectorWork,
};
use crate::wipe::SecretBytes;

/// The most chains that are sorted together. The more there are, the more passes have only one length.
const WINDOW: usize = 68 * MOST_LANES;

/// Setting up a batch takes as long as a pass of this many steps.
const SHORT_PASS: u32 = 2;

/// The most chains that are left to a batch, and the most bytes in their nodes.
const MOST_LEFT: usize = FEWEST_SHA256_LANES - 1;
const MOST_BYTES_LEFT: usize = MOST_LEFT * 32;

/// The step of a construction's chains.
pub(super) trait ChainStep {
    /// The most steps for which a lane that has ended waits for others, so that a pass need not end
    /// yet. Waiting pays only where a step costs little more than starting another pass does.
    const PATIENCE: u32;

    /// Moves the `N`-byte node in each lane one position on from `place`.
    fn step<H: VectorHash, const N: usize>(
        &self,
        hash: H,
        place: Place<H::V>,
        nodes: &Nodes<H>,
    ) -> Nodes<H>;
}

/// Where the node in each lane is. The fields are those of a [`Chain`].
#[derive(Clone, Copy)]
pub(super) struct Place<V> {
    pub(super) leaf: V,
    pub(super) index: V,
    pub(super) from: V,
}

/// Finishes chains that are too few to be worth a vector.
pub(super) type Batched<'a> = &'a dyn Fn(&[Chain], &mut [u8]) -> HashResult;

/// Advances the n-byte `nodes` along their `chains`.
pub(super) fn advance(
    hash: &InRegisters,
    step: &impl ChainStep,
    chains: &[Chain],
    nodes: &mut [u8],
    n: usize,
    batched: Batched<'_>,
) -> HashResult {
    expect_len(nodes, chains.len() * n);
    for (chains, nodes) in chains.chunks(WINDOW).zip(nodes.chunks_mut(WINDOW * n)) {
        let mut lanes = Lanes::EMPTY;
        run_passes(hash, step, chains, nodes, n, &mut lanes);
        if lanes.active > 0 {
            lanes.finish_with(batched, nodes, n)?;
        }
    }
    Ok(())
}

/// Runs passes over at most [`WINDOW`] chains. The few that it does not finish are left in `lanes`.
///
/// It is never inlined, so that its list of chains and the table of a batch use the same stack.
#[inline(never)]
fn run_passes<S: ChainStep>(
    hash: &InRegisters,
    step: &S,
    chains: &[Chain],
    nodes: &mut [u8],
    n: usize,
    lanes: &mut Lanes,
) {
    let mut order = [0; WINDOW];
    let mut waiting = longest_first(chains, &mut order);
    let width = best_width(hash, chains, waiting);
    loop {
        let free = width - lanes.active;
        let (starting, later) = waiting.split_at(free.min(waiting.len()));
        waiting = later;
        for &i in starting {
            let i = usize::from(i);
            lanes.push(&chains[i], i * n);
        }
        if lanes.active == 0 {
            return;
        }

        lanes.repeat_first_in_idle_lanes();
        let steps = lanes.steps_of_next_pass(S::PATIENCE);
        if lanes.active < hash.fewest_lanes() && steps > SHORT_PASS {
            return;
        }
        hash.run(lanes.active, n, Pass { step, lanes, steps, nodes });
        lanes.move_on(steps);
    }
}

/// How many lanes to use for the chains at the places in `order`, which is longest first.
///
/// No number of lanes ends sooner than the longest chain does. So the widest passes, which are also
/// the slowest, pay only if the work keeps most of their lanes busy for that long.
fn best_width(hash: &InRegisters, chains: &[Chain], order: &[u16]) -> usize {
    let steps_of = |&i: &u16| usize::from(chains[usize::from(i)].steps());
    let longest = order.first().map_or(0, steps_of);
    let first_chains = order.iter().take(2 * MOST_LANES);
    let work: usize = first_chains.map(steps_of).sum();
    if 4 * work >= 3 * hash.most_lanes() * longest { hash.most_lanes() } else { hash.lanes() }
}

/// The chains in progress, which are in the first `active` lanes.
struct Lanes {
    active: usize,
    leaf: Numbers,
    index: Numbers,
    from: Numbers,
    steps_left: Numbers,
    /// Where each chain's node is among the nodes.
    offset: Numbers,
}

impl Lanes {
    const EMPTY: Self = Self {
        active: 0,
        leaf: [0; _],
        index: [0; _],
        from: [0; _],
        steps_left: [0; _],
        offset: [0; _],
    };

    #[inline(always)]
    fn push(&mut self, chain: &Chain, offset: usize) {
        let lane = self.active;
        self.leaf[lane] = chain.leaf;
        self.index[lane] = chain.index.into();
        self.from[lane] = chain.from.into();
        self.steps_left[lane] = chain.steps().into();
        self.offset[lane] = offset as u32;
        self.active += 1;
    }

    #[inline(always)]
    fn copy_lane(&mut self, from: usize, to: usize) {
        self.leaf[to] = self.leaf[from];
        self.index[to] = self.index[from];
        self.from[to] = self.from[from];
        self.steps_left[to] = self.steps_left[from];
        self.offset[to] = self.offset[from];
    }

    /// A pass runs every lane. An idle one repeats the first, and so stores the same node again.
    #[inline(always)]
    fn repeat_first_in_idle_lanes(&mut self) {
        for lane in self.active..MOST_LANES {
            self.copy_lane(0, lane);
        }
    }

    /// A pass ends with the shortest chain, or with the last of those that end just after it.
    #[inline(always)]
    fn steps_of_next_pass(&self, patience: u32) -> u32 {
        let shortest = self.steps_left.iter().copied().fold(u32::MAX, u32::min);
        let if_soon_after = |steps: u32| if steps <= shortest + patience { steps } else { 0 };
        self.steps_left.iter().copied().map(if_soon_after).fold(0, u32::max)
    }

    /// Records a pass of `steps`, and frees the lanes whose chains have ended.
    #[inline(always)]
    fn move_on(&mut self, steps: u32) {
        let mut running = 0;
        for lane in 0..self.active {
            if self.steps_left[lane] > steps {
                self.copy_lane(lane, running);
                self.from[running] += steps;
                self.steps_left[running] -= steps;
                running += 1;
            }
        }
        self.active = running;
    }

    /// Has `batched` take the chains, at most [`MOST_LEFT`], to their ends.
    fn finish_with(&self, batched: Batched<'_>, nodes: &mut [u8], n: usize) -> HashResult {
        let mut chains = [Chain::new(0, 0, 0, 0); MOST_LEFT];
        let mut room = SecretBytes::new([0; MOST_BYTES_LEFT]);
        let own_nodes = &mut room[..self.active * n];
        for (lane, node) in own_nodes.chunks_mut(n).enumerate() {
            let from = self.from[lane] as u8;
            let to = from + self.steps_left[lane] as u8;
            chains[lane] = Chain::new(self.leaf[lane], self.index[lane] as usize, from, to);
            copy(node, &nodes[self.offset[lane] as usize..][..n]);
        }
        batched(&chains[..self.active], own_nodes)?;
        for (lane, node) in own_nodes.chunks(n).enumerate() {
            copy(&mut nodes[self.offset[lane] as usize..][..n], node);
        }
        Ok(())
    }
}

/// Moves each of `lanes` on by `steps`, or to the end of its chain if that is nearer.
struct Pass<'a, S> {
    step: &'a S,
    lanes: &'a Lanes,
    steps: u32,
    nodes: &'a mut [u8],
}

impl<S: ChainStep> VectorWork for Pass<'_, S> {
    #[inline(always)]
    fn run<H: VectorHash, const N: usize>(self, hash: H) {
        let Self { step, lanes, steps, nodes } = self;
        let first_place = Place {
            leaf: hash.numbers(&lanes.leaf),
            index: hash.numbers(&lanes.index),
            from: hash.numbers(&lanes.from),
        };
        let steps_left = hash.numbers(&lanes.steps_left);

        let mut current = hash.load(nodes, &lanes.offset, N);
        for taken in 0..steps {
            let place = Place { from: hash.add(first_place.from, taken), ..first_place };
            let next = step.step::<H, N>(hash, place, &current);
            // A lane that has ended keeps its node, and what it computed past the end is dropped.
            unroll!(i in ..8 { current[i] = hash.choose(steps_left, taken, next[i], current[i]) });
        }
        hash.store(&current, nodes, &lanes.offset, N);
    }
}
