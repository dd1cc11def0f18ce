//! Testing a [`TweakableHash`] of the user's own against the built-in one for the same suite.
//!
//! The built-in one is what a verifier computes, and it is tested against the standards' vectors.
//! Why not a table of known answers? An accelerator may be made for one height and one w alone, so
//! it is asked only about trees of the key's own shapes, of which there are too many to list.

use alloc::{vec, vec::Vec};

use super::{
    Chain, Construction, HashResult, Masked, Position, Prefix, Suite, TreeId, TweakableHash,
};
use crate::error::Result;
use crate::hash::expect_right;
use crate::wipe;

/// The lengths that a key has, and the highest numbers that it uses. The test uses the highest
/// ones, because they reveal an accelerator with a register that is too narrow.
#[derive(Debug)]
pub struct KeyExtent {
    pub(crate) secret_len: usize,
    pub(crate) public_seed_len: usize,
    pub(crate) top_layer: u32,
    pub(crate) last_tree: u64,
    pub(crate) last_index: u64,
    /// There is one of these for each shape of tree in the key.
    pub(crate) trees: Vec<TreeExtent>,
}

/// The shape of a tree and of its one-time keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TreeExtent {
    pub(crate) height: u32,
    /// The chains in a one-time key.
    pub(crate) chains: usize,
    /// The last position of a chain.
    pub(crate) end: u8,
}

/// Fails unless each method of `tweak` that a signer calls gives what the built-in hash gives.
pub(super) fn run<T: TweakableHash + ?Sized>(tweak: &T, key: &KeyExtent) -> Result<()> {
    let Suite { construction, function, n } = tweak.suite();
    #[cfg(feature = "research")]
    if function == crate::hash::HashFunction::Custom {
        // There is no built-in form of a custom function to compare with.
        return Ok(());
    }
    // The secrets here are made up, but an engine may hold on to one until it is scrubbed.
    wipe::stack_after(tweak, || match construction {
        Construction::Prefix => compare(tweak, &Prefix::new(function, n), key),
        Construction::Masked => compare(tweak, &Masked::new(function, n), key),
        #[cfg(feature = "research")]
        Construction::Simple => compare(tweak, &super::Simple::new(function), key),
        #[cfg(feature = "research")]
        Construction::SimplePre => compare(tweak, &super::Simple::pre(function), key),
        // The keys of SLH-DSA take hashes, and never a tweakable hash of the user's own.
        #[cfg(feature = "sphincs")]
        Construction::Sphincs => Err(crate::error::ParamsError::WrongHash.into()),
    })
}

/// Fails, naming the method, at the first result of `tweak` that differs from that of `built_in`.
fn compare<T: TweakableHash + ?Sized>(
    tweak: &T,
    built_in: &impl TweakableHash,
    key: &KeyExtent,
) -> Result<()> {
    for &extent in &key.trees {
        let theirs = Trial::new(tweak, key, extent)?;
        let ours = Trial::new(built_in, key, extent)?;
        // Only a batched hash is given several keys or several pairs at once.
        let most_at_once = if T::BATCHED { 2 } else { 1 };

        expect_right("`TweakableHash::secrets`", theirs.secrets()? == ours.secrets()?)?;
        let is_hss = tweak.suite().construction == Construction::Prefix && key.top_layer > 0;
        if is_hss {
            expect_right("`TweakableHash::secrets`", theirs.child_seeds()? == ours.child_seeds()?)?;
        }
        expect_right("`TweakableHash::advance`", theirs.advance()? == ours.advance()?)?;
        expect_right("`TweakableHash::tabulate`", theirs.tabulate()? == ours.tabulate()?)?;
        expect_right("`TweakableHash::leaf`", theirs.leaf()? == ours.leaf()?)?;
        for count in 1..=most_at_once {
            expect_right("`TweakableHash::leaves`", theirs.leaves(count)? == ours.leaves(count)?)?;
            expect_right(
                "`TweakableHash::parents`",
                theirs.parents(count)? == ours.parents(count)?,
            )?;
        }
        expect_right("`TweakableHash::climb`", theirs.climb()? == ours.climb()?)?;
        expect_right("`TweakableHash::randomizer`", theirs.randomizer()? == ours.randomizer()?)?;
        expect_right("the digest of a message", theirs.message()? == ours.message()?)?;
    }
    Ok(())
}

