//! Many signatures at once get exactly the verdicts of the plain verifier.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use proptest::prelude::*;
use winterleaf::generic::BulkKey;
use winterleaf::hash::{Batch, Counting, Hash, HashFunction, Purpose};
use winterleaf::{
    Audit, BulkVerifier, Error, HashError, Options, Params, Scheme, Signature, Signer,
    VerifyingKey, hazmat, lms, xmss,
};

use crate::memory::peak;
use crate::probe::{Fault, Probe};
use crate::util::*;

/// A message, and what should be its signature.
type Pair = (Vec<u8>, Vec<u8>);

struct Family {
    set: Params,
    key: VerifyingKey,
    own: Vec<Pair>,
    /// The same messages, at the same indices of another key.
    foreign: Vec<Pair>,
}

impl Family {
    fn new(name: &str, first: u64, count: u64) -> Self {
        let set = params(name);
        let [mut own, mut foreign] = [0, 1].map(|seed| {
            let options = Options::new().look_ahead(false);
            hazmat::signer_from_seed(set, &seed_for(set, seed), first, options).unwrap()
        });
        let key = own.verifying_key();
        Self { set, key, own: sign(&mut own, count), foreign: sign(&mut foreign, count) }
    }

    #[cfg(feature = "sphincs")]
    fn stateless(name: &str) -> Self {
        use winterleaf::sphincs::{Randomness, SigningKey};

        let [own, foreign] = [0, 1].map(|seed| {
            let seed = seed_for(params(name), seed);
            hazmat::sphincs::keygen_internal(name.parse().unwrap(), &seed).unwrap()
        });
        let sign = |key: &SigningKey| {
            pairs(2, |message| key.sign(message, b"", Randomness::Deterministic).unwrap())
        };
        let key = own.verifying_key().into();
        Self { set: params(name), key, own: sign(&own), foreign: sign(&foreign) }
    }
}

fn sign(signer: &mut Signer, count: u64) -> Vec<Pair> {
    pairs(count, |message| signer.sign(message).unwrap())
}

/// Most messages are as long as some others, and so share a batch. The longest do not fit into one.
fn pairs(count: u64, mut sign: impl FnMut(&[u8]) -> Signature) -> Vec<Pair> {
    const LENGTHS: [usize; 8] = [32, 32, 0, 32, 1, 200, 32, 17_000];
    let messages = (0..count).map(|i| noise(LENGTHS[i as usize % LENGTHS.len()], i));
    messages.map(|message| (message.clone(), sign(&message).into())).collect()
}

/// These two have signatures of three bottom trees, under two trees of the level above.
static HSS: LazyLock<Family> =
    LazyLock::new(|| Family::new("HSS_SHA256_M24_H5_W2+H5_W2+H5_W2", 985, 44));
static XMSS_MT: LazyLock<Family> = LazyLock::new(|| Family::new("XMSSMT-SHA2_20/4_192", 985, 44));

static OTHERS: LazyLock<Vec<Family>> = LazyLock::new(|| {
    // One seed under two bottom levels gives one public key, whose signatures have two shapes.
    let mut two_shapes = Family::new("HSS_SHAKE_M32_H5_W4+H5_W2", 28, 8);
    two_shapes.own.extend(sign(&mut signer_at("HSS_SHAKE_M32_H5_W4+H5_W4", 28), 8));
    vec![
        two_shapes,
        Family::new("LMS_SHA256_M32_H5_W1", 0, 16),
        Family::new("LMS_SHAKE_M24_H5_W8", 20, 8),
        Family::new("HSS_SHA256_M32_H5_W4", 0, 16),
        Family::new("XMSS-SHA2_10_256", 508, 8),
        Family::new("XMSSMT-SHA2_20/4_512", 28, 8),
        Family::new("XMSSMT-SHAKE_20/4_256", 28, 8),
        Family::new("XMSSMT-SHAKE256_20/4_192", 28, 8),
        #[cfg(feature = "research")]
        Family::new("XMSSMT_SIMPLE-SHA2_6/3_256_W4", 10, 12),
        #[cfg(feature = "research")]
        Family::new("XMSSMT-GIMLI_4/2_256", 2, 8),
        #[cfg(feature = "sphincs")]
        Family::stateless("SLH-DSA-SHA2-128f"),
    ]
});

