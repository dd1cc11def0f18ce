//! `rust-peers CRATE SET` times one round, or prints nothing if the crate lacks the set.

#[path = "../round.rs"]
mod round;
mod time_purecrypto;

use hbs_lms::LmotsAlgorithm::{self, LmotsW4, LmotsW8};
use hbs_lms::{HashChain, HssParameter, LmsAlgorithm, Seed, Sha256_256, Shake256_256};
use lms_signature::lms::{self, LmsSha256M32H10};
use lms_signature::ots::{LmsOtsMode, LmsOtsSha256N32W4, LmsOtsSha256N32W8};
use rand::Rng;
use signature::{Keypair, RandomizedSignerMut, Signer, Verifier};

use crate::round::{LOWER_TREES, Plan, STATELESS, WHOLE_KEY, round};

/// hbs-lms caches the top tree only, and rebuilds the lower one for each signature. So all cost the
/// same, and a few stand for the rest.
const HBS_LMS_TWO_LEVELS: Plan = Plan { count: 4, ..LOWER_TREES };

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let [_, peer, set] = args.as_slice() else { panic!("usage: rust-peers CRATE SET") };
    match (peer.as_str(), set.as_str()) {
        ("lms-signature", "LMS_SHA256_M32_H10_W4") => time_lms_signature::<LmsOtsSha256N32W4>(),
        ("lms-signature", "LMS_SHA256_M32_H10_W8") => time_lms_signature::<LmsOtsSha256N32W8>(),
        ("hbs-lms", "LMS_SHA256_M32_H10_W4") => time_hbs_lms::<Sha256_256>(&[LmotsW4], WHOLE_KEY),
        ("hbs-lms", "LMS_SHA256_M32_H10_W8") => time_hbs_lms::<Sha256_256>(&[LmotsW8], WHOLE_KEY),
        ("hbs-lms", "LMS_SHAKE_M32_H10_W4") => time_hbs_lms::<Shake256_256>(&[LmotsW4], WHOLE_KEY),
        ("hbs-lms", "HSS_SHA256_M32_H10_W4+H10_W4") => {
            time_hbs_lms::<Sha256_256>(&[LmotsW4, LmotsW4], HBS_LMS_TWO_LEVELS)
        }
        ("xmss", "XMSS-SHA2_10_256") => time_xmss::<xmss::XmssSha2_10_256>(WHOLE_KEY),
        ("xmss", "XMSS-SHAKE_10_256") => time_xmss::<xmss::XmssShake_10_256>(WHOLE_KEY),
        ("xmss", "XMSSMT-SHA2_20/2_256") => time_xmss::<xmss::XmssMtSha2_20_2_256>(LOWER_TREES),
        ("slh-dsa", "SLH-DSA-SHA2-128s") => time_slh_dsa::<slh_dsa::Sha2_128s>(),
        ("slh-dsa", "SLH-DSA-SHA2-192s") => time_slh_dsa::<slh_dsa::Sha2_192s>(),
        ("slh-dsa", "SLH-DSA-SHAKE-128s") => time_slh_dsa::<slh_dsa::Shake128s>(),
        ("purecrypto", set) => time_purecrypto::time(set),
        _ => {}
    }
}

fn time_lms_signature<Ots: LmsOtsMode>() {
    round(
        WHOLE_KEY,
        || {
            let secret = lms::SigningKey::<LmsSha256M32H10<Ots>>::new(&mut rand::rng());
            let public = secret.public();
            (secret, public)
        },
        |secret, message| secret.try_sign_with_rng(&mut rand::rng(), message).expect("signing"),
        |public, message, signature| public.verify(message, signature).is_ok(),
    );
}

fn time_hbs_lms<H: HashChain>(ots_by_level: &[LmotsAlgorithm], plan: Plan) {
    let level = |&ots| HssParameter::new(ots, LmsAlgorithm::LmsH10);
    let levels: Vec<_> = ots_by_level.iter().map(level).collect();
    // More than the crate will use. Key generation trims the slice to the part it filled.
    let mut buffer = vec![0; 1 << 16];
    let mut cache = buffer.as_mut_slice();
    round(
        plan,
        move || {
            let mut seed = Seed::<H>::default();
            rand::rng().fill_bytes(seed.as_mut_slice());
            let keys = hbs_lms::keygen(&levels, &seed, Some(&mut cache));
            let (secret, public) = keys.expect("key generation");
            ((secret, cache), public)
        },
        |(secret, cache), message| {
            secret.try_sign_with_aux(message, Some(cache)).expect("signing").as_ref().to_vec()
        },
        |public, message, signature| {
            hbs_lms::verify::<H>(message, signature, public.as_slice()).is_ok()
        },
    );
}

/// One signature only: the crate rebuilds every level's tree for each.
fn time_xmss<P: xmss::XmssParameter>(plan: Plan) {
    round(
        Plan { count: 1, ..plan },
        || {
            let pair = xmss::KeyPair::<P>::generate(&mut rand::rng()).expect("key generation");
            let public = pair.verifying_key().clone();
            (pair, public)
        },
        |pair, message| pair.signing_key().sign_detached(message).expect("signing"),
        |public, message, signature| public.verify_detached(signature, message).is_ok(),
    );
}

fn time_slh_dsa<P: slh_dsa::ParameterSet>() {
    round(
        STATELESS,
        || {
            let secret = slh_dsa::SigningKey::<P>::new(&mut rand::rng());
            let public = secret.verifying_key();
            (secret, public)
        },
        |secret, message| secret.try_sign(message).expect("signing"),
        |public, message, signature| public.verify(message, signature).is_ok(),
    );
}
