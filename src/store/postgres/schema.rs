//! Finding and creating the two tables.
//!
//! A database has one table of ranges, whatever a role's `search_path` is. So it is looked up in
//! the catalogue, which every role can read, and never by its bare name.
//!
//! # Version 2
//!
//! `winterleaf_ranges_v2` has a row for each imported range. Rows are never deleted.
//!
//! | column | content |
//! | --- | --- |
//! | `key_id` | the key id |
//! | `first_index`, `end_index` | the range, without its end; it is empty if the import was given up |
//! | `next_index` | those from it on have never been leased or retired; it never falls |
//! | `server` | the server's system identifier and timeline, and the ids of the database, the table and its file; or `rolled back`; or `retired` |
//! | `writer` | the low 32 bits of the transaction that wrote the row, which must equal its `xmin` |
//! | `import_id` | 16 bytes, which the key directory has as its transfer's target |
//! | `awaited` | true until the indices have left the key directory |
//! | `resumes_by_itself` | whether the row needs no sentinel |
//! | `returned` | the indices below `next_index` that were given back and are unused: up to 256 ascending ranges with gaps between them, each a u64 start and a u64 end |
//! | `retaken` | how many indices have been leased or retired out of `returned`, counting each as often as it was; it never falls |
//!
//! `winterleaf_sentinels_v2` is unlogged, so the server empties it after a crash or a restore. A
//! range is doubtful unless that has a row with its `import_id`, whose `table_file` is still that
//! table's file. The row's `server_started` counts only on Aurora.
//!
//! Version 1 was the table `winterleaf_ranges_v1`, with the first five of those columns. The
//! migration renames it to `winterleaf_ranges_v1_migrated_` and its id, marks its rows as stale,
//! and puts a view in its place, which release 0.1.0 can neither lease from nor replace. Keep the
//! renamed table while backups of it exist. Without it, one that is restored beside the new tables
//! counts as a second import, and makes the ranges that it overlaps doubtful.

use alloc::{format, string::String, vec, vec::Vec};

use tokio_postgres::Transaction;

use super::migration;
use super::server::Server;
use super::session::{Attempt, refusal, refusal_with};
use super::table::Table;
use crate::error::{Error, StoreErrorKind};
use crate::store::advice::{Action, Remedy};

pub(super) const RANGES: &str = "winterleaf_ranges_v2";
pub(super) const SENTINELS: &str = "winterleaf_sentinels_v2";
pub(super) const VERSION_1: &str = "winterleaf_ranges_v1";

/// A table in `public` comes first, as the most roles can reach it there.
const FIND: &str = "
    SELECT class.oid, relname::text AS name, quote_ident(nspname) AS schema,
        relpersistence = 'u' AS is_unlogged,
        has_schema_privilege(relnamespace, 'USAGE') AS is_reachable,
        pg_has_role(relowner, 'USAGE') AS may_alter,
        relowner::regrole::text AS owner
    FROM pg_class AS class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relname IN ('winterleaf_ranges_v2', 'winterleaf_sentinels_v2', 'winterleaf_ranges_v1')
        AND relkind = 'r' AND relpersistence <> 't'
    ORDER BY nspname <> 'public', class.oid";

const CREATE_RANGES: &str = "
    CREATE TABLE winterleaf_ranges_v2 (
        key_id bytea NOT NULL,
        first_index numeric(20) NOT NULL,
        next_index numeric(20) NOT NULL,
        end_index numeric(20) NOT NULL,
        server text NOT NULL,
        writer bigint NOT NULL,
        import_id bytea NOT NULL,
        awaited boolean NOT NULL,
        resumes_by_itself boolean NOT NULL,
        returned bytea NOT NULL,
        retaken numeric(39) NOT NULL,
        PRIMARY KEY (key_id, first_index),
        CHECK (0 <= first_index AND first_index <= next_index AND next_index <= end_index)
    )";

/// Every role may read the sentinels, so that a replica needs rights to the ranges alone.
const CREATE_SENTINELS: &str = "
    CREATE UNLOGGED TABLE IF NOT EXISTS winterleaf_sentinels_v2 (
        import_id bytea NOT NULL,
        table_file oid NOT NULL,
        server_started timestamptz NOT NULL
    );
    GRANT SELECT ON winterleaf_sentinels_v2 TO PUBLIC";

/// A table with one of our names. Its schema and owner are quoted for SQL.
pub(super) struct FoundTable {
    pub(super) oid: u32,
    name: String,
    pub(super) schema: String,
    is_unlogged: bool,
    is_reachable: bool,
    /// Whether this role has the rights of its owner.
    pub(super) may_alter: bool,
    pub(super) owner: String,
}

/// All tables with one of our names.
pub(super) struct Catalogue {
    tables: Vec<FoundTable>,
}

impl Catalogue {
    pub(super) async fn read(transaction: &Transaction<'_>) -> Attempt<Self> {
        let read = |row: &tokio_postgres::Row| {
            Ok(FoundTable {
                oid: row.try_get("oid")?,
                name: row.try_get("name")?,
                schema: row.try_get("schema")?,
                is_unlogged: row.try_get("is_unlogged")?,
                is_reachable: row.try_get("is_reachable")?,
                may_alter: row.try_get("may_alter")?,
                owner: row.try_get("owner")?,
            })
        };
        let rows = transaction.query_typed(FIND, &[]).await?;
        let tables = rows.iter().map(read).collect::<Attempt<_>>()?;
        Ok(Self { tables })
    }

    pub(super) fn named(&self, name: &str) -> Vec<&FoundTable> {
        self.tables.iter().filter(|table| table.name == name).collect()
    }

