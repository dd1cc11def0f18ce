//! Random lives of a key. As long as nobody vouches falsely, no index is used twice and no original
//! is unusable.

use core::{num::NonZeroU64, ops::Range};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{format, string::String, vec::Vec};

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::machine::{Loss, MISHAPS, Machine};
use super::user::{at, copy, delete, drain, relocate};
use crate::ledger::{Ledger, Permits};
use crate::{Options, Result, Signer};

/// Where key directories may be. `/keys/attic` is out of sight from `/keys`.
const PLACES: [&str; 7] =
    ["/keys/a", "/keys/b", "/keys/c", "/keys/attic/d", "/disk/e", "/disk/f", "/backup/g"];
const STATE_HOMES: [&str; 2] = ["/home/one", "/home/two"];
const WITNESS_PLACES: [&str; 3] = ["/home/one/winterleaf", "/home/two/winterleaf", "/safe/w"];
const WITNESS_BACKUP: &str = "/backup/witnesses";
const NEW_WITNESS: &str = "/safe/new";

const CAPACITY: u64 = 1024;

type LedgerId = Vec<u8>;

/// What is true of a directory, whatever the product believes.
#[derive(Clone, Copy, Default)]
struct Truth {
    /// It was made here, or has been recovered or activated, and no copy has tried to since.
    is_original: bool,
    /// It has been renamed to where the witness's record does not lead.
    is_out_of_sight: bool,
    /// A copy may have been recovered meanwhile. Giving this one a new witness would break the
    /// condition that `recover` states for that.
    may_be_superseded: bool,
}

struct World {
    machine: Machine,
    rng: TestRng,
    truths: BTreeMap<&'static str, Truth>,
    released: BTreeSet<u64>,
    /// The indices that were reserved while a witness was backed up.
    reserved_in_a_backup: BTreeSet<u64>,
    /// For each ledger, the indices that every copy of it has always offered.
    never_gone: BTreeMap<LedgerId, BTreeSet<u64>>,
    /// The ledger in each place, when `never_gone` was last brought up to date.
    observed: BTreeMap<&'static str, Vec<(PathBuf, Vec<u8>)>>,
    story: Vec<String>,
    /// How often each action has succeeded.
    successes: BTreeMap<&'static str, u32>,
}

impl World {
    fn new(seed: u64) -> Self {
        let seed_bytes = [seed.to_be_bytes(); 4].concat();
        let machine = Machine::default();
        machine.state().state_home = STATE_HOMES[0].into();
        machine.by_hand(|disk| PLACES.iter().for_each(|it| disk.make_dirs(parent(it))));
        let witness = [None, Some(WITNESS_PLACES[0]), Some(WITNESS_PLACES[2])][seed as usize % 3];
        let options = witness.map(at).into_iter().fold(Options::new().threads(1), Options::witness);
        let params = "HSS_SHA256_M24_H5_W1+H5_W1".parse().unwrap();
        Signer::create_in(&machine.dir(PLACES[0]), params, options).unwrap();
        Self {
            machine,
            rng: TestRng::from_seed(RngAlgorithm::ChaCha, &seed_bytes),
            truths: [(PLACES[0], Truth { is_original: true, ..Truth::default() })].into(),
            released: BTreeSet::new(),
            reserved_in_a_backup: BTreeSet::new(),
            never_gone: BTreeMap::new(),
            observed: BTreeMap::new(),
            story: [format!("seed {seed}")].into(),
            successes: BTreeMap::new(),
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.random_range(0..choices.len())]
    }

    fn has(&self, path: &str) -> bool {
        self.machine.state().has(path.as_ref())
    }

    fn id(&self, dir: &str) -> Option<LedgerId> {
        let (_, ledger) = self.machine.state().files(&Path::new(dir).join("ledger")).pop()?;
        Some(ledger.get(16..32)?.into())
    }

