//! Filling a new key directory, so that it has a whole key or says that it has none.

use alloc::vec::Vec;
use std::io::ErrorKind;
use std::path::PathBuf;

use super::directory::{KeyDir, LEDGER, SECRET};
use super::disk::{Mode, error, failed};
use super::file_ledger::{self, FileLedger, new_state};
use super::state::{Binding, State};
use super::witness;
use crate::error::{Error, Result, StoreErrorKind};
use crate::ledger::{NewKey, witness::Witness};

/// An empty directory that is waiting for its key. If it gets none, what was made is removed.
pub(crate) struct Vacancy<'a> {
    dir: &'a KeyDir,
    witness: Binding,
    made: Vec<PathBuf>,
}

impl<'a> Vacancy<'a> {
    /// Makes sure that the directory exists, is empty and can be written to.
    pub(crate) fn claim(dir: &'a KeyDir) -> Result<Self> {
        let KeyDir { disk, path } = dir;
        let created = disk.create_dirs(path).map_err(failed("create it", path))?;
        let made = created.then(|| path.clone()).into_iter().collect();
        let vacancy = Self { dir, witness: Binding::None, made };
        if !disk.is_empty_dir(path) {
            return Err(vacancy.occupied());
        }
        let probe = path.join("probe");
        disk.create_dir(&probe)
            .and_then(|()| disk.remove(&probe))
            .map_err(failed("write to it", path))?;
        Ok(vacancy)
    }

    /// Makes sure of the same for the directory of `witness`.
    pub(crate) fn with_witness(mut self, witness: Option<&Witness>) -> Result<Self> {
        let witness = witness.unwrap_or(&Witness::None);
        self.witness = witness::bind(&*self.dir.disk, witness, &self.dir.path)?;
        Ok(self)
    }

    /// Stores a new key, and opens its ledger.
    pub(crate) fn fill(mut self, key: NewKey<'_>) -> Result<FileLedger> {
        let (dir, state) =
            (self.dir, new_state(key.key_id(), (0..key.capacity()).into(), self.witness.clone())?);
        self.put_secret(key.secret())?;
        self.put_ledger(&state, || witness::create(&*dir.disk, &state))?;
        FileLedger::open(dir.disk.clone(), &dir.path.join(LEDGER))
    }

    /// Stores a key that has no ledger.
    #[cfg(feature = "sphincs")]
    pub(super) fn fill_stateless(mut self, secret: &[u8]) -> Result<()> {
        self.put_secret(secret).map(|()| self.made.clear())
    }

    /// Creating it exclusively settles a race between two makers.
    pub(super) fn put_secret(&mut self, secret: &[u8]) -> Result<()> {
        let (KeyDir { disk, path: dir }, path) = (self.dir, self.dir.path.join(SECRET));
        let file = disk.open(&path, Mode::Create).map_err(|cause| match cause.kind() {
            ErrorKind::AlreadyExists => self.occupied(),
            _ => failed("create it", &path)(cause),
        })?;
        self.made.push(path.clone());
        file.write_durably(0, secret).map_err(failed("write it", &path))?;
        disk.sync_ancestors(dir).map_err(failed("sync it", dir))
    }

    /// Writes the ledger, which makes the directory a key, once `first` has succeeded.
    pub(super) fn put_ledger(
        mut self,
        state: &State,
        first: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (disk, path) = (&self.dir.disk, self.dir.path.join(LEDGER));
        let (file, room) = (file_ledger::ROLE.file(&path, state)?, path.with_extension("new"));
        // Zeros, as a copy of the ledger under any name would have its indices too soon.
        let zeros = disk
            .open(&room, Mode::Create)
            .and_then(|room| room.write_at(0, &alloc::vec![0; file.len()]));
        self.made.push(room);
        zeros.map_err(failed("write it", &path))?;
        first()?;
        let written = disk.replace(&path, &file).map_err(failed("write it", &path));
        // Once the ledger has its name, it holds the indices, whatever failed afterwards.
        if disk.exists(&path) {
            self.made.clear();
        }
        written
    }

    fn occupied(&self) -> Error {
        let detail = "something is there already, and a key is never overwritten; \
                      choose a new or empty directory";
        error(StoreErrorKind::AlreadyExists, &self.dir.path, detail)
    }
}

impl Drop for Vacancy<'_> {
    fn drop(&mut self) {
        self.made.iter().rev().for_each(|path| drop(self.dir.disk.remove(path)));
    }
}
