//! [`SigningKey`] with its choices made: the built-in hash of the set, and any ledger.

use alloc::{boxed::Box, vec::Vec};
use std::path::Path;

use super::{Options, Search, Signing, SigningKey};
use crate::error::Result;
use crate::ledger::{KeyId, Ledger, NewKey};
use crate::params::{Params, StatefulParams};
use crate::signature_bytes::Signature;
use crate::store::secret::{Secret, Seeds, StoredSecret};
use crate::store::{KeyDir, MemoryLedger};
use crate::tweak::any::Tweak;
use crate::verify::VerifyingKey;
use crate::{lms, xmss};

type AnyLedger = Box<dyn Ledger + Send + Sync>;

/// A signing key of any stateful scheme, with the ledger that keeps it from using an index twice.
///
/// Every index is durably recorded as used before its signature exists, so there is no state to
/// save. A key has one signer at a time: a second opener is refused, and so is a forked child.
///
/// Under load it [reserves](Options::reserve) many indices in one commit. Drop it before the program
/// ends, so that it gives back the rest: `process::exit` does not, and nor does a `static`.
///
/// ```
/// use winterleaf::Signer;
///
/// # let scratch = tempfile::tempdir().unwrap();
/// # let dir = scratch.path().join("release");
/// let mut signer = Signer::create(&dir, "LMS_SHA256_M32_H5_W4".parse()?)?;
/// signer.sign(b"first")?;
/// drop(signer);
///
/// let mut signer = Signer::open(&dir)?;
/// let signature = signer.sign(b"second")?;
/// signer.verifying_key().verify(b"second", &signature)?;
/// assert_eq!(signer.remaining(), 30);
/// # Ok::<(), winterleaf::Error>(())
/// ```
///
/// It cannot be cloned:
///
/// ```compile_fail,E0277
/// fn cloneable<T: Clone>() {}
/// cloneable::<winterleaf::Signer>();
/// ```
#[derive(Debug)]
pub struct Signer(pub(super) SigningKey<Params, Tweak, AnyLedger>);

impl Signer {
    /// Makes a new key in `dir`, which must be empty or not exist.
    ///
    /// Only this directory can sign: a copy or a restored backup of it is refused. Nothing is written
    /// outside it. With a [witness](Options::witness), a backup could be moved forward and sign too.
    ///
    /// A file system that does not record when files are created, such as most network ones, is
    /// refused unless [`Options::witness`] is given.
    pub fn create(dir: impl AsRef<Path>, params: Params) -> Result<Self> {
        Self::create_with(dir, params, Options::new())
    }

    /// [`create`](Self::create), with options. If it is cancelled, it leaves no key behind.
    pub fn create_with(dir: impl AsRef<Path>, params: Params, options: Options) -> Result<Self> {
        Self::create_in(&KeyDir::new(dir)?, params, options)
    }

    pub(crate) fn create_in(dir: &KeyDir, params: Params, options: Options) -> Result<Self> {
        let tweak = built_in_tweak(params)?;
        SigningKey::create_in(dir, params, tweak, options, |it| Box::new(it) as AnyLedger).map(Self)
    }

    /// Opens the key in `dir`, and locks it until the signer is dropped.
    ///
    /// An exhausted key opens too. If the cache is missing or damaged, the trees are rebuilt. A copy
    /// or a restored backup gives [`RolledBack`](crate::StoreErrorKind::RolledBack): see [`KeyDir`].
    pub fn open(dir: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(dir, Options::new())
    }

    /// [`open`](Self::open), with options.
    pub fn open_with(dir: impl AsRef<Path>, mut options: Options) -> Result<Self> {
        let dir = KeyDir::new(dir)?;
        let ledger = dir.ledger(options.witness.take().as_ref())?;
        Self::open_in(&dir, ledger, options)
    }

