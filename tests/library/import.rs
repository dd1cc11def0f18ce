//! Importing other signers' keys. Their public keys and old signatures come from the oracle.

#[path = "../support/foreign_files.rs"]
#[cfg_attr(not(feature = "pkix"), allow(dead_code))]
mod files;

use std::ops::Range;

use winterleaf::import::{ForeignKey, Plan, Source, Used};
use winterleaf::store::{KeyDir, Witness};
use winterleaf::{
    Audit, Error, ImportError, Options, Result, Signer, StoreErrorKind, VerifyingKey, hazmat,
};

use self::files::H5_W4;
use crate::memory::leaks;
use crate::oracle::{self, Paths};
use crate::util::{next_index, noise, params, seed_for};

const ONE_LEVEL: &str = "HSS_SHA256_M32_H5_W4";
const TWO_LEVELS: &str = "HSS_SHA256_M32_H5_W4+H5_W4";
const XMSS_MT: &str = "XMSSMT-SHA2_20/4_256";

const NEVER_SIGNED: Used<'_> = Used::NextIndex(0);

/// A key of the old signer, and its signature at some index.
struct Old {
    seed: Vec<u8>,
    public: VerifyingKey,
    signature: Vec<u8>,
}

impl Old {
    fn new(name: &str, index: u64) -> Self {
        Self::from_seed(name, seed_for(params(name), 1), index)
    }

    fn from_seed(name: &str, seed: Vec<u8>, index: u64) -> Self {
        let signed = oracle::sign(name, &seed, index, b"old", Paths::Real);
        let public = VerifyingKey::from_bytes(params(name).scheme(), &signed.public_key).unwrap();
        Self { seed, public, signature: signed.signature }
    }

    fn plan(&self, source: Source, private: &[u8], used: Used<'_>) -> Result<Plan> {
        ForeignKey::parse(source, private, &self.public)?.plan(used)
    }

    #[track_caller]
    fn unused(&self, source: Source, private: &[u8], used: Used<'_>) -> Range<u64> {
        self.plan(source, private, used).unwrap().unused()
    }

    fn last(&self) -> Used<'_> {
        Used::LastSignature(&self.signature)
    }

    fn xmss_file(&self, index: &[u8]) -> Vec<u8> {
        files::xmss_reference(index, &self.seed, &self.public.to_bytes())
    }
}

/// A place for key directories and their witnesses.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Runs `plan`, and checks that a failure leaves no directory.
    fn run(&self, plan: Result<Plan>, name: &str) -> Result<Signer> {
        let dir = self.0.path().join(name);
        let witness = Witness::At(self.0.path().join("witnesses"));
        let result = plan?.run(&dir, Options::new().witness(witness));
        assert_eq!(dir.exists(), result.is_ok());
        result
    }
}

#[track_caller]
fn refusal<T: std::fmt::Debug>(result: Result<T>) -> ImportError {
    match result {
        Err(Error::Import(refusal)) => refusal,
        other => panic!("expected a refusal of the import, but got {other:?}"),
    }
}

#[track_caller]
fn assert_nothing_left(result: Result<Plan>) {
    assert!(matches!(refusal(result), ImportError::NothingLeft { .. }));
}

#[test]
fn each_layout_of_one_tree_goes_on_as_the_oracle_does_in_every_hash() {
    let hashes = ["SHA256_M32", "SHA256_M24", "SHAKE_M32", "SHAKE_M24"];
    // With w = 8, the last hash's LM-OTS code overflows its nibble.
    for (hash, codes) in hashes.into_iter().zip([(5, 4), (10, 8), (15, 12), (20, 16)]) {
        let name = format!("HSS_{hash}_H5_W8");
        let old = Old::new(&name, 7);
        let short = files::hash_sigs(7, &[codes], &old.seed);
        let fork = [&short[..8], &[codes.0 as u8, codes.1 as u8], &[0xff; 14], &old.seed].concat();
        let pyhsslms = files::pyhsslms_lms(codes, &old.seed, 7);
        for (source, private) in [
            (Source::WolfSsl, [&short[..], &old.public.to_bytes()].concat()),
            (Source::HashSigs, short),
            (Source::HashSigs, fork),
            (Source::Pyhsslms, [&[0, 0, 0, 1, 0, 0, 0, 25][..], &pyhsslms].concat()),
            (Source::Pyhsslms, pyhsslms),
            (Source::BouncyCastle, files::bouncy_castle_lms(codes, &old.seed, 7, 32)),
        ] {
            let scratch = Scratch::new();
            let mut signer = scratch.run(old.plan(source, &private, NEVER_SIGNED), "key").unwrap();
            assert_eq!(signer.remaining(), 25, "{name} from {source:?}");
            assert_eq!(*signer.sign(b"old").unwrap(), *old.signature, "{name} from {source:?}");
        }
    }
}

