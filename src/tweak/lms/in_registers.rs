//! The chains of LMS in vector registers.

use super::batched::{J_AT, NODE_AT};
use super::{ID_LEN, PrefixTree};
use crate::hash::vectors::{InRegisters, Message, Nodes, Start, VectorHash};
use crate::tweak::passes::{self, Batched, ChainStep, Place};
use crate::tweak::{Chain, HashResult};

/// Computes the same as [`Prefix::chain`](super::Prefix::chain), for each of `chains`.
///
/// It is not generic, so that the kernels are compiled once, with this crate.
#[inline(never)]
pub(super) fn advance(
    hash: &InRegisters,
    tree: &PrefixTree,
    chains: &[Chain],
    nodes: &mut [u8],
    n: usize,
    batched: Batched<'_>,
) -> HashResult {
    passes::advance(hash, tree, chains, nodes, n, batched)
}

impl ChainStep for PrefixTree {
    const PATIENCE: u32 = 1;

    /// `tmp = H(I || u32str(q) || u16str(i) || u8str(j) || tmp)`
    #[inline(always)]
    fn step<H: VectorHash, const N: usize>(
        &self,
        hash: H,
        place: Place<H::V>,
        tmp: &Nodes<H>,
    ) -> Nodes<H> {
        let mut message = Message::new(hash);
        message.put_shared(0, &self.id);
        message.put_number(ID_LEN, 4, place.leaf);
        message.put_number(ID_LEN + 4, 2, place.index);
        message.put_number(J_AT, 1, place.from);
        message.put_node(NODE_AT, N, tmp);
        message.digest(Start::Afresh, NODE_AT + N)
    }
}
