//! Signatures and key ids, which are hex in a human-readable format and bytes in a binary one.

use alloc::vec;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::read::{Bounded, Form, decode_hex};
use crate::Signature;
use crate::ledger::KeyId;

fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    if serializer.is_human_readable() {
        serializer.serialize_str(&base16ct::lower::encode_string(bytes))
    } else {
        serializer.serialize_bytes(bytes)
    }
}

fn deserialize<'de, T: Form, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    // Asked for borrowed bytes, some formats give no more than their scratch space holds, which in
    // `ciborium` is 4 KiB.
    if deserializer.is_human_readable() {
        deserializer.deserialize_string(Bounded::new())
    } else {
        deserializer.deserialize_byte_buf(Bounded::new())
    }
}

/// It is lower-case hex in a human-readable format such as JSON, and bytes in a binary one.
impl Serialize for Signature {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize(self, serializer)
    }
}

/// It takes any bytes up to 512 KiB, which is more than a signature of any set has. Like every
/// signature that is made from bytes, the result has no [`index`](Signature::index).
impl<'de> Deserialize<'de> for Signature {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize(deserializer)
    }
}

impl Form for Signature {
    const EXPECTED: &str = "a signature, in hex or as bytes";
    const MAX_TEXT_LEN: usize = 2 * Self::MAX_BYTES_LEN;
    // The longest standard signature has 104,520 bytes, and the longest for research about 270,000.
    const MAX_BYTES_LEN: usize = 512 << 10;

    fn read_text<E: Error>(hex: &str) -> Result<Self, E> {
        let mut bytes = vec![0; hex.len().div_ceil(2)];
        decode_hex::<Self, E>(hex, &mut bytes)?;
        Ok(bytes.into())
    }

    fn read_bytes<E: Error>(bytes: &[u8]) -> Result<Self, E> {
        Ok(bytes.into())
    }
}

/// It is lower-case hex in a human-readable format such as JSON, and bytes in a binary one.
impl Serialize for KeyId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize(&self.0, serializer)
    }
}

impl<'de> Deserialize<'de> for KeyId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize(deserializer)
    }
}

impl Form for KeyId {
    const EXPECTED: &str = "a key id of 32 bytes, in hex or as bytes";
    const MAX_TEXT_LEN: usize = 2 * Self::MAX_BYTES_LEN;
    const MAX_BYTES_LEN: usize = size_of::<Self>();

    fn read_text<E: Error>(hex: &str) -> Result<Self, E> {
        let mut room = [0; Self::MAX_BYTES_LEN];
        let bytes = decode_hex::<Self, E>(hex, &mut room)?;
        Self::read_bytes(bytes)
    }

    fn read_bytes<E: Error>(bytes: &[u8]) -> Result<Self, E> {
        let too_short = |_| E::invalid_length(bytes.len(), &Self::EXPECTED);
        bytes.try_into().map(Self).map_err(too_short)
    }
}
