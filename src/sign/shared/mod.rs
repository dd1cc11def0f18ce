//! One signer for many threads and tasks.
//!
//! | file | its job |
//! | --- | --- |
//! | `worker` | the thread that owns the key, and makes drafts |
//! | `queue` | what that thread shares with the callers |
//! | `stock` | how many drafts are kept ready, and when the worker is woken to make more |
//! | `ticket`, `wait` | a caller's place in line, and blocking until its turn |
//! | `finishing`, `stream` | a draft in a caller's hands, until it is finished or comes back |
//! | `status`, `traits` | the counts; the public key and the `signature` crate's traits |

mod finishing;
mod queue;
mod status;
mod stock;
mod stream;
mod ticket;
mod traits;
mod wait;
mod worker;

use alloc::{boxed::Box, sync::Arc, vec::Vec};
use core::future::poll_fn;
use core::task::Waker;
use core::{fmt, time::Duration};
use std::sync::Mutex;
use std::thread::{self, Thread};

use self::queue::{Purpose, Queue, lock};
pub use self::status::{LastError, Status};
pub use self::stream::SharedSigning;
use self::ticket::Ticket;
pub use self::traits::KeyParams;
use self::wait::{block_on, block_on_for, yield_now};
use super::draft::Draft;
use super::{Signer, SigningKey};
use crate::error::{Result, StoreError, StoreErrorKind};
use crate::ledger::{KeyId, Ledger, Process};
use crate::params::Params;
use crate::signature_bytes::Signature;
use crate::tweak::TweakableHash;
use crate::tweak::any::Tweak;

/// A longer message is signed as a stream. An async call yields after hashing this many bytes.
const SHORT_MESSAGE_LEN: usize = 64 << 10;

/// A handle to one signer, for services. Clones share it.
///
/// A thread of its own does all that is slow or blocks: it commits to the ledger, keeps
/// [some signatures](crate::Options::keep_ready) prepared, and wipes used chain tables. Callers hash
/// their own messages, side by side. With nothing ready they wait their turn.
///
/// ```
/// use winterleaf::{SharedSigner, Signer};
///
/// let signer = Signer::ephemeral("LMS_SHA256_M32_H10_W4".parse()?)?;
/// let signer = SharedSigner::new(signer)?;
///
/// let handle = signer.clone();
/// let signature = std::thread::spawn(move || handle.sign(b"request")).join().unwrap()?;
/// // In async code, on any runtime: signer.sign_async(b"request").await?
/// signer.verifying_key().verify(b"request", &signature)?;
/// assert_eq!(signer.status().remaining, 1023);
/// # Ok::<(), winterleaf::Error>(())
/// ```
///
/// `P` and `T` are those of its key. Over a typed key it is named [`lms::SharedSigner`](crate::lms::SharedSigner)
/// or [`xmss::SharedSigner`](crate::xmss::SharedSigner).
pub struct SharedSigner<P = Params, T: TweakableHash = Tweak> {
    shared: Arc<Shared<T>>,
    params: P,
}

/// What all handles and streams of one signer have in common. Dropping it closes the key.
struct Shared<T: TweakableHash> {
    queue: Arc<Mutex<Queue<T>>>,
    worker: Thread,
    process: Process,
    tweak: T,
    params: Params,
    key_id: KeyId,
    public_seed: Vec<u8>,
    root: Vec<u8>,
}

impl SharedSigner {
    /// Gives `signer` to a new thread. It fails only if the system has none to give.
    pub fn new(signer: Signer) -> Result<Self> {
        Self::typed(signer.0)
    }
}

