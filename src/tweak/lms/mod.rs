//! The hashing of LMS (RFC 8554).
//!
//! Every input starts with a prefix, `I || u32str(number) || u16str(domain)`. The number is that of a
//! one-time key (q) or of a node (r). The domain is the number of a chain (i), or a constant `D_*`.
//!
//! The plain forms here stream one hash at a time. A boot ROM runs those, as even one lane of a table
//! would take a third of its stack. On 64-bit processors the built-in hashes use `batched` in place of
//! `chain`, and of `leaf_from_ends` where there are several keys. On 32-bit ones the built-in SHA-256
//! uses `in_words` in place of `chain`. Both compute the same.

mod batched;
#[cfg(feature = "std")]
mod claims;
mod in_registers;
mod in_words;

use zeroize::zeroize_stack;

use self::batched::{CHAIN_ROW, CHAIN_TABLE, ChainRows, PAIR_ROW};
#[cfg(feature = "std")]
use super::Claim;
use super::schedule::{self, ChainLanes, MAX_LANES};
use super::streaming::{in_place, secret_digest};
use super::{
    Chain, Construction, HashResult, Position, Suite, TreeId, TweakableHash, for_each_chain,
    leaves_in_turn, saturating_node_len, tabulate_in_turn,
};
use crate::bytes::{Reader, copy, expect_len, scratch, wrong_length};
use crate::error::HashError;
use crate::hash::{Batch, Hash, HashFunction, Purpose};
use crate::wipe::{SecretBytes, stack_depth};

// These keep the hashes of different purposes apart (§4.3, §4.5 and §5.3).
const D_PBLC: u16 = 0x8080;
const D_MESG: u16 = 0x8181;
const D_LEAF: u16 = 0x8282;
const D_INTR: u16 = 0x8383;
/// The domain under which Appendix A's derivation gives the randomiser, as in the RFCs' examples.
const RANDOMIZER: u16 = 0xfffd;
/// What Appendix A's derivation has in the place of j. No step of a chain starts from there.
const J_DERIVE: u8 = 0xff;

const ID_LEN: usize = 16;
const PREFIX_LEN: usize = ID_LEN + 4 + 2;
/// The longest node of any LMS set.
const MAX_N: usize = 32;

/// The tweakable hash of LMS, over the hash `H`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prefix<H = HashFunction> {
    hash: H,
    n: u8,
}

/// What the hashing of one LMS tree needs.
#[derive(Clone, Debug)]
pub struct PrefixTree {
    /// The identifier I.
    id: [u8; ID_LEN],
    height: u32,
}

impl PrefixTree {
    /// Writes `I || u32str(number) || u16str(domain)` at the start of `row`.
    #[inline]
    fn write_prefix(&self, row: &mut [u8], number: u32, domain: u16) {
        let Some((id, [n0, n1, n2, n3, d0, d1, ..])) = row.split_first_chunk_mut() else {
            wrong_length()
        };
        *id = self.id;
        [*n0, *n1, *n2, *n3] = number.to_be_bytes();
        [*d0, *d1] = domain.to_be_bytes();
    }

    fn prefix(&self, number: u32, domain: u16) -> [u8; PREFIX_LEN] {
        let mut prefix = [0; PREFIX_LEN];
        self.write_prefix(&mut prefix, number, domain);
        prefix
    }

    /// The number r of §5.3, for node `index` at `height`. The root is 1, and the children of r are
    /// 2r and 2r + 1.
    fn node_number(&self, height: u32, index: u32) -> u32 {
        (1 << (self.height - height)) + index
    }
}

const fn purpose(domain: u16) -> Purpose {
    match domain {
        D_PBLC | D_LEAF => Purpose::KeyCompression,
        D_INTR => Purpose::Tree,
        D_MESG => Purpose::Message,
        _chain_number => Purpose::Chains,
    }
}