    /// Checks the two tables, and lets the rest of the transaction use their bare names.
    pub(super) async fn open_table<'a>(
        &self,
        transaction: &'a Transaction<'a>,
        server: Server,
    ) -> Attempt<Table<'a>> {
        let ranges = self.the_table_of_ranges()?;
        use_schema(transaction, &ranges.schema).await?;
        self.ensure_sentinels(transaction, ranges).await?;
        let identity = server.identity(transaction, ranges.oid).await?;
        Ok(Table { transaction, server, identity })
    }

    /// Makes sure that there is an unlogged table of sentinels beside `ranges`.
    async fn ensure_sentinels(
        &self,
        transaction: &Transaction<'_>,
        ranges: &FoundTable,
    ) -> Attempt<()> {
        let name = format!("{}.{SENTINELS}", ranges.schema);
        let danger = "a restore would go unnoticed";
        match self.named(SENTINELS).iter().find(|table| table.schema == ranges.schema) {
            Some(sentinels) if sentinels.is_unlogged => Ok(()),
            Some(_) => {
                let detail =
                    format!("{danger}, as {name} is logged; run ALTER TABLE {name} SET UNLOGGED");
                Err(refusal(StoreErrorKind::NotDurable, detail).into())
            }
            // A new table is empty, which makes every range doubtful.
            None if ranges.may_alter => {
                lock_out_other_changes(transaction).await?;
                let hand_over = format!("ALTER TABLE {SENTINELS} OWNER TO {}", ranges.owner);
                transaction.batch_execute(&format!("{CREATE_SENTINELS}; {hand_over}")).await?;
                migration::copy_grants(transaction, ranges, &ranges.schema).await
            }
            None => {
                let cause = format!("{danger}, as {name} is missing");
                let action = Action::UpdateTables { role: Some(ranges.owner.clone()) };
                let remedy = Remedy::new("To create it", action);
                Err(refusal_with(StoreErrorKind::NotDurable, &cause, vec![remedy]).into())
            }
        }
    }

    /// The one table of ranges, if this role can reach it and it is fit for use.
    fn the_table_of_ranges(&self) -> Result<&FoundTable, Error> {
        let table = match self.named(RANGES)[..] {
            [] => return Err(nothing_imported()),
            [only] => only,
            [first, second, ..] => {
                let detail = format!(
                    "{RANGES} exists in both {} and {}, so a range could be leased twice; rename the copy",
                    first.schema, second.schema
                );
                return Err(refusal(StoreErrorKind::Damaged, detail));
            }
        };
        if !table.is_reachable {
            let detail =
                format!("the table is in the schema {}; grant this role USAGE on it", table.schema);
            return Err(refusal(StoreErrorKind::Io, detail));
        }
        if table.is_unlogged {
            let detail = format!(
                "{RANGES} is not logged, so a crash could forget a lease; set it to LOGGED"
            );
            return Err(refusal(StoreErrorKind::NotDurable, detail));
        }
        Ok(table)
    }
}

/// The table of ranges. Any table of version 1 is migrated first, if this role can do that.
pub(super) async fn open<'a>(transaction: &'a Transaction<'a>) -> Attempt<Table<'a>> {
    let server = Server::check(transaction).await?;
    let mut catalogue = Catalogue::read(transaction).await?;
    if migration::is_due(&catalogue) {
        lock_out_other_changes(transaction).await?;
        migration::migrate(transaction, server).await?;
        catalogue = Catalogue::read(transaction).await?;
    }
    catalogue.open_table(transaction, server).await
}

/// [`open`] for an import, which creates the tables if there are none, and keeps other imports waiting.
pub(super) async fn open_for_import<'a>(transaction: &'a Transaction<'a>) -> Attempt<Table<'a>> {
    lock_out_other_changes(transaction).await?;
    let catalogue = Catalogue::read(transaction).await?;
    // An import must see every range that it could overlap.
    migration::expect_rights(&catalogue)?;
    if catalogue.named(RANGES).is_empty() && catalogue.named(VERSION_1).is_empty() {
        let found =
            transaction.query_typed_one("SELECT quote_ident(current_schema())", &[]).await?;
        let detail = "this role has no schema to create the tables in; grant it CREATE on one";
        let schema: Option<&str> = found.try_get(0)?;
        let schema = schema.ok_or_else(|| refusal(StoreErrorKind::Io, detail))?;
        create_tables(transaction, schema).await?;
        migration::shut_out_version_1(transaction, schema).await?;
    }
    open(transaction).await
}

/// Keeps creations, migrations and imports apart. Version 1 took the same lock to import.
async fn lock_out_other_changes(transaction: &Transaction<'_>) -> Attempt<()> {
    /// The numbers of RFC 8554 and RFC 8391, which no other program is likely to use for a lock.
    const LOCK_ID: u32 = 85_548_391;
    Ok(transaction.batch_execute(&format!("SELECT pg_advisory_xact_lock({LOCK_ID})")).await?)
}

async fn use_schema(transaction: &Transaction<'_>, schema: &str) -> Attempt<()> {
    Ok(transaction.batch_execute(&format!("SET LOCAL search_path = {schema}")).await?)
}

pub(super) async fn create_tables(transaction: &Transaction<'_>, schema: &str) -> Attempt<()> {
    use_schema(transaction, schema).await?;
    Ok(transaction.batch_execute(&format!("{CREATE_RANGES}; {CREATE_SENTINELS}")).await?)
}

pub(super) fn nothing_imported() -> Error {
    let remedy = Remedy::new("To move some there", Action::Import);
    refusal_with(StoreErrorKind::NotFound, "it has no indices of this key", vec![remedy])
}
