//! Witnesses and splits, on the real file system.

use std::fs;
use std::path::{Path, PathBuf};

use winterleaf::StoreErrorKind::{self, AlreadyExists, IndexCount, Locked, RolledBack};
use winterleaf::store::{Action, KeyDir, MemoryLedger, Witness};
use winterleaf::{Error, Options, Signer, hazmat};

use crate::util::*;

struct Site(tempfile::TempDir);

impl Site {
    /// Makes a site with a key in the directory `key`, whose witness is in `witnesses`.
    fn new(name: &str) -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        Signer::create_with(site.path("key"), params(name), site.options()).unwrap();
        site
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn dir(&self, name: &str) -> KeyDir {
        KeyDir::new(self.path(name)).unwrap()
    }

    fn options(&self) -> Options {
        Options::new().witness(Witness::At(self.path("witnesses")))
    }

    fn open(&self, name: &str) -> winterleaf::Result<Signer> {
        Signer::open_with(self.path(name), self.options())
    }

    fn copy(&self, from: &str, to: &str) {
        fs::create_dir_all(self.path(to)).unwrap();
        for file in ["secret", "ledger"].map(Path::new) {
            fs::copy(self.path(from).join(file), self.path(to).join(file)).unwrap();
        }
    }
}

#[test]
fn a_restored_directory_is_refused_until_it_is_recovered() {
    let site = Site::new(SMALL);
    site.copy("key", "backup");
    (0..3).for_each(|index| assert_eq!(next_index(&mut site.open("key").unwrap()), index));
    site.dir("key").split(4, site.path("safe"), None).unwrap();
    site.copy("backup", "key");

    // An opener that asks for no witness gets it all the same, however often it tries.
    for _ in 0..5 {
        assert_eq!(store_error(Signer::open(site.path("key"))), RolledBack);
    }
    assert_eq!(store_error(site.dir("key").split(1, site.path("other"), None)), RolledBack);
    let (kind, text) = site.dir("key").info().unwrap().problem.unwrap();
    assert!(kind == RolledBack && text.contains("KeyDir::recover"));
    let open_without =
        || Signer::open_with(site.path("key"), Options::new().witness(Witness::None));
    assert_eq!(store_error(open_without()), RolledBack);

    assert_eq!([(); 2].map(|()| site.dir("key").recover(None).unwrap()), [7, 0]);
    assert_eq!(store_error(open_without()), StoreErrorKind::Witness);
    let mut signer = Signer::open(site.path("key")).unwrap();
    assert_eq!((signer.remaining(), next_index(&mut signer)), (25, 3));
}

#[test]
fn two_copies_that_keep_taking_over_never_share_an_index() {
    let site = Site::new("LMS_SHA256_M24_H10_W2");
    site.copy("key", "copy");
    let work = |name: &str| {
        let mut indices = Vec::new();
        while indices.len() < 20 {
            site.dir(name).recover(None).unwrap();
            let Ok(mut signer) = site.open(name) else { continue };
            let key = signer.verifying_key();
            let signatures = (0..2).map_while(|_| signer.sign(b"message").ok());
            indices.extend(signatures.map(|it| key.parse(it.as_ref()).unwrap().index.unwrap()));
        }
        indices
    };
    let mut indices = std::thread::scope(|scope| {
        ["key", "copy"]
            .map(|name| scope.spawn(move || work(name)))
            .map(|it| it.join().unwrap())
            .concat()
    });
    // There may be gaps, as a signer that has been deposed cannot give its reservation back.
    indices.sort();
    assert!(indices.is_sorted_by(|a, b| a < b), "{indices:?}");
}

#[test]
fn a_running_signer_stops_when_a_copy_is_recovered() {
    let site = Site::new(SMALL);
    let mut signer = site.open("key").unwrap();
    site.copy("key", "copy");
    assert_eq!(next_index(&mut signer), 0);
    assert_eq!(site.dir("copy").recover(None).unwrap(), 1);
    assert_eq!(store_error(signer.sign(b"message")), RolledBack);
    assert_eq!(next_index(&mut site.open("copy").unwrap()), 1);
}

