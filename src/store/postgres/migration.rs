//! Moving the rows of version 1 into the present table, with the rights that roles had.
//!
//! There may be several old tables, as release 0.1.0 made one in each role's own schema. Each is
//! kept under another name.

use alloc::{format, string::String, vec, vec::Vec};

use tokio_postgres::Transaction;
use tokio_postgres::types::Type;

use super::row::Row;
use super::schema::{Catalogue, FoundTable, RANGES, SENTINELS, VERSION_1, create_tables};
use super::server::Server;
use super::session::{Attempt, refusal_with};
use super::table::{SENTINEL_FACTS, Table, Values, WRITER};
use crate::error::{Result, StoreErrorKind};
use crate::store::advice::{Action, Remedy};

/// Whether there is an old table that must be migrated now. One that release 0.1.0 has made since
/// the migration, in another role's schema, must not stop the replicas that cannot migrate it.
pub(super) fn is_due(catalogue: &Catalogue) -> bool {
    let is_first = catalogue.named(RANGES).is_empty();
    !catalogue.named(VERSION_1).is_empty() && (is_first || expect_rights(catalogue).is_ok())
}

/// Refuses a role that could not migrate the old tables, if there are any.
pub(super) fn expect_rights(catalogue: &Catalogue) -> Result<()> {
    let Some(old) = catalogue.named(VERSION_1).first().copied() else { return Ok(()) };
    let tables = [catalogue.named(VERSION_1), catalogue.named(RANGES)].concat();
    if tables.iter().all(|table| table.may_alter) {
        return Ok(());
    }
    let has_one_owner = tables.iter().all(|table| table.owner == old.owner);
    let role = has_one_owner.then(|| old.owner.clone());
    let cause = format!(
        "{}.{VERSION_1} is from an earlier release, and this role cannot migrate it",
        old.schema
    );
    let remedy = Remedy::new("To migrate it", Action::UpdateTables { role });
    Err(refusal_with(StoreErrorKind::Unsupported, &cause, vec![remedy]))
}

pub(super) async fn migrate(transaction: &Transaction<'_>, server: Server) -> Attempt<()> {
    // Another process may have done it while this one waited for its turn.
    let catalogue = Catalogue::read(transaction).await?;
    expect_rights(&catalogue)?;
    let mut old_tables = Vec::new();
    for found in catalogue.named(VERSION_1) {
        old_tables.push(OldTable::lock(transaction, found).await?);
    }
    // The owner and the rights come from tables that are in use, and not from their backups.
    old_tables.sort_by_key(|old| !old.is_in_use);
    let is_any_in_use = old_tables.iter().any(|old| old.is_in_use);
    let Some(home) = old_tables.first().map(|old| old.found) else { return Ok(()) };
    let is_first = catalogue.named(RANGES).is_empty();
    if is_first {
        create_tables(transaction, &home.schema).await?;
        let hand_over =
            [RANGES, SENTINELS].map(|name| format!("ALTER TABLE {name} OWNER TO {};", home.owner));
        transaction.batch_execute(&hand_over.concat()).await?;
    }
    let with_new_tables = Catalogue::read(transaction).await?;
    let table = with_new_tables.open_table(transaction, server).await?;
    // An empty row claims nothing, but could be where an old one starts.
    let delete_empty_rows = format!("DELETE FROM {RANGES} WHERE first_index = end_index");
    transaction.batch_execute(&delete_empty_rows).await?;

    for old in &old_tables {
        old.doubt_what_it_overlaps(transaction).await?;
        old.copy_rows_that_overlap_nothing(&table).await?;
        old.copy_the_rest_as_doubtful(transaction).await?;
        // Whoever makes an old table later must not gain rights to every key by it.
        if is_first && (old.is_in_use || !is_any_in_use) {
            copy_grants(transaction, old.found, &home.schema).await?;
        }
        old.set_aside(transaction).await?;
        shut_out_version_1(transaction, &old.found.schema).await?;
    }
    Ok(())
}

