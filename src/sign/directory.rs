//! Making and opening a key of any hash in a key directory.

use alloc::boxed::Box;
use std::path::Path;

use super::{Options, SigningKey};
use crate::error::Result;
use crate::ledger::{Ledger, NewKey};
use crate::params::Params;
use crate::store::dir::NewDirectory;
use crate::store::secret::Seeds;
use crate::store::{FileLedger, KeyDir};
use crate::tweak::TweakableHash;

/// A key in a directory. It is the directory of a [`Signer`](crate::Signer), with the same rules,
/// so [`KeyDir`] and the command line can look after it.
impl<P: Copy + Into<Params> + TryFrom<Params>, T: TweakableHash + Sync>
    SigningKey<P, T, FileLedger>
{
    /// [`Signer::create_with`](crate::Signer::create_with), over the hash `tweak`.
    ///
    /// ```
    /// use winterleaf::{Options, hash::Sha256, lms, tweak::Prefix};
    ///
    /// # let scratch = tempfile::tempdir().unwrap();
    /// # let dir = scratch.path().join("release");
    /// let params = "LMS_SHA256_M32_H5_W4".parse::<winterleaf::Params>()?.try_into()?;
    /// let tweak = Prefix::new(Sha256, 32); // Or over an engine of your own.
    /// lms::SigningKey::create(&dir, params, tweak, Options::new())?.sign(b"first")?;
    ///
    /// let mut key = lms::SigningKey::open(&dir, tweak, Options::new())?;
    /// assert_eq!(key.sign(b"second")?.index(), Some(1));
    /// # Ok::<(), winterleaf::Error>(())
    /// ```
    pub fn create(dir: impl AsRef<Path>, params: P, tweak: T, options: Options) -> Result<Self> {
        Self::create_in(&KeyDir::new(dir)?, params, tweak, options, |ledger| ledger)
    }

    /// [`Signer::open_with`](crate::Signer::open_with), over the hash `tweak`.
    pub fn open(dir: impl AsRef<Path>, tweak: T, mut options: Options) -> Result<Self> {
        let dir = KeyDir::new(dir)?;
        let ledger = dir.ledger(options.witness.take().as_ref())?;
        Self::open_in(&dir, |_| Ok(tweak), ledger, options)
    }
}

impl<P: Copy + Into<Params> + TryFrom<Params>, T: TweakableHash + Sync, L: Ledger>
    SigningKey<P, T, L>
{
    /// [`Signer::open_replica`](crate::Signer::open_replica), over the hash `tweak`.
    pub fn open_replica(
        dir: impl AsRef<Path>,
        tweak: T,
        mut ledger: L,
        options: Options,
    ) -> Result<Self> {
        ledger.remember_in(dir.as_ref())?;
        Self::open_in(&KeyDir::new(dir)?, |_| Ok(tweak), ledger, options)
    }

    /// `into_own_type` makes the key's ledger of the directory's.
    pub(super) fn create_in(
        dir: &KeyDir,
        params: P,
        tweak: T,
        mut options: Options,
        into_own_type: fn(FileLedger) -> L,
    ) -> Result<Self> {
        let new_dir = NewDirectory::for_key(dir, options.witness.take().as_ref())?;
        let new_dir = new_dir.with_target(options.target.take())?;
        let seeds = Seeds::random(params.into(), &mut getrandom::SysRng)?;
        let store = |new: NewKey<'_>| new_dir.fill(new).map(into_own_type);
        let mut key = Self::from_seeds(params, tweak, seeds, 0, options, store)?;
        key.use_cache(Box::new(dir.cache()));
        Ok(key)
    }

    /// Opens the secret and the cache in `dir`, over the hash that `tweak_for` gives for its set.
    pub(super) fn open_in(
        dir: &KeyDir,
        tweak_for: impl FnOnce(Params) -> Result<T>,
        ledger: L,
        options: Options,
    ) -> Result<Self> {
        let stored = dir.secret()?;
        let tweak = tweak_for(stored.params)?;
        Self::open_stored(stored, tweak, ledger, Some(Box::new(dir.cache())), options)
    }
}
