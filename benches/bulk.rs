//! Many shuffled signatures at once, against the floor of their bottom layer alone; and the prepared
//! verifier against the plain one, when two lower trees alternate.
//!
//! `cargo bench --bench bulk -- [part of a set's name]`

mod common;

use std::time::Instant;

use winterleaf::hash::Counting;
use winterleaf::{
    BulkVerifier, Options, Params, PreparedVerifier, Signature, VerifyingKey, lms, xmss,
};

use crate::common::floor::Floor;
use crate::common::rounds::{Best, fixed_signer};
use crate::common::{duration, message, params, selected};

/// Each set, with how many signatures it gets.
const SETS: [(&str, usize); 5] = [
    ("HSS_SHA256_M32_H10_W4+H10_W4", 100_000),
    ("HSS_SHA256_M32_H15_W4+H5_W4", 100_000),
    ("HSS_SHA256_M32_H10_W8+H10_W8", 16_384),
    ("HSS_SHAKE_M32_H10_W4+H10_W4", 16_384),
    ("XMSSMT-SHA2_20/2_256", 16_384),
];
const PASSES: usize = 5;
/// One thread verifies this many signatures at a time, so the time for each such piece can be told.
const PIECE: usize = 4096;

type Pair = ([u8; 32], Signature);

fn main() {
    println!(
        "| set | signatures | bottom blocks | µs each | floor, ns | ratio | all cores, µs \
         | plain, µs | alternating: plain, µs | prepared, µs |"
    );
    println!("| --- |{}", " ---: |".repeat(9));
    for (name, count) in SETS.into_iter().filter(|(name, _)| selected(name)) {
        let set = params(name);
        let mut signer = fixed_signer(set, Options::new());
        let key = signer.verifying_key();
        let sign = |message: [u8; 32]| (message, signer.sign(&message).expect("signing"));
        let mut pairs = Vec::from_iter((0..count as u64).map(message).map(sign));
        let alternating =
            Vec::from_iter((0..32).flat_map(|i| [i, 1024 + i]).map(|i| pairs[i].clone()));
        shuffle(&mut pairs);

        // The floor is the best of its trials, so it is compared with the best time of each piece.
        let mut floor = f64::NAN;
        let mut one_thread = Best::default();
        let mut all_cores = f64::INFINITY;
        for _ in 0..PASSES {
            floor = floor.min(Floor::measure().map_or(f64::NAN, |floor| floor.of(set)));
            time_bulk(BulkVerifier::new(key.clone()).threads(1), &pairs, &mut one_thread);
            let mut pass = Best::default();
            time_bulk(BulkVerifier::new(key.clone()), &pairs, &mut pass);
            all_cores = all_cores.min(pass.total());
        }

        let blocks = bottom_blocks(set, &key, &pairs[..PIECE]);
        let micros = one_thread.total() / count as f64 / 1e3;
        let ratio = micros * 1e3 / (blocks * floor);
        let all_cores = all_cores / count as f64 / 1e3;
        let plain = |message: &[u8], signature: &[u8]| key.verify(message, signature);
        let shuffled_plain = best_micros(&pairs[..256], || plain);
        let alternating_plain = best_micros(&alternating, || plain);
        let alternating_prepared = best_micros(&alternating, || {
            let mut verifier = PreparedVerifier::new(key.clone());
            // The time includes that of preparing, and of the first signature of each tree.
            move |message, signature| {
                verifier.prepare()?;
                verifier.verify(message, signature)
            }
        });
        println!(
            "| {set} | {count} | {blocks:.0} | {micros:.2} | {floor:.1} | {ratio:.2} | {all_cores:.2} \
             | {shuffled_plain:.1} | {alternating_plain:.1} | {alternating_prepared:.1} |"
        );
    }
}

/// The same order every time: Fisher and Yates's shuffle, over a linear congruential generator.
fn shuffle(pairs: &mut [Pair]) {
    let mut state = 8554u64;
    for last in (1..pairs.len()).rev() {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        pairs.swap(last, (state >> 33) as usize % (last + 1));
    }
}

/// Verifies all of `pairs` in one call, and adds the time of each piece to `best`.
fn time_bulk(verifier: BulkVerifier, pairs: &[Pair], best: &mut Best) {
    let mut start = Instant::now();
    let mut verdicts =
        verifier.verify(pairs.iter().map(|(message, signature)| (message, signature)));
    for (number, piece) in pairs.chunks(PIECE).enumerate() {
        let valid = verdicts.by_ref().take(piece.len()).filter(Result::is_ok).count();
        assert_eq!(valid, piece.len());
        let end = Instant::now();
        best.add_piece(number, end - start);
        start = end;
    }
}

/// The mean time for one of `pairs`, in the best of many rounds. Each round has a new verifier.
fn best_micros<V: FnMut(&[u8], &[u8]) -> winterleaf::Result<()>>(
    pairs: &[Pair],
    new_verifier: impl Fn() -> V,
) -> f64 {
    let mut best = Best::default();
    for _ in 0..20 {
        let mut verify = new_verifier();
        best.add_round(pairs.iter().map(|(message, signature)| {
            duration(|| verify(message, signature.as_ref()).expect("a valid signature"))
        }));
    }
    best.total() / pairs.len() as f64 / 1e3
}

/// The mean compressions or permutations in the bottom layer of one of `pairs`. Those are all that a
/// verifier hashes when it sees them for the second time.
fn bottom_blocks(set: Params, key: &VerifyingKey, pairs: &[Pair]) -> f64 {
    let hash = Counting::new(set.suite().function);
    macro_rules! count {
        ($scheme:ident, $set:expr) => {{
            let key = $scheme::VerifyingKey::pinned($set.tweak_over(&hash), $set, &key.to_bytes());
            let verifier = BulkVerifier::new(key.expect("the key of this set")).threads(1);
            let verify_all = || {
                let pairs = pairs.iter().map(|(message, signature)| (message, signature));
                assert!(verifier.verify(pairs).all(|verdict| verdict.is_ok()));
                hash.take_all().blocks
            };
            verify_all();
            verify_all()
        }};
    }
    let blocks = match set {
        Params::Lms(set) => count!(lms, set),
        Params::Xmss(set) => count!(xmss, set),
        _ => unreachable!("no other family is benchmarked"),
    };
    blocks as f64 / pairs.len() as f64
}
