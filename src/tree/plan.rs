//! The strategies for keeping a tree, and what each costs in memory and in work.

use super::bds::{Bds, Config};
use super::{StoredTree, Traversal};

/// How a signer trades memory for time. All strategies give the same signatures.
///
/// For a tree of height H:
///
/// | strategy | nodes kept | most leaves computed for a path |
/// | --- | --- | --- |
/// | `Stored`, if the tree fits the memory budget | `2^(H+1)` | 0 |
/// | `Stored`, if not | from `2^(H/2+3)` | 1 |
/// | `Bds` | about `3.5 H + 2^K` | `ceil((H-K)/2)`, and the last one signed with |
/// | `BalancedBds` | `(H-K)^2/2` more | `ceil((H-K+1)/4)`, and the last one signed with |
///
/// The leaf that has just signed comes free from a chain table, or at half price from the
/// signature.
///
/// In HSS and XMSS^MT, each signature also adds a leaf to the next bottom tree, and at most one to
/// a next upper tree. Each counts double, because lower trees are built twice.
///
/// BDS states and half-built trees are saved to the cache when the signer is dropped, and with BDS
/// also after every 1,024 signatures. So is a lower tree that was built ahead: a crash means
/// building it again. Without look-ahead, the signature that enters a tree or a subtree builds and
/// saves all of it. A jump over d indices costs:
///
/// | what | leaves |
/// | --- | --- |
/// | a tree stored in part | one subtree below the stored levels, and the next one's missed leaves spread out |
/// | BDS | d steps or the whole tree, whichever is less |
/// | within a lower tree | the next tree's missed leaves, spread over the signatures that are left |
/// | into another lower tree | twice all that it still lacks |
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Strategy {
    /// Stores as many levels as the memory budget allows.
    #[default]
    Stored,
    /// The traversal of Buchmann, Dahmen and Schneider.
    Bds {
        /// The top levels whose right nodes are retained: from 1 to the height of the lowest tree.
        k: u32,
    },
    /// BDS with cached right nodes (Eisenbarth, von Maurich and Ye), for about half the work.
    BalancedBds {
        /// As for `Bds`.
        k: u32,
    },
}

/// A strategy, fitted to the trees of one level of a key.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub(crate) strategy: Strategy,
    pub(crate) n: usize,
    pub(crate) height: u32,
    /// How many levels a stored tree keeps. BDS ignores it.
    pub(crate) levels: u32,
}

/// An amount of work on a tree: how many nodes of each kind are computed.
#[cfg(feature = "std")]
#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeCount {
    pub(crate) leaves: u64,
    pub(crate) parents: u64,
}

impl Plan {
    /// The plan for `strategy` that needs least memory.
    pub(crate) fn least(strategy: Strategy, n: usize, height: u32) -> Self {
        Self { strategy, n, height, levels: StoredTree::fewest_levels(height) }
    }

    /// The parameters of BDS, or `None` for a stored tree.
    pub(crate) fn bds(self) -> Option<Config> {
        let Self { n, height, .. } = self;
        match self.strategy {
            Strategy::Stored => None,
            Strategy::Bds { k } => Some(Config { n, height, k, balanced: false }),
            Strategy::BalancedBds { k } => Some(Config { n, height, k, balanced: true }),
        }
    }

    /// The bytes of nodes that one tree needs.
    pub(crate) fn memory(self) -> usize {
        match self.bds() {
            Some(config) => config.memory(),
            None => StoredTree::memory(self.n, self.height, self.levels),
        }
    }

    /// The nodes that all paths of a tree compute together, if BDS is given its left leaves.
    #[cfg(feature = "std")]
    pub(crate) fn work(self) -> NodeCount {
        if let Some(config) = self.bds() {
            return config.work();
        }
        // Each subtree below the cut is computed once more, except the first, which was kept.
        let cut = self.cut();
        let subtrees = if cut == 0 { 0 } else { (1 << (self.levels - 1)) - 1 };
        let leaves = subtrees << cut;
        NodeCount { leaves, parents: leaves - subtrees }
    }

    /// A bound on the nodes that any one path computes.
    #[cfg(feature = "std")]
    pub(crate) fn most_work(self) -> NodeCount {
        if let Some(config) = self.bds() {
            return config.most_work();
        }
        // One leaf is added to the next subtree, and the last one completes a parent at each height.
        let cut = u64::from(self.cut());
        NodeCount { leaves: cut.min(1), parents: cut }
    }

    /// The height of the lowest level of a stored tree.
    #[cfg(feature = "std")]
    fn cut(self) -> u32 {
        self.height + 1 - self.levels
    }

    /// Two bytes for the header of a saved state, so that it is never loaded under another plan.
    pub(crate) fn code(self) -> [u8; 2] {
        match self.strategy {
            Strategy::Stored => [0, self.levels as u8],
            Strategy::Bds { k } => [1, k as u8],
            Strategy::BalancedBds { k } => [2, k as u8],
        }
    }

    /// Makes a tree that is still to be [grown](Traversal::grow), for a first path at `leaf`.
    pub(crate) fn blank(self, leaf: u32) -> Traversal {
        match self.bds() {
            Some(config) => Traversal::Bds(Bds::blank(config, leaf)),
            None => Traversal::Stored(StoredTree::blank(self.n, self.height, self.levels, leaf)),
        }
    }
}
