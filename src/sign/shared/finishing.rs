//! The part of a signature that its caller does, on the caller's own thread.

use alloc::boxed::Box;

use super::Shared;
use super::queue::{Ending, lock};
use crate::error::Result;
use crate::sign::deferred::DeferredWork;
use crate::sign::draft::{Draft, Message};
use crate::signature_bytes::Signature;
use crate::tweak::TweakableHash;

impl<T: TweakableHash> Shared<T> {
    /// Signs a short message. The worker hears of it only afterwards, so that nothing delays it.
    pub(super) fn sign_at_once(&self, mut draft: Box<Draft<T>>, bytes: &[u8]) -> Result<Signature> {
        let mut report = Report::new(self, Ending::ShortMessage { had_table: draft.has_table() });
        let result = draft.start_message(&self.tweak, &self.root).and_then(|mut message| {
            message.update(&self.tweak, bytes);
            draft.finish(&self.tweak, message, &mut report.deferred)
        });
        report.send(result)
    }

    /// Signs what a stream has taken in.
    pub(super) fn finish_stream(
        &self,
        draft: Box<Draft<T>>,
        message: Box<Message<T>>,
    ) -> Result<Signature> {
        let mut report = Report::new(self, Ending::Stream);
        let result = draft.finish(&self.tweak, message, &mut report.deferred);
        report.send(result)
    }
}

/// When it is dropped, it tells the queue that a draft has been used up, even if a user's hash panicked.
struct Report<'a, T: TweakableHash> {
    shared: &'a Shared<T>,
    ending: Ending,
    /// Of this, only a used table goes to the worker.
    deferred: DeferredWork,
    has_signed: bool,
}

impl<'a, T: TweakableHash> Report<'a, T> {
    fn new(shared: &'a Shared<T>, ending: Ending) -> Self {
        Self { shared, ending, deferred: DeferredWork::default(), has_signed: false }
    }

    fn send(mut self, result: Result<Signature>) -> Result<Signature> {
        self.has_signed = result.is_ok();
        if let Err(error) = &result
            && self.may_lock()
        {
            lock(&self.shared.queue).note_failure(error);
        }
        result
    }

    /// In a forked child the lock may be held for ever. A signature shows that this is none, which
    /// saves a system call.
    fn may_lock(&self) -> bool {
        self.has_signed || self.shared.process.check().is_ok()
    }
}

impl<T: TweakableHash> Drop for Report<'_, T> {
    fn drop(&mut self) {
        if !self.may_lock() {
            return;
        }
        let mut queue = lock(&self.shared.queue);
        queue.note_ending(self.ending, &mut self.deferred.used_tables);
        let needs_worker = queue.needs_worker();
        drop(queue);
        if needs_worker {
            self.shared.worker.unpark();
        }
    }
}
