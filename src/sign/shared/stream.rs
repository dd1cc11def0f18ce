//! A signature of a shared signer that takes its message in parts.

use alloc::{boxed::Box, sync::Arc};
use core::fmt;

use super::Shared;
use super::queue::lock;
use crate::error::{Error, Result};
use crate::sign::draft::{Draft, Message};
use crate::signature_bytes::Signature;
use crate::tweak::TweakableHash;
use crate::tweak::any::Tweak;

/// A signature of a [`SharedSigner`](crate::SharedSigner) that takes its message in parts. It is
/// also an `io::Write`, borrows nothing, and may move between threads.
///
/// It takes little more memory than one signature. However slow it is, it keeps only its own index
/// from other callers.
///
/// **Dropping it unfinished costs no index.** Nothing of the signature can be read but through
/// [`finish`](Self::finish), which consumes it. So one that is dropped has released nothing, and the
/// next caller gets its index. It cannot be finished twice:
///
/// ```compile_fail,E0382
/// # fn twice(signing: winterleaf::SharedSigning) {
/// let first = signing.finish();
/// let second = signing.finish();
/// # }
/// ```
///
/// Nor can it be cloned:
///
/// ```compile_fail,E0277
/// fn cloneable<T: Clone>() {}
/// cloneable::<winterleaf::SharedSigning>();
/// ```
#[must_use = "call `finish` for the signature"]
pub struct SharedSigning<T: TweakableHash = Tweak> {
    message: Box<Message<T>>,
    held: HeldDraft<T>,
}

/// A draft that goes back to the queue, unless it is taken out to be finished.
struct HeldDraft<T: TweakableHash> {
    draft: Option<Box<Draft<T>>>,
    shared: Arc<Shared<T>>,
}

impl<T: TweakableHash> SharedSigning<T> {
    pub(super) fn new(mut draft: Box<Draft<T>>, shared: Arc<Shared<T>>) -> Result<Self> {
        // The budget has only a few tables, and they are worth more to short messages.
        let table = draft.take_table();
        let message = draft.start_message(&shared.tweak, &shared.root);

        let mut queue = lock(&shared.queue);
        let table_to_wipe = queue.take_table_of_stream(table);
        let needs_worker = queue.needs_worker();
        drop(queue);
        drop(table_to_wipe);
        if needs_worker {
            shared.worker.unpark();
        }

        // From here on, even a failure to start the message sends the draft back.
        let held = HeldDraft { draft: Some(draft), shared };
        Ok(Self { message: message?, held })
    }

    /// Takes the next part of the message. If the hash fails, [`finish`](Self::finish) says so.
    pub fn update(&mut self, bytes: &[u8]) {
        self.message.update(&self.held.shared.tweak, bytes);
    }

    /// Signs all that was given. It waits for no index, so async code may call it too.
    ///
    /// But a stream keeps its key open. If every handle is gone, the end of the last stream closes the
    /// key, which blocks. To avoid that, call [`shutdown_async`](crate::SharedSigner::shutdown_async).
    pub fn finish(mut self) -> Result<Signature> {
        let draft = self.held.draft.take().ok_or(Error::Fault)?;
        self.held.shared.finish_stream(draft, self.message)
    }
}

impl<T: TweakableHash> Drop for HeldDraft<T> {
    fn drop(&mut self) {
        let Some(draft) = self.draft.take() else { return };
        // In a forked child the lock may be held for ever, and the index is the parent's.
        if self.shared.process.check().is_err() {
            return;
        }
        let waker = lock(&self.shared.queue).abandon_stream(draft);
        if let Some(waker) = waker {
            waker.wake();
        }
    }
}

impl<T: TweakableHash> fmt::Debug for SharedSigning<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let index = self.message.index();
        f.debug_struct("SharedSigning").field("index", &index).finish_non_exhaustive()
    }
}

write_by_update!([T: TweakableHash] SharedSigning<T>);