    /// The other directories with a copy of the ledger in `dir`.
    fn twins(&self, dir: &str) -> Vec<&'static str> {
        let id = self.id(dir);
        PLACES.into_iter().filter(|it| *it != dir && id.is_some() && self.id(it) == id).collect()
    }

    fn truth(&mut self, dir: &'static str) -> &mut Truth {
        self.truths.entry(dir).or_default()
    }

    /// Whether recovering `dir` with `witness` is refused over indices that it was given back.
    ///
    /// A restored witness of an earlier generation is believed against those, so even an original
    /// then needs somebody to vouch for it.
    fn is_disputed(&self, dir: &str, witness: Option<&str>) -> bool {
        let before = offered(&self.machine, dir);
        let was_reserved =
            |range: &Range<u64>| self.reserved_in_a_backup.range(range.clone()).next().is_some();
        if !before.iter().any(was_reserved) {
            return false;
        }
        let machine = self.machine.fork();
        let is_refused = machine.dir(dir).recover(witness.map(at).as_ref()).is_err();
        let given_up = gone(&before, &offered(&machine, dir));
        let were_given_back =
            given_up.is_subset(&self.reserved_in_a_backup) && given_up.is_disjoint(&self.released);
        is_refused && !given_up.is_empty() && were_given_back
    }

    fn step(&mut self) {
        let present = Vec::from_iter(PLACES.into_iter().filter(|it| self.has(it)));
        let dir = self.pick(&present);
        let other = self.pick(&PLACES);
        let witness = self.pick(&WITNESS_PLACES);
        match self.rng.random_range(0..32) {
            0..9 => self.sign(dir),
            9..12 => self.split(dir, other),
            12..16 => self.recover(dir, None),
            16..19 => self.recover(dir, Some(witness)),
            19..21 => self.activate(dir),
            21..25 if dir != other => self.copy_over(dir, other),
            25..27 if !self.has(other) => self.rename(dir, other),
            27 if present.len() > 4 => {
                self.story.push(format!("delete {dir}"));
                delete(&self.machine, dir);
                self.truths.remove(dir);
            }
            28..30 => self.disturb_witnesses(witness),
            30 => {
                let home = self.pick(&STATE_HOMES);
                self.story.push(format!("the state directory is in {home}"));
                self.machine.state().state_home = home.into();
            }
            _ => {
                let loss = self.pick(&Vec::from_iter(Loss::all()));
                self.story.push(format!("{loss:?}"));
                self.machine = self.machine.after(loss);
            }
        }
        self.observe();
    }

    /// Runs one command, which meets an accident one time in four.
    fn run(
        &mut self,
        action: &'static str,
        detail: String,
        work: impl FnOnce(&Machine) -> Result<()>,
    ) -> bool {
        let mishap = (self.rng.random_range(0..40), self.pick(&MISHAPS));
        let look = self.rng.random_range(0..60);
        let mut state = self.machine.state();
        state.steps = 0;
        state.looks = 0;
        match self.rng.random_range(0..8) {
            0 => state.mishap = Some(mishap),
            1 => state.failing_look = Some(look),
            _ => {}
        }
        let accident = format!("{:?} {:?}", state.mishap, state.failing_look);
        drop(state);
        let result = work(&self.machine);
        self.machine.mend();
        self.story.push(format!(
            "{action} {detail} [{accident}]: {:?}",
            result.as_ref().map_err(|it| format!("{it}"))
        ));
        *self.successes.entry(action).or_default() += u32::from(result.is_ok());
        result.is_ok()
    }

    fn sign(&mut self, dir: &'static str) {
        let count = self.rng.random_range(1..4);
        let reserve = NonZeroU64::new(self.rng.random_range(1..6));
        // One bit for each signature says whether it is abandoned, and so given back.
        let abandoned: u8 = self.rng.random::<u8>() & self.rng.random::<u8>();
        let closes_cleanly = self.rng.random_range(0..4) > 0;
        let vacant = Some(self.pick(&PLACES)).filter(|it| !self.has(it));
        let witnesses_to_back_up = self.rng.random_bool(0.2).then(|| self.pick(&WITNESS_PLACES));
        // A directory that was moved to another file system takes over when it is opened.
        let is_admitted = self.machine.dir(dir).info().is_ok_and(|info| info.problem.is_none());
        if is_admitted && !self.truth(dir).is_original {
            self.may_take_over(dir);
        }
        let mut indices = Vec::new();
        let offered_at_first = offered(&self.machine, dir);
        let mut reserved_in_the_backup = BTreeSet::new();
        let detail = format!("{dir}, with copies to {vacant:?} and of {witnesses_to_back_up:?}");
        self.run("sign", detail, |machine| {
            let ledger = machine.dir(dir).ledger(None)?;
            let key = ledger.key_id();
            let mut permits = Permits::new(ledger, key, CAPACITY, reserve)?;
            let mut unspent = Vec::new();
            for bit in 0..count {
                let permit = permits.take()?;
                if abandoned >> bit & 1 == 1 {
                    unspent.push(permit);
                } else {
                    indices.push(permit.index());
                }
            }
            if let Some(vacant) = vacant {
                copy(machine, dir, vacant);
            }
            if let Some(witnesses) = witnesses_to_back_up {
                copy(machine, witnesses, WITNESS_BACKUP);
                reserved_in_the_backup = gone(&offered_at_first, &offered(machine, dir));
            }
            if closes_cleanly { permits.give_back(unspent.into_iter()) } else { Ok(()) }
        });
        self.reserved_in_a_backup.extend(reserved_in_the_backup);
        for &index in &indices {
            assert!(self.released.insert(index), "{index} twice:\n{}", self.story.join("\n"));
        }
        if !indices.is_empty() {
            *self.truth(dir) = Truth { is_original: true, ..Truth::default() };
        }
    }

    fn split(&mut self, dir: &'static str, target: &'static str) {
        let count = self.rng.random_range(1..200);
        let is_new = !self.has(target);
        if !self.truth(dir).is_original {
            self.may_take_over(dir);
        }
        let detail = format!("{count} from {dir} to {target}");
        if self.run("split", detail, |machine| machine.dir(dir).split(count, target, None))
            && is_new
        {
            self.truth(target).is_original = true;
        }
    }

    fn recover(&mut self, dir: &'static str, named: Option<&'static str>) {
        if named.is_some() {
            if self.truth(dir).may_be_superseded {
                return;
            }
            self.lose_witnesses_that_cannot_be_found(dir, named);
        }
        let recover =
            |machine: &Machine| machine.dir(dir).recover(named.map(at).as_ref()).map(drop);
        if !self.truth(dir).is_original && recover(&self.machine.fork()).is_ok() {
            self.may_take_over(dir);
        }
        if self.truth(dir).is_original && self.is_disputed(dir, named) {
            self.check_activation_after_a_dispute(dir, named);
            self.truth(dir).is_original = false;
        }
        let action =
            if self.truth(dir).is_original { "recover an original" } else { "recover a copy" };
        if self.run(action, format!("{dir} {named:?}"), recover) {
            self.truth(dir).is_original = true;
        }
    }

    /// Activates `dir` if it is the newest, once it is the only one that could sign.
    fn activate(&mut self, dir: &'static str) {
        let Ok(info) = self.machine.dir(dir).info() else { return };
        let Some(never_gone) = self.id(dir).and_then(|id| self.never_gone.get(&id)) else { return };
        let is_newest = info.unused.into_iter().flatten().all(|index| never_gone.contains(&index));
        if !is_newest || !info.unfinished_moves.is_empty() {
            return;
        }
        for twin in self.twins(dir) {
            // What is left of it is a backup like any other.
            relocate(&self.machine, twin, "/tape/twin");
            relocate(&self.machine, "/tape/twin", twin);
            self.truths.remove(twin);
        }
        self.lose_witnesses_that_cannot_be_found(dir, None);
        // A backup of the witness may know that a twin once took over, and would object.
        delete(&self.machine, WITNESS_BACKUP);
        if self.run("activate", dir.into(), |machine| machine.dir(dir).activate(None)) {
            *self.truth(dir) = Truth { is_original: true, ..Truth::default() };
        }
    }

    fn may_take_over(&mut self, dir: &str) {
        for twin in self.twins(dir) {
            let truth = self.truth(twin);
            truth.is_original = false;
            truth.may_be_superseded |= truth.is_out_of_sight;
        }
    }

    /// A user who replaces a witness is told to destroy the old one if it turns up.
    fn lose_witnesses_that_cannot_be_found(&mut self, dir: &str, named: Option<&str>) {
        let Some(id) = self.id(dir) else { return };
        let own = self.machine.dir(dir).info().ok().and_then(|info| info.witness);
        let state_home = self.machine.state().state_home.clone();
        for place in WITNESS_PLACES {
            let file = Path::new(place).join(hex::encode(&id));
            if named != Some(place) && own.as_ref() != Some(&file) && !file.starts_with(&state_home)
            {
                self.machine.by_hand(|disk| disk.delete(&file));
            }
        }
    }

    /// A backup, or a restore of one: in place, or after what was there is deleted.
    fn copy_over(&mut self, from: &'static str, to: &'static str) {
        let in_place = self.id(from) == self.id(to) && self.rng.random();
        self.story.push(format!("copy {from} to {to}, in place: {in_place}"));
        if in_place {
            self.truth(to).is_original = false;
        } else {
            delete(&self.machine, to);
            self.truths.remove(to);
        }
        copy(&self.machine, from, to);
    }

    fn rename(&mut self, from: &'static str, to: &'static str) {
        self.story.push(format!("mv {from} {to}"));
        relocate(&self.machine, from, to);
        let mut truth = self.truths.remove(from).unwrap_or_default();
        truth.is_original &= Path::new(from).iter().nth(1) == Path::new(to).iter().nth(1);
        truth.is_out_of_sight |= parent(from) != parent(to);
        self.truths.insert(to, truth);
    }

    fn disturb_witnesses(&mut self, place: &'static str) {
        let other = self.pick(&WITNESS_PLACES);
        let what =
            self.pick(&["back up", "back up", "restore", "restore in place", "lose", "move"]);
        self.story.push(format!("{what} the witnesses in {place} ({other})"));
        match what {
            "back up" => copy(&self.machine, place, WITNESS_BACKUP),
            "restore in place" => copy(&self.machine, WITNESS_BACKUP, place),
            "restore" => {
                delete(&self.machine, place);
                copy(&self.machine, WITNESS_BACKUP, place);
            }
            "move" if self.has(place) && !self.has(other) => relocate(&self.machine, place, other),
            _ => delete(&self.machine, place),
        }
    }

    fn observe(&mut self) {
        for dir in PLACES {
            let ledger = self.machine.state().files(&Path::new(dir).join("ledger"));
            if self.observed.insert(dir, ledger.clone()) == Some(ledger) {
                continue;
            }
            let (Some(id), Ok(info)) = (self.id(dir), self.machine.dir(dir).info()) else {
                continue;
            };
            if info.problem.is_some_and(|(kind, _)| kind == crate::StoreErrorKind::Unfinished) {
                continue;
            }
            let never_gone = self.never_gone.entry(id);
            let never_gone =
                never_gone.or_insert_with(|| info.unused.iter().cloned().flatten().collect());
            never_gone.retain(|index| info.unused.iter().any(|range| range.contains(index)));
        }
    }

    /// An original whose recovery is refused in a dispute signs again once it is activated.
    fn check_activation_after_a_dispute(&self, dir: &str, witness: Option<&str>) {
        let machine = self.machine.fork();
        let witness = witness.map(at);
        machine.dir(dir).recover(witness.as_ref()).unwrap_err();
        let activated = machine.dir(dir).activate(witness.as_ref());
        let drained = activated.and_then(|()| drain(&machine, dir));
        let story = self.story.join("\n");
        let indices = drained.unwrap_or_else(|error| panic!("{dir}: {error}:\n{story}"));
        assert!(!indices.iter().any(|index| self.released.contains(index)), "{dir}:\n{story}");
    }

    /// Every original signs with indices of its own, at worst after it is given a witness or, in a
    /// dispute, after it is activated.
    fn check_originals(&self) {
        let machine = self.machine.fork();
        let mut used = self.released.clone();
        for (dir, _) in self.truths.iter().filter(|(_, truth)| truth.is_original) {
            let drain = || drain(&machine, dir);
            let new_witness = at(NEW_WITNESS);
            let give_witness = || match machine.dir(dir).recover(Some(&new_witness)) {
                Err(_) if self.is_disputed(dir, Some(NEW_WITNESS)) => {
                    machine.dir(dir).activate(Some(&new_witness))
                }
                recovered => recovered.map(drop),
            };
            let drained = drain().or_else(|_| give_witness().and_then(|()| drain()));
            let story = || self.story.join("\n");
            let indices = drained.unwrap_or_else(|error| panic!("{dir}: {error}:\n{}", story()));
            for index in indices {
                assert!(used.insert(index), "{dir} has {index} again:\n{}", story());
            }
        }
    }
}

