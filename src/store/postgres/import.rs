//! Rule 10 for a database: moving indices into it, so that a failure loses none.
//!
//! An import has the four steps of a [split](KeyDir::split), and no transaction waits for a disk
//! of ours:
//!
//! 1. The database gets rows with a new id that *await* their indices.
//! 2. One commit of the key directory takes the indices out, and records a transfer to that id.
//! 3. The rows stop awaiting, and can be leased from.
//! 4. The directory forgets the transfer.
//!
//! Why not insert the rows in step 3? Then a database that had been restored since, or another
//! one, would take the indices a second time.

use alloc::{format, vec::Vec};
use core::ops::Range;

use super::row::{ImportId, Row, new_import_id};
use super::session::refusal;
use super::{Database, schema};
use crate::error::{Error, Result, StoreErrorKind};
use crate::ledger::{KeyId, Ledger};
use crate::store::Witness;
use crate::store::dir::{KeyDir, Transfer};
use crate::store::ranges::{End, Ranges};

impl Database {
    /// Moves the lowest `count` unused indices of `key` into the database, and returns them.
    /// Indices that were ever imported before are refused. `witness` is as for [`KeyDir::split`].
    ///
    /// **If this fails or is killed, call it again.** That finishes the import with the indices
    /// that it began with, whatever `count` is now, and none is lost.
    ///
    /// The first import creates the tables, in the role's current schema.
    ///
    /// # Errors
    ///
    /// [`Unfinished`](StoreErrorKind::Unfinished) means that the indices may have left the
    /// directory. After any other error, this call has moved none.
    pub fn import(
        &mut self,
        key: &KeyDir,
        count: u64,
        witness: Option<&Witness>,
    ) -> Result<Vec<Range<u64>>> {
        let mut ledger = key.ledger(witness)?;
        let key_id = ledger.key_id();
        let destination = Transfer::destination(&self.session.address.name);
        let known =
            self.imports_of(key_id).map_err(|cause| ledger.while_moving_to(&destination, cause))?;

        let transfer = match ledger.transfer_to(|target| known.contains(target)) {
            Some(begun) => begun,
            None => {
                ledger.report_if_missing(&destination)?;
                let indices = ledger.indices_to_move(count, End::Lowest)?;
                let import = new_import_id()?;
                self.await_indices(key_id, import, &indices)?;
                Transfer::new(import, indices)
            }
        };
        ledger.carry_out(&transfer, &destination, || self.release(key_id, transfer.target))?;
        Ok(transfer.indices.as_slice().into())
    }

    fn imports_of(&mut self, key: KeyId) -> Result<Vec<ImportId>> {
        let rows = self.session.run(async |transaction| {
            let table = schema::open_for_import(transaction).await?;
            table.read(key).await
        })?;
        Ok(rows.iter().map(|row| row.import).collect())
    }

    /// Step 1: adds rows with the id `import` that await `indices`.
    fn await_indices(&mut self, key: KeyId, import: ImportId, indices: &Ranges) -> Result<()> {
        self.session.run(async |transaction| {
            let table = schema::open_for_import(transaction).await?;
            let rows = table.lock(key).await?;
            let resumes_by_itself = rows.iter().any(|row| row.resumes_by_itself);
            for mut row in rows.into_iter().filter(|row| indices.overlaps(&row.range)) {
                if !row.awaited {
                    return Err(imported_before(&row).into());
                }
                // The directory still has indices of this row, so its import stopped after step 1.
                row.give_up();
                table.update(key, &row).await?;
            }
            for range in indices.as_slice() {
                let row = Row {
                    awaited: true,
                    resumes_by_itself,
                    ..Row::new(range.clone(), table.identity.clone(), import)
                };
                table.insert(key, &row).await?;
                table.post_sentinel(&row).await?;
            }
            Ok(())
        })
    }

    /// Step 3. If the database has been restored meanwhile, the rows stay as doubtful as they are.
    fn release(&mut self, key: KeyId, import: ImportId) -> Result<()> {
        self.session.run(async |transaction| {
            let table = schema::open(transaction).await?;
            let mut rows = table.lock(key).await?;
            rows.retain(|row| row.import == import);
            if rows.is_empty() {
                let detail =
                    "it no longer awaits these indices; it was restored, or they were retired";
                return Err(refusal(StoreErrorKind::NotFound, detail).into());
            }
            for row in rows {
                table.update(key, &Row { awaited: false, ..row }).await?;
            }
            Ok(())
        })
    }
}

fn imported_before(row: &Row) -> Error {
    let detail = format!(
        "the indices {:?} were imported before, so this directory is an older copy and must not \
         sign; use the one that they were imported from",
        row.range
    );
    refusal(StoreErrorKind::AlreadyExists, detail)
}
