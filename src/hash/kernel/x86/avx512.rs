//! AVX-512: sixteen 32-bit lanes or eight 64-bit lanes.

use core::arch::x86_64::*;

use crate::hash::Batch;
use crate::hash::kernel::Sha2Job;
use crate::hash::kernel::keccak::{self, KeccakOps};
use crate::hash::kernel::sha2_lanes::{self, Sha2Ops};
use crate::hash::kernel::simd::{Lanes, Register};
use crate::hash::kernel::vector_hash::MessageOps;

type V = __m512i;

// One instruction computes any function of three bits, given its truth table. That table is the
// function's value on these three columns, which run through all eight inputs.
const A: i32 = 0xf0;
const B: i32 = 0xcc;
const C: i32 = 0xaa;
const XOR3: i32 = A ^ B ^ C;
const SELECT: i32 = (A & B) ^ (!A & C);
const MAJORITY: i32 = (A & B) ^ (A & C) ^ (B & C);
const CHI: i32 = A ^ (!B & C);

// These make a shuffle take quarters 0 and 2, or 1 and 3, of each of its two operands.
const EVEN_QUARTERS: i32 = 0b10_00_10_00;
const ODD_QUARTERS: i32 = 0b11_01_11_01;

token!(Avx512, "avx512", "avx512f", "avx512bw");

