//! Choosing the indices that are safe to take over, and making the key directory that has them.

use alloc::vec::Vec;
use core::{fmt, ops::Range};
use std::path::Path;

use super::stored::{StoredKey, first_index};
use super::{ForeignKey, Source};
use crate::error::{ImportError, Result};
use crate::layer::Layers;
use crate::ledger::NewKey;
use crate::sign::{Options, Signer, root_above_top_leaf};
use crate::store::dir::{ImportRecord, NewDirectory};
use crate::store::secret::key_id;
use crate::store::{KeyDir, Witness};

/// What is known, apart from the key's file, of how far the old signer got.
///
/// The file alone is not enough: it may be a backup, and SPSDK never advances the index in it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Used<'a> {
    /// The signature with the highest index that the key, or this shard of it, ever made. Its message is not needed. That
    /// of one LMS tree may have HSS framing or not.
    LastSignature(&'a [u8]),
    /// An index above every one that the key ever used.
    NextIndex(u64),
}

/// An import that has written nothing yet.
#[must_use = "nothing is imported until `run` is called"]
pub struct Plan {
    key: ForeignKey,
    claim: Claim,
    unused: Range<u64>,
    is_recorded_for_user: bool,
}

/// What a [`Used`] says.
struct Claim {
    next_index: u64,
    /// The top layer of the last signature, if that was given.
    top_layer: Option<TopLayer>,
}

struct TopLayer {
    leaf: u32,
    path: Vec<u8>,
}

impl ForeignKey {
    /// Works out which indices to take over: those above both the file's index and `used`, and
    /// below the limit of a shard.
    ///
    /// With several levels, only whole top leaves that have never signed are taken. A leaf that has
    /// signed the old signer's lower tree must not sign ours, which may be another.
    ///
    /// # Errors
    ///
    /// [`ImportError::NothingLeft`] if that leaves none, and [`Signature`](crate::Error::Signature)
    /// if the last signature is not one of this key's set.
    pub fn plan(self, used: Used<'_>) -> Result<Plan> {
        let claim = match used {
            Used::NextIndex(next_index) => Claim { next_index, top_layer: None },
            Used::LastSignature(signature) => self.read_last_signature(signature)?,
        };
        let next_index = claim.next_index.max(self.stored.next_index);
        let unused = under_unused_top_leaves(&self.stored, next_index);
        if unused.is_empty() {
            return Err(ImportError::NothingLeft { next_index, limit: self.stored.limit }.into());
        }
        Ok(Plan { key: self, claim, unused, is_recorded_for_user: false })
    }

    fn read_last_signature(&self, signature: &[u8]) -> Result<Claim> {
        let info = self.public_key.parse(signature).or_else(|error| {
            let reframed = self.public_key.reframed();
            reframed.and_then(|key| key.parse(signature).ok()).ok_or(error)
        })?;
        let top = info.params.stateful()?.parse(signature)?.layer(0, &[])?;
        Ok(Claim {
            // A signature whose index exceeds a `u64` is beyond all that a signer here can reach.
            next_index: info.index.map_or(u64::MAX, |index| index.saturating_add(1)),
            top_layer: Some(TopLayer { leaf: top.position.leaf, path: top.path.to_vec() }),
        })
    }
}

/// The indices of every top leaf that has not signed, and that has all of its own from `next_index`
/// up to the key's limit. With one level, a top leaf has one index.
fn under_unused_top_leaves(key: &StoredKey, next_index: u64) -> Range<u64> {
    let indices_per_leaf = first_index(&key.params, 0, 1);
    let first_leaf = next_index.div_ceil(indices_per_leaf).max(key.next_top_leaf.into());
    let start = first_index(&key.params, 0, first_leaf);
    // The next shard goes through the leaf in which this one ends. A whole key has no neighbour,
    // even if its capacity is capped in the middle of a leaf.
    let is_shard = key.limit < key.params.capacity();
    let shared_with_next_shard = if is_shard { key.limit % indices_per_leaf } else { 0 };
    start..key.limit - shared_with_next_shard
}

