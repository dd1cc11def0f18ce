//! The trees that the next signature goes through, and those that will take their places.
//!
//! This file gives a signature all that comes from the trees. `descent` gets the right trees ready,
//! `look_ahead` builds the next ones a little at a time, and `saving` keeps the cache up to date.

mod descent;
mod look_ahead;
mod saving;

use alloc::{boxed::Box, vec::Vec};

use zeroize::Zeroizing;

use self::saving::Caches;
use super::Options;
use super::budget::Budget;
use super::lower_tree::{ActiveTree, GrowingTree};
use super::options::Settings;
use super::tree_key::TwinKeys;
use crate::error::{Error, ParamsError, Result};
use crate::params::{Params, StatefulParams};
use crate::store::secret::{Secret, Seeds};
use crate::tree::{Builder, Strategy};
use crate::tweak::{TweakableHash, supports_suite};

/// A key's trees, one for each level. It signs nothing but its own lower trees.
pub(super) struct Trees<T: TweakableHash> {
    pub(super) params: StatefulParams,
    pub(super) secret: Secret,
    pub(super) tweak: T,
    pub(super) settings: Settings,
    pub(super) budget: Budget,
    /// The trees in use, from the top down. The lower ones may be missing.
    active: Vec<ActiveTree<T>>,
    /// For each level, the tree that will follow the active one, as far as it has been built.
    next: Vec<Option<GrowingTree<T>>>,
    /// A signature with the parts of the upper levels in place. Until an upper one-time signature
    /// has been verified, it may hold nodes that must stay secret.
    template: Zeroizing<Vec<u8>>,
    pub(super) builder: Builder,
    caches: Box<Caches>,
}

impl<T: TweakableHash + Sync> Trees<T> {
    /// The trees of a key, none of them loaded yet.
    ///
    /// Every way of making or opening a key comes through here before it writes or reserves
    /// anything, so this is where the hash is tested.
    pub(super) fn new(secret: Secret, tweak: T, options: Options) -> Result<Self> {
        let params = secret.params.stateful()?;
        options.refuse_witness()?;
        options.refuse_target()?;
        if !supports_suite(&tweak, params.suite()) {
            return Err(ParamsError::WrongHash.into());
        }
        tweak.self_test(&params.extent())?;
        Ok(Self {
            params,
            budget: Budget::share(&params, &options.settings)?,
            caches: Caches::new(options.snapshots, &secret),
            secret,
            tweak,
            settings: options.settings,
            active: Vec::new(),
            next: (0..params.levels()).map(|_| None).collect(),
            template: Zeroizing::new(Vec::new()),
            builder: options.builder,
        })
    }

    /// Key generation (RFC 8554 Algorithms 5 and 7; RFC 8391 Algorithms 10 and 15). It builds the top
    /// tree from `seeds`, and the lower trees that `index` goes through.
    pub(super) fn generate(
        params: Params,
        tweak: T,
        seeds: Seeds,
        index: u64,
        options: Options,
    ) -> Result<Self> {
        let mut trees = Self::new(Secret { params, seeds, root: Vec::new() }, tweak, options)?;
        trees.load(index)?;
        trees.secret.root = trees.active[0].nodes.root().to_vec();
        Ok(trees)
    }

    /// Gets the trees of `index` ready, when a key is made or opened.
    pub(super) fn load(&mut self, index: u64) -> Result<()> {
        self.forget_on_error(|trees| trees.descend(index))?;
        if !self.caches.snapshots.is_empty() {
            // A snapshot takes as much memory as the trees do, so it is used up now and dropped.
            self.resume_next_trees(index)?;
            self.caches.snapshots = Vec::new();
        }
        Ok(())
    }

    /// The signature with `index`, all but its randomiser and its bottom one-time signature.
    pub(super) fn start_signature(&mut self, index: u64) -> Result<Vec<u8>> {
        self.forget_on_error(|trees| {
            trees.descend(index)?;
            trees.write_path(trees.params.bottom(), index)?;
            trees.look_ahead(index)
        })?;
        self.count_signature();
        if self.params.levels() == 1 {
            // With no upper levels, nothing in the template serves again.
            return Ok(core::mem::take(&mut *self.template));
        }
        Ok(self.template.to_vec())
    }

    /// Writes the header and the authentication path of `level` to the template.
    fn write_path(&mut self, level: usize, index: u64) -> Result<()> {
        self.template.resize(self.secret.params.signature_len(), 0);
        self.params.write_header(level, index, &mut self.template);

        let ActiveTree { key, nodes } = &mut self.active[level];
        let keys = key.one_time_keys(&self.tweak);
        let leaf = self.params.locate(level, index).leaf;
        let path = &mut self.template[self.params.layout(level).path];
        self.builder.quietly(|builder| {
            nodes.path(builder, &keys, leaf, path)?;
            if self.settings.look_ahead {
                nodes.look_ahead(builder, &keys, leaf)?;
            }
            Ok(())
        })
    }

    /// The tree that signs messages. It fails if an error has made the signer forget that tree.
    pub(super) fn bottom(&self) -> Result<&ActiveTree<T>> {
        self.active.get(self.params.bottom()).ok_or(Error::Fault)
    }

    /// [`bottom`](Self::bottom), to be changed with the help of the hash.
    pub(super) fn bottom_mut(&mut self) -> Result<(&mut ActiveTree<T>, &T)> {
        let bottom = self.active.get_mut(self.params.bottom()).ok_or(Error::Fault)?;
        Ok((bottom, &self.tweak))
    }

    /// Runs `work`, and forgets whatever its failure may have left wrong. The next signature then
    /// loads or builds that again.
    pub(super) fn forget_on_error<R>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        let result = work(self);
        match &result {
            // Any tree may hold the glitch, and so may a state that was saved since.
            Err(Error::Fault) => {
                self.active.clear();
                self.next.fill_with(|| None);
                self.forget_saved_states();
            }
            // A BDS state may have been left in the middle of a step.
            Err(_) if self.settings.strategy != Strategy::Stored => self.active.clear(),
            _ => {}
        }
        result
    }

    fn derive_twin_keys(&self, level: usize, index: u64) -> Result<TwinKeys<T>> {
        TwinKeys::derive(&self.params, &self.secret.seeds, &self.tweak, level, index)
    }
}
