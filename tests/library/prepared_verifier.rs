//! The prepared verifier accepts exactly what the plain one accepts.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;

use proptest::prelude::*;
use winterleaf::hash::HashFunction::Sha256;
use winterleaf::hash::{Counting, Purpose};
use winterleaf::tweak::{Masked, Prefix};
use winterleaf::{Options, PreparedVerifier, Scheme, VerifyingKey, lms, xmss};

use crate::memory::peak;
use crate::probe::Probe;
use crate::util::*;

/// A key, and signatures on both sides of a rollover of two levels, where the key has those.
pub struct Stream(pub VerifyingKey, u64, pub Vec<Vec<u8>>);

pub fn stream(name: &str, first: u64, count: u8) -> Stream {
    let mut signer = signer_with(name, first, Options::new().look_ahead(false));
    let signatures = (0..count).map(|i| signer.sign(&[i]).unwrap().into()).collect();
    Stream(signer.verifying_key(), first, signatures)
}

static STREAMS: LazyLock<[Stream; 5]> = LazyLock::new(|| {
    [
        stream("LMS_SHA256_M24_H10_W2", 490, 44),
        stream("HSS_SHA256_M24_H5_W2+H5_W2+H5_W2", 985, 44),
        stream("XMSS-SHA2_10_256", 490, 44),
        stream("XMSSMT-SHA2_20/4_192", 985, 44),
        stream("XMSSMT-SHAKE_20/4_256", 985, 44),
    ]
});

/// Returns whether both verifiers accept. They must agree, even on the cause of a refusal.
fn agree(
    verifier: &mut PreparedVerifier,
    key: &VerifyingKey,
    message: &[u8],
    signature: &[u8],
) -> bool {
    let prepared = verifier.verify(message, signature);
    let plain = key.verify(message, signature);
    assert_eq!(format!("{prepared:?}"), format!("{plain:?}"));
    plain.is_ok()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_order_and_any_damage_give_the_plain_result(
        which in 0..5usize,
        steps in prop::collection::vec((-3..4isize, any::<bool>(), 0..5u8, any::<usize>()), 1..30),
    ) {
        let Stream(key, first, signatures) = &STREAMS[which];
        let mut verifier = PreparedVerifier::new(key.clone());
        let mut at = 36usize;
        for (step, prepare, damage, place) in steps {
            at = at.wrapping_add_signed(step * step * step + 44) % 44;
            if prepare {
                verifier.expect_index(first + at as u64 + (place % 4 / 3) as u64);
                verifier.prepare().unwrap();
            }
            let mut signature = signatures[at].clone();
            let other = &signatures[place % 44];
            let place = place / 44 % signature.len();
            match damage {
                0 => signature[place] ^= 1 << (place % 8),
                1 => signature[place..].copy_from_slice(&other[place..]),
                2 => signature[..place].copy_from_slice(&other[..place]),
                _ => {}
            }
            let accepted = agree(&mut verifier, key, &[at as u8], &signature);
            prop_assert_eq!(accepted, signature == signatures[at]);
        }
    }
}

#[test]
fn every_part_is_checked_after_its_neighbours_were_accepted() {
    for Stream(key, first, signatures) in &STREAMS[..4] {
        // One signature is from the middle of a tree, and the other is the first of a new tree.
        for at in [5, 39] {
            let mut verifier = PreparedVerifier::new(key.clone());
            let mut signature = signatures[at].clone();
            // A byte of every node, and every byte of the header. LMS has 4-byte fields further on.
            let step = if key.scheme() == Scheme::Hss { 4 } else { 24 };
            for place in (0..signature.len()).filter(|place| *place < 12 || place % step == 3) {
                let neighbour = [at - 1, at + 1, at][place / step % 3];
                verifier.verify(&[neighbour as u8], &signatures[neighbour]).unwrap();
                verifier.expect_index(first + at as u64);
                verifier.prepare().unwrap();
                signature[place] ^= 1;
                // It is verified twice, in case the first refusal left something behind in the
                // verifier.
                for _ in 0..2 {
                    assert!(verifier.verify(&[at as u8], &signature).is_err(), "byte {place}");
                }
                signature[place] ^= 1;
            }
            assert!(verifier.verify(b"another message", &signature).is_err());
        }
    }
}

#[test]
fn two_children_of_one_upper_index_do_not_mix() {
    // One seed under two bottom levels: the same top key, which signs two children at index 0.
    let [a, b] =
        ["H5_W2", "H5_W4"].map(|bottom| stream(&format!("HSS_SHA256_M24_H5_W2+{bottom}"), 0, 2));
    assert_eq!(a.0, b.0);
    let signed = 4 + params("LMS_SHA256_M24_H5_W2").signature_len();
    let mut verifier = PreparedVerifier::new(a.0.clone());
    for (known, other) in [(&a, &b), (&b, &a), (&a, &a), (&a, &b)] {
        // Cut before the child's public key, after its types, and after all of it.
        for cut in [signed, signed + 8, signed + 48] {
            assert!(agree(&mut verifier, &a.0, &[0], &known.2[0]));
            for (head, tail) in [(known, other), (other, known)] {
                let spliced = [&head.2[1][..cut], &tail.2[1][cut..]].concat();
                assert_eq!(agree(&mut verifier, &a.0, &[1], &spliced), spliced == tail.2[1]);
            }
            assert!(agree(&mut verifier, &a.0, &[1], &other.2[1]));
        }
    }
}

