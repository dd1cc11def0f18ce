//! One replica's ledger: it leases and gives back, remembers what it has seen, and keeps its count fresh.

use alloc::{sync::Arc, sync::Weak, vec::Vec};
use core::{num::NonZeroU64, ops::Range, time::Duration};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::deadline::{FIRST_ALLOWANCE, Limits};
use super::give_back::{self, Cause, Loss, Offer};
use super::memory::{doubt_if_forgotten, memory_of};
use super::session::{Attempt, Failure, Session, no_resources, refusal};
use super::table::{Doubt, Table};
use super::{Database, Holdings, schema};
use crate::error::{Error, Result, StoreErrorKind};
use crate::ledger::{Interruption, KeyId, Ledger, Unused, other_key};
use crate::store::dir::{KeyDir, LeaseMemory};
use crate::store::ranges::Ranges;

/// How old the count of what remains may get before the database is asked again.
const REFRESH_INTERVAL: Duration = Duration::from_secs(1);

/// A server that has refused us, as after a change of password, is not asked again for this long.
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(30);

/// How long a signer that closes waits for the database to take its indices back.
const CLOSING_LIMIT: Duration = Duration::from_secs(2);

/// One replica's view of a key's indices in a [`Database`]. Each reservation is a lease.
///
/// A lease whose commit is in doubt is never used. While the database answers,
/// [`remaining`](Ledger::remaining) is at most 2 seconds old: a thread asks when no lease has.
///
/// A signer that closes [gives back](Ledger::give_back) what it has not used, and waits at most 2
/// seconds for that. Each lease lies above the last one, so indices that others give back below it
/// wait for the next signer that opens. They count as remaining. When only they are left, a lease
/// fails with [`IndexCount`](StoreErrorKind::IndexCount), and not with [`Exhausted`](Error::Exhausted).
///
/// It remembers what had been leased when it last leased, and stops every replica if the database
/// has forgotten any of that. [`Signer::open_replica`](crate::Signer::open_replica) keeps that
/// memory in the replica's directory, if it can write there, so that it outlasts the process.
pub struct PostgresLedger {
    key: KeyId,
    shared: Arc<Shared>,
    /// The end of this ledger's last lease. It takes only indices from there on.
    floor: u64,
    memory: LeaseMemory,
    /// Where the memory is kept.
    dir: Option<KeyDir>,
}

/// What the ledger shares with the thread that keeps its count fresh.
struct Shared {
    session: Mutex<Session>,
    view: Mutex<View>,
    /// Raised while the ledger waits for the session, and when the ledger is dropped.
    stop_counting: Interruption,
}

/// The indices that could be leased, and when that was.
struct View {
    unused: Vec<Range<u64>>,
    taken_at: Instant,
    /// Whether a lease has failed since then, so that the database is probably down.
    has_failed_since: bool,
}

impl View {
    fn new(unused: Vec<Range<u64>>) -> Self {
        Self { unused, taken_at: Instant::now(), has_failed_since: false }
    }
}

impl Shared {
    /// Takes the session. The thread that counts may hold it, and must give it up at once.
    fn claim_session(&self) -> MutexGuard<'_, Session> {
        self.stop_counting.set(true);
        let session = lock(&self.session);
        self.stop_counting.set(false);
        session
    }
}

/// What one transaction of a lease found and did.
struct LeaseOutcome {
    lease: Option<Range<u64>>,
    doubt: Doubt,
    holdings: Holdings,
    memory: LeaseMemory,
}

impl Database {
    /// The ledger of `key`, for [`Signer::open_replica`](crate::Signer::open_replica).
    pub fn into_ledger(mut self, key: KeyId) -> Result<PostgresLedger> {
        let Holdings { imported, unused, .. } = self.holdings(key)?;
        if imported.is_empty() {
            return Err(schema::nothing_imported());
        }
        let shared = Arc::new(Shared {
            session: Mutex::new(self.session),
            view: Mutex::new(View::new(unused)),
            stop_counting: Interruption::default(),
        });
        let weak = Arc::downgrade(&shared);
        let thread = std::thread::Builder::new().name("winterleaf-count".into());
        thread.spawn(move || keep_count_fresh(&weak, key)).map_err(no_resources)?;
        Ok(PostgresLedger { key, shared, floor: 0, memory: LeaseMemory::default(), dir: None })
    }
}

