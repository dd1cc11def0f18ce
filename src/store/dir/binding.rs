//! Binding a ledger to its directory and to its witness, by acting on the verdict of [`admission`].

use std::path::{Path, PathBuf};

use super::admission::{self, Admission, Consulted};
use super::disk::{IfTaken, failed, resolve};
use super::holder::Vouched;
use super::ledger::FileLedger;
use super::state::Binding;
use super::state_file::{Access, StateFile};
use super::{holder, owner, refusal, witness};
use crate::error::Result;
use crate::store::Witness;

impl FileLedger {
    /// Refuses a directory that must not sign.
    ///
    /// A ledger that has no witness adopts `wanted`. One from a split does so at its first commit,
    /// and takes the state directory if nothing is wanted.
    pub(super) fn admit(&mut self, wanted: Option<&Witness>) -> Result<()> {
        if !admission::has_indices_or_transfers(&self.file)? {
            return Ok(());
        }
        let named = match wanted {
            Some(named @ Witness::At(_)) => witness::directory(self.file.disk(), named)?,
            _ => None,
        };
        self.witness_dir = witness::to_consult(&self.file, named.as_deref())?;
        let mut witness = self.check_and_mend_binding()?;
        // The trial gives a seal another name for a moment. The witness stays locked meanwhile, so
        // that a copy which takes over cannot miss the seal that it must break.
        if let Some(witness) = &mut witness {
            witness.try_renaming_seal()?;
        }
        self.file.try_renaming_seal()?;
        drop(witness);

        match (&self.witness_dir, &self.state().witness) {
            (Some(own), _) => self.refuse_another_witness(own, wanted),
            (None, Binding::Pending) => {
                let wanted = wanted.unwrap_or(&Witness::StateDirectory);
                self.wanted_dir = witness::directory(self.file.disk(), wanted)?;
                Ok(())
            }
            (None, _) => {
                let wanted = wanted.unwrap_or(&Witness::None);
                match witness::directory(self.file.disk(), wanted)? {
                    Some(dir) => self.adopt(dir),
                    None => Ok(()),
                }
            }
        }
    }

    fn refuse_another_witness(&self, own: &Path, wanted: Option<&Witness>) -> Result<()> {
        match wanted {
            None | Some(Witness::StateDirectory) => Ok(()),
            Some(Witness::At(dir)) if own == dir || resolve(own) == resolve(dir) => Ok(()),
            Some(_) => Err(refusal::keeps_its_witness(self.file.dir(), own)),
        }
    }

    pub(super) fn adopt(&mut self, dir: PathBuf) -> Result<()> {
        self.create_witness(&dir)?;
        self.witness_dir = Some(dir);
        self.check_and_mend_binding().map(drop)
    }

    /// Makes sure that `dir` has a witness of this ledger, which the ledger does not name yet.
    pub(super) fn create_witness(&self, dir: &Path) -> Result<()> {
        let disk = self.file.disk();
        witness::prepare_directory(disk, dir, self.file.dir())?;
        if owner::sudo_user().is_some() {
            owner::refuse_roots_witness(disk, dir, self.file.dir())?;
        }
        witness::create(witness::location(&self.file, dir), self.state())
    }

    /// Applies rule 9, writes whatever the verdict calls for, and returns the witness, locked, if there
    /// is one.
    ///
    /// Before each commit this reads the witness afresh. The ledger's own standing is the one found at
    /// opening: the commit itself fails if the file or its seal has been replaced since.
    pub(super) fn check_and_mend_binding(&mut self) -> Result<Option<StateFile>> {
        let access = Access::Lock(IfTaken::Wait);
        let consulted = admission::consult(&self.file, self.witness_dir.clone(), access)?;
        let verdict = admission::judge(&self.file, &consulted);
        let Consulted::Witness(mut witness) = consulted else {
            if verdict? == Admission::AfterSealing {
                self.bind_without_witness(self.state().witness.clone())?;
            }
            return Ok(None);
        };
        if witness::is_ahead_of(&witness, &self.file) {
            // The directory must remember this, in case the witness is lost later. The refusal
            // stands whether that succeeds or not.
            let _ = self.file.break_seal();
        }
        match verdict? {
            Admission::AsItIs => {}
            Admission::AfterSealing => self.bind(&mut witness)?,
            Admission::AfterNewIdentity => self.take_over(&mut witness, Vouched::No)?,
        }
        Ok(Some(*witness))
    }

    /// Starts a new generation, with this directory and `witness` as the originals. The caller
    /// knows, or has been told, that no copy of the directory is ahead of it.
    ///
    /// The ledger is written first. A witness that it does not name yet must not have a seal.
    pub(super) fn bind(&mut self, witness: &mut StateFile) -> Result<()> {
        let dir = witness.dir();
        self.file.disk().sync_ancestors(dir).map_err(failed("sync it", dir))?;
        self.file.state.witness = witness::binding(dir)?;
        self.file.state.generation = self.state().generation.max(witness.state.generation) + 1;
        self.file.commit_as_original()?;
        self.copy_state_to(witness);
        witness.commit_as_original()
    }

    /// [`bind`](Self::bind), for a ledger that has no witness, or none yet.
    pub(super) fn bind_without_witness(&mut self, binding: Binding) -> Result<()> {
        self.file.state.witness = binding;
        self.file.state.generation += 1;
        self.file.commit_as_original()
    }

    /// Makes this directory the one that signs, on the authority of `witness`. The ledger must
    /// already have given up all that the witness has seen go.
    ///
    /// The witness is written first, so that two directories never both pass for the original.
    pub(super) fn take_over(&mut self, witness: &mut StateFile, vouched: Vouched) -> Result<()> {
        holder::retire(&self.file, witness, vouched)?;
        self.file.state.witness = witness::binding(witness.dir())?;
        self.file.state.generation = witness.state.generation + 1;
        self.copy_state_to(witness);
        witness.commit_as_original()?;
        self.file.commit_as_original()
    }

    /// Whether [`take_over`](Self::take_over) was interrupted here, after it had written `witness`.
    pub(super) fn was_taking_over(&self, witness: &StateFile) -> bool {
        witness.state.holder == self.holder && witness::indices_gone(witness, &self.file) == 0
    }

    pub(super) fn copy_state_to(&self, witness: &mut StateFile) {
        witness.state.unused.clone_from(&self.state().unused);
        witness.state.generation = self.state().generation;
        witness.state.transfers.clone_from(&self.state().transfers);
        witness.state.holder.clone_from(&self.holder);
        witness.state.returns = witness.state.returns.max(self.state().returns);
    }
}
