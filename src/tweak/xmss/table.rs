//! The table in which F and H of RFC 8391 run, with the PRF calls that key and mask them.
//!
//! A lane has one row for its key and one for each bitmask. All rows have one layout, so that the PRF
//! calls of all lanes are one batch:
//!
//! ```text
//!          0                  domain_at   key_at   nodes_at
//! row 0  | PRF input, ADRS  | domain    | KEY    | LEFT | RIGHT |
//! row 1  | PRF input, ADRS  | unused    | BM_0   | unused       |
//! row 2  | PRF input, ADRS  | unused    | BM_1   | unused       |
//! ```
//!
//! The number of a row is the keyAndMask of its address. Once the bitmasks have been XORed into the
//! nodes, row 0 holds the input of H from `domain_at` on, and the result replaces `LEFT`. A lane of F
//! has no `RIGHT` and no row 2.

use core::ops::Range;

use super::ltree_lanes::PairLanes;
use super::{Domain, Masked, MaskedTree};
use crate::bytes::{concat, copy, put, xor};
use crate::hash::{Batch, Hash, Purpose, Resumable};
use crate::tweak::address::{ADDRESS_LEN, Address, HASH_ADDRESS, TreeAddress};
use crate::tweak::schedule::{ChainLanes, MAX_LANES};
use crate::tweak::{Chain, HashResult};

/// The bytes for one lane of H with the longest rows, which are those of n = 64 with nothing cached.
pub(super) const ONE_LANE: usize = 3 * (160 + 64 + 64 + 128) + Batch::SLACK;
/// The bytes for every lane of H with SHA-256.
pub(super) const ALL_LANES: usize = MAX_LANES * 3 * 160 + Batch::SLACK;

/// How many lanes of `lane_len` bytes fit in `bytes`. It is rounded down to a power of two, as that
/// is what fills a kernel's vectors.
#[inline(always)]
pub(super) fn lanes_that_fit(bytes: &[u8], lane_len: usize) -> usize {
    let most = (bytes.len() - Batch::SLACK) / lane_len;
    1 << most.ilog2()
}

/// Lanes of F if `NODES` is 1, or of H if it is 2.
pub(super) struct Table<'a, H: Hash, const NODES: usize> {
    hash: &'a H,
    tree: &'a MaskedTree<H::State>,
    bytes: &'a mut [u8],
    n: usize,
    domain_at: usize,
    key_at: usize,
    row_len: usize,
    pub(super) lanes: usize,
    purpose: Purpose,
}

impl<'a, H: Hash, const NODES: usize> Table<'a, H, NODES> {
    const ROWS_PER_LANE: usize = 1 + NODES;

    /// Lays out as many lanes as fit in `bytes`, up to `wanted`.
    pub(super) fn new(
        tweak: &'a Masked<H>,
        tree: &'a MaskedTree<H::State>,
        bytes: &'a mut [u8],
        wanted: usize,
        purpose: Purpose,
    ) -> Self {
        let n = tweak.n();
        let address_at = match tree.prf_start {
            Some(_) => 0,
            None => concat(bytes, &[tweak.domain(Domain::Prf), &tree.seed[..n]]),
        };
        let domain_at = address_at + ADDRESS_LEN;
        let domain = tweak.domain(if NODES == 1 { Domain::F } else { Domain::H });
        put(bytes, domain_at, domain);
        let key_at = domain_at + domain.len();
        let row_len = (key_at + n + NODES * n).next_multiple_of(32);

        let lane_len = Self::ROWS_PER_LANE * row_len;
        let lanes = wanted.min(lanes_that_fit(bytes, lane_len)).clamp(1, MAX_LANES);

        // Every row starts as a copy of the first. Each pass doubles the rows that are filled.
        let table_len = lanes * lane_len;
        let mut filled = row_len;
        while filled < table_len {
            bytes.copy_within(..filled.min(table_len - filled), filled);
            filled *= 2;
        }
        Self { hash: &tweak.hash, tree, bytes, n, domain_at, key_at, row_len, lanes, purpose }
    }

    #[inline(always)]
    fn lane_len(&self) -> usize {
        Self::ROWS_PER_LANE * self.row_len
    }

    #[inline(always)]
    fn address_at(&self) -> usize {
        self.domain_at - ADDRESS_LEN
    }

    #[inline(always)]
    fn nodes_at(&self) -> usize {
        self.key_at + self.n
    }

    #[inline(always)]
    pub(super) fn set_address(&mut self, lane: usize, address: Address) {
        self.set_address_in(lane, self.tree.address, address);
    }

    /// Sets an address in any tree of the key, as they all have the same `SEED`.
    #[inline(always)]
    pub(super) fn set_address_in(&mut self, lane: usize, tree: TreeAddress, address: Address) {
        let in_first_row = lane * self.lane_len() + self.address_at();
        for row in 0..=NODES {
            let at = in_first_row + row * self.row_len;
            address.write(tree, row as u32, &mut self.bytes[at..]);
        }
    }

    /// Sets one or both inputs of `lane`, starting with the left one if `side` is 0, or the right one
    /// if it is 1.
    #[inline(always)]
    pub(super) fn set_nodes(&mut self, lane: usize, side: usize, nodes: &[u8]) {
        let at = lane * self.lane_len() + self.nodes_at() + side * self.n;
        put(self.bytes, at, nodes);
    }

