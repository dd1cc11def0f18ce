//! The feature `serde`, in JSON and in CBOR. The forms are pinned as the crate's documentation defines them.

use std::fmt::Debug;

use ciborium::Value;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use winterleaf::ledger::KeyId;
use winterleaf::{Params, Scheme, Signature, VerifyingKey, lms, xmss};

use crate::util::{RFC_8554_KEY, SMALL, noise, params, signer_at};

const MAX_SIGNATURE_LEN: usize = 512 << 10;

fn to_cbor(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).unwrap();
    bytes
}

fn round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    let json = serde_json::to_string(value).unwrap();
    assert_eq!(serde_json::from_str::<T>(&json).unwrap(), *value);
    assert_eq!(serde_json::from_reader::<_, T>(json.as_bytes()).unwrap(), *value);
    assert_eq!(ciborium::from_reader::<T, _>(&to_cbor(value)[..]).unwrap(), *value);
}

#[track_caller]
fn assert_forms<T>(value: &T, text: &str, binary: Value)
where
    T: Serialize + DeserializeOwned + PartialEq + Debug,
{
    assert_eq!(serde_json::to_value(value).unwrap(), json!(text));
    assert_eq!(to_cbor(value), to_cbor(&binary));
    round_trip(value);
}

#[track_caller]
fn assert_refuses_json<T: DeserializeOwned + Debug>(input: impl Serialize, cause: &str) {
    let json = serde_json::to_string(&input).unwrap();
    let error = serde_json::from_str::<T>(&json).unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

#[track_caller]
fn assert_refuses_bytes<T: DeserializeOwned + Debug>(input: &[u8], cause: &str) {
    let cbor = to_cbor(&Value::from(input));
    let error = ciborium::from_reader::<T, _>(&cbor[..]).unwrap_err().to_string();
    assert!(error.contains(cause), "{error}");
}

#[test]
fn each_form_is_as_documented() {
    let name = "HSS_SHA256_M32_H5_W8+H5_W8";
    assert_forms(&params(name), name, name.into());
    assert_forms(&Scheme::XmssMt, "XMSS^MT", "XMSS^MT".into());

    let bytes = hex::decode(RFC_8554_KEY).unwrap();
    let plain = VerifyingKey::from_bytes(Scheme::Hss, &bytes).unwrap();
    let pinned = VerifyingKey::pinned(params(name), &bytes).unwrap();
    for (key, name) in [(plain, "HSS"), (pinned, name)] {
        let binary = [name.as_bytes(), b":", &bytes].concat();
        assert_forms(&key, &format!("{name}:{RFC_8554_KEY}"), binary.into());
    }

    assert_forms(&Signature::from(vec![0, 0xab]), "00ab", vec![0u8, 0xab].into());
    assert_forms(&KeyId([0xcd; 32]), &"cd".repeat(32), vec![0xcd_u8; 32].into());
    assert_eq!(serde_json::from_str::<Signature>(r#""aBCd""#).unwrap()[..], [0xab, 0xcd]);
}

#[test]
fn a_message_of_a_service_verifies_after_a_round_trip() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Signed {
        key: VerifyingKey,
        key_id: KeyId,
        params: Params,
        signature: Signature,
    }

    /// `serde` buffers the fields of this, and forgets that the format was binary.
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Flattened {
        #[serde(flatten)]
        signed: Signed,
    }

    for name in [SMALL, "HSS_SHA256_M32_H5_W1+H5_W1", "XMSSMT-SHA2_20/4_256"] {
        let mut signer = signer_at(name, 0);
        let signed = Signed {
            key: signer.verifying_key(),
            key_id: signer.key_id(),
            params: signer.params(),
            signature: signer.sign(b"message").unwrap(),
        };
        round_trip(&signed);
        let read: Signed = serde_json::from_value(json!(signed)).unwrap();
        read.key.verify(b"message", &read.signature).unwrap();
        assert_eq!(read.signature.index(), None);
        round_trip(&Flattened { signed });
    }
}

#[test]
fn every_standard_set_and_its_key_read_back_equal() {
    let mut keys = Vec::new();
    let mut add = |scheme, codes: &[u32], body_len| {
        let mut bytes = Vec::from_iter(codes.iter().flat_map(|code| code.to_be_bytes()));
        bytes.extend(noise(body_len, 0));
        keys.extend(VerifyingKey::from_bytes(scheme, &bytes));
    };
    // Of all these type codes and lengths, only those of a standard set make a key.
    for n in [24, 32, 64] {
        for code in 1..=56 {
            add(Scheme::Xmss, &[code], 2 * n);
            add(Scheme::XmssMt, &[code], 2 * n);
            for ots_code in 1..=16 {
                add(Scheme::Lms, &[code, ots_code], 16 + n);
                add(Scheme::Hss, &[1, code, ots_code], 16 + n);
                add(Scheme::Hss, &[8, code, ots_code], 16 + n);
            }
        }
    }
    assert_eq!(keys.len(), 21 + 56 + 3 * 80);
    keys.iter().for_each(round_trip);
    Params::standard_sets().for_each(|set| round_trip(&set));
}

#[test]
fn typed_values_have_the_same_forms_and_refuse_other_schemes() {
    let VerifyingKey::Lms(lms) = signer_at(SMALL, 0).verifying_key() else { unreachable!() };
    let any = signer_at("XMSSMT-SHA2_20/4_256", 0).verifying_key();
    let VerifyingKey::Xmss(xmss) = &any else { unreachable!() };
    assert_eq!(json!(xmss), json!(any));
    round_trip(&lms);
    round_trip(xmss);
    round_trip(&lms.params().unwrap());
    round_trip(&xmss.params());
    assert_refuses_json::<lms::VerifyingKey>(xmss, "is of XMSS^MT; expected one of LMS or HSS");
    assert_refuses_json::<xmss::Params>(SMALL, "unknown parameter set");
}

#[cfg(feature = "sphincs")]
#[test]
fn stateless_sets_and_keys_read_back_equal() {
    use winterleaf::sphincs;

    for set in sphincs::Params::all().filter(sphincs::Params::is_standard) {
        let key = sphincs::VerifyingKey::from_bytes(set, &noise(set.public_key_len(), 0)).unwrap();
        round_trip(&key);
        round_trip(&VerifyingKey::from(key));
    }
    sphincs::Params::all().for_each(|set| round_trip(&set));
    let reduced = "SPX192H15w16".parse().unwrap();
    let reduced = sphincs::SigningKey::generate(reduced, &mut getrandom::SysRng).unwrap();
    round_trip(&reduced.verifying_key());
    assert_refuses_json::<VerifyingKey>(
        format!("SLH-DSA:{:064}", 0),
        "does not name its parameter set",
    );
}

#[cfg(feature = "research")]
#[test]
fn a_research_key_reads_back_but_a_set_that_looks_standard_does_not() {
    let eight_levels = format!("HSS_GIMLI_M32_H2_W4{}", "+H2_W4".repeat(7));
    for name in ["LMS_GIMLI_M32_H3_W4", "XMSS_SIMPLE+PRE-SHA2_4_256", &eight_levels] {
        round_trip(&signer_at(name, 0).verifying_key());
        round_trip(&params(name));
    }
    for name in ["XMSS-SHA2_4_256", "HSS_SHA256_M32_H5_W4+H3_W4"] {
        round_trip(&signer_at(name, 0).verifying_key());
        assert_refuses_json::<Params>(params(name), "no standard has this parameter set");
    }
}

#[test]
fn the_longest_signatures_fit_the_limit() {
    let mut longest = vec![params("XMSSMT-SHA2_60/12_512")];
    longest.push(params(&format!("HSS_SHA256_M32_H25_W1{}", "+H25_W1".repeat(7))));
    if cfg!(feature = "research") {
        longest.push(params("XMSSMT-SHA2_63/63_256_W4"));
    }
    assert!(longest.iter().all(|set| set.signature_len() <= MAX_SIGNATURE_LEN));
    round_trip(&Signature::from(noise(MAX_SIGNATURE_LEN, 0)));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    assert_refuses_json::<Signature>("abc", "the count of hex digits is odd; expected a signature");
    assert_refuses_json::<Signature>("0x12", "not a hex digit");
    assert_refuses_json::<Signature>("é", "not a hex digit");
    assert_refuses_json::<Signature>([1, 2], "invalid type: sequence, expected a signature");
    assert_refuses_json::<KeyId>("abcd", "invalid length 2, expected a key id of 32 bytes");
    assert_refuses_json::<Params>("LMS_SHA256_M32_H10_W5", "did you mean LMS_SHA256_M32_H10_W");
    assert_refuses_json::<Params>(7, "expected the name of a parameter set");

    let key = RFC_8554_KEY;
    for (text, cause) in [
        (key.to_string(), "there is no colon; expected a verifying key"),
        (format!("RSA:{key}"), "unknown parameter set"),
        (format!("{SMALL}:{key}"), "not of the pinned parameter set"),
        (format!("HSS:{key}00"), "61 bytes where its type calls for 60"),
        (format!("HSS:{key}{key}{key}"), "too many hex digits"),
        ("HSS:".to_string(), "too short"),
    ] {
        assert_refuses_json::<VerifyingKey>(text, cause);
    }
    assert_refuses_bytes::<VerifyingKey>(b"", "there is no colon");
    assert_refuses_bytes::<VerifyingKey>(b"\xff:", "the name is not text");
}

#[test]
fn long_input_is_refused_without_a_copy() {
    let long_name = "A".repeat(129);
    assert_refuses_json::<Params>(&long_name, "129 bytes are over the limit of 128");
    assert_refuses_json::<VerifyingKey>(format!("{long_name}:00"), "over the limit of 128");
    assert_refuses_json::<VerifyingKey>("0".repeat(394), "over the limit of 393");
    assert_refuses_bytes::<VerifyingKey>(&[0; 262], "over the limit of 261");
    assert_refuses_bytes::<KeyId>(&[0; 33], "over the limit of 32");
    assert_refuses_bytes::<Signature>(&vec![0; MAX_SIGNATURE_LEN + 1], "over the limit of 524288");

    let json = json!("00".repeat(MAX_SIGNATURE_LEN + 1)).to_string();
    let (used, result) = crate::memory::peak(|| serde_json::from_str::<Signature>(&json));
    assert!(result.unwrap_err().to_string().contains("over the limit of 1048576"));
    assert!(used < 1024, "{used}");

    // RFC 8949 §3: the head of an array that claims 2^62 items.
    let array = [0x9b, 0x40, 0, 0, 0, 0, 0, 0, 0];
    let (used, result) = crate::memory::peak(|| ciborium::from_reader::<Signature, _>(&array[..]));
    assert!(result.unwrap_err().to_string().contains("expected a signature"));
    assert!(used < 1024, "{used}");
}
