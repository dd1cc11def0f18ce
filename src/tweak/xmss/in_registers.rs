//! The chains of XMSS in vector registers.

use super::functions::{Domain, domain_len};
use crate::bytes::Node;
use crate::hash::vectors::{InRegisters, Message, Nodes, Start, VectorHash};
use crate::tweak::address::{ADDRESS_LEN, TreeAddress};
use crate::tweak::passes::{self, Batched, ChainStep, Place};
use crate::tweak::{Chain, HashResult};

/// What the chains of one tree have in common.
pub(super) struct Chains<'a> {
    /// The public `SEED`.
    pub(super) seed: &'a Node,
    pub(super) address: TreeAddress,
}

impl Chains<'_> {
    /// Computes the same as [`Masked::chain`](super::Masked::chain), for each of `chains`. `hash` has
    /// the tree's `prf_start`.
    ///
    /// It is not generic, so that the kernels are compiled once, with this crate.
    #[inline(never)]
    pub(super) fn advance(
        &self,
        hash: &InRegisters,
        chains: &[Chain],
        nodes: &mut [u8],
        n: usize,
        batched: Batched<'_>,
    ) -> HashResult {
        passes::advance(hash, self, chains, nodes, n, batched)
    }

    /// `PRF(SEED, ADRS)`, for the OTS hash address (RFC 8391 §2.5) of `place`.
    #[inline(always)]
    fn prf<H: VectorHash, const N: usize>(
        &self,
        hash: H,
        place: Place<H::V>,
        key_and_mask: u8,
    ) -> Nodes<H> {
        let seed_at = domain_len(N);
        let address_at = seed_at + N;
        let mut message = Message::new(hash);
        message.put_shared(seed_at - 1, &[Domain::Prf as u8]);
        message.put_shared(seed_at, &self.seed[..N]);

        // The type, at offset 12, is zero.
        message.put_shared(address_at, &self.address.layer.to_be_bytes());
        message.put_shared(address_at + 4, &self.address.index.to_be_bytes());
        message.put_number(address_at + 16, 4, place.leaf);
        message.put_number(address_at + 20, 4, place.index);
        message.put_number(address_at + 24, 4, place.from);
        message.put_shared(address_at + 31, &[key_and_mask]);

        let has_prf_start = H::IS_SHA256 && address_at == 64;
        let start = if has_prf_start { Start::AfterFirstBlock } else { Start::Afresh };
        message.digest(start, address_at + ADDRESS_LEN)
    }
}

impl ChainStep for Chains<'_> {
    const PATIENCE: u32 = 0;

    /// The body of Algorithm 2, which ends with `tmp = F(KEY, tmp XOR BM)`.
    #[inline(always)]
    fn step<H: VectorHash, const N: usize>(
        &self,
        hash: H,
        place: Place<H::V>,
        tmp: &Nodes<H>,
    ) -> Nodes<H> {
        let bitmask = self.prf::<H, N>(hash, place, 1);
        let mut masked = *tmp;
        unroll!(i in ..8 { masked[i] = hash.xor(tmp[i], bitmask[i]) });
        let key = self.prf::<H, N>(hash, place, 0);

        // The domain of F is zero.
        let key_at = domain_len(N);
        let mut message = Message::new(hash);
        message.put_node(key_at, N, &key);
        message.put_node(key_at + N, N, &masked);
        message.digest(Start::Afresh, key_at + 2 * N)
    }
}
