//! A message that the caller's function gives in chunks.

use core::ffi::c_void;
use core::ptr;

use crate::buffer;

/// The header's `winterleaf_reader`.
pub type Reader = unsafe extern "C" fn(
    context: *mut c_void,
    offset: usize,
    remaining: usize,
    chunk: *mut *const u8,
) -> usize;

/// A message whose length is known before it is read. If the reader marked the end instead, one that
/// failed could pass off the start of an image, which may have a valid signature, as the whole.
pub(crate) struct Message {
    reader: Reader,
    context: *mut c_void,
    len: usize,
}

impl Message {
    /// `None` if the reader is null, or no message can be that long.
    ///
    /// # Safety
    ///
    /// While the message lives, `reader` must keep the header's rules when it is given `context`.
    pub(crate) unsafe fn new(
        reader: Option<Reader>,
        context: *mut c_void,
        len: usize,
    ) -> Option<Self> {
        let reader = reader?;
        (len <= buffer::MAX_MESSAGE_LEN).then_some(Self { reader, context, len })
    }

    /// Passes each chunk to `update`, and returns whether that was the whole message.
    #[must_use]
    pub(crate) fn feed(&self, update: &mut dyn FnMut(&[u8])) -> bool {
        let mut offset = 0;
        while offset < self.len {
            let remaining = self.len - offset;
            let mut start = ptr::null();
            // SAFETY: the caller of `new` vouched for the reader, and `start` can be written.
            let len = unsafe { (self.reader)(self.context, offset, remaining, &raw mut start) };
            if len == 0 {
                return false;
            }
            // SAFETY: a reader's chunk lasts until its next call, and `update` cannot keep it.
            let Some(chunk) = (unsafe { buffer::borrow(start, len, remaining) }) else {
                return false;
            };
            update(chunk);
            offset += len;
        }
        true
    }
}

/// A [`Reader`] that gives all that remains at once.
///
/// # Safety
///
/// `message` must be the start of the whole message, and `chunk` must be writable.
pub(crate) unsafe extern "C" fn read_from_memory(
    message: *mut c_void,
    offset: usize,
    remaining: usize,
    chunk: *mut *const u8,
) -> usize {
    // SAFETY: the offset lies within the message, and the caller vouches for `chunk`.
    unsafe { chunk.write(message.cast::<u8>().add(offset)) };
    remaining
}
