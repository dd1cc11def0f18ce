//! An encoded public key that needs no heap.

use core::{fmt, ops::Deref};

use super::{MAX_N, concat, part};

/// A public key in its RFC encoding, held without allocation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KeyBytes {
    bytes: [u8; Self::MAX_LEN],
    len: usize,
}

impl KeyBytes {
    /// The longest key is that of XMSS: a type code, the root and the public seed.
    pub(crate) const MAX_LEN: usize = 4 + 2 * MAX_N;

    pub(crate) fn concat(parts: &[&[u8]]) -> Self {
        let mut bytes = [0; Self::MAX_LEN];
        let len = concat(&mut bytes, parts);
        Self { bytes, len }
    }
}

impl Deref for KeyBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        part(&self.bytes, 0, self.len)
    }
}

impl AsRef<[u8]> for KeyBytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

/// Lower-case hex.
impl fmt::Display for KeyBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for byte in self.iter() {
            write!(f, "{byte:02x}")?;
        }
        Ok(())
    }
}

impl fmt::Debug for KeyBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "KeyBytes({self})")
    }
}
