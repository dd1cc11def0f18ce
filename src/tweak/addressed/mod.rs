//! Hashing `seed || address || nodes`, with no bitmask. SLH-DSA and XMSS_SIMPLE both do this.

mod in_words;

use zeroize::zeroize_stack;

use super::address::Address;
use super::batch_hasher::BatchHasher;
use super::schedule::{self, ChainLanes, MAX_LANES};
use super::streaming::absorb_if_whole_blocks;
use super::{Chain, HashResult, TreeId, for_each_chain};
use crate::bytes::{expect_len, part, part_mut, put, scratch};
use crate::hash::{Batch, Hash, Purpose};
use crate::wipe::{SecretBytes, stack_depth};

pub(crate) const MAX_N: usize = 32;
/// The tail of an address is what changes within a tree: the low byte of its type, and three words.
const TAIL_LEN: usize = 1 + 3 * 4;
/// The longest header has a padded seed that is not cached, and a compressed address.
const MAX_HEADER: usize = 2 * MAX_N + 1 + 8 + TAIL_LEN;
const CHAIN_ROW: usize = MAX_HEADER + MAX_N;
const PAIR_ROW: usize = MAX_HEADER + 2 * MAX_N;

/// The bytes that each of the first three fields of an address takes.
#[derive(Clone, Copy)]
pub(crate) struct AddressWidths {
    layer: usize,
    tree: usize,
    kind: usize,
}

impl AddressWidths {
    /// The 32-byte address of FIPS 205 §4.2.
    #[cfg(feature = "sphincs")]
    pub(crate) const FULL: Self = Self { layer: 4, tree: 12, kind: 4 };
    /// The 22-byte address of FIPS 205 §11.2.
    pub(crate) const COMPRESSED: Self = Self { layer: 1, tree: 8, kind: 1 };
}

/// What goes before the nodes in every hash of one tree: the seed, its padding, and the address.
#[derive(Clone, Debug)]
pub struct Header<State> {
    /// The bytes that come after `start` and before the tail of the address.
    fixed: [u8; MAX_HEADER - TAIL_LEN],
    fixed_len: usize,
    /// The hash after the padded seed, if that fills whole blocks.
    start: Option<State>,
}

impl<State> Header<State> {
    /// The seed is followed by `padding` zeros. Together they must fill whole blocks, or else have at
    /// most 64 bytes.
    #[inline]
    pub(crate) fn new<H: Hash<State = State>>(
        hash: &H,
        id: &TreeId<'_>,
        padding: usize,
        widths: AddressWidths,
    ) -> HashResult<Self> {
        let mut header = Self { fixed: [0; _], fixed_len: 0, start: None };
        if padding > 0 {
            let padded_seed = [id.public_seed, part(&[0; 128], 0, padding)];
            header.start = absorb_if_whole_blocks(hash, Purpose::Chains, padded_seed)?;
        }
        if header.start.is_none() {
            put(&mut header.fixed, 0, id.public_seed);
            header.fixed_len = id.public_seed.len() + padding;
        }
        // The fields are big-endian and start as zeros, so each value goes at the end of its field.
        let layer_end = header.fixed_len + widths.layer;
        let tree_end = layer_end + widths.tree;
        put(&mut header.fixed, layer_end - 1, &[id.layer as u8]);
        put(&mut header.fixed, tree_end - size_of::<u64>(), &id.index.to_be_bytes());
        // The last byte of the type belongs to the tail.
        header.fixed_len = tree_end + widths.kind - 1;
        Ok(header)
    }

    fn len(&self) -> usize {
        self.fixed_len + TAIL_LEN
    }

    #[inline(always)]
    fn write(&self, row: &mut [u8], address: Address) {
        self.write_fixed(row);
        self.write_tail(row, address);
    }

    #[inline(always)]
    fn write_fixed(&self, row: &mut [u8]) {
        put(row, 0, part(&self.fixed, 0, self.fixed_len));
    }

    #[inline(always)]
    fn write_tail(&self, row: &mut [u8], address: Address) {
        let [kind, words @ ..] = address.words();
        let tail = part_mut(row, self.fixed_len, TAIL_LEN);
        put(tail, 0, &[kind as u8]);
        for (i, word) in words.iter().enumerate() {
            put(tail, 1 + 4 * i, &word.to_be_bytes());
        }
    }
}

/// The hashing of one tree, to nodes of `n` bytes.
pub(crate) struct Addressed<'a, H: Hash> {
    pub(crate) hash: &'a H,
    pub(crate) header: &'a Header<H::State>,
    pub(crate) n: usize,
}