fn families() -> impl Iterator<Item = &'static Family> {
    [&*HSS, &*XMSS_MT].into_iter().chain(OTHERS.iter())
}

/// Evaluates `$body` with `$key` the key of `$family` over `$hash`.
macro_rules! with_key_over {
    ($family:expr, $hash:expr, $key:ident => $body:expr) => {{
        let bytes = $family.key.to_bytes();
        match $family.set {
            Params::Lms(set) => {
                let $key = lms::VerifyingKey::pinned(set.tweak_over($hash), set, &bytes).unwrap();
                $body
            }
            Params::Xmss(set) => {
                let $key = xmss::VerifyingKey::pinned(set.tweak_over($hash), set, &bytes).unwrap();
                $body
            }
            _ => unreachable!(),
        }
    }};
}

fn borrowed(pairs: &[Pair]) -> impl Iterator<Item = (&Vec<u8>, &Vec<u8>)> + Clone {
    pairs.iter().map(|(message, signature)| (message, signature))
}

/// Returns which of `pairs` are valid. The two verifiers must agree, even on the cause of a refusal.
#[track_caller]
fn agree(verifier: &BulkVerifier<impl BulkKey>, family: &Family, pairs: &[Pair]) -> Vec<bool> {
    let verdicts = Vec::from_iter(verifier.verify(borrowed(pairs)));
    assert_eq!(verdicts.len(), pairs.len());
    for (i, (message, signature)) in pairs.iter().enumerate() {
        let plain = family.key.verify(message, signature);
        assert_eq!(format!("{:?}", verdicts[i]), format!("{plain:?}"), "{}: {i}", family.set);
    }
    verdicts.iter().map(Result::is_ok).collect()
}

/// `head` up to `cut`, and `tail` from there on.
fn splice(head: &[u8], tail: &[u8], cut: usize) -> Vec<u8> {
    [&head[..cut.min(head.len())], &tail[cut.min(tail.len())..]].concat()
}

/// One of the family's pairs. It is left as it is if `damage` is over 8.
fn damaged(family: &Family, which: usize, damage: u8, place: usize) -> Pair {
    let (mut message, mut signature) = family.own[which % family.own.len()].clone();
    let (_, foreign) = &family.foreign[which % family.foreign.len()];
    let (_, neighbour) = &family.own[(place >> 20) % family.own.len()];
    let at = place % signature.len();
    match damage {
        0 => signature[at] ^= 1 << (which % 8),
        1 => signature[at % 16] ^= 1 << (which % 8),
        2 => signature.truncate(at),
        3 => signature.push(0),
        4 => message.push(0),
        5 => signature = foreign.clone(),
        6 => signature = splice(foreign, &signature, at),
        7 => signature = splice(&signature, foreign, at),
        8 => signature = splice(&signature, neighbour, at),
        _ => {}
    }
    (message, signature)
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn any_order_and_any_damage_give_the_plain_verdicts(
        choices in prop::collection::vec((any::<usize>(), 0..18u8, any::<usize>()), 0..150),
        first_call in any::<usize>(),
        threads in 1..4usize,
    ) {
        for family in families() {
            // Each stateless signature is verified alone and slowly, so a few are enough.
            let choices = choices.iter().take(if family.set.is_stateless() { 12 } else { usize::MAX });
            let pairs = choices.map(|&(which, damage, place)| damaged(family, which, damage, place));
            let pairs = Vec::from_iter(pairs);

            // The second call finds the trees that the first has left in the verifier.
            let verifier = BulkVerifier::new(family.key.clone()).threads(threads);
            let (first, second) = pairs.split_at(first_call % (pairs.len() + 1));
            let valid = [agree(&verifier, family, first), agree(&verifier, family, second)].concat();
            for (pair, is_valid) in pairs.iter().zip(valid) {
                prop_assert_eq!(is_valid, family.own.contains(pair));
            }
        }
    }
}

/// The first byte of every field of a signature, and for LMS some more.
fn field_starts(family: &Family) -> Vec<usize> {
    let len = family.set.signature_len();
    let n = family.set.suite().n;
    if family.key.scheme() == Scheme::Hss {
        return (0..len).step_by(4).collect();
    }
    let index_len = len % n;
    (0..index_len).chain((index_len..len).step_by(n)).collect()
}