impl<H: Hash> Prefix<H> {
    /// Nodes are the first `n` bytes of the hash: 24 or 32 for the standard sets.
    pub const fn new(hash: H, n: usize) -> Self {
        Self { hash, n: saturating_node_len(n) }
    }

    fn n(&self) -> usize {
        self.n.into()
    }

    /// Whether chains take the form of `in_words`.
    #[inline(always)]
    fn is_in_words(&self) -> bool {
        self.hash.in_words().is_some() && matches!(self.n, 24 | 32)
    }

    /// Walks one chain. This is the inner loop of Algorithms 1, 3 and 4b, whose step is
    /// `tmp = H(I || u32str(q) || u16str(i) || u8str(j) || tmp)`.
    #[inline]
    fn chain(&self, tree: &PrefixTree, chain: &Chain, tmp: &mut [u8]) -> HashResult {
        expect_len(tmp, self.n());
        for j in chain.from..chain.to {
            self.rehash(tree, chain.leaf, chain.index, &[j], tmp, &[])?;
        }
        Ok(())
    }

    /// Compresses the chain ends y of key `q` into its leaf. `absorb_ends` gives them to the hash, and
    /// may use `out` as room for one of them.
    ///
    /// 1. `K = H(I || u32str(q) || u16str(D_PBLC) || y[0] || ... || y[p-1])`, which ends Algorithms 1
    ///    and 4b.
    /// 2. `T[r] = H(I || u32str(r) || u16str(D_LEAF) || K)`, of §5.3.
    #[inline]
    fn leaf_from_ends(
        &self,
        tree: &PrefixTree,
        q: u32,
        absorb_ends: impl FnOnce(&mut H::State, &mut [u8]) -> HashResult,
        out: &mut [u8],
    ) -> HashResult {
        let mut started = self.hash.start();
        let state = in_place(&mut started)?;
        self.absorb_prefix(state, tree, q, D_PBLC)?;
        absorb_ends(state, out)?;
        self.hash.finish(state, out)?;

        let r = tree.node_number(0, q);
        self.rehash(tree, r, D_LEAF, &[], out, &[])
    }

    /// Replaces `node` with `H(prefix || before || node || after)`.
    fn rehash(
        &self,
        tree: &PrefixTree,
        number: u32,
        domain: u16,
        before: &[u8],
        node: &mut [u8],
        after: &[u8],
    ) -> HashResult {
        let mut started = self.hash.start();
        let state = in_place(&mut started)?;
        self.absorb_prefix(state, tree, number, domain)?;
        self.hash.update(state, before)?;
        self.hash.update(state, node)?;
        self.hash.update(state, after)?;
        self.hash.finish(state, node)
    }

    /// Gives the prefix to a hash that has just been started.
    fn absorb_prefix(
        &self,
        state: &mut H::State,
        tree: &PrefixTree,
        number: u32,
        domain: u16,
    ) -> HashResult {
        self.hash.label(state, purpose(domain));
        self.hash.update(state, &tree.prefix(number, domain))
    }
}

impl<H: Hash> TweakableHash for Prefix<H> {
    type Tree = PrefixTree;
    type Message = H::State;
    const BATCHED: bool = H::BATCHED;
    const MAX_N: usize = MAX_N;

    fn suite(&self) -> Suite {
        Suite::new(Construction::Prefix, self.hash.function(), self.n())
    }

    fn tree(&self, id: &TreeId<'_>) -> HashResult<PrefixTree> {
        let identifier = id.public_seed.first_chunk().ok_or(HashError::MISUSE)?;
        Ok(PrefixTree { id: *identifier, height: id.height })
    }

