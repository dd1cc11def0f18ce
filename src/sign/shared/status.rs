//! What a shared signer reports of itself.

use alloc::string::ToString;
use core::fmt;

use crate::error::{Error, StoreErrorKind};

/// The counts of a [`SharedSigner`](crate::SharedSigner) at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// The signatures that are left, the ready ones included. Open streams hold one more each,
    /// which counts again if the stream is abandoned. After a shutdown, ask the key's store.
    pub remaining: u64,
    /// The signatures that are prepared.
    pub ready: usize,
    /// The callers that are waiting for one.
    pub waiting: usize,
    /// The streams that are open. A call with a message of over 64 KiB counts as one.
    pub streams: usize,
    /// The calls and streams so far that got an index.
    pub served: u64,
    /// Those of them that were dropped unfinished, and so spent none.
    pub abandoned: u64,
    /// The calls so far that found nothing ready.
    pub missed: u64,
    /// How often the signer has failed, whether or not a caller was waiting for it. The end of the
    /// key and a shutdown do not count.
    pub failures: u64,
    /// The last of those failures. It stays when signing works again.
    pub last_error: Option<LastError>,
}

/// The message of an [`Error`], cut to 512 bytes. Unlike the error, it can be copied with a [`Status`].
///
/// It may name paths and hosts, so it is for the operator and not for clients.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LastError {
    store_kind: Option<StoreErrorKind>,
    text: [u8; Self::MAX_LEN],
    len: usize,
}

impl LastError {
    const MAX_LEN: usize = 512;

    pub(super) fn new(error: &Error) -> Self {
        let message = error.to_string();
        let mut len = message.len().min(Self::MAX_LEN);
        while !message.is_char_boundary(len) {
            len -= 1;
        }
        let mut text = [0; Self::MAX_LEN];
        text[..len].copy_from_slice(&message.as_bytes()[..len]);
        let store_kind = if let Error::Store(cause) = error { Some(cause.kind()) } else { None };
        Self { store_kind, text, len }
    }

    /// The kind of the failure, if it was the store's.
    pub fn store_kind(&self) -> Option<StoreErrorKind> {
        self.store_kind
    }

    fn text(&self) -> &str {
        core::str::from_utf8(&self.text[..self.len]).unwrap_or_default()
    }
}

impl fmt::Display for LastError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.text())
    }
}

impl fmt::Debug for LastError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LastError").field(&self.text()).finish()
    }
}
