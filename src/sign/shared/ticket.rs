//! A caller's wait for a draft.
//!
//! A waker may run any code when it is dropped. So each one that leaves the line here is kept until
//! the lock has been released.

use alloc::boxed::Box;
use core::task::{Poll, Waker};
use std::sync::Mutex;
use std::thread::Thread;

use super::queue::{Purpose, Queue, Waiter, lock};
use crate::error::{Error, Result};
use crate::sign::draft::Draft;
use crate::tweak::TweakableHash;

/// A caller's place in line. Dropping it gives the place up.
pub(super) struct Ticket<'a, T: TweakableHash> {
    queue: &'a Mutex<Queue<T>>,
    worker: &'a Thread,
    purpose: Purpose,
    /// It has a number only while it is in line, or an error waits for it.
    number: Option<u64>,
}

impl<'a, T: TweakableHash> Ticket<'a, T> {
    pub(super) fn new(queue: &'a Mutex<Queue<T>>, worker: &'a Thread, purpose: Purpose) -> Self {
        Self { queue, worker, purpose, number: None }
    }

    pub(super) fn poll(&mut self, waker: &Waker) -> Poll<Result<Box<Draft<T>>>> {
        // This is declared before the lock is taken, so it is dropped after the lock is released.
        let _old_waker: Option<Waker>;
        let mut queue = lock(self.queue);
        if queue.is_closing {
            return Poll::Ready(Err(Error::Closed));
        }
        if let Some(error) = self.number.and_then(|number| queue.take_error(number)) {
            self.number = None;
            return Poll::Ready(Err(error));
        }
        if self.purpose == Purpose::Stream && queue.counts.streams >= queue.max_streams {
            return Poll::Ready(Err(Error::Busy));
        }

        // A caller who has just come is at the end of the line, without being in it yet.
        let place = self.number.and_then(|number| queue.place_in_line(number));
        let place = place.unwrap_or(queue.line.len());
        if let Some(draft) = queue.take_draft(place, self.purpose) {
            _old_waker = queue.line.remove(place).map(|waiter| waiter.waker);
            self.number = None;
            return Poll::Ready(Ok(draft));
        }
        if let Some(waiter) = queue.line.get_mut(place) {
            _old_waker = Some(core::mem::replace(&mut waiter.waker, waker.clone()));
            return Poll::Pending;
        }

        queue.counts.missed += 1;
        if queue.line.len() >= queue.max_waiting {
            return Poll::Ready(Err(Error::Busy));
        }
        // The count of misses only rises, so it serves as the ticket's number.
        let ticket = queue.counts.missed;
        self.number = Some(ticket);
        queue.line.push_back(Waiter { ticket, waker: waker.clone() });
        self.worker.unpark();
        Poll::Pending
    }
}

impl<T: TweakableHash> Drop for Ticket<'_, T> {
    fn drop(&mut self) {
        let Some(number) = self.number else { return };
        let mut queue = lock(self.queue);
        let _old_waiter = queue.place_in_line(number).and_then(|place| queue.line.remove(place));
        queue.take_error(number);
        // Those behind have moved up, so it may now be the turn of one more.
        let next = queue.last_with_a_draft();
        drop(queue);
        if let Some(waker) = next {
            waker.wake();
        }
    }
}
