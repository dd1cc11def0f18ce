//! The hashing of XMSS (RFC 8391, with the key derivation and the n = 24 sets of SP 800-208).
//!
//! | file | what it has |
//! | --- | --- |
//! | `functions.rs` | F, H, `H_msg` and `PRF` (§5.1), and `PRF_keygen` |
//! | `plain.rs` | `chain`, `RAND_HASH` and `ltree` (Algorithms 2, 7 and 8), one hash at a time |
//! | `batched.rs` | the same, many hashes at a time, with the help of `table.rs` and `ltree_lanes.rs` |
//! | `in_registers.rs` | `chain` again, with the nodes kept in vector registers |
//! | `in_words.rs` | `chain`, `RAND_HASH` and `PRF_keygen` for the SHA-256 of a 32-bit processor |
//! | `claims.rs` | `H_msg`, `ltree` and the path again, with a signature in each lane |
//! | `derived.rs` | the batched forms again, with the keys and bitmasks derived before the signature comes |
//!
//! This file chooses among them.

mod batched;
#[cfg(feature = "std")]
mod claims;
mod derived;
mod functions;
mod in_registers;
mod in_words;
mod ltree_lanes;
mod plain;
mod table;

use zeroize::zeroize_stack;

use self::functions::Domain;
use self::in_words::AnyWordTree;
#[cfg(feature = "std")]
use super::Claim;
use super::address::TreeAddress;
use super::streaming::absorb_if_whole_blocks;
use super::{
    Chain, Construction, HashResult, Position, Suite, TreeId, TweakableHash, climb_by_pairs,
    for_each_chain, leaves_in_turn, saturating_node_len, tabulate_in_turn,
};
use crate::bytes::{MAX_N, Node, put};
use crate::hash::{Hash, HashFunction, Purpose};
use crate::wipe::stack_depth;

/// The tweakable hash of XMSS, over the hash `H`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Masked<H = HashFunction> {
    pub(crate) hash: H,
    n: u8,
}

/// What the hashing of one XMSS tree needs.
#[derive(Clone, Debug)]
pub struct MaskedTree<State> {
    /// The public `SEED`.
    seed: Node,
    address: TreeAddress,
    /// The hash after `toByte(3, n) || SEED`, with which every `PRF(SEED, ADRS)` starts. It is kept
    /// only if those bytes fill a block.
    prf_start: Option<State>,
}

impl<H: Hash> Masked<H> {
    /// Nodes are the first `n` bytes of the hash: 24, 32 or 64 for the standard sets.
    pub const fn new(hash: H, n: usize) -> Self {
        Self { hash, n: saturating_node_len(n) }
    }

    fn n(&self) -> usize {
        self.n.into()
    }
}

impl<H: Hash> TweakableHash for Masked<H> {
    type Tree = MaskedTree<H::State>;
    type Message = H::State;
    const BATCHED: bool = H::BATCHED;
    const MAX_N: usize = H::MAX_LEN;

    fn suite(&self) -> Suite {
        Suite::new(Construction::Masked, self.hash.function(), self.n())
    }

    fn tree(&self, id: &TreeId<'_>) -> HashResult<Self::Tree> {
        let mut seed = [0; MAX_N];
        put(&mut seed, 0, id.public_seed);
        let prf_head = [self.domain(Domain::Prf), id.public_seed];
        let prf_start = absorb_if_whole_blocks(&self.hash, Purpose::Masks, prf_head)?;
        let address = TreeAddress { layer: id.layer, index: id.index };
        Ok(MaskedTree { seed, address, prf_start })
    }

    fn secrets(
        &self,
        tree: &Self::Tree,
        secret: &[u8],
        chains: &[Chain],
        nodes: &mut [u8],
    ) -> HashResult {
        let sk_seed = &secret[..self.n()];
        if let Some(tree) = AnyWordTree::new(self, tree) {
            let derive = |chain: &Chain, node: &mut [u8]| tree.prf_keygen(sk_seed, chain, node);
            return for_each_chain(chains, nodes, self.n(), derive);
        }
        self.prf_keygen(tree, sk_seed, chains, nodes)
    }

