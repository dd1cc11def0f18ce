//! Filling a new key directory, so that it has a whole key or says that it has none.

use alloc::{format, string::String, vec::Vec};
use core::ops::Range;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::disk::{DRAFT_SUFFIX, Owner, TemporaryLock, error, failed};
use super::ledger::FileLedger;
use super::seal::{Seal, Standing};
use super::state::{Binding, FIRST_SEQUENCE, LedgerState, Origin};
use super::state_file::Location;
use super::{KeyDir, SECRET, owner, refusal, target, witness};
use crate::error::{Error, Result, StoreErrorKind};
use crate::ledger::NewKey;
use crate::store::ranges::Ranges;
use crate::store::{Witness, secret};

/// The file that keeps two makers of one directory apart.
const LOCK: &str = "creating.lock";

/// An empty directory that is waiting for its key. If it gets none, what was made is removed.
pub(crate) struct NewDirectory<'a> {
    dir: &'a KeyDir,
    witness: Binding,
    /// What is to follow the secret of a new key.
    target_record: Option<Vec<u8>>,
    /// What the ledger is to say of its seal.
    pub(super) seal: Seal,
    /// `None` until the directory is known to be empty and ours.
    lock: Option<TemporaryLock<'a>>,
    /// The files to remove on failure, in the order of their making.
    made: Vec<PathBuf>,
    /// Whether to remove the directory too.
    made_directory: bool,
    is_kept: bool,
}

impl<'a> NewDirectory<'a> {
    /// Claims `dir` for a new stateful key, and makes sure that `witness` can serve it. Key
    /// generation may take hours, so all that can be refused is refused here.
    pub(crate) fn for_key(dir: &'a KeyDir, witness: Option<&Witness>) -> Result<Self> {
        let KeyDir { disk, path } = dir;
        let witness_dir = witness::directory(&**disk, witness.unwrap_or(&Witness::None))?;
        let mut new = Self::for_its_maker(dir, witness_dir.as_deref())?;
        if let Some(witness_dir) = &witness_dir {
            new.witness = witness::prepare_directory(&**disk, witness_dir, path)?;
            owner::refuse_roots_witness(&**disk, witness_dir, path)?;
        }
        // Rule 9 rests on birth times, so the key's file system or its witness's must have them.
        let is_dated = new.put_seal()? == Standing::Original;
        if !is_dated && witness != Some(&Witness::None) {
            witness::expect_birth_times(&**disk, witness_dir.as_deref(), path)?;
        }
        Ok(new)
    }

    /// Has the new key remember [`Options::target`](crate::Options::target).
    pub(crate) fn with_target(mut self, name: Option<String>) -> Result<Self> {
        self.target_record = name.as_deref().map(target::encode).transpose()?;
        Ok(self)
    }

    /// Claims `dir` for whoever runs this, or for the user whom root acts for.
    pub(crate) fn for_its_maker(dir: &'a KeyDir, witness_dir: Option<&Path>) -> Result<Self> {
        let owner = owner::for_new_key(&*dir.disk, &dir.path, witness_dir);
        Self::claim(dir, owner.map_err(failed("create it", &dir.path))?)
    }

    /// Claims `dir` for the secret of `source`, whose owner it gets.
    pub(super) fn for_secret_of(dir: &'a KeyDir, source: &KeyDir) -> Result<Self> {
        let status = source.disk.status(&source.path).map_err(failed("find it", &source.path))?;
        let new = Self::claim(dir, status.owner)?;
        let lock = dir.path.join(LOCK);
        let future_owner = dir.disk.status(&lock).map_err(failed("find it", &lock))?.owner;
        if !new.made_directory && future_owner.user != status.owner.user {
            let detail = format!(
                "the secret belongs to user {}, and in this directory it would be user {}'s; \
                 remove the directory, or name a new one",
                status.owner.user, future_owner.user
            );
            return Err(error(StoreErrorKind::AlreadyExists, &dir.path, detail));
        }
        Ok(new)
    }

