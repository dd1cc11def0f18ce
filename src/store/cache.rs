//! Saving tree nodes in a place that is not trusted: safety rule 4.
//!
//! A stored tree has a MAC after each level, so that a reader with less memory stops early and has
//! checked all it read. Any other state has one MAC.
//!
//! # Cache: `WLCACHE\0`, version 1
//!
//! ```text
//! magic (8) | version (u32) | count of levels (u32) | for each level from the root down: nodes | MAC (32)
//! ```
//!
//! A MAC is `HMAC-SHA-256(K, hypertree level (u32) ‖ tree index (u64) ‖ depth (u32) ‖ nodes)`, with
//! `K = HMAC-SHA-256(secret seed, "winterleaf cache key" ‖ 0 ‖ magic ‖ version ‖ key id)`. A reader
//! takes as many levels as its memory budget allows, and uses none before its MAC has been checked.
//!
//! A BDS state (`cache/bds-N`) and a tree that is being built (`cache/next-N`) have one MAC under
//! `K`:
//!
//! ```text
//! "WLSTATE\0" | version (u32) | kind | hypertree level | strategy | its K or levels | tree index (u64)
//! counters (u32 each) | buffers | MAC of all that (32)
//! ```
//!
//! The kind is 1 for BDS and 2 for a next tree. The strategy is 0 for stored, 1 for BDS and 2 for
//! balanced BDS. The counters and buffers are those of the `fields` methods in `src/tree`.
//!
//! A *snapshot*, which `Signer::cache` returns, is these entries one after another, each as
//! `kind | hypertree level | the entry, sized`. The kind of a stored tree is 0.

use alloc::{boxed::Box, vec, vec::Vec};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use zeroize::Zeroizing;

use super::secret::Secret;
use crate::layer::TreePlace;
use crate::tree::{Fields, Levels, NodeId, Plan, StoredTree, Strategy, Traversal};
use crate::wipe::{self, OneHash};

/// The magic and the version.
const FORMAT: &[u8; 12] = b"WLCACHE\0\0\0\0\x01";
const STATE_FORMAT: &[u8] = b"WLSTATE\0\0\0\0\x01";
const HEADER_LEN: usize = FORMAT.len() + 4;
const MAC_LEN: usize = 32;

/// What an entry holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The top levels of the current tree.
    Levels,
    /// The BDS state of the current tree.
    Bds,
    /// The next tree, as far as it has been built.
    Next,
}

/// The name of one entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) kind: Kind,
    /// The level of its tree in the key.
    pub(crate) level: usize,
}

/// Where the entries go. It may lose or alter them.
pub(crate) trait CacheStore: Send + Sync {
    /// Fills `bytes` from `offset` in the entry, or returns `None`.
    fn read(&mut self, entry: Entry, offset: usize, bytes: &mut [u8]) -> Option<()>;

    /// Replaces the entry with `parts`, if it can. A failure costs only time later.
    fn write(&mut self, entry: Entry, parts: &[&[u8]]);
}

/// A store, and the key of the MACs on its entries.
pub(crate) struct Cache<S: ?Sized = dyn CacheStore> {
    pub(crate) store: Box<S>,
    key: Zeroizing<[u8; MAC_LEN]>,
}

impl<S: CacheStore + ?Sized> Cache<S> {
    /// The MAC key depends on the format, the parameters, the public key and the secret.
    pub(crate) fn new(store: Box<S>, secret: &Secret) -> Self {
        let parts: [&[u8]; 3] = [b"winterleaf cache key\0", FORMAT, &secret.id().0];
        let key = wipe::stack_after(&OneHash, || {
            hmac(&secret.seeds.secret, &parts).finalize().into_bytes()
        });
        Self { store, key: Zeroizing::new(key.into()) }
    }

    /// The tree at `place`, if it is there and authentic.
    pub(crate) fn load_tree(&mut self, place: TreePlace, plan: Plan) -> Option<Traversal> {
        if plan.strategy == Strategy::Stored {
            let levels = self.load_levels(place, plan)?;
            return Some(Traversal::Stored(StoredTree::from_top(levels)));
        }
        let mut state = plan.blank(0);
        self.load_state(Kind::Bds, place, plan, state.fields())?;
        Some(state)
    }

    pub(crate) fn save_tree(&mut self, place: TreePlace, plan: Plan, tree: &mut Traversal) {
        match tree {
            Traversal::Stored(tree) => self.save_levels(place, tree.top()),
            Traversal::Bds(_) => self.save_state(Kind::Bds, place, plan, tree.fields()),
        }
    }

