//! Everything that no standard defines. It is compiled only with the feature `research`.
//!
//! The core calls into here only where a name or a hash is chosen at run time.
//!
//! Campos et al. give no byte layouts, so those below are ours. `vectors/research.jsonl` pins them.
//!
//! # Layouts
//!
//! Keccak-p[800] is used in a sponge with the padding of SHAKE, and a rate of 68 bytes; with +PRE,
//! 64. Gimli-Hash is `gimli24v1` of the second round of NIST's lightweight cryptography process.
//!
//! LMS and plain XMSS change only their hash, heights, w and type codes. The XMSS checksum is that
//! of erratum 8534. XMSS_SIMPLE keeps the wire format, the randomiser and the message digest of RFC
//! 8391, and replaces all else by
//!
//! ```text
//! T(type, a, b, c, M) = Hash(SEED | pad | layer (1) | tree (8) | type (1) | a (4) | b (4) | c (4) | M)
//! ```
//!
//! where `pad` is empty, or with +PRE 32 zero bytes. Those complete a first block that is cached,
//! except with SHAKE, whose block is longer.
//!
//! | value | is |
//! | --- | --- |
//! | a chain's secret | `T(5, leaf, chain, 0, SK_SEED)` |
//! | a step from position j | `T(0, leaf, chain, j, node)` |
//! | a leaf | `T(1, leaf, 0, 0, all chain ends)` |
//! | a parent | `T(2, 0, the children's height, its index, left ‖ right)` |
//!
//! | code | its four bytes |
//! | --- | --- |
//! | LMS type | `e0`, hash, n, height |
//! | LM-OTS type | `e0`, hash, n, W |
//! | XMSS OID | `e0`, or `e1` for SIMPLE, or `e2` for +PRE; 16 × hash + lg w; total height; layers |
//!
//! The hash is 0 for SHA-256, 2 and 3 for SHAKE128 and SHAKE256, 4 and 5 for Keccak-p[800] with 12
//! and 22 rounds, 6 for Gimli, 7 and 8 for Keccak-p[800] at a rate of 64, and 15 for your own. If
//! any level of an HSS key is non-standard, all have these codes. A `WINTERLEAF PUBLIC KEY` block
//! holds the set's name, a zero byte, and the key.

pub(crate) mod hash;
mod lms;
pub mod mss;
pub(crate) mod simple;
mod xmss;
