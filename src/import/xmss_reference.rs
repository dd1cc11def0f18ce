//! The XMSS and XMSS^MT keys of the reference code and liboqs, and of wolfSSL, which has no OID.
//!
//! ```text
//! OID | next index, as long as in a signature | SK_SEED | SK_PRF | root | SEED | any traversal state
//! ```

use super::stored::StoredKey;
use crate::bytes::Reader;
use crate::error::ImportError::{self, Derivation, Erased, Layout, OtherKey};
use crate::params::StatefulParams;
use crate::xmss::Params;

const OID_LEN: usize = 4;

pub(super) fn parse(
    private: &[u8],
    params: Params,
    public_key: &[u8],
) -> Result<StoredKey, ImportError> {
    let key = private.strip_prefix(&public_key[..OID_LEN]).ok_or(Layout)?;
    parse_without_oid(key, params, public_key)
}

/// XMSS and XMSS^MT share their OIDs, but never the length of an index. So a key is not read as one
/// of the wrong scheme: the root would be in another place.
pub(super) fn parse_without_oid(
    private: &[u8],
    params: Params,
    public_key: &[u8],
) -> Result<StoredKey, ImportError> {
    let n = params.suite().n;
    let mut file = Reader(private);
    let next_index = file.uint(params.index_len()).ok_or(Layout)?;
    let secret_seeds = file.take(2 * n).ok_or(Layout)?;
    let stored_public = file.take(2 * n).ok_or(Layout)?;

    let (root, public_seed) = public_key[OID_LEN..].split_at(n);
    if stored_public.split_at(n) == (root, public_seed) {
        let params = StatefulParams::Xmss(params);
        return Ok(StoredKey::new(params, secret_seeds, public_seed, next_index));
    }
    if stored_public.split_at(n) == (public_seed, root) {
        return Err(Derivation(
            "this key has its root last, as the XMSS reference code had before April 2020, when \
             it derived one-time keys in another way",
        ));
    }
    // An exhausted key gets an index of all ones, and zeros after that.
    if private.starts_with(&[0xff]) && stored_public.iter().all(|&byte| byte == 0) {
        return Err(Erased);
    }
    Err(if next_index <= params.capacity() { OtherKey } else { Layout })
}