    /// Makes sure that the directory exists, is empty and can be written to.
    fn claim(dir: &'a KeyDir, owner: Owner) -> Result<Self> {
        let KeyDir { disk, path } = dir;
        let made_directory = disk.create_dirs(path, owner).map_err(failed("create it", path))?;
        let mut new = Self {
            dir,
            witness: Binding::None,
            target_record: None,
            seal: Seal::None,
            lock: None,
            made: Vec::new(),
            made_directory,
            is_kept: false,
        };
        // The first look leaves a directory that is in use untouched, and the second settles a race.
        new.expect_empty()?;
        let lock = match TemporaryLock::take(&**disk, path.join(LOCK)) {
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => return Err(new.occupied()),
            taken => taken.map_err(failed("write to it", path))?,
        };
        new.expect_empty()?;
        new.lock = Some(lock);
        Ok(new)
    }

    fn expect_empty(&self) -> Result<()> {
        let KeyDir { disk, path } = self.dir;
        let names = match disk.list(path) {
            Err(cause) if cause.kind() == ErrorKind::NotADirectory => return Err(self.occupied()),
            listed => listed.map_err(failed("read it", path))?,
        };
        let is_empty = names.iter().all(|name| self.dir.is_left_by_a_killed_maker(name));
        if is_empty { Ok(()) } else { Err(self.occupied()) }
    }

    /// Stores a new key, and opens its ledger.
    pub(crate) fn fill(self, key: NewKey<'_>) -> Result<FileLedger> {
        let all_indices = 0..key.capacity();
        self.fill_with(key, all_indices, || Ok(()))
    }

    /// Stores a key that has only the indices `unused`, and opens its ledger. `before_ledger` runs
    /// once the secret is stored, and there is no ledger unless it succeeds.
    pub(crate) fn fill_with(
        mut self,
        key: NewKey<'_>,
        unused: Range<u64>,
        before_ledger: impl FnOnce() -> Result<()>,
    ) -> Result<FileLedger> {
        let dir = self.dir;
        let mut state = LedgerState::new(key.key_id(), unused.into(), self.witness.clone())?;
        self.put_secret(&secret::with_target(key.secret(), self.target_record.as_deref())?)?;
        state.seal = self.seal;
        before_ledger()?;
        if let Binding::At(witness_dir) = &self.witness {
            let location = Location::of_witness(&dir.disk, witness_dir.as_ref(), state.id);
            witness::create(location, &state)?;
            let synced = dir.disk.sync_ancestors(witness_dir.as_ref());
            synced.map_err(failed("sync it", witness_dir.as_ref()))?;
        }
        self.put_ledger(&state)?;
        self.keep();
        let mut ledger = dir.ledger(None)?;
        if state.witness == Binding::None {
            // The seal's identity includes the ledger's inode number from its first commit on. A
            // ledger with a witness has had that commit already, when it was opened.
            ledger.file.commit_as_original()?;
        }
        Ok(ledger)
    }