#[test]
fn xmss_mt_starts_at_the_next_top_leaf_and_reopens() {
    let old = Old::new(XMSS_MT, 40_000);
    let private = old.xmss_file(&[0, 0, 9]);
    for (source, private) in
        [(Source::XmssReference, &private[..]), (Source::WolfSsl, &private[4..])]
    {
        let scratch = Scratch::new();
        drop(scratch.run(old.plan(source, private, old.last()), "key").unwrap());
        let mut signer = Signer::open(scratch.0.path().join("key")).unwrap();
        assert_eq!(signer.verifying_key(), old.public);
        assert_eq!(next_index(&mut signer), 2 << 15);
    }
}

#[test]
fn the_higher_of_the_files_index_and_the_users_counts() {
    let old = Old::new(ONE_LEVEL, 9);
    let at = |index| files::hash_sigs(index, &[H5_W4], &old.seed);
    assert_eq!(old.unused(Source::HashSigs, &at(0), old.last()), 10..32);
    assert_eq!(old.unused(Source::HashSigs, &at(20), old.last()), 20..32);
    assert_eq!(old.unused(Source::HashSigs, &at(4), Used::NextIndex(5)), 5..32);
    assert_eq!(old.unused(Source::HashSigs, &at(4), Used::NextIndex(3)), 4..32);
    assert_eq!(old.unused(Source::HashSigs, &at(0), NEVER_SIGNED), 0..32);
    assert_eq!(
        old.unused(Source::HashSigs, &at(0), Used::LastSignature(&old.signature[4..])),
        10..32
    );
}

#[test]
fn several_levels_start_at_a_top_leaf_that_has_never_signed() {
    let old = Old::new(TWO_LEVELS, 64);
    let hash_sigs = |index| files::hash_sigs(index, &[H5_W4; 2], &old.seed);
    let older_pyhsslms =
        [&[0, 0, 0, 2, 0, 0, 4, 0][..], &files::pyhsslms_lms(H5_W4, &old.seed, 5)].concat();
    for (source, private, used, start, given_up) in [
        (Source::HashSigs, hash_sigs(1), NEVER_SIGNED, 32, 31),
        (Source::HashSigs, hash_sigs(32), NEVER_SIGNED, 32, 0),
        (Source::HashSigs, hash_sigs(33), NEVER_SIGNED, 64, 31),
        (Source::HashSigs, hash_sigs(0), old.last(), 96, 31),
        // These two sign their first lower tree when the key is made.
        (Source::Pyhsslms, files::pyhsslms_hss(&old.seed, 1, 0), NEVER_SIGNED, 32, 32),
        (
            Source::BouncyCastle,
            files::bouncy_castle_hss(0, &old.seed, 0, 1024),
            NEVER_SIGNED,
            32,
            32,
        ),
        (Source::Pyhsslms, files::pyhsslms_hss(&old.seed, 2, 5), NEVER_SIGNED, 64, 27),
        (Source::Pyhsslms, files::pyhsslms_hss(&old.seed, 2, 32), NEVER_SIGNED, 64, 0),
        (Source::Pyhsslms, older_pyhsslms, Used::NextIndex(4), 160, 0),
    ] {
        let plan = old.plan(source, &private, used).unwrap();
        assert_eq!((plan.unused(), plan.given_up()), (start..1024, given_up), "{plan:?}");
    }
}

#[test]
fn a_random_lower_tree_is_signed_over_by_the_right_index_but_not_by_an_import() {
    let old = Old::new(TWO_LEVELS, 0);
    let lms = "LMS_SHA256_M32_H5_W4";
    let lower = oracle::sign(lms, &noise(48, 2), 4, b"old", Paths::Real);
    let top = oracle::sign(lms, &old.seed, 0, &lower.public_key, Paths::Real);
    let last = [vec![0, 0, 0, 1], top.signature, lower.public_key, lower.signature].concat();

    let reuses_beside_the_old = |mut signer: Signer| {
        let mut audit = Audit::new();
        for (message, signature) in [(b"old", &last[..]), (b"new", &signer.sign(b"new").unwrap())] {
            let mut verification = old.public.start(signature).unwrap();
            verification.update(message);
            audit.record(verification, ()).unwrap();
        }
        audit.reused().count()
    };
    let by_hand = hazmat::signer_from_seed(params(TWO_LEVELS), &old.seed, 5, Options::new());
    assert_eq!(reuses_beside_the_old(by_hand.unwrap()), 1);

    let scratch = Scratch::new();
    let private = files::pyhsslms_hss(&old.seed, 1, 5);
    let plan = old.plan(Source::Pyhsslms, &private, Used::LastSignature(&last));
    assert_eq!(reuses_beside_the_old(scratch.run(plan, "key").unwrap()), 0);
}

