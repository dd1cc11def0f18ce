//! The hashing of many signatures side by side, apart from their chains.
//!
//! Within one signature, each hash of the message, the public key or the path waits for the one
//! before it, and so fills one lane. Here each signature has a lane of its own. The plain forms are in
//! this file, and the batched ones in `lms/claims.rs` and `xmss/claims.rs`.

use alloc::{vec, vec::Vec};

use super::candidates::MAX_BATCHED_LEN;
use super::schedule::MAX_LANES;
use super::{HashResult, Position, TreeId, TweakableHash};
use crate::bytes::{copy, expect_len};
use crate::hash::{Batch, Hash, Purpose};

/// A signature's claim that one leaf of a tree has signed a message.
///
/// The claims of one call are of one key, and of trees of one height. The trees may differ.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    pub(crate) tree: TreeId<'a>,
    pub(crate) position: Position,
    pub(crate) randomizer: &'a [u8],
    pub(crate) message: &'a [u8],
    /// The authentication path, lowest node first.
    pub(crate) path: &'a [u8],
}

impl Claim<'_> {
    /// Writes the two children at `height` into `pair`: `node`, and its sibling from the path.
    #[inline(always)]
    pub(super) fn write_pair(&self, height: u32, node: &[u8], pair: &mut [u8]) {
        let n = node.len();
        // A node with an even index is a left child, and one with an odd index a right child.
        let node_at = (self.position.leaf >> height) as usize % 2 * n;
        copy(&mut pair[node_at..][..n], node);
        copy(&mut pair[n - node_at..][..n], &self.path[height as usize * n..][..n]);
    }

    /// The index, within its level, of the parent of the children at `height`.
    #[inline(always)]
    pub(super) fn parent_index(&self, height: u32) -> u32 {
        (self.position.leaf >> height) / 2
    }
}

/// [`TweakableHash::digest_claims`], one message after another.
pub(super) fn digests_in_turn<T: TweakableHash + ?Sized>(
    tweak: &T,
    claims: &[Claim<'_>],
    root: &[u8],
    digests: &mut [u8],
) -> HashResult {
    let n = tweak.suite().n;
    expect_len(digests, claims.len() * n);
    for (claim, digest) in claims.iter().zip(digests.chunks_exact_mut(n)) {
        let tree = tweak.tree(&claim.tree)?;
        let mut state = tweak.start_message(&tree, claim.position, claim.randomizer, root)?;
        tweak.update_message(&mut state, claim.message)?;
        tweak.finish_message(&mut state, digest)?;
    }
    Ok(())
}

/// Computes the same as [`digests_in_turn`], if a digest is `hash(header || message)`.
/// `write_header(header, claim)` writes the `header_len` bytes of that header.
///
/// The rows of a batch have one length, so only neighbours whose messages are as long share one.
pub(super) fn digests_batched(
    tweak: &impl TweakableHash,
    hash: &impl Hash,
    header_len: usize,
    write_header: impl Fn(&mut [u8], &Claim<'_>) -> HashResult,
    claims: &[Claim<'_>],
    root: &[u8],
    mut digests: &mut [u8],
) -> HashResult {
    let n = tweak.suite().n;
    expect_len(digests, claims.len() * n);
    for run in claims.chunk_by(|a, b| a.message.len() == b.message.len()) {
        let (digests_of_run, later_digests) = digests.split_at_mut(run.len() * n);
        digests = later_digests;

        let message_len = run[0].message.len();
        if run.len() == 1 || message_len > MAX_BATCHED_LEN {
            digests_in_turn(tweak, run, root, digests_of_run)?;
            continue;
        }
        let mut rows = ClaimRows::new(run, header_len + message_len, n);
        rows.hash_each(hash, Purpose::Message, digests_of_run, |row, i, _| {
            let (header, message) = row.split_at_mut(header_len);
            write_header(header, &run[i])?;
            copy(message, run[i].message);
            Ok(())
        })?;
    }
    Ok(())
}

/// [`TweakableHash::climb_claims`], one signature after another.
pub(super) fn climb_in_turn<T: TweakableHash + ?Sized>(
    tweak: &T,
    claims: &[Claim<'_>],
    len: usize,
    ends: &mut [u8],
    roots: &mut [u8],
) -> HashResult {
    let n = tweak.suite().n;
    expect_len(roots, claims.len() * n);
    expect_len(ends, len * roots.len());
    let keys = ends.chunks_exact_mut(len * n);
    for ((claim, key), node) in claims.iter().zip(keys).zip(roots.chunks_exact_mut(n)) {
        let tree = tweak.tree(&claim.tree)?;
        tweak.leaves(&tree, claim.position.leaf, len, key, node)?;
        tweak.climb(&tree, claim.position.leaf, node, claim.path)?;
    }
    Ok(())
}

/// A table on the heap, in which each claim's input has a row.
pub(super) struct ClaimRows {
    table: Vec<u8>,
    input_len: usize,
    row_len: usize,
    n: usize,
}

impl ClaimRows {
    /// A table for inputs of `input_len` bytes, which is at least `n`.
    pub(super) fn new(claims: &[Claim<'_>], input_len: usize, n: usize) -> Self {
        let row_len = input_len.next_multiple_of(64);
        let lanes = claims.len().min(MAX_LANES);
        Self { table: vec![0; lanes * row_len + Batch::SLACK], input_len, row_len, n }
    }

    /// Replaces each of `nodes` with a hash. `write_input(row, i, node)` writes the input for claim
    /// `i`, whose node so far is `node`.
    #[inline(always)]
    pub(super) fn hash_each(
        &mut self,
        hash: &impl Hash,
        purpose: Purpose,
        nodes: &mut [u8],
        write_input: impl Fn(&mut [u8], usize, &[u8]) -> HashResult,
    ) -> HashResult {
        let Self { input_len, row_len, .. } = *self;
        with_node_len!(n = self.n => {
            for (group, nodes) in nodes.chunks_mut(MAX_LANES * n).enumerate() {
                let lanes = nodes.len() / n;
                for (lane, node) in nodes.chunks_exact(n).enumerate() {
                    let input = &mut self.table[lane * row_len..][..input_len];
                    write_input(input, group * MAX_LANES + lane, node)?;
                }
                let batch = Batch::new(purpose, &mut self.table, lanes, row_len, 0..input_len, 0..n);
                hash.batch(None, batch)?;
                for (lane, node) in nodes.chunks_exact_mut(n).enumerate() {
                    copy(node, &self.table[lane * row_len..][..n]);
                }
            }
        });
        Ok(())
    }
}
