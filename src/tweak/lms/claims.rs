//! The hashing of LMS with a signature in each lane. Each row starts with the `I` of its own tree.

use alloc::vec::Vec;

use super::{D_INTR, D_LEAF, D_MESG, D_PBLC, PREFIX_LEN, Prefix, PrefixTree, purpose};
use crate::bytes::{copy, expect_len};
use crate::hash::Hash;
use crate::tweak::claims::{Claim, ClaimRows, digests_batched};
use crate::tweak::{HashResult, TweakableHash};

impl<H: Hash> Prefix<H> {
    /// `Q = H(I || u32str(q) || u16str(D_MESG) || C || message)` of Algorithm 4b, for each claim.
    pub(super) fn digest_claims_batched(
        &self,
        claims: &[Claim<'_>],
        root: &[u8],
        digests: &mut [u8],
    ) -> HashResult {
        let write_header = |header: &mut [u8], claim: &Claim<'_>| {
            let tree = self.tree(&claim.tree)?;
            tree.write_prefix(header, claim.position.leaf, D_MESG);
            copy(&mut header[PREFIX_LEN..], claim.randomizer);
            Ok(())
        };
        let header_len = PREFIX_LEN + self.n();
        digests_batched(self, &self.hash, header_len, write_header, claims, root, digests)
    }

    /// The end of Algorithm 4b and step 4 of Algorithm 6a, for each claim.
    pub(super) fn climb_claims_batched(
        &self,
        claims: &[Claim<'_>],
        len: usize,
        ends: &[u8],
        nodes: &mut [u8],
    ) -> HashResult {
        let n = self.n();
        expect_len(nodes, claims.len() * n);
        expect_len(ends, len * nodes.len());
        let Some(first) = claims.first() else { return Ok(()) };
        let trees = claims.iter().map(|claim| self.tree(&claim.tree));
        let trees: Vec<PrefixTree> = trees.collect::<HashResult<_>>()?;

        // Kc = H(I || u32str(q) || u16str(D_PBLC) || z[0] || ... || z[p-1])
        let key_len = len * n;
        let mut rows = ClaimRows::new(claims, PREFIX_LEN + key_len, n);
        rows.hash_each(&self.hash, purpose(D_PBLC), nodes, |row, i, _| {
            trees[i].write_prefix(row, claims[i].position.leaf, D_PBLC);
            copy(&mut row[PREFIX_LEN..], &ends[i * key_len..][..key_len]);
            Ok(())
        })?;

        // tmp = H(I || u32str(node_num) || u16str(D_LEAF) || Kc)
        let mut rows = ClaimRows::new(claims, PREFIX_LEN + n, n);
        rows.hash_each(&self.hash, purpose(D_LEAF), nodes, |row, i, key| {
            let node_num = trees[i].node_number(0, claims[i].position.leaf);
            trees[i].write_prefix(row, node_num, D_LEAF);
            copy(&mut row[PREFIX_LEN..], key);
            Ok(())
        })?;

        // tmp = H(I || u32str(node_num/2) || u16str(D_INTR) || left child || right child)
        let mut rows = ClaimRows::new(claims, PREFIX_LEN + 2 * n, n);
        for height in 0..first.tree.height {
            rows.hash_each(&self.hash, purpose(D_INTR), nodes, |row, i, node| {
                let parent = trees[i].node_number(height + 1, claims[i].parent_index(height));
                trees[i].write_prefix(row, parent, D_INTR);
                claims[i].write_pair(height, node, &mut row[PREFIX_LEN..]);
                Ok(())
            })?;
        }
        Ok(())
    }
}