#[test]
fn a_busy_signer_is_never_reported_as_a_copy() {
    let site = Site::new("LMS_SHA256_M24_H10_W2");
    let sign_and_give_back = |_| {
        let mut signer = site.open("key").unwrap();
        (0..10).for_each(|_| drop(signer.sign(b"message").unwrap()));
        signer.prepare().unwrap();
    };
    std::thread::scope(|scope| {
        let signing = scope.spawn(|| (0..50).for_each(sign_and_give_back));
        while !signing.is_finished() {
            assert_eq!(site.dir("key").info().unwrap().problem, None);
        }
    });
}

#[test]
fn a_missing_witness_is_an_error_even_for_a_running_signer() {
    let site = Site::new(SMALL);
    let mut signer = site.open("key").unwrap();
    fs::rename(site.path("witnesses"), site.path("away")).unwrap();
    assert_eq!(store_error(signer.sign(b"message")), StoreErrorKind::Witness);
    fs::rename(site.path("away"), site.path("witnesses")).unwrap();
    assert_eq!(next_index(&mut signer), 0);
    drop(signer);

    assert_eq!(
        store_error(hazmat::assume_unused(&site.dir("key"), 0..32)),
        StoreErrorKind::Witness
    );
    fs::remove_dir_all(site.path("witnesses")).unwrap();
    assert_eq!(store_error(site.open("key")), StoreErrorKind::Witness);
    assert_eq!(store_error(site.dir("key").recover(None)), StoreErrorKind::Witness);
    // The ledger's own record still counts.
    hazmat::assume_unused(&site.dir("key"), 0..20).unwrap();
    let mut signer = site.open("key").unwrap();
    assert_eq!((signer.remaining(), next_index(&mut signer)), (19, 1));
}

#[test]
fn a_witness_that_was_only_away_counts_again() {
    let site = Site::new(SMALL);
    site.copy("key", "backup");
    fs::rename(site.path("witnesses"), site.path("away")).unwrap();
    hazmat::assume_unused(&site.dir("key"), 0..32).unwrap();
    fs::rename(site.path("away"), site.path("witnesses")).unwrap();
    assert_eq!(next_index(&mut site.open("key").unwrap()), 0);
    assert_eq!(site.dir("backup").recover(None).unwrap(), 1);
}

#[test]
fn a_witness_inside_the_key_is_refused_and_nothing_is_left() {
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path().join("key");
    let options = Options::new().witness(Witness::At(dir.join("witness")));
    assert_eq!(
        store_error(Signer::create_with(&dir, params(SMALL), options)),
        StoreErrorKind::Witness
    );
    assert!(!dir.exists());
}

#[test]
fn a_key_without_a_witness_can_get_one() {
    let site = Site::new(SMALL);
    Signer::create(site.path("plain"), params(SMALL)).unwrap();
    assert_eq!(site.dir("plain").info().unwrap().witness, None);
    site.open("plain").unwrap();
    assert!(site.dir("plain").info().unwrap().witness.unwrap().is_file());
}

#[test]
fn a_split_has_its_own_indices_ledger_and_witness() {
    let site = Site::new("HSS_SHA256_M24_H5_W2+H5_W2");
    // The split falls in the middle of a lower tree, so both directories then sign that tree again.
    site.dir("key").split(1000, site.path("safe"), None).unwrap();
    site.copy("safe", "copy");
    assert!(site.dir("safe").info().unwrap().awaits_witness);

    let [mut key, mut safe] = ["key", "safe"].map(|name| site.open(name).unwrap());
    assert_eq!(
        (key.verifying_key(), key.remaining(), safe.remaining()),
        (safe.verifying_key(), 24, 1000)
    );
    let [first, second] = [&mut key, &mut safe].map(|signer| signer.sign(b"message").unwrap());
    let upper = first.as_ref().len() - params("LMS_SHA256_M24_H5_W2").signature_len();
    assert!(first.as_ref()[..upper] == second.as_ref()[..upper]);
    assert_eq!(next_index(&mut safe), 25);
    assert_ne!(site.dir("key").info().unwrap().witness, site.dir("safe").info().unwrap().witness);
    assert_eq!(store_error(site.open("copy")), RolledBack);
}

