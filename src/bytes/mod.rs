//! Byte strings, and indexing them without a panic.
//!
//! Code that the verifier links may not panic on a microcontroller, so it indexes through the
//! functions of this file. The signer shares that code, and computes a signature by overwriting
//! secret nodes in place. So none of them skips or shortens a write: each does all of its work, or
//! never returns.

mod key_bytes;
mod reader;
mod scratch;

pub use self::key_bytes::KeyBytes;
pub(crate) use self::reader::Reader;
pub(crate) use self::scratch::{large_scratch, scratch};

/// The longest node of any parameter set, in bytes.
pub(crate) const MAX_N: usize = 64;

/// Room for one node. Only the first n bytes count.
pub(crate) type Node = [u8; MAX_N];

/// A 64-bit processor is taken to have stack and code space to spare, so it gets the batched forms.
pub(crate) const IS_64_BIT: bool = cfg!(target_pointer_width = "64");

/// Stops at a slice of the wrong length. That is always a bug in the caller, as lengths and offsets
/// come from checked parameters, never from a signature's claims.
///
/// With `std` or debug assertions it panics. Without, it halts, because that is the only way of not
/// returning that links no panic and needs no `unsafe`. Why not an error? Every caller would need a
/// way to pass it on, and one that dropped it would go on with the secret in place.
#[cold]
#[track_caller]
#[cfg(any(feature = "std", debug_assertions))]
pub(crate) fn wrong_length() -> ! {
    panic!("a slice has the wrong length")
}

/// Halts at a slice of the wrong length: see above.
#[inline(always)]
#[cfg(not(any(feature = "std", debug_assertions)))]
pub(crate) fn wrong_length() -> ! {
    loop {
        core::hint::spin_loop();
    }
}

/// Returns only if `bytes` has the length `len`.
#[inline(always)]
pub(crate) fn expect_len(bytes: &[u8], len: usize) {
    if bytes.len() != len {
        wrong_length();
    }
}

/// Returns `&bytes[at..][..len]`, or stops at [`wrong_length`] if that is out of range.
#[inline]
pub(crate) fn part<T>(bytes: &[T], at: usize, len: usize) -> &[T] {
    let Some(part) = bytes.get(at..).and_then(|rest| rest.get(..len)) else { wrong_length() };
    part
}

/// Returns `&mut bytes[at..][..len]`, or stops at [`wrong_length`] if that is out of range.
#[inline(always)]
pub(crate) fn part_mut<T>(bytes: &mut [T], at: usize, len: usize) -> &mut [T] {
    let Some(part) = bytes.get_mut(at..).and_then(|rest| rest.get_mut(..len)) else {
        wrong_length()
    };
    part
}

/// Writes `parts` one after another at the start of `out`, and returns their total length.
#[inline]
pub(crate) fn concat(out: &mut [u8], parts: &[&[u8]]) -> usize {
    let mut len = 0;
    for part in parts {
        put(out, len, part);
        len += part.len();
    }
    len
}

/// Overwrites all of `to` with `from`, which must be as long.
#[inline(always)]
pub(crate) fn copy(to: &mut [u8], from: &[u8]) {
    expect_len(to, from.len());
    put(to, 0, from);
}

/// Copies `from` to `to[at..]`, which must have room for it. To replace a secret, use [`copy`].
#[cfg_attr(target_pointer_width = "64", inline(always))]
pub(crate) fn put(to: &mut [u8], at: usize, from: &[u8]) {
    let to = part_mut(to, at, from.len());
    if !IS_64_BIT {
        // `copy_from_slice` would link its panic when the code is optimised for size.
        let (to_words, to_rest) = to.as_chunks_mut::<4>();
        let (from_words, from_rest) = from.as_chunks::<4>();
        for (to, from) in to_words.iter_mut().zip(from_words) {
            *to = *from;
        }
        for (to, from) in to_rest.iter_mut().zip(from_rest) {
            *to = *from;
        }
    } else if let (Some(to), Ok(from)) = (to.first_chunk_mut::<32>(), from.try_into()) {
        // The usual nodes are copied inline, as a call to `memcpy` would cost a tenth of a hash.
        *to = from;
    } else if let (Some(to), Ok(from)) = (to.first_chunk_mut::<24>(), from.try_into()) {
        *to = from;
    } else {
        // This check lets the compiler drop the panic in `copy_from_slice`.
        expect_len(to, from.len());
        to.copy_from_slice(from);
    }
}

/// XORs `mask` into `to`, which must be as long. Within `with_node_len` it is a few instructions.
#[inline(always)]
pub(crate) fn xor(to: &mut [u8], mask: &[u8]) {
    expect_len(to, mask.len());
    if !IS_64_BIT {
        for (to, mask) in to.iter_mut().zip(mask) {
            *to ^= mask;
        }
        return;
    }
    let (to, mask) = xor_chunks::<16>(to, mask);
    let (to, mask) = xor_chunks::<8>(to, mask);
    xor_chunks::<1>(to, mask);
}

/// XORs as many whole chunks of `N` bytes as there are, and returns what is left of both slices.
///
/// The compiler will not widen a loop over bytes that might overlap, so each chunk is read whole
/// before it is written.
#[inline(always)]
fn xor_chunks<'a, const N: usize>(to: &'a mut [u8], mask: &'a [u8]) -> (&'a mut [u8], &'a [u8]) {
    let (to_chunks, to_rest) = to.as_chunks_mut::<N>();
    let (mask_chunks, mask_rest) = mask.as_chunks::<N>();
    for (to, &mask) in to_chunks.iter_mut().zip(mask_chunks) {
        *to = core::array::from_fn(|i| to[i] ^ mask[i]);
    }
    (to_rest, mask_rest)
}

#[cfg(all(test, feature = "std"))]
mod tests {
    use std::panic::catch_unwind;

    use super::{concat, copy, part, part_mut, put, xor};

    #[test]
    fn a_slice_must_lie_within_its_bytes() {
        let cases = [(0, 8, true), (8, 0, true), (1, 8, false), (9, 0, false), (1, !0, false)];
        for (at, len, fits) in cases {
            let read = catch_unwind(|| part(&[0; 8], at, len).len());
            assert_eq!(read.ok(), fits.then_some(len), "{len} bytes at {at}");
            let written = catch_unwind(|| part_mut(&mut [0; 8], at, len).len());
            assert_eq!(written.ok(), fits.then_some(len), "{len} bytes at {at}");
        }
    }

    #[test]
    fn a_write_is_whole_or_does_not_return() {
        // Each length has a branch of its own in `put`.
        for len in [16, 24, 32] {
            let from = &[7; 32][..len];
            for room in [0, len - 1, len, len + 1] {
                let written = |write: fn(&mut [u8], &[u8])| {
                    let result = catch_unwind(|| {
                        let mut to = std::vec![0; room];
                        write(&mut to, from);
                        to.starts_with(from)
                    });
                    result.ok()
                };
                let if_it_fits = (room >= len).then_some(true);
                assert_eq!(written(|to, from| put(to, 0, from)), if_it_fits);
                assert_eq!(
                    written(|to, from| _ = concat(to, &[&from[..9], &from[9..]])),
                    if_it_fits
                );
                let if_as_long = (room == len).then_some(true);
                assert_eq!(written(copy), if_as_long);
                assert_eq!(written(xor), if_as_long);
            }
        }
    }
}
