//! The hashing of LMS over many chains or nodes at once. Each hash has a row in a table.

use super::{D_LEAF, D_PBLC, ID_LEN, MAX_N, PREFIX_LEN, Prefix, PrefixTree, in_registers, purpose};
use crate::bytes::{large_scratch, part, part_mut, put, scratch, wrong_length};
use crate::hash::{Batch, Hash, Purpose};
use crate::tweak::batch_hasher::BatchHasher;
use crate::tweak::schedule::{self, ChainLanes, MAX_LANES};
use crate::tweak::{Chain, HashResult};
use crate::wipe::SecretBytes;

/// The row of a chain has the prefix, the position j and the node, rounded up to a cache line.
pub(super) const CHAIN_ROW: usize = 64;
pub(super) const J_AT: usize = PREFIX_LEN;
pub(super) const NODE_AT: usize = J_AT + 1;
pub(super) const CHAIN_TABLE: usize = MAX_LANES * CHAIN_ROW + Batch::SLACK;
/// The row of a parent has the prefix and two nodes.
pub(super) const PAIR_ROW: usize = PREFIX_LEN + 2 * MAX_N;
/// The row of a public key has the prefix and the chain ends, of which w = 1 has the most.
const KEY_ROW: usize = PREFIX_LEN + 265 * MAX_N;

impl<H: Hash> Prefix<H> {
    /// The rows in a table of chains.
    pub(super) const LANES: usize = if H::BATCHED { MAX_LANES } else { 1 };

    /// Computes the same as [`chain`](Self::chain), for each of `chains`.
    #[inline(always)]
    pub(super) fn chains_batched(
        &self,
        tree: &PrefixTree,
        chains: &[Chain],
        nodes: &mut [u8],
    ) -> HashResult {
        let in_table =
            |chains: &[Chain], nodes: &mut [u8]| self.chains_in_table(tree, chains, nodes);
        match self.hash.in_registers(None) {
            Some(hash) if hash.takes_nodes_of(self.n()) => {
                in_registers::advance(&hash, tree, chains, nodes, self.n(), &in_table)
            }
            _ => in_table(chains, nodes),
        }
    }

    fn chains_in_table(&self, tree: &PrefixTree, chains: &[Chain], nodes: &mut [u8]) -> HashResult {
        scratch::<CHAIN_ROW, CHAIN_TABLE, _>(H::BATCHED, |room| {
            let mut room = SecretBytes::new(room);
            with_node_len!(n = self.n(), if H::BATCHED => {
                let mut table = ChainRows { hash: &self.hash, tree, n, bytes: &mut room };
                if H::BATCHED {
                    schedule::advance_side_by_side(&mut table, self.hash.lanes(), chains, nodes, n)
                } else {
                    schedule::advance_in_turn(&mut table, chains, nodes, n)
                }
            })
        })
    }

    /// Computes the same as [`leaf_from_ends`](Self::leaf_from_ends), for each key from `first` on.
    #[inline(always)]
    pub(super) fn leaves_batched(
        &self,
        tree: &PrefixTree,
        first: u32,
        len: usize,
        ends: &mut [u8],
        out: &mut [u8],
    ) -> HashResult {
        const TABLE: usize = 8 * KEY_ROW + Batch::SLACK;
        let n = self.n();
        large_scratch::<TABLE, _>(|table| {
            self.hash_numbered(tree, first, D_PBLC, len * n, ends, table)?;
            out.copy_from_slice(&ends[..out.len()]);
            self.hash_numbered(tree, tree.node_number(0, first), D_LEAF, n, out, table)
        })
    }

    /// Hashes `prefix(first + i, domain) || input i` for each input in `nodes`, and packs the digests
    /// at the start of `nodes`.
    pub(super) fn hash_numbered(
        &self,
        tree: &PrefixTree,
        first: u32,
        domain: u16,
        input_len: usize,
        nodes: &mut [u8],
        table: &mut [u8],
    ) -> HashResult {
        let hasher = BatchHasher {
            hash: &self.hash,
            start: None,
            purpose: purpose(domain),
            header_len: PREFIX_LEN,
            n: self.n(),
        };
        let write_prefix = |row: &mut [u8], i: u32| tree.write_prefix(row, first + i, domain);
        hasher.hash_inputs(write_prefix, input_len, nodes, table)
    }
}

/// Rows of `I || u32str(q) || u16str(i) || u8str(j) || tmp`. The hash of each replaces its `tmp`.
pub(super) struct ChainRows<'a, H> {
    pub(super) hash: &'a H,
    pub(super) tree: &'a PrefixTree,
    pub(super) n: usize,
    pub(super) bytes: &'a mut [u8],
}

impl<H: Hash> ChainRows<'_, H> {
    #[inline(always)]
    pub(super) fn hash(&mut self, purpose: Purpose, active: usize) -> HashResult {
        let input = 0..NODE_AT + self.n;
        let output = NODE_AT..NODE_AT + self.n;
        let batch = Batch::new(purpose, self.bytes, active, CHAIN_ROW, input, output);
        self.hash.batch(None, batch.sharing(ID_LEN))
    }
}

impl<H: Hash> ChainLanes for ChainRows<'_, H> {
    #[inline(always)]
    fn load(&mut self, lane: usize, chain: &Chain, node: &[u8]) {
        let (rows, _) = self.bytes.as_chunks_mut::<CHAIN_ROW>();
        let Some(row) = rows.get_mut(lane) else { wrong_length() };
        self.tree.write_prefix(row, chain.leaf, chain.index);
        row[J_AT] = chain.from;
        put(row, NODE_AT, node);
    }

    #[inline(always)]
    fn step(&mut self, active: usize) -> HashResult {
        self.hash(Purpose::Chains, active)?;
        let (rows, _) = part_mut(self.bytes, 0, active * CHAIN_ROW).as_chunks_mut::<CHAIN_ROW>();
        for row in rows {
            row[J_AT] = row[J_AT].wrapping_add(1);
        }
        Ok(())
    }

    #[inline(always)]
    fn node(&self, lane: usize) -> &[u8] {
        part(self.bytes, lane * CHAIN_ROW + NODE_AT, self.n)
    }
}
