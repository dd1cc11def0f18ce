//! The settings of a signer. None of them changes a signature.

#[cfg(feature = "std")]
use alloc::string::String;
use alloc::{boxed::Box, vec::Vec};
use core::num::{NonZeroU64, NonZeroUsize};
use core::{fmt, ops::ControlFlow};

use zeroize::Zeroizing;

use crate::error::{Result, Rule};
#[cfg(feature = "std")]
use crate::store::Witness;
use crate::tree::{Builder, Progress, Strategy};

/// How much of a signature [`prepare`](crate::generic::SigningKey::prepare) works out ahead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EarlyAuth {
    /// The reservation, the path, the upper layers and the randomiser. Signing walks the chains.
    Path,
    /// Also every node of the one-time key's chains, as far as the memory budget allows. Signing
    /// hashes the message and copies.
    #[default]
    Chains,
}

/// How a signer uses threads, memory and its ledger.
///
/// A call refuses an option that it cannot honour, such as a witness for a key in memory. Those that
/// only tune signing have nothing to change in a call that does not sign.
///
/// ```
/// use std::ops::ControlFlow;
/// use winterleaf::{Options, Signer};
///
/// let options = Options::new().threads(2).memory_budget(1 << 20).progress(|progress| {
///     eprintln!("{} of {} leaves", progress.done, progress.total);
///     ControlFlow::Continue(())
/// });
/// let signer = Signer::ephemeral_with("LMS_SHA256_M32_H5_W4".parse()?, options)?;
/// # Ok::<(), winterleaf::Error>(())
/// ```
#[must_use]
pub struct Options {
    pub(crate) builder: Builder,
    pub(crate) settings: Settings,
    #[cfg(feature = "std")]
    pub(crate) witness: Option<Witness>,
    #[cfg(feature = "std")]
    pub(crate) target: Option<String>,
    /// The caches that were given as bytes. None is empty.
    pub(super) snapshots: Vec<Vec<u8>>,
    pub(super) passphrase: Option<Zeroizing<Vec<u8>>>,
}

/// The options that are plain data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Settings {
    pub(super) memory_budget: usize,
    /// `None` unless the user has chosen, as for `keep_ready`.
    pub(super) reserve: Option<NonZeroU64>,
    pub(super) strategy: Strategy,
    pub(super) look_ahead: bool,
    pub(super) early_auth: EarlyAuth,
    pub(super) keep_ready: Option<NonZeroUsize>,
    #[cfg_attr(not(feature = "std"), allow(dead_code))]
    pub(crate) max_waiting: usize,
    #[cfg(feature = "std")]
    pub(super) max_streams: usize,
    pub(super) verify_before_release: bool,
}

impl Settings {
    /// How many signatures are kept ready, whatever the load.
    pub(super) fn keep_ready(&self) -> usize {
        self.keep_ready.map_or(1, NonZeroUsize::get)
    }
}

impl Options {
    pub(crate) const MEMORY_BUDGET: usize = 8 << 20;

    /// The defaults, which each method names.
    pub fn new() -> Self {
        let settings = Settings {
            memory_budget: Self::MEMORY_BUDGET,
            reserve: None,
            strategy: Strategy::default(),
            look_ahead: true,
            early_auth: EarlyAuth::default(),
            keep_ready: None,
            max_waiting: 1024,
            #[cfg(feature = "std")]
            max_streams: 4096,
            verify_before_release: false,
        };
        Self {
            builder: Builder::default(),
            settings,
            #[cfg(feature = "std")]
            witness: None,
            #[cfg(feature = "std")]
            target: None,
            snapshots: Vec::new(),
            passphrase: None,
        }
    }

