//! Letting a refused directory sign again: from what its witness knows, or because a person vouches
//! that it is the newest copy.

use alloc::vec::Vec;
use core::ops::Range;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::disk::{FileId, IfTaken, failed, if_present, resolve};
use super::holder::Vouched;
use super::ledger::FileLedger;
use super::seal::{SealPlace, Standing};
use super::state::{Binding, NO_STRIDE};
use super::state_file::{Access, Loss, StateFile, Write};
use super::{KeyDir, admission, refusal, witness};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::store::Witness;

impl KeyDir {
    /// Moves a directory that was restored or copied forward to where its witness is, and returns
    /// how many indices it gave up. From then on it is the one that signs, and the directory that
    /// did so before is refused. Without `witness`, this is safe at any time.
    ///
    /// `witness` says where the witness is, or is to be, from now on:
    ///
    /// - If the witness has been moved there, it is used.
    /// - If it is still in its old place, it is moved there.
    /// - If it is lost or was restored from a backup, the original directory gets a new one there.
    ///   **Do not do that if another copy of the directory has signed or been recovered**, and
    ///   destroy the lost witness if it turns up.
    ///
    /// # Errors
    ///
    /// A copy is refused if its witness is lost, or is itself a copy. It still gives up what such a
    /// witness has seen go, and then only [`activate`](Self::activate) can let it sign.
    ///
    /// The same can befall the original, if its witness is restored from a backup that was made
    /// while a signer was running, and before an earlier recovery or activation.
    pub fn recover(&self, witness: Option<&Witness>) -> Result<u64> {
        let mut recovery = Recovery::begin(self, witness)?;
        let before = recovery.ledger.remaining();
        recovery.recover()?;
        Ok(before.saturating_sub(recovery.ledger.remaining()))
    }

    /// Lets a copied or restored directory sign, because you vouch for two things:
    ///
    /// - **It is the newest.** Since it was copied, no other copy has signed or been split.
    /// - **It is the only one.** No other copy, the original included, will ever sign again.
    ///
    /// If either is false, an index is used twice and anyone can forge signatures. So this is for a
    /// person to decide, once, and never for start-up code. Jobs and containers that each get a
    /// copy of a key belong on a database: see [`Signer::open_replica`](crate::Signer::open_replica).
    ///
    /// `witness` says where its witness is to be. By default it keeps the one it has. If that is
    /// lost, it adopts a new one when it is next used, as a split does.
    ///
    /// ```
    /// use winterleaf::{Signer, store::KeyDir};
    ///
    /// # let scratch = tempfile::tempdir().unwrap();
    /// # let (old, new) = (scratch.path().join("old"), scratch.path().join("new"));
    /// Signer::create(&old, "LMS_SHA256_M32_H5_W4".parse()?)?;
    /// std::fs::create_dir(&new)?;
    /// for name in ["secret", "ledger"] {
    ///     std::fs::copy(old.join(name), new.join(name))?;
    /// }
    /// assert!(Signer::open(&new).is_err());
    ///
    /// std::fs::remove_dir_all(&old)?;
    /// KeyDir::new(&new)?.activate(None)?;
    /// Signer::open(&new)?.sign(b"firmware")?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`RolledBack`](crate::StoreErrorKind::RolledBack) if a witness, or the directory's own seal,
    /// shows that it is not the newest.
    pub fn activate(&self, witness: Option<&Witness>) -> Result<()> {
        Recovery::begin(self, witness)?.activate()
    }

    /// See [`hazmat::assume_unused`](crate::hazmat::assume_unused).
    pub(crate) fn assume_unused(&self, trusted: Range<u64>) -> Result<()> {
        Recovery::begin(self, None)?.assume_unused(trusted)
    }
}

/// A ledger, and every witness of it that can be found. All are locked.
struct Recovery<'a> {
    dir: &'a KeyDir,
    ledger: FileLedger,
    witnesses: Vec<StateFile>,
    /// The directories whose witness is damaged.
    damaged: Vec<PathBuf>,
    /// Where the caller wants the witness.
    named: Option<PathBuf>,
    /// Whether the caller has asked for no witness.
    opted_out: bool,
}

