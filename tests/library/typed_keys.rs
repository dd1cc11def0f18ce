//! Typed keys over a hash of the user's own, in a key directory and behind a shared signer.

#[path = "../../examples/own_hash/accelerator.rs"]
mod accelerator;
#[path = "../../examples/own_hash/engine.rs"]
mod engine;

use winterleaf::store::{CacheHealth, KeyDir};
use winterleaf::tweak::{Masked, Prefix};
use winterleaf::{Error, Options, ParamsError, Rule, SharedSigner, Signer, StoreErrorKind};
use winterleaf::{lms, xmss};

use self::{accelerator::Accelerator, engine::Engine};
use crate::ledgers::Scripted;
use crate::util::*;

#[test]
fn one_directory_serves_any_hash_that_computes_its_set() {
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path().join("key");
    let set = params("HSS_SHA256_M32_H5_W2+H5_W2").try_into().unwrap();
    let mut key =
        lms::SigningKey::create(&dir, set, Prefix::new(Engine, 32), Options::new()).unwrap();
    let mut signatures = vec![key.sign(b"message").unwrap()];
    let id = key.key_id();
    assert_eq!(store_error(Signer::open(&dir)), StoreErrorKind::Locked);
    drop(key);

    let key = lms::SigningKey::open(&dir, Accelerator, Options::new()).unwrap();
    let shared: lms::SharedSigner<Accelerator> = SharedSigner::typed(key).unwrap();
    for _ in 0..20 {
        signatures.push(shared.sign(b"message").unwrap());
        let mut signing = shared.start().unwrap();
        signing.update(b"message");
        signatures.push(signing.finish().unwrap());
    }
    shared.verifying_key().verify(b"message", &signatures[40]).unwrap();
    shared.shutdown();

    let mut built_in = Signer::open(&dir).unwrap();
    assert_eq!([built_in.key_id(), shared.key_id()], [id; 2]);
    for (index, signature) in (0..).zip(signatures) {
        built_in.verifying_key().verify(b"message", &signature).unwrap();
        assert_eq!(signature.index(), Some(index));
    }
    assert_eq!(next_index(&mut built_in), 41);
}

#[test]
fn a_typed_key_is_refused_a_copy_another_scheme_and_another_hash() {
    let (scratch, dir) = new_key(SMALL);
    let as_xmss = xmss::SigningKey::open(&dir, Masked::new(Engine, 32), Options::new());
    assert!(matches!(as_xmss, Err(Error::Params(ParamsError::Unsupported(Rule::OtherScheme)))));
    let too_short = lms::SigningKey::open(&dir, Prefix::new(Engine, 24), Options::new());
    assert!(matches!(too_short, Err(Error::Params(ParamsError::WrongHash))));

    let copy = scratch.path().join("copy");
    std::fs::create_dir(&copy).unwrap();
    for name in ["secret", "ledger"] {
        std::fs::copy(dir.join(name), copy.join(name)).unwrap();
    }
    let opened = lms::SigningKey::open(&copy, Accelerator, Options::new());
    assert_eq!(store_error(opened), StoreErrorKind::RolledBack);
    assert_eq!(next_index(&mut Signer::open(&dir).unwrap()), 0);
}

#[test]
fn a_typed_replica_signs_behind_a_shared_signer() {
    let (scratch, dir) = new_key("XMSSMT-SHA2_20/4_256");
    let key = KeyDir::new(&dir).unwrap();
    let replica = scratch.path().join("replica");
    key.create_replica(&replica).unwrap();
    let tweak = Masked::new(Engine, 32);
    assert_eq!(key.check_with(tweak, Options::new()).unwrap(), CacheHealth::Whole);

    let ledger = Scripted(key.info().unwrap().key_id, vec![Some(700..701)]);
    let typed = xmss::SigningKey::open_replica(&replica, tweak, ledger, Options::new()).unwrap();
    let signature = SharedSigner::typed(typed).unwrap().sign(b"message").unwrap();
    assert_eq!(signature.index(), Some(700));
    Signer::open(&dir).unwrap().verifying_key().verify(b"message", &signature).unwrap();
}

#[cfg(feature = "research")]
#[test]
fn a_key_over_a_function_of_ones_own_can_be_split_and_checked() {
    use winterleaf::hash::{FromDigest, HashFunction};

    let scratch = tempfile::tempdir().unwrap();
    let [dir, safe] = ["key", "safe"].map(|name| scratch.path().join(name));
    let set = lms::Params::research(winterleaf::Scheme::Lms, HashFunction::Custom, 32, &[(3, 4)]);
    let set = set.unwrap();
    let tweak = set.tweak_over(FromDigest::<sha3::Sha3_256>::new().unwrap());
    let public = lms::SigningKey::create(&dir, set, tweak, Options::new()).unwrap().verifying_key();
    KeyDir::new(&dir).unwrap().split(2, &safe, Some(&winterleaf::store::Witness::None)).unwrap();
    assert_eq!(
        KeyDir::new(&safe).unwrap().check_with(tweak, Options::new()).unwrap(),
        CacheHealth::Whole
    );

    // The set does not name the function, so only the root can show that it is another.
    let no_witness = || Options::new().witness(winterleaf::store::Witness::None);
    let other = set.tweak_over(FromDigest::<sha3::Keccak256>::new().unwrap());
    assert!(lms::SigningKey::open(&safe, other, no_witness()).is_err());

    let shared = SharedSigner::typed(lms::SigningKey::open(&safe, tweak, no_witness()).unwrap());
    let signature = shared.unwrap().sign(b"message").unwrap();
    public.verify(b"message", &signature).unwrap();
    assert_eq!(signature.index(), Some(6));
}
