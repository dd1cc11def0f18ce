//! The unit of hashing: many messages of one length, laid out as the rows of a table.
//!
//! A `Batch` is a table whose rows are messages of one length, each with a place for its digest. A
//! kernel pads the rows, hashes them side by side and writes the digests back. It knows nothing of
//! LMS or XMSS. A `Hash` that only streams gets batches for free.
//!
//! A construction gives each chain in progress a lane of such a table, so one step of all chains is
//! one batch, hashed in place. Chains start longest first, and a lane takes the next chain when its
//! own ends. That keeps up to 32 lanes full, where advancing all chains in step would leave a
//! quarter of them idle. Key generation takes 32 leaves at once, so that their public-key hashes
//! fill the lanes too.
//!
//! `Hash::BATCHED` picks the width. Without it, the same calls carry one chain at a time and stream
//! the ends into the key hash or L-tree. One lane of a table would still take a third of a boot
//! ROM's stack, so `Prefix` and `Masked` each have plain forms, which stream one hash at a time and
//! carry the standards' names.

use core::{fmt, ops::Range};

use super::Hash;
use crate::bytes::{part, part_mut};
use crate::error::HashError;

/// What a hash is computed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Purpose {
    /// Deriving a chain's secret, a randomiser or a lower tree's seeds.
    Secrets,
    /// A step along a Winternitz chain.
    Chains,
    /// Deriving a key or a bitmask of XMSS.
    Masks,
    /// Compressing a one-time public key into a leaf.
    KeyCompression,
    /// A node of a Merkle tree, above the leaves.
    Tree,
    /// The digest of a message, or of a lower tree's public key.
    Message,
}

impl Purpose {
    /// Every purpose.
    pub const ALL: &[Self] = &[
        Self::Secrets,
        Self::Chains,
        Self::Masks,
        Self::KeyCompression,
        Self::Tree,
        Self::Message,
    ];
}

/// Independent messages of equal length, each with a place for its digest.
///
/// A row's output may overlap its input, as it does when a chain advances in place.
pub struct Batch<'a> {
    pub(super) table: &'a mut [u8],
    /// The offset in `table` of the first row. A kernel moves it past the rows that it has hashed.
    pub(super) first: usize,
    pub(super) rows: usize,
    /// The distance from the start of one row to the start of the next.
    pub(super) stride: usize,
    /// Where the message lies within a row.
    pub(super) input: Range<usize>,
    /// Where the digest goes within a row.
    pub(super) output: Range<usize>,
    /// How many bytes are the same at the start of every input.
    #[allow(dead_code)] // Some targets have no kernel.
    pub(super) shared: usize,
    #[allow(dead_code)] // Some builds have nothing that reads it.
    pub(super) purpose: Purpose,
}

impl<'a> Batch<'a> {
    /// Kernels load whole vectors, so they run only if the table goes on for this many bytes after
    /// the last input. What those bytes hold does not matter.
    pub(crate) const SLACK: usize =
        if cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) { 64 } else { 0 };

    /// Makes a batch of the first `rows` rows of `table`, which are `stride` bytes apart.
    ///
    /// `input` and `output` are counted from the start of a row, and lie within it.
    #[inline]
    pub(crate) fn new(
        purpose: Purpose,
        table: &'a mut [u8],
        rows: usize,
        stride: usize,
        input: Range<usize>,
        output: Range<usize>,
    ) -> Self {
        debug_assert!(input.end <= stride && output.end <= stride);
        Self { table, first: 0, rows, stride, input, output, shared: 0, purpose }
    }

    /// Promises that all inputs start with the same `shared` bytes, whose rounds a kernel may then
    /// run once.
    #[inline]
    pub(crate) fn sharing(self, shared: usize) -> Self {
        debug_assert!(
            (1..self.rows).all(|row| self.input(row)[..shared] == self.input(0)[..shared])
        );
        Self { shared, ..self }
    }

    /// How many messages there are.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The message in `row`, which must be less than [`rows`](Self::rows).
    #[inline]
    pub fn input(&self, row: usize) -> &[u8] {
        let at = self.first + row * self.stride + self.input.start;
        part(self.table, at, self.input.end - self.input.start)
    }

    /// Where the digest of `row` goes, cut to the length that is wanted.
    #[inline]
    pub fn output(&mut self, row: usize) -> &mut [u8] {
        let at = self.first + row * self.stride + self.output.start;
        part_mut(self.table, at, self.output.end - self.output.start)
    }

    /// Hashes the rows one by one. This is the portable back end of every hash.
    #[inline]
    pub(crate) fn stream<H: Hash + ?Sized>(
        mut self,
        hash: &H,
        start: Option<&H::State>,
    ) -> Result<(), HashError> {
        for row in 0..self.rows {
            // The state is used inside its `Result`, as moving it out would take stack for two.
            let mut state = hash.start();
            let state = state.as_mut().map_err(|error| *error)?;
            if let Some(start) = start {
                state.clone_from(start);
            }
            hash.update(state, self.input(row))?;
            hash.finish(state, self.output(row))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("rows", &self.rows).finish_non_exhaustive()
    }
}

/// A hash whose state after one block is as short as its digest, and so can be kept in a row.
///
/// When several messages start with the same block, that block then has to be hashed only once.
pub trait Resumable {
    /// Hashes each input, which is one block, and writes the state after it as the output.
    fn suspend(&self, batch: Batch<'_>) -> Result<(), HashError>;

    /// Finishes each hash. An input is a state from `suspend`, and then the rest of its message.
    fn resume(&self, batch: Batch<'_>) -> Result<(), HashError>;
}