impl Plan {
    /// The indices that the new directory gets.
    pub fn unused(&self) -> Range<u64> {
        self.unused.clone()
    }

    /// The next index as [`Used`] has it, to compare with [`ForeignKey::stored_index`].
    pub fn claimed_index(&self) -> u64 {
        self.claim.next_index
    }

    /// How many indices the old signer has not used, and the new directory does not get.
    pub fn given_up(&self) -> u64 {
        let next_index = self.claim.next_index.max(self.key.stored.next_index);
        (self.unused.start - next_index) + (self.key.stored.limit - self.unused.end)
    }

    /// Has the state directory record the import even if the options put the witness elsewhere, or
    /// ask for none, provided that it can be written. A later import by this user then finds it.
    pub fn record_for_user(self) -> Self {
        Self { is_recorded_for_user: true, ..self }
    }

    /// Builds the top tree, which takes as long as making the key did, and makes a key directory in
    /// `dir` if that gives the public key. `dir` and `options` are as for [`Signer::create_with`].
    ///
    /// The directory's first ledger has only the [`unused`](Self::unused) indices, so no crash can
    /// leave one that offers others.
    ///
    /// The witness is [`Witness::StateDirectory`] by default, because the import is recorded beside
    /// it. A second import of any of the same indices is refused if its witness's directory or the
    /// state directory has that record. So with any other witness, call
    /// [`record_for_user`](Self::record_for_user). **On another machine, or with another user's state
    /// directory, nothing can refuse it.**
    ///
    /// # Errors
    ///
    /// [`ImportError::Derivation`] if the root is not the public key's,
    /// [`ImportError::OtherSignature`] if the last signature is another key's, and
    /// [`AlreadyExists`](crate::StoreErrorKind::AlreadyExists) for a second import.
    pub fn run(self, dir: impl AsRef<Path>, options: Options) -> Result<Signer> {
        self.run_in(&KeyDir::new(dir)?, options)
    }

    pub(crate) fn run_in(self, dir: &KeyDir, mut options: Options) -> Result<Signer> {
        let ForeignKey { source, stored, public_key } = self.key;
        let params = stored.params.any();
        let public_bytes = public_key.to_bytes();

        let witness = options.witness.take().unwrap_or(Witness::StateDirectory);
        let new_dir = NewDirectory::for_key(dir, Some(&witness))?;
        let new_dir = new_dir.with_target(options.target.take())?;
        let record = ImportRecord::new(dir, &witness, &stored.seeds.public, self.unused.clone())?;
        record.refuse_if_imported()?;

        // Without its message a signature cannot be verified. But only this key has a path that
        // leads from that top leaf to its root, and the leaf is all that the plan takes from it.
        let mut is_own_signature = true;
        if let Some(TopLayer { leaf, path }) = &self.claim.top_layer {
            let root = root_above_top_leaf(&stored.params, &stored.seeds, *leaf, path)?;
            is_own_signature = *params.encode_key(&stored.seeds.public, &root) == *public_bytes;
        }

        let first_index = self.unused.start;
        let store = |new: NewKey<'_>| {
            // The id covers the root that was just computed. A wrong root would make any signature
            // look like another key's, so this is told first.
            if new.key_id() != key_id(params, &public_bytes) {
                return Err(wrong_root(source).into());
            }
            if !is_own_signature {
                return Err(ImportError::OtherSignature.into());
            }
            new_dir.fill_with(new, self.unused, || record.write(self.is_recorded_for_user))
        };
        let mut signer = Signer::from_seeds(params, stored.seeds, first_index, options, store)?;
        signer.use_cache_of(dir);
        Ok(signer)
    }
}

fn wrong_root(source: Source) -> ImportError {
    ImportError::Derivation(match source {
        Source::XmssReference => {
            "the seed does not give the public key's root; unless the file is damaged, the XMSS \
             reference code made it before April 2020, when it derived one-time keys in another way"
        }
        _ => {
            "the seed does not give the public key's root; unless the file is damaged, its signer \
             derives one-time keys in another way"
        }
    })
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan")
            .field("key", &self.key)
            .field("unused", &self.unused)
            .finish_non_exhaustive()
    }
}
