//! The hash function addresses, `ADRS`, of RFC 8391 §2.5 and FIPS 205 §4.2.

use super::Chain;
use crate::bytes::part_mut;

pub(super) const ADDRESS_LEN: usize = 32;
/// The offset of the low byte of the hash address, which is all that changes along a chain.
pub(super) const HASH_ADDRESS: usize = 27;

/// The start of an address, which names a tree.
#[derive(Clone, Copy, Debug)]
pub(super) struct TreeAddress {
    pub(super) layer: u32,
    /// The tree's place in its layer.
    pub(super) index: u64,
}

/// The rest of an address, which names one hash within a tree.
///
/// In RFC 8391, `height` is that of the children, and in FIPS 205 it is that of the parent. In both,
/// `index` is that of the parent.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Address {
    /// The step from position `hash` of a chain. FIPS 205 calls it `WOTS_HASH`.
    Ots { leaf: u32, chain: u16, hash: u8 },
    /// A node of the L-tree of a one-time key. FIPS 205 has only one, and calls it `WOTS_PK`.
    LTree { leaf: u32, height: u32, index: u32 },
    /// A node of the Merkle tree. FIPS 205 calls it `TREE`.
    HashTree { height: u32, index: u32 },
    /// A node of the FORS key under `leaf`.
    #[cfg(feature = "sphincs")]
    ForsTree { leaf: u32, height: u32, index: u32 },
    /// The compression of the roots of the FORS key under `leaf`.
    #[cfg(feature = "sphincs")]
    ForsRoots { leaf: u32 },
    /// The derivation of a chain's secret, in FIPS 205 and XMSS_SIMPLE.
    #[cfg(any(feature = "research", feature = "sphincs"))]
    WotsPrf { leaf: u32, chain: u16 },
    /// The derivation of secret number `index` of the FORS key under `leaf`.
    #[cfg(all(feature = "sphincs", feature = "alloc"))]
    ForsPrf { leaf: u32, index: u32 },
}

impl Address {
    /// The address of the first step that `chain` takes.
    #[inline(always)]
    pub(super) fn first_step(chain: &Chain) -> Self {
        Self::Ots { leaf: chain.leaf, chain: chain.index, hash: chain.from }
    }

    /// The type, and the three words after it.
    #[inline(always)]
    pub(super) fn words(self) -> [u32; 4] {
        match self {
            Self::Ots { leaf, chain, hash } => [0, leaf, chain.into(), hash.into()],
            Self::LTree { leaf, height, index } => [1, leaf, height, index],
            Self::HashTree { height, index } => [2, 0, height, index],
            #[cfg(feature = "sphincs")]
            Self::ForsTree { leaf, height, index } => [3, leaf, height, index],
            #[cfg(feature = "sphincs")]
            Self::ForsRoots { leaf } => [4, leaf, 0, 0],
            #[cfg(any(feature = "research", feature = "sphincs"))]
            Self::WotsPrf { leaf, chain } => [5, leaf, chain.into(), 0],
            #[cfg(all(feature = "sphincs", feature = "alloc"))]
            Self::ForsPrf { leaf, index } => [6, leaf, 0, index],
        }
    }

    /// Writes the address of RFC 8391 as words, with 0 for keyAndMask.
    #[inline(always)]
    pub(super) fn write_words(self, tree: &TreeAddress, out: &mut [u32; 8]) {
        let tree_high = (tree.index >> 32) as u32;
        let tree_low = tree.index as u32;
        let [kind, first, second, third] = self.words();
        *out = [tree.layer, tree_high, tree_low, kind, first, second, third, 0];
    }

    /// Writes the whole address of RFC 8391 at the start of `out`.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn write(self, tree: TreeAddress, key_and_mask: u32, out: &mut [u8]) {
        let out = part_mut(out, 0, ADDRESS_LEN);
        let tree_high = (tree.index >> 32) as u32;
        let tree_low = tree.index as u32;
        let [kind, first, second, third] = self.words();
        // Writing two words at a time halves the stores on a host.
        let pairs =
            [[tree.layer, tree_high], [tree_low, kind], [first, second], [third, key_and_mask]];
        let (slots, _) = out.as_chunks_mut::<8>();
        for (slot, &[high, low]) in slots.iter_mut().zip(&pairs) {
            *slot = ((u64::from(high) << 32) | u64::from(low)).to_be_bytes();
        }
    }
}
