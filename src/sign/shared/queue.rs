//! What the worker and the callers share: prepared signatures, and those who wait for one.
//!
//! The caller at place p in line may take a draft once there are more than p of them, so nobody
//! is overtaken for good, and a caller who is slow to wake holds nobody up.

use alloc::{boxed::Box, collections::VecDeque, string::ToString, vec::Vec};
use core::task::{Poll, Waker};
use core::time::Duration;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::status::{LastError, Status};
use super::stock::Stock;
use crate::error::{Error, Result, StoreError};
use crate::ledger::{Interruption, Ledger};
use crate::sign::draft::Draft;
use crate::sign::{EarlyAuth, SigningKey};
use crate::tweak::TweakableHash;
use crate::wots::ChainTable;

pub(super) struct Queue<T: TweakableHash> {
    /// Lowest index first, so that the gap which an abandoned stream leaves is the first to be filled.
    drafts: VecDeque<Box<Draft<T>>>,
    /// The callers who wait, by rising ticket number.
    pub(super) line: VecDeque<Waiter>,
    /// The errors of callers who have been taken out of the line, and have yet to wake.
    errors: Vec<Failure>,
    /// How many chain tables callers are holding.
    tables_with_callers: usize,
    /// The tables that the worker is to wipe.
    pub(super) used_tables: Vec<ChainTable>,
    stock: Stock,
    pub(super) max_waiting: usize,
    pub(super) max_streams: usize,
    /// The signatures that the signer has left, besides `drafts`.
    unprepared: u64,
    /// After a failure, the worker prepares nothing until a caller comes.
    is_failing: bool,
    /// The counts that cannot be read off the fields above.
    pub(super) counts: Status,
    pub(super) is_closing: bool,
    /// It ends the worker's wait for a server, once the worker is to stop.
    pub(super) interruption: Interruption,
    /// Those who wait for the worker to end. It is `None` once the worker has.
    closers: Option<Vec<Waker>>,
}

pub(super) struct Waiter {
    pub(super) ticket: u64,
    pub(super) waker: Waker,
}

struct Failure {
    ticket: u64,
    error: Error,
}

/// What a caller wants a draft for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    ShortMessage,
    /// It is signed as a stream, but is not refused when too many are open.
    LongMessage,
    Stream,
}

/// What has used a draft up.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    ShortMessage { had_table: bool },
    Stream,
}

/// What the worker is to do next.
pub(super) enum Task {
    Prepare(EarlyAuth),
    Rest(Duration),
    Stop,
}

