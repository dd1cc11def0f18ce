//! Getting ready the trees that an index goes through, from the top down.
//!
//! Each tree comes from the first of these that has it: memory, a cache, or its seeds.

use alloc::vec::Vec;

use super::Trees;
use crate::error::{Result, fault_unless};
use crate::sign::lower_tree::{ActiveTree, BuiltTree};
use crate::sign::tree_key::TreeKey;
use crate::tree::{NodeId, Progress, Traversal, Treehash};
use crate::tweak::TweakableHash;

/// Where a tree came from. One that was built has yet to be saved.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Cache,
    /// Some of its leaves were computed just now.
    Built,
    /// Earlier signatures had computed all of its leaves.
    BuiltAhead,
}

/// A tree from a cache, with its root hashed anew from the nodes below it.
struct CachedTree {
    nodes: Traversal,
    rehashed_root: Vec<u8>,
}

impl<T: TweakableHash + Sync> Trees<T> {
    /// Makes the trees of `index` the active ones. For most signatures they are so already.
    pub(super) fn descend(&mut self, index: u64) -> Result<()> {
        let is_on_the_way = |tree: &&ActiveTree<T>| {
            let place = tree.key.place;
            self.params.locate(place.level, index).tree == place.tree
        };
        let kept = self.active.iter().take_while(is_on_the_way).count();
        self.active.truncate(kept);

        let missing_levels = kept..self.params.levels();
        let total = missing_levels.clone().map(|level| self.leaves_to_build(level)).sum();
        self.builder.progress = Progress { done: 0, total };
        for level in missing_levels {
            let origin =
                if level == 0 { self.add_top(index)? } else { self.add_lower(level, index)? };
            match origin {
                Origin::Cache => {}
                // Saving it now would make this one signature slow, which looking ahead is to avoid.
                Origin::BuiltAhead => self.save_tree_later(level),
                Origin::Built => self.save_tree(level),
            }
        }
        Ok(())
    }

    /// The leaves that building the tree at `level` takes. Lower trees are built twice.
    fn leaves_to_build(&self, level: usize) -> u64 {
        let builds = if level == 0 { 1 } else { 2 };
        builds << self.params.shape(level).height
    }

    /// Makes the top tree active. It is built only once, and checked against the public key.
    ///
    /// A new key has nothing to check it against. A glitch then gives away no secret, but makes a key
    /// that fails once its cache is lost, which `KeyDir::check` shows.
    #[inline(never)] // Here and below: one stack frame for all would not suit a small device.
    fn add_top(&mut self, index: u64) -> Result<Origin> {
        let key = TreeKey::derive(&self.params, &self.secret.seeds, &self.tweak, 0, index)?;
        let leaf = self.params.locate(0, index).leaf;
        let (nodes, origin) = match self.find_in_caches(&key, leaf)? {
            Some(cached) => (cached.nodes, Origin::Cache),
            None => (self.build_top(&key, leaf)?, Origin::Built),
        };
        // The root is empty only while the key is being generated.
        fault_unless(self.secret.root.is_empty() || nodes.root() == self.secret.root)?;
        self.active.push(ActiveTree { key, nodes });
        Ok(origin)
    }

    fn build_top(&mut self, key: &TreeKey<T>, leaf: u32) -> Result<Traversal> {
        let plan = self.budget.plans[0];
        let mut nodes = plan.blank(leaf);
        let mut build = Treehash::new(plan.n, NodeId::root(plan.height));
        let all_leaves = build.remaining();
        nodes.grow(&mut self.builder, &key.one_time_keys(&self.tweak), &mut build, all_leaves)?;
        Ok(nodes)
    }