    /// Opens the secret and the cache in `dir`, with a ledger that is kept elsewhere and that many
    /// signers may share. The directory's own ledger is neither used nor locked, and the directory
    /// may be read-only.
    ///
    /// So `ledger` alone prevents reuse. It must have no index that the directory's own ledger has.
    pub fn open_replica(
        dir: impl AsRef<Path>,
        mut ledger: impl Ledger + Send + Sync + 'static,
        options: Options,
    ) -> Result<Self> {
        ledger.remember_in(dir.as_ref())?;
        Self::open_in(&KeyDir::new(dir)?, ledger, options)
    }

    pub(crate) fn open_in(
        dir: &KeyDir,
        ledger: impl Ledger + Send + Sync + 'static,
        options: Options,
    ) -> Result<Self> {
        SigningKey::open_in(dir, built_in_tweak, Box::new(ledger) as AnyLedger, options).map(Self)
    }

    /// Makes a key that cannot be saved, and dies with the signer.
    pub fn ephemeral(params: Params) -> Result<Self> {
        Self::ephemeral_with(params, Options::new())
    }

    /// [`ephemeral`](Self::ephemeral), with options. Its ledger costs nothing and dies with it, so
    /// [`Options::reserve`] makes no difference.
    pub fn ephemeral_with(params: Params, options: Options) -> Result<Self> {
        // What is left of a reservation dies with the key, so one will do.
        Self::generate(params, options.reserve(u64::MAX), |new| Ok(MemoryLedger::new(new)))
    }

    /// Makes a new key for a store of your own: see [`ledger`](crate::ledger).
    pub fn generate<L: Ledger + Send + Sync + 'static>(
        params: Params,
        options: Options,
        store: impl FnOnce(NewKey<'_>) -> Result<L>,
    ) -> Result<Self> {
        let seeds = Seeds::random(params, &mut getrandom::SysRng)?;
        Self::from_seeds(params, seeds, 0, options, store)
    }

    /// Makes the key that `seeds` determine, with the trees that `first_index` goes through.
    pub(crate) fn from_seeds<L: Ledger + Send + Sync + 'static>(
        params: Params,
        seeds: Seeds,
        first_index: u64,
        options: Options,
        store: impl FnOnce(NewKey<'_>) -> Result<L>,
    ) -> Result<Self> {
        let tweak = built_in_tweak(params)?;
        let store = |new: NewKey<'_>| Ok(Box::new(store(new)?) as AnyLedger);
        SigningKey::from_seeds(params, tweak, seeds, first_index, options, store).map(Self)
    }

    /// Loads trees from the cache of `dir`, and saves them there, from now on.
    pub(crate) fn use_cache_of(&mut self, dir: &KeyDir) {
        self.0.use_cache(Box::new(dir.cache()));
    }

    /// Reopens a key of [`generate`](Self::generate) from its secret and its ledger. Without
    /// [`Options::cache`], this takes as long as making the key did.
    ///
    /// `ledger` alone prevents reuse, so it must never be an older state or a second copy.
    pub fn restore(
        secret: &[u8],
        ledger: impl Ledger + Send + Sync + 'static,
        options: Options,
    ) -> Result<Self> {
        let stored = StoredSecret::decode(secret)?;
        let tweak = built_in_tweak(stored.params)?;
        SigningKey::open_stored(stored, tweak, Box::new(ledger) as AnyLedger, None, options)
            .map(Self)
    }

    /// The tree nodes in memory, for [`Options::cache`]. They are public, and each part has a MAC, so
    /// they may be kept anywhere. Nothing is lost but time if they are stale or damaged.
    pub fn cache(&mut self) -> Vec<u8> {
        self.0.cache()
    }

