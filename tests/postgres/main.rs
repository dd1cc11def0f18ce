//! The PostgreSQL ledger, against real servers.
//!
//! `WINTERLEAF_POSTGRES_BIN=$(pg_config --bindir) cargo test --features cli,postgres --test postgres -- --ignored`

#![cfg(unix)]

mod closing;
mod cluster;
mod jobs;
mod logins;
mod network;
mod relay;
mod replicas;
mod restores;
mod tables;

use std::num::NonZeroU64;
use std::ops::Range;
use std::time::Duration;

use winterleaf::StoreErrorKind::{self, AlreadyExists, NotDurable, NotFound, RolledBack};
use winterleaf::ledger::{KeyId, Ledger};
use winterleaf::store::KeyDir;
use winterleaf::store::postgres::{Database, PostgresLedger};
use winterleaf::{Error, Signer};

use crate::cluster::Cluster;

fn new_key(cluster: &Cluster, params: &str) -> (KeyDir, KeyId) {
    Signer::create(cluster.path("key"), params.parse().unwrap()).unwrap();
    let key = KeyDir::new(cluster.path("key")).unwrap();
    let id = key.info().unwrap().key_id;
    (key, id)
}

/// A server, and a key whose lowest `count` indices it has.
fn with_key(params: &str, count: u64) -> (Cluster, KeyDir, KeyId) {
    let cluster = Cluster::start();
    let (key, id) = new_key(&cluster, params);
    let imported = cluster.connect().import(&key, count, None).unwrap();
    assert_eq!(imported, std::slice::from_ref(&(0..count)));
    (cluster, key, id)
}

/// The block of code in docs/replicas.md that begins with `start`.
fn documented(start: &str) -> &'static str {
    let blocks = include_str!("../../docs/replicas.md").split("```");
    blocks
        .filter_map(|block| Some(block.split_once('\n')?.1))
        .find(|it| it.starts_with(start))
        .unwrap()
}

const SET: &str = "LMS_SHA256_M24_H10_W2";

fn lease(ledger: &mut PostgresLedger, count: u64) -> Result<Range<u64>, Error> {
    ledger.reserve(NonZeroU64::new(count).unwrap())
}

/// Waits for `condition`, for far longer than it should take.
fn eventually(condition: impl Fn() -> bool) {
    let holds = |_| condition() || (std::thread::sleep(Duration::from_millis(20)), false).1;
    assert!((0..3000).any(holds));
}

fn kind<T: std::fmt::Debug>(result: Result<T, Error>) -> StoreErrorKind {
    match result {
        Err(Error::Store(error)) => error.kind(),
        other => panic!("not a store error: {other:?}"),
    }
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn indices_are_imported_once_and_leased_once() {
    let (cluster, key, id) = with_key(SET, 10);
    assert_eq!(key.info().unwrap().next_index, Some(10));
    assert_eq!(kind(cluster.connect().into_ledger(KeyId([0; 32]))), NotFound);
    let [mut a, mut b] = [(); 2].map(|()| cluster.connect().into_ledger(id).unwrap());
    assert_eq!(
        [lease(&mut a, 4), lease(&mut b, 4), lease(&mut a, 4)].map(Result::unwrap),
        [0..4, 4..8, 8..10]
    );
    assert!(matches!(lease(&mut b, 4), Err(Error::Exhausted)));

    let backup = std::fs::read(cluster.path("key/ledger")).unwrap();
    cluster.connect().import(&key, 5, None).unwrap();
    assert_eq!(lease(&mut b, 9).unwrap(), 10..15);
    // Even a range that is used up is remembered, and the refusal takes nothing from the key.
    std::fs::write(cluster.path("key/ledger"), backup).unwrap();
    assert_eq!(kind(cluster.connect().import(&key, 100, None)), RolledBack);
    winterleaf::hazmat::assume_unused(&key, 0..1024).unwrap();
    let import = cluster.connect().import(&key, 100, Some(&winterleaf::store::Witness::None));
    assert_eq!(kind(import), AlreadyExists);
    assert_eq!(key.info().unwrap().next_index, Some(10));

    let secret = std::fs::read(cluster.path("key/secret")).unwrap();
    let dump = cluster.tool("pg_dump", &[]);
    assert!(
        dump.contains(&hex::encode(id.0))
            && !dump.contains(&hex::encode(&secret[secret.len() - 56..][..8]))
    );
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn the_largest_key_fits_and_async_callers_are_safe() {
    let (cluster, _, id) =
        with_key("HSS_SHA256_M24_H10_W2+H10_W2+H10_W2+H10_W2+H10_W2+H10_W2+H5_W2", u64::MAX);
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let mut ledger = cluster.connect().into_ledger(id).unwrap();
        assert_eq!(lease(&mut ledger, u64::MAX - 1).unwrap(), 0..u64::MAX - 1);
        assert_eq!(lease(&mut ledger, u64::MAX).unwrap(), u64::MAX - 1..u64::MAX);
    });
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn settings_that_could_lose_a_commit_are_refused() {
    let (cluster, key, id) = with_key(SET, 10);
    let mut running = cluster.connect().into_ledger(id).unwrap();
    for setting in ["fsync", "synchronous_commit", "full_page_writes"] {
        cluster.set(setting, "off");
        assert_eq!(kind(lease(&mut running, 1)), NotDurable, "{setting}");
        assert_eq!(kind(cluster.connect().import(&key, 1, None)), NotDurable);
        cluster.set(setting, "on");
    }
    let own = Database::connect(&(cluster.address() + "?options=-c%20synchronous_commit%3Doff"));
    assert_eq!(kind(own.unwrap().into_ledger(id)), NotDurable);
    cluster.sql("ALTER TABLE winterleaf_sentinels_v2 SET LOGGED");
    assert_eq!(kind(lease(&mut running, 1)), NotDurable);
    cluster.sql("ALTER TABLE winterleaf_sentinels_v2 SET UNLOGGED");
    // A backup made while the table was logged would have kept the sentinels, so doubt remains.
    assert_eq!(kind(lease(&mut running, 1)), RolledBack);
    cluster.sql("ALTER TABLE winterleaf_ranges_v2 SET UNLOGGED");
    assert_eq!(kind(lease(&mut running, 1)), NotDurable);
    cluster.sql("ALTER TABLE winterleaf_ranges_v2 SET LOGGED");
    // A crash while the table was unlogged would have emptied it, so doubt remains.
    assert_eq!(
        (kind(lease(&mut running, 1)), key.info().unwrap().next_index),
        (RolledBack, Some(10))
    );
}