/// A directory with a witness in it, and the identity of that witness's file.
struct WitnessPlace {
    dir: PathBuf,
    file: FileId,
}

impl<'a> Recovery<'a> {
    fn begin(dir: &'a KeyDir, wanted: Option<&Witness>) -> Result<Self> {
        let ledger = FileLedger::new(dir.open_ledger(Access::Lock(IfTaken::Fail))?);
        admission::expect_own_indices(&ledger.file)?;
        let mut recovery = Self {
            dir,
            ledger,
            witnesses: Vec::new(),
            damaged: Vec::new(),
            named: witness::directory(&*dir.disk, wanted.unwrap_or(&Witness::None))?,
            opted_out: wanted == Some(&Witness::None),
        };
        for place in recovery.places_with_a_witness()? {
            match witness::open(&recovery.ledger.file, &place, Access::Lock(IfTaken::Wait))? {
                Ok(witness) => recovery.witnesses.push(witness),
                Err(Loss::Damaged) => recovery.damaged.push(place),
                Err(Loss::Missing | Loss::Forbidden) => {}
            }
        }
        recovery.ledger.file.find_seal_again()?;
        Ok(recovery)
    }

    /// Which of the named directory, the ledger's own and the state directory have a witness.
    fn places_with_a_witness(&self) -> Result<Vec<PathBuf>> {
        let ledger = &self.ledger.file;
        // Whoever has moved a state directory may name that, and not the directory inside it.
        let inside_named = self.named.as_ref().map(|dir| dir.join(witness::DIRECTORY_NAME));
        let in_state_directory = witness::in_state_directory(ledger)?;
        let places = [self.named.clone(), inside_named, self.own_place(), in_state_directory];
        let mut found = Vec::new();
        for place in places.into_iter().flatten() {
            let path = witness::location(ledger, &place).path;
            let is_named = self.named.as_ref() == Some(&place);
            let status = match if_present(self.dir.disk.status(&path)) {
                // For this user it is as good as lost.
                Err(cause) if cause.kind() == ErrorKind::PermissionDenied && !is_named => None,
                status => status.map_err(failed("look for it", &path))?,
            };
            if let Some(status) = status {
                found.push(WitnessPlace { dir: place, file: status.id });
            }
        }
        // Each file is locked once, and in an order that every process agrees on.
        found.sort_by_key(|place| place.file);
        found.dedup_by_key(|place| place.file);
        Ok(found.into_iter().map(|place| place.dir).collect())
    }

    /// The directory of the witness that the ledger names, if it names one.
    fn own_place(&self) -> Option<PathBuf> {
        match &self.ledger.state().witness {
            Binding::At(dir) => Some(dir.into()),
            Binding::None | Binding::Pending => None,
        }
    }

    /// The position of the witness that can move a copy forward, if there is one.
    fn authority(&self) -> Option<usize> {
        let newest = self.witnesses.iter().map(|it| it.state.generation).max()?;
        self.witnesses.iter().position(|witness| {
            witness.state.generation == newest && witness::is_authority(witness, &self.ledger.file)
        })
    }

    /// The position of the newest witness that knows better than the ledger, if any does.
    fn newest_witness_ahead(&self) -> Option<usize> {
        let objects = |&at: &usize| witness::is_ahead_of(&self.witnesses[at], &self.ledger.file);
        let objectors = (0..self.witnesses.len()).filter(objects);
        objectors.max_by_key(|&at| self.witnesses[at].state.generation)
    }

    fn recover(&mut self) -> Result<()> {
        if let Some(authority) = self.authority() {
            return self.follow(authority, Vouched::No);
        }
        if let Some(objector) = self.newest_witness_ahead() {
            return self.catch_up_without_signing(objector);
        }
        // Only a directory that can prove itself the original may do without its old witness.
        let is_original = self.ledger.file.standing() == Standing::Original;
        let never_had_one = self.own_place().is_none() && self.witnesses.is_empty();
        let may_sign_alone = never_had_one && admission::passes_for_original(&self.ledger.file);
        match self.named.clone() {
            Some(named) if is_original || may_sign_alone => self.settle_at(&named),
            Some(named) if self.witnesses.is_empty() => {
                Err(refusal::no_witness_in(&self.ledger.file, &named))
            }
            None if may_sign_alone => Err(refusal::has_no_witness(&self.dir.path)),
            _ => self.admit_as_it_is(),
        }
    }