#[test]
fn a_shard_keeps_below_its_limit_and_out_of_the_next_shards_top_leaf() {
    let old = Old::new(TWO_LEVELS, 200);
    for version in [0, 1] {
        let shard = |first, limit| files::bouncy_castle_hss(version, &old.seed, first, limit);
        let plan = old.plan(Source::BouncyCastle, &shard(40, 140), NEVER_SIGNED).unwrap();
        assert_eq!((plan.unused(), plan.given_up()), (64..128, 24 + 12));
        assert_nothing_left(old.plan(Source::BouncyCastle, &shard(40, 90), NEVER_SIGNED));
        assert_nothing_left(old.plan(Source::BouncyCastle, &shard(40, 140), old.last()));
        assert_eq!(old.unused(Source::BouncyCastle, &shard(40, u64::MAX), NEVER_SIGNED), 64..1024);
    }

    let old = Old::new(ONE_LEVEL, 0);
    let scratch = Scratch::new();
    let shard = files::bouncy_castle_lms(H5_W4, &old.seed, 10, 12);
    let mut signer =
        scratch.run(old.plan(Source::BouncyCastle, &shard, old.last()), "key").unwrap();
    assert_eq!([next_index(&mut signer), next_index(&mut signer)], [10, 11]);
    assert!(matches!(signer.sign(b"one more"), Err(Error::Exhausted)));
}

#[cfg(feature = "pkix")]
#[test]
fn bouncy_castles_key_may_be_in_pkcs_8() {
    let old = Old::new(TWO_LEVELS, 0);
    let private = files::pkcs8(2, &files::bouncy_castle_hss(1, &old.seed, 40, 128));
    assert_eq!(old.unused(Source::BouncyCastle, &private, old.last()), 64..128);
}

#[test]
fn the_last_index_is_usable_and_none_beyond_it_wraps_round() {
    let old = Old::new(ONE_LEVEL, 31);
    let at = |index| files::hash_sigs(index, &[H5_W4], &old.seed);
    let scratch = Scratch::new();
    let mut signer = scratch.run(old.plan(Source::HashSigs, &at(31), NEVER_SIGNED), "key").unwrap();
    assert_eq!((next_index(&mut signer), signer.remaining()), (31, 0));

    assert_nothing_left(old.plan(Source::HashSigs, &at(0), old.last()));
    for index in [32, 33, 1 << 32, 1 << 63, u64::MAX] {
        assert_nothing_left(old.plan(Source::HashSigs, &at(index), NEVER_SIGNED));
        assert_nothing_left(old.plan(Source::HashSigs, &at(0), Used::NextIndex(index)));
    }
    let private = files::pyhsslms_lms(H5_W4, &old.seed, u32::MAX);
    assert_nothing_left(old.plan(Source::Pyhsslms, &private, NEVER_SIGNED));
    for filler in [0, 0xff] {
        let erased = old.plan(Source::HashSigs, &[filler; 64], NEVER_SIGNED);
        assert_eq!(refusal(erased), ImportError::Erased);
    }

    let old = Old::new(TWO_LEVELS, 0);
    for index in [993, 1024, u64::MAX] {
        let private = files::hash_sigs(index, &[H5_W4; 2], &old.seed);
        assert_nothing_left(old.plan(Source::HashSigs, &private, NEVER_SIGNED));
    }

    let old = Old::new(XMSS_MT, 0);
    assert_nothing_left(old.plan(Source::XmssReference, &old.xmss_file(&[0xff; 3]), NEVER_SIGNED));
    let erased = [&[0xff; 3][..], &[0; 128]].concat();
    assert_eq!(refusal(old.plan(Source::WolfSsl, &erased, NEVER_SIGNED)), ImportError::Erased);
}

