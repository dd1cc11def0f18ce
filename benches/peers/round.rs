//! One timed round, for the Rust drivers. The C, C++ and Go drivers do the same steps.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// The signatures in a tree of height 10.
pub const LEAVES: u64 = 1024;

/// The signatures that a round makes.
#[derive(Clone, Copy)]
pub struct Plan {
    /// Whether key generation ends with one more signature, which counts as a part of it.
    pub keygen_signs: bool,
    /// The signatures that the means of signing and verifying are taken over.
    pub count: u64,
}

/// All of a key that has one tree.
pub const WHOLE_KEY: Plan = Plan { keygen_signs: false, count: LEAVES };

/// Two lower trees' worth of a key that has two levels.
///
/// Some signers build the first lower tree with the key, and others in the first signature, so key
/// generation includes that signature. The rest then pay for exactly two more lower trees, whether
/// a signer builds them leaf by leaf, on leaving the last one, or on entering the next.
pub const LOWER_TREES: Plan = Plan { keygen_signs: true, count: 2 * LEAVES };

/// A round of a stateless set.
pub const STATELESS: Plan = Plan { keygen_signs: false, count: 3 };

/// With fewer signatures than this, they are verified again, so that cold caches count for little.
const MIN_VERIFICATIONS: usize = 64;

/// Makes a key, signs messages and verifies them. Prints `OPERATION COUNT MEAN_NS` for each.
pub fn round<Secret, Public, Signature: Clone>(
    plan: Plan,
    keygen: impl FnOnce() -> (Secret, Public),
    mut sign: impl FnMut(&mut Secret, &[u8]) -> Signature,
    verify: impl Fn(&Public, &[u8], &Signature) -> bool,
) {
    let start = Instant::now();
    let (mut secret, public) = black_box(keygen());
    if plan.keygen_signs {
        black_box(sign(&mut secret, &[0xff; 32]));
    }
    println!("keygen 1 {}", start.elapsed().as_nanos());

    let count = plan.count;
    let mut signed = Vec::new();
    let mut signing = Duration::ZERO;
    for number in 0..count {
        let mut message = [0; 32];
        message[..8].copy_from_slice(&number.to_be_bytes());
        let start = Instant::now();
        let signature = black_box(sign(&mut secret, &message));
        signing += start.elapsed();
        // Keeping a copy leaves the page faults of a growing heap out of the timing.
        signed.push((message, signature.clone()));
    }
    println!("sign {count} {}", signing.as_nanos() / u128::from(count));

    let verifications = signed.len().max(MIN_VERIFICATIONS);
    let start = Instant::now();
    for (message, signature) in signed.iter().cycle().take(verifications) {
        assert!(verify(&public, message, black_box(signature)), "a signature did not verify");
    }
    println!("verify {count} {}", start.elapsed().as_nanos() / verifications as u128);
}
