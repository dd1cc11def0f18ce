//! Comparing the database with what a replica remembers of it, to notice a restore.
//!
//! # A replica's memory: `WLLEASES`, version 1
//!
//! The file `last-lease` starts with one record. One that cannot be read counts as none.
//!
//! | field | content |
//! | --- | --- |
//! | key id (32) | the key that it is about |
//! | imported (sized) | the ranges that had been imported |
//! | leased (sized) | the ranges below each row's `next_index`, with any that were given back |
//! | retaken (sized) | for each row whose `retaken` was not 0: its `first_index` (u64) and that count (u128) |
//!
//! The database has forgotten a lease if it lacks any of *leased*, or if a row's count is lower.

use super::row::Row;
use super::session::Attempt;
use super::table::{Doubt, Table};
use super::{Database, schema};
use crate::error::Result;
use crate::ledger::KeyId;
use crate::store::dir::{KeyDir, LeaseMemory};

impl Database {
    /// Compares the database with what the replica in `dir` remembers of its last lease. If the
    /// database has forgotten any of that, its indices become doubtful for every replica.
    ///
    /// Each lease does this by itself. Call it before [`holdings`](Self::holdings) or
    /// [`resume`](Self::resume), so that they count this evidence too.
    pub fn compare_with_replica(&mut self, dir: &KeyDir) -> Result<()> {
        let key = dir.info()?.key_id;
        let memory = dir.recall(key)?;
        if memory.leased.is_empty() {
            return Ok(());
        }
        self.session.run(async |transaction| {
            let table = schema::open(transaction).await?;
            let mut rows = table.lock(key).await?;
            doubt_if_forgotten(&memory, &table, key, &mut rows).await
        })
    }
}

/// What there is to remember of `rows`.
pub(super) fn memory_of(rows: &[Row]) -> LeaseMemory {
    let mut memory = LeaseMemory::default();
    for row in rows.iter().filter(|row| !row.awaited) {
        memory.imported = memory.imported.union(&row.range.clone().into());
        memory.leased = memory.leased.union(&row.ever_leased());
        if row.retaken > 0 {
            memory.retaken.insert(row.range.start, row.retaken);
        }
    }
    memory
}

/// Marks `rows` as restored if they have forgotten a lease that is in `memory`, which must be from
/// before they were locked.
pub(super) async fn doubt_if_forgotten(
    memory: &LeaseMemory,
    table: &Table<'_>,
    key: KeyId,
    rows: &mut [Row],
) -> Attempt<()> {
    if memory.knows_more_than(&memory_of(rows)) {
        mark_as_restored(memory, table, key, rows).await?;
    }
    Ok(())
}

/// Records that the database has forgotten a lease of the replica that has `memory`.
///
/// Others may then have leased from any row that there was before. One that has been imported
/// since is sound. A row that is fully leased is marked too, so that it takes nothing back.
pub(super) async fn mark_as_restored(
    memory: &LeaseMemory,
    table: &Table<'_>,
    key: KeyId,
    rows: &mut [Row],
) -> Attempt<()> {
    for row in rows {
        let is_known_as_restored = table.doubt_even_if_used_up(row) == Doubt::Restore;
        if !is_known_as_restored && memory.imported.overlaps(&row.range) {
            row.server = Row::ROLLED_BACK.into();
            table.update(key, row).await?;
        }
    }
    Ok(())
}
