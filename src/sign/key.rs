//! The signer of both schemes: a key's trees, and the ledger that rations their leaves.

use alloc::{boxed::Box, collections::VecDeque, vec::Vec};
use core::fmt;
use core::marker::PhantomData;

use signature::rand_core::TryCryptoRng;

use super::deferred::DeferredWork;
use super::draft::Draft;
use super::trees::Trees;
use super::{EarlyAuth, Options, Signing};
use crate::error::{Error, Result, Rule};
use crate::ledger::{KeyId, Ledger, NewKey, Permits};
use crate::params::Params;
use crate::signature_bytes::Signature;
use crate::store::cache::CacheStore;
use crate::store::secret::{Secret, Seeds, StoredSecret};
use crate::tweak::TweakableHash;
use crate::{lms, xmss};

/// A signing key over the hash `T` and the ledger `L`.
///
/// It is named [`lms::SigningKey`] or [`xmss::SigningKey`]. `P` is that module's `Params`, and decides
/// only the types that [`params`](Self::params) and `verifying_key` return.
pub struct SigningKey<P, T: TweakableHash, L> {
    params: P,
    permits: Permits<L>,
    pub(super) trees: Trees<T>,
    /// The signatures that are prepared, lowest index first.
    pub(super) ready: VecDeque<Box<Draft<T>>>,
    deferred: DeferredWork,
    /// This is [`give_back`](Self::give_back), if the ledger takes indices back. `Drop` can reach it
    /// only in this way, as it may have no bounds that the type lacks.
    at_close: Option<fn(&mut Self) -> Result<()>>,
}