/// Calls the methods of one tweakable hash on made-up nodes, and returns what each wrote.
struct Trial<'a, T: TweakableHash + ?Sized> {
    tweak: &'a T,
    tree: T::Tree,
    extent: TreeExtent,
    n: usize,
    secret: Vec<u8>,
    /// Its leaf is the last but one, which is a left child with right children above it.
    position: Position,
}

impl<'a, T: TweakableHash + ?Sized> Trial<'a, T> {
    fn new(tweak: &'a T, key: &KeyExtent, extent: TreeExtent) -> HashResult<Self> {
        let tree = tweak.tree(&TreeId {
            public_seed: &made_up(1, key.public_seed_len),
            layer: key.top_layer,
            index: key.last_tree,
            height: extent.height,
        })?;
        let position = Position { leaf: (1 << extent.height) - 2, index: key.last_index - 1 };
        let secret = made_up(2, key.secret_len);
        Ok(Self { tweak, tree, extent, n: tweak.suite().n, secret, position })
    }

    /// Gives `work` the chains of a whole key and their nodes, as many at a time as a signer would.
    fn run_on_chains(
        &self,
        chain: impl Fn(usize) -> Chain,
        work: impl Fn(&[Chain], &mut [u8]) -> HashResult,
    ) -> HashResult<Vec<u8>> {
        let chains: Vec<Chain> = (0..self.extent.chains).map(chain).collect();
        let mut nodes = made_up(3, chains.len() * self.n);
        let at_once = if T::BATCHED { chains.len() } else { 1 };
        for (chains, nodes) in chains.chunks(at_once).zip(nodes.chunks_mut(at_once * self.n)) {
            work(chains, nodes)?;
        }
        Ok(nodes)
    }

    fn secrets(&self) -> HashResult<Vec<u8>> {
        let chain = |i: usize| Chain::new(self.position.leaf, i, 0, self.extent.end);
        self.run_on_chains(chain, |chains, nodes| {
            self.tweak.secrets(&self.tree, &self.secret, chains, nodes)
        })
    }

    /// HSS derives the seeds of a lower tree as the secrets of the two highest chain numbers.
    fn child_seeds(&self) -> HashResult<Vec<u8>> {
        let chains = [0xfffe, 0xffff].map(|i| Chain::new(self.position.leaf, i, 0, 0));
        let mut nodes = vec![0; 2 * self.n];
        self.tweak.secrets(&self.tree, &self.secret, &chains, &mut nodes)?;
        Ok(nodes)
    }

    /// The first chain is walked whole. The rest start at different places, and take up to two steps.
    fn advance(&self) -> HashResult<Vec<u8>> {
        let end = self.extent.end;
        let chain = |i: usize| {
            let from = (7 * i) as u8 & end;
            let steps = if i == 0 { end } else { (i % 3) as u8 };
            let to = from.saturating_add(steps).min(end);
            Chain::new(self.position.leaf, i, from, to)
        };
        self.run_on_chains(chain, |chains, nodes| self.tweak.advance(&self.tree, chains, nodes))
    }

    /// This tabulates only the start of three chains, as a whole table would not fit the heap of a
    /// small device.
    fn tabulate(&self) -> HashResult<Vec<u8>> {
        let steps = self.extent.end.min(3);
        let chains = [0, 1, 2].map(|i| Chain::new(self.position.leaf, i, 0, steps));
        let mut table = made_up(4, (usize::from(steps) + 1) * chains.len() * self.n);
        self.tweak.tabulate(&self.tree, &chains, &mut table)?;
        Ok(table)
    }

