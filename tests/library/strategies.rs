//! Traversal strategies and look-ahead: the same signatures, for bounded work.

use std::fs;
use std::sync::atomic::Ordering::Relaxed;

use winterleaf::hash::HashFunction::Sha256;
use winterleaf::{EarlyAuth, Error, Options, ParamsError, Signer, Strategy, hazmat};

use crate::ledgers::Scripted;
use crate::probe::Probe;
use crate::util::*;

#[test]
fn every_strategy_gives_the_same_signatures() {
    for (name, first, count) in [
        ("LMS_SHA256_M24_H10_W2", 0, 1024),
        ("HSS_SHAKE_M24_H5_W2+H5_W1+H5_W2", 950, 150),
        ("XMSS-SHA2_10_192", 480, 70),
        ("XMSSMT-SHA2_20/4_256", 32 * 32 * 32 - 40, 80),
    ] {
        let mut plain = signer_with(name, first, Options::new().look_ahead(false));
        let expected = Vec::from_iter((0..count).map(|_| plain.sign(b"same").unwrap()));
        let more = [Strategy::Bds { k: 5 }, Strategy::BalancedBds { k: 1 }];
        for strategy in STRATEGIES.into_iter().chain(more) {
            let early = if more.contains(&strategy) { EarlyAuth::Path } else { EarlyAuth::Chains };
            let options = Options::new().strategy(strategy).early_auth(early).keep_ready(3);
            let mut signer = signer_with(name, first, options);
            for (i, expected) in expected.iter().enumerate() {
                if i % 7 == 1 {
                    signer.prepare().unwrap();
                }
                assert!(signer.sign(b"same").unwrap() == *expected, "{name}, {strategy:?}, {i}");
            }
        }
    }
}

#[test]
fn a_k_that_does_not_fit_is_refused() {
    let set = params("HSS_SHA256_M32_H10_W4+H5_W4");
    for k in [0, 6, u32::MAX] {
        let options = Options::new().strategy(Strategy::BalancedBds { k });
        let error = hazmat::signer_from_seed(set, &[0; 48], 0, options).unwrap_err();
        assert!(error.to_string().contains("from 1 to 5"), "{error}");
        assert!(matches!(error, Error::Params(ParamsError::Bds { height: 5, .. })));
    }
    let options = Options::new().strategy(Strategy::Bds { k: 25 });
    let result = Signer::ephemeral_with(params("LMS_SHA256_M32_H25_W8"), options);
    assert!(matches!(result, Err(Error::Params(ParamsError::MemoryBudget { .. }))));
}

/// The digests in one leaf of `*_M24_*_W2`: 101 chains of a secret and 3 steps, the key, the leaf.
const LEAF: u64 = 101 * 4 + 2;

/// The digests of each signature in `range`.
fn work(name: &str, options: Options, range: std::ops::Range<u64>) -> Vec<u64> {
    let probe = Probe::<true>::new(Sha256, None);
    let each = with_probed_key!(name, &probe, options, range.clone(), key => {
        Vec::from_iter(range.clone().map(|_| {
            probe.digests.store(0, Relaxed);
            key.sign(b"message").unwrap();
            probe.digests.load(Relaxed)
        }))
    });
    each.unwrap()
}

#[test]
fn no_signature_exceeds_its_bound() {
    // A signature and the leaf that BDS recovers from the one before walk at most one key each.
    for (strategy, budget, leaves) in [
        (Strategy::Stored, 1 << 20, 1),
        (Strategy::Stored, 5000, 2),
        (Strategy::Bds { k: 2 }, 5000, 2 + 4),
        (Strategy::BalancedBds { k: 2 }, 5000, 2 + 3),
    ] {
        let options = Options::new().strategy(strategy).memory_budget(budget);
        let most = work("LMS_SHA256_M24_H10_W2", options, 0..1024).into_iter().max().unwrap();
        assert!(most <= leaves * LEAF, "{strategy:?}: {most}");
    }
}

#[test]
fn a_start_within_a_subtree_spreads_the_missed_leaves() {
    // Subtrees have 16 leaves, and 8 signatures are left in this one.
    let each = work("LMS_SHA256_M24_H10_W2", Options::new().memory_budget(5000), 8..40);
    assert!(each.iter().all(|&digests| digests <= 3 * LEAF), "{each:?}");
}

#[test]
fn a_rollover_leaves_the_saving_for_later() {
    let (_scratch, dir) = new_key("HSS_SHA256_M24_H5_W2+H5_W2");
    let mut signer = Signer::open(&dir).unwrap();
    let saved = || fs::read(dir.join("cache/level-1")).unwrap();
    let first = saved();
    (0..33).for_each(|index| assert_eq!(next_index(&mut signer), index));
    assert!(saved() == first);
    drop(signer);
    assert!(saved() != first);
}

