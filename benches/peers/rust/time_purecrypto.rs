//! The rounds of the `purecrypto` crate, which has every scheme.

use purecrypto::lms::{HssPrivateKey, LmotsType, LmsPrivateKey, LmsType};
use purecrypto::rng::{CryptoRng, RngCore};
use purecrypto::slhdsa::{self, ParamSet};
use purecrypto::xmss::{XmssMtParamSet, XmssMtPrivateKey, XmssParamSet, XmssPrivateKey};
use rand::Rng;

use crate::round::{LOWER_TREES, STATELESS, WHOLE_KEY, round};

/// The generator that the other crates get. The system's would add a system call to each signature.
struct ThreadRng;

impl RngCore for ThreadRng {
    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        rand::rng().fill_bytes(bytes);
    }
}

impl CryptoRng for ThreadRng {}

/// Prints nothing for LMS over SHAKE, which the crate lacks.
pub fn time(set: &str) {
    match set {
        "LMS_SHA256_M32_H10_W4" => time_lms(LmotsType::Sha256N32W4),
        "LMS_SHA256_M32_H10_W8" => time_lms(LmotsType::Sha256N32W8),
        "XMSS-SHA2_10_256" => time_xmss(XmssParamSet::Sha2_10_256),
        "XMSS-SHAKE_10_256" => time_xmss(XmssParamSet::Shake_10_256),
        "HSS_SHA256_M32_H10_W4+H10_W4" => time_hss(LmotsType::Sha256N32W4),
        "XMSSMT-SHA2_20/2_256" => time_xmss_mt(XmssMtParamSet::Sha2_20_2_256),
        "SLH-DSA-SHA2-128s" => time_slh_dsa(ParamSet::Sha2_128s),
        "SLH-DSA-SHA2-192s" => time_slh_dsa(ParamSet::Sha2_192s),
        "SLH-DSA-SHAKE-128s" => time_slh_dsa(ParamSet::Shake_128s),
        _ => {}
    }
}

fn time_lms(ots: LmotsType) {
    round(
        WHOLE_KEY,
        || {
            let secret = LmsPrivateKey::generate(LmsType::Sha256M32H10, ots, &mut ThreadRng);
            let public = secret.public_key();
            (secret, public)
        },
        |secret, message| secret.sign(&mut ThreadRng, message).expect("signing"),
        |public, message, signature| public.verify(message, signature),
    );
}

fn time_hss(ots: LmotsType) {
    let levels = [(LmsType::Sha256M32H10, ots); 2];
    round(
        LOWER_TREES,
        || {
            let secret = HssPrivateKey::generate(&levels, &mut ThreadRng).expect("key generation");
            let public = secret.public_key();
            (secret, public)
        },
        |secret, message| secret.sign(&mut ThreadRng, message).expect("signing"),
        |public, message, signature| public.verify(message, signature),
    );
}

fn time_xmss(set: XmssParamSet) {
    round(
        WHOLE_KEY,
        || {
            let secret = XmssPrivateKey::generate(set, &mut ThreadRng);
            let public = secret.public_key();
            (secret, public)
        },
        |secret, message| secret.sign(message).expect("signing"),
        |public, message, signature| public.verify(message, signature),
    );
}

fn time_xmss_mt(set: XmssMtParamSet) {
    round(
        LOWER_TREES,
        || {
            let secret = XmssMtPrivateKey::generate(set, &mut ThreadRng);
            let public = secret.public_key();
            (secret, public)
        },
        |secret, message| secret.sign(message).expect("signing"),
        |public, message, signature| public.verify(message, signature),
    );
}

fn time_slh_dsa(set: ParamSet) {
    round(
        STATELESS,
        || slhdsa::PrivateKey::generate(set, &mut ThreadRng),
        |secret, message| secret.sign_deterministic(message, b"").expect("signing"),
        |public, message, signature| public.verify(signature, message, b""),
    );
}
