//! The hashing of XMSS with the signatures of any trees of one key side by side.

use alloc::vec::Vec;

use super::ltree_lanes::Pair;
use super::table::{ALL_LANES, Table};
use super::{Domain, Masked};
use crate::bytes::{MAX_N, concat, copy, expect_len, large_scratch};
use crate::hash::{Hash, Purpose};
use crate::tweak::address::{Address, TreeAddress};
use crate::tweak::claims::{Claim, digests_batched};
use crate::tweak::schedule::MAX_LANES;
use crate::tweak::{HashResult, TweakableHash};

impl<H: Hash> Masked<H> {
    /// `H_msg(r || root || toByte(idx_sig, n), M)` of Algorithm 14, for each claim.
    pub(super) fn digest_claims_batched(
        &self,
        claims: &[Claim<'_>],
        root: &[u8],
        digests: &mut [u8],
    ) -> HashResult {
        let domain = self.domain(Domain::HMsg);
        let write_header = |header: &mut [u8], claim: &Claim<'_>| {
            let idx_sig = claim.position.index.to_be_bytes();
            concat(header, &[domain, claim.randomizer, root, self.zeros_before(idx_sig), &idx_sig]);
            Ok(())
        };
        let header_len = domain.len() + 3 * self.n();
        digests_batched(self, &self.hash, header_len, write_header, claims, root, digests)
    }

    /// `ltree` (Algorithm 8) and then the loop of Algorithm 13, for each claim.
    pub(super) fn climb_claims_batched(
        &self,
        claims: &[Claim<'_>],
        len: usize,
        ends: &mut [u8],
        nodes: &mut [u8],
    ) -> HashResult {
        let n = self.n();
        expect_len(nodes, claims.len() * n);
        expect_len(ends, len * nodes.len());
        let Some(first) = claims.first() else { return Ok(()) };
        // The tables take only `SEED` from this tree. Each lane is told the address of its own.
        let tree = self.tree(&first.tree)?;

        large_scratch::<ALL_LANES, _>(|room| {
            let mut table = Table::new(self, &tree, room, MAX_LANES, Purpose::KeyCompression);
            ltrees(&mut table, claims, len, ends, n)?;
            for (node, key) in nodes.chunks_exact_mut(n).zip(ends.chunks_exact(len * n)) {
                copy(node, &key[..n]);
            }
            let mut table = Table::new(self, &tree, room, MAX_LANES, Purpose::Tree);
            for height in 0..first.tree.height {
                climb_one_level(&mut table, claims, height, nodes, n)?;
            }
            Ok(())
        })
    }
}

/// Computes the L-tree of each key of `len` nodes in `ends`, in place. Its root ends up first.
fn ltrees<H: Hash>(
    table: &mut Table<'_, H, 2>,
    claims: &[Claim<'_>],
    len: usize,
    ends: &mut [u8],
    n: usize,
) -> HashResult {
    let pairs = Vec::from_iter(Pair::all(len));
    for level in pairs.chunk_by(|a, b| a.height == b.height) {
        // The pairs of one level wait for nothing, whichever keys they belong to.
        let mut waiting = (0..claims.len()).flat_map(|i| level.iter().map(move |pair| (i, pair)));
        let mut parent_at = [0; MAX_LANES];
        loop {
            let mut lanes = 0;
            for (i, pair) in waiting.by_ref().take(table.lanes) {
                let claim = &claims[i];
                let left_at = (i * len + pair.left) * n;
                let right_at = (i * len + pair.right()) * n;
                table.set_address_in(lanes, tree_address(claim), pair.address(claim.position.leaf));
                table.set_nodes(lanes, 0, &ends[left_at..][..n]);
                table.set_nodes(lanes, 1, &ends[right_at..][..n]);
                parent_at[lanes] = left_at;
                lanes += 1;
            }
            if lanes == 0 {
                break;
            }
            rand_hash(table, lanes)?;
            for (lane, &at) in parent_at[..lanes].iter().enumerate() {
                copy(&mut ends[at..][..n], table.result(lane));
            }
        }
    }
    Ok(())
}

/// Replaces each claim's node, which is at `height`, with its parent.
fn climb_one_level<H: Hash>(
    table: &mut Table<'_, H, 2>,
    claims: &[Claim<'_>],
    height: u32,
    nodes: &mut [u8],
    n: usize,
) -> HashResult {
    let pair = &mut [0; 2 * MAX_N][..2 * n];
    for (claims, nodes) in claims.chunks(table.lanes).zip(nodes.chunks_mut(table.lanes * n)) {
        for (lane, (claim, node)) in claims.iter().zip(nodes.chunks_exact(n)).enumerate() {
            let address = Address::HashTree { height, index: claim.parent_index(height) };
            table.set_address_in(lane, tree_address(claim), address);
            claim.write_pair(height, node, pair);
            table.set_nodes(lane, 0, pair);
        }
        rand_hash(table, claims.len())?;
        for (lane, node) in nodes.chunks_exact_mut(n).enumerate() {
            copy(node, table.result(lane));
        }
    }
    Ok(())
}

/// `RAND_HASH` (Algorithm 7) in the first `lanes` lanes, whose addresses need have nothing in common.
fn rand_hash<H: Hash>(table: &mut Table<'_, H, 2>, lanes: usize) -> HashResult {
    table.derive_masks_sharing(lanes, 0)?;
    table.mask_and_hash(0..lanes)
}

fn tree_address(claim: &Claim<'_>) -> TreeAddress {
    TreeAddress { layer: claim.tree.layer, index: claim.tree.index }
}
