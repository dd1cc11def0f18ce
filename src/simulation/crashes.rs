//! Every step of making, signing with, closing and splitting a key goes wrong in turn, and then the
//! power.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{format, string::String, string::ToString, vec::Vec};

use super::machine::{Loss, MISHAPS, Machine, Mishap, Sync};
use super::user::{KEY, take_all};
use crate::ledger::Ledger;
use crate::store::Witness;
use crate::{Error, Options, Result, Signer, StoreErrorKind};

const SAFE: &str = "/safe/release";
const SPLIT: u64 = 6;
const LARGEST_RESERVATION: u64 = 3;

/// What a user has seen.
#[derive(Clone, Default)]
pub struct Life {
    witnessed: bool,
    pub released: Vec<u64>,
    /// The directories that were reported as made.
    made: Vec<&'static str>,
    /// The ledger when it was new.
    backup: Option<(PathBuf, Vec<u8>)>,
}

impl Life {
    pub fn new(witnessed: bool) -> Self {
        Self { witnessed, ..Self::default() }
    }

    fn witness(&self) -> Witness {
        if self.witnessed { Witness::At("/state/witnesses".into()) } else { Witness::None }
    }

    pub fn open(&self, machine: &Machine, dir: &str, reserve: u64) -> Result<Signer> {
        let dir = machine.dir(dir);
        Signer::open_in(
            &dir,
            dir.ledger(Some(&self.witness()))?,
            Options::new().threads(1).reserve(reserve),
        )
    }

    pub fn sign(&mut self, machine: &Machine, dir: &str, reserve: u64, count: u64) {
        let Ok(mut signer) = self.open(machine, dir, reserve) else { return };
        let key = signer.verifying_key();
        for signature in (0..count).filter_map(|_| signer.sign(b"message").ok()) {
            key.verify(b"message", signature.as_ref()).unwrap();
            self.released.push(key.parse(signature.as_ref()).unwrap().index.unwrap());
        }
    }

    /// Goes through the life of a key. It carries on after any error, as a user might.
    pub fn live(&mut self, machine: &Machine) {
        let options = || Options::new().threads(1);
        let params = "LMS_SHA256_M24_H5_W2".parse().unwrap();
        if Signer::create_in(&machine.dir(KEY), params, options().witness(self.witness())).is_ok() {
            self.made.push(KEY);
            self.backup = machine.files().into_iter().find(|(path, _)| path.ends_with("ledger"));
        }
        self.sign(machine, KEY, 2, 3);
        self.sign(machine, KEY, LARGEST_RESERVATION, 1);
        machine.state().make_dirs("/safe".as_ref());
        if machine.dir(KEY).split(SPLIT, SAFE, None).is_ok() {
            self.made.push(SAFE);
        }
        self.sign(machine, SAFE, 1, 2);
        self.sign(machine, KEY, 1, 3);
    }

    /// Drains both directories. `strict` says that one which was made must open.
    pub fn audit(&self, machine: &Machine, strict: bool) -> core::result::Result<u64, String> {
        let mut indices = self.released.clone();
        for dir in [KEY, SAFE] {
            let drained = machine.dir(dir).ledger(Some(&self.witness())).and_then(take_all);
            match drained {
                Ok(unused) => indices.extend(unused),
                Err(Error::Store(error))
                    if !(strict && (self.made.contains(&dir) || error.kind() == StoreErrorKind::RolledBack))
                        // The message must give a cause, and then a remedy after a semicolon.
                        && error.to_string().contains("; ") => {}
                Err(error) => return Err(format!("{error}")),
            }
        }
        match BTreeSet::from_iter(&indices).len() {
            distinct if distinct == indices.len() => Ok(32 - distinct as u64),
            _ => Err(format!("an index twice: {indices:?}")),
        }
    }