    /// EarlyAuth: does now all the work of the next signatures that needs no message, and wipes the
    /// chain tables of the last ones. See [`Options::early_auth`] and [`Options::keep_ready`].
    ///
    /// It is optional: with nothing prepared, [`sign`](Self::sign) does the work itself. It gives
    /// [`Exhausted`](crate::Error::Exhausted) only if no signature is ready either.
    ///
    /// ```
    /// # let mut signer = winterleaf::Signer::ephemeral("LMS_SHA256_M32_H5_W4".parse()?)?;
    /// signer.prepare()?; // While there is nothing else to do.
    /// let signature = signer.sign(b"brake")?; // Hashes the message, and copies.
    /// # Ok::<(), winterleaf::Error>(())
    /// ```
    pub fn prepare(&mut self) -> Result<()> {
        self.0.prepare()
    }

    /// Signs `message` with the next index. If this fails, the index may be spent all the same.
    ///
    /// # Errors
    ///
    /// [`Exhausted`](crate::Error::Exhausted) after the last index, [`Store`](crate::Error::Store) if
    /// the ledger could not commit, [`Forked`](crate::Error::Forked) in a child process,
    /// [`Cancelled`](crate::Error::Cancelled) if a tree had to be built and the callback said so, and
    /// [`Fault`](crate::Error::Fault) after a glitch. No signature is released with any of them.
    pub fn sign(&mut self, message: &[u8]) -> Result<Signature> {
        self.0.sign(message)
    }

    /// [`sign`](Self::sign), with the randomiser that lets the signature verify soonest: see [`Search`].
    ///
    /// It uses [`Options::threads`], and reports to [`Options::progress`]. Neither a search that is
    /// cancelled there, nor a message that is [too long](Search::max_message_len), costs an index.
    pub fn sign_searched(&mut self, message: &[u8], search: Search) -> Result<Signature> {
        self.0.sign_searched(message, search)
    }

    /// Spends the next index on a message that will come in parts.
    ///
    /// ```
    /// # let mut signer = winterleaf::Signer::ephemeral("LMS_SHA256_M32_H5_W4".parse()?)?;
    /// # let mut file = &b"firmware"[..];
    /// let mut signing = signer.start()?;
    /// std::io::copy(&mut file, &mut signing)?;
    /// let signature = signing.finish()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn start(&mut self) -> Result<Signing<'_>> {
        self.0.start()
    }

    /// The public key.
    pub fn verifying_key(&self) -> VerifyingKey {
        let Secret { seeds, root, .. } = self.0.secret();
        built_in_verifying_key(self.0.trees.params, &seeds.public, root)
    }

    /// What binds a ledger to this key. It also serves to name the key in logs and requests.
    pub fn key_id(&self) -> KeyId {
        self.0.key_id()
    }

    /// The parameter set.
    pub fn params(&self) -> Params {
        self.0.params()
    }

    /// How many signatures are prepared.
    pub fn ready(&self) -> usize {
        self.0.ready()
    }

    /// How many signatures are left, those reserved or prepared included.
    pub fn remaining(&self) -> u64 {
        self.0.remaining()
    }
}

impl signature::SignerMut<Signature> for Signer {
    fn try_sign(&mut self, message: &[u8]) -> signature::Result<Signature> {
        Ok(Self::sign(self, message)?)
    }
}

impl signature::Keypair for Signer {
    type VerifyingKey = VerifyingKey;

    fn verifying_key(&self) -> VerifyingKey {
        Self::verifying_key(self)
    }
}

pub(super) fn built_in_verifying_key(
    params: StatefulParams,
    public_seed: &[u8],
    root: &[u8],
) -> VerifyingKey {
    match params {
        StatefulParams::Lms(set) => {
            lms::VerifyingKey::new(set.tweak(), set, public_seed, root).into()
        }
        StatefulParams::Xmss(set) => {
            xmss::VerifyingKey::new(set.tweak(), set, public_seed, root).into()
        }
    }
}

/// The tweakable hash of a stateful set, over the built-in hash that the set names.
pub(super) fn built_in_tweak(params: Params) -> Result<Tweak> {
    params.check_hash_is_built_in()?;
    Ok(params.stateful()?.tweak_over(params.suite().function))
}
