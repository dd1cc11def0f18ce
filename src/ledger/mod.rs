//! The record of which indices are still unused. It alone keeps a key safe.
//!
//! [`store`](crate::store) has ready-made ledgers. To keep the state somewhere else, implement
//! [`Ledger`], and make it from the [`NewKey`] that key generation hands you:
//!
//! ```
//! use std::{num::NonZeroU64, ops::Range};
//! use winterleaf::ledger::{KeyId, Ledger};
//! use winterleaf::{Error, Options, Signer};
//!
//! struct Counter { key: KeyId, unused: Range<u64> }
//!
//! impl Ledger for Counter {
//!     fn key_id(&self) -> KeyId { self.key }
//!     fn remaining(&self) -> u64 { self.unused.end - self.unused.start }
//!     fn next_index(&self) -> Option<u64> { self.unused.clone().next() }
//!
//!     fn reserve(&mut self, count: NonZeroU64) -> Result<Range<u64>, Error> {
//!         let first = self.next_index().ok_or(Error::Exhausted)?;
//!         self.unused.start += count.get().min(self.remaining());
//!         // Make `self.unused` durable here, and return an error if in any doubt.
//!         Ok(first..self.unused.start)
//!     }
//! }
//!
//! let mut signer = Signer::generate("LMS_SHA256_M32_H5_W4".parse()?, Options::new(), |new| {
//!     // Store `new.secret()` here, for `Signer::restore`.
//!     Ok(Counter { key: new.key_id(), unused: 0..new.capacity() })
//! })?;
//! signer.sign(b"firmware")?;
//! assert_eq!(signer.remaining(), 31);
//! # Ok::<(), Error>(())
//! ```

#[cfg(feature = "std")]
mod interruption;
mod pace;
mod permit;
pub(crate) mod process;
mod unused;

use alloc::boxed::Box;
use core::{fmt, num::NonZeroU64, ops::Range};

#[cfg(feature = "std")]
pub(crate) use self::pace::most_at_stake;
pub(crate) use self::permit::{Permit, Permits};
#[cfg(feature = "std")]
pub(crate) use self::process::Process;
pub use self::unused::Unused;
#[cfg(feature = "std")]
pub(crate) use self::{interruption::Interruption, permit::other_key};
use crate::error::Result;

/// Hands out a key's indices, each at most once unless it has been [given back](Self::give_back).
///
/// The safety of the key rests on the implementation. It must refuse a second opener, or give
/// each opener ranges of its own. It must treat missing or damaged state as an error: never as a
/// new ledger, and never as an older one.
pub trait Ledger {
    /// The key that this ledger was made for. A signer refuses any other key's ledger.
    fn key_id(&self) -> KeyId;

    /// How many indices are left.
    fn remaining(&self) -> u64;

    /// Where the next reservation will probably start, so that its trees can be loaded early.
    fn next_index(&self) -> Option<u64>;

    /// Takes from 1 to `count` indices out, all above those that it returned before.
    ///
    /// It may return `Ok` only when their removal would survive a loss of power.
    ///
    /// # Errors
    ///
    /// [`Exhausted`](crate::Error::Exhausted) if none is left, and [`Store`](crate::Error::Store)
    /// if the commit failed or is in doubt. The signer calls again for its next signature, so a
    /// ledger that is in doubt must go on failing, or give up the indices in question.
    fn reserve(&mut self, count: NonZeroU64) -> Result<Range<u64>>;

    /// Whether this ledger implements [`give_back`](Self::give_back). By default it does not.
    ///
    /// Only then does a signer take more indices than it needs without being
    /// [told to](crate::Options::reserve). A ledger that wraps another should pass both calls on.
    fn takes_back(&self) -> bool {
        false
    }

    /// Offers `unused` to later openers again. A signer calls this once, as it closes, if the ledger
    /// [`takes_back`](Self::takes_back).
    ///
    /// It is always safe to drop some of the indices or all, and a ledger in any doubt must. **Never
    /// retry a commit that may have succeeded**: another signer may have used the indices since.
    fn give_back(&mut self, unused: Unused) -> Result<()> {
        let _ = unused;
        Ok(())
    }

    /// [`Signer::open_replica`](crate::Signer::open_replica) calls this once with the replica's
    /// directory. A ledger on a server can keep a record there of what the server has promised,
    /// and so notice if it is restored. By default it does nothing.
    ///
    /// A ledger that wraps another should pass the call on.
    #[cfg(feature = "std")]
    fn remember_in(&mut self, dir: &std::path::Path) -> Result<()> {
        let _ = dir;
        Ok(())
    }
}

impl<L: Ledger + ?Sized> Ledger for Box<L> {
    fn key_id(&self) -> KeyId {
        L::key_id(self)
    }

    fn remaining(&self) -> u64 {
        L::remaining(self)
    }

    fn next_index(&self) -> Option<u64> {
        L::next_index(self)
    }

    fn reserve(&mut self, count: NonZeroU64) -> Result<Range<u64>> {
        L::reserve(self, count)
    }

    fn takes_back(&self) -> bool {
        L::takes_back(self)
    }

    fn give_back(&mut self, unused: Unused) -> Result<()> {
        L::give_back(self, unused)
    }

    #[cfg(feature = "std")]
    fn remember_in(&mut self, dir: &std::path::Path) -> Result<()> {
        L::remember_in(self, dir)
    }
}

/// A digest of a public key and the parameters of all its levels. It binds a ledger to its key.
///
/// It is displayed in lower-case hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KeyId(pub [u8; 32]);

impl fmt::Display for KeyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// A key that has never signed: the one occasion on which a full ledger may be made for it.
pub struct NewKey<'a> {
    pub(crate) id: KeyId,
    pub(crate) capacity: u64,
    pub(crate) secret: &'a [u8],
}

impl<'a> NewKey<'a> {
    /// What [`Ledger::key_id`] must return.
    pub fn key_id(&self) -> KeyId {
        self.id
    }

    /// The key's indices are `0..capacity`.
    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// The secret key in its stored form, versioned and checksummed, and encrypted if the options
    /// have a passphrase. It never changes.
    pub fn secret(&self) -> &'a [u8] {
        self.secret
    }
}

impl fmt::Debug for NewKey<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NewKey").field("id", &self.id).finish_non_exhaustive()
    }
}
