//! The keyed functions of RFC 8391 §5.1 and SP 800-208.
//!
//! Each is `Hash(toByte(domain, n) || KEY || M)`, and only the domain tells them apart.

use super::{Masked, MaskedTree};
use crate::bytes::{MAX_N, Node, concat, copy, expect_len, part, part_mut, scratch};
use crate::hash::{Batch, Hash, Purpose};
use crate::tweak::address::{ADDRESS_LEN, Address};
use crate::tweak::schedule::MAX_LANES;
use crate::tweak::streaming::{absorb, absorb_if_whole_blocks, in_place, secret_digest};
use crate::tweak::{Chain, HashResult, Position};
use crate::wipe::SecretBytes;

/// The number that each function starts with.
#[derive(Clone, Copy)]
pub(super) enum Domain {
    F = 0,
    H = 1,
    HMsg = 2,
    Prf = 3,
    PrfKeygen = 4,
}

/// `toByte(x, 64)` for each domain x. A shorter encoding is the end of the same bytes.
static TO_BYTE: [Node; 5] = {
    let mut encodings = [[0; MAX_N]; 5];
    let mut x = 0;
    while x < encodings.len() {
        encodings[x][MAX_N - 1] = x as u8;
        x += 1;
    }
    encodings
};

impl<H: Hash> Masked<H> {
    /// `toByte(domain, n)`, except that SP 800-208 gives it only 4 bytes where n is 24.
    pub(super) fn domain(&self, domain: Domain) -> &'static [u8] {
        let len = if self.n == 24 { 4 } else { self.n() };
        part(&TO_BYTE[domain as usize], MAX_N - len, len)
    }

    /// `F(KEY, M)` or `H(KEY, M)`, as `domain` says. The result replaces the first n bytes of `m`.
    ///
    /// It is never inlined, so that its hash state and that of [`prf`](Self::prf) use the same stack.
    #[inline(never)]
    pub(super) fn keyed_hash(
        &self,
        purpose: Purpose,
        domain: Domain,
        key: &[u8],
        m: &mut [u8],
    ) -> HashResult {
        let mut started = self.hash.start();
        let state = in_place(&mut started)?;
        self.absorb_key(state, purpose, domain, key)?;
        self.hash.update(state, m)?;
        self.hash.finish(state, part_mut(m, 0, self.n()))
    }

    /// `PRF(SEED, ADRS)`, which gives a key or a bitmask. To save stack, `room` holds first the encoded
    /// address and then the result.
    pub(super) fn prf<'a>(
        &self,
        tree: &MaskedTree<H::State>,
        address: &Address,
        key_and_mask: u32,
        room: &'a mut [u8],
    ) -> HashResult<&'a [u8]> {
        address.write(tree.address, key_and_mask, room);
        let mut started = self.hash.start();
        let state = in_place(&mut started)?;
        if let Some(prf_start) = &tree.prf_start {
            state.clone_from(prf_start);
        } else {
            let seed = part(&tree.seed, 0, self.n());
            self.absorb_key(state, Purpose::Masks, Domain::Prf, seed)?;
        }
        self.hash.update(state, part(room, 0, ADDRESS_LEN))?;
        let result = part_mut(room, 0, self.n());
        self.hash.finish(state, result)?;
        Ok(result)
    }

    /// Gives `toByte(domain, n) || KEY` to a hash that has just been started.
    fn absorb_key(
        &self,
        state: &mut H::State,
        purpose: Purpose,
        domain: Domain,
        key: &[u8],
    ) -> HashResult {
        self.hash.label(state, purpose);
        self.hash.update(state, self.domain(domain))?;
        self.hash.update(state, key)
    }

    /// `r = PRF(SK_PRF, toByte(idx_sig, 32))`, of Algorithm 12. `secret` is `SK_SEED || SK_PRF`.
    pub(crate) fn derive_r(&self, secret: &[u8], position: Position, out: &mut [u8]) -> HashResult {
        let sk_prf = &secret[self.n()..];
        let idx_sig = position.index.to_be_bytes();
        let zeros = [0; 32 - size_of::<u64>()];
        secret_digest(&self.hash, &[self.domain(Domain::Prf), sk_prf, &zeros, &idx_sig], out)
    }

    /// Starts `H_msg(r || root || toByte(idx_sig, n), M)`, of Algorithms 12 and 14.
    pub(crate) fn start_h_msg(
        &self,
        position: Position,
        r: &[u8],
        root: &[u8],
    ) -> HashResult<H::State> {
        let idx_sig = position.index.to_be_bytes();
        let zeros = self.zeros_before(idx_sig);
        absorb(&self.hash, Purpose::Message, &[self.domain(Domain::HMsg), r, root, zeros, &idx_sig])
    }

    /// The start of `toByte(idx_sig, n)`.
    #[inline(always)]
    pub(super) fn zeros_before(&self, idx_sig: [u8; 8]) -> &'static [u8] {
        part(&TO_BYTE[0], 0, self.n() - idx_sig.len())
    }

    /// `PRF_keygen(SK_SEED, SEED || ADRS)` of SP 800-208, which gives the secret of each of `chains`.
    /// It takes the place of the random choice in `WOTS_genSK` (Algorithm 3).
    ///
    /// Each chain has a row of `head || ADRS || result` in a table. The head is all of the input
    /// before the address that has not been absorbed ahead.
    pub(super) fn prf_keygen(
        &self,
        tree: &MaskedTree<H::State>,
        sk_seed: &[u8],
        chains: &[Chain],
        nodes: &mut [u8],
    ) -> HashResult {
        const LONGEST_ROW: usize = 4 * MAX_N + ADDRESS_LEN + Batch::SLACK;
        const ALL_LANES: usize = MAX_LANES * (4 * 32 + ADDRESS_LEN) + Batch::SLACK;
        let n = self.n();
        expect_len(nodes, chains.len() * n);

        let domain = self.domain(Domain::PrfKeygen);
        let seed = &tree.seed[..n];
        let start = absorb_if_whole_blocks(&self.hash, Purpose::Secrets, [domain, sk_seed])?;
        let head: &[&[u8]] = if start.is_some() { &[seed] } else { &[domain, sk_seed, seed] };

        scratch::<LONGEST_ROW, ALL_LANES, _>(H::BATCHED, |room| {
            let mut room = SecretBytes::new(room);
            let table: &mut [u8] = &mut room;
            let address_at = concat(table, head);
            let result_at = address_at + ADDRESS_LEN;
            let row_len = result_at + n;
            let lanes = super::table::lanes_that_fit(table, row_len).min(MAX_LANES);
            for lane in 1..lanes.min(chains.len()) {
                concat(&mut table[lane * row_len..], head);
            }

            for (chains, nodes) in chains.chunks(lanes).zip(nodes.chunks_mut(lanes * n)) {
                for (lane, chain) in chains.iter().enumerate() {
                    let address = Address::Ots { leaf: chain.leaf, chain: chain.index, hash: 0 };
                    address.write(tree.address, 0, &mut table[lane * row_len + address_at..]);
                }
                let input = 0..result_at;
                let output = result_at..row_len;
                let batch =
                    Batch::new(Purpose::Secrets, table, chains.len(), row_len, input, output);
                self.hash.batch(start.as_ref(), batch.sharing(address_at))?;
                for lane in 0..chains.len() {
                    copy(&mut nodes[lane * n..][..n], &table[lane * row_len + result_at..][..n]);
                }
            }
            Ok(())
        })
    }
}
