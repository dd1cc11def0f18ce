//! What a user is told when a directory may not sign: what happened, and the safe ways on.

use alloc::{format, string::String, vec, vec::Vec};
use std::path::Path;

use super::disk::error;
use super::import_record::EarlierImport;
use super::seal::Standing;
use super::state::{Binding, Transfer};
use super::state_file::{Loss, StateFile};
use super::witness;
use crate::error::{Error, StoreErrorKind};
use crate::store::advice::{self, Action, Remedy};

/// For the key directory `dir`, whose ledger should be the file at `path`.
pub(super) fn ledger_lost(dir: &Path, path: &Path, how: Loss) -> Error {
    let cause = format!("the ledger is {}", adjective(how));
    let remedies = vec![
        Remedy::new(
            "If the key has a witness, restore the ledger from a backup and, once it is back",
            Action::Recover { dir: dir.into(), witness: None },
        ),
        Remedy::by_hand("If not, an older copy would offer used indices again, so make a new key."),
    ];
    advise(StoreErrorKind::Damaged, path, &cause, remedies)
}

/// For a copy that its witness can move forward.
pub(super) fn recoverable(ledger: &StateFile, witness: &StateFile) -> Error {
    let cause = what_the_witness_knows(ledger, witness);
    let remedy = Remedy::new(
        "To move it forward, so that it signs and no other copy does",
        recover_from(ledger, witness),
    );
    advise(StoreErrorKind::RolledBack, ledger.dir(), &cause, vec![remedy])
}

pub(super) fn creation_interrupted(kind: StoreErrorKind, dir: &Path) -> Error {
    let detail = "the making of a key here has not finished; if nothing is still at work on it, \
                  delete the directory and make the key again";
    error(kind, dir, detail)
}

/// For a copy that no witness can move forward. `witness` is one that was found and cannot.
pub(super) fn unvouched_copy(ledger: &StateFile, witness: Option<&StateFile>) -> Error {
    let mut cause = String::new();
    let mut remedies = Vec::new();
    if ledger.standing() == Standing::Overwritten {
        cause += "an older state was restored over this directory, so it would use indices again";
    } else {
        cause += "this directory is a copy, or was restored or moved here, so it could use indices again";
        remedies.push(Remedy::by_hand("If the original is still there, sign with that."));
    }
    if let Some(witness) = witness {
        let witness_dir = witness.dir().display();
        cause += &format!(", and its witness in {witness_dir} may be out of date too");
    } else if ledger.state.witness != Binding::None {
        remedies.push(name_the_moved_witness(ledger));
    }
    remedies.push(last_resort(ledger));
    advise(StoreErrorKind::RolledBack, ledger.dir(), &cause, remedies)
}

pub(super) fn no_witness_in(ledger: &StateFile, named: &Path) -> Error {
    let cause = format!(
        "there is no witness of this key in {}, and this directory cannot show that it is the original",
        named.display()
    );
    let remedies = vec![
        Remedy::by_hand("If the witness is in another directory, name that one."),
        last_resort(ledger),
    ];
    advise(StoreErrorKind::RolledBack, ledger.dir(), &cause, remedies)
}

pub(super) fn behind_a_doubtful_witness(ledger: &StateFile, witness: &StateFile) -> Error {
    if ledger.standing() == Standing::Overwritten {
        return unvouched_copy(ledger, Some(witness));
    }
    cannot_be_newest(ledger, witness)
}

pub(super) fn cannot_be_newest(ledger: &StateFile, witness: &StateFile) -> Error {
    let cause = what_the_witness_knows(ledger, witness);
    let remedies = vec![
        Remedy::by_hand("If the newer copy is still there, sign with that."),
        Remedy::new("To catch up with this witness", recover_from(ledger, witness)),
    ];
    advise(StoreErrorKind::RolledBack, ledger.dir(), &cause, remedies)
}

pub(super) fn caught_up_in_part(ledger: &StateFile, witness: &StateFile, gone: u64) -> Error {
    let cause = format!(
        "gave up {gone} of its indices, but the witness in {} may be out of date itself, so more \
         may be gone",
        witness.dir().display()
    );
    let remedies = vec![name_the_moved_witness(ledger), last_resort(ledger)];
    advise(StoreErrorKind::RolledBack, ledger.dir(), &cause, remedies)
}

