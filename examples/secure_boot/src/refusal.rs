//! Why an update or an image was refused.

use std::{error, fmt, io};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    OtherPlatform,
    NoAuthority,
    BadSignature,
    Counter { expected: u64, actual: u64 },
    Contents,
    RevokesPk,
    RevokedImage,
    RevokedKey,
    RevokedSubtree,
    NotInDb,
    Policy { classical: Half, hash_based: Half },
    Unreadable(io::ErrorKind),
}

/// What became of one half of a dual signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    Good,
    Bad,
    Missing,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OtherPlatform => "the update is for another platform",
            Self::NoAuthority => "the signer may not update this variable",
            Self::BadSignature => "the update's signature does not verify",
            Self::Counter { expected, actual } => {
                return write!(f, "the update is number {actual}, and {expected} is due");
            }
            Self::Contents => "the variable cannot hold these entries",
            Self::RevokesPk => "the PK would be in dbx; replace it first",
            Self::RevokedImage => "the image is in dbx",
            Self::RevokedKey => "a key that signed it is in dbx",
            Self::RevokedSubtree => "a subtree that signed it is in dbx",
            Self::NotInDb => "no signature names a key in db",
            Self::Policy { classical, hash_based } => {
                return write!(f, "Ed25519 is {classical:?} and HSS is {hash_based:?}");
            }
            Self::Unreadable(kind) => return write!(f, "the image cannot be read: {kind}"),
        })
    }
}

impl error::Error for Refusal {}