#[test]
fn a_key_with_more_indices_than_a_u64_keeps_to_those_that_fit() {
    let plan = |levels: &[files::Codes], index| {
        let public =
            [&[0, 0, 0, levels.len() as u8, 0, 0, 0, 5, 0, 0, 0, 3][..], &[7; 48]].concat();
        let public = VerifyingKey::from_bytes(winterleaf::Scheme::Hss, &public)?;
        let private = files::hash_sigs(index, levels, &[7; 48]);
        ForeignKey::parse(Source::HashSigs, &private, &public)?.plan(NEVER_SIGNED)
    };
    // Each top leaf has 2^60 indices.
    let tall = [H5_W4, (8, 3), (8, 3), (8, 3)];
    assert_eq!(plan(&tall, 1).unwrap().unused(), 1 << 60..u64::MAX);
    assert_nothing_left(plan(&tall, (15 << 60) + 1));
    // The first top leaf has them all.
    let taller = [H5_W4, (9, 3), (9, 3), (9, 3)];
    assert_eq!(plan(&taller, 0).unwrap().unused(), 0..u64::MAX);
    assert_nothing_left(plan(&taller, 1));
}

#[test]
fn a_last_signature_of_another_key_or_with_a_lowered_index_is_refused() {
    let one_level = Old::new(ONE_LEVEL, 9);
    let two_levels = Old::new(TWO_LEVELS, 9 << 5);
    let xmss = Old::new(XMSS_MT, 9 << 15);
    // `at` is the byte that holds bit 3 of the top leaf.
    for (name, source, private, at, old) in [
        (ONE_LEVEL, Source::HashSigs, files::hash_sigs(0, &[H5_W4], &one_level.seed), 7, one_level),
        (TWO_LEVELS, Source::Pyhsslms, files::pyhsslms_hss(&two_levels.seed, 1, 0), 7, two_levels),
        (XMSS_MT, Source::XmssReference, xmss.xmss_file(&[0; 3]), 0, xmss),
    ] {
        let other = Old::from_seed(name, seed_for(params(name), 2), 9);
        let mut lowered = old.signature.clone();
        lowered[at] &= 1;
        for signature in [other.signature, lowered] {
            let plan = old.plan(source, &private, Used::LastSignature(&signature));
            assert_eq!(refusal(Scratch::new().run(plan, "key")), ImportError::OtherSignature);
        }
        let cut_short = old.plan(source, &private, Used::LastSignature(&old.signature[..100]));
        assert!(matches!(cut_short, Err(Error::Signature(_))));
    }
}

#[test]
fn a_last_signature_with_other_lower_levels_than_the_file_is_refused() {
    let old = Old::new(TWO_LEVELS, 40);
    let private = files::hash_sigs(0, &[H5_W4, (6, 3)], &old.seed);
    assert!(matches!(old.plan(Source::HashSigs, &private, old.last()), Err(Error::Signature(_))));
}

#[test]
fn another_derivation_is_refused_by_name() {
    let hss = Old::new(ONE_LEVEL, 0);
    let xmss = Old::new(XMSS_MT, 0);
    let spoilt = |old: &Old| [&[!old.seed[0]], &old.seed[1..]].concat();
    let public = xmss.public.to_bytes();
    let root_last = [&public[..4], &public[36..], &public[4..36]].concat();
    let long_seed = [&[0; 8], &hss.seed[..]].concat();
    for (old, source, private, words) in [
        (&hss, Source::HashSigs, files::hash_sigs(0, &[H5_W4], &hss.seed[..32]), "48-byte"),
        (&hss, Source::HashSigs, files::hash_sigs(0, &[H5_W4], &spoilt(&hss)), "root"),
        (&hss, Source::BouncyCastle, files::bouncy_castle_lms(H5_W4, &long_seed, 0, 32), "length"),
        (&xmss, Source::BouncyCastle, noise(200, 3), "Bouncy Castle"),
        (
            &xmss,
            Source::XmssReference,
            files::xmss_reference(&[0; 3], &spoilt(&xmss), &public),
            "2020",
        ),
        (
            &xmss,
            Source::XmssReference,
            files::xmss_reference(&[0; 3], &xmss.seed, &root_last),
            "2020",
        ),
    ] {
        let refusal = refusal(Scratch::new().run(old.plan(source, &private, old.last()), "key"));
        assert!(matches!(refusal, ImportError::Derivation(it) if it.contains(words)), "{refusal}");
    }
}