    /// Overwrites `fields` with a saved state. After `None` they hold nothing that may be used.
    pub(crate) fn load_state(
        &mut self,
        kind: Kind,
        place: TreePlace,
        plan: Plan,
        fields: Fields<'_>,
    ) -> Option<()> {
        let entry = Entry { kind, level: place.level };
        let mut reader = EntryReader { store: &mut *self.store, entry, offset: 0 };
        let expected_header = state_header(kind, place, plan);
        let mut head = vec![0; expected_header.len() + 4 * fields.counters.len()];
        reader.fill(&mut head)?;
        let (counters, _) = head.strip_prefix(&expected_header[..])?.as_chunks();

        // The nodes are read in place, as a small device has no room for a second copy.
        wipe::stack_after(&OneHash, || {
            let mut mac = hmac(&*self.key, &[&head]);
            for buffer in fields.buffers {
                reader.fill(buffer)?;
                mac.update(buffer);
            }
            let mut tag = [0; MAC_LEN];
            reader.fill(&mut tag)?;
            mac.verify_slice(&tag).ok()
        })?;
        for (counter, saved) in fields.counters.into_iter().zip(counters) {
            *counter = u32::from_be_bytes(*saved);
        }
        Some(())
    }

    pub(crate) fn save_state(
        &mut self,
        kind: Kind,
        place: TreePlace,
        plan: Plan,
        fields: Fields<'_>,
    ) {
        let mut head = state_header(kind, place, plan);
        head.extend(fields.counters.iter().flat_map(|counter| counter.to_be_bytes()));
        let mut parts = vec![&head[..]];
        parts.extend(fields.buffers.iter().map(|buffer| &**buffer));
        let tag = wipe::stack_after(&OneHash, || hmac(&*self.key, &parts).finalize().into_bytes());
        parts.push(&tag);
        self.store.write(Entry { kind, level: place.level }, &parts);
    }

    /// Empties the entries of `level` that hold nodes which have not been checked yet.
    pub(crate) fn forget_states(&mut self, level: usize) {
        for kind in [Kind::Bds, Kind::Next] {
            self.store.write(Entry { kind, level }, &[]);
        }
    }

    /// As many levels as there are and `plan` has room for, if those are enough to sign with.
    fn load_levels(&mut self, place: TreePlace, plan: Plan) -> Option<Levels> {
        let entry = Entry { kind: Kind::Levels, level: place.level };
        let mut reader = EntryReader { store: &mut *self.store, entry, offset: 0 };
        let mut header = [0; HEADER_LEN];
        reader.fill(&mut header)?;
        let saved_count = u32::from_be_bytes(header.strip_prefix(FORMAT)?.try_into().ok()?);
        let count = saved_count.min(plan.levels);
        if count < StoredTree::fewest_levels(plan.height) {
            return None;
        }

        let mut levels = Levels::new(plan.n, NodeId::root(plan.height), count);
        for depth in 0..count {
            let nodes = levels.level_mut(depth);
            let mut tag = [0; MAC_LEN];
            reader.fill(nodes)?;
            reader.fill(&mut tag)?;
            let check = || level_mac(&*self.key, place, depth, nodes).verify_slice(&tag);
            wipe::stack_after(&OneHash, check).ok()?;
        }
        Some(levels)
    }

    fn save_levels(&mut self, place: TreePlace, levels: &Levels) {
        let tag = |depth: u32| {
            level_mac(&*self.key, place, depth, levels.level(depth)).finalize().into_bytes()
        };
        let tags: Vec<_> = wipe::stack_after(&OneHash, || (0..levels.count()).map(tag).collect());
        let count = levels.count().to_be_bytes();
        let mut parts = vec![&FORMAT[..], &count];
        for (depth, tag) in (0..).zip(&tags) {
            parts.push(levels.level(depth));
            parts.push(tag);
        }
        self.store.write(Entry { kind: Kind::Levels, level: place.level }, &parts);
    }
}

/// Reads one entry from its start to its end.
struct EntryReader<'a, S: ?Sized> {
    store: &'a mut S,
    entry: Entry,
    offset: usize,
}

impl<S: CacheStore + ?Sized> EntryReader<'_, S> {
    fn fill(&mut self, bytes: &mut [u8]) -> Option<()> {
        self.store.read(self.entry, self.offset, bytes)?;
        self.offset += bytes.len();
        Some(())
    }
}

fn level_mac(key: &[u8], place: TreePlace, depth: u32, nodes: &[u8]) -> Hmac<Sha256> {
    let level = (place.level as u32).to_be_bytes();
    hmac(key, &[&level, &place.tree.to_be_bytes(), &depth.to_be_bytes(), nodes])
}

/// What the MAC of a level covers starts with a zero byte, and this does not, so neither can pass
/// for the other.
fn state_header(kind: Kind, place: TreePlace, plan: Plan) -> Vec<u8> {
    let entry = [kind as u8, place.level as u8];
    [STATE_FORMAT, &entry[..], &plan.code(), &place.tree.to_be_bytes()].concat()
}

fn hmac(key: &[u8], parts: &[&[u8]]) -> Hmac<Sha256> {
    let mut mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    for part in parts {
        mac.update(part);
    }
    mac
}
