//! Signers that close, and the indices that they give back.

use std::num::NonZeroU64;
use std::ops::Range;
use std::slice::from_ref;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use winterleaf::StoreErrorKind::{self, Damaged, IndexCount, Io, RolledBack};
use winterleaf::ledger::{KeyId, Ledger, Unused};
use winterleaf::store::postgres::{Database, PostgresLedger};
use winterleaf::{Error, Options, SharedSigner, Signer};

use crate::cluster::{BACKUPS, Backup, Cluster};
use crate::relay::{Fault, Relay};
use crate::{SET, documented, eventually, kind, lease, with_key};

/// What a signer's ledger has done. A signer that is dropped reports nothing itself.
#[derive(Default)]
struct Log {
    leases: usize,
    given_back: Option<Result<(), Error>>,
}

struct LoggingLedger {
    inner: PostgresLedger,
    log: Arc<Mutex<Log>>,
}

impl Ledger for LoggingLedger {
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
        self.log.lock().unwrap().leases += 1;
        self.inner.reserve(count)
    }

    fn takes_back(&self) -> bool {
        self.inner.takes_back()
    }

    fn give_back(&mut self, unused: Unused) -> Result<(), Error> {
        let result = self.inner.give_back(unused);
        self.log.lock().unwrap().given_back = Some(result);
        Ok(())
    }

    // `remember_in` is not passed on, so that each replica has only a memory of its own.
}

struct Replica {
    signer: Signer,
    log: Arc<Mutex<Log>>,
}

impl Replica {
    fn open(cluster: &Cluster, database: Database, id: KeyId, options: Options) -> Self {
        let log = Arc::<Mutex<Log>>::default();
        let ledger = LoggingLedger { inner: database.into_ledger(id).unwrap(), log: log.clone() };
        Self { signer: Signer::open_replica(cluster.path("key"), ledger, options).unwrap(), log }
    }

    /// A replica that has leased ten indices, and signed with the first.
    fn holding_nine(cluster: &Cluster, database: Database, id: KeyId) -> Self {
        let mut replica = Self::open(cluster, database, id, Options::new().reserve(10));
        replica.sign().unwrap();
        replica
    }

    fn sign(&mut self) -> Result<u64, Error> {
        sign(&mut self.signer)
    }

    /// Returns the result of giving back, or `Ok` if there was nothing to give.
    fn close(self) -> Result<(), Error> {
        drop(self.signer);
        self.log.lock().unwrap().given_back.take().unwrap_or(Ok(()))
    }

    #[track_caller]
    fn assert_closing_fails(self, expected: StoreErrorKind, words: &str) {
        let error = self.close().unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
        assert_eq!(kind::<()>(Err(error)), expected);
    }
}

/// Returns the index of the signature.
fn sign(signer: &mut Signer) -> Result<u64, Error> {
    let signature = signer.sign(b"message")?;
    let key = signer.verifying_key();
    key.verify(b"message", signature.as_ref()).unwrap();
    Ok(key.parse(signature.as_ref()).unwrap().index.unwrap())
}

fn new_ledger(cluster: &Cluster, id: KeyId) -> PostgresLedger {
    cluster.connect().into_ledger(id).unwrap()
}

fn unused(cluster: &Cluster, id: KeyId) -> Vec<Range<u64>> {
    cluster.connect().holdings(id).unwrap().unused
}

/// How many rows hold returned indices, whether or not those are doubtful.
fn rows_with_returned(cluster: &Cluster) -> usize {
    cluster.sql("SELECT count(*) FROM winterleaf_ranges_v2 WHERE returned <> ''").parse().unwrap()
}

