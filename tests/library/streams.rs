//! Messages in parts, and the indices of those that are abandoned.

use std::io::Write;
use std::pin::pin;
use std::task::Poll;
use std::thread;

use winterleaf::store::KeyDir;
use winterleaf::{Error, Options, SharedSigner, SharedSigning, Signer};

use crate::shared::{index, poll, until};
use crate::util::*;

fn stream(signer: &SharedSigner, start: &[u8]) -> SharedSigning {
    let mut signing = signer.start().unwrap();
    signing.write_all(start).unwrap();
    signing
}

#[test]
fn an_abandoned_stream_leaves_no_trace_in_the_next_signature() {
    for name in ["HSS_SHA256_M24_H5_W2+H5_W2", "XMSSMT-SHAKE256_20/4_192"] {
        for (strategy, verifies) in STRATEGIES.into_iter().zip([true, false, true]) {
            let options = || Options::new().strategy(strategy).verify_before_release(verifies);
            let mut undisturbed = signer_with(name, 30, options());
            let shared = SharedSigner::new(signer_with(name, 30, options())).unwrap();
            for round in 0..4 {
                let expected = undisturbed.sign(b"two parts").unwrap();

                drop(stream(&shared, b"abandoned"));
                let signature = if round % 2 == 0 {
                    shared.sign(b"two parts")
                } else {
                    stream(&shared, b"two parts").finish()
                };
                assert_eq!(signature.unwrap(), expected);
            }
        }
    }
}

#[test]
fn open_streams_are_limited_and_other_calls_go_on() {
    let signer = SharedSigner::new(signer_with(SMALL, 0, Options::new().max_streams(2))).unwrap();
    let [first, _second] = [(); 2].map(|()| stream(&signer, b"slow"));
    assert!(matches!(signer.start(), Err(Error::Busy)));
    signer.sign(b"short").unwrap();
    signer.sign(&[7; 1 << 17]).unwrap();
    drop(first);
    assert_eq!(index(&signer, b"next", stream(&signer, b"next").finish().unwrap()), 0);
}

#[test]
fn aborted_uploads_cannot_drain_a_key() {
    let signer = SharedSigner::new(signer_at("LMS_SHA256_M24_H10_W2", 0)).unwrap();
    let client = |number: u8| {
        let mut indices = Vec::new();
        for _ in 0..128 {
            drop(stream(&signer, b"abandoned"));
            indices.push(index(&signer, &[number], stream(&signer, &[number]).finish().unwrap()));
        }
        indices
    };
    let mut indices = thread::scope(|scope| {
        let clients = [0, 1, 2, 3, 4, 5, 6].map(|number| scope.spawn(move || client(number)));
        clients.map(|client| client.join().unwrap()).concat()
    });
    let rest = std::iter::from_fn(|| signer.sign(b"rest").ok());
    indices.extend(rest.map(|signature| index(&signer, b"rest", signature)));
    indices.sort();
    assert_eq!(indices, Vec::from_iter(0..1024));
}

#[test]
fn slow_uploads_hold_no_short_message_up_and_finish_in_any_order_on_any_thread() {
    let signer = SharedSigner::new(signer_at("HSS_SHA256_M24_H5_W2+H5_W2", 0)).unwrap();
    let uploads = Vec::from_iter((0..200).map(|_| stream(&signer, b"slow")));
    assert_eq!(signer.status().streams, 200);
    assert_eq!(index(&signer, b"short", signer.sign(b"short").unwrap()), 200);

    let finish_all = move || Vec::from_iter(uploads.into_iter().rev().map(SharedSigning::finish));
    let signatures = thread::spawn(finish_all).join().unwrap();
    let indices = signatures.into_iter().map(|it| index(&signer, b"slow", it.unwrap()));
    assert!(indices.eq((0..200).rev()));
    assert_eq!(signer.status().streams, 0);
}

