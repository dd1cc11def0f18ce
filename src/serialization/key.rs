//! Verifying keys: a name, a colon, and the key's RFC encoding, which is in hex in text.
//!
//! The encoding alone would not do. It does not tell XMSS from XMSS^MT or one SLH-DSA set from
//! another, nor whether the lower levels of HSS are pinned.

use core::fmt::{self, Write};

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::name::{MAX_NAME_LEN, name_from_bytes};
use super::read::{Bounded, Form, check_len, decode_hex, malformed};
use crate::bytes::KeyBytes;
use crate::{Params, Scheme, VerifyingKey, lms, xmss};

/// In a human-readable format such as JSON it is one string: the set's name, a colon, and the key in
/// hex. In a binary format it is the same as bytes, with the key as it is. An HSS key that leaves its
/// lower levels to each signature has `HSS` for the name.
///
/// ```
/// # let key = winterleaf::Signer::ephemeral("LMS_SHA256_M32_H5_W4".parse()?)?.verifying_key();
/// let json = serde_json::to_string(&key)?;
/// assert_eq!(json, format!(r#""LMS_SHA256_M32_H5_W4:{}""#, key.to_bytes()));
/// assert_eq!(serde_json::from_str::<winterleaf::VerifyingKey>(&json)?, key);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
impl Serialize for VerifyingKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let name = Name(self);
        let key = self.to_bytes();
        if serializer.is_human_readable() {
            return serializer.collect_str(&format_args!("{name}:{key}"));
        }
        let mut buffer = Buffer { room: [0; Self::MAX_BYTES_LEN], len: 0 };
        write!(buffer, "{name}:").map_err(ser::Error::custom)?;
        buffer.push(&key).map_err(ser::Error::custom)?;
        serializer.serialize_bytes(&buffer.room[..buffer.len])
    }
}

/// It gives a key that is equal to the one that was written.
///
/// It takes every set that this build has, as [`pinned`](VerifyingKey::pinned) does. With the feature
/// `research` or `sphincs` some are [not standard](Params::is_standard), so check the
/// [`params`](VerifyingKey::params) of a stranger's key.
impl<'de> Deserialize<'de> for VerifyingKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_str(Bounded::new())
        } else {
            deserializer.deserialize_bytes(Bounded::new())
        }
    }
}

impl Form for VerifyingKey {
    const EXPECTED: &str = "a verifying key, as the name of its parameter set, a colon and the key";
    const MAX_TEXT_LEN: usize = MAX_NAME_LEN + 1 + 2 * KeyBytes::MAX_LEN;
    const MAX_BYTES_LEN: usize = MAX_NAME_LEN + 1 + KeyBytes::MAX_LEN;

    fn read_text<E: Error>(text: &str) -> Result<Self, E> {
        let (name, hex) = text.split_once(':').ok_or_else(no_colon)?;
        let mut room = [0; KeyBytes::MAX_LEN];
        let key = decode_hex::<Self, E>(hex, &mut room)?;
        named_key(name, key)
    }

    fn read_bytes<E: Error>(bytes: &[u8]) -> Result<Self, E> {
        let colon = bytes.iter().position(|&byte| byte == b':').ok_or_else(no_colon)?;
        let name = name_from_bytes::<Self, E>(&bytes[..colon])?;
        named_key(name, &bytes[colon + 1..])
    }
}

fn no_colon<E: Error>() -> E {
    malformed::<VerifyingKey, E>("there is no colon")
}

/// Reads `key` as one of the scheme or the set `name`.
fn named_key<E: Error>(name: &str, key: &[u8]) -> Result<VerifyingKey, E> {
    check_len(name.len(), MAX_NAME_LEN, Params::EXPECTED)?;
    if let Ok(scheme) = name.parse::<Scheme>() {
        return VerifyingKey::from_bytes(scheme, key).map_err(E::custom);
    }
    // `FromStr` refuses a set that only looks standard, in case its name was mistyped. That cannot
    // pass here, because the key's own type codes must agree with the name.
    let params = Params::parse_non_standard(name).map_err(E::custom)?;
    VerifyingKey::pinned(params, key).map_err(E::custom)
}

/// Shows the name of a key's set, or of its scheme if the key does not fix the whole set.
struct Name<'a>(&'a VerifyingKey);

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.params() {
            Some(params) => params.fmt(f),
            None => self.0.scheme().fmt(f),
        }
    }
}

/// Where the binary form is put together, as there may be no heap.
struct Buffer {
    room: [u8; VerifyingKey::MAX_BYTES_LEN],
    len: usize,
}

impl Buffer {
    fn push(&mut self, bytes: &[u8]) -> fmt::Result {
        let end = self.len + bytes.len();
        let place = self.room.get_mut(self.len..end).ok_or(fmt::Error)?;
        place.copy_from_slice(bytes);
        self.len = end;
        Ok(())
    }
}

impl Write for Buffer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes())
    }
}

macro_rules! serde_by_any_key {
    ($type:ty, $variant:ident, $schemes:literal) => {
        /// It has the form of [`crate::VerifyingKey`].
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                VerifyingKey::$variant(self.clone()).serialize(serializer)
            }
        }

        /// It has the form of [`crate::VerifyingKey`]. A key of another scheme is refused.
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                match VerifyingKey::deserialize(deserializer)? {
                    VerifyingKey::$variant(key) => Ok(key),
                    other => Err(D::Error::custom(format_args!(
                        "the key is of {}; expected one of {}",
                        other.scheme(),
                        $schemes
                    ))),
                }
            }
        }
    };
}

serde_by_any_key!(lms::VerifyingKey, Lms, "LMS or HSS");
serde_by_any_key!(xmss::VerifyingKey, Xmss, "XMSS or XMSS^MT");
#[cfg(feature = "sphincs")]
serde_by_any_key!(crate::sphincs::VerifyingKey, Sphincs, "SLH-DSA");