    /// Leaves it to the signer's own checks, which either pass or name the way on.
    fn admit_as_it_is(&mut self) -> Result<()> {
        self.witnesses.clear();
        let wanted = self.named.clone().map(Witness::At);
        self.ledger.admit(wanted.as_ref())
    }

    /// Moves the ledger forward to the witness at `authority`, and makes it the one that signs.
    fn follow(&mut self, authority: usize, vouched: Vouched) -> Result<()> {
        let found_at = self.witnesses[authority].dir().to_path_buf();
        let place = match &self.named {
            Some(named) if named.join(witness::DIRECTORY_NAME) != found_at => named.clone(),
            _ => found_at.clone(),
        };
        if place != found_at && !self.has_birth_times()? {
            witness::expect_birth_times(&*self.dir.disk, Some(&place), &self.dir.path)?;
        }

        let is_behind = self.newest_witness_ahead().is_some();
        if is_behind {
            self.take_back_transfers(authority);
            self.catch_up(authority);
        }
        if self.witnesses[authority].standing() == Standing::Version1 {
            // In version 1 every copy is as good as the original, so there is none to take over from.
            return self.settle_at(&place);
        }
        if is_behind || !admission::passes_for_original(&self.ledger.file) {
            self.ledger.take_over(&mut self.witnesses[authority], vouched)?;
        }

        let stays = place == found_at && self.own_place() == Some(found_at);
        if !stays || self.witnesses.len() > 1 {
            return self.settle_at(&place);
        }
        // What an earlier attempt failed to sync may be readable and not yet durable.
        self.ledger.file.commit_as_original()
    }

    /// A transfer is delivered only after the ledger's witness has recorded it. So if that very
    /// witness still offers the indices, they never left, and catching up must not lose them.
    ///
    /// This puts the indices of every transfer back. Follow it with [`catch_up`](Self::catch_up),
    /// which takes out again those that the witness has seen go.
    fn take_back_transfers(&mut self, authority: usize) {
        let witness = &self.witnesses[authority];
        let took_over_from_this_ledger = self.own_place().as_deref() == Some(witness.dir())
            && witness.state.generation == self.ledger.state().generation + 1;
        if !took_over_from_this_ledger {
            return;
        }
        let state = &mut self.ledger.file.state;
        for transfer in &state.transfers {
            state.unused = state.unused.union(&transfer.indices);
        }
    }

    /// Gives up, in memory, every index that any witness has seen go. The witness at `newest` says
    /// which transfers are open: the ledger's own are finished by now, or were never confirmed.
    fn catch_up(&mut self, newest: usize) {
        let state = &mut self.ledger.file.state;
        state.transfers = self.witnesses[newest].state.transfers.clone();
        for witness in &self.witnesses {
            state.unused = state.unused.intersection(&witness.state.unused);
            state.generation = state.generation.max(witness.state.generation);
        }
        state.stride = NO_STRIDE;
    }

    /// A witness that is a copy may not know everything, but what it knows is true. Once the ledger
    /// has given that up, a person can vouch for the rest.
    fn catch_up_without_signing(&mut self, objector: usize) -> Result<()> {
        if self.ledger.file.standing() == Standing::Overwritten {
            return Err(refusal::unvouched_copy(&self.ledger.file, self.witnesses.first()));
        }
        let before = self.ledger.remaining();
        self.catch_up(objector);
        self.ledger.file.break_seal().map_err(failed("remove its seal", &self.dir.path))?;
        self.ledger.file.commit(Write::BothSlots)?;
        let gone = before - self.ledger.remaining();
        Err(refusal::caught_up_in_part(&self.ledger.file, &self.witnesses[objector], gone))
    }

