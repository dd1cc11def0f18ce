//! Verification for C. `include/winterleaf.h` declares this interface and gives its rules.

#![no_std]

mod buffer;
mod choice;
mod message;
mod outcome;
#[cfg(target_pointer_width = "64")]
mod unbatched;

use core::ffi::c_void;

use self::buffer::{MAX_ENCODING_LEN, MAX_MESSAGE_LEN};
use self::message::{Message, Reader, read_from_memory};
use self::outcome::Outcome;

/// Verifies a message that is in memory.
///
/// # Safety
///
/// Each pointer that is not refused must lead to as many bytes as its length says, and those must not
/// change during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn winterleaf_verify(
    scheme: u32,
    key: *const u8,
    key_len: usize,
    message: *const u8,
    message_len: usize,
    signature: *const u8,
    signature_len: usize,
) -> Outcome {
    if !buffer::is_possible(message, message_len, MAX_MESSAGE_LEN) {
        return Outcome::BadArgument;
    }
    // The message goes as a single chunk, so that both functions share one copy of the verifier.
    // SAFETY: the context is the start of `message_len` bytes, as this reader requires. The caller
    // vouches for those, and for the other buffers.
    unsafe {
        winterleaf_verify_chunks(
            scheme,
            key,
            key_len,
            Some(read_from_memory),
            message.cast_mut().cast(),
            message_len,
            signature,
            signature_len,
        )
    }
}

/// Verifies a message that `reader` gives in chunks.
///
/// # Safety
///
/// The key and the signature are as for [`winterleaf_verify`]. When it is given `context`, `reader`
/// must keep the header's rules for a `winterleaf_reader`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn winterleaf_verify_chunks(
    scheme: u32,
    key: *const u8,
    key_len: usize,
    reader: Option<Reader>,
    context: *mut c_void,
    message_len: usize,
    signature: *const u8,
    signature_len: usize,
) -> Outcome {
    // SAFETY: the caller vouches for the key's bytes until this call returns.
    let Some(key) = (unsafe { buffer::borrow(key, key_len, MAX_ENCODING_LEN) }) else {
        return Outcome::BadArgument;
    };
    // SAFETY: the same holds for the signature.
    let Some(signature) = (unsafe { buffer::borrow(signature, signature_len, MAX_ENCODING_LEN) })
    else {
        return Outcome::BadArgument;
    };
    // SAFETY: the caller vouches for the reader and its context.
    let Some(message) = (unsafe { Message::new(reader, context, message_len) }) else {
        return Outcome::BadArgument;
    };
    choice::verify(scheme, key, &message, signature)
}

/// Nothing defines the function that this calls. So if the compiler has left any path to a panic in
/// the library, a program that uses it does not link.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: the README gives this signature to anyone who defines the function after all.
    unsafe extern "C" {
        safe fn winterleaf_can_panic() -> !;
    }
    winterleaf_can_panic()
}
