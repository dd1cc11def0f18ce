//! The tree traversal of Buchmann, Dahmen and Schneider (BDS), and its balanced form.
//!
//! Names and numbers are those of Eisenbarth, von Maurich and Ye, whose appendix gives both forms
//! as Algorithms 1 to 3. docs/papers.md has the reference.
//!
//! The state holds the authentication path of one leaf, s, and a step turns it into that of s + 1.
//! A step brings one new left node into the path, and new right nodes at every height below that.
//!
//! - A **left node** is cheap. Both of its children were in earlier paths, so it takes one hash.
//!   At height 0 it is the leaf that has just signed, which the signature gives almost for free.
//! - A **right node** lies over leaves that have not been visited, and must be computed from all of
//!   them. Those of the top K levels would cost most, so they are retained from key generation.
//!   Each lower height has a *treehash instance*, which computes the next right node of that height
//!   a few leaves at a time. An instance is named by its height.
//!
//! The balanced form (§3.2) notices that every second node of an instance is the right child of a
//! node that the instance above has computed. Keeping such nodes saves about half of the leaves.
//!
//! BDS takes each left leaf from the signature that was just made with it, which may not have been
//! verified. So the leaf enters the state only if it leads to the root. If it does not, the leaf is
//! computed from its seed, and the signer gives `Error::Fault` once, without spending an index or
//! dropping a tree.

mod config;
mod nodes;

use alloc::{vec, vec::Vec};

pub(crate) use self::config::Config;
use self::config::next_right_node;
use self::nodes::{Nodes, Slot};
use super::treehash::Stack;
use super::{Fields, NodeId, Source};
use crate::bytes::{MAX_N, copy};
use crate::error::{Result, fault_unless};
use crate::tweak::HashResult;

/// Whether a node that came from outside the state was the leaf that it was said to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Claim {
    Right,
    Wrong,
}

// The values of `Bds::leaf_status`. It is a number because it is saved among the counters.
const LEAF_MISSING: u32 = 0;
const LEAF_KNOWN: u32 = 1;

/// The state of a BDS traversal. After an error it is of no further use.
pub(crate) struct Bds {
    nodes: Nodes,
    /// The paper's s: the leaf whose path the state holds.
    leaf: u32,
    /// Whether [`Slot::Leaf`] holds leaf s.
    leaf_status: u32,
    /// How many leaves each instance has still to compute. An instance with none is finished.
    remaining: Vec<u32>,
    /// The instances share one stack. That is safe because an instance starts only when it is no
    /// higher than every waiting node, and it then finishes before any other goes on.
    stack: Stack,
}

impl Bds {
    /// Makes a state for `leaf` that is still to be [offered](Self::offer) every node of the tree.
    pub(crate) fn blank(config: Config, leaf: u32) -> Self {
        Self {
            nodes: Nodes::new(config),
            leaf,
            leaf_status: LEAF_KNOWN,
            remaining: vec![0; config.instances() as usize],
            stack: Stack::new(config.n, config.instances()),
        }
    }

    /// Keeps those of `nodes` that the state needs. They are neighbours, from `first` on.
    pub(crate) fn offer(&mut self, first: NodeId, nodes: &[u8]) {
        for (node, index) in nodes.chunks(self.config().n).zip(first.index..) {
            self.offer_node(NodeId { height: first.height, index }, node);
        }
    }

    /// Algorithm 2, the initial setup, for one node.
    ///
    /// The paper sets up only s = 0. This works for any s, so that a signer can start in the middle
    /// of a tree. Every instance is given its result, and so starts out finished.
    fn offer_node(&mut self, id: NodeId, node: &[u8]) {
        let config = self.config();
        let is_above_leaf = id == NodeId::above(self.leaf, id.height);

        // Step 1: the public key.
        if id.height == config.height {
            self.nodes.set(Slot::Root, node);
        }
        // Steps 2 and 4: the result of each instance, and the rightmost nodes under it.
        if id.is_right_child() {
            for instance in id.height..config.instances() {
                if let Some(goal) = config.goal(instance, self.leaf) {
                    self.nodes.offer_rightmost(goal, id, node);
                }
            }
        }
        // Step 3: the authentication path.
        if id == NodeId::in_path_of(self.leaf, id.height) {
            self.nodes.set(Slot::Auth(id.height), node);
        }
        // Step 5: the retained nodes.
        if id.is_right_child() && id.height >= config.instances() {
            self.nodes.set(Slot::Retain(id), node);
        }

        // The rest is not in the paper: leaf s, and what the steps up to s would have put in KEEP.
        if is_above_leaf && id.height == 0 {
            self.nodes.set(Slot::Leaf, node);
        }
        if is_above_leaf && id.is_right_child() && self.is_in_a_later_path(id.parent()) {
            self.nodes.set(Slot::Keep(id.height), node);
        }
    }