    fn check(&self, machine: &Machine) -> core::result::Result<(), String> {
        let finished = machine.fork();
        if finished.dir(KEY).info().is_ok_and(|info| !info.unfinished_moves.is_empty()) {
            finished.dir(KEY).split(SPLIT, SAFE, None).map_err(|error| error.to_string())?;
        }
        let lost = self.audit(&finished, true)?;
        // The reservation that failed, and the one that a torn slot stands for.
        if self.made.contains(&KEY) && lost > 2 * LARGEST_RESERVATION {
            return Err(format!("{lost} indices lost"));
        }
        // A second accident: either slot of any file decays, and then an old ledger is restored.
        for (path, bytes) in machine.files().into_iter().filter(|(_, bytes)| bytes.len() == 8192) {
            for at in [20, 4096 + 20] {
                let decayed = machine.fork();
                let mut bytes = bytes.clone();
                bytes[at] ^= 1;
                decayed.state().put(&path, &bytes);
                self.audit(&decayed.fork(), false)
                    .map_err(|error| format!("{path:?}, {at}: {error}"))?;
                if let Some((ledger, backup)) = &self.backup {
                    decayed.state().put(ledger, backup);
                    let _ = decayed.dir(KEY).recover(None);
                    self.audit(&decayed, false).map_err(|error| format!("restored: {error}"))?;
                }
            }
        }
        Ok(())
    }
}

/// Every mishap at every step, with every loss of power after it. Returns the first violation.
fn campaign(
    witnessed: bool,
    removed: Option<Sync>,
    mishaps: &[Mishap],
) -> core::result::Result<(), String> {
    for (step, &mishap) in (0..=undisturbed(witnessed).state().steps)
        .flat_map(|step| mishaps.iter().map(move |it| (step, it)))
    {
        let machine = Machine::default();
        let mut life = Life::new(witnessed);
        machine.state().mishap = Some((step, mishap));
        machine.state().removed.clone_from(&removed);
        life.live(&machine);
        // The power fails at once, and also after a new process has signed.
        for _ in 0..if mishap == Mishap::Kill || mishap == Mishap::KillHalfWay { 2 } else { 1 } {
            for loss in Loss::all() {
                let checked = life.check(&machine.after(loss));
                checked.map_err(|error| format!("{mishap:?} at step {step}, {loss:?}: {error}"))?;
            }
            machine.state().killed = false;
            [KEY, SAFE].into_iter().for_each(|dir| life.sign(&machine, dir, 1, 1));
        }
    }
    Ok(())
}

pub fn undisturbed(witnessed: bool) -> Machine {
    let machine = Machine::default();
    let mut life = Life::new(witnessed);
    life.live(&machine);
    assert_eq!(life.released, [0, 1, 2, 3, 26, 27, 4, 5, 6]);
    machine
}

#[test]
fn no_mishap_releases_an_index_twice() {
    campaign(false, None, &MISHAPS).unwrap();
}

#[test]
fn no_mishap_releases_an_index_twice_with_a_witness() {
    campaign(true, None, &MISHAPS).unwrap();
}

#[test]
fn the_campaign_fails_without_any_one_of_the_syncs() {
    let [plain, witnessed] =
        [false, true].map(|witnessed| undisturbed(witnessed).state().syncs.clone());
    // Each directory syncs the secret, the seal, a new ledger, both slots, its name and its
    // parent's.
    // The root adds one. A witness adds as many as a directory, less one for the secret.
    assert_eq!((plain.len(), witnessed.len()), (2 * 7 + 1, 2 * 7 + 1 + 6));
    // A commit syncs a new key's ledger again before anyone is told of the key.
    let is_needed = |(path, _): &Sync| *path != PathBuf::from(KEY).join("ledger.winterleaf-new");
    for sync in witnessed.into_iter().filter(is_needed) {
        let result = campaign(!plain.contains(&sync), Some(sync.clone()), &[Mishap::Kill]);
        assert!(result.is_err(), "nothing went wrong without {sync:?}");
    }
}

#[test]
fn retries_after_a_failed_commit_do_not_make_the_key_pass_for_exhausted() {
    let machine = super::user::with_key(false);
    let mut ledger = machine.dir(KEY).ledger(None).unwrap();
    let next_step = machine.state().steps;
    machine.state().mishap = Some((next_step, Mishap::Fail));
    for _ in 0..3 {
        let refusal = ledger.reserve(core::num::NonZeroU64::MAX).unwrap_err();
        assert!(matches!(refusal, Error::Store(_)), "{refusal}");
    }
}
