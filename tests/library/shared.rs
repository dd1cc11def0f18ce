//! The handle for services.

use std::num::NonZeroU64;
use std::ops::Range;
use std::pin::{Pin, pin};
use std::sync::{Mutex, mpsc};
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::{Duration, Instant};

use winterleaf::ledger::{KeyId, Ledger};
use winterleaf::{Error, Options, SharedSigner, Signature, Signer, StoreError, StoreErrorKind};

use crate::util::*;

pub fn index(signer: &SharedSigner, message: &[u8], signature: Signature) -> u64 {
    signer.verifying_key().verify(message, signature.as_ref()).unwrap();
    assert_eq!(signer.verifying_key().parse(&signature).unwrap().index, signature.index());
    signature.index().unwrap()
}

/// The limit only turns a hang into a failure.
#[track_caller]
pub fn until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never came true");
        thread::yield_now();
    }
}

pub fn poll<F: Future>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

/// A ledger whose every commit waits for its result. It panics if none will come.
struct Gated(KeyId, Mutex<mpsc::Receiver<Option<Range<u64>>>>);

impl Ledger for Gated {
    fn key_id(&self) -> KeyId {
        self.0
    }

    fn remaining(&self) -> u64 {
        1
    }

    fn next_index(&self) -> Option<u64> {
        Some(0)
    }

    fn reserve(&mut self, _: NonZeroU64) -> Result<Range<u64>, Error> {
        let range = self.1.get_mut().unwrap().recv().expect("the test is over");
        range.ok_or(StoreError::new(StoreErrorKind::Io, "the disk is full").into())
    }
}

/// The gate comes last, so that it is dropped first.
fn gated(options: Options) -> (SharedSigner, mpsc::Sender<Option<Range<u64>>>) {
    let (gate, commits) = mpsc::channel();
    let signer =
        Signer::generate(params(SMALL), options, |new| Ok(Gated(new.key_id(), commits.into())));
    (SharedSigner::new(signer.unwrap()).unwrap(), gate)
}

#[test]
fn threads_use_every_index_once_across_rollovers() {
    let options = Options::new().keep_ready(4).strategy(STRATEGIES[2]);
    let mut signer = signer_with("HSS_SHA256_M24_H5_W2+H5_W2", 0, options);
    signer.prepare().unwrap();
    let signer = SharedSigner::new(signer).unwrap();
    let threads = Vec::from_iter((0..8u8).map(|i| {
        let signer = signer.clone();
        thread::spawn(move || {
            Vec::from_iter((0..128).map(|_| index(&signer, &[i], signer.sign(&[i]).unwrap())))
        })
    }));
    let mut indices: Vec<u64> = threads.into_iter().flat_map(|it| it.join().unwrap()).collect();
    indices.sort();
    assert_eq!(indices, Vec::from_iter(0..1024));
    (0..3).for_each(|_| assert!(matches!(signer.sign(b"more"), Err(Error::Exhausted))));
    let status = signer.status();
    assert_eq!((status.remaining, status.ready, status.served), (0, 0, 1024));
}

#[test]
fn tasks_share_one_executor_thread() {
    let signer = SharedSigner::new(signer_at("LMS_SHA256_M24_H10_W2", 0)).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let tasks = Vec::from_iter((0..200).map(|_| {
        let signer = signer.clone();
        runtime.spawn(
            async move { index(&signer, b"task", signer.sign_async(b"task").await.unwrap()) },
        )
    }));
    let mut indices = Vec::from_iter(tasks.into_iter().map(|task| runtime.block_on(task).unwrap()));
    indices.sort();
    assert_eq!(indices, Vec::from_iter(0..200));
    runtime.block_on(signer.shutdown_async());
    assert!(matches!(signer.sign(b"late"), Err(Error::Closed)));
}

#[test]
fn the_queue_is_refilled_to_its_bound_and_counted() {
    let signer = SharedSigner::new(signer_with(SMALL, 0, Options::new().keep_ready(5))).unwrap();
    for used in 0..10 {
        until(|| signer.status().ready == 5);
        let status = signer.status();
        assert_eq!((status.remaining, status.served, status.missed), (32 - used, used, 0));
        signer.sign(b"message").unwrap();
    }
}

#[test]
fn a_slow_store_blocks_no_task_and_the_line_is_bounded() {
    let (signer, gate) = gated(Options::new().max_waiting(3));
    let mut calls = Vec::from_iter((0..3).map(|_| Box::pin(signer.sign_async(b"message"))));
    assert!(calls.iter_mut().all(|call| poll(call.as_mut()).is_pending()));
    assert!(matches!(signer.sign(b"one too many"), Err(Error::Busy)));
    assert_eq!((signer.status().waiting, signer.status().missed), (3, 4));

    // The first gives up, so the index goes to the second, even if the third asks sooner.
    drop(calls.remove(0));
    gate.send(Some(7..8)).unwrap();
    until(|| signer.status().ready == 1);
    assert!(poll(calls[1].as_mut()).is_pending());
    let Poll::Ready(signature) = poll(calls[0].as_mut()) else { panic!("it is its turn") };
    assert_eq!(index(&signer, b"message", signature.unwrap()), 7);
    drop(gate);
}

#[test]
fn a_long_message_yields_to_other_tasks() {
    let signer = SharedSigner::new(signer_at(SMALL, 0)).unwrap();
    let message = vec![7; 1 << 20];
    until(|| signer.status().ready == 1);
    let mut call = pin!(signer.sign_async(&message));
    assert!((0..15).all(|_| poll(call.as_mut()).is_pending()));
    let Poll::Ready(signature) = poll(call) else { panic!("the message has ended") };
    assert_eq!(index(&signer, &message, signature.unwrap()), 0);
}