/// Puts a view in the place of the old table. Release 0.1.0 can neither lease from it nor create
/// the table again, so it cannot work behind the checks that it lacks.
pub(super) async fn shut_out_version_1(transaction: &Transaction<'_>, schema: &str) -> Attempt<()> {
    let notice = "SELECT 'migrated; upgrade winterleaf'::text AS notice";
    let statement = format!("CREATE OR REPLACE VIEW {schema}.{VERSION_1} AS {notice}");
    Ok(transaction.batch_execute(&statement).await?)
}

/// Whether `old_row` and `new_row` share an index.
const OVERLAP: &str = "old_row.key_id = new_row.key_id
    AND old_row.first_index < new_row.end_index AND new_row.first_index < old_row.end_index";

/// Whether `old_row`, of the table with the id `$1`, is only a copy of a row of another old table.
/// Release 0.1.0 leases from a row only in the table that its `server` names.
const IS_COPY: &str = "(old_row.server = 'migrated' OR split_part(old_row.server, '/', 4) IN (
    SELECT oid::text FROM pg_class WHERE relname ~ '^winterleaf_ranges_v1(_migrated_|$)' AND oid <> $1
))";

/// Each migrated row gets an import id of its own, which nothing else names.
const IMPORT_ID: &str = "substring(sha256(key_id || convert_to(start::text, 'UTF8')) FOR 16)";

/// A table of version 1, which nobody else can use until the transaction ends.
struct OldTable<'a> {
    found: &'a FoundTable,
    /// Its name, qualified with its schema.
    name: String,
    /// Whether it has a row that was imported into it, and not copied or restored.
    is_in_use: bool,
}

impl<'a> OldTable<'a> {
    async fn lock(transaction: &Transaction<'_>, found: &'a FoundTable) -> Attempt<Self> {
        let name = format!("{}.{VERSION_1}", found.schema);
        transaction.batch_execute(&format!("LOCK TABLE {name}")).await?;
        let query = format!(
            "SELECT EXISTS (SELECT FROM {name} WHERE split_part(server, '/', 4) = $1::text)"
        );
        let answer = transaction.query_typed_one(&query, &[(&found.oid, Type::OID)]).await?;
        Ok(Self { found, name, is_in_use: answer.try_get(0)? })
    }

    /// Indices that were imported into two tables may have been leased from both, so what is left
    /// of either range can only be retired.
    async fn doubt_what_it_overlaps(&self, transaction: &Transaction<'_>) -> Attempt<()> {
        let statement = format!(
            "UPDATE {RANGES} AS new_row SET server = $2, writer = {WRITER}, awaited = false
            FROM {} AS old_row WHERE {OVERLAP} AND NOT {IS_COPY}",
            self.name
        );
        let values: Values<'_> = &[(&self.found.oid, Type::OID), (&Row::ROLLED_BACK, Type::TEXT)];
        transaction.execute_typed(&statement, values).await?;
        Ok(())
    }

