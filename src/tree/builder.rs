//! Adding leaves to a tree, on several threads, with progress reports.

use alloc::boxed::Box;
use core::ops::ControlFlow;

use super::{Observer, Source, Treehash};
use crate::error::{Error, Result};

/// How far the building of a key's trees, or a search, has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The leaves computed, or the candidates tried, so far.
    pub done: u64,
    /// How many there are in all.
    pub total: u64,
}

/// The user's callback, which cancels the work by returning `Break`.
pub(crate) type ProgressFn = Box<dyn FnMut(Progress) -> ControlFlow<()> + Send + Sync>;

/// How trees are built: on how many threads, and who is told of the progress.
#[derive(Default)]
pub(crate) struct Builder {
    /// `None` means one thread for each core.
    #[cfg_attr(not(feature = "std"), allow(dead_code))]
    pub(crate) threads: Option<usize>,
    pub(crate) report: Option<ProgressFn>,
    pub(crate) progress: Progress,
}

impl Builder {
    #[cfg(all(feature = "std", feature = "sphincs"))]
    pub(crate) fn single_threaded() -> Self {
        Self { threads: Some(1), ..Self::default() }
    }

    /// Adds `leaves` leaves to `treehash`, or all that it lacks if those are fewer.
    pub(crate) fn grow<S: Source + Sync>(
        &mut self,
        source: &S,
        treehash: &mut Treehash,
        leaves: u32,
        mut observe: impl Observer,
    ) -> Result<()> {
        let goal = treehash.done() + leaves.min(treehash.remaining());
        while treehash.done() < goal {
            // Take the tallest subtree that starts at the next leaf and does not pass the goal.
            let tallest_that_fits = (goal - treehash.done()).ilog2();
            let tallest_that_starts_here = treehash.done().trailing_zeros();
            let height = tallest_that_fits.min(tallest_that_starts_here);

            #[cfg(feature = "std")]
            if height >= Self::LOWEST_THREADED_HEIGHT && self.threads() > 1 {
                self.add_threaded(source, treehash, height, &mut observe)?;
                continue;
            }
            let group_height = height.min(S::GROUP);
            treehash.add_group(source, group_height, &mut observe)?;
            self.advance(1 << group_height)?;
        }
        Ok(())
    }

    /// Takes `leaves` off the planned total, because they turned out to be there already.
    pub(crate) fn skip(&mut self, leaves: u64) -> Result<()> {
        self.progress.total -= leaves;

        // If this ends work that has been reported on, the user must still hear of its end.
        let Progress { done, total } = self.progress;
        if leaves > 0 && done > 0 && done == total {
            self.report_progress()?;
        }
        Ok(())
    }

    /// Runs `work` that is no part of the planned total, and so reports no progress.
    pub(crate) fn quietly<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let progress = core::mem::take(&mut self.progress);
        let result = work(self);
        self.progress = progress;
        result
    }

    /// Counts `leaves` as done. Work beyond the planned total is not reported.
    pub(crate) fn advance(&mut self, leaves: usize) -> Result<()> {
        if leaves == 0 || self.progress.done >= self.progress.total {
            return Ok(());
        }
        self.progress.done += leaves as u64;
        self.report_progress()
    }

    fn report_progress(&mut self) -> Result<()> {
        let Some(report) = &mut self.report else {
            return Ok(());
        };
        match report(self.progress) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Cancelled),
        }
    }
}

#[cfg(feature = "std")]
impl Builder {
    /// A lower subtree has at most 32 leaves, which a batched hash computes in one group.
    const LOWEST_THREADED_HEIGHT: u32 = 6;

    /// Each thread gets about 2^7 jobs, so that all threads end at about the same time.
    const LOG_JOBS_PER_THREAD: u32 = 7;

    pub(crate) fn threads(&mut self) -> usize {
        *self.threads.get_or_insert_with(super::threads::cores)
    }

    /// Adds the next subtree of `height`, using several threads.
    ///
    /// The subtree is cut into lower ones, and computing the root of each is a job. Their roots are
    /// then added in order. The calling thread takes jobs too, and it alone reports progress.
    fn add_threaded<S: Source + Sync>(
        &mut self,
        source: &S,
        treehash: &mut Treehash,
        height: u32,
        observe: &mut impl Observer,
    ) -> Result<()> {
        use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
        use std::sync::{Mutex, PoisonError};

        use super::NodeId;
        use super::threads::{Checkpoint, share};

        let n = source.n();
        let log_jobs = self.threads().ilog2() + Self::LOG_JOBS_PER_THREAD;
        let job_height = height.saturating_sub(log_jobs).max(S::GROUP);
        let job_count = 1 << (height - job_height);
        let first_index = treehash.next(job_height).index;

        let shared_observer = Mutex::new(&mut *observe);
        let unreported_leaves = AtomicUsize::new(0);
        let run_job = |(root, index): (&mut [u8], u32), checkpoint: Checkpoint<'_>| {
            let mut observe = |first: NodeId, nodes: &[u8]| {
                let mut observe = shared_observer.lock().unwrap_or_else(PoisonError::into_inner);
                observe(first, nodes);
            };
            let mut subtree = Treehash::new(n, NodeId { height: job_height, index });
            while subtree.remaining() > 0 {
                subtree.add_group(source, S::GROUP, &mut observe)?;
                unreported_leaves.fetch_add(1 << S::GROUP, Relaxed);
                checkpoint()?;
            }
            root.copy_from_slice(subtree.root());
            Ok(())
        };

        let mut roots = alloc::vec![0; job_count * n];
        let jobs = roots.chunks_mut(n).zip(first_index..);
        let threads = self.threads().min(job_count);
        let mut report = || self.advance(unreported_leaves.swap(0, Relaxed));
        share(threads, jobs, run_job, &mut report)?;
        // Other threads may have finished leaves after this one's last checkpoint.
        report()?;

        for root in roots.chunks(n) {
            treehash.add_node(source, job_height, root, observe)?;
        }
        Ok(())
    }
}
