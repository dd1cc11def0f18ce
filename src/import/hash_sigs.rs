//! The LMS and HSS keys of hash-sigs, and of wolfSSL, which took its layout from it.
//!
//! ```text
//! next index (u64) | the types of eight levels, with 0xff for those that are absent | SEED | I
//! ```

use alloc::vec::Vec;

use super::stored::{StoredKey, lms_set, tree_types_like};
use crate::bytes::Reader;
use crate::error::ImportError::{self, Derivation, Erased, Layout};
use crate::lms::types::TreeType;
use crate::lms::{ID_LEN, KeyHeader, MAX_LEVELS};

const ABSENT: u8 = 0xff;

/// The length of the one seed that the short form has in place of `SEED` and `I`.
const MASTER_SEED_LEN: usize = 32;

pub(super) fn parse(private: &[u8], public: &KeyHeader) -> Result<StoredKey, ImportError> {
    let (key, rest) = parse_start(private, public)?;
    // Whatever a fork has added could limit the indices, so it must not be passed over.
    if rest.is_empty() { Ok(key) } else { Err(Layout) }
}

/// wolfBoot appends the public key, and wolfSSL may append the nodes that it has computed.
pub(super) fn parse_wolfssl(private: &[u8], public: &KeyHeader) -> Result<StoredKey, ImportError> {
    parse_start(private, public).map(|(key, _)| key)
}

/// Returns the key, and the bytes that follow it.
fn parse_start<'a>(
    private: &'a [u8],
    public: &KeyHeader,
) -> Result<(StoredKey, &'a [u8]), ImportError> {
    if is_erased(private) {
        return Err(Erased);
    }
    let mut file = Reader(private);
    let next_index = file.uint(8).ok_or(Layout)?;
    let trees = read_types(&mut file, public, in_nibbles)
        .or_else(|| read_types(&mut file, public, in_bytes))
        .ok_or(Layout)?;
    let params = lms_set(&trees, public)?;
    if file.0.len() == MASTER_SEED_LEN {
        return Err(Derivation(
            "this is the 48-byte form of hash-sigs, which derives its trees from a master seed \
             in its own way",
        ));
    }
    let seed = file.take(public.top.n()).ok_or(Layout)?;
    let id = file.take(ID_LEN).ok_or(Layout)?;
    Ok((StoredKey::new(params, seed, id, next_index), file.0))
}

/// With its last signature, hash-sigs fills the key with 0xff, and the copy in liboqs with zeros.
fn is_erased(private: &[u8]) -> bool {
    let is_filled_with = |filler: u8| private.iter().all(|&byte| byte == filler);
    private.len() >= 8 + MAX_LEVELS + MASTER_SEED_LEN && [0, ABSENT].into_iter().any(is_filled_with)
}

/// Reads the types of the levels, if each is stored as `encode` has it. If not, nothing is read.
///
/// The codes overlap once they are packed, so the hash is taken from the public key.
fn read_types<const LEN: usize>(
    file: &mut Reader<'_>,
    public: &KeyHeader,
    encode: fn(TreeType) -> [u8; LEN],
) -> Option<Vec<TreeType>> {
    let mut rest = *file;
    let (fields, _) = rest.take(MAX_LEVELS * LEN)?.as_chunks::<LEN>();
    let count = fields.iter().rposition(|field| *field != [ABSENT; LEN])? + 1;
    let decode = |field: &[u8; LEN]| tree_types_like(public).find(|&tree| encode(tree) == *field);
    let trees = fields[..count].iter().map(decode).collect::<Option<_>>()?;
    *file = rest;
    Some(trees)
}

/// A nibble for each code. Those of SHAKE do not fit, and wolfSSL lets them overflow.
fn in_nibbles(tree: TreeType) -> [u8; 1] {
    [((tree.lms_code() << 4) + tree.ots_code()) as u8]
}

/// A byte for each code, as in some forks.
fn in_bytes(tree: TreeType) -> [u8; 2] {
    [tree.lms_code() as u8, tree.ots_code() as u8]
}
