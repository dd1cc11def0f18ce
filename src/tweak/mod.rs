//! The tweakable hash: all that differs between the hashing of LMS and of XMSS.
//!
//! Winternitz keys, Merkle trees and hypertrees are written once, over [`TweakableHash`].
//! [`Prefix`] (RFC 8554) and [`Masked`] (RFC 8391) build it from any [`Hash`](crate::hash::Hash).
//! An accelerator that runs whole chains implements the trait itself, as `examples/own_hash` shows.

// | file | its job |
// | --- | --- |
// | `lms`, `xmss`, `sphincs` | the hashing of each scheme, under the standard's names |
// | `any` | choosing among those of the stateful schemes at run time |
// | `terms`, `address` | the places in a key that a hash is told of |
// | `provided` | the plain forms of the trait's provided methods |
// | `streaming`, `batch_hasher` | feeding a hash one input, or many at once |
// | `schedule` | keeping the lanes of a batch full with chains of unequal length |
// | `passes` | the same for chains that stay in vector registers |
// | `candidates` | hashing one message under many randomisers |
// | `claims` | hashing the messages, public keys and paths of many signatures side by side |
// | `addressed` | what SLH-DSA shares with XMSS_SIMPLE |
// | `self_test` | testing an implementation of the user's own |

pub(crate) mod address;
#[cfg(any(feature = "research", feature = "sphincs"))]
pub(crate) mod addressed;
pub(crate) mod any;
mod batch_hasher;
#[cfg(feature = "std")]
mod candidates;
#[cfg(feature = "std")]
mod claims;
mod lms;
mod passes;
mod provided;
pub(crate) mod schedule;
#[cfg(feature = "alloc")]
mod self_test;
#[cfg(feature = "sphincs")]
mod sphincs;
mod streaming;
mod terms;
#[cfg(all(test, feature = "alloc"))]
mod tests_in_words;
mod xmss;

#[cfg(feature = "std")]
pub(crate) use self::candidates::Candidates;
#[cfg(feature = "std")]
pub(crate) use self::claims::Claim;
pub use self::lms::Prefix;
#[cfg(feature = "std")]
pub(crate) use self::provided::advance_all;
pub(crate) use self::provided::{advance_to_leaf, leaves_in_turn};
use self::provided::{climb_by_pairs, for_each_chain, tabulate_in_turn};
#[cfg(feature = "alloc")]
pub(crate) use self::self_test::{KeyExtent, TreeExtent};
#[cfg(feature = "sphincs")]
pub(crate) use self::sphincs::{ForsKey, MAX_FORS_TREES, Sphincs};
pub use self::terms::{Chain, Construction, Position, Suite, TreeId};
pub use self::xmss::Masked;
use crate::bytes::{MAX_N, part_mut, scratch};
use crate::error::HashError;
#[cfg(feature = "research")]
pub use crate::research::simple::Simple;
use crate::wipe::Scrubber;

/// The result of a call into a hash engine.
pub(crate) type HashResult<T = ()> = Result<T, HashError>;

/// The hashing that a hash-based signature needs, each kind over a batch.
///
/// Nodes are n bytes long, and lie back to back in a slice. A `secret` is `SEED` for LMS, and
/// `SK_SEED || SK_PRF` for XMSS. Any call may fail, and then none of its output is used. The crate
/// passes only slices of the stated lengths; an implementation may panic on others, and must
/// not return `Ok` with a node unwritten. Ours panic, or halt if built without `std`.
///
/// The provided methods give the right results through the required ones, and exist to be made
/// faster. So a wrapper that forwards only the required ones is correct, but slower.
///
/// Before a signer makes or opens a key, it calls each method that it will use on made-up nodes, for
/// the work of a leaf or two. Unless the built-in hash of the same [suite](Self::suite) gives the same
/// results, it fails with [`WrongAnswer`](crate::ParamsError::WrongAnswer). So a signer over an
/// implementation of your own links the built-in hashes too. A verifier makes no such test.
pub trait TweakableHash {
    /// What is worth computing once for a tree, such as a cached first block. It holds no secret.
    type Tree: Clone + Send + Sync;
    /// A message digest in progress.
    type Message;

