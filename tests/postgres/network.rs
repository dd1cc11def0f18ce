//! Connections that break, and what an import or a lease does then.

use std::time::Duration;

use winterleaf::StoreErrorKind::{Io, RolledBack, Unfinished};
use winterleaf::ledger::Ledger;
use winterleaf::{Error, Options, SharedSigner, Signer};

use crate::cluster::{BACKUPS, Cluster};
use crate::relay::{Fault, Relay};
use crate::{SET, eventually, kind, lease, new_key, with_key};

const BRIEFLY: Duration = Duration::from_secs(2);

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_commit_in_doubt_is_spent() {
    let (cluster, _, id) = with_key(SET, 100);
    let relay = Relay::to(cluster.port);
    let mut ledger = relay.connect().into_ledger(id).unwrap();
    relay.plan(Fault::LoseAnswer, 0);
    assert_eq!(lease(&mut ledger, 10).unwrap(), 10..20);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_connection_that_falls_silent_costs_one_attempt_and_not_the_lease() {
    let (cluster, _, id) = with_key(SET, 100);
    let relay = Relay::to(cluster.port);
    let mut ledger = relay.connect().into_ledger(id).unwrap();
    relay.plan(Fault::Silence, 0);
    assert_eq!(lease(&mut ledger, 10).unwrap(), 0..10);
    assert!(relay.has_struck());
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_server_that_is_down_is_an_error_until_it_is_back() {
    let (cluster, _, id) = with_key(SET, 100);
    let mut ledger = cluster.connect().timeout(Duration::from_secs(3)).into_ledger(id).unwrap();
    assert_eq!(lease(&mut ledger, 1).unwrap(), 0..1);
    cluster.stop();
    assert_eq!(kind(lease(&mut ledger, 1)), Io);
    cluster.launch();
    assert_eq!(lease(&mut ledger, 1).unwrap(), 1..2);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_shutdown_does_not_wait_for_a_dead_database() {
    let (cluster, _, id) = with_key(SET, 100);
    let relay = Relay::to(cluster.port);
    // With this timeout, a shutdown that waited would never end.
    let ledger = relay.connect().timeout(Duration::MAX).into_ledger(id).unwrap();
    let signer = Signer::open_replica(cluster.path("key"), ledger, Options::new()).unwrap();
    relay.swallow_everything();
    let signer = SharedSigner::new(signer).unwrap();
    let caller = signer.clone();
    let closer = signer.clone();
    let signing = std::thread::spawn(move || caller.sign(b"message"));
    eventually(|| signer.status().waiting == 1);
    let closing = std::thread::spawn(move || closer.shutdown());
    eventually(|| closing.is_finished());
    assert!(matches!(signing.join().unwrap(), Err(Error::Closed)));
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn an_idle_signer_learns_what_others_lease_and_import() {
    let (cluster, key, id) = with_key(SET, 100);
    let ledger = || cluster.connect().into_ledger(id).unwrap();
    let idle = ledger();
    let shared = Signer::open_replica(cluster.path("key"), ledger(), Options::new());
    let shared = SharedSigner::new(shared.unwrap()).unwrap();
    eventually(|| shared.status().ready == 1);
    lease(&mut ledger(), 30).unwrap();
    cluster.connect().import(&key, 5, None).unwrap();
    eventually(|| idle.remaining() == 74 && shared.status().remaining == 75);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn an_import_that_fails_at_any_commit_is_finished_by_running_it_again() {
    let cluster = Cluster::start();
    let (key, id) = new_key(&cluster, SET);
    let relay = Relay::to(cluster.port);
    let mut first = 0;
    for fault in [Fault::OutageBefore, Fault::OutageAfter] {
        for commits_before in 0..3 {
            let mut database = relay.connect().timeout(BRIEFLY);
            relay.plan(fault, commits_before);
            let failure = kind(database.import(&key, 10, None));
            let has_left = key.info().unwrap().next_index != Some(first);
            assert_eq!(failure, if has_left { Unfinished } else { Io });
            assert_eq!(has_left, commits_before == 2, "{fault:?}");
            relay.mend();

            // Another address of the same database does as well.
            let moved = cluster.connect().import(&key, 10, None).unwrap();
            assert_eq!(
                moved,
                std::slice::from_ref(&(first..first + 10)),
                "{fault:?} {commits_before}"
            );
            first += 10;
        }
    }
    let holdings = cluster.connect().holdings(id).unwrap();
    assert_eq!(Vec::from_iter(holdings.unused.into_iter().flatten()), Vec::from_iter(0..60));
    assert_eq!(key.info().unwrap().unfinished_moves, []);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn rows_that_await_an_import_are_not_leased_and_do_not_block_a_later_one() {
    let (cluster, key, id) = with_key(SET, 1);
    let relay = Relay::to(cluster.port);
    let mut database = relay.connect().timeout(BRIEFLY);
    relay.plan(Fault::OutageAfter, 1);
    assert_eq!(kind(database.import(&key, 10, None)), Io);
    assert!(cluster.run("postgres status --key key").unwrap().ends_with("awaited   1..11\n"));
    let mut ledger = cluster.connect().into_ledger(id).unwrap();
    assert_eq!(lease(&mut ledger, 5).unwrap(), 0..1);
    assert!(matches!(lease(&mut ledger, 5), Err(Error::Exhausted)));

    Signer::open(cluster.path("key")).unwrap().sign(b"message").unwrap();
    cluster.connect().import(&key, 3, None).unwrap();
    assert_eq!(lease(&mut ledger, 5).unwrap(), 2..5);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn an_unfinished_import_never_enters_a_restored_database_a_second_time() {
    let base_backup = &BACKUPS[0];
    for backup_has_the_rows in [false, true] {
        let (cluster, key, id) = with_key(SET, 1);
        lease(&mut cluster.connect().into_ledger(id).unwrap(), 1).unwrap();
        let relay = Relay::to(cluster.port);
        let interrupted = |fault| {
            relay.mend();
            let mut database = relay.connect().timeout(BRIEFLY);
            // A second run has no step 1, and so one commit fewer.
            relay.plan(fault, if key.info().unwrap().unfinished_moves.is_empty() { 2 } else { 1 });
            assert_eq!(kind(database.import(&key, 10, None)), Unfinished);
        };
        if backup_has_the_rows {
            interrupted(Fault::OutageBefore);
        }
        (base_backup.take)(&cluster);
        interrupted(Fault::OutageAfter);
        assert_eq!(lease(&mut cluster.connect().into_ledger(id).unwrap(), 5).unwrap(), 1..6);
        (base_backup.restore)(&cluster);

        relay.mend();
        if backup_has_the_rows {
            relay.connect().import(&key, 10, None).unwrap();
            assert_eq!(kind(lease(&mut cluster.connect().into_ledger(id).unwrap(), 1)), RolledBack);
        } else {
            let error = relay.connect().import(&key, 10, None).unwrap_err().to_string();
            assert!(error.contains("10 indices (1..11)") && error.contains("lost"), "{error}");
        }
        cluster.connect().retire(id).unwrap();
        assert_eq!(
            relay.connect().import(&key, 10, None).unwrap(),
            std::slice::from_ref(&(11..21))
        );
    }
}
