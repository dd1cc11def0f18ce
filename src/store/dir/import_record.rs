//! The record that another signer's key was imported, which keeps it from being imported twice.
//!
//! The source of an import is never changed, so it would give the same indices again. The record
//! is a file in the witness's directory, and on request in the user's state directory too. It is
//! durable before the new ledger exists, so a crash can leave a record without a key, but never a
//! key without its record.

use alloc::string::{String, ToString};
use alloc::{format, vec::Vec};
use core::ops::Range;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::disk::{DRAFT_SUFFIX, failed, if_present, resolve};
use super::{KeyDir, refusal, witness};
use crate::bytes::Reader;
use crate::error::Result;
use crate::record::{Field, Format};
use crate::store::Witness;

const FORMAT: Format = Format { magic: *b"WLIMPORT", version: 1 };

/// No more of a record is read than this, which is several times the longest path.
const MAX_LEN: usize = 128 << 10;

/// The record of an import that is under way.
pub(crate) struct ImportRecord<'a> {
    dir: &'a KeyDir,
    /// Where it is to be written, unless the key is to have no witness.
    witness_dir: Option<PathBuf>,
    /// How the names of this key's records start. Each shard of the key has its own record.
    prefix: String,
    indices: Range<u64>,
}

/// What the record of an earlier import says.
pub(super) struct EarlierImport {
    pub(super) indices: Range<u64>,
    /// The key directory that it made, for people to read.
    pub(super) destination: String,
}

impl<'a> ImportRecord<'a> {
    /// For the import into `dir` of `indices`. `public_seed` names the key, because unlike the
    /// key id, it is the same under either framing.
    pub(crate) fn new(
        dir: &'a KeyDir,
        witness: &Witness,
        public_seed: &[u8],
        indices: Range<u64>,
    ) -> Result<Self> {
        let witness_dir = witness::directory(&*dir.disk, witness)?;
        let name: String = public_seed.iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Self { dir, witness_dir, prefix: format!("import-{name}-"), indices })
    }

    /// Fails if the witness's directory or the state directory records any of these indices.
    pub(crate) fn refuse_if_imported(&self) -> Result<()> {
        let state_dir = witness::state_directory(&*self.dir.disk).ok();
        let mut places = [&self.witness_dir, &state_dir].into_iter().flatten();
        places.try_for_each(|place| self.refuse_if_recorded_in(place))
    }

    fn refuse_if_recorded_in(&self, place: &Path) -> Result<()> {
        for path in self.records_in(place)? {
            match self.read(&path)? {
                Some(earlier) if !overlap(&earlier.indices, &self.indices) => {}
                // A record that cannot be read may be of any indices.
                earlier => return Err(refusal::imported_before(&path, earlier)),
            }
        }
        Ok(())
    }

    /// Records the import durably, unless a rival has been quicker. If `is_for_user`, the state
    /// directory gets the record too, wherever the witness is.
    pub(crate) fn write(&self, is_for_user: bool) -> Result<()> {
        self.refuse_if_imported()?;
        if is_for_user {
            self.write_in_state_directory()?;
        }
        let Some(witness_dir) = &self.witness_dir else { return Ok(()) };
        let _lock = witness::lock_directory(&*self.dir.disk, witness_dir)?;
        self.write_in(witness_dir)
    }

    fn write_in_state_directory(&self) -> Result<()> {
        let disk = &*self.dir.disk;
        let Ok(state_dir) = witness::state_directory(disk) else { return Ok(()) };
        if self.witness_dir.as_deref().map(resolve) == Some(resolve(&state_dir)) {
            return Ok(());
        }
        let lock = witness::create_directory(disk, &state_dir)
            .and_then(|()| witness::lock_directory(disk, &state_dir));
        // A home that cannot be written is the very reason to put a witness elsewhere.
        let Ok(_lock) = lock else { return Ok(()) };
        self.write_in(&state_dir)
    }

    /// The caller holds the lock of `place`.
    fn write_in(&self, place: &Path) -> Result<()> {
        let disk = &*self.dir.disk;
        self.refuse_if_recorded_in(place)?;

        let record = FORMAT.encode(&[
            Field::Fixed(&self.indices.start.to_be_bytes()),
            Field::Fixed(&self.indices.end.to_be_bytes()),
            Field::Sized(self.dir.path.to_string_lossy().as_bytes()),
        ]);
        let path = place.join(format!("{}{}", self.prefix, self.indices.start));
        disk.replace(&path, &record).map_err(failed("write it", &path))?;
        disk.sync_ancestors(place).map_err(failed("sync it", place))
    }

    /// The paths of this key's records in `place`.
    fn records_in(&self, place: &Path) -> Result<Vec<PathBuf>> {
        let is_own = self.witness_dir.as_deref() == Some(place);
        let names = match if_present(self.dir.disk.list(place)) {
            // A service often runs with another user's home in its environment.
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied && !is_own => None,
            listed => listed.map_err(failed("look for earlier imports in it", place))?,
        };
        let names = names.iter().flatten().filter_map(|name| name.to_str());
        let records =
            names.filter(|name| name.starts_with(&self.prefix) && !name.ends_with(DRAFT_SUFFIX));
        Ok(records.map(|name| place.join(name)).collect())
    }

    /// The record at `path`, unless it is damaged or of a later version.
    fn read(&self, path: &Path) -> Result<Option<EarlierImport>> {
        let file = self.dir.disk.open(path).map_err(failed("open it", path))?;
        let bytes = file.read_limited(MAX_LEN).map_err(failed("read it", path))?;
        Ok(decode(&bytes))
    }
}

fn decode(bytes: &[u8]) -> Option<EarlierImport> {
    let mut body = FORMAT.open(&mut Reader(bytes)).ok()?;
    let start = body.uint(8)?;
    let end = body.uint(8)?;
    let destination = String::from_utf8_lossy(body.sized()?).to_string();
    Some(EarlierImport { indices: start..end, destination })
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}
