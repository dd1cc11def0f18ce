//! Other signers' private keys and last signatures, and the indices that an import takes of them.

#![no_main]
#![allow(dead_code)]

#[path = "../../src/bin/winterleaf/failure.rs"]
mod failure;
#[path = "../../tests/support/foreign_files.rs"]
mod files;
#[path = "../../src/bin/winterleaf/input"]
mod input {
    mod armor;
    mod array;
    mod files;
    pub mod foreign_key;
    mod pem;
}

use std::sync::LazyLock;

use base64ct::{Base64, Encoding};
use files::H5_W4;
use libfuzzer_sys::fuzz_target;
use winterleaf::import::{ForeignKey, Source, Used};
use winterleaf::{Params, Scheme, VerifyingKey};
use winterleaf_fuzz::write_seeds;

const SOURCES: [Source; 5] = [
    Source::HashSigs,
    Source::WolfSsl,
    Source::Pyhsslms,
    Source::BouncyCastle,
    Source::XmssReference,
];

/// No tree is built here, so the seeds and the roots need not fit each other.
const SEED: [u8; 96] = [7; 96];

static PUBLIC_KEYS: LazyLock<Vec<VerifyingKey>> = LazyLock::new(|| {
    let key = |scheme, header: &[u32], len: usize| {
        let header = Vec::from_iter(header.iter().flat_map(|word| word.to_be_bytes()));
        VerifyingKey::from_bytes(scheme, &[&header, &SEED[..len]].concat()).expect("a key")
    };
    vec![
        key(Scheme::Xmss, &[1], 64),
        key(Scheme::XmssMt, &[8], 64),
        key(Scheme::Lms, &[5, 3], 48),
        key(Scheme::Hss, &[1, 20, 16], 40),
        key(Scheme::Hss, &[2, 5, 3], 48),
        key(Scheme::Hss, &[4, 5, 3], 48),
    ]
});

/// An input is the user's next index (u64), the length of a last signature (u16), that signature,
/// and the private key's file.
fn seeds() -> Vec<Vec<u8>> {
    let seed = &SEED[..48];
    let pkcs8 = files::pkcs8(2, &files::bouncy_castle_hss(1, seed, 40, 140));
    let base64 = Base64::encode_string(&pkcs8);
    let xmss = files::xmss_reference(&[0, 0, 0, 9], &SEED, &PUBLIC_KEYS[0].to_bytes());
    let private_keys = [
        files::hash_sigs(9, &[H5_W4], seed),
        files::hash_sigs(9, &[(20, 16)], &SEED[..40]),
        files::hash_sigs(9, &[H5_W4, (8, 3), (8, 3), (8, 3)], seed),
        files::pyhsslms_lms(H5_W4, seed, 9),
        files::pyhsslms_hss(seed, 2, 9),
        files::bouncy_castle_lms(H5_W4, seed, 9, 20),
        files::bouncy_castle_hss(0, seed, 40, 1024),
        format!("-----BEGIN PRIVATE KEY-----\n{base64}\n-----END PRIVATE KEY-----\n").into(),
        pkcs8,
        files::xmss_reference(&9u64.to_be_bytes(), &SEED, &PUBLIC_KEYS[1].to_bytes()),
        xmss[4..].to_vec(),
        xmss,
    ];
    // One well-formed signature of `LMS_SHA256_M32_H5_W4`, and one of `XMSS-SHA2_10_256`.
    let lms = [&[0, 0, 0, 9, 0, 0, 0, 3][..], &[0; 68 * 32], &[0, 0, 0, 5], &[0; 5 * 32]].concat();
    let mut seeds = Vec::new();
    for signature in [vec![], lms, vec![0; 2500]] {
        let len = (signature.len() as u16).to_be_bytes();
        for private in &private_keys {
            seeds.push([&3u64.to_be_bytes()[..], &len, &signature, private].concat());
        }
    }
    seeds
}

fn indices_per_top_leaf(params: Params) -> u128 {
    let height_below = match params {
        Params::Lms(set) => set.levels()[1..].iter().map(|level| level.height()).sum(),
        Params::Xmss(set) => set.height() - set.height() / set.layers(),
        _ => unreachable!("no stateless key is given"),
    };
    1 << height_below.min(64)
}

fn check(key: ForeignKey, used: Used<'_>) {
    let params = key.params();
    let stored_index = key.stored_index();
    let Ok(plan) = key.plan(used) else { return };
    let unused = plan.unused();
    assert!(!unused.is_empty() && unused.end <= params.capacity());
    assert!(unused.start >= stored_index && unused.start >= plan.claimed_index());
    assert!(!matches!(used, Used::NextIndex(index) if unused.start < index));

    let is_between_top_leaves =
        |index: u64| u128::from(index).is_multiple_of(indices_per_top_leaf(params));
    assert!(is_between_top_leaves(unused.start));
    assert!(is_between_top_leaves(unused.end) || unused.end == u64::MAX);
    assert!(plan.given_up() <= params.capacity() - (unused.end - unused.start));
}

fuzz_target!(init: write_seeds(seeds()), |input: &[u8]| {
    let Some((next_index, rest)) = input.split_first_chunk() else { return };
    let Some((len, rest)) = rest.split_first_chunk() else { return };
    let Some((signature, file)) = rest.split_at_checked(u16::from_be_bytes(*len).into()) else { return };
    let Ok(private) = input::foreign_key::decode(file.to_vec().into()) else { return };

    for source in SOURCES {
        for public_key in PUBLIC_KEYS.iter() {
            for used in [Used::NextIndex(u64::from_be_bytes(*next_index)), Used::LastSignature(signature)] {
                let Ok(key) = ForeignKey::parse(source, &private, public_key) else { break };
                assert_eq!(key.verifying_key().to_bytes(), public_key.to_bytes());
                check(key, used);
            }
        }
    }
});
