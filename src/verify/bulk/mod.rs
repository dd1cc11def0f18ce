//! Verifying many signatures of one key at once.
//!
//! | file | its job |
//! | --- | --- |
//! | this one | taking the signatures a window at a time, and giving each thread its share |
//! | `share` | one thread's work, for each kind of key |
//! | `bottom` | the bottom layers of a group of signatures, side by side |
//! | `known` | the trees that accepted signatures vouch for |

mod bottom;
mod known;
mod share;

use alloc::vec::Vec;
use core::{fmt, iter};

use self::known::KnownTrees;
pub use self::share::BulkKey;
pub(super) use self::share::Detail;
use self::share::{Outcome, Pair};
use super::VerifyingKey;
use crate::error::Result;
use crate::tree::threads;

/// The most signatures that a window holds for each thread. The more there are, the more of them
/// belong to one tree, and so can share a call for their chains.
const SHARE_COUNT: usize = 4096;
/// The bytes of messages and signatures, for each thread, after which a window takes no more.
const SHARE_BYTES: usize = 32 << 20;
/// Fewer bytes than these are not worth a thread.
const LEAST_SHARE_BYTES: usize = 64 << 10;

/// A verifier for many signatures of one key, in any order, on all cores.
///
/// Each verdict is the one that [`VerifyingKey::verify`] gives, with the same error. It comes sooner
/// because the signatures are hashed side by side, and because upper layers that repeat those of an
/// accepted signature, byte for byte, are not checked again. SLH-DSA gains only from the threads.
///
/// ```
/// use winterleaf::{BulkVerifier, Signer};
///
/// let mut signer = Signer::ephemeral("HSS_SHA256_M32_H5_W4+H5_W4".parse()?)?;
/// let mut log = Vec::new();
/// for line in ["opened", "paid", "closed"] {
///     log.push((line, signer.sign(line.as_bytes())?));
/// }
/// log[1].0 = "refunded";
///
/// let verifier = BulkVerifier::new(signer.verifying_key());
/// let valid: Vec<bool> = verifier.verify(log).map(|verdict| verdict.is_ok()).collect();
/// assert_eq!(valid, [true, false, true]);
/// # Ok::<(), winterleaf::Error>(())
/// ```
///
/// # Memory
///
/// However many signatures there are, it holds:
///
/// - for each thread, the next 4,096 pairs, or fewer once their bytes reach 32 MiB;
/// - for each thread, at most 3 MiB to work in, and for an audit a record of each layer of those pairs;
/// - one accepted signature of each lower tree. When those fill 32 MiB, it forgets them all.
///
/// A message that is too long to hold goes through [`VerifyingKey::start`] instead.
pub struct BulkVerifier<K = VerifyingKey> {
    key: K,
    threads: usize,
    known: KnownTrees,
}

impl<K: BulkKey> BulkVerifier<K> {
    /// A verifier that has seen nothing, and uses every core.
    pub fn new(key: K) -> Self {
        Self { key, threads: threads::cores(), known: KnownTrees::default() }
    }

    /// The most threads that verify, the caller's included. 0, the default, means one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = if threads > 0 { threads } else { threads::cores() };
        self
    }

    /// The verdict on each `(message, signature)`, in their order. It is `Ok` only if the signature is
    /// the key's, for that message.
    ///
    /// It reads thousands of pairs ahead of each verdict, so it does not suit a live stream. If a hash
    /// engine of your own fails, each of the up to 64 signatures that it was working on gets its error.
    pub fn verify<M: AsRef<[u8]>, S: AsRef<[u8]>>(
        &self,
        pairs: impl IntoIterator<Item = (M, S)>,
    ) -> impl Iterator<Item = Result<()>> {
        let items = pairs.into_iter().map(|(message, signature)| (message, signature, ()));
        self.outcomes(items, Detail::Verdict).map(|((), outcome)| outcome.map(drop))
    }

    /// The label and the outcome of each `(message, signature, label)`, in their order.
    pub(super) fn outcomes<M: AsRef<[u8]>, S: AsRef<[u8]>, L>(
        &self,
        items: impl Iterator<Item = (M, S, L)>,
        detail: Detail,
    ) -> impl Iterator<Item = (L, Outcome)> {
        let threads = self.threads;
        let mut items = items.fuse();
        let next_window = move || {
            let window = take_window(&mut items, threads);
            if window.is_empty() {
                return None;
            }
            let pairs = Vec::from_iter(window.iter().map(pair_of));
            let outcomes = self.verify_window(&pairs, threads, detail);
            let labels = window.into_iter().map(|(_, _, label)| label);
            Some(labels.zip(outcomes))
        };
        iter::from_fn(next_window).flatten()
    }

    /// Gives each thread a stretch of `pairs`, with about as many bytes as the others have.
    fn verify_window(&self, pairs: &[Pair<'_>], threads: usize, detail: Detail) -> Vec<Outcome> {
        let shares = split_evenly(pairs, threads);
        let mut outcomes = Vec::from_iter(shares.iter().map(|_| Vec::new()));
        let verify_share = |(pairs, outcomes): (_, &mut Vec<_>), _: threads::Checkpoint<'_>| {
            *outcomes = self.key.verify_share(pairs, &self.known, detail);
            Ok(())
        };
        let jobs = shares.iter().copied().zip(&mut outcomes);
        threads::share(shares.len().min(threads), jobs, verify_share, &mut || Ok(()))
            .expect("no job fails");
        outcomes.into_iter().flatten().collect()
    }
}

fn pair_of<M: AsRef<[u8]>, S: AsRef<[u8]>, L>((message, signature, _): &(M, S, L)) -> Pair<'_> {
    Pair { message: message.as_ref(), signature: signature.as_ref() }
}

/// Takes as many of `items` as `threads` threads are to have in hand.
fn take_window<M: AsRef<[u8]>, S: AsRef<[u8]>, L>(
    items: &mut impl Iterator<Item = (M, S, L)>,
    threads: usize,
) -> Vec<(M, S, L)> {
    let mut window = Vec::new();
    let mut bytes_left = SHARE_BYTES.saturating_mul(threads);
    for item in items.take(SHARE_COUNT.saturating_mul(threads)) {
        bytes_left = bytes_left.saturating_sub(pair_of(&item).len());
        window.push(item);
        if bytes_left == 0 {
            break;
        }
    }
    window
}

/// Cuts `pairs` into at most `threads` stretches. Bytes stand for work, as the time goes into long
/// messages if there are any, and otherwise into the signatures.
fn split_evenly<'p, 'a>(pairs: &'p [Pair<'a>], threads: usize) -> Vec<&'p [Pair<'a>]> {
    let total = pairs.iter().fold(0, |total, pair| pair.len().saturating_add(total));
    let share_bytes = (total / threads).saturating_add(1).max(LEAST_SHARE_BYTES);
    let mut shares = Vec::new();
    let mut start = 0;
    let mut bytes_left = share_bytes;
    for (i, pair) in pairs.iter().enumerate() {
        bytes_left = bytes_left.saturating_sub(pair.len());
        if bytes_left == 0 || i + 1 == pairs.len() {
            shares.push(&pairs[start..=i]);
            start = i + 1;
            bytes_left = share_bytes;
        }
    }
    shares
}

impl<K: fmt::Debug> fmt::Debug for BulkVerifier<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BulkVerifier")
            .field("key", &self.key)
            .field("threads", &self.threads)
            .finish_non_exhaustive()
    }
}
