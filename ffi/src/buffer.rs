//! From a pointer and a length to a slice.

/// The most bytes that an object can have, which C calls `PTRDIFF_MAX`. A negative number that was
/// taken for a length is above it.
pub(crate) const MAX_MESSAGE_LEN: usize = isize::MAX as usize;

/// The most bytes in a key or a signature. The longest standard signature has 104,520.
pub(crate) const MAX_ENCODING_LEN: usize = 128 << 10;

/// Whether `len` is within `max_len`, and there could be that many bytes at `start`. Whether there
/// are, only the caller knows.
pub(crate) fn is_possible(start: *const u8, len: usize, max_len: usize) -> bool {
    !start.is_null() && len <= max_len && start.addr().checked_add(len).is_some()
}

/// The `len` bytes at `start`, or `None` if no such buffer is possible.
///
/// # Safety
///
/// If it is possible, its bytes must be readable and stay the same for `'a`. `max_len` must be at
/// most [`MAX_MESSAGE_LEN`].
#[inline(always)]
pub(crate) unsafe fn borrow<'a>(start: *const u8, len: usize, max_len: usize) -> Option<&'a [u8]> {
    if !is_possible(start, len, max_len) {
        return None;
    }
    // SAFETY: the pointer is not null, the length is within the limits of a slice, and bytes need no
    // alignment. The caller vouches for the rest.
    Some(unsafe { core::slice::from_raw_parts(start, len) })
}
