//! The key directory: locking, reservations, and damage to the secret and the ledger.

use std::fs;
use std::path::Path;
use std::sync::Mutex;

use sha2::{Digest, Sha256};
use winterleaf::StoreErrorKind::{
    AlreadyExists, Damaged, Locked, NotFound, RolledBack, Unsupported,
};
use winterleaf::store::KeyDir;
use winterleaf::{Options, Signer};

use crate::util::{SMALL, new_key, next_index, params, sign_and_crash, store_error};

const SLOT: usize = 4096;

fn next_on_disk(dir: &Path) -> Option<u64> {
    KeyDir::new(dir).unwrap().info().unwrap().next_index
}

#[test]
fn a_failed_file_operation_keeps_its_cause() {
    let (_scratch, dir) = new_key(SMALL);
    let error = Signer::create(dir.join("secret/below"), params(SMALL)).unwrap_err();
    let winterleaf::Error::Store(error) = error else { panic!("{error}") };
    let cause = error.detail().source().unwrap().downcast_ref::<std::io::Error>().unwrap();
    assert!(error.to_string().contains(&cause.to_string()), "{error}");
}

#[test]
fn a_key_is_never_overwritten() {
    let (scratch, dir) = new_key(SMALL);
    let before = KeyDir::new(&dir).unwrap().info().unwrap();
    for taken in [&dir, scratch.path(), &dir.join("secret")] {
        assert_eq!(store_error(Signer::create(taken, params(SMALL))), AlreadyExists);
    }
    assert_eq!(KeyDir::new(&dir).unwrap().info().unwrap(), before);
    assert_eq!(store_error(Signer::open(scratch.path().join("nothing"))), NotFound);
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_a_key() {
    use std::os::unix::fs::PermissionsExt;
    let (_scratch, dir) = new_key(SMALL);
    let mode = |name: &str| fs::metadata(dir.join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!([".", "secret", "ledger"].map(mode), [0o700, 0o600, 0o600]);
}

#[test]
fn a_backup_that_is_restored_at_once_is_refused() {
    // Each round is as fast as can be, so that the file system may give the same inode numbers and
    // times again.
    for _ in 0..20 {
        let (_scratch, dir) = new_key(SMALL);
        let files = dir.read_dir().unwrap().map(|entry| entry.unwrap().path());
        let backup = Vec::from_iter(files.filter_map(|path| Some((fs::read(&path).ok()?, path))));
        Signer::open(&dir).unwrap().sign(b"message").unwrap();
        let mut files = dir.read_dir().unwrap().map(|entry| entry.unwrap().path());
        let is_seal = |path: &std::path::PathBuf| path.to_str().unwrap().contains("seal-");
        fs::remove_file(files.find(is_seal).unwrap()).unwrap();
        backup.iter().for_each(|(bytes, path)| fs::write(path, bytes).unwrap());
        assert_eq!(store_error(Signer::open(&dir)), RolledBack);
    }
}

#[test]
fn a_new_key_writes_nothing_outside_its_directory_and_may_be_renamed() {
    let (scratch, dir) = new_key(SMALL);
    assert_eq!(scratch.path().read_dir().unwrap().count(), 1);
    assert_eq!(
        dir.read_dir().unwrap().count(),
        4,
        "the secret, the ledger, the seal and the cache"
    );
    let renamed = scratch.path().join("renamed");
    fs::rename(&dir, &renamed).unwrap();
    assert_eq!(next_index(&mut Signer::open(&renamed).unwrap()), 0);
    assert_eq!(KeyDir::new(&renamed).unwrap().info().unwrap().witness, None);
}

#[test]
fn a_check_finds_a_seed_that_does_not_give_the_root() {
    let (_scratch, dir) = new_key(SMALL);
    let secret = fs::read(dir.join("secret")).unwrap();
    let last_of_seed = secret.len() - 33;
    forge(&dir.join("secret"), last_of_seed, &[secret[last_of_seed] ^ 1]);
    let dir = KeyDir::new(&dir).unwrap();
    assert_eq!(dir.info().unwrap().problem, None);
    assert_eq!(store_error(dir.check(Options::new())), Damaged);
}

#[test]
fn a_second_opener_is_refused() {
    let (_scratch, dir) = new_key(SMALL);
    let first = Signer::open(&dir).unwrap();
    assert_eq!(store_error(Signer::open(&dir)), Locked);
    drop(first);
    assert_eq!(next_index(&mut Signer::open(&dir).unwrap()), 0);
}

#[test]
fn competing_threads_never_share_an_index() {
    let (_scratch, dir) = new_key(SMALL);
    let used = Mutex::new(Vec::new());
    let work = || loop {
        match Signer::open(&dir) {
            Ok(signer) if signer.remaining() == 0 => break,
            Ok(mut signer) => used.lock().unwrap().push(next_index(&mut signer)),
            refused => assert_eq!(store_error(refused), Locked),
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
    assert_eq!(used.into_inner().unwrap(), Vec::from_iter(0..32));
}

#[test]
fn an_index_is_on_disk_before_its_signature_is_begun() {
    let (_scratch, dir) = new_key(SMALL);
    let mut signer = Signer::open(&dir).unwrap();
    assert_eq!(next_on_disk(&dir), Some(0));
    let abandoned = signer.start().unwrap();
    assert_eq!(next_on_disk(&dir), Some(1));
    drop(abandoned);

    signer.prepare().unwrap();
    signer.prepare().unwrap();
    assert_eq!((next_on_disk(&dir), signer.remaining()), (Some(2), 31));
    drop(signer);

    let mut signer = Signer::open_with(&dir, Options::new().reserve(10)).unwrap();
    assert_eq!([(); 2].map(|()| next_index(&mut signer)), [1, 2]);
    assert_eq!((next_on_disk(&dir), signer.remaining()), (Some(11), 29));
}

#[test]
fn a_missing_or_foreign_ledger_is_an_error() {
    let (_scratch, dir) = new_key(SMALL);
    let (_other_scratch, other) = new_key(SMALL);
    let ledger = dir.join("ledger");
    let check = || {
        assert_eq!(store_error(Signer::open(&dir)), Damaged);
        assert_eq!(store_error(KeyDir::new(&dir).unwrap().info()), Damaged);
    };
    // This is how a transfer in text mode would leave the ledger.
    fs::write(&ledger, [&fs::read(&ledger).unwrap()[..], b"\r\n"].concat()).unwrap();
    check();
    fs::copy(other.join("ledger"), &ledger).unwrap();
    check();
    for bytes in [&[][..], &[0; 2 * SLOT]] {
        fs::write(&ledger, bytes).unwrap();
        check();
    }
    fs::remove_file(&ledger).unwrap();
    check();
    assert!(!ledger.exists());
}

#[test]
fn an_unreadable_slot_never_brings_an_index_back() {
    let (_scratch, dir) = new_key("LMS_SHA256_M24_H10_W1");
    let ledger = dir.join("ledger");
    // The size of a reservation grows and shrinks between openings.
    for reserve in [1, 7, 2, 30, 1] {
        let mut signer = Signer::open_with(&dir, Options::new().reserve(reserve)).unwrap();
        for _ in 0..3 * reserve {
            let used = next_index(&mut signer);
            let whole = fs::read(&ledger).unwrap();
            let committed = next_on_disk(&dir).unwrap();
            for slot in 0..2 {
                let mut damaged = whole.clone();
                damaged[slot * SLOT + 70] ^= 1;
                fs::write(&ledger, damaged).unwrap();
                let next = next_on_disk(&dir).unwrap();
                assert!(used < committed && (committed..=committed + reserve).contains(&next));
            }
            fs::write(&ledger, whole).unwrap();
        }
    }
}

#[test]
fn a_damaged_slot_is_mended_by_the_next_commit() {
    let (_scratch, dir) = new_key(SMALL);
    let mut last = next_index(&mut Signer::open(&dir).unwrap());
    for slot in [0, 1, 1, 0, 0] {
        let mut bytes = fs::read(dir.join("ledger")).unwrap();
        bytes[slot * SLOT..][..SLOT].fill(0xff);
        fs::write(dir.join("ledger"), bytes).unwrap();
        let index = next_index(&mut Signer::open(&dir).unwrap());
        assert_eq!(index, last + 2, "the unreadable slot counts as one more step");
        last = index;
    }
}

#[cfg(unix)]
#[test]
fn a_ledger_that_is_replaced_while_open_stops_the_signer() {
    let (_scratch, dir) = new_key(SMALL);
    let mut signer = Signer::open(&dir).unwrap();
    fs::copy(dir.join("ledger"), dir.join("copy")).unwrap();
    fs::rename(dir.join("copy"), dir.join("ledger")).unwrap();
    assert_eq!(store_error(signer.sign(b"message")), Damaged);
    assert!(signer.sign(b"message").is_err());
}

#[test]
fn any_damage_to_the_secret_is_an_error() {
    let (_scratch, dir) = new_key(SMALL);
    let whole = fs::read(dir.join("secret")).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << (at % 8);
        for damaged in [&flipped, &whole[..at], &[&whole, &whole[..=at]].concat()] {
            fs::write(dir.join("secret"), damaged).unwrap();
            assert_eq!(store_error(Signer::open(&dir)), Damaged);
        }
    }
    fs::remove_file(dir.join("secret")).unwrap();
    assert_eq!(store_error(Signer::open(&dir)), Damaged);
}

/// Overwrites a part of the first record in `file`, and mends its checksum.
fn forge(file: &Path, at: usize, part: &[u8]) {
    let mut bytes = fs::read(file).unwrap();
    let end = 16 + u32::from_be_bytes(bytes[12..16].try_into().unwrap()) as usize;
    bytes[at..at + part.len()].copy_from_slice(part);
    let checksum = Sha256::digest(&bytes[..end]);
    bytes[end..end + 32].copy_from_slice(&checksum);
    fs::write(file, bytes).unwrap();
}

#[test]
fn a_later_format_is_told_from_damage() {
    for file in ["secret", "ledger"] {
        let (_scratch, dir) = new_key(SMALL);
        forge(&dir.join(file), 11, &[99]);
        assert_eq!(store_error(Signer::open(&dir)), Unsupported);
    }
}

#[test]
fn a_sequence_that_could_wrap_round_is_damage() {
    for (sequence, opens) in [(u64::MAX / 2 - 1, true), (u64::MAX / 2, false), (u64::MAX, false)] {
        let (_scratch, dir) = new_key(SMALL);
        let ledger = dir.join("ledger");
        forge(&ledger, 16 + 16 + 32, &sequence.to_be_bytes());
        fs::write(&ledger, [&fs::read(&ledger).unwrap()[..SLOT], &[0; SLOT]].concat()).unwrap();
        assert_eq!(Signer::open(&dir).is_ok(), opens, "{sequence}");
    }
}

#[test]
fn opening_loads_the_trees_of_the_next_index() {
    let (_scratch, dir) = new_key("HSS_SHA256_M24_H5_W2+H5_W2");
    sign_and_crash(Signer::open_with(&dir, Options::new().reserve(100)).unwrap());
    fs::remove_dir_all(dir.join("cache")).unwrap();
    let mut signer = Signer::open_with(&dir, Options::new().look_ahead(false)).unwrap();
    // A tree that signing had to build would be saved.
    fs::remove_dir_all(dir.join("cache")).unwrap();
    fs::create_dir(dir.join("cache")).unwrap();
    assert_eq!(next_index(&mut signer), 100);
    assert_eq!(fs::read_dir(dir.join("cache")).unwrap().count(), 0);
}
