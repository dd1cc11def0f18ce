//! The witness: a second record of a ledger's unused indices, kept away from the key.
//!
//! It is one file in the witness directory, named by the ledger's id, with a seal of its own. Every
//! commit goes to both its slots, so either alone knows all that was ever handed out.

use alloc::{boxed::Box, string::String};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::disk::{Disk, File, IfTaken, error, failed, io_cause, resolve};
use super::refusal;
use super::seal::{Seal, SealPlace, Standing};
use super::state::{Binding, LedgerState, MAX_PATH_LEN, NO_STRIDE, Origin};
use super::state_file::{Access, Location, Loss, StateFile};
use crate::error::{Error, Result, Rule, StoreErrorKind};
use crate::store::Witness;

/// The file that keeps two processes from creating one witness at once.
pub(super) const LOCK: &str = "lock";

/// The directory for witnesses, among the states of other programs.
pub(super) const DIRECTORY_NAME: &str = "winterleaf";

/// The directory that `witness` names, free of the environment and the working directory.
pub(super) fn directory(disk: &dyn Disk, witness: &Witness) -> Result<Option<PathBuf>> {
    Ok(match witness {
        Witness::None => None,
        Witness::StateDirectory => Some(state_directory(disk)?),
        Witness::At(dir) => {
            Some(std::path::absolute(dir).map_err(failed("keep a witness in it", dir))?)
        }
    })
}

pub(super) fn state_directory(disk: &dyn Disk) -> Result<PathBuf> {
    Ok(disk.state_home().ok_or(Rule::StateDirectory)?.join(DIRECTORY_NAME))
}

/// Makes sure that `dir` can hold a witness for the key in `key`, and creates it if need be.
pub(super) fn prepare_directory(disk: &dyn Disk, dir: &Path, key: &Path) -> Result<Binding> {
    let binding = binding(dir)?;
    if resolve(dir).starts_with(resolve(key)) {
        let detail =
            "a witness inside the key's directory would be restored with it; choose another place";
        return Err(error(StoreErrorKind::Witness, dir, detail));
    }
    create_directory(disk, dir)?;
    drop(lock_directory(disk, dir)?);
    Ok(binding)
}

/// Refuses the key in `key`, whose own file system has no birth times, unless that of its witness
/// in `dir` has them.
pub(super) fn expect_birth_times(disk: &dyn Disk, dir: Option<&Path>, key: &Path) -> Result<()> {
    if let Some(dir) = dir {
        prepare_directory(disk, dir, key)?;
        let _lock = lock_directory(disk, dir)?;
        if SealPlace::has_birth_times(disk, dir).map_err(failed("keep a witness in it", dir))? {
            return Ok(());
        }
    }
    Err(refusal::no_birth_times(key))
}

/// How a ledger names the witness in `dir`.
pub(super) fn binding(dir: &Path) -> Result<Binding> {
    let detail = "a witness needs a path of at most 2,048 bytes of UTF-8; choose another";
    let name = storable(dir).ok_or_else(|| error(StoreErrorKind::Witness, dir, detail))?;
    Ok(Binding::At(name))
}

/// `path` as a record holds it, if it is UTF-8 and short enough.
pub(super) fn storable(path: &Path) -> Option<String> {
    path.to_str().filter(|name| name.len() <= MAX_PATH_LEN).map(String::from)
}

pub(super) fn create_directory(disk: &dyn Disk, dir: &Path) -> Result<()> {
    // Under sudo with the user's own home, the state directory must stay the user's.
    let created = disk.nearest_status(dir).and_then(|above| disk.create_dirs(dir, above.owner));
    created.map(drop).map_err(failed("keep a witness in it", dir))
}

pub(super) fn lock_directory(disk: &dyn Disk, dir: &Path) -> Result<Box<dyn File>> {
    disk.create_and_lock(&dir.join(LOCK), IfTaken::Wait)
        .map_err(failed("keep a witness in it", dir))
}

/// Where the witness of `ledger` would be in `dir`.
pub(super) fn location(ledger: &StateFile, dir: &Path) -> Location {
    Location::of_witness(&ledger.location.disk, dir, ledger.state.id)
}

