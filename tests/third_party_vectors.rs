//! Every case in the `verify.jsonl`, `keygen.jsonl` and `sign.jsonl` of the folder that
//! `WINTERLEAF_VECTORS` names. With the features `research` and `sphincs`, `primitives.jsonl` and
//! `slh-dsa.jsonl` too. Run them with `--ignored`.

use std::path::PathBuf;

use serde_json::Value;
use winterleaf::{Options, Params, Scheme, Signer, VerifyingKey, hazmat};

#[allow(dead_code)] // These cases need only its verifiers and its lightweight hashes.
#[path = "library/oracle/mod.rs"]
mod oracle;

/// Runs `check` on each case of `file` that `is_wanted`, and returns how many there were.
fn run(file: &str, is_wanted: fn(&Value) -> bool, check: fn(&Value)) -> usize {
    let folder = std::env::var_os("WINTERLEAF_VECTORS").expect("set WINTERLEAF_VECTORS");
    let text = std::fs::read_to_string(PathBuf::from(folder).join(file)).unwrap();
    let cases = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let cases = Vec::from_iter(cases.filter(is_wanted));
    for case in &cases {
        // This is shown only after a failure, and then the last line names its case.
        println!("{}", case["id"]);
        check(case);
    }
    cases.len()
}

fn is_tall(case: &Value) -> bool {
    params(case).to_string().contains("H20")
}

#[test]
#[ignore = "needs the folder that WINTERLEAF_VECTORS names"]
fn verification() {
    assert!(run("verify.jsonl", |_| true, verify) > 0);
}

#[test]
#[ignore = "needs the folder that WINTERLEAF_VECTORS names"]
fn key_generation() {
    assert!(run("keygen.jsonl", |case| !is_tall(case), keygen) > 0);
}

#[test]
#[ignore = "needs the folder that WINTERLEAF_VECTORS names"]
fn signing() {
    assert!(run("sign.jsonl", |case| !is_tall(case), sign) > 0);
}

#[test]
#[ignore = "slow, and needs the folder that WINTERLEAF_VECTORS names"]
fn trees_of_height_20() {
    assert!(run("keygen.jsonl", is_tall, keygen) + run("sign.jsonl", is_tall, sign) > 0);
}

#[cfg(feature = "research")]
#[test]
#[ignore = "needs the folder that WINTERLEAF_VECTORS names"]
fn lightweight_permutations() {
    assert!(run("primitives.jsonl", |_| true, primitive) > 0);
}

#[cfg(feature = "sphincs")]
#[test]
#[ignore = "needs the folder that WINTERLEAF_VECTORS names"]
fn stateless_signatures() {
    assert!(run("slh-dsa.jsonl", |_| true, slh_dsa) > 0);
}

fn bytes(case: &Value, field: &str) -> Vec<u8> {
    hex::decode(case[field].as_str().unwrap()).unwrap()
}

fn scheme(case: &Value) -> Scheme {
    match case["scheme"].as_str().unwrap() {
        "lms" => Scheme::Lms,
        "hss" => Scheme::Hss,
        "xmss" => Scheme::Xmss,
        "xmssmt" => Scheme::XmssMt,
        other => panic!("scheme {other}"),
    }
}

/// Only a guess at the set that the codes mean: the expected public key holds the codes themselves.
fn params(case: &Value) -> Params {
    let number = |value: &Value, field: &str| value[field].as_u64().unwrap() as usize;
    let level = |it: &Value| {
        format!(
            "H{}_W{}",
            5 * (1 + number(it, "lms_type") % 5),
            1 << ((number(it, "ots_type") - 1) % 4)
        )
    };
    let levels = match scheme(case) {
        Scheme::Lms => vec![case.clone()],
        Scheme::Hss => case["levels"].as_array().unwrap().clone(),
        scheme => {
            let mut sets = Params::standard_sets().filter(|set| set.scheme() == scheme);
            return sets.nth(number(case, "oid") - 1).unwrap();
        }
    };
    let hash = ["SHA256_M32", "SHA256_M24", "SHAKE_M32", "SHAKE_M24"]
        [number(&levels[0], "lms_type") / 5 - 1];
    let levels: Vec<String> = levels.iter().map(level).collect();
    format!("{}_{hash}_{}", scheme(case), levels.join("+")).parse().unwrap()
}

