//! Batch kernels, which hash several rows side by side. This is the crate's only `unsafe` code.
//!
//! A kernel knows nothing of LMS or XMSS. It takes rows off the front of a batch, and its caller
//! streams whatever it leaves. So a processor without kernels needs no special case.
//!
//! | file | its job | `unsafe` |
//! | --- | --- | --- |
//! | `sha2_lanes`, `sha256_native`, `keccak` | each algorithm, written once over the traits of `simd` | none |
//! | `vector_hash` | the same rounds, for messages that are written in registers | none |
//! | `rows` | moves messages from the table into registers, and digests back | pointers into the table |
//! | `x86`, `aarch64` | implement those traits, and pick the kernel for a batch | instructions that a processor may lack; loads through pointers, casts between registers and arrays, and assembly |
//! | `thumb` | one compression or permutation at a time, for the Cortex-M3 and later | assembly |
//! | `sha256_portable` | the same compression for other 32-bit processors | none |
//! | `word_bytes` | lets a sponge reach its state as bytes | a cast of a slice, and pointers into slices |
//! | `macros` | the boilerplate of `x86` and `aarch64` | calls of such instructions |
//!
//! The instructions are guarded by *tokens*. A token is a value of no size that only a check of the
//! processor can make, and every such instruction is reached through a method of one.
//!
//! Why two streams of SHA-NI, and not more? Three or four need more than its sixteen registers, and
//! are slower. So are vector lanes beside it, which compete for the same registers. Without
//! AVX-512, SHA-256 therefore stays about a quarter above its floor even with full lanes.

#[cfg(test)]
pub(crate) mod tests;

#[macro_use]
mod macros;

// Some targets, such as operating system kernels and firmware, may not touch vector registers.
// They lack `sse2` or `neon`, and so get no kernels.
#[cfg_attr(all(target_arch = "x86_64", target_feature = "sse2"), path = "x86/mod.rs")]
#[cfg_attr(
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"),
    path = "aarch64/mod.rs"
)]
mod arch;
#[allow(dead_code)] // Some targets have no kernel.
pub(crate) mod keccak_constants;
#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
mod no_vector_unit;
#[cfg_attr(winterleaf_thumb2, allow(dead_code))] // There it only computes constants.
pub(super) mod sha256_portable;
mod sha2_constants;
mod sha2_job;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod sha2_lanes;
#[cfg(winterleaf_thumb2)]
pub(crate) mod thumb;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod vector_hash;
pub(crate) mod word_bytes;

macro_rules! on_either_architecture {
    ($($item:item)*) => {$(
        #[cfg(any(
            all(target_arch = "x86_64", target_feature = "sse2"),
            all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"),
        ))]
        $item
    )*};
}

on_either_architecture! {
    pub(crate) mod keccak;
    pub(crate) mod rows;
    mod sha256_native;
    pub(crate) mod simd;
}

pub(crate) use self::arch::Cpu;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub(super) use self::arch::VectorUnit;
#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
pub(super) use self::no_vector_unit::VectorUnit;
pub(super) use self::sha2_job::Sha2Job;

/// Makes the compiler align the calling function's frame to a cache line.
///
/// Without an aligned variable, LLVM spills vectors across cache lines, which costs a quarter of
/// the speed.
#[allow(dead_code)] // Some targets have no kernel.
#[inline(always)]
fn align_stack() {
    #[repr(align(64))]
    struct Aligned(core::mem::MaybeUninit<u8>);
    core::hint::black_box(&mut Aligned(core::mem::MaybeUninit::uninit()));
}
