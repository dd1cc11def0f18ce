//! Why another signer's key was not imported.

use core::fmt;

/// Why another signer's key was not [imported](crate::import). No key directory was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImportError {
    /// The bytes are not what that signer saves for a key of the public key's scheme and hash.
    Layout,
    /// The private key does not belong to the public key.
    OtherKey,
    /// The key's one-time secrets are not derived as ours are. The text says why, as far as that
    /// can be told.
    Derivation(&'static str),
    /// The levels of the HSS key use different hashes.
    MixedHashes,
    /// The last signature was not made by this key.
    OtherSignature,
    /// The signer has erased the key, as some do after its last signature.
    Erased,
    /// No index is left that is safe to use.
    #[non_exhaustive]
    NothingLeft {
        /// The lowest index that the old signer is not known to have used.
        next_index: u64,
        /// The end of the key's indices, or of those of its shard.
        limit: u64,
    },
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Layout => {
                "this is not how that signer saves a private key of the public key's scheme and \
                 hash; check the signer and the public key, and give the whole file as it was saved"
            }
            Self::OtherKey => {
                "the private key does not belong to the public key; give the two of one pair"
            }
            Self::Derivation(cause) => {
                return write!(
                    f,
                    "{cause}; sign with the old signer until a new key has been rolled out"
                );
            }
            Self::MixedHashes => {
                "the levels of this HSS key use different hashes, which is not supported here; \
                 sign with the old signer until a new key has been rolled out"
            }
            Self::OtherSignature => {
                "this key did not make the last signature, or that is damaged; give the newest \
                 signature that verifies under the public key"
            }
            Self::Erased => {
                "the key is exhausted, and its signer has erased it; an older copy would use \
                 indices again, so make a new key"
            }
            Self::NothingLeft { next_index, limit } if next_index < limit => {
                return write!(
                    f,
                    "the key is exhausted for an import: its indices {next_index}..{limit} hold \
                     no whole top leaf that has never signed; sign with the old signer until a \
                     new key has been rolled out"
                );
            }
            Self::NothingLeft { next_index, limit } => {
                return write!(
                    f,
                    "the key is exhausted: its indices end at {limit}, and the next would be \
                     {next_index}; if that is right, make a new key"
                );
            }
        })
    }
}
