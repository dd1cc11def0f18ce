//! The cases in `vectors/`, which come from the RFCs and the XMSS reference implementation.

use serde_json::Value;
use sha2::{Digest, Sha256};
use winterleaf::{Options, hazmat};

use crate::oracle::{self, Paths, Signed};
use crate::util::params;

/// Checks the cases whose sets `sign` takes on, and returns how many those were.
fn check(sign: impl Fn(&str, &[u8], u64, &[u8]) -> Option<Signed>) -> usize {
    let mut checked = 0;
    for line in include_str!("../../vectors/known-answers.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let bytes = |field: &str| hex::decode(case[field].as_str().unwrap()).unwrap();
        let name = case["params"].as_str().unwrap();
        let index = case["index"].as_u64().unwrap();
        let Some(signed) = sign(name, &bytes("seed"), index, &bytes("message")) else { continue };
        assert_eq!(signed.public_key, bytes("public_key"), "{name}");
        let digest = Sha256::digest(signed.signature);
        assert_eq!(digest[..], bytes("signature_sha256"), "{name} at {index}");
        checked += 1;
    }
    checked
}

fn sign_with_the_crate(name: &str, seed: &[u8], index: u64, message: &[u8]) -> Signed {
    let mut signer = hazmat::signer_from_seed(params(name), seed, index, Options::new()).unwrap();
    let key = signer.verifying_key();
    let signature = signer.sign(message).unwrap();
    key.verify(message, signature.as_ref()).unwrap();
    Signed { public_key: key.to_bytes().to_vec(), signature: signature.into() }
}

/// Each case of an XMSS set builds its whole tree again, so only one of its four is quick.
fn is_quick(name: &str, index: u64) -> bool {
    !name.starts_with("XMSS-") || index == 511
}

#[test]
fn the_crate_gives_the_known_answers_of_every_set() {
    let checked = check(|name, seed, index, message| {
        is_quick(name, index).then(|| sign_with_the_crate(name, seed, index, message))
    });
    assert_eq!(checked, 74);
}

#[test]
#[ignore = "builds 21 trees of height 10"]
fn the_crate_gives_the_other_known_answers() {
    let checked = check(|name, seed, index, message| {
        (!is_quick(name, index)).then(|| sign_with_the_crate(name, seed, index, message))
    });
    assert_eq!(checked, 21);
}

#[test]
fn the_oracle_gives_the_known_answers_that_it_can_afford() {
    let checked = check(|name, seed, index, message| {
        let affordable = name.starts_with("HSS") || name.contains("20/4") && index == 32;
        affordable.then(|| oracle::sign(name, seed, index, message, Paths::Real))
    });
    assert_eq!(checked, 4 + 7);
}