/// The unused indices in the ledger of `dir`. Looking at them meets no accident.
fn offered(machine: &Machine, dir: &str) -> Vec<Range<u64>> {
    let machine = machine.fork();
    machine.mend();
    machine.dir(dir).info().map(|info| info.unused).unwrap_or_default()
}

/// The indices that are in `before` and not in `after`.
fn gone(before: &[Range<u64>], after: &[Range<u64>]) -> BTreeSet<u64> {
    let indices = before.iter().cloned().flatten();
    indices.filter(|index| !after.iter().any(|range| range.contains(index))).collect()
}

fn parent(path: &str) -> &Path {
    Path::new(path).parent().unwrap()
}

fn live(seeds: Range<u64>) {
    let mut successes = BTreeMap::<&str, u32>::new();
    for seed in seeds {
        let mut world = World::new(seed);
        for _ in 0..12 {
            (0..10).for_each(|_| world.step());
            world.check_originals();
        }
        world
            .successes
            .iter()
            .for_each(|(action, count)| *successes.entry(action).or_default() += count);
    }
    // A model in which everything is refused would prove nothing.
    assert!(successes.len() == 5 && successes.values().all(|&count| count > 50), "{successes:?}");
}

#[test]
fn random_lives_use_no_index_twice_and_strand_no_original() {
    live(0..120);
}

#[test]
#[ignore = "takes minutes"]
fn many_more_random_lives() {
    live(120..10_000);
}
