//! What a tweakable hash computes, and the places in a key that it is told of.

use crate::hash::HashFunction;

/// How a hash is tweaked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Construction {
    /// The position goes before the input: RFC 8554.
    Prefix,
    /// The position selects a key and bitmasks: RFC 8391.
    Masked,
    /// XMSS_SIMPLE of Campos et al.: no bitmasks and no L-tree.
    #[cfg(feature = "research")]
    Simple,
    /// XMSS_SIMPLE+PRE: the same, with a first block that can be cached.
    #[cfg(feature = "research")]
    SimplePre,
    /// The seed and an address go before the input: FIPS 205.
    #[cfg(feature = "sphincs")]
    Sphincs,
}

/// What a [`TweakableHash`](super::TweakableHash) computes. It must be what the key's parameter set names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Suite {
    /// How the hash is tweaked.
    pub construction: Construction,
    /// The hash.
    pub function: HashFunction,
    /// The bytes in a node.
    pub n: usize,
}

impl Suite {
    /// The suite with these parts.
    pub const fn new(construction: Construction, function: HashFunction, n: usize) -> Self {
        Self { construction, function, n }
    }
}

/// One Merkle tree of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TreeId<'a> {
    /// `I` of RFC 8554, or `SEED` of RFC 8391.
    pub public_seed: &'a [u8],
    /// The tree's layer, with 0 at the bottom. LMS does not use it.
    pub layer: u32,
    /// The tree's place in its layer. LMS does not use it.
    pub index: u64,
    /// The tree has `2^height` leaves.
    pub height: u32,
}

/// The public seed in lower-case hex, the layer and the index, with `/` between them.
impl core::fmt::Display for TreeId<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        for byte in self.public_seed {
            write!(f, "{byte:02x}")?;
        }
        write!(f, "/{}/{}", self.layer, self.index)
    }
}

/// A stretch of one Winternitz chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chain {
    /// The one-time key that it belongs to.
    pub leaf: u32,
    /// Its number within that key.
    pub index: u16,
    /// The position of the node at hand. The secret is at 0.
    pub from: u8,
    /// The position of the node wanted, which is at least `from`.
    pub to: u8,
}

impl Chain {
    pub(crate) const fn new(leaf: u32, index: usize, from: u8, to: u8) -> Self {
        Self { leaf, index: index as u16, from, to }
    }

    /// The number of hashes between the two positions.
    #[inline]
    pub(crate) const fn steps(&self) -> u8 {
        self.to.saturating_sub(self.from)
    }
}

/// The one-time key that signs a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// Its leaf in its own tree: `q` of RFC 8554.
    pub leaf: u32,
    /// Its index in the whole key: `idx_sig` of RFC 8391. LMS does not use it.
    pub index: u64,
}
