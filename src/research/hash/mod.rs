//! Hash functions that no signature standard uses.
//!
//! [`crate::hash`] exports the two sponges. Like all code outside `hash::kernel`, this has no
//! `unsafe`: the instructions that `lanes` runs on are supplied by `hash/kernel/x86/research.rs`.

#[cfg(not(winterleaf_thumb2))]
pub(crate) mod gimli;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub(crate) mod lanes;
mod mjh;
mod sponges;
#[cfg(test)]
mod tests;

pub(crate) use self::mjh::Mjh;
pub use self::sponges::{Gimli, Keccak800};
