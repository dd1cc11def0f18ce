//! How many indices a signer takes with no options, and what it gives back.

#![allow(clippy::single_range_in_vec_init)] // These are lists of ranges.

use std::num::NonZeroU64;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use winterleaf::ledger::{KeyId, Ledger, Unused};
use winterleaf::store::{KeyDir, MemoryLedger, Witness};
use winterleaf::{Error, Options, SharedSigner, Signer, StoreError, StoreErrorKind};

use crate::shared::{index, until};
use crate::util::*;

const LARGE: &str = "HSS_SHA256_M24_H5_W1+H5_W1+H5_W1";

#[derive(Default)]
struct Record {
    /// What each reservation asked for, and how many indices were left before it.
    requests: Vec<(u64, u64)>,
    given_back: Vec<Vec<Range<u64>>>,
}

/// A ledger that records its calls. It reports a failure for each giving back.
struct Recording {
    inner: MemoryLedger,
    takes_back: bool,
    record: Arc<Mutex<Record>>,
}

impl Ledger for Recording {
    fn key_id(&self) -> KeyId {
        self.inner.key_id()
    }

    fn remaining(&self) -> u64 {
        self.inner.remaining()
    }

    fn next_index(&self) -> Option<u64> {
        self.inner.next_index()
    }

    fn reserve(&mut self, count: NonZeroU64) -> Result<Range<u64>, Error> {
        self.record.lock().unwrap().requests.push((count.get(), self.remaining()));
        self.inner.reserve(count)
    }

    fn takes_back(&self) -> bool {
        self.takes_back
    }

    fn give_back(&mut self, unused: Unused) -> Result<(), Error> {
        assert_eq!(unused.key_id(), self.key_id());
        self.record.lock().unwrap().given_back.push(unused.ranges().to_vec());
        Err(StoreError::new(StoreErrorKind::Io, "é".repeat(100) + &"€".repeat(200)).into())
    }
}

fn recorded(options: Options, takes_back: bool) -> (Signer, Arc<Mutex<Record>>) {
    let record = Arc::<Mutex<Record>>::default();
    let signer = Signer::generate(params(LARGE), options, |new| {
        Ok(Recording { inner: MemoryLedger::new(new), takes_back, record: record.clone() })
    });
    (signer.unwrap(), record)
}

fn record_of_a_burst(options: Options, takes_back: bool, signatures: u64) -> Record {
    let (mut signer, record) = recorded(options, takes_back);
    for _ in 0..signatures {
        signer.sign(b"message").unwrap();
    }
    drop(signer);
    std::mem::take(&mut record.lock().unwrap())
}

fn unused_in(dir: &Path) -> Vec<Range<u64>> {
    KeyDir::new(dir).unwrap().info().unwrap().unused
}

#[test]
fn a_busy_signer_commits_rarely_and_risks_at_most_a_256th() {
    let Record { requests, .. } = record_of_a_burst(Options::new(), true, 1000);
    assert_eq!(requests[0].0, 1);
    assert!(requests.len() < 200, "{requests:?}");
    assert!(requests.iter().all(|&(count, left)| count <= left / 256), "{requests:?}");
}

#[test]
fn an_explicit_reservation_is_obeyed_and_its_rest_is_offered_back_once() {
    let record = record_of_a_burst(Options::new().reserve(400), true, 1000);
    assert_eq!(Vec::from_iter(record.requests.iter().map(|it| it.0)), [400; 3]);
    assert_eq!(record.given_back, [[1000..1200]]);
}

#[test]
fn a_ledger_that_takes_nothing_back_is_asked_for_one_index_at_a_time() {
    let record = record_of_a_burst(Options::new(), false, 100);
    assert_eq!(Vec::from_iter(record.requests.iter().map(|it| it.0)), [1; 100]);
    assert!(record_of_a_burst(Options::new().reserve(8), false, 1).given_back.is_empty());
}

#[test]
fn a_shared_signer_reports_a_failure_to_give_back_and_does_not_try_again() {
    let (signer, record) = recorded(Options::new().reserve(8).keep_ready(3), true);
    let signer = SharedSigner::new(signer).unwrap();
    signer.sign(b"message").unwrap();
    signer.shutdown();
    assert_eq!(record.lock().unwrap().given_back, [[1..8]]);
    // The message is cut to 512 bytes, at the end of a character.
    let message = signer.status().last_error.unwrap().to_string();
    assert_eq!(message, "é".repeat(100) + &"€".repeat(104));
}

#[test]
fn no_index_is_lost_over_a_thousand_clean_restarts() {
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path().join("key");
    let witness = Witness::At(scratch.path().join("witnesses"));
    Signer::create_with(&dir, params(LARGE), Options::new().witness(witness)).unwrap();

    let mut expected = 0..;
    for restart in 0..1000 {
        let signatures = expected.by_ref().take(restart % 7);
        let options = match restart % 3 {
            0 => Options::new().reserve(1024).keep_ready(5),
            _ => Options::new(),
        };
        let mut signer = Signer::open_with(&dir, options).unwrap();
        if restart % 2 == 0 {
            signatures.for_each(|expected| assert_eq!(next_index(&mut signer), expected));
            signer.prepare().unwrap();
        } else {
            let signer = SharedSigner::new(signer).unwrap();
            for expected in signatures {
                assert_eq!(index(&signer, b"message", signer.sign(b"message").unwrap()), expected);
            }
        }
    }
    assert_eq!(unused_in(&dir), [expected.start..1 << 15]);
}

#[test]
fn a_panic_gives_nothing_back() {
    let (_scratch, dir) = new_key(SMALL);
    sign_and_crash(Signer::open_with(&dir, Options::new().reserve(8)).unwrap());
    assert_eq!(unused_in(&dir), [8..32]);
}

#[test]
fn bds_builds_no_tree_again_after_prepared_signatures_were_given_back() {
    for name in ["LMS_SHA256_M24_H10_W2", "HSS_SHA256_M24_H10_W2+H10_W2"] {
        let scratch = tempfile::tempdir().unwrap();
        let dir = scratch.path().join("key");
        let bds = |options: Options| options.strategy(STRATEGIES[2]).keep_ready(8);
        Signer::create_with(&dir, params(name), bds(Options::new())).unwrap();
        // In all, this goes much further than a saved state could catch up.
        for first in (0..900).step_by(100) {
            let (options, leaves) = counting();
            let signer = SharedSigner::new(Signer::open_with(&dir, bds(options)).unwrap()).unwrap();
            for expected in first..first + 100 {
                assert_eq!(index(&signer, b"message", signer.sign(b"message").unwrap()), expected);
            }
            until(|| signer.status().ready == 8);
            assert_eq!(leaves(), 0, "{name} at {first}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_forked_child_gives_nothing_back() {
    let (_scratch, dir) = new_key(SMALL);
    let mut signer = Signer::open_with(&dir, Options::new().reserve(8).keep_ready(2)).unwrap();
    signer.prepare().unwrap();
    let drops_it = |signer: Signer| {
        drop(signer);
        true
    };
    let (has_ended, mut signer) = crate::fork::in_child(signer, drops_it);
    assert!(has_ended);
    assert_eq!(unused_in(&dir), [8..32]);
    assert_eq!(next_index(&mut signer), 0);
    drop(signer);
    assert_eq!(unused_in(&dir), [1..32]);
}
