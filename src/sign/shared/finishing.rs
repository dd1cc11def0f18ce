//! The part of a signature that its caller does, on the caller's own thread.

use alloc::boxed::Box;

use super::Shared;
use super::queue::{Ending, lock};
use crate::error::{Error, Result};
use crate::sign::deferred::DeferredWork;
use crate::sign::draft::{Draft, Message};
use crate::signature_bytes::Signature;
use crate::tweak::TweakableHash;

impl<T: TweakableHash> Shared<T> {
    /// Signs a short message. The worker hears of it only afterwards, so that nothing delays it.
    pub(super) fn sign_at_once(&self, mut draft: Box<Draft<T>>, bytes: &[u8]) -> Result<Signature> {
        let ending = Ending::Call { had_table: draft.has_table() };
        let mut deferred = DeferredWork::default();
        let result = draft.start_message(&self.tweak, &self.root).and_then(|mut message| {
            message.update(&self.tweak, bytes);
            draft.finish(&self.tweak, message, &mut deferred)
        });
        self.report(ending, &result, deferred);
        result
    }

    /// Signs what a stream has taken in.
    pub(super) fn finish_stream(
        &self,
        draft: Box<Draft<T>>,
        message: Box<Message<T>>,
    ) -> Result<Signature> {
        let mut deferred = DeferredWork::default();
        let result = draft.finish(&self.tweak, message, &mut deferred);
        self.report(Ending::Stream, &result, deferred);
        result
    }

    /// Tells the queue that a draft has been used up. Of `deferred`, only a used table goes to the worker.
    fn report(&self, ending: Ending, result: &Result<Signature>, mut deferred: DeferredWork) {
        // A signature shows that this is no forked child, in which the lock may be held for ever.
        if result.is_err() && self.process.check().is_err() {
            return;
        }
        let error: Option<&Error> = result.as_ref().err();
        let mut queue = lock(&self.queue);
        queue.note_ending(ending, error, &mut deferred.used_tables);
        let needs_worker = queue.needs_worker();
        drop(queue);
        if needs_worker {
            self.worker.unpark();
        }
    }
}