    fn activate(&mut self) -> Result<()> {
        let authority = self.authority();
        // An activation that was interrupted has left the witness a generation ahead of the ledger.
        let is_repeated =
            authority.is_some_and(|at| self.ledger.was_taking_over(&self.witnesses[at]));
        if !is_repeated && let Some(objector) = self.newest_witness_ahead() {
            return Err(refusal::cannot_be_newest(&self.ledger.file, &self.witnesses[objector]));
        }
        if let Some(authority) = authority {
            return self.follow(authority, Vouched::Yes);
        }
        if self.ledger.file.standing() == Standing::Overwritten {
            return Err(refusal::unvouched_copy(&self.ledger.file, self.witnesses.first()));
        }
        let keeps_none = self.opted_out || self.ledger.state().witness == Binding::None;
        self.make_original_unverified(if keeps_none { Binding::None } else { Binding::Pending })
    }

    fn assume_unused(&mut self, trusted: Range<u64>) -> Result<()> {
        if self.authority().is_some() {
            return Err(refusal::witness_is_not_lost(&self.dir.path));
        }
        if let Some(objector) = self.newest_witness_ahead() {
            self.catch_up(objector);
        }
        let state = &mut self.ledger.file.state;
        state.unused = state.unused.intersection(&trusted.into());
        self.make_original_unverified(Binding::Pending)
    }

    /// Makes the directory the original, on a person's word. Its witness goes where it is wanted,
    /// or else where one was found. If neither says where, the ledger gets `otherwise`.
    fn make_original_unverified(&mut self, otherwise: Binding) -> Result<()> {
        let found = self.witnesses.first().map(|witness| witness.dir().to_path_buf());
        let damaged = self.damaged.first().cloned();
        let mut place = self.named.clone().or(found).or(damaged);
        let KeyDir { disk, path } = self.dir;
        if !self.opted_out && !self.has_birth_times()? {
            if place.is_none() && otherwise == Binding::Pending {
                // Until it had its witness, nothing would tell this directory from its copies.
                place = Some(witness::state_directory(&**disk)?);
            }
            witness::expect_birth_times(&**disk, place.as_deref(), path)?;
        }
        match place {
            Some(place) => self.settle_at(&place),
            None => self.ledger.bind_without_witness(otherwise),
        }
    }

    fn has_birth_times(&self) -> Result<bool> {
        let KeyDir { disk, path } = self.dir;
        SealPlace::has_birth_times(&**disk, path).map_err(failed("write to it", path))
    }

    /// Makes the directory the original, with its witness in `place` and nowhere else.
    fn settle_at(&mut self, place: &Path) -> Result<()> {
        let is_there = |dir: &Path| resolve(dir) == resolve(place);
        let mut witness = match self.witnesses.iter().position(|witness| is_there(witness.dir())) {
            Some(position) => self.witnesses.remove(position),
            None => self.new_witness(place)?,
        };
        // These will fall behind, so they must never again be taken at their word.
        for former in &mut self.witnesses {
            if !former.has_seal() && former.standing() == Standing::Version1 {
                former.commit_as_original()?;
            }
            former.break_seal().map_err(failed("retire the witness in it", former.dir()))?;
        }
        self.ledger.bind(&mut witness)
    }

    /// Makes a witness in `place`, instead of any damaged one there, and locks it.
    fn new_witness(&self, place: &Path) -> Result<StateFile> {
        let ledger = &self.ledger.file;
        if self.damaged.iter().any(|dir| resolve(dir) == resolve(place)) {
            let path = witness::location(ledger, place).path;
            self.dir.disk.remove_if_present(&path).map_err(failed("remove it", &path))?;
        }
        self.ledger.create_witness(place)?;
        // Waiting for the lock could take for ever, as this process may hold the same file under
        // another name.
        let opened = witness::open(ledger, place, Access::Lock(IfTaken::Fail))?;
        let witness = opened.map_err(|how| refusal::witness_lost(ledger, place, how))?;
        // A copy of the directory may have made the witness first.
        if witness::is_ahead_of(&witness, ledger) {
            return Err(refusal::cannot_be_newest(ledger, &witness));
        }
        Ok(witness)
    }
}