#[test]
fn a_file_of_another_key_or_of_another_length_is_refused() {
    let old = Old::new(TWO_LEVELS, 0);
    let files_of = |seed: &[u8]| {
        [
            (Source::HashSigs, files::hash_sigs(1, &[H5_W4; 2], seed)),
            (Source::Pyhsslms, files::pyhsslms_hss(seed, 1, 1)),
            (Source::BouncyCastle, files::bouncy_castle_hss(1, seed, 1, 1024)),
        ]
    };
    let refusal_of = |source, private: &[u8]| refusal(old.plan(source, private, NEVER_SIGNED));
    for (source, private) in files_of(&noise(48, 2)) {
        assert_eq!(refusal_of(source, &private), ImportError::OtherKey);
    }
    for (source, private) in files_of(&old.seed) {
        assert_eq!(refusal_of(source, &private[..private.len() - 1]), ImportError::Layout);
        assert_eq!(refusal_of(source, &[&private[..], &[0]].concat()), ImportError::Layout);
    }
    let one_level = files::hash_sigs(1, &[H5_W4], &old.seed);
    assert_eq!(refusal_of(Source::HashSigs, &one_level), ImportError::OtherKey);

    let mut mixed = files::pyhsslms_hss(&old.seed, 1, 1);
    let lower_codes = mixed.len() - 60;
    mixed[lower_codes..][..8].copy_from_slice(&[0, 0, 0, 15, 0, 0, 0, 11]);
    assert_eq!(refusal_of(Source::Pyhsslms, &mixed), ImportError::MixedHashes);
}

#[test]
fn no_index_is_imported_twice_in_either_framing_but_each_shard_is_once() {
    let scratch = Scratch::new();
    let import = |name: &str, shard: Range<u32>, dir: &str| {
        let old = Old::new(name, 0);
        let private = files::bouncy_castle_lms(H5_W4, &old.seed, shard.start, shard.end);
        scratch.run(old.plan(Source::BouncyCastle, &private, NEVER_SIGNED), dir)
    };
    import(ONE_LEVEL, 8..16, "first").unwrap();
    for (name, shard) in [(ONE_LEVEL, 8..16), (ONE_LEVEL, 0..9), ("LMS_SHA256_M32_H5_W4", 15..32)] {
        let Err(Error::Store(error)) = import(name, shard, "again") else { panic!("{name}") };
        assert_eq!(error.kind(), StoreErrorKind::AlreadyExists);
        assert!(error.to_string().contains("8..16"), "{error}");
    }
    import(ONE_LEVEL, 0..8, "below").unwrap();
    import(ONE_LEVEL, 16..32, "above").unwrap();
}

#[test]
fn of_imports_that_race_one_succeeds() {
    let old = Old::new(ONE_LEVEL, 3);
    let private = files::hash_sigs(4, &[H5_W4], &old.seed);
    let scratch = Scratch::new();
    // Each waits while it builds its tree, so all have passed the first look for a record.
    let barrier = std::sync::Arc::new(std::sync::Barrier::new(4));
    let import = |name: &str| {
        let mut barrier = Some(barrier.clone());
        let options = Options::new().witness(Witness::At(scratch.0.path().join("witnesses")));
        let options = options.progress(move |_| {
            barrier.take().map(|barrier| barrier.wait());
            std::ops::ControlFlow::Continue(())
        });
        let plan = old.plan(Source::HashSigs, &private, old.last()).unwrap();
        plan.run(scratch.0.path().join(name), options).map(drop)
    };
    let names = ["a", "b", "c", "d"];
    std::thread::scope(|scope| names.map(|name| scope.spawn(move || import(name))).map(drop));
    let has_key = |name: &&str| KeyDir::new(scratch.0.path().join(name)).unwrap().info().is_ok();
    assert_eq!(names.into_iter().filter(has_key).count(), 1);
}

#[test]
fn no_seed_is_left_in_freed_memory_whether_the_import_succeeds_or_not() {
    let old = Old::new(TWO_LEVELS, 40);
    let other = Old::from_seed(TWO_LEVELS, noise(48, 2), 40);
    for (source, private) in [
        (Source::HashSigs, files::hash_sigs(41, &[H5_W4; 2], &old.seed)),
        (Source::Pyhsslms, files::pyhsslms_hss(&old.seed, 2, 9)),
        (Source::BouncyCastle, files::bouncy_castle_hss(1, &old.seed, 41, 1024)),
    ] {
        for (used, succeeds) in
            [(old.last(), true), (other.last(), false), (Used::NextIndex(1024), false)]
        {
            let import = || {
                assert_eq!(
                    Scratch::new().run(old.plan(source, &private, used), "key").is_ok(),
                    succeeds
                );
            };
            assert_eq!(leaks(&old.seed, import), 0, "{source:?}");
        }
    }
}

#[test]
fn debug_shows_no_seed() {
    let old = Old::from_seed(ONE_LEVEL, vec![0xab; 48], 0);
    let plan = old.plan(Source::HashSigs, &files::hash_sigs(4, &[H5_W4], &old.seed), old.last());
    let shown = format!("{:?}", plan.unwrap());
    assert!(
        shown.contains("4..32") && !shown.contains("171") && !shown.contains("abab"),
        "{shown}"
    );
}