fn signer(case: &Value) -> Signer {
    let fields = ["seed", "i", "sk_seed", "sk_prf", "pub_seed"].into_iter();
    let seed: Vec<u8> =
        fields.filter(|it| case.get(it).is_some()).flat_map(|it| bytes(case, it)).collect();
    let index = case["index"].as_u64().unwrap_or(0);
    let signer = hazmat::signer_from_seed(params(case), &seed, index, Options::new()).unwrap();
    assert_eq!(signer.verifying_key().to_bytes().to_string(), case["public_key"]);
    signer
}

fn verify(case: &Value) {
    let public_key = bytes(case, "public_key");
    let message = bytes(case, "message");
    let signature = bytes(case, "signature");
    let result = VerifyingKey::from_bytes(scheme(case), &public_key)
        .and_then(|key| key.verify(&message, &signature));
    assert_eq!(result.is_ok(), case["valid"], "{result:?}");

    let scheme = case["scheme"].as_str().unwrap();
    let plain_verdict = oracle::verifies(scheme, &public_key, &message, &signature);
    assert_eq!(plain_verdict, case["valid"], "the plain verifier is wrong");
}

fn keygen(case: &Value) {
    signer(case);
}

fn sign(case: &Value) {
    let signature = signer(case).sign(&bytes(case, "message")).unwrap();
    assert!(signature.as_ref() == bytes(case, "signature"), "the signature differs");
}

/// The crate has no bare permutations, so those vouch for the oracle, and it for the crate's sponges.
#[cfg(feature = "research")]
fn primitive(case: &Value) {
    use winterleaf::hash::{Hash, HashFunction::*};

    use crate::oracle::lightweight;

    let input = bytes(case, "input");
    let output = bytes(case, "output");
    let hash = |function: winterleaf::hash::HashFunction| {
        let mut state = function.start().unwrap();
        let mut digest = vec![0; 32];
        input.chunks(7).for_each(|part| function.update(&mut state, part).unwrap());
        function.finish(&mut state, &mut digest).map(|()| digest).unwrap()
    };
    match case["primitive"].as_str().unwrap() {
        "gimli" => assert_eq!(lightweight::gimli(&input), output),
        "gimli-hash" => {
            assert_eq!([hash(Gimli), lightweight::gimli_hash(&input)], [&output[..]; 2])
        }
        _ => {
            let tenth = hex::decode(case["after_round"][9].as_str().unwrap()).unwrap();
            assert_eq!(
                [lightweight::keccak_p800(&input, 22), lightweight::keccak_p800(&tenth, 12)],
                [&output[..]; 2]
            );
        }
    }
    for (function, rounds, rate) in [
        (Keccak12, 12, 68),
        (Keccak22, 22, 68),
        (Keccak12Rate512, 12, 64),
        (Keccak22Rate512, 22, 64),
    ] {
        assert_eq!(hash(function), lightweight::keccak_hash(&input, rounds, rate));
    }
}

#[cfg(feature = "sphincs")]
fn slh_dsa(case: &Value) {
    use winterleaf::sphincs::{Randomness, SigningKey, VerifyingKey};

    let set = case["parameter_set"].as_str().unwrap().parse().unwrap();
    let field = |name: &str| bytes(case, name);
    let context = (case["interface"] == "pure").then(|| field("context"));
    if case["op"] == "keygen" {
        let seed = ["sk_seed", "sk_prf", "pk_seed"].map(field).concat();
        let key = hazmat::sphincs::keygen_internal(set, &seed).unwrap();
        assert_eq!(*key.to_bytes(), field("secret_key"));
        return assert_eq!(*key.verifying_key().to_bytes(), field("public_key"));
    }
    let message = field("message");
    let signature = field("signature");
    if case["op"] == "sign" {
        let key = SigningKey::from_bytes(set, &field("secret_key")).unwrap();
        let addrnd = case.get("addrnd").map(|_| field("addrnd"));
        let randomness = addrnd.as_deref().map_or(Randomness::Deterministic, Randomness::Given);
        let own = match &context {
            Some(context) => key.sign(&message, context, randomness),
            None => hazmat::sphincs::sign_internal(&key, &message, randomness),
        };
        assert!(own.unwrap().as_ref() == signature, "the signature differs");
    }
    let key = VerifyingKey::from_bytes(set, &field("public_key")).unwrap();
    let result = match &context {
        Some(context) => key.verify_with_context(&message, context, &signature),
        None => hazmat::sphincs::verify_internal(&key, &message, &signature),
    };
    assert_eq!(result.is_ok(), case["op"] == "sign" || case["valid"] == true, "{result:?}");
}