impl<H: Hash> Addressed<'_, H> {
    /// The rows in a table of chains.
    const LANES: usize = if H::BATCHED { MAX_LANES } else { 1 };

    /// [`TweakableHash::secrets`](super::TweakableHash::secrets).
    #[inline(always)]
    pub(crate) fn secrets(&self, secret: &[u8], chains: &[Chain], nodes: &mut [u8]) -> HashResult {
        expect_len(nodes, chains.len() * self.n);
        let address =
            |_, i: usize| Address::WotsPrf { leaf: chains[i].leaf, chain: chains[i].index };
        self.derive(secret, &[Purpose::Secrets], address, nodes)
    }

    /// Makes each of `nodes` by hashing `secret` once for each of `purposes`, in that order.
    /// `address(purpose, i)` is the address of that hash for node `i`.
    #[inline(always)]
    pub(super) fn derive(
        &self,
        secret: &[u8],
        purposes: &[Purpose],
        address: impl Fn(Purpose, usize) -> Address,
        nodes: &mut [u8],
    ) -> HashResult {
        self.with_chain_rows(|table| {
            let n = table.n;
            assert!(nodes.len().is_multiple_of(n));
            for (group, nodes) in nodes.chunks_mut(Self::LANES * n).enumerate() {
                let first = group * Self::LANES;
                let lanes = nodes.len() / n;
                for lane in 0..lanes {
                    table.set_node(lane, &secret[..n]);
                }
                for &purpose in purposes {
                    for lane in 0..lanes {
                        table.set_address(lane, address(purpose, first + lane));
                    }
                    table.hash(purpose, lanes)?;
                }
                for lane in 0..lanes {
                    put(nodes, lane * n, table.node(lane));
                }
            }
            Ok(())
        })
    }

    /// `chain` (FIPS 205 Algorithm 5), for each of `chains`.
    #[inline(always)]
    pub(crate) fn advance(&self, chains: &[Chain], nodes: &mut [u8]) -> HashResult {
        if self.is_in_words() {
            let walk = |chain: &Chain, node: &mut [u8]| self.chain_in_words(chain, node);
            return for_each_chain(chains, nodes, self.n, walk);
        }
        let lanes = self.hash.lanes();
        let n = self.n;
        self.with_chain_rows(|table| {
            if H::BATCHED {
                schedule::advance_side_by_side(table, lanes, chains, nodes, n)
            } else {
                schedule::advance_in_turn(table, chains, nodes, n)
            }
        })
    }

    /// [`TweakableHash::tabulate`](super::TweakableHash::tabulate).
    #[cfg(feature = "research")]
    #[inline(always)]
    pub(crate) fn tabulate(&self, chains: &[Chain], nodes: &mut [u8]) -> HashResult {
        self.with_chain_rows(|table| schedule::tabulate(table, Self::LANES, chains, nodes, self.n))
    }

    /// Compresses `len` nodes into `out` with one hash, which is `T_l` of FIPS 205. `next(i, node)`
    /// computes node `i`.
    #[inline]
    pub(crate) fn compress(
        &self,
        address: Address,
        len: usize,
        mut next: impl FnMut(usize, &mut [u8]) -> HashResult,
        out: &mut [u8],
    ) -> HashResult {
        let hash = self.hash;
        let mut header = [0; MAX_HEADER];
        self.header.write(&mut header, address);
        let mut state = match &self.header.start {
            Some(start) => start.clone(),
            None => hash.start()?,
        };
        hash.label(&mut state, Purpose::KeyCompression);
        hash.update(&mut state, part(&header, 0, self.header.len()))?;
        for i in 0..len {
            next(i, out)?;
            hash.update(&mut state, out)?;
        }
        hash.finish(&mut state, out)
    }

    /// Computes the same as [`compress`](Self::compress), for each one-time key from `first` on.
    #[inline]
    pub(crate) fn leaves_batched(
        &self,
        first: u32,
        len: usize,
        ends: &mut [u8],
        out: &mut [u8],
    ) -> HashResult {
        // The longest key is that of XMSS with w = 4.
        const KEY_ROW: usize = MAX_HEADER + 133 * MAX_N;
        const ONE: usize = KEY_ROW + Batch::SLACK;
        const EIGHT: usize = 8 * KEY_ROW + Batch::SLACK;
        expect_len(ends, len * out.len());
        let address = |i: u32| public_key_address(first + i);
        scratch::<ONE, EIGHT, _>(out.len() > self.n, |table| {
            self.hash_in_table(table, Purpose::KeyCompression, address, len * self.n, ends)
        })?;
        out.copy_from_slice(&ends[..out.len()]);
        Ok(())
    }

    /// Hashes the inputs in `nodes`, which have one node each or two, and packs the digests at the
    /// start of `nodes`. Input `i` has the address `address(i)`.
    #[inline(always)]
    pub(crate) fn hash_inputs(
        &self,
        purpose: Purpose,
        address: impl Fn(u32) -> Address,
        input_len: usize,
        nodes: &mut [u8],
    ) -> HashResult {
        const ONE: usize = PAIR_ROW + Batch::SLACK;
        const MANY: usize = MAX_LANES * PAIR_ROW + Batch::SLACK;
        scratch::<ONE, MANY, _>(H::BATCHED && nodes.len() > input_len, |table| {
            self.hash_in_table(table, purpose, address, input_len, nodes)
        })
    }

    #[inline(always)]
    fn hash_in_table(
        &self,
        table: &mut [u8],
        purpose: Purpose,
        address: impl Fn(u32) -> Address,
        input_len: usize,
        nodes: &mut [u8],
    ) -> HashResult {
        let hasher = BatchHasher {
            hash: self.hash,
            start: self.header.start.as_ref(),
            purpose,
            header_len: self.header.len(),
            n: self.n,
        };
        hasher.hash_inputs(|row, i| self.header.write(row, address(i)), input_len, nodes, table)
    }

    /// Lends `work` a table for chains. It is wiped afterwards, because their nodes may be secret.
    #[inline(always)]
    fn with_chain_rows(
        &self,
        work: impl FnOnce(&mut ChainRows<'_, H>) -> HashResult,
    ) -> HashResult {
        const TABLE: usize = MAX_LANES * CHAIN_ROW + Batch::SLACK;
        scratch::<CHAIN_ROW, TABLE, _>(H::BATCHED, |room| {
            let mut room = SecretBytes::new(room);
            for lane in 0..Self::LANES {
                self.header.write_fixed(part_mut(&mut room, lane * CHAIN_ROW, CHAIN_ROW));
            }
            work(&mut ChainRows {
                hash: self.hash,
                header: self.header,
                n: self.n,
                bytes: &mut room,
            })
        })
    }
}

