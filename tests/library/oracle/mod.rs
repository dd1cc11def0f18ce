//! The slow, plain implementation that the tests compare the crate with. It shares no code with it.
//!
//! The standards are in `examples/reference`. This folder adds what only tests need: the names of
//! sets, signatures of trees too tall to compute, and the designs that `research` and `mss` document.

#[path = "../../../examples/reference/bytes.rs"]
mod bytes;
#[cfg(feature = "sphincs")]
#[path = "../../../examples/reference/fips205.rs"]
pub mod fips205;
#[path = "../../../examples/reference/hash.rs"]
mod hash;
#[path = "../../../examples/reference/rfc8391.rs"]
mod rfc8391;
#[allow(dead_code)] // Only the example verifies a one-time signature on its own.
#[path = "../../../examples/reference/rfc8554.rs"]
mod rfc8554;

mod invented;
mod layers;
pub mod lightweight;
#[cfg(feature = "research")]
pub mod mss;
mod names;
mod simple;

use self::bytes::Bytes;
use self::names::{Construction, XmssSet};

/// Where a signature's authentication paths come from.
#[derive(Clone, Copy)]
pub enum Paths {
    /// The whole tree is computed.
    Real,
    /// The siblings are made up, and the root follows from them. That is a valid signature under
    /// some public key, at any height, for the price of one leaf. The set must be a standard one.
    Invented,
}

/// A signature, and the public key that it verifies under.
pub struct Signed {
    pub public_key: Bytes,
    pub signature: Bytes,
}

/// Signs `message` at `index`, with the key that `seed` gives in the set with this name.
pub fn sign(name: &str, seed: &[u8], index: u64, message: &[u8], paths: Paths) -> Signed {
    if name.starts_with("XMSS") {
        return sign_xmss(name, seed, index, message, paths);
    }
    let mut signed = sign_hss(name, seed, index, message, paths);
    if name.starts_with("LMS") {
        // LMS is HSS with one level, less the count that starts the key and the signature.
        signed.public_key.drain(..4);
        signed.signature.drain(..4);
    }
    signed
}

fn sign_hss(name: &str, seed: &[u8], index: u64, message: &[u8], paths: Paths) -> Signed {
    let levels = names::hss_levels(name);
    let (secret, identifier) = seed.split_at(levels[0].ots.n);
    match paths {
        Paths::Invented => invented::sign_hss(&levels, secret, identifier, index, message),
        Paths::Real => {
            let key = rfc8554::hss_key_pair(&levels, secret, identifier);
            let signature = rfc8554::hss_sign(message, &key, index);
            Signed { public_key: key.public_key, signature }
        }
    }
}

fn sign_xmss(name: &str, seed: &[u8], index: u64, message: &[u8], paths: Paths) -> Signed {
    let XmssSet { params, construction } = names::xmss_set(name);
    match (paths, construction) {
        (Paths::Invented, _) => invented::sign_xmss(params, seed, index, message),
        (Paths::Real, Construction::Simple | Construction::SimplePre) => {
            simple::sign(params, construction, seed, index, message)
        }
        (Paths::Real, Construction::Masked) if params.d == 1 => {
            let key = rfc8391::XMSS_keyGen(params, seed);
            let signature = rfc8391::XMSS_sign(message, &key, index);
            Signed { public_key: key.public_key(), signature }
        }
        (Paths::Real, Construction::Masked) => {
            let key = rfc8391::XMSSMT_keyGen(params, seed);
            let signature = rfc8391::XMSSMT_sign(message, &key, index);
            Signed { public_key: key.public_key(), signature }
        }
    }
}

/// Whether a signature verifies under a standard key. The scheme is named in lower case.
pub fn verifies(scheme: &str, public_key: &[u8], message: &[u8], signature: &[u8]) -> bool {
    let verdict = match scheme {
        "lms" => rfc8554::lms_verify(message, public_key, signature),
        "hss" => rfc8554::hss_verify(message, public_key, signature),
        "xmss" => rfc8391::XMSS_verify(signature, message, public_key),
        "xmssmt" => rfc8391::XMSSMT_verify(signature, message, public_key),
        _ => panic!("no scheme is called {scheme}"),
    };
    verdict.is_ok()
}