/// Nothing is left half done under these locks, so a poisoned one is still good.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs until the ledger is dropped. After a failure, the count stays as it was.
fn keep_count_fresh(shared: &Weak<Shared>, key: KeyId) {
    let mut allowance = FIRST_ALLOWANCE;
    let mut pause = REFRESH_INTERVAL / 2;
    loop {
        std::thread::sleep(pause);
        pause = REFRESH_INTERVAL / 2;
        let Some(shared) = shared.upgrade() else { return };
        if lock(&shared.view).taken_at.elapsed() < REFRESH_INTERVAL {
            continue;
        }
        let mut session = lock(&shared.session);
        let limits = Limits { allowance, total: session.timeout, grace: Duration::ZERO };
        let counted = session.attempt(limits, &shared.stop_counting, async |transaction| {
            let table = schema::open(transaction).await?;
            let rows = table.read(key).await?;
            Ok(Holdings::new(&table, &rows))
        });
        match counted {
            Ok(holdings) => {
                *lock(&shared.view) = View::new(holdings.unused);
                allowance = FIRST_ALLOWANCE;
            }
            Err(Failure::Late) => allowance = allowance.saturating_mul(2).min(session.timeout),
            Err(Failure::Transient(_) | Failure::Final(Error::Closed)) => {}
            Err(Failure::Final(_)) => pause = PAUSE_AFTER_REFUSAL,
        }
    }
}

impl PostgresLedger {
    /// The memory in the replica's directory, to which other processes may have added.
    fn saved_memory(&self) -> Result<LeaseMemory> {
        match &self.dir {
            Some(dir) => dir.recall(self.key),
            None => Ok(LeaseMemory::default()),
        }
    }

    /// Takes up to `count` indices in the transaction of `table`, unless any row is in doubt.
    async fn lease(
        &self,
        table: &Table<'_>,
        saved: &LeaseMemory,
        count: NonZeroU64,
    ) -> Attempt<LeaseOutcome> {
        let mut rows = table.lock(self.key).await?;
        for memory in [&self.memory, saved] {
            doubt_if_forgotten(memory, table, self.key, &mut rows).await?;
        }
        let doubt = table.worst_doubt(&rows);
        let mut lease = None;
        if doubt == Doubt::None {
            for row in rows.iter_mut().filter(|row| !row.awaited) {
                lease = row.lease(self.floor, count);
                if lease.is_some() {
                    table.update(self.key, row).await?;
                    break;
                }
            }
        }
        Ok(LeaseOutcome {
            lease,
            doubt,
            holdings: Holdings::new(table, &rows),
            memory: memory_of(&rows),
        })
    }
}

impl Ledger for PostgresLedger {
    fn key_id(&self) -> KeyId {
        self.key
    }

    fn remaining(&self) -> u64 {
        lock(&self.shared.view).unused.iter().map(|range| range.end - range.start).sum()
    }

    fn next_index(&self) -> Option<u64> {
        lock(&self.shared.view)
            .unused
            .iter()
            .map(|range| range.start)
            .find(|&next| next >= self.floor)
    }

    fn reserve(&mut self, count: NonZeroU64) -> Result<Range<u64>> {
        let saved = self.saved_memory()?;
        let mut session = self.shared.claim_session();
        let leased = session.run(async |transaction| {
            let table = schema::open(transaction).await?;
            self.lease(&table, &saved, count).await
        });
        let outcome = leased.inspect_err(|_| lock(&self.shared.view).has_failed_since = true)?;
        let is_exhausted = outcome.holdings.unused.is_empty();
        *lock(&self.shared.view) = View::new(outcome.holdings.unused);
        drop(session);

        let Some(lease) = outcome.lease else {
            return Err(match outcome.doubt {
                Doubt::None if is_exhausted => Error::Exhausted,
                Doubt::None => refusal(
                    StoreErrorKind::IndexCount,
                    "all indices that are left were given back or imported below this signer's \
                     last lease, and it cannot go back; close it and open it again",
                ),
                doubt => super::stopped_by(doubt),
            });
        };
        self.floor = lease.end;
        self.memory = outcome.memory;
        if let Some(dir) = &self.dir {
            dir.remember(self.key, &self.memory);
        }
        Ok(lease)
    }

    fn takes_back(&self) -> bool {
        true
    }

    fn give_back(&mut self, unused: Unused) -> Result<()> {
        if unused.key_id() != self.key {
            return Err(other_key());
        }
        let indices = Ranges::from(&unused);
        if lock(&self.shared.view).has_failed_since {
            return give_back::report(&[Loss::new(indices, Cause::Unreachable)]);
        }
        let saved = self.saved_memory().map_err(|cause| give_back::unconfirmed(&indices, cause))?;
        let offer = Offer { key: self.key, indices: &indices, memory: &self.memory, saved: &saved };
        let mut session = self.shared.claim_session();
        // A second commit could return indices that another replica has used since the first.
        let committed = session.run_at_most_once(CLOSING_LIMIT, async |transaction| {
            let table = schema::open(transaction).await?;
            offer.put_into(&table).await
        });
        let losses = committed.map_err(|cause| give_back::unconfirmed(&indices, cause))?;
        give_back::report(&losses)
    }

    fn remember_in(&mut self, dir: &Path) -> Result<()> {
        self.dir = Some(KeyDir::new(dir)?);
        Ok(())
    }
}

impl Drop for PostgresLedger {
    fn drop(&mut self) {
        self.shared.stop_counting.set(true);
    }
}

opaque_debug!([] PostgresLedger);
