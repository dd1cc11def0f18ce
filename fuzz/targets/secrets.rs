//! A stored secret, a cache, a state of `mss` and a stateless secret key. The first byte picks one.

#![no_main]

use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use winterleaf::ledger::{KeyId, Ledger, NewKey};
use winterleaf::{Options, Result, Signer, Strategy, hazmat, mss, sphincs};
use winterleaf_fuzz::{MESSAGE, body, quick_options, record, record_of_version, write_seeds};

const STRATEGIES: [Strategy; 2] = [Strategy::Stored, Strategy::BalancedBds { k: 1 }];

// What the first byte of an input says that the rest is. Each strategy has a cache of its own.
const STORED_CACHE: u8 = 0;
const BDS_CACHE: u8 = 1;
const SECRET_BODY: u8 = 2;
const MSS_STATE_BODY: u8 = 3;
const SECRET_RECORD: u8 = 4;
const STATELESS_KEY: u8 = 5;

/// A ledger that offers index 1 for ever, so that every run makes the same signature.
struct FixedLedger(KeyId);

impl Ledger for FixedLedger {
    fn key_id(&self) -> KeyId {
        self.0
    }

    fn remaining(&self) -> u64 {
        1
    }

    fn next_index(&self) -> Option<u64> {
        Some(1)
    }

    fn reserve(&mut self, _: NonZeroU64) -> Result<Range<u64>> {
        Ok(1..2)
    }
}

struct VecStore<'a>(&'a mut Vec<u8>);

impl mss::Store for VecStore<'_> {
    fn commit(&mut self, state: &[u8]) -> Result<()> {
        state.clone_into(self.0);
        Ok(())
    }

    fn load(&mut self) -> Result<winterleaf::zeroize::Zeroizing<Vec<u8>>> {
        Ok(self.0.clone().into())
    }
}

struct Key {
    id: KeyId,
    secret: Vec<u8>,
    signature: Vec<u8>,
    cache: Vec<u8>,
}

fn key(options: Options) -> Key {
    let params =
        winterleaf::Params::parse_non_standard("HSS_SHA256_M24_H2_W2+H2_W2").expect("a set");
    let mut stored = None;
    let store = |new: NewKey<'_>| {
        stored = Some((new.key_id(), new.secret().to_vec()));
        Ok(FixedLedger(new.key_id()))
    };
    let mut signer = Signer::generate(params, options, store).expect("a key");
    let (id, secret) = stored.expect("a key");
    let signature = signer.sign(MESSAGE).expect("it signs");
    Key { id, secret, signature: signature.into(), cache: signer.cache() }
}

static KEYS: LazyLock<[Key; 2]> =
    LazyLock::new(|| STRATEGIES.map(|it| key(quick_options().strategy(it))));

static STATELESS: LazyLock<sphincs::Params> =
    LazyLock::new(|| "SLH-DSA-SHA2-128f".parse().expect("a set"));

fn seeds() -> Vec<Vec<u8>> {
    let mut sealed = key(quick_options().passphrase("a")).secret;
    // The usual cost of Argon2 is overwritten with the least, so that the fuzzer runs quickly.
    let at = sealed.windows(5).position(|it| it == [1, 0, 1, 0, 0]).expect("its protection");
    sealed[at + 1..][..12].copy_from_slice([8u32, 1, 1].map(u32::to_be_bytes).as_flattened());

    let params = mss::Params::new(160, 5, 2).expect("a set");
    let mut state = Vec::new();
    let key = mss::SigningKey::generate(
        params,
        STRATEGIES[1],
        &mut getrandom::SysRng,
        VecStore(&mut state),
    );
    let mut key = key.expect("a key");
    for _ in 0..17 {
        let _ = key.sign(MESSAGE);
    }
    drop(key);

    let stateless =
        hazmat::sphincs::keygen_internal(*STATELESS, &[7; 48]).expect("a key").to_bytes();
    let secret_before_target = record_of_version(2, b"WLSECRET", body(&KEYS[0].secret));
    let with_target = [secret_before_target, record(b"WLTARGET", b"jdk")].concat();
    let parts = [
        (STORED_CACHE, &KEYS[0].cache[..]),
        (BDS_CACHE, &KEYS[1].cache),
        (SECRET_BODY, body(&KEYS[0].secret)),
        (SECRET_BODY, body(&sealed)),
        (MSS_STATE_BODY, body(&state)),
        (SECRET_RECORD, &KEYS[0].secret),
        (SECRET_RECORD, &with_target),
        (STATELESS_KEY, &stateless),
    ];
    parts.map(|(kind, bytes)| [&[kind], bytes].concat()).into()
}

/// Whether `body` could ask Argon2 for more than 64 KiB.
fn is_costly(body: &[u8]) -> bool {
    body.windows(9).any(|it| it[..5] == [0, 0, 0, 29, 1] && it[5..] > [0, 0, 0, 64][..])
}

fuzz_target!(init: write_seeds(seeds()), |input: &[u8]| {
    let sign = |secret: &[u8], key: &Key, options: Options| {
        Signer::restore(secret, FixedLedger(key.id), options)?.sign(MESSAGE)
    };
    match *input {
        // No cache changes a signature.
        [kind @ (STORED_CACHE | BDS_CACHE), ref cache @ ..] => {
            let key = &KEYS[usize::from(kind)];
            let strategy = STRATEGIES[usize::from(kind)];
            let options = quick_options().strategy(strategy).cache(cache.into());
            assert_eq!(*sign(&key.secret, key, options).expect("it signs"), key.signature);
        }
        [kind @ (SECRET_BODY | SECRET_RECORD), ref bytes @ ..] if !is_costly(bytes) => {
            let secret = if kind == SECRET_BODY { record(b"WLSECRET", bytes) } else { bytes.into() };
            if let Ok(signature) = sign(&secret, &KEYS[0], quick_options().passphrase("a")) {
                assert_eq!(*signature, KEYS[0].signature);
            }
        }
        [MSS_STATE_BODY, ref body @ ..] => {
            let mut state = record(b"WLMSSKEY", body);
            let Ok(mut key) = mss::SigningKey::restore(VecStore(&mut state)) else {
                return;
            };
            let signed = (0..4).filter(|_| key.sign(MESSAGE).is_ok()).count();
            drop(key);
            assert!(signed == 0 || mss::SigningKey::restore(VecStore(&mut state)).is_ok());
        }
        [STATELESS_KEY, ref bytes @ ..] => {
            if let Ok(key) = sphincs::SigningKey::from_bytes(*STATELESS, bytes) {
                assert_eq!(*key.to_bytes(), bytes);
            }
        }
        _ => {}
    }
});
