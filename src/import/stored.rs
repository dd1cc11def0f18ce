//! What a private key's file says, whichever signer wrote it.

use zeroize::Zeroizing;

use crate::bytes::Reader;
use crate::error::ImportError;
use crate::lms::types::TreeType;
use crate::lms::{self, KeyHeader, Level};
use crate::params::StatefulParams;
use crate::scheme::Scheme;
use crate::store::secret::Seeds;

pub(super) struct StoredKey {
    pub(super) params: StatefulParams,
    /// Those of the top tree. A lower tree that the file holds is never used.
    pub(super) seeds: Seeds,
    /// The index that its signer would use next.
    pub(super) next_index: u64,
    /// The lowest top leaf that has not signed, or 0 if the file does not say. Some signers sign a
    /// lower tree before its first message, which `next_index` does not show.
    pub(super) next_top_leaf: u32,
    /// The indices from this one on belong to other shards, or to no key.
    pub(super) limit: u64,
}

impl StoredKey {
    /// A key that has all indices from `next_index` on.
    pub(super) fn new(
        params: StatefulParams,
        secret_seed: &[u8],
        public_seed: &[u8],
        next_index: u64,
    ) -> Self {
        let secret = Zeroizing::new(secret_seed.to_vec());
        let seeds = Seeds { secret, public: public_seed.to_vec() };
        Self { params, seeds, next_index, next_top_leaf: 0, limit: params.capacity() }
    }
}

/// The first index that goes through `leaf` of the first tree at `level`. It is capped at
/// `u64::MAX`, which no key has as an index.
pub(super) fn first_index(params: &StatefulParams, level: usize, leaf: u64) -> u64 {
    let indices_per_leaf = crate::layer::capacity(params.height_below(level));
    leaf.saturating_mul(indices_per_leaf)
}

/// Reads an LMS type code and an LM-OTS type code.
pub(super) fn tree_type(file: &mut Reader<'_>) -> Option<TreeType> {
    let lms_code = file.u32()?;
    let ots_code = file.u32()?;
    TreeType::from_codes(lms_code, ots_code).ok()
}

/// The set with these trees, top first. One tree is framed as `public` is.
pub(super) fn lms_set(
    trees: &[TreeType],
    public: &KeyHeader,
) -> Result<StatefulParams, ImportError> {
    let [top, lower @ ..] = trees else { return Err(ImportError::Layout) };
    if lower.iter().any(|tree| tree.hashing != top.hashing) {
        return Err(ImportError::MixedHashes);
    }
    let is_bare = lower.is_empty() && public.hss_levels.is_none();
    let scheme = if is_bare { Scheme::Lms } else { Scheme::Hss };
    let mut params = lms::Params::single(scheme, top.hashing, top.level);
    for tree in lower {
        params = params.with_level(tree.level).ok_or(ImportError::Layout)?;
    }
    Ok(StatefulParams::Lms(params))
}

/// Reads the count of levels of an HSS key.
pub(super) fn level_count(file: &mut Reader<'_>) -> Option<usize> {
    let count = usize::try_from(file.u32()?).ok()?;
    (1..=lms::MAX_LEVELS).contains(&count).then_some(count)
}

/// Every type of tree that has the hash of `public`.
pub(super) fn tree_types_like(public: &KeyHeader) -> impl Iterator<Item = TreeType> {
    let hashing = public.top.hashing;
    Level::all().map(move |level| TreeType { hashing, level })
}
