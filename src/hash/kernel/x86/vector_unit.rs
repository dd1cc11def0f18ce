//! Running [`VectorWork`] on AVX-512, which alone has the registers for it.

use super::avx512::Avx512;
use crate::hash::kernel::align_stack;
use crate::hash::kernel::vector_hash::{OnVectors, Sha256Rounds, ShakeRounds};
use crate::hash::vectors::{Function, VectorHash, VectorWork};

/// Proof that the processor can keep hashes in registers.
#[derive(Clone, Copy, Debug)]
pub(in crate::hash) struct VectorUnit(Avx512);

impl VectorUnit {
    #[inline]
    pub(in crate::hash) fn detect() -> Option<Self> {
        Avx512::detect().map(Self)
    }

    #[inline(always)]
    pub(in crate::hash) fn run<const N: usize>(
        self,
        function: Function,
        has_two_ways: bool,
        work: impl VectorWork,
    ) {
        let simd = self.0;
        match function {
            Function::Sha256 { start } if has_two_ways => {
                self.enter::<N>(
                    OnVectors::<_, _, 2> { simd, rounds: Sha256Rounds { start } },
                    work,
                );
            }
            Function::Sha256 { start } => {
                self.enter::<N>(
                    OnVectors::<_, _, 1> { simd, rounds: Sha256Rounds { start } },
                    work,
                );
            }
            Function::Shake { rate } => {
                self.enter::<N>(OnVectors::<_, _, 1> { simd, rounds: ShakeRounds { rate } }, work);
            }
        }
    }

    /// The whole of `work` is inlined into the inner function, and so is compiled for AVX-512.
    #[inline(always)]
    fn enter<const N: usize>(self, hash: impl VectorHash, work: impl VectorWork) {
        #[inline(never)]
        #[target_feature(enable = "avx512f,avx512bw")]
        fn enabled<const N: usize>(hash: impl VectorHash, work: impl VectorWork) {
            align_stack();
            work.run::<_, N>(hash);
        }
        // SAFETY: `self` holds the token for these features, so the processor has them.
        unsafe { enabled::<N>(hash, work) }
    }
}
