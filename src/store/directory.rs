//! The key directory, and what can be done to it without signing.

use alloc::{format, string::String, string::ToString, sync::Arc, vec::Vec};
use core::{fmt, ops::Range};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use zeroize::Zeroizing;

use super::cache::CacheDir;
use super::disk::{Disk, Mode, Os, error, failed};
use super::file_ledger::{self, FileLedger, new_state};
use super::ranges::Ranges;
use super::slots::{Access, Slots};
use super::state::{Binding, State};
use super::vacancy::Vacancy;
use super::witness;
use crate::bytes::KeyBytes;
use crate::error::{Error, Result, StoreErrorKind};
use crate::hypertree::{Identity, Sealed};
use crate::ledger::{KeyId, Ledger, other_key, witness::Witness};
use crate::params::Params;

pub(super) const SECRET: &str = "secret";
pub(super) const LEDGER: &str = "ledger";

/// Several times the largest secret.
const MAX_SECRET_LEN: usize = 4096;

/// A key directory, for looking after it. [`Signer`](crate::Signer) makes one and signs with it.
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
    pub(super) disk: Arc<dyn Disk>,
    /// Absolute, so that a signer outlives a change of the working directory.
    pub(super) path: PathBuf,
}

/// The public facts of a key directory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyInfo {
    /// The parameter set.
    pub params: Params,
    /// The public key, in the RFC encoding of the set's scheme.
    pub public_key: KeyBytes,
    /// What binds a ledger to this key.
    pub key_id: KeyId,
    /// The indices in the ledger. Those that a running signer has reserved are not among them.
    pub unused: Vec<Range<u64>>,
    /// How many those are. A stateless key has none and counts nothing, so this is its capacity.
    pub remaining: u64,
    /// The lowest of them.
    pub next_index: Option<u64>,
    /// Whether the secret needs a passphrase.
    pub encrypted: bool,
    /// The file of the ledger's witness.
    pub witness: Option<PathBuf>,
    /// Whether it comes from a split, and will adopt a witness when it is first used.
    pub awaits_witness: bool,
    /// The kind and the text of the error with which the witness would refuse a signer.
    pub problem: Option<(StoreErrorKind, String)>,
}