    /// `x_q[i] = H(I || u32str(q) || u16str(i) || u8str(0xff) || SEED)`, of Appendix A.
    ///
    /// That has the form of a step along a chain, so it runs in the chains' table.
    fn secrets(
        &self,
        tree: &PrefixTree,
        seed: &[u8],
        chains: &[Chain],
        nodes: &mut [u8],
    ) -> HashResult {
        if self.is_in_words() {
            return for_each_chain(chains, nodes, self.n(), |chain, node| {
                copy(node, &seed[..self.n()]);
                in_words::walk(tree, &Chain { from: J_DERIVE, ..*chain }, 1, node);
            });
        }
        expect_len(nodes, chains.len() * self.n());
        let lanes = Self::LANES;
        scratch::<CHAIN_ROW, CHAIN_TABLE, _>(H::BATCHED, |room| {
            let mut room = SecretBytes::new(room);
            with_node_len!(n = self.n(), if H::BATCHED => {
                let mut table = ChainRows { hash: &self.hash, tree, n, bytes: &mut room };
                for (chains, nodes) in chains.chunks(lanes).zip(nodes.chunks_mut(lanes * n)) {
                    for (lane, chain) in chains.iter().enumerate() {
                        table.load(lane, &Chain { from: J_DERIVE, ..*chain }, &seed[..n]);
                    }
                    table.hash(Purpose::Secrets, chains.len())?;
                    for lane in 0..chains.len() {
                        copy(&mut nodes[lane * n..][..n], table.node(lane));
                    }
                }
                Ok(())
            })
        })
    }

    fn advance(&self, tree: &PrefixTree, chains: &[Chain], nodes: &mut [u8]) -> HashResult {
        if self.is_in_words() {
            return for_each_chain(chains, nodes, self.n(), |chain, node| {
                in_words::walk(tree, chain, chain.steps(), node);
            });
        }
        match chains {
            [chain] if !H::BATCHED => self.chain(tree, chain, nodes),
            _ => self.chains_batched(tree, chains, nodes),
        }
    }

    fn tabulate(&self, tree: &PrefixTree, chains: &[Chain], nodes: &mut [u8]) -> HashResult {
        if self.is_in_words() {
            return tabulate_in_turn(self, tree, chains, nodes);
        }
        scratch::<CHAIN_ROW, CHAIN_TABLE, _>(H::BATCHED, |room| {
            let mut room = SecretBytes::new(room);
            let mut table = ChainRows { hash: &self.hash, tree, n: self.n(), bytes: &mut room };
            schedule::tabulate(&mut table, Self::LANES, chains, nodes, self.n())
        })
    }

    fn leaf(
        &self,
        tree: &PrefixTree,
        leaf: u32,
        len: usize,
        mut end: impl FnMut(usize, &mut [u8]) -> HashResult,
        out: &mut [u8],
    ) -> HashResult {
        let absorb_ends = |state: &mut H::State, node: &mut [u8]| {
            for i in 0..len {
                end(i, node)?;
                self.hash.update(state, node)?;
            }
            Ok(())
        };
        self.leaf_from_ends(tree, leaf, absorb_ends, out)
    }

    fn leaves(
        &self,
        tree: &PrefixTree,
        first: u32,
        len: usize,
        ends: &mut [u8],
        out: &mut [u8],
    ) -> HashResult {
        expect_len(ends, len * out.len());
        let is_one_key = out.len() == self.n();
        if is_one_key {
            self.leaf_from_ends(tree, first, |state, _| self.hash.update(state, ends), out)
        } else if H::BATCHED {
            self.leaves_batched(tree, first, len, ends, out)
        } else {
            leaves_in_turn(self, tree, first, len, ends, out)
        }
    }

    /// `T[r] = H(I || u32str(r) || u16str(D_INTR) || T[2*r] || T[2*r+1])`, of §5.3.
    fn parents(&self, tree: &PrefixTree, height: u32, first: u32, nodes: &mut [u8]) -> HashResult {
        const ONE: usize = PAIR_ROW + Batch::SLACK;
        const MANY: usize = MAX_LANES * PAIR_ROW + Batch::SLACK;
        let pair_len = 2 * self.n();
        let first_r = tree.node_number(height + 1, first);
        scratch::<ONE, MANY, _>(H::BATCHED && nodes.len() > pair_len, |table| {
            self.hash_numbered(tree, first_r, D_INTR, pair_len, nodes, table)
        })
    }