#[test]
fn an_error_of_the_store_reaches_all_who_wait_and_signing_resumes() {
    let (signer, gate) = gated(Options::new());
    let mut calls = Vec::from_iter((0..3).map(|_| Box::pin(signer.sign_async(b"message"))));
    assert!(calls.iter_mut().all(|call| poll(call.as_mut()).is_pending()));
    gate.send(None).unwrap();
    until(|| signer.status().failures == 1);
    for call in &mut calls {
        let Poll::Ready(Err(error)) = poll(call.as_mut()) else { panic!("it has failed") };
        assert_eq!(error.to_string(), "the disk is full");
    }
    gate.send(Some(3..5)).unwrap();
    assert_eq!(index(&signer, b"message", signer.sign(b"message").unwrap()), 3);
}

#[test]
fn an_error_that_nobody_waited_for_is_only_counted() {
    let (signer, gate) = gated(Options::new());
    gate.send(None).unwrap();
    until(|| signer.status().failures == 1);
    gate.send(Some(3..5)).unwrap();
    assert_eq!(index(&signer, b"message", signer.sign(b"message").unwrap()), 3);
    let last_error = signer.status().last_error.unwrap();
    assert_eq!(last_error.to_string(), "the disk is full");
    assert_eq!(last_error.store_kind(), Some(StoreErrorKind::Io));
}

#[test]
fn a_call_that_is_dropped_costs_no_index() {
    let signer = SharedSigner::new(signer_at(SMALL, 0)).unwrap();
    let message = vec![7; 1 << 17];
    for _ in 0..3 {
        until(|| signer.status().ready >= 1);
        assert!(poll(pin!(signer.sign_async(&message))).is_pending());
    }
    assert_eq!((signer.status().remaining, signer.status().abandoned), (32, 3));
    assert_eq!(index(&signer, &message, signer.sign(&message).unwrap()), 0);
}

#[test]
fn a_wait_ends_at_its_deadline_and_costs_no_index() {
    let (signer, gate) = gated(Options::new());
    for timeout in [Duration::ZERO, Duration::from_millis(5)] {
        assert!(matches!(signer.sign_timeout(b"message", timeout), Err(Error::TimedOut)));
        assert!(matches!(signer.start_timeout(timeout), Err(Error::TimedOut)));
    }
    assert_eq!(signer.status().waiting, 0);

    gate.send(Some(3..6)).unwrap();
    assert_eq!(index(&signer, b"", signer.sign_timeout(b"", Duration::MAX).unwrap()), 3);
    let signing = signer.start_timeout(Duration::MAX).unwrap();
    assert_eq!(index(&signer, b"", signing.finish().unwrap()), 4);
}

#[test]
fn more_signatures_are_ready_under_load() {
    let signer = signer_at("HSS_SHA256_M24_H5_W2+H5_W2+H5_W2+H5_W2", 0);
    let signer = SharedSigner::new(signer).unwrap();
    // On a busy machine the worker may take a pause for the end of the burst.
    until(|| {
        for _ in 0..20 {
            signer.sign(b"message").unwrap();
        }
        thread::sleep(Duration::from_millis(10));
        signer.status().ready == 16
    });
}

#[test]
fn generic_code_can_sign_through_a_handle() {
    use winterleaf::signature::{self, AsyncSigner, Keypair, Verifier};

    fn round_trip<K>(key: &K)
    where
        K: signature::Signer<Signature> + AsyncSigner<Signature> + Keypair,
        K::VerifyingKey: Verifier<Signature>,
    {
        key.verifying_key().verify(b"one", &key.try_sign(b"one").unwrap()).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let signature = runtime.block_on(key.sign_async(b"two")).unwrap();
        key.verifying_key().verify(b"two", &signature).unwrap();
        assert!(key.try_sign(b"exhausted").is_err());
    }
    round_trip(&SharedSigner::new(signer_at(SMALL, 30)).unwrap());
}

#[test]
fn a_panic_in_the_store_leaves_nobody_waiting() {
    let (signer, gate) = gated(Options::new());
    thread::scope(|scope| {
        let caller = scope.spawn(|| signer.sign(b"message"));
        until(|| signer.status().waiting == 1);
        drop(gate);
        assert!(matches!(caller.join().unwrap(), Err(Error::Closed)));
    });
}

#[test]
fn shutting_down_or_dropping_closes_the_key() {
    let (_scratch, dir) = new_key(SMALL);
    let open =
        || SharedSigner::new(Signer::open_with(&dir, Options::new().reserve(4)).unwrap()).unwrap();
    let first = open();
    assert_eq!(index(&first, b"a", first.sign(b"a").unwrap()), 0);
    first.clone().shutdown();
    assert!(matches!(first.sign(b"b"), Err(Error::Closed)));

    let second = open();
    drop(second.clone());
    assert_eq!(index(&second, b"c", second.sign(b"c").unwrap()), 1);
    drop(second);
    assert_eq!(next_index(&mut Signer::open(&dir).unwrap()), 2);
}

#[cfg(unix)]
#[test]
fn a_forked_child_is_refused_and_does_not_hang() {
    let signer = SharedSigner::new(signer_at(SMALL, 0)).unwrap();
    until(|| signer.status().ready == 1);
    let (refused, signer) =
        crate::fork::in_child(signer, |signer| matches!(signer.sign(b"child"), Err(Error::Forked)));
    assert!(refused);
    assert_eq!(index(&signer, b"parent", signer.sign(b"parent").unwrap()), 0);
}
