//! x86-64: which kernel takes how many rows.
//!
//! A kernel takes all the whole groups that it can. Each loop here then chooses again for the rest,
//! for which a narrower kernel may be faster. Rows that none takes are left in the batch.

mod avx2;
mod avx512;
#[cfg(feature = "research")]
mod research;
mod sha_ni;
mod vector_unit;

pub(in crate::hash) use self::vector_unit::VectorUnit;
use self::{avx2::Avx2, avx512::Avx512, sha_ni::ShaNi};
use super::Sha2Job;
use crate::hash::Batch;

/// The instruction sets that this processor has.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cpu {
    avx512: Option<Avx512>,
    avx2: Option<Avx2>,
    sha_ni: Option<ShaNi>,
}

impl Cpu {
    #[inline]
    pub(crate) fn detect() -> Self {
        Self { avx512: Avx512::detect(), avx2: Avx2::detect(), sha_ni: ShaNi::detect() }
    }

    #[inline]
    pub(in crate::hash) fn sha256(self, job: Sha2Job<'_, u32>, batch: &mut Batch<'_>) {
        while batch.fits_kernel(32) {
            // AVX-512 costs as much with empty lanes as with full ones. So for a few rows it gives
            // way to SHA-NI, and it takes two ways of 16 lanes only if most of the 32 are used.
            let rows = batch.rows();
            if let Some(avx512) = self.avx512
                && (rows >= 8 || self.sha_ni.is_none())
            {
                if rows >= 23 {
                    avx512.sha256::<2>(job, batch);
                } else {
                    avx512.sha256::<1>(job, batch);
                }
            } else if let Some(sha_ni) = self.sha_ni {
                if rows >= 2 {
                    sha_ni.sha256::<2>(job, batch);
                } else {
                    sha_ni.sha256::<1>(job, batch);
                }
            } else if let Some(avx2) = self.avx2
                && rows >= 2
            {
                avx2.sha256(job, batch);
            } else {
                break;
            }
        }
    }

    #[inline]
    pub(in crate::hash) fn sha512(self, job: Sha2Job<'_, u64>, batch: &mut Batch<'_>) {
        while batch.fits_kernel(64) && batch.rows() >= 2 {
            if let Some(avx512) = self.avx512 {
                avx512.sha512(job, batch);
            } else if let Some(avx2) = self.avx2 {
                avx2.sha512(job, batch);
            } else {
                break;
            }
        }
    }

    #[inline]
    pub(in crate::hash) fn shake(self, rate: usize, batch: &mut Batch<'_>) {
        while batch.fits_kernel(64) {
            if let Some(avx512) = self.avx512 {
                avx512.shake(rate, batch);
            } else if let Some(avx2) = self.avx2 {
                avx2.shake(rate, batch);
            } else {
                break;
            }
        }
    }

    /// Each instruction set alone, for the tests.
    #[cfg(test)]
    pub(super) fn back_ends() -> [super::tests::BackEnd; 3] {
        use super::tests::BackEnd;

        let Self { avx512, avx2, sha_ni } = Self::detect();
        let none = Self::default();
        [
            BackEnd {
                name: "AVX-512",
                cpu: avx512.map(|_| Self { avx512, ..none }),
                algorithms: &["SHA-256", "SHA-512", "SHAKE"],
            },
            BackEnd {
                name: "AVX2",
                cpu: avx2.map(|_| Self { avx2, ..none }),
                algorithms: &["SHA-256", "SHA-512", "SHAKE"],
            },
            BackEnd {
                name: "SHA-NI",
                cpu: sha_ni.map(|_| Self { sha_ni, ..none }),
                algorithms: &["SHA-256"],
            },
        ]
    }
}