#[test]
fn a_split_that_cannot_succeed_takes_nothing() {
    let site = Site::new(SMALL);
    let split = |count, to: &str| store_error(site.dir("key").split(count, site.path(to), None));
    assert_eq!(
        [split(0, "new"), split(33, "new"), split(1, "key"), split(1, "witnesses")],
        [IndexCount, IndexCount, AlreadyExists, AlreadyExists]
    );
    assert_eq!(split(1, "key/secret/below"), StoreErrorKind::Io);
    assert_eq!(split(1, "unmounted/new"), StoreErrorKind::NotFound);
    let signer = site.open("key").unwrap();
    assert_eq!((split(1, "new"), signer.remaining()), (Locked, 32));
    assert!(!site.path("new").exists());
}

#[test]
fn a_replica_has_the_secret_and_no_indices() {
    let site = Site::new(SMALL);
    site.dir("key").create_replica(site.path("replica")).unwrap();
    assert_eq!(store_error(Signer::open(site.path("replica"))), StoreErrorKind::Replica);
    assert_eq!(store_error(site.dir("replica").activate(None)), StoreErrorKind::Replica);
    assert!(site.dir("replica").info().unwrap().is_replica);
    let ledger =
        crate::ledgers::Scripted(site.dir("key").info().unwrap().key_id, vec![Some(9..10)]);
    let (options, leaves) = counting();
    let mut signer = Signer::open_replica(site.path("replica"), ledger, options).unwrap();
    assert_eq!((next_index(&mut signer), leaves()), (9, 0));
}

#[test]
fn a_witness_that_would_watch_nothing_is_refused() {
    let site = Site::new(SMALL);
    let mut secret = Vec::new();
    let mut ledger = None;
    Signer::generate(params(SMALL), Options::new().witness(Witness::None), |new| {
        secret = new.secret().to_vec();
        ledger = Some(MemoryLedger::new(new));
        Err::<MemoryLedger, _>(Error::Cancelled)
    })
    .unwrap_err();
    for result in [
        Signer::ephemeral_with(params(SMALL), site.options()),
        Signer::restore(&secret, ledger.unwrap(), site.options()),
    ] {
        assert!(matches!(result, Err(Error::Params(it)) if it.to_string().contains("witness")));
    }
}

#[test]
fn a_key_keeps_its_witness_under_any_name_and_takes_no_other() {
    let site = Site::new(SMALL);
    fs::create_dir(site.path("other")).unwrap();
    let open = |dir: &str| {
        Signer::open_with(site.path("key"), Options::new().witness(Witness::At(site.path(dir))))
    };
    assert_eq!(store_error(open("other")), StoreErrorKind::Witness);
    assert_eq!(next_index(&mut open("other/../witnesses").unwrap()), 0);
}

#[test]
fn a_witness_that_cannot_be_opened_is_not_taken_for_lost() {
    let site = Site::new(SMALL);
    let witness = site.dir("key").info().unwrap().witness.unwrap();
    fs::remove_file(&witness).unwrap();
    fs::create_dir(&witness).unwrap();
    assert_eq!(store_error(hazmat::assume_unused(&site.dir("key"), 0..32)), StoreErrorKind::Io);
}

#[test]
fn slots_of_two_ledgers_are_not_one_ledger() {
    let site = Site::new(SMALL);
    site.dir("key").split(4, site.path("safe"), None).unwrap();
    let [key, safe] = ["key/ledger", "safe/ledger"].map(|it| fs::read(site.path(it)).unwrap());
    fs::write(site.path("safe/ledger"), [&safe[..4096], &key[4096..]].concat()).unwrap();
    assert_eq!(store_error(site.open("safe")), StoreErrorKind::Damaged);
}

#[test]
fn a_refusal_carries_the_call_that_mends_it() {
    let site = Site::new(SMALL);
    site.copy("key", "it's old");
    site.open("key").unwrap().sign(b"message").unwrap();
    let Err(Error::Store(error)) = site.open("it's old") else { panic!("a copy must not sign") };
    let advice = error.advice().unwrap();
    assert_eq!(site.dir("it's old").info().unwrap().advice.as_ref(), Some(advice));
    assert!(error.to_string().starts_with(&advice.cause) && !advice.cause.contains("KeyDir"));

    let [remedy] = &advice.remedies[..] else { panic!("{error}") };
    let Some(Action::Recover { dir, witness: None }) = &remedy.action else { panic!("{error}") };
    assert_eq!(KeyDir::new(dir).unwrap().recover(None).unwrap(), 1);
    assert_eq!(site.dir("it's old").info().unwrap().advice, None);
    assert_eq!(next_index(&mut site.open("it's old").unwrap()), 1);
}