pub(super) fn newer_directory(ledger: &StateFile, newer: &StateFile) -> Error {
    let cause =
        format!("this witness is out of date, as {} has had another since", newer.dir().display());
    let remedies = vec![
        Remedy::by_hand("Sign in that directory."),
        name_a_witness("To recover from its witness, if that is in DIR", ledger.dir()),
    ];
    advise(StoreErrorKind::RolledBack, ledger.dir(), &cause, remedies)
}

pub(super) fn holder_is_forbidden(ledger: &StateFile, holder: &Path) -> Error {
    let cause = format!(
        "the key last signed in {}, which is closed to this user, so it may be signing there still",
        holder.display()
    );
    let remedies =
        vec![Remedy::by_hand("Run this as a user who can look there."), last_resort(ledger)];
    advise(StoreErrorKind::RolledBack, ledger.dir(), &cause, remedies)
}

pub(super) fn witness_lost(ledger: &StateFile, witness_dir: &Path, how: Loss) -> Error {
    let cause = format!("the key's witness is {} in {}", adjective(how), witness_dir.display());
    let usable_dir = if how == Loss::Forbidden { None } else { Some(witness_dir) };
    let remedies = vec![
        Remedy::by_hand("If it can be made available again, as by mounting its disk, do that."),
        name_the_moved_witness(ledger),
        replace_the_witness(ledger, usable_dir),
    ];
    advise(StoreErrorKind::Witness, ledger.dir(), &cause, remedies)
}

pub(super) fn witness_is_a_copy(ledger: &StateFile, witness: &StateFile) -> Error {
    let cause = format!(
        "the key's witness in {} was restored, copied or replaced, so it may have forgotten something",
        witness.dir().display()
    );
    let remedy = replace_the_witness(ledger, Some(witness.dir()));
    advise(StoreErrorKind::Witness, ledger.dir(), &cause, vec![remedy])
}

/// For a caller who asks for another witness, or for none, when the key in `dir` has one in `own`.
pub(super) fn keeps_its_witness(dir: &Path, own: &Path) -> Error {
    let cause = format!("this key has its witness in {}, and keeps it", own.display());
    let remedies = vec![
        Remedy::by_hand("Leave the option out."),
        name_a_witness("To move the witness to DIR", dir),
    ];
    advise(StoreErrorKind::Witness, dir, &cause, remedies)
}

pub(super) fn has_no_witness(dir: &Path) -> Error {
    let cause = "this key has no witness, and signs without one";
    let remedy =
        name_a_witness("To give it one in DIR, or if a copy of it has adopted one there", dir);
    advise(StoreErrorKind::Witness, dir, cause, vec![remedy])
}

pub(super) fn witness_is_not_lost(dir: &Path) -> Error {
    let detail = "the witness is not lost, and knows better; recover from it instead";
    error(StoreErrorKind::Witness, dir, detail)
}

pub(super) fn no_birth_times(dir: &Path) -> Error {
    let cause = "this file system does not record when files are created, so a restored copy of \
                 the key could go unnoticed";
    let remedies = vec![
        Remedy::by_hand("Put the key or a witness on a local disk."),
        Remedy::new("To accept that risk, and do without a witness", Action::UseNoWitness),
    ];
    advise(StoreErrorKind::Witness, dir, cause, remedies)
}

pub(super) fn awaits_split(dir: &Path) -> Error {
    let detail = "the split that makes this directory was interrupted; run the same split again \
                  to finish it";
    error(StoreErrorKind::Unfinished, dir, detail)
}

pub(super) fn overwritten_by_awaiting(dir: &Path) -> Error {
    let detail = "a backup from before this directory had its indices was restored over it; \
                  restore a later one, or sign with another split";
    error(StoreErrorKind::RolledBack, dir, detail)
}

pub(super) fn replica(dir: &Path) -> Error {
    let detail = "this is a replica, whose indices are in a database; it can only sign with that \
                  database's ledger, so do anything else in the key's own directory";
    error(StoreErrorKind::Replica, dir, detail)
}

pub(super) fn move_interrupted(cause: &Error, source: &Path, transfer: &Transfer) -> Error {
    let what_is_at_stake = format!(
        "the move is unfinished, and the indices {} may already have left {}; none is lost if you \
         keep {} and run the same split or import again",
        transfer.indices,
        source.display(),
        transfer.destination
    );
    advice::extend_cause(StoreErrorKind::Unfinished, cause, &what_is_at_stake)
}

