//! The digests of one message under many randomisers, among which a search chooses.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use super::schedule::MAX_LANES;
use super::{HashResult, Position, TweakableHash};
use crate::bytes::concat;
use crate::hash::{Batch, Hash, Purpose};
use crate::wipe::SecretBytes;

/// A batch has a copy of the message in each row, so longer ones are hashed one at a time.
pub(super) const MAX_BATCHED_LEN: usize = 16 << 10;

/// The candidates differ in this many bytes, at the end of the randomiser.
const NUMBER_LEN: usize = size_of::<u32>();

/// Some of the randomisers that could sign `message`.
///
/// Candidate k is the ordinary randomiser, which comes from the key's secret, with k XORed into its
/// last four bytes. So candidate 0 gives the ordinary signature, and no candidate costs a hash to make.
#[derive(Clone, Debug)]
pub struct Candidates<'a> {
    pub(crate) position: Position,
    pub(crate) ordinary: &'a [u8],
    /// That of the whole key.
    pub(crate) root: &'a [u8],
    pub(crate) message: &'a [u8],
    /// They are all below 2^32.
    pub(crate) numbers: Range<u64>,
}

impl Candidates<'_> {
    /// A randomiser is secret until its signature is released.
    pub(crate) fn randomizer(&self, number: u64) -> SecretBytes<Vec<u8>> {
        let (head, _) = self.split_ordinary();
        SecretBytes::new([head, &self.tail(number)].concat())
    }

    /// The last bytes of candidate `number`.
    #[inline]
    fn tail(&self, number: u64) -> [u8; NUMBER_LEN] {
        let (_, tail) = self.split_ordinary();
        (u32::from_be_bytes(*tail) ^ number as u32).to_be_bytes()
    }

    #[inline]
    fn split_ordinary(&self) -> (&[u8], &[u8; NUMBER_LEN]) {
        self.ordinary.split_last_chunk().expect("a randomiser has at least 16 bytes")
    }

    /// Whether to prefer [`digest_batched`](Self::digest_batched) with the hash `H`.
    pub(crate) fn suit_a_batch<H: Hash>(&self) -> bool {
        H::BATCHED && self.message.len() <= MAX_BATCHED_LEN
    }

    /// Shows `visit` each candidate's number, and the message's digest under it.
    pub(crate) fn digest_in_turn<T: TweakableHash + ?Sized>(
        &self,
        tweak: &T,
        tree: &T::Tree,
        mut visit: impl FnMut(u64, &[u8]),
    ) -> HashResult {
        let mut digest = vec![0; self.ordinary.len()];
        for number in self.numbers.clone() {
            let randomizer = self.randomizer(number);
            let mut state = tweak.start_message(tree, self.position, &randomizer, self.root)?;
            tweak.update_message(&mut state, self.message)?;
            tweak.finish_message(&mut state, &mut digest)?;
            visit(number, &digest);
        }
        Ok(())
    }

    /// Computes the same as [`digest_in_turn`](Self::digest_in_turn), if a digest is
    /// `hash(before || randomiser || after || message)`.
    ///
    /// A row is that input and then its digest. From batch to batch only four bytes of it change.
    #[inline]
    pub(super) fn digest_batched(
        &self,
        hash: &impl Hash,
        before: &[u8],
        after: &[u8],
        mut visit: impl FnMut(u64, &[u8]),
    ) -> HashResult {
        let parts = [before, self.ordinary, after, self.message];
        let tail_at = before.len() + self.ordinary.len() - NUMBER_LEN;
        let input = 0..parts.iter().map(|part| part.len()).sum();
        // The kernels load and store fastest where no vector crosses a cache line.
        let digest_at = input.end.next_multiple_of(32);
        let digest = digest_at..digest_at + self.ordinary.len();
        let row_len = digest.end.next_multiple_of(64);
        let mut table = SecretBytes::new(vec![0; MAX_LANES * row_len + Batch::SLACK]);
        for row in table.chunks_exact_mut(row_len).take(MAX_LANES) {
            concat(row, &parts);
        }

        for first in self.numbers.clone().step_by(MAX_LANES) {
            let numbers = first..self.numbers.end.min(first + MAX_LANES as u64);
            let rows = (numbers.end - numbers.start) as usize;
            for (row, number) in table.chunks_exact_mut(row_len).zip(numbers.clone()) {
                row[tail_at..][..NUMBER_LEN].copy_from_slice(&self.tail(number));
            }
            let batch = Batch::new(
                Purpose::Message,
                &mut table,
                rows,
                row_len,
                input.clone(),
                digest.clone(),
            );
            hash.batch(None, batch.sharing(tail_at))?;
            for (row, number) in table.chunks_exact(row_len).zip(numbers) {
                visit(number, &row[digest.clone()]);
            }
        }
        Ok(())
    }
}