    /// Makes the tree at `level` active. Its parent's signature of it goes into the template.
    #[inline(never)]
    fn add_lower(&mut self, level: usize, index: u64) -> Result<Origin> {
        let keys = self.derive_twin_keys(level, index)?;
        let leaf = self.params.locate(level, index).leaf;
        // After a jump to a distant index, the tree that was built ahead is the wrong one.
        self.next[level].take_if(|next| next.place() != keys.key.place);

        let mut cached = None;
        if self.next[level].is_none() {
            cached = self.find_in_caches(&keys.twin, leaf)?;
        }
        let mut origin = Origin::Cache;
        let child = match cached {
            Some(CachedTree { nodes, rehashed_root }) => {
                BuiltTree { keys, nodes, twin_root: rehashed_root }
            }
            None => {
                let growing = self.resume_or_begin(keys, leaf);
                origin =
                    if growing.missing_leaves() == 0 { Origin::BuiltAhead } else { Origin::Built };
                let leaves_done =
                    self.leaves_to_build(level) - 2 * u64::from(growing.missing_leaves());
                self.builder.skip(leaves_done)?;
                growing.finish(&mut self.builder, &self.tweak)?
            }
        };

        self.write_path(level - 1, index)?;
        let parent = &mut self.active[level - 1];
        let child =
            parent.sign_child(&self.params, &self.tweak, child, index, &mut self.template)?;
        self.active.push(child);
        Ok(origin)
    }

    /// The tree of `key`, if a cache has it in a state from which `leaf` is soon reached.
    ///
    /// It was checked before it was saved, and its MAC shows that it has not changed since. Hashing
    /// its root again catches a change in memory.
    #[inline(never)]
    fn find_in_caches(&mut self, key: &TreeKey<T>, leaf: u32) -> Result<Option<CachedTree>> {
        let level = key.place.level;
        let plan = self.budget.plans[level];
        let leaves_saved = self.leaves_to_build(level);
        for cache in self.caches.sources() {
            let Some(mut nodes) = cache.load_tree(key.place, plan) else { continue };
            if !nodes.is_near(leaf) {
                continue;
            }
            let rehashed_root =
                nodes.recompute_root(&key.one_time_keys(&self.tweak), plan.height)?;
            if rehashed_root == nodes.root() {
                self.builder.skip(leaves_saved)?;
                return Ok(Some(CachedTree { nodes, rehashed_root }));
            }
        }
        Ok(None)
    }

    /// Leaves the cache ready for `index`, which has been given back, as the key closes.
    ///
    /// BDS steps only forwards, so a state that is past `index` would be useless to the next opener.
    /// The one in the cache is older, and is brought up to `index` instead.
    pub(in crate::sign) fn go_back_to(&mut self, index: u64) -> Result<()> {
        let is_usable = |tree: &&ActiveTree<T>| {
            let location = self.params.locate(tree.key.place.level, index);
            location.tree == tree.key.place.tree && tree.nodes.is_near(location.leaf)
        };
        let kept = self.active.iter().take_while(is_usable).count();
        if kept == self.active.len() {
            return Ok(());
        }
        // The other trees must not be saved over those that the cache has.
        self.active.truncate(kept);
        let result = self.forget_on_error(|trees| trees.step_cached_trees_to(index));
        self.save_changes();
        // The template has no signatures of those trees, so they must not serve to sign.
        self.active.clear();
        result
    }

    /// Fills up the active trees from the cache, as far as it has those of `index`.
    fn step_cached_trees_to(&mut self, index: u64) -> Result<()> {
        for level in self.active.len()..self.params.levels() {
            let key = TreeKey::derive(&self.params, &self.secret.seeds, &self.tweak, level, index)?;
            let leaf = self.params.locate(level, index).leaf;
            self.builder.progress = Progress { done: 0, total: self.leaves_to_build(level) };
            let Some(CachedTree { nodes, .. }) = self.find_in_caches(&key, leaf)? else { break };
            self.active.push(ActiveTree { key, nodes });
            self.write_path(level, index)?;
        }
        Ok(())
    }

    /// Builds the top tree, which fails unless it has the key's root, and returns whether `store`
    /// has it too. Nothing is signed or saved.
    #[cfg(feature = "std")]
    pub(in crate::sign) fn check_top(
        mut self,
        store: alloc::boxed::Box<dyn crate::store::cache::CacheStore>,
    ) -> Result<bool> {
        self.builder.progress = Progress { done: 0, total: self.leaves_to_build(0) };
        self.add_top(0)?;
        let key = &self.active[0].key;
        let plan = self.budget.plans[0];
        let mut cache = crate::store::cache::Cache::new(store, &self.secret);
        let Some(mut cached) = cache.load_tree(key.place, plan) else { return Ok(false) };
        let root = cached.recompute_root(&key.one_time_keys(&self.tweak), plan.height)?;
        Ok(root == self.secret.root && root == cached.root())
    }
}
