//! Reading a value that is one string, of text or of bytes, with a limit on its length.
//!
//! No value is a sequence, so there is no size hint to trust, and nothing is allocated or parsed
//! until the true length has been checked.

use core::fmt;
use core::marker::PhantomData;

use serde::de::{Error, Visitor};

/// How a value is read. Each method is given no more than its limit.
pub(super) trait Form: Sized {
    /// What ends the message "expected ...".
    const EXPECTED: &str;
    const MAX_TEXT_LEN: usize;
    const MAX_BYTES_LEN: usize;

    fn read_text<E: Error>(text: &str) -> Result<Self, E>;

    fn read_bytes<E: Error>(bytes: &[u8]) -> Result<Self, E>;
}

/// It takes text and bytes alike. When `serde` buffers a value, as for `flatten` or an untagged enum,
/// it claims to be human-readable whatever the format was.
pub(super) struct Bounded<T>(PhantomData<T>);

impl<T> Bounded<T> {
    pub(super) fn new() -> Self {
        Self(PhantomData)
    }
}

impl<T: Form> Visitor<'_> for Bounded<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(T::EXPECTED)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        check_len(text.len(), T::MAX_TEXT_LEN, T::EXPECTED)?;
        T::read_text(text)
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<T, E> {
        check_len(bytes.len(), T::MAX_BYTES_LEN, T::EXPECTED)?;
        T::read_bytes(bytes)
    }
}

pub(super) fn check_len<E: Error>(len: usize, limit: usize, expected: &str) -> Result<(), E> {
    if len <= limit {
        return Ok(());
    }
    Err(E::custom(format_args!("{len} bytes are over the limit of {limit}; expected {expected}")))
}

/// The refusal of a value of `T`. It does not quote the input, which may be a secret given by mistake.
pub(super) fn malformed<T: Form, E: Error>(cause: &str) -> E {
    E::custom(format_args!("{cause}; expected {}", T::EXPECTED))
}

/// Decodes `hex`, in either letter case, to the start of `room`.
pub(super) fn decode_hex<'a, T: Form, E: Error>(
    hex: &str,
    room: &'a mut [u8],
) -> Result<&'a [u8], E> {
    if hex.len() > 2 * room.len() {
        return Err(malformed::<T, E>("there are too many hex digits"));
    }
    base16ct::mixed::decode(hex, room).map_err(|error| match error {
        base16ct::Error::InvalidLength => malformed::<T, E>("the count of hex digits is odd"),
        base16ct::Error::InvalidEncoding => malformed::<T, E>("a character is not a hex digit"),
    })
}