    fn leaf(&self) -> HashResult<Vec<u8>> {
        let end = |i: usize, node: &mut [u8]| {
            node.copy_from_slice(&made_up(i, self.n));
            Ok(())
        };
        let mut leaf = vec![0; self.n];
        self.tweak.leaf(&self.tree, self.position.leaf, self.extent.chains, end, &mut leaf)?;
        Ok(leaf)
    }

    fn leaves(&self, count: usize) -> HashResult<Vec<u8>> {
        let mut ends = made_up(5, count * self.extent.chains * self.n);
        let mut leaves = vec![0; count * self.n];
        self.tweak.leaves(
            &self.tree,
            self.position.leaf,
            self.extent.chains,
            &mut ends,
            &mut leaves,
        )?;
        Ok(leaves)
    }

    /// Computes the last `count` parents at each height that has as many.
    fn parents(&self, count: usize) -> HashResult<Vec<u8>> {
        let mut parents = Vec::new();
        for height in 0..self.extent.height {
            let width = 1u32 << (self.extent.height - height - 1);
            let Some(first) = width.checked_sub(count as u32) else { break };
            let mut nodes = made_up(6, 2 * count * self.n);
            self.tweak.parents(&self.tree, height, first, &mut nodes)?;
            parents.extend(&nodes[..count * self.n]);
        }
        Ok(parents)
    }

    fn climb(&self) -> HashResult<Vec<u8>> {
        let mut node = made_up(7, self.n);
        let path = made_up(8, self.extent.height as usize * self.n);
        self.tweak.climb(&self.tree, self.position.leaf, &mut node, &path)?;
        Ok(node)
    }

    fn randomizer(&self) -> HashResult<Vec<u8>> {
        let mut randomizer = vec![0; self.n];
        self.tweak.randomizer(&self.tree, &self.secret, self.position, &mut randomizer)?;
        Ok(randomizer)
    }

    fn message(&self) -> HashResult<Vec<u8>> {
        let randomizer = made_up(9, self.n);
        let root = made_up(10, self.n);
        let mut message =
            self.tweak.start_message(&self.tree, self.position, &randomizer, &root)?;
        for len in [5, 0, 300] {
            self.tweak.update_message(&mut message, &made_up(11, len))?;
        }
        let mut digest = vec![0; self.n];
        self.tweak.finish_message(&mut message, &mut digest)?;
        Ok(digest)
    }
}

/// Makes up `len` bytes, which differ for each `number`. They repeat with a prime period, so that
/// neighbouring nodes differ too.
fn made_up(number: usize, len: usize) -> Vec<u8> {
    (0..len).map(|i| ((37 * number + i) % 251) as u8).collect()
}

/// Tests the kernels that keep chains in registers or in words, which no test of a
/// [`Hash`](crate::hash::Hash) reaches, against the construction's `plain` form.
pub(super) fn chain_kernels<T: TweakableHash>(
    tweak: &T,
    plain: impl Fn(&T::Tree, &Chain, &mut [u8]) -> HashResult,
) -> Result<()> {
    // A host has enough for a pass of each width. A device has little memory, and one chain at a time.
    const CHAINS: usize = if crate::bytes::IS_64_BIT { 40 } else { 1 };
    let n = tweak.suite().n;
    let mut nodes = made_up(0, CHAINS * n);
    let tree = tweak.tree(&TreeId { public_seed: &nodes[..n], layer: 1, index: 2, height: 10 })?;
    // Neighbours differ in their leaf, start and length, so that lanes which are mixed up show.
    let chain = |i: usize| {
        let from = 3 + (i % 3) as u8;
        Chain::new(1000 + i as u32, i, from, from + 1 + (i % 2) as u8)
    };
    let chains: Vec<Chain> = (0..CHAINS).map(chain).collect();

    let mut expected = nodes.clone();
    for (chain, node) in chains.iter().zip(expected.chunks_mut(n)) {
        plain(&tree, chain, node)?;
    }
    tweak.advance(&tree, &chains, &mut nodes)?;
    expect_right("`TweakableHash::advance`", nodes == expected)
}