/// Making a key.
impl<P: Copy + Into<Params>, T: TweakableHash + Sync, L: Ledger> SigningKey<P, T, L> {
    /// Makes a new key. `store` makes its ledger, and saves its secret if it is to be restored.
    ///
    /// `rng` must never repeat itself, on any device or after any reset: **the same bytes give the same
    /// key with every index unused again.**
    ///
    /// The hash is [tested](crate::hash::Hash::self_test) first, here and whenever the key is opened.
    pub fn generate(
        params: P,
        tweak: T,
        rng: &mut (impl TryCryptoRng + ?Sized),
        options: Options,
        store: impl FnOnce(NewKey<'_>) -> Result<L>,
    ) -> Result<Self> {
        let seeds = Seeds::random(params.into(), rng)?;
        Self::from_seeds(params, tweak, seeds, 0, options, store)
    }

    /// Makes the key that `seeds` determine, with the trees that `first_index` goes through.
    pub(crate) fn from_seeds(
        params: P,
        tweak: T,
        seeds: Seeds,
        first_index: u64,
        mut options: Options,
        store: impl FnOnce(NewKey<'_>) -> Result<L>,
    ) -> Result<Self> {
        options.check_for_new_trees()?;
        let passphrase = options.passphrase.take();
        let trees = Trees::generate(params.into(), tweak, seeds, first_index, options)?;
        let secret = trees.secret.encode(passphrase.as_deref().map(Vec::as_slice))?;
        let capacity = trees.params.capacity();
        let ledger = store(NewKey { id: trees.secret.id(), capacity, secret: &secret })?;
        Self::from_parts(params, trees, ledger)
    }
}

/// Opening a key.
impl<P: Copy + TryFrom<Params>, T: TweakableHash + Sync, L: Ledger> SigningKey<P, T, L> {
    /// Reopens a key from its [secret](NewKey::secret) and its ledger, rebuilding the trees that
    /// [`Options::cache`] lacks.
    pub fn restore(secret: &[u8], tweak: T, ledger: L, options: Options) -> Result<Self> {
        Self::open_stored(StoredSecret::decode(secret)?, tweak, ledger, None, options)
    }

    /// Opens a key, and gets the trees of its next index ready. Trees are loaded from `cache` and
    /// saved to it.
    pub(super) fn open_stored(
        stored: StoredSecret,
        tweak: T,
        ledger: L,
        cache: Option<Box<dyn CacheStore>>,
        options: Options,
    ) -> Result<Self> {
        let secret = stored.unlock(options.secret_passphrase())?;
        let mut key = Self::without_trees(secret, tweak, ledger, options)?;
        if let Some(cache) = cache {
            key.use_cache(cache);
        }
        // An exhausted key has no next index, and opens all the same.
        if let Some(index) = key.permits.expected() {
            key.trees.load(index)?;
        }
        Ok(key)
    }

    /// A key that will load or build its trees when it first signs.
    #[inline(never)] // Its stack is free again before the trees are built.
    pub(crate) fn without_trees(
        secret: Secret,
        tweak: T,
        ledger: L,
        options: Options,
    ) -> Result<Self> {
        let params = P::try_from(secret.params).map_err(|_| Rule::OtherScheme)?;
        Self::from_parts(params, Trees::new(secret, tweak, options)?, ledger)
    }
}

impl<P: Copy, T: TweakableHash + Sync, L: Ledger> SigningKey<P, T, L> {
    fn from_parts(params: P, trees: Trees<T>, ledger: L) -> Result<Self> {
        let capacity = trees.params.capacity();
        let permits = Permits::new(ledger, trees.secret.id(), capacity, trees.settings.reserve)?;
        Ok(Self {
            at_close: if permits.can_give_back() { Some(Self::give_back) } else { None },
            params,
            permits,
            trees,
            ready: VecDeque::new(),
            deferred: DeferredWork::default(),
        })
    }

    /// Signs `message` with the next index. If this fails, the index may be spent all the same.
    pub fn sign(&mut self, message: &[u8]) -> Result<Signature> {
        let draft = self.next_draft()?;
        self.sign_with(draft, message)
    }

    /// [`Signer::sign_searched`](crate::Signer::sign_searched).
    #[cfg(feature = "std")]
    pub fn sign_searched(&mut self, message: &[u8], search: super::Search) -> Result<Signature> {
        if message.len() > search.max_message_len() {
            return Err(Rule::SearchLength.into());
        }
        let mut draft = self.next_draft()?;
        match draft.search_randomizer(&mut self.trees, message, search) {
            Ok(()) => self.sign_with(draft, message),
            Err(Error::Cancelled) => {
                // A search uses no one-time key, so the draft has released nothing.
                self.ready.push_front(draft);
                Err(Error::Cancelled)
            }
            Err(error) => Err(error),
        }
    }

    fn sign_with(&mut self, mut draft: Box<Draft<T>>, message: &[u8]) -> Result<Signature> {
        let tweak = &self.trees.tweak;
        let mut whole = draft.start_message(tweak, &self.trees.secret.root)?;
        whole.update(tweak, message);
        draft.finish(tweak, whole, &mut self.deferred)
    }

    /// Spends the next index on a message that will come in parts.
    pub fn start(&mut self) -> Result<Signing<'_, P, T>> {
        let mut draft = self.next_draft()?;
        let tweak = &self.trees.tweak;
        let message = draft.start_message(tweak, &self.trees.secret.root)?;
        Ok(Signing { message, draft, tweak, deferred: &mut self.deferred, params: PhantomData })
    }

    fn next_draft(&mut self) -> Result<Box<Draft<T>>> {
        match self.ready.pop_front() {
            Some(draft) => Ok(draft),
            // The message is waiting, and a table would take longer than walking the chains once.
            None => self.draft(EarlyAuth::Path),
        }
    }

    /// EarlyAuth: does now all the work of the next signatures that needs no message, and wipes the
    /// chain tables of the last ones. See [`Options::early_auth`] and [`Options::keep_ready`].
    ///
    /// It gives [`Exhausted`](Error::Exhausted) only if no signature is ready either.
    pub fn prepare(&mut self) -> Result<()> {
        self.permits.check_process()?;
        let mut tables = self.ready.iter().filter(|draft| draft.has_table()).count();
        while self.ready.len() < self.trees.settings.keep_ready() {
            let draft = match self.draft(self.trees.budget.early_auth_beside(tables)) {
                Err(Error::Exhausted) if !self.ready.is_empty() => break,
                result => result?,
            };
            tables += usize::from(draft.has_table());
            self.ready.push_back(draft);
        }
        Ok(())
    }

    /// Spends the next index on a draft. Every signature starts here, so this is where safety rule 1
    /// is kept: the index has durably left the ledger before its signature is begun.
    pub(super) fn draft(&mut self, early_auth: EarlyAuth) -> Result<Box<Draft<T>>> {
        self.deferred.run(&mut self.trees)?;
        let permit = self.permits.take()?;
        Draft::new(&mut self.trees, permit, early_auth)
    }

    /// Returns to the ledger all indices that have signed nothing: those that are reserved, and those
    /// of the prepared signatures. This is the exception to rule 1, and the last thing that a key does.
    pub(super) fn give_back(&mut self) -> Result<()> {
        let earliest = self.ready.front().map(|draft| draft.index());
        self.permits.give_back(self.ready.drain(..).map(Draft::into_permit))?;
        if let Some(index) = earliest {
            // A cache that is of no use to the next opener costs only time.
            let _ = self.trees.go_back_to(index);
        }
        Ok(())
    }

    #[cfg(feature = "std")]
    pub(super) fn can_give_back(&self) -> bool {
        self.at_close.is_some()
    }

    /// The tree nodes in memory, for [`Options::cache`]. They are public, and each part has a MAC, so
    /// they may be kept anywhere. Nothing is lost but time if they are stale or damaged.
    pub fn cache(&mut self) -> Vec<u8> {
        self.trees.snapshot()
    }

    /// Loads trees from `store` and saves them to it from now on.
    pub(crate) fn use_cache(&mut self, store: Box<dyn CacheStore>) {
        self.trees.use_cache(store);
    }

    #[cfg(feature = "flash")]
    pub(super) fn ledger(&mut self) -> &mut L {
        self.permits.ledger()
    }

    /// How many signatures are prepared.
    pub fn ready(&self) -> usize {
        self.ready.len()
    }

    /// How many signatures are left, those reserved or prepared included.
    pub fn remaining(&self) -> u64 {
        self.permits.remaining().saturating_add(self.ready.len() as u64)
    }

    /// What binds a ledger to this key. It also serves to name the key in logs and requests.
    pub fn key_id(&self) -> KeyId {
        self.secret().id()
    }

    /// The parameter set.
    pub fn params(&self) -> P {
        self.params
    }
}

impl<P, T: TweakableHash, L> SigningKey<P, T, L> {
    pub(crate) fn secret(&self) -> &Secret {
        &self.trees.secret
    }
}

impl<T: TweakableHash + Clone, L> SigningKey<lms::Params, T, L> {
    /// The public key.
    pub fn verifying_key(&self) -> lms::VerifyingKey<T> {
        let Secret { seeds, root, .. } = self.secret();
        lms::VerifyingKey::new(self.trees.tweak.clone(), self.params, &seeds.public, root)
    }
}

impl<T: TweakableHash + Clone, L> SigningKey<xmss::Params, T, L> {
    /// The public key.
    pub fn verifying_key(&self) -> xmss::VerifyingKey<T> {
        let Secret { seeds, root, .. } = self.secret();
        xmss::VerifyingKey::new(self.trees.tweak.clone(), self.params, &seeds.public, root)
    }
}

impl<P, T: TweakableHash, L> Drop for SigningKey<P, T, L> {
    fn drop(&mut self) {
        // This runs while the ledger is still locked. A forked child leaves all to its parent.
        if self.permits.check_process().is_err() {
            return;
        }
        // A panic is no clean close: it may have come from the ledger.
        if let Some(give_back) = self.at_close
            && !is_panicking()
        {
            // A failure loses only what a crash would.
            let _ = give_back(self);
        }
        self.trees.save_changes();
    }
}

fn is_panicking() -> bool {
    #[cfg(feature = "std")]
    return std::thread::panicking();
    #[cfg(not(feature = "std"))]
    false
}

impl<P: Copy, T: TweakableHash + Sync, L: Ledger> signature::SignerMut<Signature>
    for SigningKey<P, T, L>
{
    fn try_sign(&mut self, message: &[u8]) -> signature::Result<Signature> {
        Ok(Self::sign(self, message)?)
    }
}

impl<T: TweakableHash + Clone, L> signature::Keypair for SigningKey<lms::Params, T, L> {
    type VerifyingKey = lms::VerifyingKey<T>;

    fn verifying_key(&self) -> lms::VerifyingKey<T> {
        Self::verifying_key(self)
    }
}

impl<T: TweakableHash + Clone, L> signature::Keypair for SigningKey<xmss::Params, T, L> {
    type VerifyingKey = xmss::VerifyingKey<T>;

    fn verifying_key(&self) -> xmss::VerifyingKey<T> {
        Self::verifying_key(self)
    }
}

impl<P, T: TweakableHash, L> fmt::Debug for SigningKey<P, T, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let params = format_args!("{}", self.secret().params);
        f.debug_struct("SigningKey").field("params", &params).finish_non_exhaustive()
    }
}
