//! Parameter sets and schemes, which are their names in every format.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::read::{Bounded, Form, malformed};
use crate::{Params, Scheme, lms, xmss};

/// The longest names, those of HSS with eight levels, have under 90 bytes.
pub(super) const MAX_NAME_LEN: usize = 128;

macro_rules! serde_by_name {
    ($type:ty, $expected:literal) => {
        /// It is the name that `Display` writes, as a string in every format.
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        /// It takes the names that `FromStr` does, of at most 128 bytes.
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str(Bounded::new())
            }
        }

        impl Form for $type {
            const EXPECTED: &str = $expected;
            const MAX_TEXT_LEN: usize = MAX_NAME_LEN;
            const MAX_BYTES_LEN: usize = MAX_NAME_LEN;

            fn read_text<E: Error>(name: &str) -> Result<Self, E> {
                name.parse().map_err(E::custom)
            }

            fn read_bytes<E: Error>(name: &[u8]) -> Result<Self, E> {
                Self::read_text(name_from_bytes::<Self, E>(name)?)
            }
        }
    };
}

serde_by_name!(Scheme, "the name of a scheme");
serde_by_name!(Params, "the name of a parameter set");
serde_by_name!(lms::Params, "the name of an LMS or HSS parameter set");
serde_by_name!(xmss::Params, "the name of an XMSS or XMSS^MT parameter set");
#[cfg(feature = "sphincs")]
serde_by_name!(crate::sphincs::Params, "the name of an SLH-DSA parameter set");

/// A name that came as bytes, in a value of `T`.
pub(super) fn name_from_bytes<T: Form, E: Error>(name: &[u8]) -> Result<&str, E> {
    str::from_utf8(name).map_err(|_| malformed::<T, E>("the name is not text"))
}
