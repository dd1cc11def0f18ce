//! The plain forms of the provided methods of [`TweakableHash`], which use only the required ones.
//!
//! They are functions so that a construction that has a faster form can still fall back on them.

use super::{Chain, HashResult, TweakableHash, schedule};
use crate::bytes::{MAX_N, Reader, copy, expect_len, part, part_mut, put, scratch};

/// [`TweakableHash::climb`], with one call of [`parents`](TweakableHash::parents) at each height.
///
/// For XMSS this is the loop that ends `XMSS_rootFromSig` (RFC 8391 Algorithm 13).
pub(super) fn climb_by_pairs<T: TweakableHash + ?Sized>(
    tweak: &T,
    tree: &T::Tree,
    leaf: u32,
    node: &mut [u8],
    path: &[u8],
) -> HashResult {
    let n = node.len();
    let mut path = Reader(path);
    let mut height = 0;
    let mut index = leaf;
    scratch::<64, { 2 * MAX_N }, _>(T::MAX_N > 32, |room| {
        let pair = part_mut(room, 0, 2 * n);
        while let Some(sibling) = path.take(n) {
            // A node with an even index is a left child, and one with an odd index a right child.
            let node_at = (index % 2) as usize * n;
            put(pair, node_at, node);
            put(pair, n - node_at, sibling);
            index /= 2;
            tweak.parents(tree, height, index, pair)?;
            copy(node, part(pair, 0, n));
            height += 1;
        }
        Ok(())
    })
}

/// [`TweakableHash::leaves`], with one call of [`leaf`](TweakableHash::leaf) for each key.
pub(crate) fn leaves_in_turn<T: TweakableHash + ?Sized>(
    tweak: &T,
    tree: &T::Tree,
    first: u32,
    len: usize,
    ends: &[u8],
    out: &mut [u8],
) -> HashResult {
    let n = tweak.suite().n;
    expect_len(ends, len * out.len());
    assert!(out.len().is_multiple_of(n));
    for (k, key) in ends.chunks_exact(len * n).enumerate() {
        let end_of_chain = |i: usize, node: &mut [u8]| {
            copy(node, &key[i * n..][..n]);
            Ok(())
        };
        tweak.leaf(tree, first + k as u32, len, end_of_chain, &mut out[k * n..][..n])?;
    }
    Ok(())
}

/// Calls `work` with each of `chains`, and its node of `n` bytes in `nodes`.
#[inline(always)]
pub(super) fn for_each_chain(
    chains: &[Chain],
    nodes: &mut [u8],
    n: usize,
    mut work: impl FnMut(&Chain, &mut [u8]),
) -> HashResult {
    expect_len(nodes, chains.len() * n);
    // A boot ROM gives one chain at a time, and this spares it the loop.
    if let [chain] = chains {
        work(chain, nodes);
        return Ok(());
    }
    let mut at = 0;
    for chain in chains {
        work(chain, part_mut(nodes, at, n));
        at += n;
    }
    Ok(())
}

/// [`TweakableHash::tabulate`], with one call of [`advance`](TweakableHash::advance) for each step.
pub(super) fn tabulate_in_turn<T: TweakableHash + ?Sized>(
    tweak: &T,
    tree: &T::Tree,
    chains: &[Chain],
    table: &mut [u8],
) -> HashResult {
    let n = tweak.suite().n;
    let row_len = chains.len() * n;
    expect_len(table, schedule::table_len(chains, n));
    for (i, chain) in chains.iter().enumerate() {
        for (row, from) in (chain.from..chain.to).enumerate() {
            let this_node = row * row_len + i * n;
            let next_node = this_node + row_len;
            table.copy_within(this_node..this_node + n, next_node);
            let one_step = Chain { from, to: from + 1, ..*chain };
            tweak.advance(tree, &[one_step], &mut table[next_node..][..n])?;
        }
    }
    Ok(())
}

/// [`TweakableHash::advance`] for any number of chains. Unless the hash is
/// [`BATCHED`](TweakableHash::BATCHED), it is promised one chain in each call.
#[inline(always)]
pub(crate) fn advance_all<T: TweakableHash + ?Sized>(
    tweak: &T,
    tree: &T::Tree,
    chains: &[Chain],
    nodes: &mut [u8],
) -> HashResult {
    if T::BATCHED {
        return tweak.advance(tree, chains, nodes);
    }
    let n = tweak.suite().n;
    expect_len(nodes, chains.len() * n);
    for (chain, node) in chains.iter().zip(nodes.chunks_exact_mut(n)) {
        tweak.advance(tree, &[*chain], node)?;
    }
    Ok(())
}

/// [`TweakableHash::recover_leaf`], with nothing derived ahead.
#[inline(always)]
pub(crate) fn advance_to_leaf<T: TweakableHash + ?Sized>(
    tweak: &T,
    tree: &T::Tree,
    chains: &[Chain],
    nodes: &mut [u8],
    out: &mut [u8],
) -> HashResult {
    advance_all(tweak, tree, chains, nodes)?;
    tweak.leaves(tree, chains[0].leaf, chains.len(), nodes, out)
}