#[test]
fn every_field_counts_whether_or_not_its_trees_are_known() {
    for family in [&*HSS, &*XMSS_MT] {
        let (message, signature) = &family.own[40];
        let (_, foreign) = &family.foreign[40];
        let (_, of_other_tree) = &family.own[8];
        let mut forgeries = Vec::new();
        for at in field_starts(family) {
            let mut flipped = signature.clone();
            flipped[at] ^= 1;
            forgeries.push(flipped);
            // Some of these cuts put a sound bottom layer under the sound upper layers of another tree.
            for other in [foreign, of_other_tree] {
                forgeries.extend([splice(signature, other, at), splice(other, signature, at)]);
            }
        }
        forgeries.retain(|forgery| forgery != signature);
        let forgeries = Vec::from_iter(forgeries.into_iter().map(|it| (message.clone(), it)));

        let verifier = BulkVerifier::new(family.key.clone());
        for _ in ["before any tree is known", "once all are"] {
            assert!(!agree(&verifier, family, &forgeries).contains(&true));
            assert!(!agree(&verifier, family, &family.own).contains(&false));
        }
    }
}

#[test]
fn each_upper_layer_is_checked_once() {
    for (family, upper_layers) in [(&*HSS, 3 + 2), (&*XMSS_MT, 3 + 2 + 1)] {
        let hash = Counting::new(HashFunction::Sha256);
        let shuffled = Vec::from_iter((0..44).map(|i| family.own[i * 7 % 44].clone()));
        with_key_over!(family, &hash, key => {
            let verifier = BulkVerifier::new(key).threads(1);
            for layers in [44 + upper_layers, 44] {
                assert!(!agree(&verifier, family, &shuffled).contains(&false));
                // Every path has five nodes.
                assert_eq!(hash.take(Purpose::Tree).calls, 5 * layers, "{}", family.set);
            }
        });
    }
}

/// SHA-256, which counts the calls that give it work, and the messages in them.
#[derive(Default)]
struct LaneCounter {
    calls: AtomicUsize,
    messages: AtomicUsize,
}

impl LaneCounter {
    fn count(&self, messages: usize) {
        self.calls.fetch_add(1, Relaxed);
        self.messages.fetch_add(messages, Relaxed);
    }
}

impl Hash for LaneCounter {
    type State = <HashFunction as Hash>::State;
    const BATCHED: bool = true;

    fn function(&self) -> HashFunction {
        HashFunction::Sha256
    }

    fn start(&self) -> Result<Self::State, HashError> {
        self.function().start()
    }

    fn update(&self, state: &mut Self::State, bytes: &[u8]) -> Result<(), HashError> {
        self.function().update(state, bytes)
    }

    fn finish(&self, state: &mut Self::State, digest: &mut [u8]) -> Result<(), HashError> {
        self.count(1);
        self.function().finish(state, digest)
    }

    fn lanes(&self) -> usize {
        32
    }

    fn batch(&self, start: Option<&Self::State>, batch: Batch<'_>) -> Result<(), HashError> {
        self.count(batch.rows());
        self.function().batch(start, batch)
    }
}

#[test]
fn lanes_are_filled_across_signatures() {
    let family = Family::new("LMS_SHA256_M32_H5_W4", 0, 2);
    let hash = LaneCounter::default();
    with_key_over!(family, &hash, key => {
        let pairs = borrowed(&family.own).cycle().take(128);
        assert!(BulkVerifier::new(key).verify(pairs).all(|verdict| verdict.is_ok()));
    });
    // The plain verifier fills about half of the 32.
    let lanes = hash.messages.load(Relaxed) / hash.calls.load(Relaxed);
    assert!(lanes >= 30, "{lanes}");
}