    /// Whether to pass whole one-time keys. If not, chains come one at a time, to save stack.
    const BATCHED: bool = false;

    /// The most bytes in a node. At 32, nodes take half the stack.
    const MAX_N: usize = MAX_N;

    /// What this computes.
    fn suite(&self) -> Suite;

    /// Sets up the hashing of one tree.
    fn tree(&self, id: &TreeId<'_>) -> Result<Self::Tree, HashError>;

    /// Derives the secret at the start of each chain, one node for each.
    fn secrets(
        &self,
        tree: &Self::Tree,
        secret: &[u8],
        chains: &[Chain],
        nodes: &mut [u8],
    ) -> Result<(), HashError>;

    /// Moves each node along its chain, from `from` to `to`.
    fn advance(
        &self,
        tree: &Self::Tree,
        chains: &[Chain],
        nodes: &mut [u8],
    ) -> Result<(), HashError>;

    /// [`advance`](Self::advance), keeping every node. The chains all start and end at the same
    /// positions, and `table` has a row of nodes for each position, of which the first is given.
    fn tabulate(
        &self,
        tree: &Self::Tree,
        chains: &[Chain],
        table: &mut [u8],
    ) -> Result<(), HashError> {
        tabulate_in_turn(self, tree, chains, table)
    }

    /// Compresses the public key of `leaf`, which has `len` chains, into the node `out`.
    ///
    /// `end(i, node)` computes the end of chain `i`. Call it once for each chain, in order.
    fn leaf(
        &self,
        tree: &Self::Tree,
        leaf: u32,
        len: usize,
        end: impl FnMut(usize, &mut [u8]) -> Result<(), HashError>,
        out: &mut [u8],
    ) -> Result<(), HashError>;

    /// Compresses whole public keys, of the leaves from `first` on, into one node each.
    ///
    /// `ends` holds `len` nodes for each key, and may be overwritten.
    fn leaves(
        &self,
        tree: &Self::Tree,
        first: u32,
        len: usize,
        ends: &mut [u8],
        out: &mut [u8],
    ) -> Result<(), HashError> {
        leaves_in_turn(self, tree, first, len, ends, out)
    }

    /// Hashes pairs of nodes at `height` into their parents, which land in the first half of
    /// `nodes`. `first` is the index of the first parent within its own level.
    fn parents(
        &self,
        tree: &Self::Tree,
        height: u32,
        first: u32,
        nodes: &mut [u8],
    ) -> Result<(), HashError>;

    /// Turns `node`, which is leaf number `leaf`, into the root that its authentication path gives.
    fn climb(
        &self,
        tree: &Self::Tree,
        leaf: u32,
        node: &mut [u8],
        path: &[u8],
    ) -> Result<(), HashError> {
        climb_by_pairs(self, tree, leaf, node, path)
    }

    /// Derives the randomiser of a signature: `C` of RFC 8554, or `r` of RFC 8391.
    /// It cleans up after itself: no [`scrub`](Self::scrub) follows.
    fn randomizer(
        &self,
        tree: &Self::Tree,
        secret: &[u8],
        position: Position,
        out: &mut [u8],
    ) -> Result<(), HashError>;

    /// Starts the digest of a message. `root` is that of the whole key; LMS does not use it.
    fn start_message(
        &self,
        tree: &Self::Tree,
        position: Position,
        randomizer: &[u8],
        root: &[u8],
    ) -> Result<Self::Message, HashError>;

    /// Absorbs more of the message.
    fn update_message(&self, message: &mut Self::Message, bytes: &[u8]) -> Result<(), HashError>;

    /// Writes the digest, one node long. `message` is not used again.
    fn finish_message(&self, message: &mut Self::Message, out: &mut [u8]) -> Result<(), HashError>;

    /// The bytes that [`derive_tweaks`](Self::derive_tweaks) writes for a one-time key of `len`
    /// chains that end at position `end`.
    fn tweaks_len(&self, len: usize, end: u8) -> usize {
        let _ = (len, end);
        0
    }

    /// Works out whatever checking the one-time key of `leaf` needs that depends on no signature.
    fn derive_tweaks(
        &self,
        tree: &Self::Tree,
        leaf: u32,
        len: usize,
        end: u8,
        tweaks: &mut [u8],
    ) -> Result<(), HashError> {
        let _ = (tree, leaf, len, end, tweaks);
        Ok(())
    }

    /// Advances all chains of one key to their ends, and compresses those into the leaf `out`,
    /// with the help of that key's `tweaks`. `nodes` may be overwritten.
    fn recover_leaf(
        &self,
        tree: &Self::Tree,
        tweaks: &[u8],
        chains: &[Chain],
        nodes: &mut [u8],
        out: &mut [u8],
    ) -> Result<(), HashError> {
        let _ = tweaks;
        advance_to_leaf(self, tree, chains, nodes, out)
    }

    /// Erases what the calls just made may have left of their secrets, in an engine's registers or
    /// on the stack below the caller.
    fn scrub(&self);

    /// Shows `visit` each candidate's number, and the message's digest under it. The crate's own
    /// constructions batch that. No other implementation can name the argument's type.
    #[doc(hidden)]
    #[cfg(feature = "std")]
    fn digest_candidates(
        &self,
        tree: &Self::Tree,
        candidates: &Candidates<'_>,
        visit: impl FnMut(u64, &[u8]),
    ) -> HashResult {
        candidates.digest_in_turn(self, tree, visit)
    }

    /// Writes the digest of each claim's message, one node for each. `root` is that of the whole key.
    /// The crate's own constructions batch that. No other implementation can name a claim's type.
    #[doc(hidden)]
    #[cfg(feature = "std")]
    fn digest_claims(&self, claims: &[Claim<'_>], root: &[u8], digests: &mut [u8]) -> HashResult {
        claims::digests_in_turn(self, claims, root, digests)
    }

    /// Compresses each claim's one-time public key into its leaf, and writes the root to which its
    /// path leads. `ends` holds `len` nodes for each key, and may be overwritten.
    #[doc(hidden)]
    #[cfg(feature = "std")]
    fn climb_claims(
        &self,
        claims: &[Claim<'_>],
        len: usize,
        ends: &mut [u8],
        roots: &mut [u8],
    ) -> HashResult {
        claims::climb_in_turn(self, claims, len, ends, roots)
    }

    /// Tests that this computes its suite for `key`. The crate's own constructions test only their
    /// hash, and so link no other. No other implementation can name the argument's type.
    #[doc(hidden)]
    #[cfg(feature = "alloc")]
    fn self_test(&self, key: &KeyExtent) -> crate::Result<()> {
        self_test::run(self, key)
    }
}

impl<T: TweakableHash + ?Sized> Scrubber for T {
    #[inline(always)]
    fn overwrite_stack(&self) {
        self.scrub();
    }
}

/// Whether `tweak` computes `suite`, and has room for its nodes.
#[inline]
pub(crate) fn supports_suite<T: TweakableHash>(tweak: &T, suite: Suite) -> bool {
    tweak.suite() == suite && suite.n <= T::MAX_N
}

/// Lends `work` room for a node of `n` bytes, on no more stack than the nodes of `T` need.
#[inline(always)]
pub(crate) fn with_node<T: TweakableHash, R>(n: usize, work: impl FnOnce(&mut [u8]) -> R) -> R {
    scratch::<32, MAX_N, R>(T::MAX_N > 32, |room| work(part_mut(room, 0, n)))
}

/// Fits a node length into a byte. One that is too large becomes 255, which [`supports_suite`] no set,
/// where a cast could have turned it into a valid one.
const fn saturating_node_len(n: usize) -> u8 {
    if n > u8::MAX as usize { u8::MAX } else { n as u8 }
}
