//! The macros that the kernels are written with. Two of them hold `unsafe` blocks.

#![allow(unused_macros)] // Some targets have no kernel.

/// Declares `$token`, which proves that the processor has `$features`.
///
/// Only `detect` can make one. It finds nothing in two more cases:
///
/// - with `--cfg 'winterleaf_disable="$name"'`, which is for timing the other kernels;
/// - in an unoptimised build, where kernels are slow, and leave secrets too deep in the stack to be
///   wiped.
macro_rules! token {
    ($token:ident, $name:literal, $($feature:tt),+) => {
        #[derive(Clone, Copy, Debug)]
        pub(in crate::hash) struct $token(());

        impl $token {
            #[inline]
            pub(super) fn detect() -> Option<Self> {
                cpufeatures::new!(check, $($feature),+);
                let is_disabled = cfg!(any(unoptimised, winterleaf_disable = $name));
                if !is_disabled && check::get() { Some(Self(())) } else { None }
            }
        }
    };
}

/// Defines methods of a token. Each gains a `self`, and its body becomes an `unsafe` block.
///
/// A body may use only the instructions that the token vouches for, and none that touches memory.
macro_rules! intrinsics {
    ($(fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        #[inline(always)]
        fn $name(self, $($arg: $type),*) $(-> $result)? {
            // SAFETY: `self` is a token, so the processor has these instructions. None of them
            // touches memory: loads and stores are written out, each with its own reason.
            unsafe { $body }
        }
    )*};
}

/// Defines the method `$name` of a token, which runs `$kernel` with `$features` enabled.
///
/// The whole kernel is inlined into the inner function, and so is compiled for those instructions.
/// `$features` must be among those that the token was declared with.
macro_rules! kernel_entry {
    (
        $features:literal,
        fn $name:ident$(<const $ways:ident>)?($token:ty, $job:ty) = $kernel:expr
    ) => {
        #[inline]
        pub(super) fn $name$(<const $ways: usize>)?(self, job: $job, batch: &mut Batch<'_>) {
            #[inline(never)]
            #[target_feature(enable = $features)]
            fn enabled$(<const $ways: usize>)?(simd: $token, job: $job, batch: &mut Batch<'_>) {
                crate::hash::kernel::align_stack();
                $kernel(simd, job, batch)
            }
            // SAFETY: `self` is the token for these features, so the processor has them.
            unsafe { enabled$(::<$ways>)?(self, job, batch) }
        }
    };
}
