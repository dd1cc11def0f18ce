//! Proving that a key directory, such as a backup, could sign.

use alloc::boxed::Box;

use super::Options;
use super::signer::built_in_tweak;
use super::trees::Trees;
use crate::error::{Error, Result, StoreErrorKind};
use crate::store::KeyDir;
use crate::store::cache::{Entry, Kind};
use crate::tree::Strategy;
use crate::tweak::TweakableHash;

/// What [`KeyDir::check`] found of the cache of the top tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CacheHealth {
    /// It is authentic, and has the key's root.
    Whole,
    /// There is none for the strategy of the options, so the first signer will build the tree.
    /// A stateless key never has one.
    Absent,
    /// It cannot be used. The first signer will build the tree, but the disk deserves suspicion.
    Damaged,
}

impl KeyDir {
    /// Proves that the passphrase in `options` opens the secret, that the secret gives the public
    /// key, and that the ledger is this key's. It builds the top tree again, and so takes about as
    /// long as making the key did.
    ///
    /// It writes nothing, spends no index and takes no lock. So it suits a backup, even on a
    /// read-only disk, and leaves a copy as inactive as it was.
    ///
    /// ```
    /// use winterleaf::store::{CacheHealth, KeyDir};
    /// use winterleaf::{Options, Signer};
    ///
    /// # let scratch = tempfile::tempdir().unwrap();
    /// # let dir = scratch.path().join("release");
    /// Signer::create(&dir, "LMS_SHA256_M32_H5_W4".parse()?)?;
    /// assert_eq!(KeyDir::new(&dir)?.check(Options::new())?, CacheHealth::Whole);
    /// # Ok::<(), winterleaf::Error>(())
    /// ```
    pub fn check(&self, options: Options) -> Result<CacheHealth> {
        let stored = self.secret()?;
        #[cfg(feature = "sphincs")]
        if stored.params.is_stateless() {
            self.open_stateless(options).map_err(|cause| self.blame_secret(cause))?;
            return Ok(CacheHealth::Absent);
        }
        self.check_with(built_in_tweak(stored.params)?, options)
    }

    /// [`check`](Self::check), for a stateful key over the hash `tweak`.
    pub fn check_with(
        &self,
        tweak: impl TweakableHash + Sync,
        options: Options,
    ) -> Result<CacheHealth> {
        self.check_secret_and_cache(tweak, options).map_err(|cause| self.blame_secret(cause))
    }

    /// A root that differs from the key's is more likely due to the disk than to a glitch.
    fn blame_secret(&self, cause: Error) -> Error {
        match cause {
            Error::Fault => {
                let detail = "the secret does not give this key's root; check another backup, \
                              and if that fails too, check on another machine";
                self.error(StoreErrorKind::Damaged, detail)
            }
            other => other,
        }
    }

    fn check_secret_and_cache(
        &self,
        tweak: impl TweakableHash + Sync,
        options: Options,
    ) -> Result<CacheHealth> {
        let stored = self.secret()?;
        options.check_for_new_trees()?;
        self.check_ledger()?;
        let kind = match options.settings.strategy {
            Strategy::Stored => Kind::Levels,
            Strategy::Bds { .. } | Strategy::BalancedBds { .. } => Kind::Bds,
        };
        let is_present = self.cache().has(Entry { kind, level: 0 })?;

        let secret = stored.unlock(options.secret_passphrase())?;
        let is_usable = Trees::new(secret, tweak, options)?.check_top(Box::new(self.cache()))?;
        Ok(if is_usable {
            CacheHealth::Whole
        } else if is_present {
            CacheHealth::Damaged
        } else {
            CacheHealth::Absent
        })
    }
}
