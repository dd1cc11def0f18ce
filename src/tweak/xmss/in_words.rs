//! `chain`, `RAND_HASH` and `PRF_keygen` over the built-in SHA-256 of a 32-bit processor. The results
//! are those of the plain forms.
//!
//! Every field of these hashes is a whole number of words, so a digest goes into the next block as it
//! is. From step to step only the words that change are written.

use super::functions::Domain;
use super::plain::{BM_0, BM_1, KEY};
use super::{Masked, MaskedTree};
use crate::bytes::{expect_len, part, part_mut, wrong_length};
use crate::hash::Hash;
use crate::hash::words::{self, Begun, Block, IV, PADDING, SharedRounds, Words};
use crate::tweak::Chain;
use crate::tweak::address::{Address, TreeAddress};
use crate::wipe::SecretWords;

/// The words in an address.
const ADDRESS_WORDS: usize = 8;
/// The words of an address that change from hash to hash.
const HASH_ADDRESS: usize = 6;
const KEY_AND_MASK: usize = 7;
/// The words that a [`Prf`] needs: a block, and the working variables after its shared rounds.
const PRF_ROOM: usize = 16 + 8;

/// A tree of either length of node.
pub(super) enum AnyWordTree<'a> {
    N24(WordTree<'a, 6>),
    N32(WordTree<'a, 8>),
}

impl<'a> AnyWordTree<'a> {
    /// `tree` as these forms need it, if the hash allows them.
    #[inline(always)]
    pub(super) fn new<H: Hash>(tweak: &Masked<H>, tree: &'a MaskedTree<H::State>) -> Option<Self> {
        let hash = tweak.hash.in_words()?;
        let address = &tree.address;
        match tweak.n {
            24 => {
                let seed = part(&tree.seed, 0, 24);
                Some(Self::N24(WordTree { seed, address, prf_start: IV }))
            }
            32 => {
                // With this n the state is always there. Why not fall back on the plain forms? A
                // boot ROM would then link both.
                let prf_start = tree.prf_start.as_ref().and_then(|state| hash.hash_value(state));
                let Some(prf_start) = prf_start else { wrong_length() };
                let seed = part(&tree.seed, 0, 32);
                Some(Self::N32(WordTree { seed, address, prf_start }))
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn chain(&self, chain: &Chain, node: &mut [u8]) {
        match self {
            Self::N24(tree) => tree.chain(chain, node),
            Self::N32(tree) => tree.chain(chain, node),
        }
    }

    #[inline(always)]
    pub(super) fn rand_hash(&self, address: &Address, pair: &mut [u8]) {
        match self {
            Self::N24(tree) => tree.rand_hash(address, pair),
            Self::N32(tree) => tree.rand_hash(address, pair),
        }
    }

    #[inline(always)]
    pub(super) fn prf_keygen(&self, sk_seed: &[u8], chain: &Chain, node: &mut [u8]) {
        match self {
            Self::N24(tree) => tree.prf_keygen(sk_seed, chain, node),
            Self::N32(tree) => tree.prf_keygen(sk_seed, chain, node),
        }
    }
}

/// What the hashing of one tree needs, where a node has `LEN` words.
pub(super) struct WordTree<'a, const LEN: usize> {
    /// The public `SEED`.
    seed: &'a [u8],
    address: &'a TreeAddress,
    /// The hash value into which `PRF(SEED, ADRS)` compresses the block that has `ADRS`.
    prf_start: &'a Words,
}

impl<const LEN: usize> WordTree<'_, LEN> {
    /// `chain` (Algorithm 2). Each step is `tmp = F(KEY, tmp XOR BM)`.
    #[inline(never)]
    fn chain(&self, chain: &Chain, node: &mut [u8]) {
        let mut prf_room = [0; PRF_ROOM];
        let mut prf = Prf::new(self, &Address::first_step(chain), &mut prf_room);
        let mut room = [0; 32];
        let mut room = SecretWords::new(&mut room);
        let mut f = Keyed::<LEN>::new(Domain::F, LEN, room.words());
        let mut tmp = [0; 8];
        let mut tmp = SecretWords::new(&mut tmp);
        let tmp = tmp.words();

        words::read(part_mut(tmp, 0, LEN), node);
        for position in chain.from..chain.to {
            prf.set(HASH_ADDRESS, position.into());
            prf.derive(KEY, f.digest_room(Keyed::<LEN>::KEY_AT));
            let masked = f.digest_room(Keyed::<LEN>::M_AT);
            prf.derive(BM_0, masked);
            for i in 0..LEN {
                masked[i] ^= tmp[i];
            }
            f.hash(tmp);
        }
        words::write(node, part(tmp, 0, LEN));
    }

    /// `RAND_HASH` (Algorithm 7). `pair` is `LEFT || RIGHT`, and the result replaces `LEFT`.
    #[inline(never)]
    fn rand_hash(&self, address: &Address, pair: &mut [u8]) {
        let n = 4 * LEN;
        expect_len(pair, 2 * n);
        let mut prf_room = [0; PRF_ROOM];
        let mut prf = Prf::new(self, address, &mut prf_room);
        let mut room = [0; 32];
        let mut h = Keyed::<LEN>::new(Domain::H, 2 * LEN, &mut room);
        let mut node = [0; 8];

        prf.derive(KEY, h.digest_room(Keyed::<LEN>::KEY_AT));
        for side in 0..2 {
            words::read(part_mut(&mut node, 0, LEN), part(pair, side * n, n));
            let masked = h.digest_room(Keyed::<LEN>::M_AT + side * LEN);
            prf.derive(if side == 0 { BM_0 } else { BM_1 }, masked);
            for i in 0..LEN {
                masked[i] ^= node[i];
            }
        }
        h.hash(&mut node);
        words::write(part_mut(pair, 0, n), part(&node, 0, LEN));
    }

    /// `PRF_keygen(SK_SEED, SEED || ADRS)` of SP 800-208, which gives `node` the secret of `chain`.
    fn prf_keygen(&self, sk_seed: &[u8], chain: &Chain, node: &mut [u8]) {
        let mut room = [0; 32];
        let mut room = SecretWords::new(&mut room);
        let mut prf_keygen =
            Keyed::<LEN>::new(Domain::PrfKeygen, LEN + ADDRESS_WORDS, room.words());
        words::read(part_mut(prf_keygen.room, Keyed::<LEN>::KEY_AT, LEN), sk_seed);
        words::read(part_mut(prf_keygen.room, Keyed::<LEN>::M_AT, LEN), self.seed);
        let address = Address::Ots { leaf: chain.leaf, chain: chain.index, hash: 0 };
        address.write_words(self.address, prf_keygen.digest_room(Keyed::<LEN>::M_AT + LEN));

        let mut secret = [0; 8];
        let mut secret = SecretWords::new(&mut secret);
        prf_keygen.hash(secret.words());
        words::write(node, part(secret.words(), 0, LEN));
    }
}

/// `PRF(SEED, ADRS)`, for addresses that differ only in their last two words.
///
/// | n | the block before | `block` | the block after |
/// | --- | --- | --- | --- |
/// | 32 | `toByte(3, 32)`, `SEED` | `ADRS`, the padding | none |
/// | 24 | none | `toByte(3, 4)`, `SEED`, `ADRS`, the padding's first word | the rest of the padding |
struct Prf<'a, const LEN: usize> {
    block: &'a mut Block,
    begun: Begun<'a>,
}

impl<'a, const LEN: usize> Prf<'a, LEN> {
    const ADDRESS_AT: usize = if LEN == 8 { 0 } else { 1 + LEN };
    /// The rounds of the words before the hash address, as far as they come in fours.
    const SHARED: SharedRounds = if LEN == 8 { SharedRounds::Four } else { SharedRounds::Twelve };

    /// `room` must be all zeros.
    #[inline(always)]
    fn new(tree: &WordTree<'a, LEN>, address: &Address, room: &'a mut [u32; PRF_ROOM]) -> Self {
        let Some((block, variables)) = room.split_first_chunk_mut::<16>() else { wrong_length() };
        if LEN == 8 {
            // The last word is the length in bits of the domain, the seed and the address.
            block[15] = 8 * 96;
        } else {
            block[0] = Domain::Prf as u32;
            words::read(part_mut(block, 1, LEN), tree.seed);
        }
        address.write_words(tree.address, eight_words(block, Self::ADDRESS_AT));
        block[Self::ADDRESS_AT + ADDRESS_WORDS] = PADDING;
        let begun = Begun::new(tree.prf_start, block, Self::SHARED, eight_words(variables, 0));
        Self { block, begun }
    }

    /// Changes one of the address's last two words.
    #[inline(always)]
    fn set(&mut self, word: usize, value: u32) {
        self.block[Self::ADDRESS_AT + word] = value;
    }

    /// Derives a key or a bitmask.
    #[inline(always)]
    fn derive(&mut self, key_and_mask: u32, out: &mut Words) {
        self.set(KEY_AND_MASK, key_and_mask);
        self.begun.finish(self.block, out);
        if LEN == 6 {
            words::compress(out, const { &block_of_padding(0, 60) });
        }
    }
}

/// The input of `Hash(toByte(domain, n) || KEY || M)`. With n = 24 the domain has one word.
struct Keyed<'a, const LEN: usize> {
    /// The input's first two blocks.
    room: &'a mut [u32; 32],
    /// The words in the input, without its padding.
    total: usize,
    begun: Begun<'static>,
}