/// Nothing that can panic is done half way under the lock, so a poisoned one is still good.
pub(super) fn lock<T: TweakableHash>(queue: &Mutex<Queue<T>>) -> MutexGuard<'_, Queue<T>> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: TweakableHash> Queue<T> {
    /// A queue with the settings of `key`, and the drafts that it has ready.
    pub(super) fn taking_over_from<P: Copy, L: Ledger>(key: &mut SigningKey<P, T, L>) -> Self
    where
        T: Sync,
    {
        let drafts = core::mem::take(&mut key.ready);
        let settings = &key.trees.settings;
        Self {
            drafts,
            line: VecDeque::new(),
            errors: Vec::new(),
            tables_with_callers: 0,
            used_tables: Vec::new(),
            stock: Stock::new(settings, key.trees.budget.clone(), key.can_give_back()),
            max_waiting: settings.max_waiting,
            max_streams: settings.max_streams,
            unprepared: key.remaining(),
            is_failing: false,
            counts: Status::default(),
            is_closing: false,
            interruption: Interruption::default(),
            closers: Some(Vec::new()),
        }
    }

    pub(super) fn status(&self) -> Status {
        Status {
            remaining: self.remaining(),
            ready: self.drafts.len(),
            waiting: self.line.len(),
            ..self.counts
        }
    }

    fn remaining(&self) -> u64 {
        self.unprepared.saturating_add(self.drafts.len() as u64)
    }

    /// `unprepared` is the count of what the signer has left.
    pub(super) fn next_task(&mut self, unprepared: u64) -> Task {
        self.unprepared = unprepared;
        if self.is_closing {
            Task::Stop
        } else if self.drafts.len() < self.line.len() {
            // Without a table it comes sooner, and the callers walk their chains side by side.
            Task::Prepare(EarlyAuth::Path)
        } else if self.drafts.len() < self.stock.target(self.remaining()) && !self.is_failing {
            let tables_here = self.drafts.iter().filter(|draft| draft.has_table()).count();
            Task::Prepare(self.stock.early_auth_beside(tables_here + self.tables_with_callers))
        } else {
            Task::Rest(self.stock.rest())
        }
    }

    /// Whether a caller who has taken a draft must wake the worker.
    pub(super) fn needs_worker(&mut self) -> bool {
        self.stock.needs_worker(self.drafts.len(), self.remaining())
    }

    /// Adds the worker's result, and returns who must be woken.
    pub(super) fn push(&mut self, result: Result<Box<Draft<T>>>, unprepared: u64) -> Vec<Waker> {
        self.is_failing = result.is_err();
        self.unprepared = unprepared;
        match result {
            Ok(draft) => {
                self.drafts.push_back(draft);
                Vec::from_iter(self.last_with_a_draft())
            }
            Err(error) => self.fail(error),
        }
    }

    /// An error goes only to a caller who is waiting, so that it is never stale. A store's goes to
    /// them all, or each would wait for a timeout of its own.
    fn fail(&mut self, error: Error) -> Vec<Waker> {
        self.note_failure(&error);
        // The key has not ended while a stream may yet bring its index back.
        let is_only_busy = matches!(error, Error::Exhausted) && self.counts.streams > 0;
        let mut wakers = Vec::new();
        let mut next_error = Some(if is_only_busy { Error::Busy } else { error });
        while let Some(error) = next_error.take()
            && let Some(Waiter { ticket, waker }) = self.line.remove(self.drafts.len())
        {
            if let Error::Store(cause) = &error {
                next_error = Some(StoreError::new(cause.kind(), cause.to_string()).into());
            }
            self.errors.push(Failure { ticket, error });
            wakers.push(waker);
        }
        wakers
    }

    pub(super) fn note_failure(&mut self, error: &Error) {
        if !matches!(error, Error::Exhausted | Error::Closed) {
            self.counts.failures += 1;
            self.counts.last_error = Some(LastError::new(error));
        }
    }

    /// The last caller in line for whom there is a draft.
    pub(super) fn last_with_a_draft(&self) -> Option<Waker> {
        let waiter = self.line.get(self.drafts.len().checked_sub(1)?)?;
        Some(waiter.waker.clone())
    }

    /// A draft for the caller at `place` in line, if its turn has come.
    pub(super) fn take_draft(&mut self, place: usize, purpose: Purpose) -> Option<Box<Draft<T>>> {
        if place >= self.drafts.len() {
            return None;
        }
        let draft = self.drafts.pop_front()?;
        self.counts.served += 1;
        self.counts.streams += usize::from(purpose != Purpose::ShortMessage);
        self.stock.note_call();
        self.tables_with_callers += usize::from(draft.has_table());
        self.is_failing = false;
        Some(draft)
    }

    pub(super) fn take_error(&mut self, ticket: u64) -> Option<Error> {
        let at = self.errors.iter().position(|failure| failure.ticket == ticket)?;
        Some(self.errors.swap_remove(at).error)
    }

    pub(super) fn place_in_line(&self, ticket: u64) -> Option<usize> {
        self.line.binary_search_by_key(&ticket, |waiter| waiter.ticket).ok()
    }

    /// Notes that a draft has been used up, and takes the `used` tables for the worker to wipe. If the
    /// worker is stopping, that is left to the caller.
    pub(super) fn note_ending(&mut self, ending: Ending, used: &mut Vec<ChainTable>) {
        match ending {
            Ending::ShortMessage { had_table } => {
                self.tables_with_callers -= usize::from(had_table)
            }
            Ending::Stream => self.counts.streams -= 1,
        }
        if !self.is_closing {
            self.used_tables.append(used);
        }
    }

    /// Takes the `table` of a draft that has gone into a stream. It is returned if the worker is
    /// stopping, and cannot wipe it.
    pub(super) fn take_table_of_stream(
        &mut self,
        mut table: Option<ChainTable>,
    ) -> Option<ChainTable> {
        self.tables_with_callers -= usize::from(table.is_some());
        self.used_tables.extend(table.take_if(|_| !self.is_closing));
        table
    }

    /// Takes back the draft of a stream that was not finished, and returns who must be woken.
    pub(super) fn abandon_stream(&mut self, draft: Box<Draft<T>>) -> Option<Waker> {
        self.counts.streams -= 1;
        self.counts.abandoned += 1;
        // Once the worker has ended, there is no ledger that could take the index back.
        self.closers.as_ref()?;
        let place = self.drafts.partition_point(|other| other.index() < draft.index());
        self.drafts.insert(place, draft);
        self.last_with_a_draft()
    }

    /// Gives all drafts to the worker, which is closing the key.
    pub(super) fn surrender_drafts(&mut self) -> VecDeque<Box<Draft<T>>> {
        core::mem::take(&mut self.drafts)
    }

    /// Asks the worker to stop, and is ready once it has.
    pub(super) fn ask_to_stop(&mut self, waker: &Waker) -> Poll<()> {
        self.is_closing = true;
        self.interruption.set(true);
        let Some(closers) = &mut self.closers else { return Poll::Ready(()) };
        if !closers.iter().any(|known| known.will_wake(waker)) {
            closers.push(waker.clone());
        }
        Poll::Pending
    }

    /// Records that the worker has ended, and returns who must be woken.
    pub(super) fn worker_has_stopped(&mut self) -> Vec<Waker> {
        self.is_closing = true;
        self.drafts.clear();
        self.used_tables.clear();
        let waiting = self.line.drain(..).map(|waiter| waiter.waker);
        waiting.chain(self.closers.take().unwrap_or_default()).collect()
    }
}