    /// Whether a path after that of leaf s needs `ancestor`, which is a node above that leaf.
    fn is_in_a_later_path(&self, ancestor: NodeId) -> bool {
        !ancestor.is_right_child() && ancestor.height < self.config().height
    }

    pub(super) fn config(&self) -> Config {
        self.nodes.config
    }

    pub(crate) fn root(&self) -> &[u8] {
        self.nodes.get(Slot::Root)
    }

    /// Whether stepping to `leaf` is possible, and no dearer than building the tree again.
    pub(super) fn is_near(&self, leaf: u32) -> bool {
        let Some(steps) = leaf.checked_sub(self.leaf) else {
            return false;
        };
        let leaves_per_step = u64::from(self.config().updates() + 1);
        let leaves_in_tree = 1 << self.config().height;
        u64::from(steps) * leaves_per_step <= leaves_in_tree
    }

    /// The leaf that the next step would have to compute, unless it is [given](Self::give_leaf).
    pub(crate) fn wanted_leaf(&self) -> Option<u32> {
        (self.leaf_status == LEAF_MISSING).then_some(self.leaf)
    }

    /// Takes `node` as leaf s.
    ///
    /// Either the caller has checked it against the root, or the state must step, which checks it,
    /// before it is saved.
    pub(crate) fn give_leaf(&mut self, node: &[u8]) {
        self.nodes.set(Slot::Leaf, node);
        self.leaf_status = LEAF_KNOWN;
    }

    /// Steps to `leaf`, which must not lie behind s.
    pub(crate) fn step_to(&mut self, source: &impl Source, leaf: u32) -> Result<()> {
        while self.leaf < leaf {
            self.step(source)?;
        }
        Ok(())
    }

    /// Steps to `leaf`, which must not lie behind s, and writes its path, lowest node first.
    pub(crate) fn path(&mut self, source: &impl Source, leaf: u32, path: &mut [u8]) -> Result<()> {
        self.step_to(source, leaf)?;
        path.copy_from_slice(self.nodes.path());
        Ok(())
    }

    /// Steps past the [wanted](Self::wanted_leaf) leaf, which `claimed` may or may not be.
    ///
    /// The claimed node enters the state only if it leads to the root. If it does not, the leaf is
    /// computed after all, and an error then means that the state itself is wrong.
    pub(crate) fn step_with(&mut self, source: &impl Source, claimed: &[u8]) -> Result<Claim> {
        let claimed_root = self.root_from(source, claimed)?;
        if claimed_root != self.root() {
            self.step(source)?;
            return Ok(Claim::Wrong);
        }
        self.give_leaf(claimed);
        self.step_unchecked(source)?;
        Ok(Claim::Right)
    }

    /// The root that leaf s and its path lead to. The leaf is computed and kept if it is missing.
    pub(super) fn recompute_root(&mut self, source: &impl Source) -> HashResult<Vec<u8>> {
        if self.leaf_status == LEAF_MISSING {
            let mut node = vec![0; source.n()];
            source.leaves(self.leaf, &mut node)?;
            self.give_leaf(&node);
        }
        self.root_from(source, self.nodes.get(Slot::Leaf))
    }

