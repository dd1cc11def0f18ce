//! The Merkle scheme with bounded leakage of Eisenbarth, von Maurich and Ye (2013), over AES-128.
//!
//! **It is a research design with at most 80 bits of security, and not for deployment.**
//!
//! It is forward secure: no earlier one-time key can be derived from a signer or its state. So the
//! secret changes with each signature, and this scheme has its own signer, without a ledger.
//!
//! ```
//! use winterleaf::mss::{Params, SigningKey, Store, VerifyingKey};
//! use winterleaf::{Result, Strategy, zeroize::Zeroizing};
//!
//! struct Slot<'a>(&'a mut Vec<u8>);
//!
//! impl Store for Slot<'_> {
//!     fn commit(&mut self, state: &[u8]) -> Result<()> {
//!         // A real one makes it durable, and erases the one before.
//!         Ok(state.clone_into(self.0))
//!     }
//!
//!     fn load(&mut self) -> Result<Zeroizing<Vec<u8>>> {
//!         Ok(self.0.clone().into())
//!     }
//! }
//!
//! let (params, strategy) = (Params::new(160, 6, 4)?, Strategy::BalancedBds { k: 2 });
//! let mut saved = Vec::new();
//! let mut key = SigningKey::generate(params, strategy, &mut getrandom::SysRng, Slot(&mut saved))?;
//! let (public, signature) = (key.verifying_key().to_bytes(), key.sign(b"reading")?);
//! VerifyingKey::from_bytes(&public)?.verify(b"reading", &signature)?;
//!
//! drop(key);
//! assert_eq!(SigningKey::restore(Slot(&mut saved))?.remaining(), 63);
//! # Ok::<(), winterleaf::Error>(())
//! ```
//!
//! # Storing the state
//!
//! - **Only the newest state may be restored**, by one signer. There is no ledger or witness to
//!   notice another.
//! - Erasing old states is up to the store. Disk blocks, swap and registers are not erased.
//! - A damaged state cannot be rebuilt, as the seeds of its left nodes are gone. The key is then
//!   lost.
//!
//! # Definitions
//!
//! The paper leaves the constants and the padding open, so these are ours, and nothing else is
//! compatible. `vectors/mss.jsonl` pins them. Blocks are big-endian numbers, and E is AES-128.
//!
//! | part | definition |
//! | --- | --- |
//! | generator | `k` gives the next seed `E_k(0)` and the output `E_k(1)` |
//! | one-way function | `f(x) = E_IV(x) ⊕ x`, where `IV` is the text `winterleaf MMO/f` |
//! | MJH state | `(u, v)`, at first the texts `winterleaf MJH/1` and `winterleaf MJH/2` |
//! | its step for a block m | with `K = v ⊕ m`: `(E_K(u) ⊕ u ⊕ m, θ(E_K(σu) ⊕ σu) ⊕ u)` |
//! | σ and θ | σ flips the lowest bit; θ doubles modulo `x^128 + x^7 + x^2 + x + 1` |
//! | its padding | `80`, zeros up to 8 bytes before the end of a block, and the length in bits |
//! | its digest | the first 32 or 20 bytes of `u ‖ v` |
//! | chains | `t1 = digest bits / w`, and the checksum and `t2` of §2.2. The paper prints `n / w`, which does not give its Table 5 |
//! | public key | `e4`, the bytes in a digest, H, w, and the root |
//! | signature | the index (4), the one-time signature and the path. Without the index, it has the size of Table 5 |
//! | state | a record `WLMSSKEY`, version 1: the key's first 4 bytes; 1 for BDS or 2 for balanced; K; the counters; the seeds; the nodes |
//!
//! The step is written from descriptions of MJH (Lee and Stam, 2011), and has not been checked
//! against that paper.
//!
//! # Uses of a seed
//!
//! The paper bounds the encryptions under one seed, after key generation, by `2 (max N + 1)`, where
//! N counts how often a leaf is computed. These are counted over whole keys, with K = 2:
//!
//! | H | strategy | the bound | seeds of a one-time key | `SEED_i` |
//! | --- | --- | ---: | ---: | ---: |
//! | 10 | BDS | 18 | 18 | 26 |
//! | 10 | balanced | 10 | 10 | 18 |
//! | 16 | BDS | 30 | 30 | 44 |
//! | 16 | balanced | 16 | 16 | 30 |
//!
//! `SEED_i` is used H − K times more. Each treehash instance keeps a second seed, for where it will
//! start next, and that moves on by one encryption with each signature. The paper counts those
//! seeds in its storage and not in its bound. The excess is all of the input 0, so a seed still
//! sees only two inputs.

mod aes;
mod params;
#[cfg(feature = "alloc")]
mod seeds;
#[cfg(feature = "alloc")]
mod signing;
#[cfg(feature = "alloc")]
mod state;
#[cfg(feature = "alloc")]
mod stored;
#[cfg(all(test, feature = "std"))]
mod tests;
mod verifying;
mod winternitz;

pub use self::params::Params;
#[cfg(feature = "alloc")]
pub use self::signing::{SigningKey, Store};
pub use self::verifying::VerifyingKey;
