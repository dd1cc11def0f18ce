//! The key directory.
//!
//! | to learn | read |
//! | --- | --- |
//! | how an index is committed | `ledger`, then `state_file` and `slots` |
//! | how a copy is told from the original | `seal`, then `admission` |
//! | how a copy comes to sign | `recovery`, `witness` and `holder` |
//! | how indices move | `split` and `transfer` |
//! | what a refused user is told | `refusal` |

mod admission;
mod binding;
mod cache;
mod create;
pub(crate) mod disk;
mod holder;
mod import_record;
mod info;
#[cfg(feature = "postgres")]
mod lease_memory;
mod ledger;
mod os;
mod owner;
#[cfg(feature = "encryption")]
mod passphrase;
mod recovery;
mod refusal;
mod seal;
mod slots;
mod split;
mod state;
mod state_file;
mod target;
mod transfer;
mod witness;

use alloc::{sync::Arc, vec::Vec};
use core::fmt;
use std::path::{Path, PathBuf};

use self::cache::CacheDir;
pub(crate) use self::create::NewDirectory;
use self::disk::{Disk, IfTaken, error, failed, if_present};
pub(crate) use self::import_record::ImportRecord;
pub use self::info::{KeyInfo, UnfinishedMove};
pub use self::ledger::FileLedger;
use self::state_file::{Access, Location, StateFile};
#[cfg(feature = "postgres")]
pub(super) use self::{lease_memory::LeaseMemory, state::Transfer};
use super::secret::StoredSecret;
use crate::error::{Error, Result, StoreErrorKind};
use crate::ledger::{KeyId, other_key};
use crate::store::Witness;
use crate::wipe::SecretBytes;

const SECRET: &str = "secret";

/// No more of the file is read than this, which is several times the largest secret.
const MAX_SECRET_LEN: usize = 4096;

/// A key directory, for looking after it. [`Signer`](crate::Signer) makes one and signs with it.
///
/// Only the directory that was made can sign. It may be renamed, but a copy or a restored backup
/// is refused until it is [recovered](Self::recover) or [activated](Self::activate).
///
/// ```
/// use winterleaf::{Signer, store::KeyDir};
///
/// # let scratch = tempfile::tempdir().unwrap();
/// # let (dir, safe) = (scratch.path().join("release"), scratch.path().join("safe"));
/// Signer::create(&dir, "LMS_SHA256_M32_H10_W4".parse()?)?;
///
/// // A backup that cannot reuse an index, because it has its own.
/// let key = KeyDir::new(&dir)?;
/// key.split(100, &safe, None)?;
/// assert_eq!(key.info()?.unused, [0..924]);
/// assert_eq!(KeyDir::new(&safe)?.info()?.unused, [924..1024]);
/// # Ok::<(), winterleaf::Error>(())
/// ```
#[derive(Clone)]
pub struct KeyDir {
    disk: Arc<dyn Disk>,
    /// Absolute, so that a signer outlives a change of the working directory.
    path: PathBuf,
}

impl KeyDir {
    /// Names the directory. Nothing is read yet.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        Self::on(Arc::new(os::Os), path.as_ref())
    }

    pub(crate) fn on(disk: Arc<dyn Disk>, path: &Path) -> Result<Self> {
        let path = std::path::absolute(path).map_err(failed("use it as a key directory", path))?;
        Ok(Self { disk, path })
    }

    /// The ledger, locked, once the seal and the witness have shown that it may sign.
    pub(crate) fn ledger(&self, witness: Option<&Witness>) -> Result<FileLedger> {
        let mut ledger = FileLedger::new(self.open_ledger(Access::Lock(IfTaken::Fail))?);
        ledger.admit(witness)?;
        Ok(ledger)
    }

    /// Fails unless the ledger is whole, and this key's. It takes no lock.
    pub(crate) fn check_ledger(&self) -> Result<()> {
        self.open_ledger(Access::Peek).map(drop)
    }

    /// An error of `kind` about this directory.
    pub(crate) fn error(&self, kind: StoreErrorKind, detail: &str) -> Error {
        error(kind, &self.path, detail)
    }

    /// The ledger's file, whether it may sign or not.
    fn open_ledger(&self, access: Access) -> Result<StateFile> {
        let key = self.stateful_id()?;
        let opened = self.ledger_location().open(access)?;
        let ledger = opened.map_err(|how| {
            if self.is_being_made() {
                refusal::creation_interrupted(StoreErrorKind::Damaged, &self.path)
            } else {
                refusal::ledger_lost(&self.path, &self.ledger_location().path, how)
            }
        })?;
        if ledger.state.key == key { Ok(ledger) } else { Err(other_key()) }
    }

    fn ledger_location(&self) -> Location {
        Location::of_ledger(&self.disk, &self.path)
    }

    fn stateful_id(&self) -> Result<KeyId> {
        let secret = self.secret()?;
        secret.params.stateful()?;
        Ok(secret.id())
    }

    pub(crate) fn secret(&self) -> Result<StoredSecret> {
        StoredSecret::decode(&self.secret_bytes()?).map_err(|cause| match cause {
            Error::Store(cause) => {
                self.unless_unfinished(error(cause.kind(), &self.path.join(SECRET), cause))
            }
            other => other,
        })
    }

    fn secret_bytes(&self) -> Result<SecretBytes<Vec<u8>>> {
        let path = self.path.join(SECRET);
        if let Some(file) = if_present(self.disk.open(&path)).map_err(failed("open it", &path))? {
            return file.read_limited(MAX_SECRET_LEN).map_err(failed("read it", &path));
        }
        let ledger = self.ledger_location().path;
        if self.disk.exists(&ledger).map_err(failed("look for it", &ledger))? {
            let detail = "the secret is missing; restore it from any backup, but keep this ledger";
            return Err(self.unless_unfinished(error(StoreErrorKind::Damaged, &path, detail)));
        }
        let detail = "there is no key here; give the directory that the key was made in";
        Err(error(StoreErrorKind::NotFound, &self.path, detail))
    }

    /// Returns `fault`, which was found in the secret. But if the making of the directory or a
    /// split into it was interrupted, that is the true cause, and this reports it instead.
    fn unless_unfinished(&self, fault: Error) -> Error {
        if self.is_being_made() {
            return refusal::creation_interrupted(StoreErrorKind::Damaged, &self.path);
        }
        match self.ledger_location().open(Access::Peek) {
            Ok(Ok(ledger)) => admission::refuse_if_awaiting(&ledger).err().unwrap_or(fault),
            _ => fault,
        }
    }

    pub(crate) fn cache(&self) -> CacheDir {
        CacheDir { disk: self.disk.clone(), path: self.path.join("cache") }
    }
}

impl fmt::Debug for KeyDir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("KeyDir").field(&self.path).finish()
    }
}
