//! Chains over the built-in SHA-256 of a 32-bit processor. The results are those of the plain form.
//!
//! With SHA-256 an address is compressed to 22 bytes, and the seed before it is whole words. So the
//! header ends in the middle of a word, with the position in the chain, and the node follows it.

use super::{Addressed, MAX_HEADER};
use crate::bytes::{part, part_mut, wrong_length};
use crate::hash::Hash;
use crate::hash::words::{self, Begun, IV, SharedRounds};
use crate::tweak::Chain;
use crate::tweak::address::Address;
use crate::wipe::SecretWords;

/// The bytes of the header that share a word with the node.
const ODD_BYTES: usize = 2;

impl<H: Hash> Addressed<'_, H> {
    /// Whether chains take this form.
    #[inline(always)]
    pub(super) fn is_in_words(&self) -> bool {
        self.hash.in_words().is_some() && self.n.is_multiple_of(4)
    }

    /// `chain` (FIPS 205 Algorithm 5).
    #[inline(never)]
    pub(super) fn chain_in_words(&self, chain: &Chain, node: &mut [u8]) {
        let (hash_value, absorbed) = match &self.header.start {
            Some(state) => {
                let hash_value = self.hash.in_words().and_then(|hash| hash.hash_value(state));
                let Some(hash_value) = hash_value else { wrong_length() };
                // The seed is padded to one block.
                (hash_value, 64)
            }
            None => (IV, 0),
        };
        let header_len = self.header.len();
        if header_len % 4 != ODD_BYTES {
            wrong_length();
        }
        let node_at = header_len / 4;
        let node_words = self.n / 4;

        let mut room = [0; 32 + 8 + 8];
        let mut room = SecretWords::new(&mut room);
        let Some((input, rest)) = room.words().split_first_chunk_mut::<32>() else {
            wrong_length()
        };
        let ([tmp, variables], _) = rest.as_chunks_mut::<8>() else { wrong_length() };
        words::read(part_mut(tmp, 0, node_words), node);
        self.write_header(chain, part_mut(input, 0, node_at));

        // The word after the node's last whole one has the start of the padding, and the length takes
        // two more.
        let fits_one_block = node_at + node_words + 1 + 2 <= 16;
        let length_at = if fits_one_block { 15 } else { 31 };
        input[length_at] = 8 * (absorbed + header_len + self.n) as u32;

        // No word before `node_at` changes along a chain.
        let shared = if node_at >= 12 { SharedRounds::Twelve } else { SharedRounds::Four };
        let ([first, _], _) = input.as_chunks() else { wrong_length() };
        let begun = Begun::new(hash_value, first, shared, variables);

        for position in chain.from..chain.to {
            let end_of_header = u32::from(position) << 16;
            let end_of_input = part_mut(input, node_at, node_words + 1);
            words::end_input::<ODD_BYTES>(end_of_input, end_of_header, part(tmp, 0, node_words));

            let ([first, second], _) = input.as_chunks() else { wrong_length() };
            begun.finish(first, tmp);
            if !fits_one_block {
                words::compress(tmp, second);
            }
        }
        words::write(node, part(tmp, 0, node_words));
    }

    /// Fills `out` with the first words of the header. It is never inlined, so that the header's bytes
    /// are off the stack before the hashing starts.
    #[inline(never)]
    fn write_header(&self, chain: &Chain, out: &mut [u32]) {
        let mut bytes = [0; MAX_HEADER];
        self.header.write(&mut bytes, Address::first_step(chain));
        words::read(out, part(&bytes, 0, 4 * out.len()));
    }
}
