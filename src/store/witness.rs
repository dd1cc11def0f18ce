//! The witness: a second record of a ledger's unused indices, kept away from the key.
//!
//! It is one file in the witness directory, named by the ledger's id. Every commit goes to both its
//! slots, so either alone knows all that was ever handed out.

use alloc::{format, string::String};
use std::path::{Path, PathBuf};

use super::disk::{Disk, Mode, error, failed};
use super::slots::{Access, Locked, Role, Slots};
use super::state::{Binding, State};
use crate::error::{ParamsError, Result, StoreErrorKind};
use crate::ledger::witness::Witness;
use crate::record::Format;

static ROLE: Role = Role {
    format: Format { magic: *b"WLWITNES", version: 1 },
    name: "key's witness",
    lost: StoreErrorKind::Witness,
    remedy: "if the key was copied here, move it with `winterleaf split --count all` on the machine \
             that has the witness; if the witness is lost for good, see `winterleaf recover --help`",
};

/// Makes sure that the directory which `witness` names can serve the key in `key`.
pub(super) fn bind(disk: &dyn Disk, witness: &Witness, key: &Path) -> Result<Binding> {
    let Some(dir) = directory(witness)? else { return Ok(Binding::None) };
    let unfit = |detail: &str| error(StoreErrorKind::Witness, &dir, detail);
    let name = dir.to_str().filter(|name| name.len() <= 2048);
    let name = name.ok_or_else(|| {
        unfit("a witness needs a path of at most 2,048 bytes of UTF-8; choose another")
    })?;
    if resolve(&dir).starts_with(resolve(key)) {
        return Err(unfit(
            "a witness inside the key's directory would be restored with it; choose another place",
        ));
    }
    disk.create_dirs(&dir).map_err(failed("keep a witness in it", &dir))?;
    drop(lock(disk, &dir)?);
    Ok(Binding::At(name.into()))
}

/// `witness`, so that it no longer depends on the environment or the working directory.
pub(super) fn fixed(witness: &Witness) -> Result<Witness> {
    Ok(directory(witness)?.map_or(Witness::None, Witness::At))
}

fn directory(witness: &Witness) -> Result<Option<PathBuf>> {
    Ok(match witness {
        Witness::None => None,
        Witness::StateDirectory => Some(state_directory()?.join("winterleaf")),
        Witness::At(dir) => {
            Some(std::path::absolute(dir).map_err(failed("keep a witness in it", dir))?)
        }
    })
}

/// `ledger`, which names no witness, bound to one that a copy of it has adopted: in the state
/// directory, or where it is `wanted`.
pub(super) fn adopted(disk: &dyn Disk, ledger: &State, wanted: Option<&Witness>) -> Option<State> {
    let places = [Some(&Witness::StateDirectory), wanted].into_iter().flatten();
    let places = places.filter(|_| !matches!(ledger.witness, Binding::At(_)));
    let bound = places.filter_map(|place| {
        let witness = Binding::At(directory(place).ok()??.to_str()?.into());
        Some(State { witness, ..ledger.clone() })
    });
    { bound }.find(|state| path(state).is_some_and(|path| disk.exists(&path)))
}

/// `path` without links or dots, as far as it exists.
fn resolve(path: &Path) -> PathBuf {
    let real = |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().find_map(real).unwrap_or_else(|| path.into())
}

/// The XDG Base Directory Specification ignores a relative path.
fn state_directory() -> Result<PathBuf> {
    let named =
        |name: &str| std::env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
    let home = || Some(std::env::home_dir().filter(|it| it.is_absolute())?.join(".local/state"));
    let rule = "there is no state directory for the witness; set XDG_STATE_HOME, or name a directory for it";
    let found = named("XDG_STATE_HOME").or_else(|| named("LOCALAPPDATA")).or_else(home);
    Ok(found.ok_or(ParamsError::Unsupported(rule))?)
}

/// Keeps two processes from creating one witness at once.
fn lock(disk: &dyn Disk, dir: &Path) -> Result<Locked> {
    let path = dir.join("lock");
    let file = disk
        .open(&path, Mode::Create)
        .or_else(|cause| disk.open(&path, Mode::Write).or(Err(cause)));
    Locked::new(file.map_err(failed("keep a witness in it", dir))?, &path, Access::Wait)
}

/// The file of the witness that `ledger` names.
pub(super) fn path(ledger: &State) -> Option<PathBuf> {
    let Binding::At(dir) = &ledger.witness else { return None };
    let id: String = ledger.id.iter().map(|byte| format!("{byte:02x}")).collect();
    Some(Path::new(dir).join(id))
}

/// Creates the witness that `ledger` names, unless a copy of the ledger has done so already.
pub(super) fn create(disk: &dyn Disk, ledger: &State) -> Result<()> {
    let Some(path) = path(ledger) else { return Ok(()) };
    let dir = path.parent().unwrap_or(&path);
    let _lock = lock(disk, dir)?;
    if !disk.exists(&path) {
        let state = State { stride: 0, witness: Binding::None, ..ledger.clone() };
        disk.replace(&path, &ROLE.file(&path, &state)?).map_err(failed("create it", &path))?;
    }
    disk.sync_ancestors(dir).map_err(failed("sync it", dir))
}

/// The witness of `ledger`, if it names one.
pub(super) fn open(disk: &dyn Disk, ledger: &State, access: Access) -> Result<Option<Slots>> {
    let Some(path) = path(ledger) else { return Ok(None) };
    let witness = Slots::open(disk, &ROLE, path, access)?;
    if (witness.state.id, witness.state.key) != (ledger.id, ledger.key) {
        return Err(ROLE.loss(&witness.path, "another ledger's"));
    }
    Ok(Some(witness))
}

/// Refuses a ledger, in the directory `key`, that offers indices which `witness` has seen go.
pub(super) fn check(witness: &State, ledger: &State, key: &Path) -> Result<()> {
    match ledger.unused.beyond(&witness.unused) {
        0 => Ok(()),
        gone => {
            let detail = format!(
                "this directory was restored or copied from an older state: its witness knows that \
                 {gone} of its indices are gone; to move it forward, run: winterleaf recover {}",
                quoted(key)
            );
            Err(error(StoreErrorKind::RolledBack, key, detail))
        }
    }
}

/// `path` as one word of a shell.
fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    let plain = text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if plain { text.into() } else { format!("'{}'", text.replace('\'', "'\\''")) }
}
