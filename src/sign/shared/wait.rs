//! Blocking on a future, so that each call has one implementation for threads and for tasks.

use alloc::{sync::Arc, task::Wake};
use core::future::poll_fn;
use core::pin::pin;
use core::task::{Context, Poll, Waker};
use core::time::Duration;
use std::thread::{self, Thread};
use std::time::Instant;

use crate::error::{Error, Result};

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

pub(super) fn block_on<R>(future: impl Future<Output = R>) -> R {
    let mut future = pin!(future);
    let waker = waker_of_this_thread();
    loop {
        if let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return result;
        }
        thread::park();
    }
}

/// Drops `future` if it is still pending after `timeout`.
pub(super) fn block_on_for<R>(
    future: impl Future<Output = Result<R>>,
    timeout: Duration,
) -> Result<R> {
    let mut future = pin!(future);
    let start = Instant::now();
    let waker = waker_of_this_thread();
    loop {
        if let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return result;
        }
        thread::park_timeout(timeout.checked_sub(start.elapsed()).ok_or(Error::TimedOut)?);
    }
}

fn waker_of_this_thread() -> Waker {
    Arc::new(Unpark(thread::current())).into()
}

/// Lets the other tasks of the runtime have a turn.
pub(super) async fn yield_now() {
    let mut has_yielded = false;
    poll_fn(|context| {
        if has_yielded {
            return Poll::Ready(());
        }
        has_yielded = true;
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
