//! A `TweakableHash` of your own: all of the hashing of LMS (RFC 8554), for SHA-256 with n = 32.
//!
//! This is the trait for hardware that runs whole chains. Only the required methods are here.

use sha2::{Digest, Sha256};
use winterleaf::HashError;
use winterleaf::hash::HashFunction;
use winterleaf::tweak::{Chain, Construction, Position, Suite, TreeId, TweakableHash};

const N: usize = 32;

// The separators of RFC 8554 §7.1.
const D_PBLC: u16 = 0x8080;
const D_MESG: u16 = 0x8181;
const D_LEAF: u16 = 0x8282;
const D_INTR: u16 = 0x8383;

/// The randomiser `C` is derived as the secret of a chain with this number would be.
const RANDOMIZER: u16 = 0xfffd;

type Result<T = ()> = std::result::Result<T, HashError>;

#[derive(Clone, Copy, Debug)]
pub struct Accelerator;

#[derive(Clone)]
pub struct Tree {
    /// `I` of RFC 8554.
    id: Vec<u8>,
    height: u32,
}

impl Tree {
    /// Every hash of LMS starts with `I`, the number of a leaf or a node, and two more bytes.
    fn start(&self, number: u32, purpose: u16) -> Sha256 {
        let hash = Sha256::new_with_prefix(&self.id);
        hash.chain_update(number.to_be_bytes()).chain_update(purpose.to_be_bytes())
    }

    /// Step `j` of chain `i` of the one-time key `q`.
    fn step(&self, q: u32, i: u16, j: u8, node: &mut [u8]) {
        let next = self.start(q, i).chain_update([j]).chain_update(&*node);
        node.copy_from_slice(&next.finalize());
    }

    /// The derivation of secrets in Appendix A has the form of a step, with 0xff for `j`.
    fn derive(&self, q: u32, i: u16, seed: &[u8], out: &mut [u8]) {
        out.copy_from_slice(seed);
        self.step(q, i, 0xff, out);
    }
}

impl TweakableHash for Accelerator {
    type Tree = Tree;
    type Message = Sha256;
    const MAX_N: usize = N;

    fn suite(&self) -> Suite {
        Suite::new(Construction::Prefix, HashFunction::Sha256, N)
    }

    fn tree(&self, id: &TreeId<'_>) -> Result<Tree> {
        Ok(Tree { id: id.public_seed.to_vec(), height: id.height })
    }

    fn secrets(&self, tree: &Tree, seed: &[u8], chains: &[Chain], nodes: &mut [u8]) -> Result {
        for (chain, node) in chains.iter().zip(nodes.chunks_mut(N)) {
            tree.derive(chain.leaf, chain.index, seed, node);
        }
        Ok(())
    }

    fn advance(&self, tree: &Tree, chains: &[Chain], nodes: &mut [u8]) -> Result {
        for (chain, node) in chains.iter().zip(nodes.chunks_mut(N)) {
            for j in chain.from..chain.to {
                tree.step(chain.leaf, chain.index, j, node);
            }
        }
        Ok(())
    }

    fn leaf(
        &self,
        tree: &Tree,
        q: u32,
        len: usize,
        mut end_of_chain: impl FnMut(usize, &mut [u8]) -> Result,
        out: &mut [u8],
    ) -> Result {
        let mut public_key = tree.start(q, D_PBLC);
        for i in 0..len {
            end_of_chain(i, out)?;
            public_key.update(&*out);
        }
        let leaf = tree.start((1 << tree.height) + q, D_LEAF).chain_update(public_key.finalize());
        out.copy_from_slice(&leaf.finalize());
        Ok(())
    }

    fn parents(&self, tree: &Tree, height: u32, first: u32, nodes: &mut [u8]) -> Result {
        // The nodes are numbered from 1 at the root, level by level (§5.3).
        let first_number = (1 << (tree.height - height - 1)) + first;
        for (i, number) in (0..nodes.len() / (2 * N)).zip(first_number..) {
            let parent = tree.start(number, D_INTR).chain_update(&nodes[2 * i * N..][..2 * N]);
            nodes[i * N..][..N].copy_from_slice(&parent.finalize());
        }
        Ok(())
    }

    fn randomizer(&self, tree: &Tree, seed: &[u8], position: Position, out: &mut [u8]) -> Result {
        tree.derive(position.leaf, RANDOMIZER, seed, out);
        Ok(())
    }

    fn start_message(&self, tree: &Tree, at: Position, c: &[u8], _root: &[u8]) -> Result<Sha256> {
        Ok(tree.start(at.leaf, D_MESG).chain_update(c))
    }

    fn update_message(&self, message: &mut Sha256, bytes: &[u8]) -> Result {
        message.update(bytes);
        Ok(())
    }

    fn finish_message(&self, message: &mut Sha256, out: &mut [u8]) -> Result {
        out.copy_from_slice(&message.finalize_reset());
        Ok(())
    }

    /// Hardware would clear its registers here. This stand-in leaves secrets on the stack, so it
    /// is not for real keys.
    fn scrub(&self) {}
}
