//! A key directory's ledger and witness: only an index that both still offer is released.
//!
//! An input is four slots, each a length and then a record's body.

#![no_main]

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use winterleaf::Signer;
use winterleaf::store::{KeyDir, Witness};
use winterleaf_fuzz::{MESSAGE, body, impatient, record, sow};

const SLOT_LEN: usize = 4096;

struct Site {
    key: PathBuf,
    files: [(PathBuf, &'static [u8; 8]); 2],
    /// The ledger's id and the key's, which start each body.
    ids: Vec<u8>,
    /// The field that names the witness. No input may name another place.
    binding: Vec<u8>,
}

static SITE: LazyLock<Site> = LazyLock::new(|| {
    let dir = tempfile::tempdir().expect("a directory").keep();
    let (key, options) = (dir.join("key"), impatient().witness(Witness::At(dir.clone())));
    Signer::create_with(&key, "LMS_SHA256_M24_H5_W1".parse().expect("a set"), options)
        .expect("a key");
    let witness = KeyDir::new(&key).and_then(|it| it.info()).expect("a key").witness;
    let ledger = fs::read(key.join("ledger")).expect("a ledger");
    let files = [(key.join("ledger"), b"WLLEDGER"), (witness.expect("a witness"), b"WLWITNES")];
    Site { key, files, ids: body(&ledger)[..48].into(), binding: body(&ledger)[84..].into() }
});

fn seeds() -> [Vec<u8>; 1] {
    let slot = |sequence: u64, tail: &[u8]| {
        let ranges = [1u64, 9, 20, 30].map(u64::to_be_bytes).concat();
        let fields =
            [&sequence.to_be_bytes()[..], &1u64.to_be_bytes(), &[0, 0, 0, 32], &ranges, tail]
                .concat();
        [vec![fields.len() as u8], fields].concat()
    };
    [[slot(1, b"W"), slot(2, b"W"), slot(1, &[0; 4]), slot(2, &[0; 4])].concat()]
}

fuzz_target!(init: sow(seeds()), |input: &[u8]| {
    let mut input = input;
    for (path, magic) in &SITE.files {
        let slots = [(); 2].map(|()| {
            let fields = input.split_off_first().and_then(|&len| input.split_off(..len.into()));
            let fields = fields.unwrap_or_default();
            let body = match fields.strip_suffix(b"W") {
                Some(fields) => [&SITE.ids, fields, &SITE.binding].concat(),
                None => [&SITE.ids, fields].concat(),
            };
            let mut slot = if fields.contains(&b'/') { Vec::new() } else { record(magic, &body) };
            slot.resize(SLOT_LEN, 0);
            slot
        });
        fs::write(path, slots.concat()).expect("room");
    }
    let dir = KeyDir::new(&SITE.key).expect("a path");
    // One from a split would adopt a witness in the user's state directory.
    let Some(before) = dir.info().ok().filter(|it| !it.awaits_witness) else { return };
    let sign = || Signer::open_with(&SITE.key, impatient())?.sign(MESSAGE);
    if let Ok(signature) = sign() {
        let index = u32::from_be_bytes(*signature.first_chunk().expect("q")).into();
        assert_eq!((before.next_index, before.problem), (Some(index), None));
        let after = dir.info().expect("it still opens");
        assert!(after.remaining == before.remaining - 1 && !after.unused.iter().any(|it| it.contains(&index)));
    } else if dir.recover(None).is_ok() {
        let after = dir.info().expect("it still opens");
        assert!(after.remaining <= before.remaining && after.problem.is_none());
    }
});