/// The address under which the one-time public key of `leaf` is compressed.
pub(crate) fn public_key_address(leaf: u32) -> Address {
    Address::LTree { leaf, height: 0, index: 0 }
}

/// Overwrites as much stack as [`Addressed`] uses over the hash `H`.
#[inline(always)]
pub(crate) fn scrub<H: Hash>() {
    if H::BATCHED {
        zeroize_stack::<{ stack_depth(24 << 10) }>()
    } else {
        zeroize_stack::<{ stack_depth(768 * size_of::<usize>()) }>()
    }
}

/// Rows of a header and a node. The hash of each replaces its node.
struct ChainRows<'a, H: Hash> {
    hash: &'a H,
    header: &'a Header<H::State>,
    n: usize,
    bytes: &'a mut [u8],
}

impl<H: Hash> ChainRows<'_, H> {
    #[inline(always)]
    fn set_address(&mut self, lane: usize, address: Address) {
        self.header.write_tail(part_mut(self.bytes, lane * CHAIN_ROW, CHAIN_ROW), address);
    }

    #[inline(always)]
    fn set_node(&mut self, lane: usize, node: &[u8]) {
        put(self.bytes, lane * CHAIN_ROW + self.header.len(), node);
    }

    #[inline(always)]
    fn hash(&mut self, purpose: Purpose, active: usize) -> HashResult {
        let node_at = self.header.len();
        let input = 0..node_at + self.n;
        let output = node_at..node_at + self.n;
        // All rows have addresses of one type, so they share that byte of the tail too.
        let shared = self.header.fixed_len + 1;
        let batch = Batch::new(purpose, self.bytes, active, CHAIN_ROW, input, output);
        self.hash.batch(self.header.start.as_ref(), batch.sharing(shared))
    }
}

impl<H: Hash> ChainLanes for ChainRows<'_, H> {
    #[inline(always)]
    fn load(&mut self, lane: usize, chain: &Chain, node: &[u8]) {
        self.set_address(lane, Address::first_step(chain));
        self.set_node(lane, node);
    }

    #[inline(always)]
    fn step(&mut self, active: usize) -> HashResult {
        self.hash(Purpose::Chains, active)?;
        // The position in the chain is the last byte of the header.
        let position_at = self.header.len() - 1;
        for lane in 0..active {
            if let [position] = part_mut(self.bytes, lane * CHAIN_ROW + position_at, 1) {
                *position += 1;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn node(&self, lane: usize) -> &[u8] {
        part(self.bytes, lane * CHAIN_ROW + self.header.len(), self.n)
    }
}
