//! The rows of one key, and how to tell whether they can be believed.
//!
//! A restore or a failover may forget leases. Three things show one:
//!
//! - **The server's identity** is in each row. It changes with a failover, a dump or a new timeline.
//! - **The writer**, the id of the transaction that wrote the row, is in it too. If the row was put
//!   back from outside, the server's own record of that (`xmin`) differs.
//! - **A sentinel** is a row in an unlogged table. The server empties those whenever it starts from
//!   anything but a clean shutdown, so after a restored snapshot, and also after a mere crash.
//!
//! Indices go up to 2^64 - 1, which no integer type of PostgreSQL holds, so they travel as text.

use alloc::{format, string::String, string::ToString, vec::Vec};
use core::str::FromStr;

use tokio_postgres::Transaction;
use tokio_postgres::types::{ToSql, Type};

use super::row::Row;
use super::server::Server;
use super::session::{Attempt, Failure, refusal};
use crate::error::StoreErrorKind;
use crate::ledger::KeyId;
use crate::store::ranges::Ranges;

/// Reads the rows of the key `$1`. It skips an empty row, which is what is left of an import that
/// was given up.
///
/// A sentinel counts only in the file that it was written to, as its table may have been logged in
/// between. On Aurora, which `$2` stands for, it counts only until the server restarts.
const READ: &str = "
    SELECT first_index::text, next_index::text, end_index::text, server, import_id, awaited,
        resumes_by_itself, returned, retaken::text,
        xmin::text::bigint = writer AS is_as_written,
        EXISTS (
            SELECT FROM winterleaf_sentinels_v2 AS sentinel
            WHERE sentinel.import_id = ranges.import_id
                AND table_file = pg_relation_filenode('winterleaf_sentinels_v2')
                AND (NOT $2 OR server_started = pg_postmaster_start_time())
        ) AS has_sentinel
    FROM winterleaf_ranges_v2 AS ranges
    WHERE key_id = $1 AND ranges.first_index < ranges.end_index
    ORDER BY ranges.first_index";

/// The present transaction as `xmin` will show it, which has only the low 32 bits.
pub(super) const WRITER: &str = "txid_current() % 4294967296";

/// What a sentinel has after its import id.
pub(super) const SENTINEL_FACTS: &str =
    "pg_relation_filenode('winterleaf_sentinels_v2'), pg_postmaster_start_time()";

/// This and [`update_statement`] take the values of [`Table::write`].
fn insert_statement() -> String {
    format!(
        "INSERT INTO winterleaf_ranges_v2
        VALUES ($1, $2::numeric, $3::numeric, $4::numeric, $5, {WRITER}, $6, $7, $8, $9, $10::numeric)"
    )
}

fn update_statement() -> String {
    format!(
        "UPDATE winterleaf_ranges_v2
        SET next_index = $3::numeric, end_index = $4::numeric, server = $5, writer = {WRITER},
            import_id = $6, awaited = $7, resumes_by_itself = $8, returned = $9,
            retaken = $10::numeric
        WHERE key_id = $1 AND first_index = $2::numeric"
    )
}

/// Why some of a row's unused indices may have been leased.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doubt {
    None,
    /// The server has crashed or was restored, and only its operator knows which.
    CrashOrRestore,
    Restore,
}

/// The table of ranges, within one transaction.
pub(super) struct Table<'a> {
    pub(super) transaction: &'a Transaction<'a>,
    pub(super) server: Server,
    pub(super) identity: String,
}