    pub(crate) fn put_secret(&mut self, secret: &[u8]) -> Result<()> {
        let KeyDir { disk, path: dir } = self.dir;
        let path = dir.join(SECRET);
        let file = match disk.create(&path) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => return Err(self.occupied()),
            created => created,
        };
        // Even a creation that reports a failure may have left the file.
        self.made.push(path.clone());
        let file = file.map_err(failed("write it", &path))?;
        file.write_durably(0, secret).map_err(failed("write it", &path))?;
        drop(file);
        disk.sync_ancestors(dir).map_err(failed("sync it", dir))
    }

    pub(super) fn put_seal(&mut self) -> Result<Standing> {
        let created = self.dir.ledger_location().seals.create(&*self.dir.disk, FIRST_SEQUENCE);
        let seal = created.map_err(failed("write to it", &self.dir.path))?;
        self.seal = seal.recorded;
        Ok(seal.search.standing)
    }

    pub(super) fn put_ledger(&mut self, state: &LedgerState) -> Result<()> {
        let location = self.dir.ledger_location();
        self.made.push(location.path.clone());
        location.write_new(state)
    }

    /// Ends the claim, and leaves all that was made.
    pub(crate) fn keep(mut self) {
        self.is_kept = true;
    }

    /// Removes the files in the reverse order of their making. It stops at a failure, as that
    /// leaves a state which the making itself went through.
    fn remove_what_was_made(&self) -> io::Result<()> {
        let disk = &*self.dir.disk;
        for file in self.made.iter().rev() {
            disk.remove_if_present(file)?;
        }
        self.dir.ledger_location().seals.remove_all(disk)
    }

    /// The error for a directory that is not empty, or that another maker has claimed.
    fn occupied(&self) -> Error {
        if self.dir.is_being_made()
            && self.dir.disk.exists(&self.dir.path.join(SECRET)).unwrap_or(false)
        {
            return refusal::creation_interrupted(StoreErrorKind::AlreadyExists, &self.dir.path);
        }
        let detail = "something is there already, and a key is never overwritten; \
                      choose a new or empty directory";
        error(StoreErrorKind::AlreadyExists, &self.dir.path, detail)
    }
}

impl Drop for NewDirectory<'_> {
    fn drop(&mut self) {
        if self.is_kept {
            return;
        }
        let KeyDir { disk, path } = self.dir;
        if let Some(_lock) = self.lock.take() {
            let _ = self.remove_what_was_made();
        }
        if self.made_directory {
            let _ = disk.remove(path);
        }
    }
}

impl KeyDir {
    /// Whether a maker has claimed the directory and has written no ledger. The answer only
    /// chooses the message of an error, so it need not be exact.
    pub(super) fn is_being_made(&self) -> bool {
        let has = |name: &str| self.disk.exists(&self.path.join(name)).ok();
        has(LOCK) == Some(true) && has(Location::LEDGER) == Some(false)
    }

    /// Clears what an attempt at a split made before it recorded its transfer. Anything else in
    /// the directory shows that it is more than that, and nothing is removed.
    pub(super) fn clear_unfinished(&self) -> Result<()> {
        let names = self.disk.list(&self.path).map_err(failed("read it", &self.path))?;
        let is_ours = |name: &OsString| {
            name == SECRET || name == Location::LEDGER || self.is_left_by_a_killed_maker(name)
        };
        if !names.iter().all(is_ours) {
            return Ok(());
        }
        // The ledger goes last, as it is what shows that this directory may be cleared.
        let failed_to_clear = || failed("clear it", &self.path);
        self.disk.remove_if_present(&self.path.join(SECRET)).map_err(failed_to_clear())?;
        self.disk.sync_dir(&self.path).map_err(failed_to_clear())?;
        self.disk.remove(&self.ledger_location().path).map_err(failed_to_clear())
    }

    /// Whether a maker leaves `name` when it is killed before it has written a secret or a ledger.
    fn is_left_by_a_killed_maker(&self, name: &OsString) -> bool {
        name.to_str().is_some_and(|name| {
            name == LOCK
                || name.strip_suffix(DRAFT_SUFFIX) == Some(Location::LEDGER)
                || self.ledger_location().seals.is_seal_or_temporary(name)
        })
    }

    /// Makes a key directory with the secret and no indices, for a replica whose ledger is elsewhere.
    /// It may be copied. See [`Signer::open_replica`](crate::Signer::open_replica).
    pub fn create_replica(&self, new: impl AsRef<Path>) -> Result<()> {
        let mut state = LedgerState::new(self.stateful_id()?, Ranges::default(), Binding::None)?;
        state.origin = Origin::Replica;
        let replica = Self::on(self.disk.clone(), new.as_ref())?;
        let mut new = NewDirectory::for_secret_of(&replica, self)?;
        new.put_secret(&self.secret_bytes()?)?;
        new.put_ledger(&state)?;
        new.keep();
        self.cache().share_top(&replica.cache());
        Ok(())
    }
}