impl KeyDir {
    /// Names the directory. Nothing is read yet.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        Self::on(Arc::new(Os), path.as_ref())
    }

    pub(crate) fn on(disk: Arc<dyn Disk>, path: &Path) -> Result<Self> {
        let path = std::path::absolute(path).map_err(failed("use it as a key directory", path))?;
        Ok(Self { disk, path })
    }

    /// Reads the directory. It writes nothing and takes no lock, so it works beside a running signer.
    pub fn info(&self) -> Result<KeyInfo> {
        let secret = self.secret()?;
        let (params, key_id) = (secret.params, key_id(&secret)?);
        let stateless = KeyInfo {
            params,
            public_key: params.public_key(&secret.public_seed, &secret.root),
            key_id,
            unused: Vec::new(),
            remaining: params.capacity(),
            next_index: None,
            encrypted: secret.is_encrypted(),
            witness: None,
            awaits_witness: false,
            problem: None,
        };
        if params.is_stateless() {
            return Ok(stateless);
        }
        let peek = || {
            let ledger =
                Slots::open(&*self.disk, &file_ledger::ROLE, self.path.join(LEDGER), Access::Peek);
            ledger.map(|it| {
                witness::adopted(&*self.disk, &it.state, None).unwrap_or_else(|| it.state.clone())
            })
        };
        // The witness before the ledger, so that a running signer's ledger is never the older one.
        let witness = witness::open(&*self.disk, &peek()?, Access::Peek);
        let state = peek()?;
        if state.key != key_id {
            return Err(other_key());
        }
        let check = |witness: Slots| witness::check(&witness.state, &state, &self.path);
        let problem = match witness.and_then(|it| it.map_or(Ok(()), check)) {
            Err(Error::Store(error)) => Some((error.kind(), error.to_string())),
            other => other.map(|()| None)?,
        };
        Ok(KeyInfo {
            unused: state.unused.as_slice().into(),
            remaining: state.unused.count(),
            next_index: state.unused.first(),
            witness: witness::path(&state),
            awaits_witness: state.witness == Binding::Pending,
            problem,
            ..stateless
        })
    }

    /// Moves the highest `count` unused indices to a new key directory under the same public key.
    ///
    /// `new` must be empty or not exist. It gets a ledger of its own, which adopts a witness when it
    /// is first used. A crash may lose the indices, and never leaves them in both places. To move a
    /// key to another machine, split off all that remain. The secret is copied as it is, encrypted or not.
    ///
    /// `witness` is for this directory, as [`Options::witness`](crate::Options::witness) is for a signer.
    pub fn split(
        &self,
        count: u64,
        new: impl AsRef<Path>,
        witness: Option<&Witness>,
    ) -> Result<()> {
        let mut ledger = self.ledger(witness)?;
        let (taken, rest) = self.divide(&ledger, count, true)?;
        let state = new_state(ledger.key_id(), taken, Binding::Pending)?;
        self.copy_to(new.as_ref(), &state, || ledger.shrink(rest, 0))
    }

    /// Makes a key directory with the secret and no indices, for a replica whose ledger is elsewhere.
    /// See [`Signer::open_replica`](crate::Signer::open_replica).
    pub fn create_replica(&self, new: impl AsRef<Path>) -> Result<()> {
        let state = new_state(self.stateful_id()?, Ranges::default(), Binding::None)?;
        self.copy_to(new.as_ref(), &state, || Ok(()))
    }

    /// Moves a directory that was restored or copied forward to where its witness is, and returns
    /// how many indices it gave up. It is safe at any time.
    ///
    /// `witness` is needed only for a copy from before the ledger adopted one, and only if that
    /// is not in the state directory.
    pub fn recover(&self, witness: Option<&Witness>) -> Result<u64> {
        let mut ledger = self.unconsulted_ledger()?;
        ledger.rejoin(witness)?;
        ledger.catch_up()
    }

    /// Encrypts the secret under the passphrase `new`, or stores it plainly if that is `None`.
    /// `old` is the present passphrase, if there is one. Copies of the directory keep theirs.
    #[cfg(feature = "encryption")]
    pub fn change_passphrase(&self, old: Option<&[u8]>, new: Option<&[u8]>) -> Result<()> {
        let (path, stateful) = (self.path.join(SECRET), !self.secret()?.params.is_stateless());
        // A lock keeps two changes apart: the ledger's, or else that of the file that is replaced.
        let _ledger = stateful.then(|| self.unconsulted_ledger()).transpose()?;
        let file = self.disk.open(&path, Mode::Read).map_err(failed("open it", &path))?;
        if !stateful && (file.lock(false).is_err() || !file.is_at(&path)) {
            return Err(error(StoreErrorKind::Locked, &path, "it is being changed; try again"));
        }
        let sealed = self.secret()?;
        let params = sealed.params;
        let bytes = sealed.open(params, old)?.encode(new)?;
        self.disk.replace(&path, &bytes).map_err(failed("replace it", &path))
    }

    /// See [`hazmat::assume_unused`](crate::hazmat::assume_unused).
    pub(crate) fn assume_unused(&self, trusted: Range<u64>) -> Result<()> {
        let (mut ledger, path) = (self.unconsulted_ledger()?, self.path.join(LEDGER));
        ledger.rejoin(None)?;
        let file = file_ledger::ROLE.file(&path, &ledger.without_witness(trusted)?)?;
        self.disk.replace(&path, &file).map_err(failed("replace it", &path))
    }

    /// `count` of the ledger's indices, the highest or the lowest, and the rest.
    pub(super) fn divide(
        &self,
        ledger: &FileLedger,
        count: u64,
        highest: bool,
    ) -> Result<(Ranges, Ranges)> {
        let (mut rest, left) = (ledger.unused().clone(), ledger.remaining());
        match count {
            _ if left == 0 => Err(Error::Exhausted),
            1.. if count <= left => Ok((rest.take(count, highest), rest)),
            _ => {
                let detail = format!("the key has {left} indices left; move from 1 to that many");
                Err(error(StoreErrorKind::IndexCount, &self.path, detail))
            }
        }
    }

    /// Makes a directory with this secret and the ledger `state`, once `release` has succeeded.
    fn copy_to(
        &self,
        new: &Path,
        state: &State,
        release: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let new = Self::on(self.disk.clone(), new)?;
        let mut vacancy = Vacancy::claim(&new)?;
        // First, so that a disk that is full or read-only is found before any index is at stake.
        vacancy.put_secret(&self.secret_bytes()?)?;
        vacancy.put_ledger(state, release)?;
        self.cache().share_top(&new.cache());
        Ok(())
    }

    fn secret_bytes(&self) -> Result<Zeroizing<Vec<u8>>> {
        let path = self.path.join(SECRET);
        let file = self.disk.open(&path, Mode::Read).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound if self.disk.exists(&self.path.join(LEDGER)) => {
                let detail =
                    "the secret is missing; restore it from any backup, but keep this ledger";
                error(StoreErrorKind::Damaged, &path, detail)
            }
            ErrorKind::NotFound | ErrorKind::NotADirectory => {
                let detail = "there is no key here; give the directory that the key was made in";
                error(StoreErrorKind::NotFound, &self.path, detail)
            }
            _ => failed("open it", &path)(cause),
        })?;
        file.read_limited(MAX_SECRET_LEN).map_err(failed("read it", &path))
    }

    pub(crate) fn secret(&self) -> Result<Sealed<Params>> {
        Sealed::decode(&self.secret_bytes()?).map_err(|cause| match cause {
            Error::Store(cause) => error(cause.kind(), &self.path.join(SECRET), cause),
            other => other,
        })
    }

    /// The ledger, locked, once its witness has agreed.
    pub(crate) fn ledger(&self, witness: Option<&Witness>) -> Result<FileLedger> {
        let mut ledger = self.unconsulted_ledger()?;
        ledger.consult(witness).map(|()| ledger)
    }

    fn stateful_id(&self) -> Result<KeyId> {
        let secret = self.secret()?;
        secret.params.stateful().and_then(|_| key_id(&secret))
    }

    fn unconsulted_ledger(&self) -> Result<FileLedger> {
        let key = self.stateful_id()?;
        let ledger = FileLedger::open(self.disk.clone(), &self.path.join(LEDGER))?;
        // Its maker may have been killed before it synced the name, which a commit relies on.
        self.disk.sync_dir(&self.path).map_err(failed("sync it", &self.path))?;
        if ledger.key_id() == key { Ok(ledger) } else { Err(other_key()) }
    }

    pub(crate) fn cache(&self) -> CacheDir {
        CacheDir { disk: self.disk.clone(), path: self.path.join("cache") }
    }
}

fn key_id(secret: &Sealed<Params>) -> Result<KeyId> {
    secret.id(secret.params)
}

impl fmt::Debug for KeyDir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("KeyDir").field(&self.path).finish()
    }
}