impl Avx512 {
    kernel_entry!(
        "avx512f,avx512bw",
        fn sha256<const WAYS>(Avx512, Sha2Job<'_, u32>) = sha2_lanes::hash::<_, _, WAYS>
    );
    kernel_entry!("avx512f,avx512bw", fn sha512(Avx512, Sha2Job<'_, u64>) = sha2_lanes::hash::<_, _, 1>);
    kernel_entry!("avx512f,avx512bw", fn shake(Avx512, usize) = keccak::hash);
}

/// Transposes a square of 128-bit quarters.
#[inline]
#[target_feature(enable = "avx512f")]
fn transpose_quarters([a, b, c, d]: [V; 4]) -> [V; 4] {
    let even =
        [_mm512_shuffle_i64x2::<EVEN_QUARTERS>(a, b), _mm512_shuffle_i64x2::<EVEN_QUARTERS>(c, d)];
    let odd =
        [_mm512_shuffle_i64x2::<ODD_QUARTERS>(a, b), _mm512_shuffle_i64x2::<ODD_QUARTERS>(c, d)];
    [
        _mm512_shuffle_i64x2::<EVEN_QUARTERS>(even[0], even[1]),
        _mm512_shuffle_i64x2::<EVEN_QUARTERS>(odd[0], odd[1]),
        _mm512_shuffle_i64x2::<ODD_QUARTERS>(even[0], even[1]),
        _mm512_shuffle_i64x2::<ODD_QUARTERS>(odd[0], odd[1]),
    ]
}

impl Avx512 {
    #[inline(always)]
    fn load_bytes(self, bytes: &[u8]) -> V {
        assert!((1..=64).contains(&bytes.len()));
        let mask = u64::MAX >> (64 - bytes.len());
        // SAFETY: the token vouches for the instruction, which reads only the bytes that the mask
        // selects. Those are the slice's.
        unsafe { _mm512_maskz_loadu_epi8(mask, bytes.as_ptr().cast()) }
    }
}

impl Register for Avx512 {
    type V = V;
    const BYTES: usize = 64;

    #[inline(always)]
    fn load(self, bytes: &[u8]) -> V {
        // SAFETY: the token vouches for the instruction, and the slice for the 64 bytes.
        unsafe { _mm512_loadu_si512(bytes[..64].as_ptr().cast()) }
    }

    #[inline(always)]
    fn store(self, v: V, bytes: &mut [u8]) {
        // SAFETY: the sizes are equal, and any bits are valid bytes.
        let all = unsafe { core::mem::transmute::<V, [u8; 64]>(v) };
        bytes.copy_from_slice(&all[..bytes.len()]);
    }

    intrinsics! {
        fn zero() -> V { _mm512_setzero_si512() }
        fn xor(a: V, b: V) -> V { _mm512_xor_si512(a, b) }
        fn select(a: V, b: V, c: V) -> V { _mm512_ternarylogic_epi32(a, b, c, SELECT) }
    }
}

impl Lanes<u32> for Avx512 {
    intrinsics! {
        fn splat(word: u32) -> V { _mm512_set1_epi32(word as i32) }
        fn xor3(a: V, b: V, c: V) -> V { _mm512_ternarylogic_epi32(a, b, c, XOR3) }

        fn rotate_right(v: V, bits: u32) -> V {
            _mm512_rorv_epi32(v, _mm512_set1_epi32(bits as i32))
        }

        fn transpose(v: &mut [V; 16]) {
            // Transpose the words within each 128-bit quarter, and then the quarters themselves.
            unroll!(i in [0, 4, 8, 12] {
                let [a, b, c, d] = [v[i], v[i + 1], v[i + 2], v[i + 3]];
                let low = [_mm512_unpacklo_epi32(a, b), _mm512_unpacklo_epi32(c, d)];
                let high = [_mm512_unpackhi_epi32(a, b), _mm512_unpackhi_epi32(c, d)];
                v[i] = _mm512_unpacklo_epi64(low[0], low[1]);
                v[i + 1] = _mm512_unpackhi_epi64(low[0], low[1]);
                v[i + 2] = _mm512_unpacklo_epi64(high[0], high[1]);
                v[i + 3] = _mm512_unpackhi_epi64(high[0], high[1]);
            });
            unroll!(i in ..4 {
                [v[i], v[i + 4], v[i + 8], v[i + 12]] =
                    transpose_quarters([v[i], v[i + 4], v[i + 8], v[i + 12]]);
            });
        }
    }
}

impl Sha2Ops<u32> for Avx512 {
    intrinsics! {
        fn add(a: V, b: V) -> V { _mm512_add_epi32(a, b) }
        fn majority(a: V, b: V, c: V) -> V { _mm512_ternarylogic_epi32(a, b, c, MAJORITY) }

        fn shift_right(v: V, bits: u32) -> V {
            _mm512_srlv_epi32(v, _mm512_set1_epi32(bits as i32))
        }

        fn swap_bytes(v: V) -> V {
            let order = _mm_set_epi64x(0x0c0d_0e0f_0809_0a0b, 0x0405_0607_0001_0203);
            _mm512_shuffle_epi8(v, _mm512_broadcast_i32x4(order))
        }
    }
}

impl Lanes<u64> for Avx512 {
    intrinsics! {
        fn splat(word: u64) -> V { _mm512_set1_epi64(word as i64) }
        fn xor3(a: V, b: V, c: V) -> V { _mm512_ternarylogic_epi32(a, b, c, XOR3) }

        fn rotate_right(v: V, bits: u32) -> V {
            _mm512_rorv_epi64(v, _mm512_set1_epi64(bits.into()))
        }

        fn transpose(v: &mut [V; 16]) {
            // Transpose the words within each 128-bit quarter, and then the quarters themselves.
            unroll!(i in [0, 2, 4, 6] {
                let [a, b] = [v[i], v[i + 1]];
                v[i] = _mm512_unpacklo_epi64(a, b);
                v[i + 1] = _mm512_unpackhi_epi64(a, b);
            });
            unroll!(i in [0, 1] {
                [v[i], v[i + 2], v[i + 4], v[i + 6]] =
                    transpose_quarters([v[i], v[i + 2], v[i + 4], v[i + 6]]);
            });
        }
    }
}

impl Sha2Ops<u64> for Avx512 {
    intrinsics! {
        fn add(a: V, b: V) -> V { _mm512_add_epi64(a, b) }
        fn majority(a: V, b: V, c: V) -> V { _mm512_ternarylogic_epi32(a, b, c, MAJORITY) }

        fn shift_right(v: V, bits: u32) -> V {
            _mm512_srlv_epi64(v, _mm512_set1_epi64(bits.into()))
        }

        fn swap_bytes(v: V) -> V {
            let order = _mm_set_epi64x(0x0809_0a0b_0c0d_0e0f, 0x0001_0203_0405_0607);
            _mm512_shuffle_epi8(v, _mm512_broadcast_i32x4(order))
        }
    }
}

impl KeccakOps for Avx512 {
    intrinsics! {
        fn chi(a: V, b: V, c: V) -> V { _mm512_ternarylogic_epi32(a, b, c, CHI) }
    }
}

impl MessageOps<u32> for Avx512 {
    #[inline(always)]
    fn load_part(self, bytes: &[u8]) -> V {
        self.load_bytes(bytes)
    }

    #[inline(always)]
    fn load_numbers(self, numbers: &[u32]) -> V {
        // SAFETY: the token vouches for the instruction, and the slice for the 64 bytes.
        unsafe { _mm512_loadu_si512(numbers[..16].as_ptr().cast()) }
    }

    intrinsics! {
        fn shift_left(v: V, bits: u32) -> V {
            _mm512_sllv_epi32(v, _mm512_set1_epi32(bits as i32))
        }

        fn choose(a: V, b: V, greater: V, otherwise: V) -> V {
            _mm512_mask_blend_epi32(_mm512_cmpgt_epu32_mask(a, b), otherwise, greater)
        }
    }
}

impl MessageOps<u64> for Avx512 {
    #[inline(always)]
    fn load_part(self, bytes: &[u8]) -> V {
        self.load_bytes(bytes)
    }

    #[inline(always)]
    fn load_numbers(self, numbers: &[u32]) -> V {
        // SAFETY: the token vouches for the instructions, and the slice for the 32 bytes.
        unsafe { _mm512_cvtepu32_epi64(_mm256_loadu_si256(numbers[..8].as_ptr().cast())) }
    }

    intrinsics! {
        fn shift_left(v: V, bits: u32) -> V {
            _mm512_sllv_epi64(v, _mm512_set1_epi64(bits.into()))
        }

        fn choose(a: V, b: V, greater: V, otherwise: V) -> V {
            _mm512_mask_blend_epi64(_mm512_cmpgt_epu64_mask(a, b), otherwise, greater)
        }
    }
}
