//! How many drafts are kept ready, and when the worker must be woken to make more.
//!
//! Waking a thread takes a caller ten times as long as finishing a prepared signature. So while
//! calls keep coming, the worker only naps, and replaces what was taken when it wakes by itself.
//! A caller wakes it only if it has gone to sleep, or if half of the drafts are gone.

use core::time::Duration;

use crate::ledger::most_at_stake;
use crate::sign::options::Settings;
use crate::sign::{Budget, EarlyAuth};
use crate::tree::Strategy;

/// The most drafts that are kept by default.
const MOST_UNDER_LOAD: usize = 16;

const NAP: Duration = Duration::from_millis(2);

/// The worker goes to sleep after this many naps in a row during which no draft was taken.
const NAPS_BEFORE_SLEEP: u32 = 10;

/// It wakes even then, as a ledger that replicas share changes while this signer is idle.
const SLEEP: Duration = Duration::from_secs(1);

pub(super) struct Stock {
    /// How many drafts are kept whatever the load, and how many at most.
    least: usize,
    most: usize,
    budget: Budget,
    /// The drafts that have been taken since the worker last went to sleep.
    recent_calls: usize,
    quiet_naps: u32,
    /// Whether the worker has gone to sleep, and no caller has been told to wake it yet.
    is_asleep: bool,
}

impl Stock {
    pub(super) fn new(settings: &Settings, mut budget: Budget, can_give_back: bool) -> Self {
        let least = settings.keep_ready();
        // Spare drafts must cost nothing at a close: neither their indices, nor a BDS state.
        let adapts =
            settings.keep_ready.is_none() && can_give_back && settings.strategy == Strategy::Stored;
        let most = if adapts { MOST_UNDER_LOAD } else { least };
        // A caller who is finishing holds a table, and its replacement need not wait for that.
        budget.tables += budget.spare_tables.min(most - least + 1);
        Self {
            least,
            most,
            budget,
            recent_calls: 0,
            quiet_naps: NAPS_BEFORE_SLEEP,
            is_asleep: false,
        }
    }

    /// How many drafts should be ready, when the key has `remaining` signatures left.
    pub(super) fn target(&self, remaining: u64) -> usize {
        let affordable = usize::try_from(most_at_stake(remaining)).unwrap_or(usize::MAX);
        self.recent_calls.min(affordable).clamp(self.least, self.most)
    }

    pub(super) fn early_auth_beside(&self, tables_in_use: usize) -> EarlyAuth {
        self.budget.early_auth_beside(tables_in_use)
    }

    pub(super) fn note_call(&mut self) {
        self.recent_calls = self.recent_calls.saturating_add(1);
        self.quiet_naps = 0;
    }

    /// Whether a caller who leaves `ready` drafts behind must wake the worker.
    pub(super) fn needs_worker(&mut self, ready: usize, remaining: u64) -> bool {
        let was_asleep = core::mem::take(&mut self.is_asleep);
        was_asleep || 2 * ready < self.target(remaining)
    }

    /// How long the worker should rest, now that it has nothing to do.
    pub(super) fn rest(&mut self) -> Duration {
        if self.quiet_naps < NAPS_BEFORE_SLEEP {
            self.quiet_naps += 1;
            return NAP;
        }
        self.recent_calls = 0;
        self.is_asleep = true;
        SLEEP
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Options, Params};

    const PLENTY: u64 = 1 << 20;

    fn stock_after_a_burst(options: Options, can_give_back: bool) -> Stock {
        let params: Params = "LMS_SHA256_M32_H20_W4".parse().unwrap();
        let budget = Budget::share(&params.stateful().unwrap(), &options.settings).unwrap();
        let mut stock = Stock::new(&options.settings, budget, can_give_back);
        (0..100).for_each(|_| stock.note_call());
        stock
    }

    #[test]
    fn more_are_ready_under_load_only_if_a_close_or_a_crash_costs_little() {
        let target = |options, can_give_back, remaining| {
            stock_after_a_burst(options, can_give_back).target(remaining)
        };
        assert_eq!(target(Options::new(), true, PLENTY), 16);
        assert_eq!(target(Options::new(), true, 1024), 4);
        assert_eq!(target(Options::new(), true, 500), 1);
        assert_eq!(target(Options::new(), false, PLENTY), 1);
        assert_eq!(target(Options::new().strategy(Strategy::Bds { k: 2 }), true, PLENTY), 1);
        assert_eq!(target(Options::new().keep_ready(3), true, PLENTY), 3);
        assert_eq!(target(Options::new().keep_ready(40), true, 500), 40);
    }

    #[test]
    fn a_caller_wakes_the_worker_only_from_sleep_or_when_half_are_gone() {
        let mut stock = stock_after_a_burst(Options::new(), true);
        assert_eq!(stock.rest(), NAP);
        assert_eq!([8, 7].map(|ready| stock.needs_worker(ready, PLENTY)), [false, true]);

        while stock.rest() == NAP {}
        assert_eq!(stock.target(PLENTY), 1);
        // Two callers take their drafts before either has finished.
        stock.note_call();
        stock.note_call();
        assert_eq!([14, 14].map(|ready| stock.needs_worker(ready, PLENTY)), [true, false]);
    }
}
