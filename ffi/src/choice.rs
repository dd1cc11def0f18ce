//! Chooses the scheme and the hash, among those that the build has.
//!
//! Each choice is guarded by its feature, so the compiler drops the code of all that are off.

use winterleaf::hash::{Hash, Sha256, Sha512, Shake128, Shake256};
use winterleaf::tweak::{Masked, Prefix};
use winterleaf::{Scheme, lms, xmss};

use crate::message::Message;
use crate::outcome::Outcome;

// The header's values of `winterleaf_scheme`.
const LMS: u32 = 1;
const HSS: u32 = 2;
const XMSS: u32 = 3;
const XMSSMT: u32 = 4;

// A library that could only refuse is a mistake, which is best found when it is built.
const _: () = {
    let has_lms = cfg!(any(feature = "lms", feature = "hss"));
    let has_xmss = cfg!(any(feature = "xmss", feature = "xmssmt"));
    let has_common_hash = cfg!(any(
        feature = "sha256",
        feature = "sha256-192",
        feature = "shake256",
        feature = "shake256-192"
    ));
    let has_xmss_hash =
        cfg!(any(feature = "sha512", feature = "shake128", feature = "shake256-512"));
    assert!(has_lms || has_xmss, "add a scheme to the features: lms, hss, xmss or xmssmt");
    assert!(
        has_common_hash || (has_xmss_hash && !has_lms),
        "add a hash to the features: sha256, sha256-192, shake256 or shake256-192; \
         sha512, shake128 and shake256-512 serve only xmss and xmssmt"
    );
};

/// Verifies with the scheme that the caller names, and the hash that the key names.
pub(crate) fn verify(scheme: u32, key: &[u8], message: &Message, signature: &[u8]) -> Outcome {
    let scheme = match scheme {
        LMS if cfg!(feature = "lms") => Scheme::Lms,
        HSS if cfg!(feature = "hss") => Scheme::Hss,
        XMSS if cfg!(feature = "xmss") => Scheme::Xmss,
        XMSSMT if cfg!(feature = "xmssmt") => Scheme::XmssMt,
        _ => return Outcome::BadScheme,
    };
    let request = Request { scheme, key, message, signature };

    // A key fits one hash and one n at most. Trying another costs only a look at its type codes.
    macro_rules! try_hash {
        ($feature:literal, $method:ident, $hash:expr, $n:literal) => {
            if cfg!(feature = $feature)
                && let Some(outcome) = request.$method::<$n>(without_panics($hash))
            {
                return outcome;
            }
        };
    }
    if matches!(scheme, Scheme::Lms | Scheme::Hss) {
        try_hash!("sha256", verify_lms, Sha256, 32);
        try_hash!("sha256-192", verify_lms, Sha256, 24);
        try_hash!("shake256", verify_lms, Shake256, 32);
        try_hash!("shake256-192", verify_lms, Shake256, 24);
    } else {
        try_hash!("sha256", verify_xmss, Sha256, 32);
        try_hash!("sha256-192", verify_xmss, Sha256, 24);
        try_hash!("shake256", verify_xmss, Shake256, 32);
        try_hash!("shake256-192", verify_xmss, Shake256, 24);
        try_hash!("sha512", verify_xmss, Sha512, 64);
        try_hash!("shake128", verify_xmss, Shake128, 32);
        try_hash!("shake256-512", verify_xmss, Shake256, 64);
    }
    Outcome::BadKey
}

/// A built-in hash, in the form that links no panic on this processor.
fn without_panics(hash: impl Hash) -> impl Hash {
    #[cfg(target_pointer_width = "64")]
    let hash = crate::unbatched::Unbatched(hash);
    hash
}

/// The arguments of one verification.
struct Request<'a> {
    scheme: Scheme,
    key: &'a [u8],
    message: &'a Message,
    signature: &'a [u8],
}

impl Request<'_> {
    /// `None` unless the key is one of LMS or HSS with this hash and nodes of `N` bytes.
    fn verify_lms<const N: usize>(&self, hash: impl Hash) -> Option<Outcome> {
        let tweak = Prefix::new(hash, N);
        // The key is borrowed from its `Result`, as moving it out would take twice its stack.
        let Ok(key) = &lms::VerifyingKey::from_bytes_with(tweak, self.scheme, self.key) else {
            return None;
        };
        let mut read_failed = false;
        let verdict =
            key.verify_chunks(self.signature, |update| read_failed = !self.message.feed(update));
        Some(outcome(verdict, read_failed))
    }

    /// The same for XMSS and XMSS^MT.
    fn verify_xmss<const N: usize>(&self, hash: impl Hash) -> Option<Outcome> {
        let tweak = Masked::new(hash, N);
        let Ok(key) = &xmss::VerifyingKey::from_bytes_with(tweak, self.scheme, self.key) else {
            return None;
        };
        let mut read_failed = false;
        let verdict =
            key.verify_chunks(self.signature, |update| read_failed = !self.message.feed(update));
        Some(outcome(verdict, read_failed))
    }
}

/// After a failed read the verdict is about only a part of the message, so it does not count.
fn outcome(verdict: winterleaf::Result<()>, read_failed: bool) -> Outcome {
    match verdict {
        _ if read_failed => Outcome::ReadFailed,
        Ok(()) => Outcome::Valid,
        Err(_) => Outcome::Invalid,
    }
}