pub(super) fn target_missing(source: &Path, transfer: &Transfer) -> Error {
    let cause = format!(
        "{count} indices ({indices}) were on their way to {destination}, and what awaited them is no longer there",
        count = transfer.indices.count(),
        indices = transfer.indices,
        destination = transfer.destination,
    );
    let remedies = vec![
        Remedy::by_hand("If it is only elsewhere, repeat the move with its present place."),
        Remedy::by_hand(
            "If it was deleted, restored or retired, those indices are lost. Repeating the move \
             as it was now takes other ones.",
        ),
    ];
    advise(StoreErrorKind::Unfinished, source, &cause, remedies)
}

/// For an import whose key has the record at `path`. That says `earlier`, if it can be read.
pub(super) fn imported_before(path: &Path, earlier: Option<EarlierImport>) -> Error {
    let what_it_says = match earlier {
        Some(EarlierImport { indices, destination }) => {
            format!("its indices {indices:?} went to {destination}")
        }
        None => "this record of that cannot be read".into(),
    };
    let cause = format!(
        "this key was imported before, and {what_it_says}, so a second import could use them again"
    );
    let remedies = vec![
        Remedy::by_hand("Sign with that directory. To sign elsewhere, split it."),
        Remedy::by_hand(
            "If that import failed, or its directory has never signed or been split, delete the \
             directory and this record, and import again.",
        ),
        Remedy::by_hand("If the directory has been lost since, restore a backup and recover it."),
    ];
    advise(StoreErrorKind::AlreadyExists, path, &cause, remedies)
}

/// An error about `path` that lists its remedies.
fn advise(kind: StoreErrorKind, path: &Path, cause: &str, remedies: Vec<Remedy>) -> Error {
    advice::advise(kind, format!("{}: {cause}", path.display()), remedies)
}

fn what_the_witness_knows(ledger: &StateFile, witness: &StateFile) -> String {
    let is_superseded = witness.state.generation > ledger.state.generation;
    match witness::indices_gone(witness, ledger) {
        0 if is_superseded => "the witness has passed to another copy of this directory".into(),
        0 => "this directory is a copy, or was restored".into(),
        gone => format!(
            "this directory was restored, or another copy of it has gone ahead: its witness knows \
             that {gone} of its indices are gone"
        ),
    }
}

fn recover_from(ledger: &StateFile, witness: &StateFile) -> Action {
    let witness_to_name = match &ledger.state.witness {
        Binding::At(own) if Path::new(own) == witness.dir() => None,
        _ => Some(witness.dir().into()),
    };
    Action::Recover { dir: ledger.dir().into(), witness: witness_to_name }
}

/// How `ledger` gets a new witness, which goes in `witness_dir` if that is given. Only the
/// original directory may have one without a person's word.
fn replace_the_witness(ledger: &StateFile, witness_dir: Option<&Path>) -> Remedy {
    if ledger.standing() != Standing::Original {
        return last_resort(ledger);
    }
    Remedy::new(
        "If no other copy of this directory has signed or been recovered, it can have a new \
         witness. To give it one",
        Action::ReplaceWitness { dir: ledger.dir().into(), witness: witness_dir.map(Into::into) },
    )
}

fn name_the_moved_witness(ledger: &StateFile) -> Remedy {
    name_a_witness("If the key's witness has moved to DIR", ledger.dir())
}

fn name_a_witness(text: &str, dir: &Path) -> Remedy {
    Remedy::new(text, Action::NameWitness { dir: dir.into() })
}

/// What is left when no witness can help.
fn last_resort(ledger: &StateFile) -> Remedy {
    let dir = ledger.dir().into();
    if ledger.standing() == Standing::Overwritten {
        let text = "Sign with a split or make a new key. If you can vouch that no copy has used \
                    some of these indices";
        return Remedy::new(text, Action::AssumeUnused { dir });
    }
    let text = "If you can vouch that this is the newest copy, and that no other will ever sign";
    Remedy::new(text, Action::Activate { dir })
}

fn adjective(how: Loss) -> &'static str {
    match how {
        Loss::Missing => "missing",
        Loss::Damaged => "damaged",
        Loss::Forbidden => "closed to this user",
    }
}
