//! What the tests on the simulated machine do as a user would, and the accidents that they meet.

use core::{fmt::Debug, num::NonZeroU64};
use std::collections::BTreeSet;
use std::path::Path;
use std::{format, string::String, vec::Vec};

use super::machine::{Loss, MISHAPS, Machine};
use crate::ledger::Ledger;
use crate::store::Action;
use crate::store::Witness;
use crate::{Error, Options, Result, Signer, StoreErrorKind};

pub const KEY: &str = "/keys/release";
pub const BACKUP: &str = "/backup/release";
pub const COPY: &str = "/keys/copy";
pub const WITNESSES: &str = "/state/witnesses";

/// The indices of a key of [`create`].
pub const CAPACITY: u64 = 32;

pub fn at(dir: &str) -> Witness {
    Witness::At(dir.into())
}

pub fn create(machine: &Machine, dir: &str, witness: Option<Witness>) -> Result<()> {
    let options = witness.into_iter().fold(Options::new().threads(1), Options::witness);
    Signer::create_in(&machine.dir(dir), "LMS_SHA256_M24_H5_W2".parse()?, options).map(drop)
}

/// A machine with a key in [`KEY`], whose witness is in [`WITNESSES`] if it has one.
pub fn with_key(witnessed: bool) -> Machine {
    let machine = Machine::default();
    create(&machine, KEY, witnessed.then(|| at(WITNESSES))).unwrap();
    machine.after(Loss::NOTHING)
}

pub fn recover(machine: &Machine, dir: &str, witness: Option<&str>) -> Result<u64> {
    machine.dir(dir).recover(witness.map(at).as_ref())
}

pub fn activate(machine: &Machine, dir: &str) -> Result<()> {
    machine.dir(dir).activate(None)
}

/// A key that has used index 0 since it was copied to [`BACKUP`].
pub fn with_old_backup(witnessed: bool) -> Machine {
    let machine = with_key(witnessed);
    copy(&machine, KEY, BACKUP);
    assert_eq!(take(&machine, KEY).unwrap(), 0);
    machine
}

/// Opens `dir`, and takes the index that a signature would have.
pub fn take(machine: &Machine, dir: impl AsRef<Path>) -> Result<u64> {
    Ok(machine.dir(dir).ledger(None)?.reserve(NonZeroU64::MIN)?.start)
}

/// Opens `dir`, and takes every index that it has.
pub fn drain(machine: &Machine, dir: &str) -> Result<Vec<u64>> {
    machine.dir(dir).ledger(None).and_then(take_all)
}

/// Takes every index of `ledger`. One reservation gives only one range of them.
pub fn take_all(mut ledger: impl Ledger) -> Result<Vec<u64>> {
    let mut indices = Vec::new();
    while ledger.remaining() > 0 {
        indices.extend(ledger.reserve(NonZeroU64::MAX)?);
    }
    Ok(indices)
}

pub fn is_seal(path: &Path) -> bool {
    path.to_str().unwrap().contains("seal-")
}

pub fn are_distinct(indices: &[u64]) -> bool {
    BTreeSet::from_iter(indices).len() == indices.len()
}

#[track_caller]
pub fn assert_refused(result: Result<impl Debug>, kind: StoreErrorKind, words: &str) {
    match result {
        Err(Error::Store(error)) if error.kind() == kind && format!("{error}").contains(words) => {}
        other => panic!("expected {kind:?} with {words:?}, but got {other:?}"),
    }
}

/// Expects a refusal of `kind` that has `action` among its remedies.
#[track_caller]
pub fn assert_advised(result: Result<impl Debug>, kind: StoreErrorKind, action: Action) {
    let Err(Error::Store(error)) = &result else { panic!("expected {kind:?}, but got {result:?}") };
    assert_eq!(error.kind(), kind, "{error}");
    let remedies = &error.advice().expect("the error has no advice").remedies;
    let is_advised = remedies.iter().any(|remedy| remedy.action.as_ref() == Some(&action));
    assert!(is_advised, "expected {action:?}, but got {remedies:?}");
}

pub fn copy(machine: &Machine, from: &str, to: &str) {
    machine.by_hand(|disk| disk.copy(from.as_ref(), to.as_ref()));
}

pub fn relocate(machine: &Machine, from: &str, to: &str) {
    machine.by_hand(|disk| disk.relocate(from.as_ref(), to.as_ref()));
}

pub fn delete(machine: &Machine, path: &str) {
    machine.by_hand(|disk| disk.delete(path.as_ref()));
}

/// A machine on which some work met an accident.
pub struct Aftermath<R> {
    /// The machine after the accident, with a disk that works again.
    pub machine: Machine,
    /// What the work returned.
    pub result: R,
    /// Whether the process lived to see that.
    pub was_reported: bool,
    /// Whether a write may have been torn, which costs one reservation.
    pub may_be_torn: bool,
    pub story: String,
}

/// Runs `work` on forks of `before`: with each mishap at each of its steps, and with each of its
/// looks failing. `check` sees each result as it is, and after each kind of loss of power.
pub fn after_every_accident<R: Clone>(
    before: &Machine,
    work: impl Fn(&Machine) -> R,
    mut check: impl FnMut(Aftermath<R>),
) {
    let before = before.after(Loss::NOTHING);
    let undisturbed = before.fork();
    work(&undisturbed);
    let steps = undisturbed.state().steps;
    let looks = undisturbed.state().looks;
    assert!(steps > 0 && looks > 0);

    let mishaps = (0..=steps).flat_map(|step| MISHAPS.map(|mishap| (Some((step, mishap)), None)));
    for (mishap, failing_look) in mishaps.chain((0..looks).map(|look| (None, Some(look)))) {
        let machine = before.fork();
        machine.state().mishap = mishap;
        machine.state().failing_look = failing_look;
        let result = work(&machine);
        let was_reported = !machine.state().killed;
        machine.mend();
        for loss in Loss::all().map(Some).chain([None]) {
            let story = format!("{mishap:?}, failing look {failing_look:?}, {loss:?}");
            check(Aftermath {
                machine: loss.map_or_else(|| machine.fork(), |loss| machine.after(loss)),
                result: result.clone(),
                was_reported,
                may_be_torn: story.contains("HalfWay") || story.contains("Torn"),
                story,
            });
        }
    }
}
