//! XMSS_SIMPLE and XMSS_SIMPLE+PRE (Campos et al., §4.2), in the layout of the module above.
//!
//! Every input is `SEED || address || nodes`. With +PRE, zeros fill `SEED` up to a block, which is
//! cached. The randomiser and the message digest are those of RFC 8391.

use crate::hash::{Hash, HashFunction, Purpose};
use crate::tweak::address::Address;
use crate::tweak::addressed::{self, AddressWidths, Addressed, Header, public_key_address};
use crate::tweak::{
    Chain, Construction, HashResult, Masked, Position, Suite, TreeId, TweakableHash, leaves_in_turn,
};

/// The bytes in a node of every set.
const N: usize = addressed::MAX_N;

/// What the hashing of one XMSS_SIMPLE tree needs.
pub(crate) type SimpleTree<State> = Header<State>;

/// The tweakable hash of XMSS without bitmasks and L-trees, over the hash `H`. It is not standard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simple<H = HashFunction> {
    /// The hashing of RFC 8391, which holds the hash and computes what this variant leaves as it is.
    rfc: Masked<H>,
    /// Whether the seed is padded to a block, as it is in +PRE.
    pads_seed: bool,
}

impl<H: Hash> Simple<H> {
    /// XMSS_SIMPLE, with n = 32.
    pub const fn new(hash: H) -> Self {
        Self { rfc: Masked::new(hash, N), pads_seed: false }
    }

    /// XMSS_SIMPLE+PRE, with n = 32. Over Keccak-p\[800\] it takes the rate of 512 bits.
    pub const fn pre(hash: H) -> Self {
        Self { rfc: Masked::new(hash, N), pads_seed: true }
    }

    #[inline(always)]
    fn hashing<'a>(&'a self, header: &'a Header<H::State>) -> Addressed<'a, H> {
        Addressed { hash: &self.rfc.hash, header, n: N }
    }
}

impl<H: Hash> TweakableHash for Simple<H> {
    type Tree = Header<H::State>;
    type Message = H::State;
    const BATCHED: bool = H::BATCHED;
    const MAX_N: usize = N;

    fn suite(&self) -> Suite {
        let construction =
            if self.pads_seed { Construction::SimplePre } else { Construction::Simple };
        Suite { construction, ..self.rfc.suite() }
    }

    fn tree(&self, id: &TreeId<'_>) -> HashResult<Self::Tree> {
        let padding = if self.pads_seed { N } else { 0 };
        Header::new(&self.rfc.hash, id, padding, AddressWidths::COMPRESSED)
    }

    fn secrets(
        &self,
        tree: &Self::Tree,
        secret: &[u8],
        chains: &[Chain],
        nodes: &mut [u8],
    ) -> HashResult {
        self.hashing(tree).secrets(secret, chains, nodes)
    }

    fn advance(&self, tree: &Self::Tree, chains: &[Chain], nodes: &mut [u8]) -> HashResult {
        self.hashing(tree).advance(chains, nodes)
    }

    fn tabulate(&self, tree: &Self::Tree, chains: &[Chain], nodes: &mut [u8]) -> HashResult {
        self.hashing(tree).tabulate(chains, nodes)
    }

    fn leaf(
        &self,
        tree: &Self::Tree,
        leaf: u32,
        len: usize,
        end: impl FnMut(usize, &mut [u8]) -> HashResult,
        out: &mut [u8],
    ) -> HashResult {
        self.hashing(tree).compress(public_key_address(leaf), len, end, out)
    }

    fn leaves(
        &self,
        tree: &Self::Tree,
        first: u32,
        len: usize,
        ends: &mut [u8],
        out: &mut [u8],
    ) -> HashResult {
        if H::BATCHED {
            self.hashing(tree).leaves_batched(first, len, ends, out)
        } else {
            leaves_in_turn(self, tree, first, len, ends, out)
        }
    }

    fn parents(&self, tree: &Self::Tree, height: u32, first: u32, nodes: &mut [u8]) -> HashResult {
        let address = |i: u32| Address::HashTree { height, index: first + i };
        self.hashing(tree).hash_inputs(Purpose::Tree, address, 2 * N, nodes)
    }

    fn randomizer(
        &self,
        _: &Self::Tree,
        secret: &[u8],
        position: Position,
        out: &mut [u8],
    ) -> HashResult {
        self.rfc.derive_r(secret, position, out)
    }

    fn start_message(
        &self,
        _: &Self::Tree,
        position: Position,
        r: &[u8],
        root: &[u8],
    ) -> HashResult<H::State> {
        self.rfc.start_h_msg(position, r, root)
    }

    fn update_message(&self, message: &mut H::State, bytes: &[u8]) -> HashResult {
        self.rfc.update_message(message, bytes)
    }

    fn finish_message(&self, message: &mut H::State, out: &mut [u8]) -> HashResult {
        self.rfc.finish_message(message, out)
    }

    #[cfg(feature = "alloc")]
    fn self_test(&self, key: &crate::tweak::KeyExtent) -> crate::Result<()> {
        self.rfc.self_test(key)
    }

    #[inline(always)]
    fn scrub(&self) {
        addressed::scrub::<H>();
    }
}
