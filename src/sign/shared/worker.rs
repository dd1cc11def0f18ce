//! The thread that owns a shared signer.

use core::task::Waker;
use std::sync::Mutex;

use super::queue::{Queue, Task, lock};
use crate::ledger::{Interruption, Ledger};
use crate::sign::SigningKey;
use crate::tweak::TweakableHash;

/// Wakes everybody when the worker ends, even if a user's ledger panicked.
struct Farewell<'a, T: TweakableHash>(&'a Mutex<Queue<T>>);

impl<T: TweakableHash> Drop for Farewell<'_, T> {
    fn drop(&mut self) {
        let wakers = lock(self.0).worker_has_stopped();
        wakers.into_iter().for_each(Waker::wake);
    }
}

pub(super) fn run<P: Copy, T: TweakableHash + Sync, L: Ledger>(
    key: SigningKey<P, T, L>,
    queue: &Mutex<Queue<T>>,
) {
    let _farewell = Farewell(queue);
    lock(queue).interruption.clone().adopt();
    // This is declared after `_farewell`, so the key is closed before anybody hears that it is.
    let mut key = key;
    loop {
        let unprepared = key.remaining();
        let mut locked = lock(queue);
        let task = locked.next_task(unprepared);
        let used_tables = core::mem::take(&mut locked.used_tables);
        drop(locked);
        // Wiping them takes a while, so no caller should wait for the lock meanwhile.
        drop(used_tables);
        match task {
            Task::Prepare(early_auth) => {
                let result = key.draft(early_auth);
                let unprepared = key.remaining();
                let wakers = lock(queue).push(result, unprepared);
                wakers.into_iter().for_each(Waker::wake);
            }
            Task::Rest(duration) => std::thread::park_timeout(duration),
            Task::Stop => break,
        }
    }

    if key.can_give_back() {
        // The shutdown has ended any wait for a lease. It must not end this commit too.
        Interruption::default().adopt();
        key.ready = lock(queue).surrender_drafts();
        if let Err(error) = key.give_back() {
            lock(queue).note_failure(&error);
        }
    }
}