#[test]
fn a_failing_hash_refuses_and_leaves_nothing_behind() {
    fn check<const BATCHED: bool>(family: &Family) {
        let mut pairs = [0, 1, 40].map(|i| family.own[i].clone()).to_vec();
        pairs.extend([family.foreign[0].clone(), damaged(family, 1, 4, 0)]);
        let expected = [true, true, true, false, false];

        let sound = Probe::<BATCHED>::new(HashFunction::Sha256, None);
        with_key_over!(family, &sound, key => {
            assert_eq!(agree(&BulkVerifier::new(key), family, &pairs), expected);
        });
        let calls = sound.calls.load(Relaxed);
        let spread = (0..calls).step_by(calls as usize / 60);
        for call in spread.chain(0..20).chain(calls - 20..calls) {
            let probe = Probe::<BATCHED>::new(HashFunction::Sha256, Some(Fault::Fail(call)));
            with_key_over!(family, &probe, key => {
                let verifier = BulkVerifier::new(key);
                let mut failures = 0;
                for (verdict, is_valid) in verifier.verify(borrowed(&pairs)).zip(expected) {
                    if matches!(verdict, Err(Error::Hash(HashError(7)))) {
                        failures += 1;
                    } else {
                        assert_eq!(verdict.is_ok(), is_valid, "call {call}");
                    }
                }
                assert!(failures > 0, "call {call}");
                assert_eq!(agree(&verifier, family, &pairs), expected, "after call {call}");
            });
        }
    }
    for family in [&*HSS, &*XMSS_MT] {
        check::<false>(family);
        check::<true>(family);
    }
}

#[test]
fn an_endless_supply_is_taken_a_window_at_a_time() {
    // These signatures have the most chains, and so need the most room to work in.
    let family = Family::new("LMS_SHA256_M32_H5_W1", 0, 2);
    let pairs = [&family.own[..], &family.foreign[..1]].concat();
    let verifier = BulkVerifier::new(family.key).threads(1);
    let (most, ()) = peak(|| {
        let verdicts = verifier.verify(borrowed(&pairs).cycle());
        for (i, verdict) in verdicts.take(2 * 4096).enumerate() {
            assert_eq!(verdict.is_ok(), i % 3 < 2, "{i}");
        }
    });
    assert!(most < 3 << 20, "{most}");

    // Long messages end a window sooner.
    let mut taken = 0;
    let message = vec![0; 1 << 20];
    let endless = std::iter::repeat((&message, b"no signature")).inspect(|_| taken += 1);
    assert!(verifier.verify(endless).next().unwrap().is_err());
    assert_eq!(taken, 32);
}

#[test]
fn an_audit_of_many_finds_what_one_of_each_in_turn_does() {
    let reuses = |audit: &Audit<usize>| format!("{:?}", Vec::from_iter(audit.reused()));

    // The first of these signs again with two bottom keys. The second signs other children with
    // the middle level, and the third with the top one.
    let mut pairs = HSS.own.clone();
    pairs.extend(sign(&mut signer_at("HSS_SHA256_M24_H5_W2+H5_W2+H5_W2", 990), 2));
    pairs.extend(sign(&mut signer_at("HSS_SHA256_M24_H5_W2+H5_W2+H5_W4", 1000), 2));
    pairs.extend(sign(&mut signer_at("HSS_SHA256_M24_H5_W2+H5_W4+H5_W2", 1024), 2));
    pairs.push(HSS.foreign[0].clone());

    let mut in_turn = Audit::new();
    let mut expected = Vec::new();
    for (label, (message, signature)) in pairs.iter().enumerate() {
        let mut verification = HSS.key.start(signature).unwrap();
        verification.update(message);
        expected.push(in_turn.record(verification, label).is_ok());
    }
    let levels = Vec::from_iter(in_turn.reused().map(|reuse| reuse.level));
    assert!([0, 1, 2].iter().all(|level| levels.contains(level)), "{levels:?}");

    // Upper layers must be recorded even if an earlier call has checked them.
    for checked_before in [0, pairs.len()] {
        let verifier = BulkVerifier::new(HSS.key.clone());
        agree(&verifier, &HSS, &pairs[..checked_before]);
        let mut audit = Audit::new();
        let items = borrowed(&pairs).zip(0..);
        let items = items.map(|((message, signature), label)| (message, signature, label));
        let verdicts = audit.record_many(&verifier, items);
        assert_eq!(Vec::from_iter(verdicts.iter().map(Result::is_ok)), expected);
        assert_eq!(reuses(&audit), reuses(&in_turn));
    }
}
