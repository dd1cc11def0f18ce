//! What the tests share.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use proptest::test_runner::{Config, RngSeed};
use sha3::digest::ExtendableOutput;
use tempfile::TempDir;
use winterleaf::signature::rand_core::{Infallible, TryCryptoRng, TryRng};
use winterleaf::{Error, Options, Params, Scheme, Signer, StoreErrorKind, Strategy, hazmat};

pub const SMALL: &str = "LMS_SHA256_M32_H5_W4";

pub fn params(name: &str) -> Params {
    Params::parse_non_standard(name).unwrap()
}

pub fn noise(len: usize, seed: u64) -> Vec<u8> {
    let mut out = vec![0; len];
    sha3::Shake128::digest_xof(seed.to_le_bytes(), &mut out);
    out
}

pub fn seed_for(params: Params, seed: u64) -> Vec<u8> {
    let n = params.suite().n;
    noise(if matches!(params.scheme(), Scheme::Lms | Scheme::Hss) { n + 16 } else { 3 * n }, seed)
}

/// A signer that starts at `index`. One name always gives the same key.
pub fn signer_at(name: &str, index: u64) -> Signer {
    signer_with(name, index, Options::new())
}

/// Signs, verifies, and returns the index that was used.
pub fn next_index(signer: &mut Signer) -> u64 {
    let key = signer.verifying_key();
    let signature = signer.sign(b"message").unwrap();
    key.verify(b"message", signature.as_ref()).unwrap();
    key.parse(signature.as_ref()).unwrap().index.unwrap()
}

/// Signs once, and ends the signer in a way that releases its lock and gives nothing back.
pub fn sign_and_crash(mut signer: Signer) -> u64 {
    let index = next_index(&mut signer);
    let crash = move || {
        let _signer = signer;
        std::panic::resume_unwind(Box::new("a crash"))
    };
    let _: Result<(), _> = std::panic::catch_unwind(std::panic::AssertUnwindSafe(crash));
    index
}

/// A closed key directory, which lasts as long as the first value.
pub fn new_key(name: &str) -> (TempDir, PathBuf) {
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path().join("key");
    Signer::create(&dir, params(name)).unwrap();
    (scratch, dir)
}

pub fn store_error<T: std::fmt::Debug>(result: Result<T, Error>) -> StoreErrorKind {
    match result {
        Err(Error::Store(error)) => error.kind(),
        other => panic!("not a store error: {other:?}"),
    }
}

/// Options that record how many leaves the last building of trees took.
pub fn counting() -> (Options, impl Fn() -> u64) {
    let done = Arc::new(AtomicU64::new(0));
    let seen = done.clone();
    let options = Options::new().progress(move |progress| {
        done.store(progress.done, Relaxed);
        ControlFlow::Continue(())
    });
    (options, move || seen.load(Relaxed))
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(8554), failure_persistence: None, ..Config::default() }
}

/// Plays back the given bytes, so that a typed key gets a known seed.
pub struct Playback<'a>(pub &'a [u8]);

impl TryRng for Playback<'_> {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        unreachable!("key generation asks for bytes")
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        unreachable!("key generation asks for bytes")
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.copy_from_slice(self.0.split_off(..bytes.len()).unwrap());
        Ok(())
    }
}

impl TryCryptoRng for Playback<'_> {}

/// The key of [`signer_at`], with options.
pub fn signer_with(name: &str, index: u64, options: Options) -> Signer {
    hazmat::signer_from_seed(params(name), &seed_for(params(name), 0), index, options).unwrap()
}

pub const STRATEGIES: [Strategy; 3] =
    [Strategy::Stored, Strategy::Bds { k: 2 }, Strategy::BalancedBds { k: 2 }];

/// Evaluates `$body` with `$key` the key of [`signer_at`] over `$probe`, with the indices `$range`.
macro_rules! with_probed_key {
    ($name:expr, $probe:expr, $options:expr, $range:expr, $key:ident => $body:expr) => {{
        use $crate::util::{Playback, params, seed_for};
        let set = params($name);
        let seed = seed_for(params($name), 0);
        let rng = &mut Playback(&seed);
        let options = $options.threads(1);
        let store = |new: winterleaf::ledger::NewKey<'_>| {
            Ok($crate::ledgers::Scripted(new.key_id(), vec![Some($range)]))
        };
        match set {
            winterleaf::Params::Lms(set) => {
                let tweak = set.tweak_over($probe);
                winterleaf::lms::SigningKey::generate(set, tweak, rng, options, store)
                    .map(|mut $key| $body)
            }
            winterleaf::Params::Xmss(set) => {
                let tweak = set.tweak_over($probe);
                winterleaf::xmss::SigningKey::generate(set, tweak, rng, options, store)
                    .map(|mut $key| $body)
            }
            _ => unreachable!(),
        }
    }};
}
pub(crate) use with_probed_key;

/// The public key of RFC 8554's Test Case 1, which has two levels of `H5_W8`.
pub const RFC_8554_KEY: &str = "00000002000000050000000461a5d57d37f5e46bfb7520806b07a1b8\
                                50650e3b31fe4a773ea29a07f09cf2ea30e579f0df58ef8e298da0434cb2b878";
