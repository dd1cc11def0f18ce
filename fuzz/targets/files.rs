//! Key and signature files, as the command line reads them.

#![no_main]
#![allow(dead_code)]

#[path = "../../src/bin/winterleaf/failure.rs"]
mod failure;
#[path = "../../src/bin/winterleaf/framing.rs"]
mod framing;
#[path = "../../src/bin/winterleaf/input/mod.rs"]
mod input;
#[path = "../../src/bin/winterleaf/output/pem.rs"]
mod pem;
#[path = "../../src/bin/winterleaf/targets/mod.rs"]
mod targets;
#[path = "../../src/bin/winterleaf/terminal.rs"]
mod terminal;

use input::{armor, certificate, public_key, raw_key, recognize, signature};
use libfuzzer_sys::fuzz_target;
use winterleaf::pkix::{self, SelfSigned, cms};
use winterleaf_fuzz::{SETS, SIGNED, signer, write_seeds};

fn pem(key: &winterleaf::VerifyingKey) -> Vec<u8> {
    pem::public_key(key).ok().expect("every key has a PEM form").into()
}

fn seeds() -> Vec<Vec<u8>> {
    let mut signer = signer(SETS[0]);
    let key = signer.verifying_key();
    let objects = [
        pkix::public_key_to_der(&key),
        SelfSigned::new("CN=A").and_then(|it| it.sign(&mut signer)),
        cms::Builder::new().sign_attached(&mut signer, b"image"),
        Ok(key.to_bytes().to_vec()),
        Ok(SIGNED[0].signatures[0].clone()),
    ];
    let mut seeds = Vec::new();
    for bytes in objects.into_iter().flatten() {
        let pem = pem::certificate(&bytes).ok().expect("it is short");
        let utf16 = format!("\u{feff}{pem}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let array = format!("/* key */ key[] = {{{bytes:#x?}}}; // end");
        seeds.extend([hex::encode(&bytes).into(), array.into(), utf16, pem.into(), bytes]);
    }
    for signed in SIGNED.iter() {
        seeds.push(pem(&signed.key));
    }
    seeds
}

fuzz_target!(init: write_seeds(seeds()), |input: &[u8]| {
    let content = armor::decode(input.into());
    let own = &SIGNED[0].key;
    for expected in [None, Some(public_key::Expected::Scheme(winterleaf::Scheme::Xmss))] {
        // A key survives being exported.
        if let Ok(key) = public_key::parse(&content, expected) {
            let again = public_key::parse(&armor::decode(pem(&key)), None);
            assert!(again.is_ok_and(|it| it.to_bytes().ends_with(&key.to_bytes())));
            assert!(!raw_key::set_of(&key).is_empty());
        }
    }
    if let Some(signed) = certificate::Signed::parse(&content.bytes) {
        let _ = signed.check_algorithm();
    }
    recognize::mistake(&content, "a signature");
    input::mixed_levels::refusal(&SIGNED[1].key, &content.bytes);
    if let Some(digest) = input::digest::from_hex(input) {
        assert_eq!(input::digest::from_hex(hex::encode(&digest).as_bytes()), Some(digest));
    }

    let file = tempfile::NamedTempFile::new().expect("a file");
    std::fs::write(&file, input).expect("room");
    if let Err(failure) = signature::read(file.path(), own, file.path()) {
        let is_unjudged = ["not supported", "keep it private"].iter().any(|it| failure.message.contains(it));
        assert!(failure.status == failure::Status::Invalid || is_unjudged);
    }
});