impl<'a, const LEN: usize> Keyed<'a, LEN> {
    const KEY_AT: usize = if LEN == 8 { 8 } else { 1 };
    const M_AT: usize = Self::KEY_AT + LEN;

    /// Starts the input for an M of `m_len` words. `room` must be all zeros.
    #[inline(always)]
    fn new(domain: Domain, m_len: usize, room: &'a mut [u32; 32]) -> Self {
        room[Self::KEY_AT - 1] = domain as u32;
        let after = |variables| Begun::first_block(variables, SharedRounds::Eight);
        let begun = match domain {
            Domain::F if LEN == 8 => after(const { &after_domain(Domain::F) }),
            Domain::H if LEN == 8 => after(const { &after_domain(Domain::H) }),
            Domain::PrfKeygen if LEN == 8 => after(const { &after_domain(Domain::PrfKeygen) }),
            _ => Begun::first_block(IV, SharedRounds::Zero),
        };
        Self { room, total: Self::M_AT + m_len, begun }
    }

    /// Room for a whole digest, from the word `at` on.
    ///
    /// With n = 24 a digest is two words longer than its field. So the fields must be filled from
    /// left to right, and [`hash`](Self::hash) overwrites the two words after the last.
    #[inline(always)]
    fn digest_room(&mut self, at: usize) -> &mut Words {
        eight_words(self.room, at)
    }

