//! How long one attempt at a transaction may take.
//!
//! A connection that the network has dropped in silence should cost little. But a server that is
//! far away or has a slow disk must not be taken for one. So each phase of an attempt has a short
//! allowance of its own, which starts when the phase before it has been answered.

use core::{cell::Cell, pin::pin, time::Duration};
use std::time::Instant;

use tokio::time::timeout;

use super::session::{Attempt, Failure};
use crate::error::Error;
use crate::ledger::Interruption;

/// The allowance of a call's first attempt. Each attempt that runs out of time doubles it.
pub(super) const FIRST_ALLOWANCE: Duration = Duration::from_millis(1500);

/// More than the round trips of any transaction's work, but for a migration's.
const ROUND_TRIPS_OF_WORK: u32 = 24;

/// A commit gets this many allowances, as giving up on a disk that is merely slow loses a lease.
const ALLOWANCES_OF_COMMIT: u32 = 3;

/// How often a wait looks whether it has been interrupted.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) allowance: Duration,
    /// For the whole attempt.
    pub(super) total: Duration,
    /// An interruption ends the attempt only once it has lasted so long.
    pub(super) grace: Duration,
}

pub(super) struct Deadline {
    limits: Limits,
    start: Instant,
    /// When the present phase must end, counted from `start`.
    end: Cell<Duration>,
}

impl Deadline {
    pub(super) fn new(limits: Limits) -> Self {
        Self { limits, start: Instant::now(), end: Cell::new(limits.allowance.min(limits.total)) }
    }

    pub(super) fn allowance(&self) -> Duration {
        self.limits.allowance
    }

    pub(super) fn before_begin(&self) {
        self.allow(self.limits.allowance);
    }

    pub(super) fn before_work(&self, round_trip: Duration) {
        self.allow(self.limits.allowance.saturating_add(round_trip * ROUND_TRIPS_OF_WORK));
    }

    pub(super) fn before_commit(&self) {
        self.allow(self.limits.allowance.saturating_mul(ALLOWANCES_OF_COMMIT));
    }

    fn allow(&self, time: Duration) {
        self.end.set(self.start.elapsed().saturating_add(time).min(self.limits.total));
    }

    /// Runs `work` until it ends, the deadline passes, or `interruption` is raised and the grace is over.
    pub(super) async fn enforce<T>(
        &self,
        interruption: &Interruption,
        work: impl Future<Output = Attempt<T>>,
    ) -> Attempt<T> {
        let mut work = pin!(work);
        while !interruption.is_raised() || self.start.elapsed() < self.limits.grace {
            let left = self.end.get().checked_sub(self.start.elapsed()).ok_or(Failure::Late)?;
            if let Ok(result) = timeout(left.min(POLL_INTERVAL), &mut work).await {
                return result;
            }
        }
        Err(Error::Closed.into())
    }
}
