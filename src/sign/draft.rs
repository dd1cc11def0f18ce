//! One signature, from its permit to its release.
//!
//! Signing is RFC 8554 Algorithm 8 (with §5.4.1 and §6.2), and `XMSS_sign` and `XMSSMT_sign` of RFC 8391
//! (Algorithms 12 and 16). Here it has two halves. [`Draft::new`] does all that needs no message,
//! which is EarlyAuth when it is done ahead. [`Draft::finish`] makes the one-time signature.
//!
//! Between the two, the message goes into a [`Message`], which has no key and gives nothing out. A
//! draft gives out nothing either, but for `finish`, which consumes it. So a draft that still exists
//! has released nothing, whatever messages were begun for it, and can take another or be given back.

use alloc::{boxed::Box, vec::Vec};
use core::ops::Range;

use zeroize::Zeroizing;

use super::EarlyAuth;
use super::deferred::DeferredWork;
use super::trees::Trees;
use crate::bytes::MAX_N;
use crate::error::{Error, Result, fault_unless};
use crate::ledger::Permit;
use crate::params::StatefulParams;
use crate::scheme::Scheme;
use crate::signature_bytes::Signature;
use crate::tweak::{Position, TweakableHash};
use crate::verify::{MessageDigest, PublicKeyRef};
use crate::wipe::SecretBytes;
use crate::wots::{ChainTable, OneTimeKeys, TabulatedKey, Wots};

/// A signature that lacks only its message and the one-time signature of that.
///
/// It needs nothing more of its signer, so it can wait in a queue, and be finished on any thread.
pub(crate) struct Draft<T: TweakableHash> {
    permit: Permit,
    key: OneTimeKey<T>,
    scheme: Scheme,
    /// Its randomiser is secret until the release. And if signing fails, or a glitch spoils it, it may
    /// hold nodes that must stay secret.
    signature: SecretBytes<Vec<u8>>,
    /// Where the randomiser is in `signature`.
    randomizer: Range<usize>,
    /// Where the one-time signature goes in `signature`.
    ots: Range<usize>,
    /// An empty message, started ahead. The first caller takes it.
    first_message: Option<Box<Message<T>>>,
    /// It is there if signatures are verified before their release.
    check: Option<Box<ReleaseCheck>>,
}

/// A message for one draft, as far as it has come.
pub(super) struct Message<T: TweakableHash> {
    index: u64,
    digest: MessageDigest<T>,
    /// The same digest, as the draft's [`ReleaseCheck`] computes it.
    digest_for_check: Option<Box<MessageDigest<T>>>,
}

/// The one-time key that will sign the message.
struct OneTimeKey<T: TweakableHash> {
    tree: T::Tree,
    /// The seed of its tree.
    secret: Zeroizing<Vec<u8>>,
    wots: Wots,
    leaf: u32,
    /// Every node of its chains. Without this they are walked from the seed.
    table: Option<ChainTable>,
    /// Whether BDS would have to compute this key's leaf, and can take it from the signature.
    leaf_is_wanted: bool,
}

impl<T: TweakableHash + Sync> Draft<T> {
    pub(super) fn new(
        trees: &mut Trees<T>,
        permit: Permit,
        early_auth: EarlyAuth,
    ) -> Result<Box<Self>> {
        let params = trees.params;
        let index = permit.index();
        let layout = params.layout(params.bottom());
        let leaf = params.locate(params.bottom(), index).leaf;

        // The upper layers, the headers and the bottom tree's authentication path.
        let mut signature = SecretBytes::new(trees.start_signature(index)?);

        let path = &signature[layout.path];
        let key = trees.forget_on_error(|trees| OneTimeKey::new(trees, leaf, path, early_auth))?;

        // The randomiser.
        let randomizer = &mut signature[layout.randomizer.clone()];
        key.keys(&trees.tweak).randomizer(Position { leaf, index }, randomizer)?;

        let check = trees.settings.verify_before_release.then(|| ReleaseCheck::new(trees));
        let mut draft = Box::new(Self {
            permit,
            key,
            scheme: params.any().scheme(),
            signature,
            randomizer: layout.randomizer,
            ots: layout.ots,
            first_message: None,
            check,
        });
        draft.first_message = Some(draft.start_message(&trees.tweak, &trees.secret.root)?);
        Ok(draft)
    }

    /// Takes the randomiser under which `message` verifies soonest. A failure changes nothing.
    ///
    /// This is the bottom layer's. Those above are in the signature already, and never vary (rule 5).
    #[cfg(feature = "std")]
    pub(super) fn search_randomizer(
        &mut self,
        trees: &mut Trees<T>,
        message: &[u8],
        search: super::Search,
    ) -> Result<()> {
        let candidates = crate::tweak::Candidates {
            position: self.position(),
            ordinary: &self.signature[self.randomizer.clone()],
            root: &trees.secret.root,
            message,
            numbers: 0..search.candidates(),
        };
        let OneTimeKey { tree, wots, .. } = &self.key;
        let number = super::search::best_candidate(
            &mut trees.builder,
            &trees.tweak,
            tree,
            *wots,
            &candidates,
        )?;
        let randomizer = candidates.randomizer(number);

        self.signature[self.randomizer.clone()].copy_from_slice(&randomizer);
        // This has absorbed the ordinary randomiser.
        self.first_message = None;
        Ok(())
    }
}

impl<T: TweakableHash> Draft<T> {
    pub(super) fn index(&self) -> u64 {
        self.permit.index()
    }

    fn position(&self) -> Position {
        Position { leaf: self.key.leaf, index: self.index() }
    }

    pub(super) fn has_table(&self) -> bool {
        self.key.table.is_some()
    }