#[test]
fn a_key_is_not_exhausted_while_a_stream_may_bring_an_index_back() {
    let signer = SharedSigner::new(signer_at(SMALL, 31)).unwrap();
    let upload = stream(&signer, b"slow");
    assert!(matches!(signer.sign(b"short"), Err(Error::Busy)));
    drop(upload);
    assert_eq!(index(&signer, b"short", signer.sign(b"short").unwrap()), 31);
    assert!(matches!(signer.start(), Err(Error::Exhausted)));
}

#[test]
fn an_async_start_can_be_spawned() {
    fn sendable<F: Future<Output: Send + 'static> + Send>(future: F) -> F {
        future
    }
    let signer = SharedSigner::new(signer_at(SMALL, 0)).unwrap();
    until(|| signer.status().ready == 1);
    let Poll::Ready(signing) = poll(pin!(sendable(signer.start_async()))) else {
        panic!("it waits")
    };
    assert_eq!(index(&signer, b"", signing.unwrap().finish().unwrap()), 0);
}

#[test]
fn a_stream_keeps_its_key_open_and_the_gaps_are_given_back() {
    let (_scratch, dir) = new_key(SMALL);
    let signer = SharedSigner::new(Signer::open(&dir).unwrap()).unwrap();
    let [first, second, third, fourth] = [(); 4].map(|()| stream(&signer, b"upload"));
    drop(signer);
    second.finish().unwrap();
    fourth.finish().unwrap();
    drop([first, third]);

    assert_eq!(KeyDir::new(&dir).unwrap().info().unwrap().unused, [0..1, 2..3, 4..32]);
    let mut signer = Signer::open(&dir).unwrap();
    assert_eq!([(); 4].map(|()| next_index(&mut signer)), [0, 2, 4, 5]);
}

#[test]
fn a_stream_that_is_open_at_a_shutdown_keeps_its_index() {
    let (_scratch, dir) = new_key(SMALL);
    let signer = SharedSigner::new(Signer::open(&dir).unwrap()).unwrap();
    let upload = stream(&signer, b"late");
    signer.shutdown();
    assert!(matches!(signer.start(), Err(Error::Closed)));
    assert_eq!(next_index(&mut Signer::open(&dir).unwrap()), 1);
    assert_eq!(index(&signer, b"late", upload.finish().unwrap()), 0);
}

#[test]
fn more_gaps_than_a_ledger_holds_cost_only_the_surplus() {
    let (scratch, dir) = new_key("LMS_SHA256_M24_H10_W2");
    let signer = SharedSigner::new(Signer::open(&dir).unwrap()).unwrap();
    let mut uploads = Vec::new();
    for _ in 0..300 {
        uploads.push(stream(&signer, b"abandoned"));
        signer.sign(b"short").unwrap();
    }
    drop((uploads, signer));

    let key = KeyDir::new(&dir).unwrap();
    let unused = key.info().unwrap().unused;
    assert_eq!((unused.len(), unused.last()), (100, Some(&(600..1024))));
    assert!(unused[..99].iter().all(|gap| gap.start % 2 == 0 && gap.end == gap.start + 1));
    // Such a ledger still has room to record a move of all of them.
    key.split(99 + 424, scratch.path().join("moved"), None).unwrap();
}

#[cfg(unix)]
#[test]
fn a_forked_child_can_neither_finish_a_stream_nor_give_it_back() {
    use crate::fork::in_child;

    let signer = SharedSigner::new(signer_at(SMALL, 0)).unwrap();
    let upload = stream(&signer, b"upload");
    let (refused, upload) = in_child(upload, |it| matches!(it.finish(), Err(Error::Forked)));
    let (ended, upload) = in_child(upload, |upload| {
        drop(upload);
        matches!(signer.start(), Err(Error::Forked))
    });
    assert!(refused && ended);
    assert_eq!(index(&signer, b"upload", upload.finish().unwrap()), 0);
}