    /// The root that the path of leaf s leads to, if `leaf_node` is that leaf.
    fn root_from(&self, source: &impl Source, leaf_node: &[u8]) -> HashResult<Vec<u8>> {
        let n = source.n();
        // Between two hashes, the node reached so far is in the first half of `pair`.
        let mut pair = vec![0; 2 * n];
        copy(&mut pair[..n], leaf_node);
        for height in 0..self.config().height {
            let reached = NodeId::above(self.leaf, height);
            let sibling = self.nodes.get(Slot::Auth(height));
            if reached.is_right_child() {
                pair.copy_within(..n, n);
                copy(&mut pair[..n], sibling);
            } else {
                copy(&mut pair[n..], sibling);
            }
            source.parents(height, reached.parent().index, &mut pair)?;
        }
        pair.truncate(n);
        Ok(pair)
    }

    /// Checks the state against its root, and steps to leaf s + 1.
    ///
    /// The check is not in the paper. Later paths are hashed from earlier ones, so without it one
    /// glitch would spoil signatures unnoticed. It finds a wrong node once that is in a path, which may
    /// be after the state was saved; the signer then drops its saved states too. Checking at left leaves is enough: the
    /// path of the right leaf that follows has the same nodes, but for the checked leaf itself.
    fn step(&mut self, source: &impl Source) -> Result<()> {
        if self.leaf.is_multiple_of(2) {
            let recomputed = self.recompute_root(source)?;
            fault_unless(recomputed == self.root())?;
        }
        self.step_unchecked(source)
    }

    /// Algorithm 3: turns the path of leaf s into that of s + 1. A left leaf s must be known.
    ///
    /// Let τ be the height of the first left node on the way up from leaf s. Above τ, the two
    /// leaves have the same ancestors, and so the same path. At τ, that left node replaces its right
    /// sibling in the path. Below τ, leaf s + 1 is leftmost, so its path has only right nodes, which
    /// are waiting in the instances or among the retained nodes.
    ///
    /// The paper's step 2 comes after steps 3 and 4a here. It writes KEEP at τ, and they read KEEP
    /// at τ - 1, which may be the same place.
    fn step_unchecked(&mut self, source: &impl Source) -> Result<()> {
        let config = self.config();
        let n = config.n;
        let next_leaf = self.leaf + 1;

        // Step 1.
        let tau = next_leaf.trailing_zeros();
        let new_left = NodeId::above(self.leaf, tau);

        // The new left node is put into the first half of `pair`.
        let mut pair = [0; 2 * MAX_N];
        if tau == 0 {
            // Step 3: it is leaf s. Leaf s + 1 is known too, as it was in the path.
            copy(&mut pair[..n], self.nodes.get(Slot::Leaf));
            self.nodes.copy(Slot::Auth(0), Slot::Leaf);
        } else {
            // Step 4a: its left child is in the path, and its right child was kept for this.
            copy(&mut pair[..n], self.nodes.get(Slot::Auth(tau - 1)));
            copy(&mut pair[n..2 * n], self.nodes.get(Slot::Keep(tau - 1)));
            source.parents(tau - 1, new_left.index, &mut pair[..2 * n])?;
            self.leaf_status = LEAF_MISSING;
        }

        // Step 2: the right node that leaves the path is kept if its parent will be needed.
        if self.is_in_a_later_path(new_left.parent()) {
            self.nodes.copy(Slot::Auth(tau), Slot::Keep(tau));
        }
        self.nodes.set(Slot::Auth(tau), &pair[..n]);

        // Steps 4b and 4c: the new right nodes.
        for height in 0..tau {
            if height < config.instances() {
                self.take_result(height)?;
                self.restart(height, next_leaf);
            } else {
                let retained = NodeId::in_path_of(next_leaf, height);
                self.nodes.copy(Slot::Retain(retained), Slot::Auth(height));
            }
        }
        self.leaf = next_leaf;

        // Step 5: work on the right nodes of later paths.
        for _ in 0..config.updates() {
            self.update(source)?;
        }
        Ok(())
    }

    /// Step 4b of Algorithm 3: moves the result of `instance` into the path.
    fn take_result(&mut self, instance: u32) -> Result<()> {
        // The budget of updates always suffices, so only a fault can leave an instance unfinished.
        fault_unless(self.remaining[instance as usize] == 0)?;
        self.nodes.copy(Slot::result_of(instance), Slot::Auth(instance));
        Ok(())
    }

