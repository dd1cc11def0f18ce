//! Roles, schemas, and the stored versions of the tables.

use winterleaf::StoreErrorKind::{AlreadyExists, Damaged, Io, RolledBack, Unsupported};
use winterleaf::ledger::KeyId;
use winterleaf::store::postgres::Database;

use crate::cluster::{BACKUPS, Cluster};
use crate::{SET, documented, kind, lease, new_key, with_key};

/// Creates two roles. Each has a schema of its own, which comes first in its search path.
fn create_roles(cluster: &Cluster) {
    for role in ["replica", "operator"] {
        cluster.sql(&format!("CREATE ROLE {role} LOGIN; CREATE SCHEMA AUTHORIZATION {role}"));
        cluster.sql(&format!("ALTER ROLE {role} SET search_path = {role}"));
    }
}

fn count_tables(cluster: &Cluster) -> String {
    cluster.sql(
        "SELECT count(*) FROM pg_class WHERE relname ~ '^winterleaf_ranges_v.$' AND relkind = 'r'",
    )
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn the_documented_rights_suffice_whatever_the_search_path() {
    let (cluster, key, id) = with_key(SET, 10);
    create_roles(&cluster);
    cluster.sql(
        "REVOKE ALL ON SCHEMA public FROM PUBLIC; REVOKE CREATE ON SCHEMA operator FROM operator",
    );
    let error = cluster.connect_as("operator").import(&key, 5, None).unwrap_err().to_string();
    assert!(error.contains("grant this role USAGE"), "{error}");
    cluster.sql(documented("GRANT USAGE"));

    cluster.connect_as("operator").import(&key, 5, None).unwrap();
    assert_eq!(kind(cluster.connect_as("replica").import(&key, 5, None)), Io);
    assert_eq!((count_tables(&cluster).as_str(), key.info().unwrap().next_index), ("1", Some(15)));
    let mut ledger = cluster.connect_as("replica").into_ledger(id).unwrap();
    assert_eq!(lease(&mut ledger, 2).unwrap(), 0..2);

    cluster.crash();
    assert_eq!(kind(cluster.connect_as("replica").resume(id)), Io);
    cluster.connect_as("operator").resume(id).unwrap();
    assert_eq!(lease(&mut ledger, 2).unwrap(), 2..4);
    assert_eq!(cluster.connect_as("operator").retire_all(id).unwrap(), [4..10, 10..15]);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn tables_in_a_roles_own_schema_are_the_only_ones() {
    let cluster = Cluster::start();
    let (key, id) = new_key(&cluster, SET);
    cluster.sql(r#"CREATE ROLE odd LOGIN; CREATE SCHEMA "a ""b'; c" AUTHORIZATION odd"#);
    cluster.sql(r#"ALTER ROLE odd SET search_path = "a ""b'; c""#);
    cluster.connect_as("odd").import(&key, 10, None).unwrap();
    cluster.connect().import(&key, 10, None).unwrap();
    assert_eq!(count_tables(&cluster), "1");
    assert_eq!(cluster.connect().retire_all(id).unwrap(), [0..10, 10..20]);

    cluster.sql(r#"CREATE TABLE winterleaf_ranges_v2 AS TABLE "a ""b'; c".winterleaf_ranges_v2"#);
    assert_eq!(kind(cluster.connect().holdings(id)), Damaged);
}

const VERSION_1: &str = include_str!("../formats/v1/postgres.sql");

/// The key of the rows in the fixtures.
const FIXTURE_KEY: KeyId = KeyId([0x11; 32]);

/// What release 0.1.0 asks before it leases, and what it does before it imports.
const OLD_LEASE: &str =
    "SELECT first_index, next_index, end_index, server FROM winterleaf_ranges_v1 FOR UPDATE";
const OLD_IMPORT: &str = "CREATE TABLE IF NOT EXISTS winterleaf_ranges_v1 (first_index numeric, next_index numeric, end_index numeric, server text)";

fn assert_the_old_release_is_shut_out(cluster: &Cluster) {
    cluster.sql(OLD_IMPORT);
    assert!(cluster.try_sql(OLD_LEASE).unwrap_err().contains("does not exist"));
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_table_of_version_1_goes_on_with_its_rights() {
    let cluster = Cluster::start();
    create_roles(&cluster);
    cluster.sql("CREATE ROLE owner LOGIN; GRANT CREATE ON SCHEMA public TO owner");
    cluster.sql(&format!("SET ROLE owner; {VERSION_1}"));
    cluster.sql("GRANT SELECT, UPDATE ON winterleaf_ranges_v1 TO replica, operator");
    cluster.sql("GRANT INSERT ON winterleaf_ranges_v1 TO operator");
    cluster.sql(OLD_LEASE);
    cluster.restart();

    let as_replica = || cluster.connect_as("replica").into_ledger(FIXTURE_KEY);
    assert_eq!(kind(as_replica()), Unsupported);
    let holdings = cluster.connect_as("owner").holdings(FIXTURE_KEY).unwrap();
    assert_eq!(holdings.imported, [0..10, 10..100, 100..u64::MAX]);
    assert_eq!((holdings.unused, holdings.doubtful), (vec![17..100, 100..u64::MAX], vec![]));
    assert_eq!(lease(&mut as_replica().unwrap(), 3).unwrap(), 17..20);
    assert_the_old_release_is_shut_out(&cluster);

    // What was doubtful before is so still.
    let doubtful = KeyId([0x22; 32]);
    assert_eq!(kind(cluster.connect_as("operator").resume(doubtful)), RolledBack);
    let (key, _) = new_key(&cluster, SET);
    cluster.connect_as("operator").import(&key, 5, None).unwrap();
    cluster.crash();
    assert_eq!(kind(lease(&mut as_replica().unwrap(), 3)), RolledBack);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn the_old_table_is_not_believed_if_it_gets_its_name_back() {
    let cluster = Cluster::start();
    cluster.sql(VERSION_1);
    cluster.restart();
    let next = || lease(&mut cluster.connect().into_ledger(FIXTURE_KEY).unwrap(), 1);
    assert_eq!(next().unwrap(), 17..18);
    let kept = cluster.sql("SELECT tablename FROM pg_tables WHERE tablename ~ '_v1_migrated_'");
    cluster.sql("DROP VIEW winterleaf_ranges_v1; DROP TABLE winterleaf_ranges_v2");
    cluster.sql(&format!("ALTER TABLE {kept} RENAME TO winterleaf_ranges_v1"));
    assert_eq!(kind(next()), RolledBack);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_backup_from_before_the_migration_is_not_believed() {
    for backup in BACKUPS.iter().filter(|backup| backup.looks_like_a_crash) {
        let cluster = Cluster::start();
        cluster.sql(VERSION_1);
        cluster.restart();
        (backup.take)(&cluster);
        let next = || lease(&mut cluster.connect().into_ledger(FIXTURE_KEY).unwrap(), 1);
        assert_eq!(next().unwrap(), 17..18);
        (backup.restore)(&cluster);
        assert_eq!(kind(next()), RolledBack, "{}", backup.name);
    }
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn two_tables_of_version_1_become_one_and_what_both_had_is_doubtful() {
    let cluster = Cluster::start();
    create_roles(&cluster);
    let (key, id) = new_key(&cluster, SET);
    let for_our_key = VERSION_1.replace(&"11".repeat(32), &hex::encode(id.0));
    for role in ["operator", "replica"] {
        cluster.sql(&format!("SET ROLE {role}; SET search_path = {role}; {for_our_key}"));
    }
    cluster.restart();
    let error = cluster.connect_as("operator").holdings(id).unwrap_err().to_string();
    assert!(error.ends_with("as a superuser"), "{error}");

    // Each table has a range of its own, and both have 10..100. A third is a backup of the first.
    cluster.sql("DELETE FROM operator.winterleaf_ranges_v1 WHERE first_index = 100");
    cluster.sql("DELETE FROM replica.winterleaf_ranges_v1 WHERE first_index = 0");
    cluster.sql("UPDATE operator.winterleaf_ranges_v1 SET next_index = 5 WHERE first_index = 0");
    cluster.sql("CREATE SCHEMA backup; CREATE TABLE backup.winterleaf_ranges_v1 AS TABLE operator.winterleaf_ranges_v1");
    cluster.restart();
    assert_eq!(cluster.connect().holdings(id).unwrap().unused, [5..10, 100..u64::MAX]);
    assert_eq!(kind(lease(&mut cluster.connect().into_ledger(id).unwrap(), 1)), RolledBack);
    assert_eq!(cluster.connect().retire(id).unwrap(), std::slice::from_ref(&(17..100)));
    assert_eq!(count_tables(&cluster), "1");
    for role in ["operator", "replica"] {
        lease(&mut cluster.connect_as(role).into_ledger(id).unwrap(), 1).unwrap();
        assert_eq!(kind(cluster.connect_as(role).import(&key, 5, None)), AlreadyExists);
    }
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn no_index_is_forgotten_when_old_ranges_overlap_in_part() {
    let cluster = Cluster::start();
    let (key, id) = new_key(&cluster, SET);
    let for_our_key = VERSION_1.replace(&"11".repeat(32), &hex::encode(id.0));
    // Each table keeps its first two rows, with these first, next and end indices.
    let tables = [
        ("a", ["2, 2, 4", "12, 13, 14"]),
        ("b", ["0, 8, 20", "30, 30, 40"]),
        ("c", ["18, 18, 25", "50, 50, 60"]),
    ];
    for (schema, rows) in tables {
        let table = format!("{schema}.winterleaf_ranges_v1");
        cluster.sql(&format!("CREATE SCHEMA {schema}; SET search_path = {schema}; {for_our_key}"));
        cluster.sql(&format!("DELETE FROM {table} WHERE first_index = 100"));
        for (first, row) in [(10, rows[1]), (0, rows[0])] {
            cluster.sql(&format!(
                "UPDATE {table} SET (first_index, next_index, end_index) = ({row}) WHERE first_index = {first}"
            ));
        }
    }
    cluster.restart();
    let holdings = cluster.connect().holdings(id).unwrap();
    assert_eq!(holdings.imported, [0..2, 2..4, 4..12, 12..14, 14..20, 20..25, 30..40, 50..60]);
    assert_eq!(holdings.doubtful, [2..4, 8..12, 13..14, 14..20, 20..25]);
    assert_eq!(holdings.unused, [30..40, 50..60]);
    assert_eq!(kind(cluster.connect().import(&key, 1, None)), AlreadyExists);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_backup_of_the_old_table_costs_no_index_and_gives_no_rights() {
    let cluster = Cluster::start();
    create_roles(&cluster);
    cluster.sql(&format!("SET ROLE operator; SET search_path = operator; {VERSION_1}"));
    for backup in ["winterleaf_ranges_v1", "replica.for_later"] {
        cluster.sql(&format!("CREATE TABLE {backup} AS TABLE operator.winterleaf_ranges_v1"));
        cluster.sql(&format!("ALTER TABLE {backup} OWNER TO replica"));
    }
    cluster.restart();
    let next = || lease(&mut cluster.connect().into_ledger(FIXTURE_KEY).unwrap(), 1).unwrap();
    assert_eq!(next(), 17..18);
    assert_eq!(kind(cluster.connect_as("replica").holdings(FIXTURE_KEY)), Io);

    cluster.sql("ALTER TABLE replica.for_later RENAME TO winterleaf_ranges_v1");
    assert_eq!(next(), 18..19);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn an_old_table_that_is_made_later_stops_no_replica_and_gains_no_rights() {
    let (cluster, key, id) = with_key(SET, 10);
    create_roles(&cluster);
    cluster.sql(documented("GRANT USAGE"));
    cluster.sql("CREATE ROLE team LOGIN; CREATE SCHEMA AUTHORIZATION team");
    cluster.sql(&format!("SET ROLE team; {VERSION_1}"));

    assert_eq!(
        lease(&mut cluster.connect_as("replica").into_ledger(id).unwrap(), 1).unwrap(),
        0..1
    );
    assert_eq!(kind(cluster.connect_as("operator").import(&key, 5, None)), Unsupported);
    assert_eq!(kind(cluster.connect_as("operator").retire(id)), Unsupported);
    assert_eq!(cluster.connect().holdings(FIXTURE_KEY).unwrap().imported.len(), 3);
    cluster.connect_as("operator").import(&key, 5, None).unwrap();
    assert_eq!(kind(cluster.connect_as("team").holdings(id)), Io);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_table_that_is_dropped_is_made_again_and_vouches_for_nothing() {
    let (cluster, key, id) = with_key(SET, 10);
    create_roles(&cluster);
    cluster.sql(documented("GRANT USAGE"));
    cluster.sql("DROP TABLE winterleaf_sentinels_v2");
    assert!(cluster.connect().holdings(id).unwrap().can_resume);
    assert_eq!(cluster.connect_as("operator").resume(id).unwrap(), std::slice::from_ref(&(0..10)));
    cluster.sql("DROP TABLE winterleaf_ranges_v2");
    cluster.connect().import(&key, 5, None).unwrap();
    assert_eq!(lease(&mut cluster.connect().into_ledger(id).unwrap(), 9).unwrap(), 10..15);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn a_dump_of_version_2_opens_and_is_known_for_a_restore() {
    let cluster = Cluster::start();
    cluster.sql(include_str!("../formats/v2/postgres.sql"));
    let mut database = Database::connect(&cluster.address()).unwrap();
    let holdings = database.holdings(FIXTURE_KEY).unwrap();
    assert_eq!(holdings.imported, [0..10, 10..100]);
    assert!(holdings.resumes_by_itself && !holdings.can_resume);
    assert_eq!(database.retire(FIXTURE_KEY).unwrap(), [12..14, 17..100]);
}

#[test]
#[ignore = "needs WINTERLEAF_POSTGRES_BIN"]
fn the_old_release_cannot_start_a_table_beside_a_new_one() {
    assert_the_old_release_is_shut_out(&with_key(SET, 10).0);
}
