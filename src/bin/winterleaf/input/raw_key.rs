//! Public keys in their RFC encoding, which does not name its scheme.

use winterleaf::{Params, Scheme, VerifyingKey};

/// Each standard key that `bytes` could be.
pub fn readings(bytes: &[u8]) -> Vec<VerifyingKey> {
    let schemes = [Scheme::Lms, Scheme::Hss, Scheme::Xmss, Scheme::XmssMt];
    schemes.into_iter().filter_map(|scheme| VerifyingKey::from_bytes(scheme, bytes).ok()).collect()
}

/// Whether `bytes` could be a key of a stateless set. Only their length can tell.
pub fn could_be_stateless(bytes: &[u8]) -> bool {
    #[cfg(feature = "sphincs")]
    let sets = winterleaf::sphincs::Params::all().map(winterleaf::Params::from);
    #[cfg(not(feature = "sphincs"))]
    let sets = std::iter::empty();
    sets.into_iter().any(|set| VerifyingKey::pinned(set, bytes).is_ok())
}

/// The name of the key's set, with `+?` for each HSS level that only a signature names.
pub fn set_of(key: &VerifyingKey) -> String {
    if let Some(params) = key.params() {
        return params.to_string();
    }
    // This is an HSS key of several levels. With their count set to one, it names its top level.
    let mut bytes = key.to_bytes().to_vec();
    let levels = bytes[3];
    bytes[3] = 1;
    let top = VerifyingKey::from_bytes(Scheme::Hss, &bytes).ok().and_then(|top| top.params());
    let top = top.map(|params| params.to_string()).unwrap_or_default();
    top + &"+?".repeat(usize::from(levels) - 1)
}

/// The key's set, if each HSS level that only a signature names is like the top one.
pub fn set_with_equal_levels(key: &VerifyingKey) -> Option<Params> {
    let name = set_of(key);
    let (_, levels) = name.rsplit_once("_H")?;
    let top = levels.split('+').next()?;
    name.replace('?', &format!("H{top}")).parse().ok()
}
