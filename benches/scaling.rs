//! Ratios that should hold at any size: threads, tall trees, a cold start, long messages, the
//! file store against memory, and a commit against the disk.
//!
//! `cargo bench --features cli --bench scaling -- [threads|tall|long|store|commit]`

mod common;

use std::io::{Seek, Write};
use std::process::Command;
use std::time::Duration;

use sha2::{Digest, Sha256};
use winterleaf::store::Witness;
use winterleaf::{EarlyAuth, Options, Signer};

use crate::common::{Signing, duration, params, selected, signer, time, time_signing};

fn main() {
    println!("| measure | ratio |\n| --- | ---: |");
    let parts: [(&str, fn()); 5] = [
        ("threads", threads),
        ("tall", tall_tree),
        ("long", long_messages),
        ("store", file_store),
        ("commit", commit),
    ];
    for (name, part) in parts {
        if selected(name) {
            part();
        }
    }
}

fn threads() {
    for set in ["LMS_SHA256_M32_H15_W4", "XMSS-SHA2_10_256", "XMSS-SHAKE_10_256"] {
        let keygen = |threads: usize| {
            duration(|| Signer::ephemeral_with(params(set), Options::new().threads(threads)))
        };
        let speed_up = median_ratio(15, || keygen(1), || keygen(2));
        println!("| {set}: key generation on one thread, over two | {speed_up:.2} |");
        // Two threads that share nothing show the most that this machine can give.
        let apart = || {
            duration(|| {
                std::thread::scope(|scope| {
                    scope.spawn(|| keygen(1));
                    scope.spawn(|| keygen(1));
                })
            })
        };
        let ceiling = 2.0 * median_ratio(15, || keygen(1), apart);
        println!("| {set}: the same for two separate keys side by side | {ceiling:.2} |");
    }
}

/// Signing without a pause, with default options. A small key may reserve only few indices at once.
fn file_store() {
    for set in ["LMS_SHA256_M32_H20_W4", "XMSS-SHA2_16_256", "LMS_SHA256_M32_H15_W4"] {
        for witnessed in [false, true] {
            let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a directory");
            let witness =
                if witnessed { Witness::At(scratch.path().join("witness")) } else { Witness::None };
            let options = Options::new().witness(witness);
            let mut file = Signer::create_with(scratch.path().join("key"), params(set), options)
                .expect("a key");
            let mut memory = Signer::ephemeral(params(set)).expect("a key");
            let sign =
                |signer: &mut Signer| time_signing(signer, 1024, Signing::Plain, || unreachable!());
            let rate = median_ratio(15, || sign(&mut memory), || sign(&mut file));
            let store = if witnessed { "file store and witness" } else { "file store" };
            println!("| {set}: signing rate with the {store}, over memory | {rate:.2} |");
        }
    }
}

/// A commit, with the seal that it renames, against the one synced write that any ledger needs.
fn commit() {
    const COMMITS: usize = 100;
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a directory");
    let mut file = std::fs::File::create(scratch.path().join("bare")).expect("a file");
    let mut write = || {
        file.rewind()?;
        file.write_all(&[1; 4096])?;
        file.sync_data()
    };
    for witnessed in [false, true] {
        let mut options = Options::new().reserve(1).early_auth(EarlyAuth::Path);
        if witnessed {
            options = options.witness(Witness::At(scratch.path().join("witness")));
        }
        let dir = scratch.path().join(format!("key-{witnessed}"));
        let set = params("LMS_SHA256_M24_H15_W1");
        let mut signer = Signer::create_with(dir, set, options).expect("a key");
        // Preparing a signature commits its index, and walks no chain.
        let mut one_commit = || {
            let taken = duration(|| signer.prepare().expect("an index"));
            signer.sign(b"").expect("signing");
            taken
        };
        let commits = || (0..COMMITS).map(|_| one_commit()).sum();
        let writes = || time_repeated(COMMITS, || write().expect("a write"));
        let ratio = median_ratio(101, commits, writes);
        let name = if witnessed { "a commit with a witness" } else { "a commit" };
        println!("| {name}, over one synced write of 4 KiB | {ratio:.2} |");
    }
}

fn time_repeated(count: usize, mut work: impl FnMut()) -> Duration {
    duration(|| {
        for _ in 0..count {
            work();
        }
    })
}

/// The median of `a`'s time divided by `b`'s. The two take turns, so that both see the same machine.
fn median_ratio(
    rounds: usize,
    mut a: impl FnMut() -> Duration,
    mut b: impl FnMut() -> Duration,
) -> f64 {
    let mut ratios: Vec<f64> = (0..rounds).map(|_| a().div_duration_f64(b())).collect();
    ratios.sort_by(f64::total_cmp);
    ratios[rounds / 2]
}

fn tall_tree() {
    let scratch = tempfile::tempdir().expect("a temporary directory");
    let dir = scratch.path().join("key");
    let file = scratch.path().join("file");
    let short = params("LMS_SHA256_M32_H10_W4");
    let tall = params("LMS_SHA256_M32_H20_W4");
    let short_keys = || time_repeated(256, || drop(signer(short)));
    let before = short_keys();
    let (keygen, created) =
        time(|| Signer::create_with(&dir, tall, Options::new().threads(1)).map(drop));
    created.expect("key generation");
    let after = short_keys();
    // The 512 short keys together have half as many leaves as the tall one.
    let per_leaf = keygen.div_duration_f64((before + after) * 2);
    println!("| {tall}: time for each leaf, over that at height 10 | {per_leaf:.2} |");

    std::fs::write(&file, "firmware").expect("a file");
    let mut command = Command::new(env!("CARGO_BIN_EXE_winterleaf"));
    command.args(["sign", "--key"]).args([&dir, &file]);
    let sign = || duration(|| assert!(command.output().expect("the binary").status.success()));
    let cold = median_ratio(21, || keygen, sign);
    println!("| {tall}: key generation on one thread, over a cold `winterleaf sign` | {cold:.0} |");
}

fn long_messages() {
    let message = vec![7; 64 << 20];
    let sha2 = || duration(|| Sha256::digest(&message));
    for set in ["LMS_SHA256_M32_H10_W4", "XMSS-SHA2_10_256"] {
        let mut signer = signer(params(set));
        let key = signer.verifying_key();
        let signature = signer.sign(&message).expect("signing");
        let sign = || duration(|| signer.sign(&message).expect("signing"));
        let signing = median_ratio(15, sign, sha2);
        println!("| {set}: signing 64 MiB, over `sha2` alone | {signing:.2} |");
        let verify = || duration(|| key.verify(&message, signature.as_ref()).expect("validity"));
        let verifying = median_ratio(15, verify, sha2);
        println!("| {set}: verifying 64 MiB, over `sha2` alone | {verifying:.2} |");
    }
}
