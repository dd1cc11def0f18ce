//! A signature that takes its message in parts.

use alloc::boxed::Box;
use core::fmt;
use core::marker::PhantomData;

use super::deferred::DeferredWork;
use super::draft::{Draft, Message};
use crate::error::Result;
use crate::params::Params;
use crate::signature_bytes::Signature;
use crate::tweak::TweakableHash;
use crate::tweak::any::Tweak;

/// A signature that takes its message in parts, in constant memory. With `std` it is also an
/// `io::Write`. `P` and `T` are those of its key, and by default those of a `Signer`.
///
/// Its index is spent already, whether or not it is finished. For uploads that may be abandoned, use
/// [`SharedSigner::start`](crate::SharedSigner::start).
#[must_use = "the index is spent; call `finish` for the signature"]
pub struct Signing<'a, P = Params, T: TweakableHash = Tweak> {
    pub(super) message: Box<Message<T>>,
    pub(super) draft: Box<Draft<T>>,
    pub(super) tweak: &'a T,
    pub(super) deferred: &'a mut DeferredWork,
    pub(super) params: PhantomData<P>,
}

impl<P, T: TweakableHash> Signing<'_, P, T> {
    /// Takes the next part of the message. If the hash fails, [`finish`](Self::finish) says so.
    pub fn update(&mut self, bytes: &[u8]) {
        self.message.update(self.tweak, bytes);
    }

    /// Signs all that was given.
    pub fn finish(self) -> Result<Signature> {
        self.draft.finish(self.tweak, self.message, self.deferred)
    }
}

impl<P, T: TweakableHash> fmt::Debug for Signing<'_, P, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Signing").field("index", &self.message.index()).finish_non_exhaustive()
    }
}

write_by_update!([P, T: TweakableHash] Signing<'_, P, T>);
