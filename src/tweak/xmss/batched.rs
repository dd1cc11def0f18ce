//! The algorithms of `plain.rs` again, with many hashes in each batch. The results are the same.

use super::ltree_lanes::ltree_on_lanes;
use super::table::{ALL_LANES, ONE_LANE, Table};
use super::{Masked, MaskedTree, in_registers};
use crate::bytes::{copy, expect_len, part, put, scratch};
use crate::hash::{Hash, Purpose};
use crate::tweak::address::Address;
use crate::tweak::{Chain, HashResult, schedule};
use crate::wipe::SecretBytes;

impl<H: Hash> Masked<H> {
    /// Computes the same as [`chain`](Self::chain), for each of `chains`.
    #[inline(always)]
    pub(super) fn chains_batched(
        &self,
        tree: &MaskedTree<H::State>,
        chains: &[Chain],
        nodes: &mut [u8],
    ) -> HashResult {
        let in_table =
            |chains: &[Chain], nodes: &mut [u8]| self.chains_in_table(tree, chains, nodes);
        match self.hash.in_registers(tree.prf_start.as_ref()) {
            Some(hash) if hash.takes_nodes_of(self.n()) => {
                let of_tree = in_registers::Chains { seed: &tree.seed, address: tree.address };
                of_tree.advance(&hash, chains, nodes, self.n(), &in_table)
            }
            _ => in_table(chains, nodes),
        }
    }

    fn chains_in_table(
        &self,
        tree: &MaskedTree<H::State>,
        chains: &[Chain],
        nodes: &mut [u8],
    ) -> HashResult {
        self.with_chain_table(tree, |mut table| {
            let lanes = table.lanes;
            if H::BATCHED {
                schedule::advance_side_by_side(&mut table, lanes, chains, nodes, self.n())
            } else {
                schedule::advance_in_turn(&mut table, chains, nodes, self.n())
            }
        })
    }

    /// Computes the same as [`chain`](Self::chain) for each of `chains`, and keeps every node.
    #[inline(always)]
    pub(super) fn tabulate_batched(
        &self,
        tree: &MaskedTree<H::State>,
        chains: &[Chain],
        nodes: &mut [u8],
    ) -> HashResult {
        self.with_chain_table(tree, |mut table| {
            let lanes = table.lanes;
            schedule::tabulate(&mut table, lanes, chains, nodes, self.n())
        })
    }

    /// Computes the same as [`ltree`](Self::ltree), for each key from `first` on.
    #[inline(always)]
    pub(super) fn ltrees_batched(
        &self,
        tree: &MaskedTree<H::State>,
        first: u32,
        len: usize,
        ends: &mut [u8],
        out: &mut [u8],
    ) -> HashResult {
        let n = self.n();
        expect_len(ends, len * out.len());
        self.with_pair_table(tree, Purpose::KeyCompression, len, |mut table| {
            for (k, key) in ends.chunks_mut(len * n).enumerate() {
                ltree_on_lanes(&mut table, first + k as u32, key, &mut out[k * n..][..n])?;
            }
            Ok(())
        })
    }

    /// Computes the same as [`parents_in_turn`](Self::parents_in_turn).
    #[inline(always)]
    pub(super) fn parents_batched(
        &self,
        tree: &MaskedTree<H::State>,
        height: u32,
        first: u32,
        nodes: &mut [u8],
    ) -> HashResult {
        let n = self.n();
        let count = self.count_pairs(nodes);
        self.with_pair_table(tree, Purpose::Tree, count, |mut table| {
            let mut done = 0;
            while done < count {
                let lanes = table.lanes.min(count - done);
                for lane in 0..lanes {
                    let i = done + lane;
                    table.set_address(lane, Address::HashTree { height, index: first + i as u32 });
                    table.set_nodes(lane, 0, part(nodes, 2 * i * n, 2 * n));
                }
                table.derive_masks(lanes)?;
                table.mask_and_hash(0..lanes)?;
                for lane in 0..lanes {
                    put(nodes, (done + lane) * n, table.result(lane));
                }
                done += lanes;
            }
            Ok(())
        })
    }

    /// Computes the same as [`climb_by_pairs`](super::climb_by_pairs), which is the loop of
    /// Algorithm 13.
    ///
    /// Each hash needs the one before it. But keys and bitmasks depend on no node, so each height gets
    /// a lane, and they are derived in one batch.
    #[inline(always)]
    pub(super) fn climb_batched(
        &self,
        tree: &MaskedTree<H::State>,
        leaf: u32,
        node: &mut [u8],
        path: &[u8],
    ) -> HashResult {
        let n = self.n();
        self.with_pair_table(tree, Purpose::Tree, path.len() / n, |mut table| {
            let mut lowest = 0;
            for siblings in path.chunks(table.lanes * n) {
                let lanes = siblings.len() / n;
                for lane in 0..lanes {
                    let height = lowest + lane as u32;
                    let index = (leaf >> height) / 2;
                    table.set_address(lane, Address::HashTree { height, index });
                }
                table.derive_masks(lanes)?;
                for (lane, sibling) in siblings.chunks(n).enumerate() {
                    let height = lowest + lane as u32;
                    let side = (leaf >> height) as usize % 2;
                    table.set_nodes(lane, side, node);
                    table.set_nodes(lane, 1 - side, sibling);
                    table.mask_and_hash(lane..lane + 1)?;
                    copy(node, table.result(lane));
                }
                lowest += lanes as u32;
            }
            Ok(())
        })
    }

    /// Lends `work` a table for F. It is wiped afterwards, because the nodes of a chain may be secret.
    #[inline(always)]
    fn with_chain_table(
        &self,
        tree: &MaskedTree<H::State>,
        work: impl FnOnce(Table<'_, H, 1>) -> HashResult,
    ) -> HashResult {
        scratch::<ONE_LANE, ALL_LANES, _>(H::BATCHED, |room| {
            let mut room = SecretBytes::new(room);
            work(Table::new(self, tree, &mut room, self.hash.lanes(), Purpose::Chains))
        })
    }

    /// Lends `work` a table for `RAND_HASH`, with up to `pairs` lanes. Its nodes are all public.
    fn with_pair_table(
        &self,
        tree: &MaskedTree<H::State>,
        purpose: Purpose,
        pairs: usize,
        work: impl FnOnce(Table<'_, H, 2>) -> HashResult,
    ) -> HashResult {
        scratch::<ONE_LANE, ALL_LANES, _>(H::BATCHED && pairs > 1, |room| {
            work(Table::new(self, tree, room, pairs, purpose))
        })
    }
}
