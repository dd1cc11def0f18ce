//! Changing the passphrase of a key directory's secret.

use std::io::ErrorKind;

use super::disk::{TemporaryLock, error, failed, resolve, with_suffix};
use super::{KeyDir, SECRET};
use crate::error::{Result, StoreErrorKind};
use crate::store::secret;

impl KeyDir {
    /// Encrypts the secret under the passphrase `new`, or stores it plainly if that is `None`.
    /// `old` is the present passphrase, if there is one. Copies of the directory keep theirs.
    ///
    /// On Unix the file keeps its owner and permissions. If it is a symbolic link, the file that it leads
    /// to is changed.
    pub fn change_passphrase(&self, old: Option<&[u8]>, new: Option<&[u8]>) -> Result<()> {
        // This names the cause if there is no key, before anything is created.
        self.secret()?;
        // Replacing a link would leave the old secret where the link led.
        let path = resolve(&self.path.join(SECRET));
        let _lock = match TemporaryLock::take(&*self.disk, with_suffix(&path, ".winterleaf-lock")) {
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
                return Err(error(StoreErrorKind::Locked, &path, "it is being changed; try again"));
            }
            taken => taken.map_err(failed("replace it", &path))?,
        };
        let mut stored = self.secret()?;
        let target_record = stored.target_record.take();
        let encoded = stored.unlock(old)?.encode(new)?;
        let bytes = secret::with_target(&encoded, target_record.as_deref())?;
        self.disk.replace(&path, &bytes).map_err(failed("replace it", &path))
    }
}
