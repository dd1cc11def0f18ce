//! The chains of LMS over the built-in SHA-256 of a 32-bit processor. The results are those of the
//! plain forms.
//!
//! A step hashes `I || u32str(q) || u16str(i) || u8str(j) || tmp`, which fits one block:
//!
//! | words | what they hold |
//! | --- | --- |
//! | 0 to 3 | I, whose four rounds are run once for the whole chain |
//! | 4 | q |
//! | 5 | i, j, and the first byte of tmp |
//! | from 6 | the rest of tmp, and the padding's first byte |
//! | 15 | the length in bits |

use super::{PREFIX_LEN, PrefixTree};
use crate::bytes::{part, part_mut, wrong_length};
use crate::hash::words::{self, Begun, IV, SharedRounds};
use crate::tweak::Chain;
use crate::wipe::SecretWords;

const Q_AT: usize = 4;
const TMP_AT: usize = 5;
const LENGTH_AT: usize = 15;

/// Takes `steps` steps from `chain.from`. `node` has 24 or 32 bytes.
///
/// `chain.to` is not read, because the step that derives a secret starts at 255 and so has no end.
#[inline(always)]
pub(super) fn walk(tree: &PrefixTree, chain: &Chain, steps: u8, node: &mut [u8]) {
    if let Ok(node) = <&mut [u8; 24]>::try_from(&mut *node) {
        walk_node(tree, chain, steps, node);
    } else if let Ok(node) = <&mut [u8; 32]>::try_from(node) {
        walk_node(tree, chain, steps, node);
    } else {
        wrong_length();
    }
}

/// It is never inlined, so that its block and the state of a streamed hash use the same stack.
#[inline(never)]
fn walk_node<const N: usize>(tree: &PrefixTree, chain: &Chain, steps: u8, node: &mut [u8; N]) {
    let mut room = [0; 16 + 8 + 8];
    let mut room = SecretWords::new(&mut room);
    let Some((block, rest)) = room.words().split_first_chunk_mut::<16>() else { wrong_length() };
    let ([tmp, variables], _) = rest.as_chunks_mut::<8>() else { wrong_length() };
    let len = N / 4;
    words::read(part_mut(tmp, 0, len), node);
    words::read(part_mut(block, 0, Q_AT), &tree.id);
    block[Q_AT] = chain.leaf;
    block[LENGTH_AT] = 8 * (PREFIX_LEN + 1 + N) as u32;
    let begun = Begun::new(IV, block, SharedRounds::Four, variables);

    // This is `u16str(i) || u8str(j)`, in the top three bytes of a word.
    let mut i_and_j = (u32::from(chain.index) << 16) | (u32::from(chain.from) << 8);
    let end = i_and_j.wrapping_add(u32::from(steps) << 8);
    while i_and_j != end {
        words::end_input::<3>(part_mut(block, TMP_AT, len + 1), i_and_j, part(tmp, 0, len));
        begun.finish(block, tmp);
        i_and_j = i_and_j.wrapping_add(1 << 8);
    }
    words::write(node, part(tmp, 0, len));
}
