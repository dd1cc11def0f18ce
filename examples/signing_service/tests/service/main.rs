//! `examples/signing_service`, as its clients and its operator meet it.

#![cfg(unix)]

mod http;
mod process;
mod prometheus;

use std::io::Read;
use std::net::{Shutdown, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use winterleaf::store::KeyDir;

use crate::http::{Framing, PATIENCE};
use crate::process::{Key, Service};

/// A key of this set makes 32 signatures, and retires after 28 if it has a successor.
const SMALL: &str = "LMS_SHA256_M32_H5_W4";
const UPLOAD_LIMIT: u64 = 8 << 30;

fn small_keys<const N: usize>() -> (TempDir, [Key; N]) {
    let scratch = tempfile::tempdir().unwrap();
    let keys = std::array::from_fn(|i| Key::create(scratch.path(), &format!("key{i}"), SMALL));
    (scratch, keys)
}

/// Signs one message, checks that `key` did it, and returns the index.
fn sign_with(service: &Service, key: &Key) -> u64 {
    key.check(b"message", &service.connect().sign(b"message"))
}

fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn whole_uploads_are_signed_and_counted() {
    let (_scratch, [key, next]) = small_keys();
    let service = Service::start(&[&key, &next]);
    let mut client = service.connect();
    let long = vec![7; 3 << 20];
    assert_eq!(key.check(&long, &client.sign(&long)), 0);
    assert_eq!(key.check(b"", &client.sign(b"")), 1);
    client.start_upload(Framing::Chunked, b"two ");
    client.send_chunk(b"chunks");
    client.send_chunk(b"");
    assert_eq!(key.check(b"two chunks", &client.response()), 2);
    assert_eq!(client.ask_to_upload(Framing::Length(UPLOAD_LIMIT + 1)).code, 413);

    let status = service.json("/status");
    assert_eq!(status["params"], SMALL);
    assert_eq!(status["public_key"], key.public.to_bytes().to_string());
    assert_eq!(status["remaining"], 29);
    assert_eq!(status["served"], 3);
    for count in ["ready", "waiting", "missed", "failures"] {
        assert!(status[count].is_u64(), "{count}");
    }

    let metrics = prometheus::scrape(&service);
    let of_key = |name: &str, key: &Key| metrics[&format!("{name}{{key_id=\"{}\"}}", key.id)];
    assert_eq!(of_key("winterleaf_served_total", &key), 3.0);
    assert_eq!(of_key("winterleaf_remaining_signatures", &key), 29.0);
    assert_eq!(of_key("winterleaf_remaining_signatures", &next), 32.0);
    assert_eq!(metrics["winterleaf_refusals_total{reason=\"too_large\"}"], 1.0);
    assert_eq!(metrics["winterleaf_refusals_total{reason=\"busy\"}"], 0.0);
}

#[test]
fn an_upload_that_is_cut_short_is_not_signed_and_costs_no_index() {
    let (_scratch, [key]) = small_keys();
    let service = Service::start(&[&key]);
    let endings: [(Framing, &[u8]); 5] = [
        (Framing::Length(5), b""),
        (Framing::Chunked, b""),
        (Framing::Chunked, b"8\r\nhalf"),
        (Framing::Chunked, b"0\r\n"),
        (Framing::Chunked, b"no size\r\n"),
    ];
    // There are more of these uploads than the key has indices.
    for (framing, ending) in endings.repeat(4) {
        let mut listening = service.connect();
        listening.start_upload(framing, b"half");
        listening.send(ending);
        listening.stream.get_ref().shutdown(Shutdown::Write).unwrap();
        assert_eq!(listening.response().code, 400);

        let mut vanishing = service.connect();
        vanishing.start_upload(framing, b"half");
        vanishing.send(ending);
    }
    wait_until(|| service.json("/status")["abandoned"] == 40);
    assert_eq!(sign_with(&service, &key), 0);
    service.terminate();
    key.assert_no_index_is_repeated_or_lost(&[0]);
}

#[test]
fn no_request_fails_while_the_keys_rotate() {
    let (_scratch, keys) = small_keys::<3>();
    let service = Service::start(&keys.each_ref());
    let published = service.json("/keys");
    for (i, key) in keys.iter().enumerate() {
        assert_eq!(published[i]["key_id"], key.id);
        assert_eq!(published[i]["public_key"], key.public.to_bytes().to_string());
    }

    let client = || {
        service.connect().start_upload(Framing::Chunked, b"aborted");
        [(); 4].map(|()| service.connect().sign(b"message"))
    };
    let responses = thread::scope(|scope| {
        let clients = [(); 16].map(|()| scope.spawn(client));
        Vec::from_iter(clients.into_iter().flat_map(|client| client.join().unwrap()))
    });
    service.terminate();

    assert!(responses.iter().all(|response| response.code == 200));
    for key in &keys {
        let its_own = responses.iter().filter(|it| it.headers["winterleaf-key-id"] == key.id);
        let indices = Vec::from_iter(its_own.map(|response| key.check(b"message", response)));
        assert!((1..32).contains(&indices.len()), "each key is used, and none runs out");
        key.assert_no_index_is_repeated_or_lost(&indices);
    }
}

#[test]
fn unfinished_uploads_that_hold_the_last_indices_make_only_the_last_key_busy() {
    let (_scratch, [first, last]) = small_keys();
    let service = Service::start(&[&first, &last]);
    let mut uploads = Vec::from_iter((0..28 + 32).map(|_| service.connect()));
    for upload in &mut uploads {
        upload.start_upload(Framing::Chunked, b"slow");
    }
    assert_eq!(service.connect().sign(b"message").code, 429);

    drop(uploads);
    wait_until(|| service.json("/keys")[0]["streams"] == 0);
    assert_eq!(sign_with(&service, &first), 0);
}

#[test]
fn a_restart_goes_on_with_the_right_key_and_index() {
    let (_scratch, [first, last]) = small_keys();
    for (key, indices) in [(&first, 0..20), (&first, 20..28), (&last, 0..5), (&last, 5..32)] {
        let service = Service::start(&[&first, &last]);
        assert_eq!(service.json("/status")["key_id"], key.id);
        let first_as_published = &service.json("/keys")[0];
        assert_eq!(first_as_published["public_key"], first.public.to_bytes().to_string());
        for index in indices {
            assert_eq!(sign_with(&service, key), index);
        }
        service.signal("INT");
        service.wait();
    }

    let service = Service::start(&[&first, &last]);
    let response = service.connect().sign(b"message");
    assert_eq!(response.code, 503);
    assert_eq!(response.text(), "the key is exhausted\n");
    service.terminate();
    first.assert_no_index_is_repeated_or_lost(&Vec::from_iter(0..28));
}

#[test]
fn sigterm_lets_an_upload_finish_and_ends_a_stalled_one_without_loss() {
    let (_scratch, [key]) = small_keys();
    let service = Service::start(&[&key]);
    let mut stalled = service.connect();
    stalled.start_upload(Framing::Length(100), b"half");
    let mut in_its_headers = service.connect();
    in_its_headers.send(b"POST /sign HT");
    let mut finishing = service.connect();
    finishing.start_upload(Framing::Length(12), b"before");

    service.signal("TERM");
    wait_until(|| TcpStream::connect(&service.address).is_err());
    finishing.send(b" after");
    assert_eq!(key.check(b"before after", &finishing.response()), 1);
    service.wait();

    assert_eq!(stalled.stream.read(&mut [0]).unwrap_or(0), 0, "it got an answer");
    key.assert_no_index_is_repeated_or_lost(&[1]);
}

#[test]
fn a_failure_of_the_store_is_counted_and_logged_but_its_path_is_not_shown() {
    let (scratch, [key]) = small_keys();
    let service = Service::start(&[&key]);
    wait_until(|| service.json("/status")["ready"] == 1);
    std::fs::remove_dir_all(scratch.path().join("witnesses")).unwrap();
    assert_eq!(sign_with(&service, &key), 0);

    let response = service.connect().sign(b"message");
    assert_eq!(response.code, 503);
    assert_eq!(response.text(), "signing failed; see the log\n");
    let metrics = prometheus::scrape(&service);
    assert!(metrics[&format!("winterleaf_failures_total{{key_id=\"{}\"}}", key.id)] >= 1.0);
    assert_eq!(metrics["winterleaf_refusals_total{reason=\"signer_failed\"}"], 1.0);

    let path = scratch.path().to_str().unwrap();
    for route in ["/status", "/keys", "/metrics"] {
        assert!(!service.connect().get(route).text().contains(path), "{route}");
    }
    assert!(service.terminate().contains(path));
}

#[test]
fn a_bad_next_key_stops_the_start_and_costs_no_index() {
    let (scratch, [key]) = small_keys();
    let split = scratch.path().join("split");
    KeyDir::new(&key.dir).unwrap().split(8, &split, None).unwrap();
    let absent = scratch.path().join("absent");
    for (next, message) in [(Some(split), "earlier key"), (Some(absent), "absent"), (None, "usage")]
    {
        let mut command = Service::command(&[&key]);
        command.env("XDG_STATE_HOME", scratch.path()).arg("--next").args(next);
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
    }
    key.assert_no_index_is_repeated_or_lost(&Vec::from_iter(24..32));
}

#[test]
#[ignore = "slow: it waits 30 seconds, and uploads 8 GiB"]
fn an_upload_that_stalls_or_never_ends_is_refused() {
    let (_scratch, [key]) = small_keys();
    let service = Service::start(&[&key]);
    let mut stalled = service.connect();
    stalled.start_upload(Framing::Length(100), b"half");

    let mut endless = service.connect();
    endless.start_upload(Framing::Chunked, b"1");
    let mebibyte = vec![0; 1 << 20];
    endless.send(format!("{UPLOAD_LIMIT:x}\r\n").as_bytes());
    for _ in 0..UPLOAD_LIMIT >> 20 {
        endless.send(&mebibyte);
    }
    assert_eq!(endless.response().code, 413);
    assert_eq!(stalled.response().code, 408);
    service.terminate();
    key.assert_no_index_is_repeated_or_lost(&[]);
}
