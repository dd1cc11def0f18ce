//! Chains must end as the plain forms say, whatever their number and lengths. `.ci/avx512` runs this too.

use std::vec::Vec;

use super::WINDOW;
use crate::error::HashError;
use crate::hash::kernel::tests::noise;
use crate::hash::{Hash, HashFunction};
use crate::tweak::{Chain, Masked, Prefix, TreeId, TweakableHash};

/// A built-in hash without its batches and vectors, so that chains take their plain form.
struct Streamed(HashFunction);

impl Hash for Streamed {
    type State = <HashFunction as Hash>::State;

    fn function(&self) -> HashFunction {
        self.0
    }

    fn start(&self) -> Result<Self::State, HashError> {
        self.0.start()
    }

    fn update(&self, state: &mut Self::State, bytes: &[u8]) -> Result<(), HashError> {
        self.0.update(state, bytes)
    }

    fn finish(&self, state: &mut Self::State, digest: &mut [u8]) -> Result<(), HashError> {
        self.0.finish(state, digest)
    }
}

/// Makes `count` chains of up to `longest` steps, anywhere in a key.
fn random_chains(count: usize, longest: u8) -> Vec<Chain> {
    let bytes = noise(8 * count, count);
    let (parts, _) = bytes.as_chunks();
    let chain_of = |&[l0, l1, l2, l3, i0, i1, from, steps]: &[u8; 8]| Chain {
        leaf: u32::from_be_bytes([l0, l1, l2, l3]),
        index: u16::from_be_bytes([i0, i1]),
        from,
        to: from.saturating_add(steps & longest),
    };
    parts.iter().map(chain_of).collect()
}

fn check(fast: &impl TweakableHash, plain: &impl TweakableHash, seed_len: usize) {
    let suite = fast.suite();
    // The counts lie around those of one vector and of two. The last needs a second window.
    let usual = [0, 1, 5, 6, 8, 9, 16, 17, 32, 33, 37, 67].map(|count| (count, 15));
    for (count, longest) in usual.into_iter().chain([(34, 255), (WINDOW + 9, 1)]) {
        let seed = noise(seed_len, 1);
        let id = TreeId {
            public_seed: &seed,
            layer: 0x0102_0304,
            index: 0x0506_0708_090a_0b0c,
            height: 5,
        };
        let chains = random_chains(count, longest);
        let mut nodes = noise(count * suite.n, 2);

        let mut expected = nodes.clone();
        let tree = plain.tree(&id).unwrap();
        for (chain, node) in chains.iter().zip(expected.chunks_mut(suite.n)) {
            plain.advance(&tree, &[*chain], node).unwrap();
        }

        fast.advance(&fast.tree(&id).unwrap(), &chains, &mut nodes).unwrap();
        assert!(nodes == expected, "{suite:?}: {count} chains of up to {longest} steps");
    }
}

#[test]
fn chains_end_as_the_plain_ones_do() {
    for function in [HashFunction::Sha256, HashFunction::Shake128, HashFunction::Shake256] {
        for n in [24, 32] {
            check(&Prefix::new(function, n), &Prefix::new(Streamed(function), n), 16);
            check(&Masked::new(function, n), &Masked::new(Streamed(function), n), n);
        }
    }
}