    /// The most threads that build a tree or search, the caller's included. 0, the default, means one for
    /// each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.builder.threads = (threads > 0).then_some(threads);
        self
    }

    /// The most bytes of tree nodes and chain tables to keep. The default is 8 MiB.
    ///
    /// A whole tree of height h takes `2^(h+1) * n`. Where it does not fit, the lowest levels are
    /// recomputed, which costs one leaf for each signature.
    pub fn memory_budget(mut self, bytes: usize) -> Self {
        self.settings.memory_budget = bytes;
        self
    }

    /// Fixes how many indices each commit takes from the ledger. 0 counts as 1.
    ///
    /// By default that follows the rate of signing: one index for an occasional signature, about a
    /// second's worth under load, and never more than 1/256 of what is left. A signer gives the
    /// unused ones back when it is dropped, so only a crash loses them.
    ///
    /// A ledger that [takes nothing back](crate::ledger::Ledger::takes_back), such as that on flash,
    /// loses them at every close. With one of those, or without `std`, the default is 1.
    pub fn reserve(mut self, count: u64) -> Self {
        self.settings.reserve = NonZeroU64::new(count.max(1));
        self
    }

    /// Calls `report` on the caller's thread while trees are built: at key generation, when the
    /// cache is missing, and after a jump to another lower tree. A [search](crate::Search) calls it too.
    /// `Break` cancels the call in progress.
    pub fn progress(
        mut self,
        report: impl FnMut(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.builder.report = Some(Box::new(report));
        self
    }

    /// How authentication paths are computed. The default is [`Strategy::Stored`].
    ///
    /// The cache is kept apart for each kind of strategy, so the first opening with another kind,
    /// or another K, builds the trees again.
    pub fn strategy(mut self, strategy: Strategy) -> Self {
        self.settings.strategy = strategy;
        self
    }

    /// Whether each signature builds a little of the next lower tree, as it does by default, and of
    /// the next subtree of a tree that is stored in part.
    ///
    /// If not, the signature that needs that tree builds all of it. The others are faster, and the
    /// lower trees take half the memory.
    pub fn look_ahead(mut self, on: bool) -> Self {
        self.settings.look_ahead = on;
        self
    }

    /// How much `prepare` works out. The default is [`EarlyAuth::Chains`].
    pub fn early_auth(mut self, early_auth: EarlyAuth) -> Self {
        self.settings.early_auth = early_auth;
        self
    }

    /// Fixes how many signatures `prepare`, or a shared signer's thread, keeps ready: from 1 to
    /// 4,096. Other values are clamped.
    ///
    /// The default is 1. Under load a shared signer keeps up to 16 by default, but no more than 1/256
    /// of what is left, if its trees are [stored](Strategy::Stored) and its ledger takes indices back.
    ///
    /// Each holds an index, which is given back or lost as a [reserved](Self::reserve) one is. If
    /// several were ready, the next opening may have to build a tree again: a lower one that they
    /// had left behind, or with BDS, which cannot step backwards, any whose saved state is of no use.
    pub fn keep_ready(mut self, signatures: usize) -> Self {
        self.settings.keep_ready = NonZeroUsize::new(signatures.clamp(1, 4096));
        self
    }

    /// How many callers may wait for a shared signer before more get [`Busy`](crate::Error::Busy).
    /// The default is 1,024, and 0 counts as 1.
    pub fn max_waiting(mut self, callers: usize) -> Self {
        self.settings.max_waiting = callers.max(1);
        self
    }

    /// How many streams a shared signer may have open before more get [`Busy`](crate::Error::Busy).
    /// The default is 4,096, and 0 counts as 1.
    ///
    /// Each holds an index, which a crash loses. So for a small key, allow fewer.
    #[cfg(feature = "std")]
    pub fn max_streams(mut self, streams: usize) -> Self {
        self.settings.max_streams = streams.max(1);
        self
    }

    /// Whether to verify every signature before it is released, which hashes the message twice.
    /// One that does not verify gives [`Fault`](crate::Error::Fault).
    ///
    /// It is off by default. The signatures of upper layers are verified either way, and
    /// a spoilt signature never harms a later one. With BDS, the call after it may give `Fault`, which
    /// then costs no index.
    pub fn verify_before_release(mut self, on: bool) -> Self {
        self.settings.verify_before_release = on;
        self
    }

    /// What a signer's `cache()` returned, so that opening the key need not build those trees again.
    /// A key directory or a flash tries its own cache first. Making a key refuses them.
    pub fn cache(mut self, bytes: Vec<u8>) -> Self {
        self.snapshots.clear();
        self.add_snapshot(bytes);
        self
    }

    /// Where a key directory that has no witness yet gets one. A ledger that has one keeps it, and
    /// every opener uses it; to ask then for none, or for one `At` another place, is an error.
    ///
    /// By default a new key gets none, and one that comes from a split gets
    /// [`Witness::StateDirectory`] when it first signs or is split. On a file system that does not
    /// record when files are created, a new key needs a witness on one that does, or
    /// [`Witness::None`] to accept that some copies of it will go unnoticed.
    ///
    /// Only a key directory's own ledger can have one. With any other, and with a stateless key,
    /// asking for one is an error.
    #[cfg(feature = "std")]
    pub fn witness(mut self, witness: Witness) -> Self {
        self.witness = Some(witness);
        self
    }

    /// Stores with a new key the name of the verifier that it is for, in 1 to 64 bytes. Splits and
    /// replicas keep it. The library only stores it, but the command line then signs in that
    /// verifier's forms, as after `keygen --for`.
    ///
    /// Only making a stateful key in a directory takes it.
    ///
    /// ```
    /// use winterleaf::{Options, Signer, store::KeyDir};
    ///
    /// # let scratch = tempfile::tempdir().unwrap();
    /// # let dir = scratch.path().join("release");
    /// Signer::create_with(&dir, "LMS_SHA256_M32_H5_W4".parse()?, Options::new().target("openssl"))?;
    /// assert_eq!(KeyDir::new(&dir)?.target()?.as_deref(), Some("openssl"));
    /// # Ok::<(), winterleaf::Error>(())
    /// ```
    #[cfg(feature = "std")]
    pub fn target(mut self, name: impl Into<String>) -> Self {
        self.target = Some(name.into());
        self
    }

    /// Encrypts a new key's secret under `passphrase`, and opens an encrypted one with it. It has
    /// 1 to 1,024 bytes, and takes 64 MiB for a moment. For the command line to open the key, give
    /// UTF-8 in normal form C.
    ///
    /// A secret that is not encrypted opens with any passphrase, and stays as it is.
    #[cfg(feature = "encryption")]
    pub fn passphrase(mut self, passphrase: impl AsRef<[u8]>) -> Self {
        self.passphrase = Some(Zeroizing::new(passphrase.as_ref().to_vec()));
        self
    }

    /// Adds a place to look for trees when the key is opened. It is tried before those that are there.
    pub(super) fn add_snapshot(&mut self, bytes: Vec<u8>) {
        if !bytes.is_empty() {
            self.snapshots.reserve_exact(1);
            self.snapshots.insert(0, bytes);
        }
    }

    /// A key directory has taken its witness by now, so one that is left would protect nothing.
    pub(super) fn refuse_witness(&self) -> Result<()> {
        #[cfg(feature = "std")]
        if self.witness.as_ref().is_some_and(|witness| *witness != Witness::None) {
            return Err(Rule::WitnessOption.into());
        }
        Ok(())
    }

    /// A new key directory has taken its target by now, so one that is left would be forgotten.
    pub(super) fn refuse_target(&self) -> Result<()> {
        #[cfg(feature = "std")]
        if self.target.is_some() {
            return Err(Rule::TargetOption.into());
        }
        Ok(())
    }

    /// Refuses, before the long work starts, what making or checking a key could not honour.
    pub(super) fn check_for_new_trees(&self) -> Result<()> {
        if !self.snapshots.is_empty() {
            return Err(Rule::CacheOption.into());
        }
        #[cfg(feature = "encryption")]
        if let Some(passphrase) = &self.passphrase {
            crate::store::encryption::check_length(passphrase)?;
        }
        Ok(())
    }

    /// Refuses the options that only a key with a ledger has a use for.
    #[cfg(all(feature = "std", feature = "sphincs"))]
    pub(super) fn check_for_stateless_key(&self) -> Result<()> {
        // A stateless key verifies every signature anyway.
        let settings = Settings { verify_before_release: false, ..self.settings };
        let has_witness = self.refuse_witness().is_err();
        if settings != Self::new().settings || has_witness || !self.snapshots.is_empty() {
            return Err(Rule::StatelessOption.into());
        }
        self.refuse_target()
    }

    pub(crate) fn secret_passphrase(&self) -> Option<&[u8]> {
        self.passphrase.as_deref().map(Vec::as_slice)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("threads", &self.builder.threads)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