    #[inline(always)]
    pub(super) fn result(&self, lane: usize) -> &[u8] {
        let at = lane * self.lane_len() + self.nodes_at();
        &self.bytes[at..][..self.n]
    }

    /// Derives the keys and bitmasks of the first `lanes` lanes from their addresses.
    #[inline(always)]
    pub(super) fn derive_masks(&mut self, lanes: usize) -> HashResult {
        // The first half of an address has the layer, the tree and the type, which all rows share.
        self.derive_masks_sharing(lanes, ADDRESS_LEN / 2)
    }

    /// The same, for addresses that all start with the same `shared_address_len` bytes.
    #[inline(always)]
    pub(super) fn derive_masks_sharing(
        &mut self,
        lanes: usize,
        shared_address_len: usize,
    ) -> HashResult {
        let rows = lanes * Self::ROWS_PER_LANE;
        let input = 0..self.domain_at;
        let output = self.key_at..self.nodes_at();
        let shared = self.address_at() + shared_address_len;
        let batch = Batch::new(Purpose::Masks, self.bytes, rows, self.row_len, input, output);
        self.hash.batch(self.tree.prf_start.as_ref(), batch.sharing(shared))
    }

    /// Gives each address a lane, derives their keys and bitmasks, and returns how many there were.
    #[inline(always)]
    pub(super) fn derive_masks_for(
        &mut self,
        addresses: impl Iterator<Item = Address>,
    ) -> HashResult<usize> {
        let mut lanes = 0;
        for address in addresses {
            self.set_address(lanes, address);
            lanes += 1;
        }
        self.derive_masks(lanes)?;
        Ok(lanes)
    }

    /// Fills `out` with the key and the bitmasks of each lane in turn. With a `resumable` hash, its
    /// state after `domain || KEY` takes the place of the key.
    pub(super) fn export_masks(
        &mut self,
        resumable: Option<&dyn Resumable>,
        out: &mut [u8],
    ) -> HashResult {
        let n = self.n;
        if let Some(hash) = resumable {
            let lanes = out.len() / (Self::ROWS_PER_LANE * n);
            let lane_len = self.lane_len();
            let input = self.domain_at..self.nodes_at();
            let output = self.key_at..self.nodes_at();
            let batch = Batch::new(self.purpose, self.bytes, lanes, lane_len, input, output);
            hash.suspend(batch.sharing(self.key_at - self.domain_at))?;
        }
        for (out, row) in out.chunks_exact_mut(n).zip(self.bytes.chunks(self.row_len)) {
            copy(out, &row[self.key_at..][..n]);
        }
        Ok(())
    }

    /// XORs the bitmasks into the nodes of `lanes`, and computes F or H of them.
    #[inline(always)]
    pub(super) fn mask_and_hash(&mut self, lanes: Range<usize>) -> HashResult {
        let Self { n, domain_at, key_at, row_len, .. } = *self;
        let lane_len = self.lane_len();
        let nodes_at = self.nodes_at();
        let bytes = &mut self.bytes[lanes.start * lane_len..];
        with_node_len!(n = n => {
            for lane in 0..lanes.len() {
                let rows = &mut bytes[lane * lane_len..][..lane_len];
                let (key_row, mask_rows) = rows.split_at_mut(row_len);
                for side in 0..NODES {
                    let bitmask = &mask_rows[side * row_len + key_at..][..n];
                    xor(&mut key_row[nodes_at + side * n..][..n], bitmask);
                }
            }
        });
        let input = domain_at..nodes_at + NODES * n;
        let output = nodes_at..nodes_at + n;
        let batch = Batch::new(self.purpose, bytes, lanes.len(), lane_len, input, output);
        self.hash.batch(None, batch.sharing(key_at - domain_at))
    }
}

impl<H: Hash> ChainLanes for Table<'_, H, 1> {
    #[inline(always)]
    fn load(&mut self, lane: usize, chain: &Chain, node: &[u8]) {
        self.set_address(lane, Address::first_step(chain));
        self.set_nodes(lane, 0, node);
    }

    #[inline(always)]
    fn step(&mut self, active: usize) -> HashResult {
        self.derive_masks(active)?;
        // The addresses have been used, so both rows of each lane move on to the next position.
        let row_len = self.row_len;
        let position_at = self.address_at() + HASH_ADDRESS;
        let bytes = &mut self.bytes[position_at..];
        for lane in 0..active {
            let positions = &mut bytes[2 * lane * row_len..][..=row_len];
            positions[0] += 1;
            positions[row_len] = positions[0];
        }
        self.mask_and_hash(0..active)
    }

    #[inline(always)]
    fn node(&self, lane: usize) -> &[u8] {
        self.result(lane)
    }
}

impl<H: Hash> PairLanes for Table<'_, H, 2> {
    fn lanes(&self) -> usize {
        self.lanes
    }

    #[inline(always)]
    fn load_masks(&mut self, addresses: impl Iterator<Item = Address>) -> HashResult<usize> {
        self.derive_masks_for(addresses)
    }

    #[inline(always)]
    fn set_pair(&mut self, lane: usize, left: &[u8], right: &[u8]) {
        self.set_nodes(lane, 0, left);
        self.set_nodes(lane, 1, right);
    }

    #[inline(always)]
    fn hash_pairs(&mut self, lanes: Range<usize>) -> HashResult {
        self.mask_and_hash(lanes)
    }

    #[inline(always)]
    fn parent(&self, lane: usize) -> &[u8] {
        self.result(lane)
    }
}
