//! The signer, and the store that it commits to.

use alloc::vec::Vec;
use core::fmt;

use signature::rand_core::TryCryptoRng;
use zeroize::Zeroizing;

use super::aes::AesFrames;
use super::state::State;
use super::{Params, VerifyingKey};
use crate::error::{Error, Result};
use crate::ledger::process::Process;
use crate::signature_bytes::Signature;
use crate::tree::Strategy;
use crate::wipe;

/// Keeps a signer's one secret state. The safety of the key rests on the implementation.
///
/// It must allow only one signer, and never give back any state but the newest: **an older one
/// signs again with a one-time key, which lets anyone forge signatures.**
pub trait Store {
    /// Replaces the stored state, and returns `Ok` only when that would survive a loss of power.
    ///
    /// Signatures that were released stay safe from a thief only as far as the old state is really
    /// erased. A file system or a flash controller may keep its blocks.
    fn commit(&mut self, state: &[u8]) -> Result<()>;

    /// The state that was committed last.
    fn load(&mut self) -> Result<Zeroizing<Vec<u8>>>;
}

/// A secret key that changes with each signature. It cannot be cloned, or used by a forked child.
pub struct SigningKey<S> {
    public: VerifyingKey,
    /// This is `None` after a fault, which may have left the state half updated.
    state: Option<State>,
    store: S,
    process: Process,
}

impl<S: Store> SigningKey<S> {
    /// Makes a new key on this thread, and commits its first state. `strategy` is BDS or balanced BDS.
    ///
    /// `rng` must never repeat itself: the same bytes give the same key, at its first index.
    pub fn generate(
        params: Params,
        strategy: Strategy,
        rng: &mut (impl TryCryptoRng + ?Sized),
        mut store: S,
    ) -> Result<Self> {
        let mut state = State::blank(params, strategy)?;
        wipe::stack_after(&AesFrames, || {
            rng.try_fill_bytes(state.seeds.current()).map_err(|_| Error::Random)?;
            state.build_tree()?;
            store.commit(&state.encode())
        })?;
        Ok(Self::new(state, store))
    }

    /// Reopens the key in `store`.
    pub fn restore(mut store: S) -> Result<Self> {
        let stored = store.load()?;
        let state = State::decode(&stored)?;
        Ok(Self::new(state, store))
    }

    fn new(state: State, store: S) -> Self {
        let public = VerifyingKey::new(state.params, state.bds.root());
        Self { public, state: Some(state), store, process: Process::current() }
    }

    /// Signs `message`, and returns the signature once the next state has been committed.
    ///
    /// If the commit fails, the signature is wiped, and this signer goes on with the next index. After a
    /// [`Fault`](Error::Fault) it cannot: restore it. If the fault was stored, the key is lost.
    pub fn sign(&mut self, message: &[u8]) -> Result<Signature> {
        self.process.check()?;
        if self.state.is_some() && self.remaining() == 0 {
            return Err(Error::Exhausted);
        }
        // The state is put back only once it has moved on, so a fault leaves this signer without one.
        let mut state = self.state.take().ok_or(Error::Fault)?;
        wipe::stack_after(&AesFrames, || {
            let signature = state.sign(message)?;
            let state = self.state.insert(state);
            self.store.commit(&state.encode())?;
            // The store is the caller's code, and may have forked.
            self.process.check_quickly()?;
            Ok(Signature::from(signature.publish()))
        })
    }
}

impl<S> SigningKey<S> {
    /// The public key.
    pub fn verifying_key(&self) -> VerifyingKey {
        self.public.clone()
    }

    /// How many signatures are left: none after a [`Fault`](Error::Fault), until it is restored.
    pub fn remaining(&self) -> u64 {
        match &self.state {
            Some(state) => state.params.capacity() - u64::from(state.next),
            None => 0,
        }
    }
}

impl<S> fmt::Debug for SigningKey<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey").field("params", &self.public.params()).finish_non_exhaustive()
    }
}
