//! Errors, grouped by what the caller should do.

#[cfg(feature = "std")]
mod import;
mod input;
mod params;
mod rule;
mod sticky;
#[cfg(feature = "alloc")]
mod store;

use core::fmt;

#[cfg(feature = "std")]
pub use self::import::ImportError;
pub use self::input::{KeyError, SignatureError};
pub use self::params::ParamsError;
pub use self::rule::Rule;
pub(crate) use self::sticky::Sticky;
#[cfg(feature = "alloc")]
pub use self::store::{StoreError, StoreErrorKind};

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// What went wrong. No error holds secret data.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The signature is malformed or does not verify: reject the message.
    Signature(SignatureError),
    /// The bytes are not a key: correct the input.
    Key(KeyError),
    /// The parameters or options cannot be used: correct them.
    Params(ParamsError),
    /// Every index has been used: move to a new key.
    Exhausted,
    /// The key's storage failed, is in use or is damaged. No signature was released.
    #[cfg(feature = "alloc")]
    Store(StoreError),
    /// The hash engine failed, so there is no result: try again, or check the device.
    Hash(HashError),
    /// Two computations that must agree did not. No signature was released: suspect the hardware.
    /// Unless signatures are [verified before release](crate::Options::verify_before_release), the
    /// last one may be invalid.
    Fault,
    /// The signer belongs to the parent of this process: open the key after forking.
    Forked,
    /// The progress callback asked to stop.
    Cancelled,
    /// The operating system gave no random bytes: try again once its generator is seeded.
    Random,
    /// Too many callers are waiting for a shared signer, too many streams are open, or streams hold
    /// its last indices: shed load, and try again later.
    Busy,
    /// A shared signer had no index ready in time. None was spent: check its store, and try again.
    TimedOut,
    /// The shared signer has been shut down: open the key again.
    Closed,
    /// A message that is read twice was not the same both times: sign it when it is at rest.
    #[cfg(feature = "sphincs")]
    MessageChanged,
    /// There is no memory for a copy of attached content. No index was spent: sign it detached.
    #[cfg(feature = "pkix")]
    OutOfMemory,
    /// Another signer's key cannot be imported: correct the input, or keep to that signer.
    #[cfg(feature = "std")]
    Import(ImportError),
}

#[cfg(feature = "alloc")]
impl Error {
    /// For a signer that verifies its own signature, an invalid one means a glitch.
    pub(crate) fn invalid_signature_as_fault(self) -> Self {
        if matches!(self, Self::Signature(_)) { Self::Fault } else { self }
    }
}

/// [`Error::Fault`] unless two computations gave the same result.
#[cfg(feature = "alloc")]
pub(crate) fn fault_unless(same: bool) -> Result<()> {
    if same { Ok(()) } else { Err(Error::Fault) }
}

/// A failure of a hash engine, with the engine's own code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HashError(pub u32);

impl HashError {
    /// What a built-in hash gives when it is asked for something that it does not offer.
    pub(crate) const MISUSE: Self = Self(0);
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Signature(error) => return error.fmt(f),
            Self::Key(error) => return error.fmt(f),
            Self::Params(error) => return error.fmt(f),
            #[cfg(feature = "alloc")]
            Self::Store(error) => return error.fmt(f),
            #[cfg(feature = "std")]
            Self::Import(error) => return error.fmt(f),
            Self::Hash(error) => return error.fmt(f),
            Self::Exhausted => {
                "the key is exhausted here: every index has been used or moved away; sign where \
                 the others are, or make a new key"
            }
            Self::Fault => {
                "two computations that must agree did not, so no signature was released; \
                 verify the last one, and check this machine's hardware before signing again"
            }
            Self::Forked => {
                "this signer belongs to the parent process; open or make the key after forking"
            }
            Self::Busy => {
                "too many callers are waiting for the signer or streaming to it; try again later"
            }
            Self::TimedOut => {
                "the signer had no index ready in time; check its store, and try again"
            }
            Self::Closed => "the shared signer has been shut down; open the key again",
            #[cfg(feature = "sphincs")]
            Self::MessageChanged => {
                "the message changed between its two passes; sign it again when it is at rest"
            }
            #[cfg(feature = "pkix")]
            Self::OutOfMemory => {
                "there is too little memory to attach this content; sign it detached"
            }
            Self::Cancelled => "cancelled by the progress callback",
            Self::Random => "the operating system gave no random bytes; try again later",
        })
    }
}

impl fmt::Display for HashError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the hash engine failed with code {}; try again, or check the device", self.0)
    }
}

impl core::error::Error for Error {}

macro_rules! causes {
    ($($variant:ident($cause:ty)),*) => {$(
        impl core::error::Error for $cause {}

        impl From<$cause> for Error {
            fn from(cause: $cause) -> Self {
                Self::$variant(cause)
            }
        }
    )*};
}

causes!(Signature(SignatureError), Key(KeyError), Params(ParamsError), Hash(HashError));
#[cfg(feature = "alloc")]
causes!(Store(StoreError));
#[cfg(feature = "std")]
causes!(Import(ImportError));

impl From<Rule> for Error {
    fn from(rule: Rule) -> Self {
        Self::Params(ParamsError::Unsupported(rule))
    }
}

impl From<Error> for signature::Error {
    #[cfg(feature = "alloc")]
    fn from(error: Error) -> Self {
        Self::from_source(error)
    }

    #[cfg(not(feature = "alloc"))]
    fn from(_: Error) -> Self {
        Self::new()
    }
}
