//! The verifier's side: from a one-time signature to the leaf of the key that made it.

use super::{MAX_CHAINS, Wots};
use crate::bytes::{Reader, copy, scratch, wrong_length};
use crate::tweak::{Chain, HashResult, TweakableHash, advance_to_leaf};

/// The bytes in the longest one-time signature.
const MAX_BYTES: usize = MAX_CHAINS * 32;
/// The bytes in a one-time signature with n = 32 and 4-bit digits, which most sets have.
const USUAL_BYTES: usize = 67 * 32;

impl Wots {
    /// RFC 8554 Algorithm 4b, and `WOTS_pkFromSig` (RFC 8391 Algorithm 6).
    ///
    /// It walks each chain from the node in `signature` to its end. The ends are the public key that
    /// would have signed `digest` so, and `out` gets the leaf that this key gives at number `leaf`.
    /// Nothing is compared here: a false signature leads to a false leaf, and so to a false root.
    ///
    /// The caller has done steps 1 and 2 of Algorithm 4b, which parse the signature, and has hashed
    /// the message to `digest`, which is Q.
    pub(crate) fn leaf_from_signature<T: TweakableHash>(
        self,
        tweak: &T,
        tree: &T::Tree,
        leaf: u32,
        digest: &[u8],
        signature: &[u8],
        out: &mut [u8],
    ) -> HashResult {
        // The built-in hashes take this way on 64-bit processors.
        if T::BATCHED {
            return self
                .leaf_from_signature_batched(tweak, tree, None, leaf, digest, signature, out);
        }
        let digits = self.digits(digest);
        let mut signature = Reader(signature);
        let end_of_chain = |i: usize, node: &mut [u8]| {
            let Some(revealed) = signature.take(node.len()) else { wrong_length() };
            copy(node, revealed);
            let rest_of_chain = Chain::new(leaf, i, digits.get(i), self.end());
            tweak.advance(tree, &[rest_of_chain], node)
        };
        // The hash asks for each end in turn, so the whole public key is never in memory.
        tweak.leaf(tree, leaf, self.chains(), end_of_chain, out)
    }

    /// Computes the same as [`leaf_from_signature`](Self::leaf_from_signature), and sooner if it is
    /// given the `tweaks` that [`TweakableHash::derive_tweaks`] wrote for this leaf.
    #[cfg(feature = "alloc")]
    #[allow(clippy::too_many_arguments)]
    #[inline(always)]
    pub(crate) fn leaf_from_signature_with<T: TweakableHash>(
        self,
        tweak: &T,
        tree: &T::Tree,
        tweaks: Option<&[u8]>,
        leaf: u32,
        digest: &[u8],
        signature: &[u8],
        out: &mut [u8],
    ) -> HashResult {
        if tweaks.is_none() {
            return self.leaf_from_signature(tweak, tree, leaf, digest, signature, out);
        }
        self.leaf_from_signature_batched(tweak, tree, tweaks, leaf, digest, signature, out)
    }

    /// The stretch of each chain of key `leaf` that lies between a signature of `digest` and the end.
    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn rest_of_chains(self, leaf: u32, digest: &[u8]) -> impl Iterator<Item = Chain> {
        let digits = self.digits(digest);
        (0..self.chains()).map(move |i| Chain::new(leaf, i, digits.get(i), self.end()))
    }

    /// Computes the same as [`leaf_from_signature`](Self::leaf_from_signature), with all chains in
    /// one call.
    #[allow(clippy::too_many_arguments)]
    #[inline(always)]
    fn leaf_from_signature_batched<T: TweakableHash>(
        self,
        tweak: &T,
        tree: &T::Tree,
        tweaks: Option<&[u8]>,
        leaf: u32,
        digest: &[u8],
        signature: &[u8],
        out: &mut [u8],
    ) -> HashResult {
        let digits = self.digits(digest);
        let rest_of_chain = |i: usize| Chain::new(leaf, i, digits.get(i), self.end());
        scratch::<USUAL_BYTES, MAX_BYTES, _>(signature.len() > USUAL_BYTES, |room| {
            let nodes = &mut room[..signature.len()];
            nodes.copy_from_slice(signature);
            self.with_chains(rest_of_chain, |chains| match tweaks {
                Some(tweaks) => tweak.recover_leaf(tree, tweaks, chains, nodes, out),
                None => advance_to_leaf(tweak, tree, chains, nodes, out),
            })
        })
    }
}
