//! Opening a key that is on flash, and saving its trees there.

use embedded_storage::nor_flash::NorFlash;

use super::{Options, SigningKey};
use crate::error::Result;
use crate::params::Params;
use crate::store::flash::{FlashLedger, FlashStore};
use crate::store::secret::StoredSecret;
use crate::tweak::TweakableHash;

impl<F: NorFlash> FlashStore<F> {
    /// Opens the key whose secret is on the flash.
    pub fn open<P: Copy + TryFrom<Params>, T: TweakableHash + Sync>(
        mut self,
        tweak: T,
        options: Options,
    ) -> Result<SigningKey<P, T, FlashLedger<F>>> {
        let secret = self.read_secret()?;
        self.open_with_secret(&secret, tweak, options)
    }

    /// Opens the key whose [secret](crate::ledger::NewKey::secret) is kept elsewhere.
    pub fn open_with_secret<P: Copy + TryFrom<Params>, T: TweakableHash + Sync>(
        mut self,
        secret: &[u8],
        tweak: T,
        mut options: Options,
    ) -> Result<SigningKey<P, T, FlashLedger<F>>> {
        self.check_has_key()?;
        let stored = StoredSecret::decode(secret)?;
        let mut ledger = self.open_ledger(stored.id(), stored.params.capacity())?;
        // When it is freed, the hole that it leaves in a small heap should have room for a signature.
        options.add_snapshot(ledger.load_cache(stored.params.signature_len() + 512));
        SigningKey::open_stored(stored, tweak, ledger, None, options)
    }
}

impl<P: Copy, T: TweakableHash + Sync, F: NorFlash> SigningKey<P, T, FlashLedger<F>> {
    /// Saves the traversal state to the flash, erasing one half of the cache's region.
    ///
    /// A reboot then costs no key generation: only a step of the traversal for each index since.
    pub fn save_cache(&mut self) -> Result<()> {
        let nodes = self.cache();
        self.ledger().save_cache(&nodes)
    }
}