impl Table<'_> {
    /// The doubt about the unused indices of `row`. There is none if it has none.
    pub(super) fn doubt(&self, row: &Row) -> Doubt {
        if row.unused().is_empty() { Doubt::None } else { self.doubt_even_if_used_up(row) }
    }

    /// The doubt that any unused index in `row` would be under, such as one that is given back.
    pub(super) fn doubt_even_if_used_up(&self, row: &Row) -> Doubt {
        // Resuming by itself is for a crash, so it needs a server on which a failover shows.
        let resumes = row.resumes_by_itself && self.server.shows_failover;
        if row.server != self.identity {
            Doubt::Restore
        } else if row.has_sentinel || resumes {
            Doubt::None
        } else {
            Doubt::CrashOrRestore
        }
    }

    /// The gravest doubt about any row that could be leased from.
    pub(super) fn worst_doubt(&self, rows: &[Row]) -> Doubt {
        let doubts = rows.iter().filter(|row| !row.awaited).map(|row| self.doubt(row));
        doubts.max().unwrap_or(Doubt::None)
    }

    /// The rows of `key` in ascending order, without waiting for anyone who is changing them.
    pub(super) async fn read(&self, key: KeyId) -> Attempt<Vec<Row>> {
        self.query(READ, key).await
    }

    /// [`read`](Self::read), and keeps others from changing them until the transaction ends.
    pub(super) async fn lock(&self, key: KeyId) -> Attempt<Vec<Row>> {
        self.query(&format!("{READ} FOR UPDATE OF ranges"), key).await
    }

    async fn query(&self, query: &str, key: KeyId) -> Attempt<Vec<Row>> {
        let read = |stored: &tokio_postgres::Row| {
            let is_as_written: bool = stored.try_get("is_as_written")?;
            Ok(Row {
                range: number(stored, "first_index")?..number(stored, "end_index")?,
                next: number(stored, "next_index")?,
                returned: Ranges::decode(stored.try_get("returned")?).ok_or_else(altered)?,
                retaken: number(stored, "retaken")?,
                // Our next update would make the row look as written, so it must store the mark.
                server: if is_as_written {
                    stored.try_get("server")?
                } else {
                    Row::ROLLED_BACK.into()
                },
                import: bytes(stored, "import_id")?,
                awaited: stored.try_get("awaited")?,
                resumes_by_itself: stored.try_get("resumes_by_itself")?,
                has_sentinel: stored.try_get("has_sentinel")?,
            })
        };
        let values: Values<'_> =
            &[(&&key.0[..], Type::BYTEA), (&self.server.is_aurora, Type::BOOL)];
        let stored = self.transaction.query_typed(query, values).await?;
        let rows = stored.iter().map(read).collect::<Attempt<Vec<Row>>>()?;
        let are_apart = rows.is_sorted_by(|a, b| a.range.end <= b.range.start);
        if are_apart && rows.iter().all(Row::is_consistent) { Ok(rows) } else { Err(altered()) }
    }

    /// Adds `row`. The caller has made sure that it overlaps no other, but an empty one may be
    /// where it starts.
    pub(super) async fn insert(&self, key: KeyId, row: &Row) -> Attempt<()> {
        let over_an_empty_one = update_statement() + " AND first_index = end_index";
        match self.write(&over_an_empty_one, key, row).await? {
            0 => expect_one(self.write(&insert_statement(), key, row).await?),
            count => expect_one(count),
        }
    }

    pub(super) async fn update(&self, key: KeyId, row: &Row) -> Attempt<()> {
        expect_one(self.write(&update_statement(), key, row).await?)
    }

    async fn write(&self, statement: &str, key: KeyId, row: &Row) -> Attempt<u64> {
        let first = row.range.start.to_string();
        let next = row.next.to_string();
        let end = row.range.end.to_string();
        let returned = row.returned.encode();
        let retaken = row.retaken.to_string();
        let values: Values<'_> = &[
            (&&key.0[..], Type::BYTEA),
            (&first, Type::TEXT),
            (&next, Type::TEXT),
            (&end, Type::TEXT),
            (&row.server, Type::TEXT),
            (&&row.import[..], Type::BYTEA),
            (&row.awaited, Type::BOOL),
            (&row.resumes_by_itself, Type::BOOL),
            (&returned, Type::BYTEA),
            (&retaken, Type::TEXT),
        ];
        Ok(self.transaction.execute_typed(statement, values).await?)
    }

    /// Records that `row` can be believed as of now.
    pub(super) async fn post_sentinel(&self, row: &Row) -> Attempt<()> {
        let statement =
            format!("INSERT INTO winterleaf_sentinels_v2 VALUES ($1, {SENTINEL_FACTS})");
        let values: Values<'_> = &[(&&row.import[..], Type::BYTEA)];
        expect_one(self.transaction.execute_typed(&statement, values).await?)
    }
}

pub(super) type Values<'a> = &'a [(&'a (dyn ToSql + Sync), Type)];

fn number<N: FromStr>(row: &tokio_postgres::Row, column: &str) -> Attempt<N> {
    row.try_get::<_, &str>(column)?.parse().map_err(|_| altered())
}

fn bytes<const N: usize>(row: &tokio_postgres::Row, column: &str) -> Attempt<[u8; N]> {
    row.try_get::<_, &[u8]>(column)?.try_into().map_err(|_| altered())
}

fn altered() -> Failure {
    let detail = "the table of ranges was altered, and makes no sense; stop using it";
    refusal(StoreErrorKind::Damaged, detail).into()
}

fn expect_one(rows_written: u64) -> Attempt<()> {
    let detail = "a rule or a policy swallowed a write; remove it";
    if rows_written == 1 { Ok(()) } else { Err(refusal(StoreErrorKind::Damaged, detail).into()) }
}