impl<P, T> SharedSigner<P, T>
where
    P: Copy + Send + 'static,
    T: TweakableHash<Message: Send> + Clone + Send + Sync + 'static,
{
    /// [`new`](SharedSigner::new), for an [`lms::SigningKey`](crate::lms::SigningKey) or an
    /// [`xmss::SigningKey`](crate::xmss::SigningKey) over any hash and any ledger.
    pub fn typed<L: Ledger + Send + 'static>(mut key: SigningKey<P, T, L>) -> Result<Self> {
        let params = key.params();
        let any_params = key.secret().params;
        let tweak = key.trees.tweak.clone();
        let key_id = key.key_id();
        let public_seed = key.secret().seeds.public.clone();
        let root = key.secret().root.clone();

        let queue = Arc::new(Mutex::new(Queue::taking_over_from(&mut key)));
        let workers_queue = queue.clone();
        let thread = thread::Builder::new().name("winterleaf".into());
        let joiner = thread.spawn(move || worker::run(key, &workers_queue)).map_err(|cause| {
            let detail = alloc::format!("cannot start a thread: {cause}; raise the system's limit");
            StoreError::new(StoreErrorKind::Io, detail)
        })?;
        let shared = Shared {
            queue,
            worker: joiner.thread().clone(),
            process: Process::current(),
            tweak,
            params: any_params,
            key_id,
            public_seed,
            root,
        };
        Ok(Self { shared: Arc::new(shared), params })
    }
}

impl<P: Copy, T: TweakableHash> SharedSigner<P, T> {
    /// Signs `message` with the next index, and blocks until there is one.
    ///
    /// # Errors
    ///
    /// Those of [`Signer::sign`], to callers who were waiting; the next makes the
    /// signer try again. [`Busy`](crate::Error::Busy) if [too many](crate::Options::max_waiting) are
    /// waiting or streams hold the last indices, and [`Closed`](crate::Error::Closed) after a shutdown.
    pub fn sign(&self, message: &[u8]) -> Result<Signature> {
        let draft = block_on(self.shared.take_draft(purpose_of(message)))?;
        self.sign_with(draft, message)
    }

    /// [`sign`](Self::sign), but it gives [`TimedOut`](crate::Error::TimedOut) if no index is ready
    /// within `timeout`. That costs none. The hashing of the message is not counted.
    pub fn sign_timeout(&self, message: &[u8], timeout: Duration) -> Result<Signature> {
        let draft = block_on_for(self.shared.take_draft(purpose_of(message)), timeout)?;
        self.sign_with(draft, message)
    }

    /// [`sign`](Self::sign) for async code. It waits without blocking, and yields after each 64 KiB.
    ///
    /// Dropping the future costs no index. So for a deadline, put it in your runtime's timeout.
    pub async fn sign_async(&self, message: &[u8]) -> Result<Signature> {
        let draft = self.shared.take_draft(purpose_of(message)).await?;
        if purpose_of(message) == Purpose::ShortMessage {
            return self.sign_with(draft, message);
        }
        let mut signing = SharedSigning::new(draft, self.shared.clone())?;
        for (i, slice) in message.chunks(SHORT_MESSAGE_LEN).enumerate() {
            if i > 0 {
                yield_now().await;
            }
            signing.update(slice);
        }
        signing.finish()
    }

    fn sign_with(&self, draft: Box<Draft<T>>, message: &[u8]) -> Result<Signature> {
        if purpose_of(message) == Purpose::LongMessage {
            let mut signing = SharedSigning::new(draft, self.shared.clone())?;
            signing.update(message);
            return signing.finish();
        }
        self.shared.sign_at_once(draft, message)
    }