    /// Does without the table from now on, and returns it to be wiped.
    #[cfg(feature = "std")]
    pub(super) fn take_table(&mut self) -> Option<ChainTable> {
        self.key.table.take()
    }

    /// Wipes the key, and leaves the index as if nothing had been made of it.
    #[allow(clippy::boxed_local)] // Moving it out of its box would leave a copy of its secrets.
    pub(super) fn into_permit(self: Box<Self>) -> Permit {
        self.permit
    }

    /// An empty message. `root` is that of the whole key.
    ///
    /// A later message has the same randomiser as an abandoned one. That is as safe as a new one,
    /// since a randomiser stays secret until its signature is released.
    pub(super) fn start_message(&mut self, tweak: &T, root: &[u8]) -> Result<Box<Message<T>>> {
        if let Some(message) = self.first_message.take() {
            return Ok(message);
        }
        let position = self.position();
        let randomizer = &self.signature[self.randomizer.clone()];
        let digest =
            MessageDigest::start(tweak, &self.key.tree, position, randomizer, root).checked()?;

        let mut digest_for_check = None;
        if let Some(check) = &self.check {
            digest_for_check = Some(Box::new(check.start(tweak, &self.signature)?));
        }
        Ok(Box::new(Message { index: position.index, digest, digest_for_check }))
    }

    /// Signs the message's digest, and releases the signature.
    #[allow(clippy::boxed_local)] // Moving them out of their boxes would copy their hash states.
    pub(super) fn finish(
        mut self: Box<Self>,
        tweak: &T,
        mut message: Box<Message<T>>,
        deferred: &mut DeferredWork,
    ) -> Result<Signature> {
        let index = self.index();
        fault_unless(message.index == index)?;

        let mut digest = [0; MAX_N];
        let digest = &mut digest[..self.key.wots.n()];
        message.digest.finish(tweak, digest)?;

        // This fails in a forked child, which has a copy of its parent's draft.
        self.permit.redeem()?;

        let mut signature = self.signature;
        let ots = &mut signature[self.ots.clone()];
        match self.key.table.take() {
            Some(table) => {
                table.sign(digest, ots);
                deferred.used_tables.push(table);
            }
            None => self.key.keys(tweak).sign(self.key.leaf, digest, ots)?,
        }
        if let Some(check) = &self.check {
            let digest_for_check = message.digest_for_check.as_mut().ok_or(Error::Fault)?;
            check.finish(tweak, digest_for_check, &signature)?;
        }
        if self.key.leaf_is_wanted {
            deferred.keep_for_leaf(index, digest, &signature[self.ots]);
        }
        Ok(Signature::from_signer(signature.publish(), self.scheme, index))
    }
}

impl<T: TweakableHash> Message<T> {
    pub(super) fn index(&self) -> u64 {
        self.index
    }

    /// Takes the next part.
    pub(super) fn update(&mut self, tweak: &T, bytes: &[u8]) {
        self.digest.update(tweak, bytes);
        if let Some(digest) = &mut self.digest_for_check {
            digest.update(tweak, bytes);
        }
    }
}

impl<T: TweakableHash + Sync> OneTimeKey<T> {
    /// `path` is the authentication path of `leaf`, by which a table is checked against the root.
    fn new(trees: &mut Trees<T>, leaf: u32, path: &[u8], early_auth: EarlyAuth) -> Result<Self> {
        let (bottom, tweak) = trees.bottom_mut()?;
        let mut table = None;
        if early_auth == EarlyAuth::Chains {
            let tabulated: TabulatedKey = bottom.key.one_time_keys(tweak).table(leaf)?;
            bottom.check_leaf(tweak, leaf, &tabulated.leaf, path)?;
            table = Some(tabulated.table);
        }
        Ok(Self {
            tree: bottom.key.tree.clone(),
            secret: bottom.key.seeds.secret.clone(),
            wots: bottom.key.shape.wots,
            leaf,
            table,
            leaf_is_wanted: bottom.nodes.wants(leaf),
        })
    }
}

impl<T: TweakableHash> OneTimeKey<T> {
    fn keys<'a>(&'a self, tweak: &'a T) -> OneTimeKeys<'a, T> {
        OneTimeKeys { tweak, tree: &self.tree, secret: &self.secret, wots: self.wots }
    }
}

/// A verification that runs beside the signing, and shares nothing with it but the signature's bytes.
struct ReleaseCheck {
    params: StatefulParams,
    public_seed: Vec<u8>,
    root: Vec<u8>,
}

impl ReleaseCheck {
    fn new<T: TweakableHash>(trees: &Trees<T>) -> Box<Self> {
        let public_seed = trees.secret.seeds.public.clone();
        Box::new(Self { params: trees.params, public_seed, root: trees.secret.root.clone() })
    }

    fn start<T: TweakableHash>(&self, tweak: &T, signature: &[u8]) -> Result<MessageDigest<T>> {
        let key = PublicKeyRef { tweak, public_seed: &self.public_seed, root: &self.root };
        key.start_message(&self.params.parse(signature).map_err(|_| Error::Fault)?)
    }

    fn finish<T: TweakableHash>(
        &self,
        tweak: &T,
        message: &mut MessageDigest<T>,
        signature: &[u8],
    ) -> Result<()> {
        let key = PublicKeyRef { tweak, public_seed: &self.public_seed, root: &self.root };
        let layers = self.params.parse(signature).map_err(|_| Error::Fault)?;
        key.verify_observed(&layers, |_, _, digest| message.finish(tweak, digest), |_, _, _| {})
            .map_err(Error::invalid_signature_as_fault)
    }
}