#[test]
fn every_hash_verifies_prepared() {
    for family in ["SHA2_20/4_512", "SHAKE_20/4_512", "SHAKE256_20/4_256", "SHAKE256_20/4_192"] {
        let Stream(key, _, signatures) = stream(&format!("XMSSMT-{family}"), 0, 3);
        let mut verifier = PreparedVerifier::new(key);
        for (signature, i) in signatures.iter().zip(0..) {
            verifier.prepare().unwrap();
            verifier.verify(&[i], signature).unwrap();
        }
    }
}

#[test]
fn in_a_stream_only_the_chains_and_the_l_tree_are_hashed() {
    fn check<const B: bool>() {
        let Stream(key, first, signatures) = &STREAMS[3];
        let probe = Probe::<B>::new(Sha256, None);
        let key = xmss::VerifyingKey::from_bytes_with(
            Masked::new(&probe, 24),
            Scheme::XmssMt,
            &key.to_bytes(),
        );
        let mut verifier = xmss::PreparedVerifier::new(key.unwrap());
        for (signature, i) in signatures.iter().zip(0..) {
            verifier.prepare().unwrap();
            probe.digests.store(0, Relaxed);
            verifier.verify(&[i], signature).unwrap();
            // A layer that is not prepared takes at least three digests for each of some 300 steps.
            let in_stream = i > 0 && !(first + u64::from(i)).is_multiple_of(32);
            assert_eq!(probe.digests.load(Relaxed) < 51 * 15, in_stream, "signature {i}");
        }
    }
    check::<true>();
    check::<false>();
}

#[test]
fn memory_is_bounded() {
    let Stream(key, _, signatures) = &STREAMS[4];
    let (most, ()) = peak(|| {
        let mut verifier = PreparedVerifier::new(key.clone());
        for i in (0..440).map(|i| i * 7 % 44) {
            verifier.prepare().unwrap();
            verifier.verify(&[i as u8], &signatures[i]).unwrap();
        }
    });
    // The signatures are of three bottom trees.
    assert!(most < 71_000 + 3 * (signatures[0].len() + 2048), "{most}");
}

/// Signatures of `trees` bottom trees in turn, eight of each. The message of each is empty.
fn alternating(name: &str, trees: u64) -> (VerifyingKey, Vec<Vec<u8>>) {
    let signer = |tree| signer_with(name, 32 * tree, Options::new().look_ahead(false));
    let mut signers = Vec::from_iter((0..trees).map(signer));
    let mut signatures = Vec::new();
    for _ in 0..8 {
        signatures.extend(signers.iter_mut().map(|signer| signer.sign(&[]).unwrap().into()));
    }
    (signers[0].verifying_key(), signatures)
}

#[test]
fn four_trees_can_alternate_without_an_upper_layer_being_checked_again() {
    let (key, signatures) = alternating("HSS_SHA256_M24_H5_W2+H5_W2", 4);
    let hash = Counting::new(Sha256);
    let tweak = Prefix::new(&hash, 24);
    let key = lms::VerifyingKey::from_bytes_with(tweak, Scheme::Hss, &key.to_bytes()).unwrap();
    let mut verifier = lms::PreparedVerifier::new(key);
    for (i, signature) in signatures.iter().enumerate() {
        verifier.verify(&[], signature).unwrap();
        // An upper layer starts with the digest of its child's key.
        let layers = hash.take(Purpose::Message).calls;
        assert_eq!(layers, if i < 4 { 2 } else { 1 }, "signature {i}");
    }
}

#[test]
fn more_trees_than_are_remembered_give_the_plain_result() {
    for name in ["HSS_SHA256_M24_H5_W2+H5_W2", "XMSSMT-SHA2_20/4_192"] {
        let (key, signatures) = alternating(name, 6);
        let mut verifier = PreparedVerifier::new(key.clone());
        for choice in noise(4 * 200, 0).chunks(4) {
            let signature = &signatures[usize::from(choice[0]) % signatures.len()];
            let other = &signatures[usize::from(choice[1]) % signatures.len()];
            let cut = usize::from(u16::from_be_bytes([choice[2], choice[3]])) % signature.len();
            let spliced = [&signature[..cut], &other[cut..]].concat();
            assert_eq!(agree(&mut verifier, &key, &[], &spliced), signatures.contains(&spliced));
            assert!(agree(&mut verifier, &key, &[], signature));
        }
    }
}