    /// Starts to sign a message that will come in parts, and blocks until there is an index for it.
    /// It fails as [`sign`](Self::sign) does, and gives [`Busy`](crate::Error::Busy) too if
    /// [too many](crate::Options::max_streams) are open.
    ///
    /// ```
    /// # use winterleaf::{SharedSigner, Signer};
    /// # let shared = SharedSigner::new(Signer::ephemeral("LMS_SHA256_M32_H5_W4".parse()?)?)?;
    /// let mut abandoned = shared.start()?;
    /// abandoned.update(b"half an upl");
    /// drop(abandoned);
    ///
    /// let mut signing = shared.start()?;
    /// std::io::copy(&mut &b"a whole upload"[..], &mut signing)?;
    /// assert_eq!(signing.finish()?.index(), Some(0));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn start(&self) -> Result<SharedSigning<T>> {
        block_on(self.start_async())
    }

    /// [`start`](Self::start), but it gives [`TimedOut`](crate::Error::TimedOut) if no index is ready
    /// within `timeout`.
    pub fn start_timeout(&self, timeout: Duration) -> Result<SharedSigning<T>> {
        block_on_for(self.start_async(), timeout)
    }

    /// [`start`](Self::start) for async code. Dropping the future costs no index.
    pub async fn start_async(&self) -> Result<SharedSigning<T>> {
        let draft = self.shared.take_draft(Purpose::Stream).await?;
        SharedSigning::new(draft, self.shared.clone())
    }

    /// The counts. In a forked child they are all 0.
    pub fn status(&self) -> Status {
        if self.shared.process.check().is_err() {
            return Status::default();
        }
        lock(&self.shared.queue).status()
    }

    /// What binds a ledger to this key. It also serves to name the key in logs and requests.
    pub fn key_id(&self) -> KeyId {
        self.shared.key_id
    }

    /// The parameter set.
    pub fn params(&self) -> P {
        self.params
    }

    /// Stops signing, for every clone, and blocks until the key is closed and can be opened again.
    /// Dropping the last handle does the same, or if streams are open, the end of the last of those.
    ///
    /// The indices that are reserved or prepared go back to the ledger. If that fails they are lost,
    /// and [`Status::last_error`] says why.
    ///
    /// Calls and streams that have their index can finish; the others get [`Closed`](crate::Error::Closed).
    /// A stream that is abandoned from now on loses its index, so end the streams first.
    pub fn shutdown(&self) {
        self.shared.shutdown();
    }

    /// [`shutdown`](Self::shutdown) for async code. After it, neither dropping a handle nor
    /// ending a stream blocks.
    pub async fn shutdown_async(&self) {
        self.shared.close().await;
    }
}

fn purpose_of(message: &[u8]) -> Purpose {
    if message.len() <= SHORT_MESSAGE_LEN { Purpose::ShortMessage } else { Purpose::LongMessage }
}

impl<T: TweakableHash> Shared<T> {
    /// Waits in line for a draft, which must then be finished at once or go into a stream.
    async fn take_draft(&self, purpose: Purpose) -> Result<Box<Draft<T>>> {
        // A forked child has no worker, and may have a lock that nobody will release.
        self.process.check()?;
        let mut ticket = Ticket::new(&self.queue, &self.worker, purpose);
        poll_fn(|context| ticket.poll(context.waker())).await
    }

    async fn close(&self) {
        if self.process.check().is_ok() {
            poll_fn(|context| {
                let stopped = lock(&self.queue).ask_to_stop(context.waker());
                self.worker.unpark();
                stopped
            })
            .await;
        }
    }

    fn shutdown(&self) {
        // The worker may drop the last handle, by way of a waker. It ends by itself then.
        if thread::current().id() == self.worker.id() {
            let _ = lock(&self.queue).ask_to_stop(Waker::noop());
            self.worker.unpark();
        } else {
            block_on(self.close());
        }
    }
}

impl<T: TweakableHash> Drop for Shared<T> {
    fn drop(&mut self) {
        self.shutdown();
    }
}

impl<P: Copy, T: TweakableHash> Clone for SharedSigner<P, T> {
    fn clone(&self) -> Self {
        Self { shared: self.shared.clone(), params: self.params }
    }
}

impl<P, T: TweakableHash> fmt::Debug for SharedSigner<P, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let set = self.shared.params;
        let params = format_args!("{set}");
        f.debug_struct("SharedSigner").field("params", &params).finish_non_exhaustive()
    }
}
