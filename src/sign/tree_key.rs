//! The seeds of each tree, which all derive from those of the top one.
//!
//! Secrets are derived as in the RFCs' examples and SP 800-208:
//!
//! | value | derivation |
//! | --- | --- |
//! | LMS, with `D(j) = H(I ‖ u32(q) ‖ u16(j) ‖ 0xff ‖ SEED)` of the tree that signs | chain i starts at `D(i)`; `C = D(0xfffd)`; child `SEED = D(0xfffe)`; child `I` is the first 16 bytes of `D(0xffff)` |
//! | XMSS chain secret | `PRF_keygen(SK_SEED, SEED ‖ ADRS)` |

use subtle::{Choice, ConstantTimeEq};
use zeroize::Zeroizing;

use crate::error::{Result, fault_unless};
use crate::layer::{Shape, TreePlace};
use crate::lms::ID_LEN;
use crate::params::StatefulParams;
use crate::store::secret::Seeds;
use crate::tweak::{Chain, HashResult, TreeId, TweakableHash};
use crate::wipe;
use crate::wots::OneTimeKeys;

// The numbers under which RFC 8554 Appendix A's derivation gives a child's `SEED` and `I`. The RFC
// leaves them open; these reproduce its examples. Changing them would break every stored key.
const CHILD_SEED: usize = 0xfffe;
const CHILD_ID: usize = 0xffff;

/// All that computing the leaves of one tree needs.
pub(super) struct TreeKey<T: TweakableHash> {
    pub(super) place: TreePlace,
    pub(super) shape: Shape,
    pub(super) seeds: Seeds,
    /// What the tweakable hash has set up for this tree.
    pub(super) tree: T::Tree,
}

/// The key of a lower tree, derived twice over so that a glitch shows: see [`lower_tree`](super::lower_tree).
pub(super) struct TwinKeys<T: TweakableHash> {
    pub(super) key: TreeKey<T>,
    pub(super) twin: TreeKey<T>,
}

impl<T: TweakableHash> TreeKey<T> {
    /// The key of the tree at `level` that the signature with `index` goes through.
    pub(super) fn derive(
        params: &StatefulParams,
        top_seeds: &Seeds,
        tweak: &T,
        level: usize,
        index: u64,
    ) -> Result<Self> {
        // The compiler must not see that two derivations are the same, or it could merge them.
        let index = core::hint::black_box(index);
        let mut key = Self::new(params, top_seeds.clone(), tweak, 0, index)?;
        for parent_level in 0..level {
            let leaf = params.locate(parent_level, index).leaf;
            let seeds = child_seeds(params, tweak, &key.tree, &key.seeds, leaf)?;
            key = Self::new(params, seeds, tweak, parent_level + 1, index)?;
        }
        Ok(key)
    }

    fn new(
        params: &StatefulParams,
        seeds: Seeds,
        tweak: &T,
        level: usize,
        index: u64,
    ) -> Result<Self> {
        let place = TreePlace { level, tree: params.locate(level, index).tree };
        let tree = tweak.tree(&tree_id(params, place, &seeds))?;
        Ok(Self { place, shape: params.shape(level), seeds, tree })
    }

    pub(super) fn one_time_keys<'a>(&'a self, tweak: &'a T) -> OneTimeKeys<'a, T> {
        OneTimeKeys { tweak, tree: &self.tree, secret: &self.seeds.secret, wots: self.shape.wots }
    }

    pub(super) fn id(&self, params: &StatefulParams) -> TreeId<'_> {
        tree_id(params, self.place, &self.seeds)
    }
}

impl<T: TweakableHash> TwinKeys<T> {
    /// [`TreeKey::derive`], twice. It fails unless both give the same.
    pub(super) fn derive(
        params: &StatefulParams,
        top_seeds: &Seeds,
        tweak: &T,
        level: usize,
        index: u64,
    ) -> Result<Self> {
        let key = TreeKey::derive(params, top_seeds, tweak, level, index)?;
        let twin = TreeKey::derive(params, top_seeds, tweak, level, index)?;
        fault_unless(key.place == twin.place)?;
        fault_unless(key.seeds.public == twin.seeds.public)?;
        fault_unless(declassify(key.seeds.secret.ct_eq(&twin.seeds.secret)))?;
        Ok(Self { key, twin })
    }
}

/// The seeds of the tree that `leaf` of the parent signs.
pub(crate) fn child_seeds<T: TweakableHash>(
    params: &StatefulParams,
    tweak: &T,
    parent: &T::Tree,
    parent_seeds: &Seeds,
    leaf: u32,
) -> HashResult<Seeds> {
    match params {
        // In HSS they are derived as the secrets of two chains that no one-time key has.
        StatefulParams::Lms(_) => {
            let n = params.suite().n;
            let chains = [CHILD_SEED, CHILD_ID].map(|number| Chain::new(leaf, number, 0, 0));
            let mut nodes = Zeroizing::new([0; 64]);
            wipe::stack_after(tweak, || {
                tweak.secrets(parent, &parent_seeds.secret, &chains, &mut nodes[..2 * n])
            })?;
            let secret = Zeroizing::new(nodes[..n].to_vec());
            Ok(Seeds { secret, public: nodes[n..][..ID_LEN].to_vec() })
        }
        // In XMSS^MT all trees share their seeds, and their addresses keep them apart.
        StatefulParams::Xmss(_) => Ok(parent_seeds.clone()),
    }
}

/// The root to which `path` leads from `leaf` of the top tree that `seeds` give.
#[cfg(feature = "std")]
pub(crate) fn root_above_top_leaf(
    params: &StatefulParams,
    seeds: &Seeds,
    leaf: u32,
    path: &[u8],
) -> Result<alloc::vec::Vec<u8>> {
    let tweak = super::signer::built_in_tweak(params.any())?;
    let top = TreeKey::derive(params, seeds, &tweak, 0, 0)?;
    let mut node = alloc::vec![0; params.suite().n];
    top.one_time_keys(&tweak).leaves(leaf, &mut node)?;
    tweak.climb(&top.tree, leaf, &mut node, path)?;
    Ok(node)
}

fn tree_id<'a>(params: &StatefulParams, place: TreePlace, seeds: &'a Seeds) -> TreeId<'a> {
    TreeId {
        public_seed: &seeds.public,
        layer: (params.bottom() - place.level) as u32,
        index: place.tree,
        height: params.shape(place.level).height,
    }
}

/// Branches on a comparison of secrets. It is out of line and has a real branch, so that the check
/// for constant time can excuse this one function and nothing else.
#[inline(never)]
fn declassify(choice: Choice) -> bool {
    if choice.into() { core::hint::black_box(true) } else { false }
}
