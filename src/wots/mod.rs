//! Winternitz one-time signatures: LM-OTS (RFC 8554 §4) and WOTS+ (RFC 8391 §3.1) alike.
//!
//! The two differ only in their hashing, which is in [`crate::tweak`]. Their digits and checksums are
//! the same numbers, so each algorithm is written once.
//!
//! | RFC 8554 | RFC 8391 | function | file |
//! | --- | --- | --- | --- |
//! | `coef` (§3.1.3) | `base_w` (Algorithm 1) | `coef` | `digits.rs` |
//! | `Cksm` (Algorithm 2) | `csum` | `Wots::cksm` | `digits.rs` |
//! | Algorithm 1 | `WOTS_genPK` (Algorithm 4) | `OneTimeKeys::public_key` | `keys.rs` |
//! | Algorithm 3 | `WOTS_sign` (Algorithm 5) | `OneTimeKeys::sign` | `keys.rs` |
//! | Algorithm 4b | `WOTS_pkFromSig` (Algorithm 6) | `Wots::leaf_from_signature` | `verify.rs` |

pub(crate) mod digits;
#[cfg(feature = "alloc")]
mod keys;
#[cfg(feature = "std")]
mod steps;
#[cfg(feature = "alloc")]
mod table;
mod verify;

#[cfg(feature = "alloc")]
pub(crate) use self::keys::OneTimeKeys;
#[cfg(feature = "alloc")]
pub(crate) use self::table::{ChainTable, TabulatedKey};
use crate::tweak::Chain;

/// The most chains in a key, which LM-OTS has with n = 32 and w = 1.
const MAX_CHAINS: usize = 265;

/// The shape of a one-time key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wots {
    n: u8,
    /// The bits in a digit: w of RFC 8554, lg(w) of RFC 8391. It is 1, 2, 4 or 8.
    bits: u8,
}

impl Wots {
    pub(crate) const fn new(n: u8, bits: u8) -> Self {
        Self { n, bits }
    }

    /// The bytes in a digest, in a node of a chain, and in a leaf.
    pub(crate) const fn n(self) -> usize {
        self.n as usize
    }

    /// The last position of a chain, which is also the largest digit.
    pub(crate) const fn end(self) -> u8 {
        u8::MAX >> (8 - self.bits)
    }

    /// The chains that sign the digest: u of RFC 8554, len_1 of RFC 8391.
    pub(crate) const fn digest_chains(self) -> usize {
        self.digits_in(self.n())
    }

    /// All chains: p of RFC 8554, len of RFC 8391. Those that do not sign the digest are enough for
    /// the largest checksum.
    pub(crate) const fn chains(self) -> usize {
        let largest_checksum = self.digest_chains() * self.end() as usize;
        // This is `ilog2`, without the panic that it would link.
        let highest_bit = usize::BITS - 1 - largest_checksum.leading_zeros();
        let checksum_chains = self.whole_digits(highest_bit as usize) + 1;
        self.digest_chains() + checksum_chains
    }

    /// The bytes in one node of every chain.
    pub(crate) const fn signature_len(self) -> usize {
        self.chains() * self.n()
    }

    /// The bytes in every node of every chain.
    #[cfg(feature = "alloc")]
    pub(crate) const fn table_len(self) -> usize {
        self.signature_len() * (self.end() as usize + 1)
    }

    /// The digits in a string of `len` bytes.
    const fn digits_in(self, len: usize) -> usize {
        self.whole_digits(8 * len)
    }

    /// Divides `bit_count` by the bits in a digit. It shifts, because a division would link a panic.
    const fn whole_digits(self, bit_count: usize) -> usize {
        bit_count >> self.bits.trailing_zeros()
    }

    /// Lends `work` a list of all chains of a key, in which number `i` is `chain(i)`.
    #[inline(always)]
    fn with_chains<R>(self, chain: impl Fn(usize) -> Chain, work: impl FnOnce(&[Chain]) -> R) -> R {
        let mut room = [Chain::new(0, 0, 0, 0); MAX_CHAINS];
        let chains = &mut room[..self.chains()];
        for (i, slot) in chains.iter_mut().enumerate() {
            *slot = chain(i);
        }
        work(chains)
    }
}

#[cfg(test)]
mod tests {
    use super::Wots;

    #[test]
    fn chain_counts_are_those_of_the_standards() {
        // These are from Table 1 of each of RFC 8554, RFC 9858 and RFC 8391.
        let counts = |n| [1, 2, 4, 8].map(|bits| Wots::new(n, bits).chains());
        assert_eq!(counts(32), [265, 133, 67, 34]);
        assert_eq!(counts(24), [200, 101, 51, 26]);
        assert_eq!(Wots::new(64, 4).chains(), 131);
    }
}