    /// Step 4c of Algorithm 3: sets `instance` to work on its next node, as of the path of `leaf`.
    ///
    /// In the balanced form (§3.2), if 2^(h+2) divides `leaf`, the next node of instance h is the
    /// right child of the result of instance h + 1. It is then copied, with the rightmost nodes
    /// under it. So a step must restart the lower instances first, while that result is still there.
    fn restart(&mut self, instance: u32, leaf: u32) {
        let config = self.config();
        let above = instance + 1;
        let can_copy =
            config.balanced && above < config.instances() && leaf.trailing_zeros() > above;
        if can_copy {
            for height in 0..=instance {
                let from = Slot::Rightmost { instance: above, height };
                let to = Slot::Rightmost { instance, height };
                self.nodes.copy(from, to);
            }
        } else if config.goal(instance, leaf).is_some() {
            self.remaining[instance as usize] = 1 << instance;
        }
    }

    /// Step 5a of Algorithm 3: picks the unfinished instance whose lowest waiting node is lowest.
    ///
    /// The stack need not be searched. An instance has a waiting node for each bit that is set in
    /// its count of finished leaves, and that count has as many trailing zeros as the count of
    /// remaining ones. For an instance that has not begun, this gives its own height, so it never
    /// interrupts lower work. A tie goes to the lowest instance, whose node is needed first.
    fn most_urgent_instance(&self) -> Option<u32> {
        let remaining = |instance: u32| self.remaining[instance as usize];
        let unfinished = (0..self.config().instances()).filter(|&instance| remaining(instance) > 0);
        unfinished.min_by_key(|&instance| remaining(instance).trailing_zeros())
    }

    /// Algorithm 1: one treehash update, for the instance that needs it most.
    ///
    /// It computes the instance's next leaf, and then every parent that this leaf completes. The
    /// last leaf completes the whole right edge of the instance's subtree, up to its result. Those
    /// nodes go to their [`Slot::Rightmost`] as they appear, and none of them stays on the stack.
    fn update(&mut self, source: &impl Source) -> HashResult {
        let Some(instance) = self.most_urgent_instance() else {
            return Ok(());
        };
        let goal = next_right_node(instance, self.leaf);
        let remaining = &mut self.remaining[instance as usize];
        let end_of_goal = (goal.index + 1) << instance;
        let leaf = NodeId { height: 0, index: end_of_goal - *remaining };

        let mut node = [0; MAX_N];
        let node = &mut node[..source.n()];
        source.instance_leaf(instance, leaf.index, node)?;
        *remaining -= 1;

        let mut keep = |id: NodeId, node: &[u8]| self.nodes.offer_rightmost(goal, id, node);
        keep(leaf, node);
        self.stack.push(source, leaf, node, instance, &mut keep)
    }

    /// Whether the counters could be those of a state at `leaf`.
    ///
    /// This is for a loaded state that no MAC vouches for. Wrong nodes are caught by the check in
    /// [`step`](Self::step), but wrong counters could index outside the stack before that.
    #[cfg(feature = "research")]
    pub(crate) fn is_sound_at(&self, leaf: u32) -> bool {
        let config = self.config();
        let mut waiting_nodes = 0;
        let mut last_begun_instance = 0;
        for (&remaining, instance) in self.remaining.iter().zip(0..) {
            if remaining == 0 {
                continue;
            }
            let Some(done) = (1u32 << instance).checked_sub(remaining) else {
                return false;
            };
            if config.goal(instance, leaf).is_none() {
                return false;
            }
            if done == 0 {
                continue;
            }
            // A lower instance can have begun only if this one has no waiting node below it.
            if done.trailing_zeros() < last_begun_instance {
                return false;
            }
            waiting_nodes += done.count_ones();
            last_begun_instance = instance;
        }
        self.leaf == leaf && self.stack.used() == waiting_nodes as usize * config.n
    }

    pub(crate) fn fields<'a>(&'a mut self, fields: &mut Fields<'a>) {
        fields.counters.push(&mut self.leaf);
        fields.counters.push(&mut self.leaf_status);
        fields.counters.extend(&mut self.remaining);
        fields.buffers.push(&mut self.nodes.bytes);
        self.stack.fields(fields);
    }
}