    /// Pads the input (FIPS 180-4 §5.1.1), and hashes it.
    #[inline(always)]
    fn hash(&mut self, out: &mut Words) {
        // The padding needs a word for its first bit, and two for the length.
        let blocks = (self.total + 3).div_ceil(16);
        if blocks <= 2 {
            self.room[self.total] = PADDING;
            self.room[self.total + 1] = 0;
            self.room[16 * blocks - 1] = 32 * self.total as u32;
        }

        let ([first, second], _) = self.room.as_chunks() else { wrong_length() };
        self.begun.finish(first, out);
        if blocks >= 2 {
            words::compress(out, second);
        }
        // Only an input that fills the room has a third block.
        if blocks == 3 {
            words::compress(out, const { &block_of_padding(PADDING, 128) });
        }
    }
}

#[inline(always)]
fn eight_words(words: &mut [u32], at: usize) -> &mut Words {
    let Some(eight) = part_mut(words, at, 8).first_chunk_mut() else { wrong_length() };
    eight
}

/// The working variables after the first eight rounds of a hash that starts with `toByte(domain, 32)`.
const fn after_domain(domain: Domain) -> Words {
    let mut block = [0; 16];
    block[7] = domain as u32;
    words::constant_rounds(&block, SharedRounds::Eight)
}

/// A last block that holds only padding, for a message of `bytes`.
const fn block_of_padding(first_word: u32, bytes: u32) -> Block {
    let mut block = [0; 16];
    block[0] = first_word;
    block[15] = 8 * bytes;
    block
}
