//! The LMS and HSS keys of Bouncy Castle.
//!
//! ```text
//! LMS:  0 | LMS type | LM-OTS type | I | q (u32) | limit (u32) | length of SEED | SEED | [nodes]
//! HSS:  version | L | next index (u64) | limit (u64) | is a shard (1) | L LMS keys | L-1 signatures
//! ```
//!
//! The nodes are a count and that many hashes. In HSS, the keys of version 1 have them, and those
//! of version 0 do not. `extractKeyShard` makes a key whose limit is below the capacity.

use alloc::{vec, vec::Vec};

use super::stored::{StoredKey, first_index, level_count, lms_set, tree_type};
use crate::bytes::Reader;
use crate::error::ImportError::{self, Derivation, Layout};
use crate::lms::types::TreeType;
use crate::lms::{ID_LEN, KeyHeader};

struct Key<'a> {
    /// From the top down. There is at least one.
    trees: Vec<Tree<'a>>,
    next_index: u64,
    limit: u64,
}

struct Tree<'a> {
    tree_type: TreeType,
    id: &'a [u8],
    /// `q`: the lowest leaf that has not signed.
    next_leaf: u32,
    leaf_limit: u32,
    seed: &'a [u8],
}

pub(super) fn parse(private: &[u8], public: &KeyHeader) -> Result<StoredKey, ImportError> {
    #[cfg(feature = "pkix")]
    let private = inside_pkcs8(private).unwrap_or(private);
    let key = read_hss(private).or_else(|| read_lms(private)).ok_or(Layout)?;
    let types = Vec::from_iter(key.trees.iter().map(|tree| tree.tree_type));
    let params = lms_set(&types, public)?;

    let top = &key.trees[0];
    if top.seed.len() != top.tree_type.n() {
        return Err(Derivation(
            "this key of Bouncy Castle has a seed of another length than its hashes, so its \
             one-time keys are not derived as in RFC 8554 Appendix A",
        ));
    }
    let top_limit = first_index(&params, 0, top.leaf_limit.into());
    Ok(StoredKey {
        next_top_leaf: top.next_leaf,
        limit: params.capacity().min(key.limit).min(top_limit),
        ..StoredKey::new(params, top.seed, top.id, key.next_index)
    })
}

fn read_hss(private: &[u8]) -> Option<Key<'_>> {
    let mut file = Reader(private);
    let version = file.u32().filter(|&version| version <= 1)?;
    let levels = level_count(&mut file)?;
    let next_index = file.uint(8)?;
    // The limit holds whatever the flag says, as a key that is made from an LMS shard has no flag.
    let limit = file.uint(8)?;
    let _is_shard = file.take(1)?;

    let mut trees = Vec::new();
    for _ in 0..levels {
        let tree = read_tree(&mut file)?;
        if version == 1 {
            skip_nodes(&mut file, tree.tree_type)?;
        }
        trees.push(tree);
    }
    for parent in &trees[..levels - 1] {
        file.take(parent.tree_type.signature_len())?;
    }
    file.0.is_empty().then_some(Key { trees, next_index, limit })
}

fn read_lms(private: &[u8]) -> Option<Key<'_>> {
    let mut file = Reader(private);
    let tree = read_tree(&mut file)?;
    if !file.0.is_empty() {
        skip_nodes(&mut file, tree.tree_type)?;
    }
    let next_index = tree.next_leaf.into();
    let limit = tree.leaf_limit.into();
    file.0.is_empty().then_some(Key { trees: vec![tree], next_index, limit })
}

fn read_tree<'a>(file: &mut Reader<'a>) -> Option<Tree<'a>> {
    file.u32().filter(|&version| version == 0)?;
    Some(Tree {
        tree_type: tree_type(file)?,
        id: file.take(ID_LEN)?,
        next_leaf: file.u32()?,
        leaf_limit: file.u32()?,
        seed: file.sized()?,
    })
}

fn skip_nodes(file: &mut Reader<'_>, tree_type: TreeType) -> Option<()> {
    let count = usize::try_from(file.u32()?).ok()?;
    file.take(count.checked_mul(tree_type.n())?).map(drop)
}

/// The key in a `PrivateKeyInfo` (RFC 5958 §2). Bouncy Castle puts the count of levels in front
/// of it, and a second OCTET STRING round both. Nothing is copied, so nothing needs wiping.
#[cfg(feature = "pkix")]
fn inside_pkcs8(private: &[u8]) -> Option<&[u8]> {
    use der::Decode;
    use der::asn1::{AnyRef, OctetStringRef};

    let fields = Vec::<AnyRef<'_>>::from_der(private).ok()?;
    let [_version, _algorithm, private_key, ..] = fields[..] else { return None };
    let mut key = Reader(<&OctetStringRef>::from_der(private_key.value()).ok()?.as_bytes());
    level_count(&mut key)?;
    Some(key.0)
}
