//! Deciding which of a closing signer's indices the database may take back.
//!
//! An index that comes back is leased again, so the replica must have been its only holder. That
//! is certain only if the row has forgotten no lease. Dropping an index is always safe, so
//! every doubt ends in that.

use alloc::{format, vec::Vec};
use core::fmt::{self, Display};

use super::memory::{doubt_if_forgotten, mark_as_restored};
use super::row::{MAX_RETURNED_RANGES, Row};
use super::session::{Attempt, refusal};
use super::table::{Doubt, Table};
use crate::error::{Error, Result, StoreErrorKind};
use crate::ledger::KeyId;
use crate::store::advice::extend_cause;
use crate::store::dir::LeaseMemory;
use crate::store::ranges::Ranges;

/// The indices that a replica gives back, with the evidence that it has of a restore.
pub(super) struct Offer<'a> {
    pub(super) key: KeyId,
    pub(super) indices: &'a Ranges,
    /// The memory of the ledger that leased them.
    pub(super) memory: &'a LeaseMemory,
    /// The memory in the replica's directory.
    pub(super) saved: &'a LeaseMemory,
}

/// Indices that were not taken back.
pub(super) struct Loss {
    indices: Ranges,
    cause: Cause,
}

/// Why indices were not taken back.
pub(super) enum Cause {
    Retired,
    Restored,
    CrashedOrRestored,
    NotLeased,
    NoRoom,
    /// The last lease failed, and the database has not answered since.
    Unreachable,
}

impl Offer<'_> {
    /// Puts the indices into their rows, in the transaction of `table`, and returns those left out.
    ///
    /// A loss is no failure of the transaction, which must still commit the other indices and any
    /// mark of a restore.
    pub(super) async fn put_into(&self, table: &Table<'_>) -> Attempt<Vec<Loss>> {
        let mut rows = table.lock(self.key).await?;
        for memory in [self.memory, self.saved] {
            doubt_if_forgotten(memory, table, self.key, &mut rows).await?;
        }
        // A row that offers an index which this replica holds has forgotten the lease. The memory
        // misses that if others have taken as many returned indices since.
        let offers_ours = |row: &Row| !row.unused().intersection(self.indices).is_empty();
        if rows.iter().any(offers_ours) {
            mark_as_restored(self.memory, table, self.key, &mut rows).await?;
        }

        let mut losses = Vec::new();
        let mut without_a_row = self.indices.clone();
        for row in &mut rows {
            let indices = self.indices.intersection(&row.range.clone().into());
            if indices.is_empty() {
                continue;
            }
            without_a_row = without_a_row.without(&indices);
            if let Some(cause) = cause_to_refuse(table, row, &indices) {
                losses.push(Loss::new(indices, cause));
                continue;
            }
            let left_out = row.take_back(&indices);
            table.update(self.key, row).await?;
            losses.push(Loss::new(left_out, Cause::NoRoom));
        }
        losses.push(Loss::new(without_a_row, Cause::NotLeased));
        losses.retain(|loss| !loss.indices.is_empty());
        Ok(losses)
    }
}

/// Why `row` must not take `indices` back, if it must not.
fn cause_to_refuse(table: &Table<'_>, row: &Row, indices: &Ranges) -> Option<Cause> {
    let out_on_lease = row.ever_leased().without(&row.returned);
    match table.doubt_even_if_used_up(row) {
        Doubt::Restore if row.is_retired() => Some(Cause::Retired),
        Doubt::Restore => Some(Cause::Restored),
        Doubt::CrashOrRestore => Some(Cause::CrashedOrRestored),
        Doubt::None if indices.beyond(&out_on_lease) > 0 => Some(Cause::NotLeased),
        Doubt::None => None,
    }
}

impl Loss {
    pub(super) fn new(indices: Ranges, cause: Cause) -> Self {
        Self { indices, cause }
    }
}

impl Cause {
    fn kind(&self) -> StoreErrorKind {
        match self {
            Self::NoRoom => StoreErrorKind::IndexCount,
            Self::Unreachable => StoreErrorKind::Io,
            Self::Retired | Self::Restored | Self::CrashedOrRestored | Self::NotLeased => {
                StoreErrorKind::RolledBack
            }
        }
    }
}

impl Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the unused indices {} are lost, as ", self.indices)?;
        match self.cause {
            Cause::Retired => f.write_str("their import was retired"),
            Cause::Restored => f.write_str("it was restored or has failed over"),
            Cause::CrashedOrRestored => f.write_str("it has crashed or was restored"),
            Cause::NotLeased => f.write_str("it has no record of their lease"),
            Cause::NoRoom => {
                write!(f, "their import already holds {MAX_RETURNED_RANGES} returned ranges")
            }
            Cause::Unreachable => f.write_str("it has not answered since a lease failed"),
        }
    }
}

/// Fails with an error that names each of `losses`, if there are any.
pub(super) fn report(losses: &[Loss]) -> Result<()> {
    let Some(first) = losses.first() else { return Ok(()) };
    let each = Vec::from_iter(losses.iter().map(|loss| format!("{loss}; ")));
    let remedy = "check its status, and import more indices if too few are left";
    Err(refusal(first.cause.kind(), format!("{}{remedy}", each.concat())))
}

/// The error of a give-back that `cause` has ended, before or after its commit was sent.
pub(super) fn unconfirmed(indices: &Ranges, cause: Error) -> Error {
    let Error::Store(store_error) = &cause else { return cause };
    let addition = format!("the unused indices {indices} may be lost");
    extend_cause(store_error.kind(), &cause, &addition)
}