#[test]
fn left_leaves_come_from_signatures_so_that_only_table_2_is_computed() {
    let name = "LMS_SHA256_M24_H10_W2";
    let signing: u64 = work(name, Options::new(), 0..1024).iter().sum();
    for (strategy, leaves) in [(STRATEGIES[1], 3586), (STRATEGIES[2], 1921)] {
        let total: u64 = work(name, Options::new().strategy(strategy), 0..1024).iter().sum();
        // What is left is the rest of the chains of 511 left leaves, and parents.
        let rest = total - signing - leaves * LEAF;
        assert!((511 * LEAF / 4..511 * LEAF * 2 / 3).contains(&rest), "{strategy:?}: {rest}");
    }
}

#[test]
fn no_signature_pays_for_a_rollover() {
    let name = "HSS_SHA256_M24_H5_W2+H5_W2+H5_W2";
    for (strategy, path) in STRATEGIES.into_iter().zip([0, 1 + 2, 1 + 1]) {
        let each = work(name, Options::new().strategy(strategy), 0..1100);
        for (index, digests) in each.into_iter().enumerate().skip(1) {
            let rolled = u64::from(index % 32 == 0) + u64::from(index % 1024 == 0);
            // Its own key and path, two leaves of two next trees, and a key and a path for each
            // level that rolls over. The slack is for parents and seeds.
            let second_turn = if index % 32 == 1 { 2 } else { 0 };
            let bound = (1 + path + 2 + second_turn + rolled * (1 + path)) * LEAF + 80;
            assert!(digests <= bound, "{strategy:?}, index {index}: {digests} of {bound}");
        }
    }
    let without = work(name, Options::new().look_ahead(false), 0..33);
    assert!(without[31] < LEAF && without[32] > 64 * LEAF);
}

#[test]
fn reopening_at_every_index_builds_nothing() {
    for strategy in STRATEGIES {
        let scratch = tempfile::tempdir().unwrap();
        let dir = scratch.path().join("key");
        let set = params("HSS_SHA256_M24_H5_W2+H5_W2");
        Signer::create_with(&dir, set, Options::new().strategy(strategy)).unwrap();
        for index in 0..70 {
            let (options, leaves) = counting();
            let mut signer = Signer::open_with(&dir, options.strategy(strategy)).unwrap();
            assert_eq!((next_index(&mut signer), leaves()), (index, 0), "{strategy:?}");
        }
    }
}

#[test]
fn bds_catches_up_after_skipped_indices_and_distrusts_its_saved_state() {
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path().join("key");
    let bds = |options: Options| options.strategy(STRATEGIES[2]);
    Signer::create_with(&dir, params("LMS_SHA256_M24_H10_W2"), bds(Options::new())).unwrap();
    let sign = |reserve: u64| {
        let (options, leaves) = counting();
        (sign_and_crash(Signer::open_with(&dir, bds(options).reserve(reserve)).unwrap()), leaves())
    };
    assert_eq!([50, 600, 1].map(sign), [(0, 0), (50, 0), (650, 1024)]);

    let entry = dir.join("cache/bds-0");
    let len = fs::read(&entry).unwrap().len();
    for (index, at) in (651..).zip([0, 13, 14, 23, 27, 40, len / 2, len - 1]) {
        let mut bytes = fs::read(&entry).unwrap();
        bytes[at] ^= 1;
        fs::write(&entry, bytes).unwrap();
        assert_eq!(sign(1), (index, 1024), "byte {at}");
    }
}

#[test]
fn a_damaged_next_tree_is_built_again() {
    let (_scratch, dir) = new_key("HSS_SHA256_M24_H5_W2+H5_W2");
    let mut signer = Signer::open(&dir).unwrap();
    (0..32).for_each(|index| assert_eq!(next_index(&mut signer), index));
    drop(signer);
    let mut bytes = fs::read(dir.join("cache/next-1")).unwrap();
    bytes[100] ^= 1;
    fs::write(dir.join("cache/next-1"), bytes).unwrap();
    let (options, leaves) = counting();
    assert_eq!((next_index(&mut Signer::open_with(&dir, options).unwrap()), leaves()), (32, 64));
}

#[test]
fn a_running_signer_follows_a_ledger_that_jumps() {
    let script = [0..3, 5..7, 31..34, 60..61, 1000..1030, 20_000..20_002].map(Some);
    for strategy in STRATEGIES {
        let set = params("HSS_SHA256_M24_H5_W2+H5_W2+H5_W2");
        let store =
            |new: winterleaf::ledger::NewKey<'_>| Ok(Scripted(new.key_id(), script.to_vec()));
        let mut signer = Signer::generate(set, Options::new().strategy(strategy), store).unwrap();
        for index in script.iter().flatten().cloned().flatten() {
            assert_eq!(next_index(&mut signer), index);
        }
    }
}