    /// Copies each row that shares no index with a new one. A row that was doubtful stays so.
    async fn copy_rows_that_overlap_nothing(&self, table: &Table<'_>) -> Attempt<()> {
        let transaction = table.transaction;
        let old_identity = Server::ORDINARY.identity(transaction, self.found.oid).await?;
        let is_believed =
            !table.server.is_aurora && self.has_been_up_since_its_rows(transaction).await?;
        let statement = format!(
            "WITH copied AS (
                INSERT INTO {RANGES}
                SELECT key_id, start, next_index, end_index, CASE server WHEN $1 THEN $2 ELSE $3 END,
                    {WRITER}, {IMPORT_ID}, false, false, ''::bytea, 0
                FROM (SELECT *, first_index AS start FROM {}) AS old_row
                WHERE NOT EXISTS (SELECT FROM {RANGES} AS new_row WHERE {OVERLAP})
                RETURNING import_id
            )
            INSERT INTO {SENTINELS} SELECT import_id, {SENTINEL_FACTS} FROM copied WHERE $4",
            self.name
        );
        let values: Values<'_> = &[
            (&old_identity, Type::TEXT),
            (&table.identity, Type::TEXT),
            (&Row::ROLLED_BACK, Type::TEXT),
            (&is_believed, Type::BOOL),
        ];
        transaction.execute_typed(&statement, values).await?;
        Ok(())
    }

    /// Adds a row for each piece of an old row that no new row has yet. Without one, its indices
    /// could be imported again.
    ///
    /// A piece starts where the old row does or a new row ends, and stops at the next new row.
    async fn copy_the_rest_as_doubtful(&self, transaction: &Transaction<'_>) -> Attempt<()> {
        let statement = format!(
            "INSERT INTO {RANGES}
            SELECT key_id, start, greatest(start, least(next_index, stop)), stop, $1,
                {WRITER}, {IMPORT_ID}, false, false, ''::bytea, 0
            FROM {} AS old_row,
                LATERAL (
                    SELECT old_row.first_index AS start
                    UNION SELECT new_row.end_index FROM {RANGES} AS new_row WHERE {OVERLAP}
                ) AS starts,
                LATERAL (
                    SELECT least(old_row.end_index, min(new_row.first_index)) AS stop
                    FROM {RANGES} AS new_row WHERE {OVERLAP} AND start < new_row.end_index
                ) AS stops
            WHERE start < stop",
            self.name
        );
        transaction.execute_typed(&statement, &[(&Row::ROLLED_BACK, Type::TEXT)]).await?;
        Ok(())
    }

    /// Renames the table. Its rows are stale from now on, so they are marked to count as restored
    /// if it gets its name back.
    async fn set_aside(&self, transaction: &Transaction<'_>) -> Attempt<()> {
        let name = &self.name;
        let oid = self.found.oid;
        let statements = format!(
            "UPDATE {name} SET server = 'migrated';
            ALTER TABLE {name} RENAME TO {VERSION_1}_migrated_{oid}"
        );
        Ok(transaction.batch_execute(&statements).await?)
    }

    /// Version 1 has no sentinels, and may be a backup from before the upgrade that was just
    /// restored. But a server that starts from anything but a clean shutdown also resets its
    /// statistics (§28.2 of the PostgreSQL 15 manual). So if they still count every row, it has not
    /// crashed or been restored.
    ///
    /// Both counts are needed. The first includes imports that failed, and `ANALYZE` mends the second.
    async fn has_been_up_since_its_rows(&self, transaction: &Transaction<'_>) -> Attempt<bool> {
        let query = format!(
            "SELECT count(*) <= least(pg_stat_get_tuples_inserted($1), pg_stat_get_live_tuples($1)) FROM {}",
            self.name
        );
        let answer = transaction.query_typed_one(&query, &[(&self.found.oid, Type::OID)]).await?;
        Ok(answer.try_get(0)?)
    }
}

/// Gives each role the rights to the two tables in `schema` that it has to the table `old`.
pub(super) async fn copy_grants(
    transaction: &Transaction<'_>,
    old: &FoundTable,
    schema: &str,
) -> Attempt<()> {
    const GRANTS: &str = "
        SELECT privilege_type,
            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS grantee
        FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
        WHERE oid = $1 AND privilege_type IN ('SELECT', 'INSERT', 'UPDATE')";
    let mut statements = Vec::new();
    for grant in transaction.query_typed(GRANTS, &[(&old.oid, Type::OID)]).await? {
        let privilege: &str = grant.try_get("privilege_type")?;
        let grantee: &str = grant.try_get("grantee")?;
        statements.push(format!("GRANT {privilege} ON {RANGES} TO {grantee}"));
        if privilege == "INSERT" {
            statements.push(format!("GRANT INSERT ON {SENTINELS} TO {grantee}"));
        }
        if old.schema != schema {
            statements.push(format!("GRANT USAGE ON SCHEMA {schema} TO {grantee}"));
        }
    }
    Ok(transaction.batch_execute(&statements.join(";")).await?)
}
