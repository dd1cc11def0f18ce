//! Thumb-2 assembly for the Cortex-M3, M4, M7, M33 and their like.
//!
//! `build.rs` sets `winterleaf_thumb2` for their targets. Every processor of such a target has these
//! instructions, so no token guards them. Each routine has a portable twin, which all other 32-bit
//! processors run, and against which `.ci/firmware` checks it.

#[cfg(feature = "research")]
pub(crate) mod gimli;
pub(crate) mod keccak;
pub(crate) mod sha256;
pub(crate) mod zero;
