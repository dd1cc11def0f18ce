//! Loads the service from 64 connections, on Linux, and aborts a tenth of the uploads.
//! It fails if an index is repeated or lost, or if memory grows.
//!
//! `cargo bench -p signing_service`

#[path = "../tests/service/http.rs"]
mod http;
#[path = "../tests/service/process.rs"]
mod process;

use std::time::Instant;

use crate::http::Framing;
use crate::process::{Key, Service};

const SET: &str = "HSS_SHA256_M32_H15_W4+H5_W4";
const CONNECTIONS: usize = 64;
const ROUNDS: usize = 4;
const UPLOADS_PER_CONNECTION: usize = 400;
const MESSAGE_LEN: usize = 1024;
const LARGE_UPLOAD_MIB: u64 = 4096;

/// A leak of 40 bytes for each request after the second round would exceed this.
const MEMORY_MARGIN_KB: u64 = 2000;

fn main() {
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let key = Key::create(scratch.path(), "key", SET);
    let service = Service::start(&[&key]);

    println!("| {SET}: signatures so far | a second | peak resident memory |");
    println!("| ---: | ---: | ---: |");
    let mut received = Vec::new();
    let mut peaks = Vec::new();
    for _ in 0..ROUNDS {
        let start = Instant::now();
        let indices = round(&service, &key);
        let rate = indices.len() as f64 / start.elapsed().as_secs_f64();
        received.extend(indices);
        let peak = peak_memory_kb(&service);
        println!("| {} | {rate:.0} | {peak} kB |", received.len());
        peaks.push(peak);
    }
    let peak_under_load = peaks[ROUNDS - 1];
    assert!(peak_under_load < peaks[1] + MEMORY_MARGIN_KB, "memory grows with the requests");

    received.push(large_upload(&service, &key));
    let peak = peak_memory_kb(&service);
    println!("| and one of {LARGE_UPLOAD_MIB} MiB | - | {peak} kB |");
    assert!(peak < peak_under_load + MEMORY_MARGIN_KB, "memory grows with an upload's size");

    let aborted = ROUNDS * CONNECTIONS * UPLOADS_PER_CONNECTION / 10;
    assert_eq!(service.json("/status")["abandoned"], aborted);
    service.terminate();
    key.assert_no_index_is_repeated_or_lost(&received);
    println!("\n{aborted} uploads were aborted. No index was repeated or lost.");
}

/// Runs all clients at once, and returns the indices that they received.
fn round(service: &Service, key: &Key) -> Vec<u64> {
    std::thread::scope(|scope| {
        let clients = [(); CONNECTIONS].map(|()| scope.spawn(|| client(service, key)));
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    })
}

fn client(service: &Service, key: &Key) -> Vec<u64> {
    let mut connection = service.connect();
    let mut indices = Vec::new();
    for number in 0..UPLOADS_PER_CONNECTION {
        let message = [number as u8; MESSAGE_LEN];
        if number % 10 == 5 {
            let is_chunked = number % 20 == 5;
            let framing =
                if is_chunked { Framing::Chunked } else { Framing::Length(MESSAGE_LEN as u64) };
            connection.start_upload(framing, &message[..MESSAGE_LEN / 2]);
            // Replacing the connection closes it, in the middle of that body.
            connection = service.connect();
        } else {
            let response = connection.sign(&message);
            indices.push(key.check(&message, &response));
        }
    }
    indices
}

/// Uploads one very large message, verifies its signature, and returns the index.
fn large_upload(service: &Service, key: &Key) -> u64 {
    let mebibyte = vec![7; 1 << 20];
    let mut connection = service.connect();
    connection.start_upload(Framing::Length(LARGE_UPLOAD_MIB << 20), b"");
    for _ in 0..LARGE_UPLOAD_MIB {
        connection.send(&mebibyte);
    }
    let response = connection.response();
    assert_eq!(response.code, 200);

    let mut verification = key.public.start(&response.body).unwrap();
    for _ in 0..LARGE_UPLOAD_MIB {
        verification.update(&mebibyte);
    }
    verification.finish().unwrap();
    key.check_headers(&response)
}

/// The peak also shows memory that was taken for a request and freed after it.
fn peak_memory_kb(service: &Service) -> u64 {
    let path = format!("/proc/{}/status", service.process.id());
    let status = std::fs::read_to_string(path).expect("Linux");
    let size = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    size.trim_end_matches("kB").trim().parse().unwrap()
}