/// Opens the witness of `ledger` in `dir`.
pub(super) fn open(
    ledger: &StateFile,
    dir: &Path,
    access: Access,
) -> Result<Result<StateFile, Loss>> {
    let is_own = |witness: &StateFile| {
        witness.state.id == ledger.state.id && witness.state.key == ledger.state.key
    };
    let is_forbidden = |error: &Error| {
        io_cause(error).is_some_and(|cause| cause.kind() == ErrorKind::PermissionDenied)
    };
    let opened = match location(ledger, dir).open(access) {
        // A witness that this user can read is not lost to them, even if they cannot write to it.
        Err(error) if is_forbidden(&error) => match location(ledger, dir).open(Access::Peek) {
            Err(error) if is_forbidden(&error) => Err(Loss::Forbidden),
            _ => return Err(error),
        },
        opened => opened?,
    };
    Ok(opened.and_then(|witness| if is_own(&witness) { Ok(witness) } else { Err(Loss::Damaged) }))
}

/// Creates a witness for `ledger`, unless a copy of the ledger has done so already.
///
/// It gets its seal only once the ledger names it. So a witness that a crash leaves behind, and
/// that then falls behind the ledger, is never taken at its word.
pub(super) fn create(location: Location, ledger: &LedgerState) -> Result<()> {
    let disk = location.disk.clone();
    let _lock = lock_directory(&*disk, &location.seals.dir)?;
    if disk.exists(&location.path).map_err(failed("look for it", &location.path))? {
        return Ok(());
    }
    let removed = location.seals.remove_all(&*disk);
    removed.map_err(failed("keep a witness in it", &location.seals.dir))?;
    location.write_new(&LedgerState {
        stride: NO_STRIDE,
        witness: Binding::None,
        seal: Seal::None,
        origin: Origin::Own,
        ..ledger.clone()
    })
}

/// The directory of the witness that `ledger` must consult.
///
/// That is the one it names. If it names none, a copy of it may have adopted one since, so the
/// state directory and `named` are searched.
pub(super) fn to_consult(ledger: &StateFile, named: Option<&Path>) -> Result<Option<PathBuf>> {
    if let Binding::At(dir) = &ledger.state.witness {
        return Ok(Some(dir.into()));
    }
    if let Some(dir) = in_state_directory(ledger)? {
        return Ok(Some(dir));
    }
    let Some(dir) = named else { return Ok(None) };
    let path = location(ledger, dir).path;
    let exists = ledger.disk().exists(&path).map_err(failed("look for it", &path))?;
    Ok(exists.then(|| dir.into()))
}

/// The state directory, if there is one and it has a witness of `ledger`.
pub(super) fn in_state_directory(ledger: &StateFile) -> Result<Option<PathBuf>> {
    let Ok(dir) = state_directory(ledger.disk()) else { return Ok(None) };
    let path = location(ledger, &dir).path;
    match ledger.disk().exists(&path) {
        // A service often runs with another user's home in its environment.
        Err(cause) if cause.kind() == ErrorKind::PermissionDenied => Ok(None),
        exists => Ok(exists.map_err(failed("look for it", &path))?.then_some(dir)),
    }
}

/// How many indices `ledger` offers that `witness` has seen go.
pub(super) fn indices_gone(witness: &StateFile, ledger: &StateFile) -> u64 {
    // A witness from a backup may lack indices only because they were reserved at the time. The
    // ledger has given some back since, and the witness as it was then had nothing against it.
    // Across generations that is not known: the witness may be that of a copy which used them.
    let predates_a_return = witness.standing() != Standing::Original
        && witness.state.generation == ledger.state.generation
        && witness.state.returns < ledger.state.returns;
    if predates_a_return {
        return 0;
    }
    ledger.state.unused.beyond(&witness.state.unused)
}

/// Whether `witness` has seen a later state than that of `ledger`. Even a copy of a witness is
/// believed in this, as believing it can only lose indices.
pub(super) fn is_ahead_of(witness: &StateFile, ledger: &StateFile) -> bool {
    indices_gone(witness, ledger) > 0 || witness.state.generation > ledger.state.generation
}

/// Whether `witness` can be trusted to know of every index that any copy of `ledger` has used.
pub(super) fn is_authority(witness: &StateFile, ledger: &StateFile) -> bool {
    match witness.standing() {
        Standing::Original => witness.state.generation >= ledger.highest_generation(),
        Standing::Version1 => ledger.standing() == Standing::Version1,
        _ => false,
    }
}
