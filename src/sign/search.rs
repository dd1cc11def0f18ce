//! Trying many randomisers, and signing with the one whose signature verifies soonest.
//!
//! The idea is from Perin et al., and from Bos, Hülsing, Renes and van Vredendaal.
//! `docs/security.md` says what it does to the security argument.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use crate::error::{Result, Rule};
use crate::tree::threads::{Checkpoint, share};
use crate::tree::{Builder, Progress};
use crate::tweak::{Candidates, TweakableHash};
use crate::wipe;
use crate::wots::Wots;

/// A job hashes about this many bytes, which takes a millisecond or two.
const BYTES_PER_JOB: usize = 4 << 20;

/// About what a digest's input has besides the message.
const HEADER_LEN: usize = 128;

/// How many randomisers [`Signer::sign_searched`](crate::Signer::sign_searched) tries.
///
/// The randomiser decides the message's digest, and so how many steps of each chain are left to the
/// verifier. The best of many gives an ordinary signature that any verifier checks sooner: with 2^24
/// candidates about 1.5 times for 4-bit digits, and 1.9 times for 8-bit ones. In HSS and XMSS^MT only
/// the bottom layer gains, as an upper key must always sign the same value.
///
/// ```
/// use winterleaf::{Search, Signer};
///
/// let mut signer = Signer::ephemeral("LMS_SHA256_M32_H5_W4".parse()?)?;
/// let signature = signer.sign_searched(b"an image's digest", Search::new(1 << 16)?)?;
/// signer.verifying_key().verify(b"an image's digest", &signature)?;
/// # Ok::<(), winterleaf::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Search {
    candidates: u64,
}

/// A candidate, and the steps that it leaves to the verifier.
///
/// The order prefers the lower number among equals, so the result does not depend on the threads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    steps: u32,
    number: u64,
}

impl Search {
    /// A search among 1 to 2^32 `candidates`. The first is the ordinary randomiser.
    pub fn new(candidates: u64) -> Result<Self> {
        if !(1..=1 << 32).contains(&candidates) {
            return Err(Rule::SearchCandidates.into());
        }
        Ok(Self { candidates })
    }

    /// The longest message that it takes. Each candidate hashes all of the message, and a search
    /// hashes at most 2^38 bytes of it, which takes minutes. For 2^24 candidates that is 16 KiB.
    pub fn max_message_len(self) -> usize {
        usize::try_from((1 << 38) / self.candidates).unwrap_or(usize::MAX)
    }

    pub(super) fn candidates(self) -> u64 {
        self.candidates
    }
}

/// The number of the candidate in `all` that leaves the fewest steps.
pub(super) fn best_candidate<T: TweakableHash + Sync>(
    builder: &mut Builder,
    tweak: &T,
    tree: &T::Tree,
    wots: Wots,
    all: &Candidates<'_>,
) -> Result<u64> {
    let best = Mutex::new(Score { steps: u32::MAX, number: 0 });
    let lock_best = || best.lock().unwrap_or_else(PoisonError::into_inner);
    let unreported = AtomicUsize::new(0);

    let total = all.numbers.end;
    let job_len = BYTES_PER_JOB.div_ceil(all.message.len() + HEADER_LEN).next_power_of_two();
    let run_job = |first: u64, checkpoint: Checkpoint<'_>| {
        let numbers = first..total.min(first + job_len as u64);
        let count = (numbers.end - numbers.start) as usize;
        let mut best_here = *lock_best();
        let keep_best = |number: u64, digest: &[u8]| {
            if let Some(steps) = wots.verifier_steps_within(digest, best_here.steps) {
                best_here = best_here.min(Score { steps, number });
            }
        };
        let candidates = Candidates { numbers, ..*all };
        wipe::stack_after(tweak, || tweak.digest_candidates(tree, &candidates, keep_best))?;
        let mut best = lock_best();
        *best = best.min(best_here);
        drop(best);

        unreported.fetch_add(count, Relaxed);
        checkpoint()
    };

    let job_count = usize::try_from(total.div_ceil(job_len as u64)).unwrap_or(usize::MAX);
    let threads = builder.threads().min(job_count);
    builder.progress = Progress { done: 0, total };
    let mut report = || builder.advance(unreported.swap(0, Relaxed));
    share(threads, (0..total).step_by(job_len), run_job, &mut report)?;
    // Other threads may have finished candidates after this one's last checkpoint.
    report()?;
    Ok(lock_best().number)
}
