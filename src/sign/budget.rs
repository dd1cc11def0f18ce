//! Sharing the memory budget between each level's trees and the chain tables.

use alloc::vec::Vec;

use super::options::{EarlyAuth, Settings};
use crate::error::{ParamsError, Result};
use crate::params::StatefulParams;
use crate::tree::{Plan, Strategy};

#[derive(Clone)]
pub(crate) struct Budget {
    /// How the trees of each level are kept, from the top down.
    pub(crate) plans: Vec<Plan>,
    /// How many prepared signatures can have a chain table.
    pub(crate) tables: usize,
    /// How many more tables would fit, which a shared signer may use under load.
    #[cfg(feature = "std")]
    pub(super) spare_tables: usize,
    /// The bytes that the trees and the tables take together.
    #[cfg_attr(not(feature = "std"), allow(dead_code))]
    pub(crate) used: usize,
}

impl Budget {
    pub(crate) fn share(params: &StatefulParams, settings: &Settings) -> Result<Self> {
        let heights = (0..params.levels()).map(|level| params.shape(level).height);
        if let Strategy::Bds { k } | Strategy::BalancedBds { k } = settings.strategy
            && let Some(height) = heights.clone().min()
            && !(1..=height).contains(&k)
        {
            return Err(ParamsError::Bds { k, height }.into());
        }
        // A lower level that looks ahead holds its next tree too.
        let memory = |level: usize, plan: Plan| {
            let trees = if level > 0 && settings.look_ahead { 2 } else { 1 };
            plan.memory().saturating_mul(trees)
        };

        // First, every level gets the least with which it can sign.
        let n = params.suite().n;
        let mut plans: Vec<Plan> =
            heights.map(|height| Plan::least(settings.strategy, n, height)).collect();
        let mut needed = 0usize;
        for (level, &plan) in plans.iter().enumerate() {
            needed = needed.saturating_add(memory(level, plan));
        }
        let Some(mut spare) = settings.memory_budget.checked_sub(needed) else {
            return Err(ParamsError::MemoryBudget { needed }.into());
        };

        // Then up to half of the rest is set aside for chain tables, so that trees cannot take it all.
        let table_len = params.shape(params.bottom()).wots.table_len();
        let wanted_tables = match settings.early_auth {
            EarlyAuth::Chains => settings.keep_ready(),
            EarlyAuth::Path => 0,
        };
        let set_aside = wanted_tables.min(spare / 2 / table_len) * table_len;
        spare -= set_aside;

        // Then each tree keeps as many levels of nodes as fit. The bottom one signs most, so it goes first.
        for (level, plan) in plans.iter_mut().enumerate().rev() {
            let available = spare + memory(level, *plan);
            let mut largest_first =
                (plan.levels..=plan.height + 1).rev().map(|levels| Plan { levels, ..*plan });
            *plan = largest_first.find(|&plan| memory(level, plan) <= available).unwrap_or(*plan);
            spare = available - memory(level, *plan);
        }

        // Last, the tables also get whatever the trees have left.
        spare += set_aside;
        let tables = wanted_tables.min(spare / table_len);
        spare -= tables * table_len;
        Ok(Self {
            plans,
            tables,
            #[cfg(feature = "std")]
            spare_tables: if wanted_tables > 0 { spare / table_len } else { 0 },
            used: settings.memory_budget - spare,
        })
    }

    /// How much of one more signature can be prepared, while `tables_in_use` others have a table.
    pub(super) fn early_auth_beside(&self, tables_in_use: usize) -> EarlyAuth {
        if tables_in_use < self.tables { EarlyAuth::Chains } else { EarlyAuth::Path }
    }
}
