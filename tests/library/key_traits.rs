//! Verifying keys in hash tables.

use std::collections::HashSet;
use std::hash::Hash;

use winterleaf::hash::{FromDigest, Sha256};
use winterleaf::tweak::Prefix;
use winterleaf::{Scheme, VerifyingKey, lms, xmss};

use crate::util::{RFC_8554_KEY, SMALL, params, signer_at};

fn distinct<T: Eq + Hash>(keys: impl IntoIterator<Item = T>) -> usize {
    HashSet::<T>::from_iter(keys).len()
}

#[test]
fn a_key_is_found_by_one_that_was_read_from_its_bytes() {
    for name in [SMALL, "LMS_SHAKE_M24_H5_W4", "HSS_SHA256_M24_H5_W4+H5_W2", "XMSSMT-SHA2_20/4_256"]
    {
        let key = signer_at(name, 0).verifying_key();
        let read = VerifyingKey::from_bytes(key.scheme(), &key.to_bytes()).unwrap();
        assert!(HashSet::from([key]).contains(&read), "{name}");
    }
}

#[test]
fn the_same_bytes_are_two_keys_if_they_accept_different_signatures() {
    let bytes = hex::decode(RFC_8554_KEY).unwrap();
    let plain = VerifyingKey::from_bytes(Scheme::Hss, &bytes).unwrap();
    let pinned = VerifyingKey::pinned(params("HSS_SHA256_M32_H5_W8+H5_W8"), &bytes).unwrap();
    assert_eq!(distinct([&plain, &pinned, &plain]), 2);

    let bytes = [&1u32.to_be_bytes()[..], &[7; 64]].concat();
    let read = |scheme| xmss::VerifyingKey::from_bytes(scheme, &bytes).unwrap();
    assert_eq!(distinct([Scheme::Xmss, Scheme::XmssMt, Scheme::Xmss].map(read)), 2);
}

#[test]
fn a_typed_key_hashes_alike_over_any_engine() {
    use std::hash::{BuildHasher, RandomState};

    let bytes = hex::decode(RFC_8554_KEY).unwrap();
    let built_in = Prefix::new(Sha256, 32);
    let built_in = lms::VerifyingKey::from_bytes_with(built_in, Scheme::Hss, &bytes).unwrap();
    let foreign = Prefix::new(FromDigest::<sha2::Sha256>::new().unwrap(), 32);
    let foreign = lms::VerifyingKey::from_bytes_with(foreign, Scheme::Hss, &bytes).unwrap();
    let state = RandomState::new();
    assert_eq!(state.hash_one(built_in), state.hash_one(foreign));
}

#[cfg(feature = "sphincs")]
#[test]
fn stateless_keys_differ_by_set_and_by_bytes() {
    let read = |name: &str, byte| {
        winterleaf::sphincs::VerifyingKey::from_bytes(name.parse().unwrap(), &[byte; 32]).unwrap()
    };
    let small = "SLH-DSA-SHA2-128s";
    let keys = [read(small, 1), read(small, 1), read(small, 2), read("SLH-DSA-SHA2-128f", 1)];
    assert_eq!(distinct(keys), 3);
}