    fn advance(&self, tree: &Self::Tree, chains: &[Chain], nodes: &mut [u8]) -> HashResult {
        if let Some(tree) = AnyWordTree::new(self, tree) {
            return for_each_chain(chains, nodes, self.n(), |chain, node| tree.chain(chain, node));
        }
        match chains {
            [chain] if !H::BATCHED => self.chain(tree, chain, nodes),
            _ => self.chains_batched(tree, chains, nodes),
        }
    }

    fn tabulate(&self, tree: &Self::Tree, chains: &[Chain], nodes: &mut [u8]) -> HashResult {
        if self.hash.in_words().is_some() {
            return tabulate_in_turn(self, tree, chains, nodes);
        }
        self.tabulate_batched(tree, chains, nodes)
    }

    fn leaf(
        &self,
        tree: &Self::Tree,
        leaf: u32,
        len: usize,
        end: impl FnMut(usize, &mut [u8]) -> HashResult,
        out: &mut [u8],
    ) -> HashResult {
        self.ltree(tree, leaf, len, end, out)
    }

    fn leaves(
        &self,
        tree: &Self::Tree,
        first: u32,
        len: usize,
        ends: &mut [u8],
        out: &mut [u8],
    ) -> HashResult {
        if H::BATCHED {
            self.ltrees_batched(tree, first, len, ends, out)
        } else {
            leaves_in_turn(self, tree, first, len, ends, out)
        }
    }

    fn parents(&self, tree: &Self::Tree, height: u32, first: u32, nodes: &mut [u8]) -> HashResult {
        if H::BATCHED {
            self.parents_batched(tree, height, first, nodes)
        } else {
            self.parents_in_turn(tree, height, first, nodes)
        }
    }

    fn climb(&self, tree: &Self::Tree, leaf: u32, node: &mut [u8], path: &[u8]) -> HashResult {
        if H::BATCHED {
            self.climb_batched(tree, leaf, node, path)
        } else {
            climb_by_pairs(self, tree, leaf, node, path)
        }
    }

    fn randomizer(
        &self,
        _: &Self::Tree,
        secret: &[u8],
        position: Position,
        out: &mut [u8],
    ) -> HashResult {
        self.derive_r(secret, position, out)
    }

    fn start_message(
        &self,
        _: &Self::Tree,
        position: Position,
        r: &[u8],
        root: &[u8],
    ) -> HashResult<H::State> {
        self.start_h_msg(position, r, root)
    }

    fn update_message(&self, message: &mut H::State, bytes: &[u8]) -> HashResult {
        self.hash.update(message, bytes)
    }

    fn finish_message(&self, message: &mut H::State, out: &mut [u8]) -> HashResult {
        self.hash.finish(message, out)
    }

    fn tweaks_len(&self, len: usize, end: u8) -> usize {
        derived::tweaks_len(self.n(), len, end)
    }

    fn derive_tweaks(
        &self,
        tree: &Self::Tree,
        leaf: u32,
        len: usize,
        end: u8,
        tweaks: &mut [u8],
    ) -> HashResult {
        derived::derive_tweaks(self, tree, leaf, len, end, tweaks)
    }

    fn recover_leaf(
        &self,
        _: &Self::Tree,
        tweaks: &[u8],
        chains: &[Chain],
        nodes: &mut [u8],
        out: &mut [u8],
    ) -> HashResult {
        derived::recover_leaf(self, tweaks, chains, nodes, out)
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
        let idx_sig = candidates.position.index.to_be_bytes();
        let after_r = [candidates.root, self.zeros_before(idx_sig), &idx_sig].concat();
        candidates.digest_batched(&self.hash, self.domain(Domain::HMsg), &after_r, visit)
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

    /// A table takes up to 18 KiB, and a kernel's frame up to 12 KiB.
    #[inline(always)]
    fn scrub(&self) {
        if H::BATCHED {
            zeroize_stack::<{ stack_depth(32 << 10) }>()
        } else {
            zeroize_stack::<{ stack_depth(1024 * size_of::<usize>()) }>()
        }
    }
}