fn cold_copy() -> &'static Backup {
    BACKUPS.iter().find(|backup| !backup.is_noticed).unwrap()
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn clean_restarts_of_interleaved_replicas_lose_and_repeat_no_index() {
    let (cluster, key, id) = with_key(SET, 100);
    cluster.connect().import(&key, 924, None).unwrap();
    // These share the memory in their directory, so a false alarm would stop them.
    let open = |options| {
        Signer::open_replica(cluster.path("key"), new_ledger(&cluster, id), options).unwrap()
    };
    let options = |replica: usize| match replica {
        0 => Options::new(),
        1 => Options::new().reserve(7).keep_ready(3),
        _ => Options::new().reserve(23),
    };
    let mut signers = [0, 1, 2].map(|replica| open(options(replica)));
    let mut indices = Vec::new();
    for round in 0..150 {
        for signer in &mut signers {
            indices.push(sign(signer).unwrap());
        }
        let replica = (round + round / 4) % 3;
        signers[replica].prepare().unwrap();
        signers[replica] = open(options(replica));
    }
    drop(signers);

    let mut last = open(Options::new().reserve(64));
    assert_eq!(last.remaining(), 1024 - 450);
    indices.extend((450..1024).map(|_| sign(&mut last).unwrap()));
    assert!(matches!(sign(&mut last), Err(Error::Exhausted)));
    indices.sort_unstable();
    assert_eq!(indices, Vec::from_iter(0..1024));
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_shared_signer_that_is_shut_down_during_a_lease_loses_no_index() {
    let (cluster, _, id) = with_key(SET, 1024);
    for signed in 1..=10 {
        let options = Options::new().reserve(1).keep_ready(8);
        let signer = Signer::open_replica(cluster.path("key"), new_ledger(&cluster, id), options);
        let signer = SharedSigner::new(signer.unwrap()).unwrap();
        // The worker is still leasing for the other seven when this returns.
        signer.sign(b"message").unwrap();
        signer.shutdown();
        assert_eq!(unused(&cluster, id), from_ref(&(signed..1024)));
    }
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn the_least_rights_give_back_and_the_indices_count_as_unused() {
    let (cluster, _, id) = with_key(SET, 20);
    cluster.sql("CREATE ROLE replica LOGIN; CREATE ROLE operator LOGIN");
    cluster.sql(documented("GRANT USAGE"));
    let replica = Replica::holding_nine(&cluster, cluster.connect_as("replica"), id);
    lease(&mut new_ledger(&cluster, id), 10).unwrap();
    replica.close().unwrap();
    let status = cluster.run("postgres status --key key").unwrap();
    assert_eq!(status, "imported  0..20\nunused    1..10\ndoubtful  none\n");

    cluster.crash();
    assert_eq!(kind(lease(&mut new_ledger(&cluster, id), 1)), RolledBack);
    assert_eq!(cluster.connect().resume(id).unwrap(), from_ref(&(1..10)));
    assert_eq!(lease(&mut new_ledger(&cluster, id), 2).unwrap(), 1..3);
    cluster.crash();
    assert_eq!(cluster.connect_as("replica").retire(id).unwrap(), from_ref(&(3..10)));
    assert!(matches!(lease(&mut new_ledger(&cluster, id), 1), Err(Error::Exhausted)));
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn indices_that_come_back_below_a_running_replica_neither_alarm_it_nor_pass_for_exhausted() {
    let (cluster, _, id) = with_key(SET, 20);
    let closing = Replica::holding_nine(&cluster, cluster.connect(), id);
    let mut running = new_ledger(&cluster, id);
    assert_eq!(lease(&mut running, 5).unwrap(), 10..15);
    closing.close().unwrap();
    assert_eq!(lease(&mut running, 9).unwrap(), 15..20);

    let error = lease(&mut running, 1).unwrap_err();
    assert!(error.to_string().contains("given back"), "{error}");
    assert_eq!(kind::<()>(Err(error)), IndexCount);
    assert_eq!(running.remaining(), 9);
    assert_eq!(running.next_index(), None);
    assert_eq!(lease(&mut new_ledger(&cluster, id), 99).unwrap(), 1..10);
    assert!(matches!(lease(&mut running, 1), Err(Error::Exhausted)));
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_cold_restore_that_forgets_a_lease_of_returned_indices_is_caught() {
    let (cluster, key, id) = with_key(SET, 100);
    Replica::holding_nine(&cluster, cluster.connect(), id).close().unwrap();
    (cold_copy().take)(&cluster);
    // Only the file in the directory remembers from one of these signers to the next.
    let sign_once = || {
        let ledger = new_ledger(&cluster, id);
        sign(&mut Signer::open_replica(cluster.path("key"), ledger, Options::new())?)
    };
    assert_eq!(sign_once().unwrap(), 1);
    (cold_copy().restore)(&cluster);

    assert_eq!(kind(sign_once()), RolledBack);
    assert_eq!(kind(lease(&mut new_ledger(&cluster, id), 1)), RolledBack);
    assert_eq!(cluster.connect().retire(id).unwrap(), from_ref(&(1..100)));
    cluster.connect().import(&key, 10, None).unwrap();
    assert_eq!([sign_once().unwrap(), sign_once().unwrap()], [100, 101]);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_replica_that_finds_its_own_indices_on_offer_stops_the_others() {
    let (cluster, _, id) = with_key(SET, 100);
    let low = Replica::holding_nine(&cluster, cluster.connect(), id);
    let mut running = new_ledger(&cluster, id);
    lease(&mut running, 1).unwrap();
    Replica::holding_nine(&cluster, cluster.connect(), id).close().unwrap();
    low.close().unwrap();
    (cold_copy().take)(&cluster);
    let forgotten = Replica::holding_nine(&cluster, cluster.connect(), id);
    (cold_copy().restore)(&cluster);

    // This brings the count of retaken indices back to what `forgotten` remembers.
    assert_eq!(lease(&mut running, 9).unwrap(), 12..21);
    forgotten.assert_closing_fails(RolledBack, "2..10 are lost, as it was restored");
    assert_eq!(kind(lease(&mut running, 1)), RolledBack);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn nothing_is_taken_back_after_a_crash_until_the_resume() {
    // The row is fully leased, so the crash makes no index doubtful.
    let (cluster, _, id) = with_key(SET, 20);
    let [early, late] = [(); 2].map(|()| Replica::holding_nine(&cluster, cluster.connect(), id));
    cluster.crash();
    early.assert_closing_fails(RolledBack, "1..10 are lost, as it has crashed");
    cluster.connect().resume(id).unwrap();
    late.close().unwrap();
    assert_eq!(unused(&cluster, id), from_ref(&(11..20)));
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn nothing_is_taken_back_after_any_kind_of_restore() {
    for backup in &BACKUPS {
        let (cluster, _, id) = with_key(SET, 20);
        let [first, second] =
            [(); 2].map(|()| Replica::holding_nine(&cluster, cluster.connect(), id));
        (backup.take)(&cluster);
        first.close().unwrap();
        let forgotten = Replica::holding_nine(&cluster, cluster.connect(), id);
        (backup.restore)(&cluster);

        forgotten.assert_closing_fails(RolledBack, "2..10 are lost, as it was restored");
        // This one remembers nothing that was forgotten, and its row is fully leased.
        second.assert_closing_fails(RolledBack, "11..20 are lost, as it was restored");
        assert_eq!(rows_with_returned(&cluster), 0, "{}", backup.name);
    }
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_retired_row_takes_nothing_back() {
    let (cluster, key, id) = with_key(SET, 1);
    lease(&mut new_ledger(&cluster, id), 1).unwrap();
    let retire_all = || cluster.connect().retire_all(id);
    let retire_after_a_crash = || {
        cluster.crash();
        cluster.connect().retire(id)
    };
    let ways: [&dyn Fn() -> _; 2] = [&retire_all, &retire_after_a_crash];
    for by_itself in [false, true] {
        cluster.connect().resume_by_itself(id, by_itself).unwrap();
        for retire in ways {
            // An import of 10 is fully leased when it is retired.
            for count in [10, 15] {
                cluster.connect().import(&key, count, None).unwrap();
                let replica = Replica::holding_nine(&cluster, cluster.connect(), id);
                assert_eq!(retire().unwrap().is_empty(), count == 10);
                cluster.connect().resume(id).unwrap();
                replica.assert_closing_fails(RolledBack, "their import was retired");
                assert_eq!(rows_with_returned(&cluster), 0);
            }
        }
    }
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_give_back_whose_answer_is_lost_is_not_repeated() {
    let (cluster, _, id) = with_key(SET, 10);
    let relay = Relay::to(cluster.port);
    let replica = Replica::holding_nine(&cluster, relay.connect(), id);
    let mut other = new_ledger(&cluster, id);
    relay.plan_for_next_write(Fault::HoldAnswer);
    let closing = std::thread::spawn(move || replica.close());
    eventually(|| !unused(&cluster, id).is_empty());
    assert_eq!(lease(&mut other, 9).unwrap(), 1..10);

    // Only now does the connection break. A second attempt would find the indices leased, as before.
    relay.mend();
    let result = closing.join().unwrap();
    assert_eq!(unused(&cluster, id), []);
    let error = result.unwrap_err().to_string();
    assert!(error.contains("1..10 may be lost"), "{error}");
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_stale_connection_does_not_keep_indices_from_coming_back() {
    let (cluster, _, id) = with_key(SET, 100);
    let replica = Replica::holding_nine(&cluster, cluster.connect(), id);
    cluster.restart();
    replica.close().unwrap();
    assert_eq!(unused(&cluster, id), from_ref(&(1..100)));
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn closing_ends_though_the_server_is_down_or_silent() {
    let (cluster, _, id) = with_key(SET, 100);
    let relay = Relay::to(cluster.port);
    // With this timeout, a close that waited as a lease does would never end.
    let [silenced, refused] = [relay.connect(), cluster.connect()]
        .map(|database| Replica::holding_nine(&cluster, database.timeout(Duration::MAX), id));
    relay.swallow_everything();
    silenced.assert_closing_fails(Io, "1..10 may be lost");
    cluster.stop();
    refused.assert_closing_fails(Io, "11..20 may be lost");
    cluster.launch();
    assert_eq!(unused(&cluster, id), from_ref(&(20..100)));
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn closing_after_a_failed_lease_asks_the_server_only_if_it_has_answered_since() {
    let (cluster, _, id) = with_key(SET, 100);
    let mut replicas = [(); 2].map(|()| {
        let database = cluster.connect().timeout(Duration::from_secs(2));
        let mut replica = Replica::open(&cluster, database, id, Options::new().keep_ready(2));
        replica.signer.prepare().unwrap();
        replica.sign().unwrap();
        replica
    });
    cluster.stop();
    for replica in &mut replicas {
        assert_eq!(kind(replica.signer.prepare()), Io);
    }
    let [early, late] = replicas;
    early.assert_closing_fails(Io, "it has not answered since a lease failed");

    cluster.launch();
    lease(&mut new_ledger(&cluster, id), 96).unwrap();
    eventually(|| late.signer.remaining() == 1);
    late.close().unwrap();
    assert_eq!(unused(&cluster, id), from_ref(&(3..4)));
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn default_options_lease_rarely_under_load() {
    let (cluster, _, id) = with_key("HSS_SHA256_M24_H10_W2+H10_W2", 1 << 20);
    let mut replica = Replica::open(&cluster, cluster.connect(), id, Options::new());
    for index in 0..2000 {
        assert_eq!(replica.sign().unwrap(), index);
    }
    let leases = replica.log.lock().unwrap().leases;
    assert!(leases <= 100, "{leases}");
    replica.close().unwrap();
    assert_eq!(unused(&cluster, id), from_ref(&(2000..1 << 20)));
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn returned_ranges_that_make_no_sense_are_refused() {
    let (cluster, _, id) = with_key(SET, 100);
    lease(&mut new_ledger(&cluster, id), 10).unwrap();
    let cut_short = format!("{:016x}", 1);
    let never_leased = format!("{:016x}{:016x}", 5, 11);
    let overlapping = format!("{:016x}{:016x}{:016x}{:016x}", 1, 4, 3, 6);
    for returned in [cut_short, never_leased, overlapping] {
        cluster.sql(&format!("UPDATE winterleaf_ranges_v2 SET returned = '\\x{returned}'"));
        assert_eq!(kind(cluster.connect().holdings(id)), Damaged, "{returned}");
    }
}
