//! The lower trees that accepted signatures vouch for, in a bounded memory that threads share.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;
use std::sync::RwLock;

use crate::bytes::{MAX_N, Node, put};
use crate::verify::audit::Signed;

/// When the accepted signatures take this much, all are forgotten. That costs only time.
const MAX_BYTES: usize = 32 << 20;

/// More than one level of a signature takes beside its bytes: a `Signed`, and an entry in the map.
const BYTES_FOR_A_LEVEL: usize = 512;

/// The root of a tree below the top one.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TreeRoot {
    root: Node,
    level: usize,
}

impl TreeRoot {
    pub(super) fn new(level: usize, node: &[u8]) -> Self {
        let mut root = [0; MAX_N];
        put(&mut root, 0, node);
        Self { root, level }
    }
}

/// A signature that was valid.
#[derive(Debug)]
pub(super) struct Accepted {
    pub(super) signature: Vec<u8>,
    /// What each of its upper layers signed, from the bottom up.
    signed: Vec<Signed>,
}

impl Accepted {
    pub(super) fn new(signature: &[u8], signed: Vec<Signed>) -> Self {
        Self { signature: signature.to_vec(), signed }
    }

    /// What the layers above `level` signed, from the bottom up.
    pub(super) fn signed_above(&self, level: usize) -> &[Signed] {
        &self.signed[self.signed.len() - level..]
    }
}

/// For each root, an accepted signature whose walk went through it.
#[derive(Debug, Default)]
pub struct KnownTrees(RwLock<Trees>);

#[derive(Debug, Default)]
struct Trees {
    by_root: BTreeMap<TreeRoot, Arc<Accepted>>,
    /// At least the bytes that the map holds.
    bytes: usize,
}

// The lock is poisoned only if a thread has panicked. Nothing is known then, and all is checked in full.
impl KnownTrees {
    pub(super) fn get(&self, tree: &TreeRoot) -> Option<Arc<Accepted>> {
        self.0.read().ok()?.by_root.get(tree).cloned()
    }

    /// Notes that the walk of `accepted` went through each of `roots`.
    pub(super) fn insert(&self, roots: Vec<TreeRoot>, accepted: Accepted) {
        let Ok(mut trees) = self.0.write() else { return };
        let bytes = accepted.signature.len() + accepted.signed.len() * BYTES_FOR_A_LEVEL;
        if trees.bytes + bytes > MAX_BYTES {
            *trees = Trees::default();
        }
        trees.bytes += bytes;
        let accepted = Arc::new(accepted);
        for root in roots {
            trees.by_root.insert(root, accepted.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use super::{Accepted, KnownTrees, MAX_BYTES, TreeRoot};

    #[test]
    fn a_full_memory_forgets_all_but_the_newest() {
        let known = KnownTrees::default();
        let signature = vec![0; MAX_BYTES / 4];
        let root = |number: u8| TreeRoot::new(1, &[number; 32]);
        let is_known = |number: u8| known.get(&root(number)).is_some();
        for number in 0..5 {
            assert!((0..number).all(is_known));
            known.insert(vec![root(number)], Accepted::new(&signature, vec![]));
        }
        assert_eq!([0, 1, 2, 3, 4].map(is_known), [false, false, false, false, true]);
    }
}
