//! The keys of pyhsslms, which SPSDK and Trusted Firmware-M use too.
//!
//! ```text
//! LMS:        LMS type | LM-OTS type | SEED | I | q (u32)
//! HSS:        L | 0x11111111 | the top LMS key | for each lower level, its signature and its LMS key
//! older HSS:  L | a count of signatures (u32) | the top LMS key
//! ```
//!
//! In the newer HSS form, each key and signature has its length in front. Lower trees are random.

use alloc::{vec, vec::Vec};

use super::stored::{StoredKey, first_index, level_count, lms_set, tree_type};
use crate::bytes::Reader;
use crate::error::ImportError::{self, Layout};
use crate::lms::types::TreeType;
use crate::lms::{ID_LEN, KeyHeader};

const NEWER_FORM: u32 = 0x1111_1111;

struct Tree<'a> {
    tree_type: TreeType,
    seed: &'a [u8],
    id: &'a [u8],
    /// `q`: the lowest leaf that has not signed.
    next_leaf: u32,
}

pub(super) fn parse(private: &[u8], public: &KeyHeader) -> Result<StoredKey, ImportError> {
    let single = read_tree(private).map(|tree| (1, vec![tree]));
    let (levels, trees) = single.or_else(|| read_hss(private)).ok_or(Layout)?;
    let top = &trees[0];

    // pyhsslms gives the top tree's type to each level that the file lacks.
    let mut types = Vec::from_iter(trees.iter().map(|tree| tree.tree_type));
    types.resize(levels, top.tree_type);
    let params = lms_set(&types, public)?;

    let mut next_index = 0u64;
    for (level, tree) in trees.iter().enumerate() {
        // A tree that has signed the one below it is already one leaf further.
        let has_child = level + 1 < trees.len();
        let leaf = tree.next_leaf.checked_sub(has_child.into()).ok_or(Layout)?;
        next_index = next_index.saturating_add(first_index(&params, level, leaf.into()));
    }
    let key = StoredKey::new(params, top.seed, top.id, next_index);
    Ok(StoredKey { next_top_leaf: top.next_leaf, ..key })
}

/// Returns the count of levels, and the trees that the file has, of which there is at least one.
fn read_hss(private: &[u8]) -> Option<(usize, Vec<Tree<'_>>)> {
    let mut file = Reader(private);
    let levels = level_count(&mut file)?;
    if file.u32()? != NEWER_FORM {
        return Some((levels, vec![read_tree(file.0)?]));
    }
    let mut trees = vec![read_tree(file.sized()?)?];
    while trees.len() < levels && !file.0.is_empty() {
        let _signature = file.sized()?;
        trees.push(read_tree(file.sized()?)?);
    }
    file.0.is_empty().then_some((levels, trees))
}

/// Reads `bytes`, if they are one LMS key and no more.
fn read_tree(bytes: &[u8]) -> Option<Tree<'_>> {
    let mut key = Reader(bytes);
    let tree_type = tree_type(&mut key)?;
    let seed = key.take(tree_type.n())?;
    let id = key.take(ID_LEN)?;
    let next_leaf = key.u32()?;
    key.0.is_empty().then_some(Tree { tree_type, seed, id, next_leaf })
}
