//! Whichever tweakable hash a stateful set has, chosen at run time.

#[cfg(feature = "std")]
use super::Claim;
use super::lms::PrefixTree;
use super::xmss::MaskedTree;
use super::{
    Chain, Construction, HashResult, Masked, Position, Prefix, Suite, TreeId, TweakableHash,
};
use crate::error::HashError;
use crate::hash::{Hash, HashFunction};
#[cfg(feature = "research")]
use crate::research::simple::{Simple, SimpleTree};

/// The tweakable hash of any stateful set, over the hash `H`: see [`Params::tweak`](crate::xmss::Params::tweak).
///
/// For every standard XMSS set it is [`Masked`]. Naming that type instead links only that one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tweak<H = HashFunction>(Chosen<H>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Chosen<H> {
    Prefix(Prefix<H>),
    Masked(Masked<H>),
    #[cfg(feature = "research")]
    Simple(Simple<H>),
}

/// What the hashing of one tree needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ChosenTree<State> {
    Prefix(PrefixTree),
    Masked(MaskedTree<State>),
    #[cfg(feature = "research")]
    Simple(SimpleTree<State>),
}

impl<H: Hash> Tweak<H> {
    pub(crate) fn new(construction: Construction, hash: H, n: u8) -> Self {
        Self(match construction {
            Construction::Prefix => Chosen::Prefix(Prefix::new(hash, n.into())),
            #[cfg(feature = "research")]
            Construction::Simple => Chosen::Simple(Simple::new(hash)),
            #[cfg(feature = "research")]
            Construction::SimplePre => Chosen::Simple(Simple::pre(hash)),
            _ => Chosen::Masked(Masked::new(hash, n.into())),
        })
    }
}

/// Evaluates `$body` on whichever construction was chosen.
macro_rules! on_chosen {
    ($tweak:expr, $inner:ident => $body:expr) => {
        match &$tweak.0 {
            Chosen::Prefix($inner) => $body,
            Chosen::Masked($inner) => $body,
            #[cfg(feature = "research")]
            Chosen::Simple($inner) => $body,
        }
    };
}

/// Passes on the methods that take a tree.
macro_rules! forward {
    ($($name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        #[inline]
        fn $name(&self, tree: &Self::Tree, $($arg: $type),*) -> HashResult$(<$result>)? {
            match (&self.0, tree) {
                (Chosen::Prefix(tweak), ChosenTree::Prefix(tree)) => tweak.$name(tree, $($arg),*),
                (Chosen::Masked(tweak), ChosenTree::Masked(tree)) => tweak.$name(tree, $($arg),*),
                #[cfg(feature = "research")]
                (Chosen::Simple(tweak), ChosenTree::Simple(tree)) => tweak.$name(tree, $($arg),*),
                // The caller has passed the tree of another construction.
                _ => Err(HashError::MISUSE),
            }
        }
    )*};
}

impl<H: Hash> TweakableHash for Tweak<H> {
    type Tree = ChosenTree<H::State>;
    type Message = H::State;
    const BATCHED: bool = H::BATCHED;
    const MAX_N: usize = H::MAX_LEN;

    fn suite(&self) -> Suite {
        on_chosen!(self, tweak => tweak.suite())
    }

    fn tree(&self, id: &TreeId<'_>) -> HashResult<Self::Tree> {
        match &self.0 {
            Chosen::Prefix(tweak) => tweak.tree(id).map(ChosenTree::Prefix),
            Chosen::Masked(tweak) => tweak.tree(id).map(ChosenTree::Masked),
            #[cfg(feature = "research")]
            Chosen::Simple(tweak) => tweak.tree(id).map(ChosenTree::Simple),
        }
    }

    forward! {
        secrets(secret: &[u8], chains: &[Chain], nodes: &mut [u8]);
        advance(chains: &[Chain], nodes: &mut [u8]);
        tabulate(chains: &[Chain], table: &mut [u8]);
        leaf(leaf: u32, len: usize, end: impl FnMut(usize, &mut [u8]) -> HashResult, out: &mut [u8]);
        leaves(first: u32, len: usize, ends: &mut [u8], out: &mut [u8]);
        parents(height: u32, first: u32, nodes: &mut [u8]);
        climb(leaf: u32, node: &mut [u8], path: &[u8]);
        randomizer(secret: &[u8], position: Position, out: &mut [u8]);
        start_message(position: Position, randomizer: &[u8], root: &[u8]) -> H::State;
        derive_tweaks(leaf: u32, len: usize, end: u8, tweaks: &mut [u8]);
        recover_leaf(tweaks: &[u8], chains: &[Chain], nodes: &mut [u8], out: &mut [u8]);
    }

    #[cfg(feature = "std")]
    forward! {
        digest_candidates(candidates: &super::Candidates<'_>, visit: impl FnMut(u64, &[u8]));
    }

    fn update_message(&self, message: &mut H::State, bytes: &[u8]) -> HashResult {
        on_chosen!(self, tweak => tweak.update_message(message, bytes))
    }

    fn finish_message(&self, message: &mut H::State, out: &mut [u8]) -> HashResult {
        on_chosen!(self, tweak => tweak.finish_message(message, out))
    }

    fn tweaks_len(&self, len: usize, end: u8) -> usize {
        on_chosen!(self, tweak => tweak.tweaks_len(len, end))
    }

    #[cfg(feature = "std")]
    fn digest_claims(&self, claims: &[Claim<'_>], root: &[u8], digests: &mut [u8]) -> HashResult {
        on_chosen!(self, tweak => tweak.digest_claims(claims, root, digests))
    }

    #[cfg(feature = "std")]
    fn climb_claims(
        &self,
        claims: &[Claim<'_>],
        len: usize,
        ends: &mut [u8],
        roots: &mut [u8],
    ) -> HashResult {
        on_chosen!(self, tweak => tweak.climb_claims(claims, len, ends, roots))
    }

    #[cfg(feature = "alloc")]
    fn self_test(&self, key: &crate::tweak::KeyExtent) -> crate::Result<()> {
        on_chosen!(self, tweak => tweak.self_test(key))
    }

    #[inline(always)]
    fn scrub(&self) {
        on_chosen!(self, tweak => tweak.scrub());
    }
}