    /// The loop in step 4 of Algorithm 6a, which leads to the candidate root Tc.
    fn climb(&self, tree: &PrefixTree, leaf: u32, node: &mut [u8], path: &[u8]) -> HashResult {
        let mut node_num = tree.node_number(0, leaf);
        let mut path = Reader(path);
        while let Some(sibling) = path.take(node.len()) {
            // A node with an odd number is a right child, so its sibling goes before it.
            let nothing = &sibling[..0];
            let (before, after) =
                if node_num % 2 == 1 { (sibling, nothing) } else { (nothing, sibling) };
            node_num /= 2;
            self.rehash(tree, node_num, D_INTR, before, node, after)?;
        }
        Ok(())
    }

    /// C of Algorithm 3. The RFC asks for a random one, and this derives it as Appendix A would.
    fn randomizer(
        &self,
        tree: &PrefixTree,
        seed: &[u8],
        position: Position,
        out: &mut [u8],
    ) -> HashResult {
        let prefix = tree.prefix(position.leaf, RANDOMIZER);
        secret_digest(&self.hash, &[&prefix, &[J_DERIVE], seed], out)
    }

    /// Starts `Q = H(I || u32str(q) || u16str(D_MESG) || C || message)`, of Algorithms 3 and 4b.
    fn start_message(
        &self,
        tree: &PrefixTree,
        position: Position,
        randomizer: &[u8],
        _root: &[u8],
    ) -> HashResult<H::State> {
        let mut state = self.hash.start()?;
        self.absorb_prefix(&mut state, tree, position.leaf, D_MESG)?;
        self.hash.update(&mut state, randomizer)?;
        Ok(state)
    }

    fn update_message(&self, message: &mut H::State, bytes: &[u8]) -> HashResult {
        self.hash.update(message, bytes)
    }

    fn finish_message(&self, message: &mut H::State, out: &mut [u8]) -> HashResult {
        self.hash.finish(message, out)
    }

    #[cfg(feature = "std")]
    fn digest_candidates(
        &self,
        tree: &Self::Tree,
        candidates: &super::Candidates<'_>,
        visit: impl FnMut(u64, &[u8]),
    ) -> HashResult {
        if !candidates.suit_a_batch::<H>() {
            return candidates.digest_in_turn(self, tree, visit);
        }
        let prefix = tree.prefix(candidates.position.leaf, D_MESG);
        candidates.digest_batched(&self.hash, &prefix, &[], visit)
    }

    #[cfg(feature = "std")]
    fn digest_claims(&self, claims: &[Claim<'_>], root: &[u8], digests: &mut [u8]) -> HashResult {
        self.digest_claims_batched(claims, root, digests)
    }

    #[cfg(feature = "std")]
    fn climb_claims(
        &self,
        claims: &[Claim<'_>],
        len: usize,
        ends: &mut [u8],
        roots: &mut [u8],
    ) -> HashResult {
        self.climb_claims_batched(claims, len, ends, roots)
    }

    #[cfg(feature = "alloc")]
    fn self_test(&self, _: &super::KeyExtent) -> crate::Result<()> {
        self.hash.self_test(self.n())?;
        if self.hash.in_registers(None).is_some() || self.hash.in_words().is_some() {
            let plain = |tree: &_, chain: &_, node: &mut _| self.chain(tree, chain, node);
            super::self_test::chain_kernels(self, plain)?;
        }
        Ok(())
    }

    /// A table, or the list of chains for a pass, takes up to 5 KiB, and a kernel's frame up to 12 KiB.
    #[inline(always)]
    fn scrub(&self) {
        if H::BATCHED {
            zeroize_stack::<{ stack_depth(20 << 10) }>()
        } else {
            zeroize_stack::<{ stack_depth(512 * size_of::<usize>()) }>()
        }
    }
}
