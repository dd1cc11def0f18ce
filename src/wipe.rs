//! Wiping secrets. The whole crate keeps one convention, which has two halves.
//!
//! 1. **Memory that holds a secret has an owner that wipes it when it is dropped**, so that no early
//!    return can skip the wiping. The owner is `Zeroizing`, or where speed matters [`SecretBytes`]
//!    or [`SecretWords`]. The states of the built-in hashes own their buffers in the same way.
//! 2. **Computing with a secret happens inside [`stack_after`]**, because the compiler and the hash
//!    leave copies on the stack that have no owner.
//!
//! Registers are not wiped.

use core::ops::{Deref, DerefMut};

/// Bytes that are wiped when this is dropped. `B` may own them or borrow them.
///
/// It is `Zeroizing` at the speed of `memset`. That type writes one byte at a time, which for a chain
/// table would take longer than signing does.
pub(crate) struct SecretBytes<B: AsMut<[u8]>>(B);

impl<B: AsMut<[u8]>> SecretBytes<B> {
    /// A `Vec` must not grow afterwards, as that would leave a copy behind.
    #[inline(always)]
    pub(crate) fn new(bytes: B) -> Self {
        Self(bytes)
    }

    /// Gives up the bytes unwiped, once all that they hold may be made public.
    #[cfg(feature = "alloc")]
    #[inline(always)]
    pub(crate) fn publish(mut self) -> B
    where
        B: Default,
    {
        core::mem::take(&mut self.0)
    }
}

impl<B: AsMut<[u8]>> Drop for SecretBytes<B> {
    #[inline]
    fn drop(&mut self) {
        let bytes = self.0.as_mut();
        bytes.fill(0);
        zeroize::optimization_barrier(bytes);
    }
}

impl<B: AsMut<[u8]>> Deref for SecretBytes<B> {
    type Target = B;

    #[inline(always)]
    fn deref(&self) -> &B {
        &self.0
    }
}

impl<B: AsMut<[u8]>> DerefMut for SecretBytes<B> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut B {
        &mut self.0
    }
}

/// Borrowed words that are wiped when this is dropped, as [`SecretBytes`] does for bytes.
pub(crate) struct SecretWords<'a, const LEN: usize>(&'a mut [u32; LEN]);

impl<'a, const LEN: usize> SecretWords<'a, LEN> {
    #[inline(always)]
    pub(crate) fn new(words: &'a mut [u32; LEN]) -> Self {
        Self(words)
    }

    #[inline(always)]
    pub(crate) fn words(&mut self) -> &mut [u32; LEN] {
        self.0
    }
}

impl<const LEN: usize> Drop for SecretWords<'_, LEN> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.0 = [0; LEN];
        zeroize::optimization_barrier(self.0);
    }
}

/// Runs `work` in stack frames of its own, and then has `scrubber` overwrite them.
#[inline(always)]
pub(crate) fn stack_after<R>(scrubber: &(impl Scrubber + ?Sized), work: impl FnOnce() -> R) -> R {
    // Inlined, the work would use the caller's own frame, which cannot be overwritten.
    #[inline(never)]
    fn in_new_frame<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    let result = in_new_frame(work);
    scrubber.overwrite_stack();
    result
}

/// Something that knows how much stack a piece of work uses. Every tweakable hash is one.
pub(crate) trait Scrubber {
    fn overwrite_stack(&self);
}

/// The scrubber for streaming a secret into one hash.
pub(crate) struct OneHash;

impl Scrubber for OneHash {
    #[inline(always)]
    fn overwrite_stack(&self) {
        zeroize::zeroize_stack::<{ stack_depth(512 * size_of::<usize>()) }>();
    }
}

/// The stack to wipe after work that takes `bytes` of it when optimised. Unoptimised, hashing with
/// Keccak reaches 30 KiB down, which a device with no operating system may not have. Debug
/// assertions are the sign that a dependent, which compiles our generic code, may be unoptimised.
pub(crate) const fn stack_depth(bytes: usize) -> usize {
    // Optimised for size, an AVX-512 kernel has a frame of 32 KiB. A device has no such kernel.
    let has_large_kernels =
        cfg!(all(lightly_optimised, target_pointer_width = "64", not(target_os = "none")));
    let has_large_frames = has_large_kernels || cfg!(any(unoptimised, debug_assertions));
    match (has_large_frames, cfg!(target_os = "none")) {
        (false, _) => bytes,
        (true, true) => bytes + 1536 * size_of::<usize>(),
        (true, false) => bytes + (52 << 10),
    }
}
