//! The part of a key that never changes, and its stored form.

use alloc::string::ToString;
use alloc::{format, vec, vec::Vec};

use sha2::{Digest, Sha256};
use signature::rand_core::TryCryptoRng;
use zeroize::Zeroizing;

#[cfg(feature = "encryption")]
use super::encryption;
use crate::bytes::{KeyBytes, Reader};
use crate::error::{Error, Result, StoreError, StoreErrorKind};
use crate::ledger::KeyId;
use crate::params::Params;
use crate::record::{Field, Format, Unreadable};

const FORMAT: Format = Format { magic: *b"WLSECRET", version: 1 };
/// The same fields, in a file that goes on with a record of the key's target.
const BEFORE_TARGET: Format = Format { version: 2, ..FORMAT };

/// The seeds of one tree. [`Params::seed_lens`] says what they are in each scheme.
#[derive(Clone)]
pub(crate) struct Seeds {
    pub(crate) secret: Zeroizing<Vec<u8>>,
    pub(crate) public: Vec<u8>,
}

impl Seeds {
    pub(crate) fn zeroed(params: Params) -> Self {
        let lens = params.seed_lens();
        Self { secret: Zeroizing::new(vec![0; lens.secret]), public: vec![0; lens.public] }
    }

    pub(crate) fn random(params: Params, rng: &mut (impl TryCryptoRng + ?Sized)) -> Result<Self> {
        let mut seeds = Self::zeroed(params);
        rng.try_fill_bytes(&mut seeds.secret).map_err(|_| Error::Random)?;
        rng.try_fill_bytes(&mut seeds.public).map_err(|_| Error::Random)?;
        Ok(seeds)
    }
}

/// A key's parameters, its root, and the seeds of its top tree.
#[derive(Clone)]
pub(crate) struct Secret {
    pub(crate) params: Params,
    pub(crate) seeds: Seeds,
    pub(crate) root: Vec<u8>,
}

impl Secret {
    pub(crate) fn public_key(&self) -> KeyBytes {
        self.params.encode_key(&self.seeds.public, &self.root)
    }

    pub(crate) fn id(&self) -> KeyId {
        key_id(self.params, &self.public_key())
    }

    /// The stored form. Its public fields come first. Then `protection` says how the last field is
    /// encrypted, and is empty if that field is the secret seed itself.
    pub(crate) fn encode(&self, passphrase: Option<&[u8]>) -> Result<Zeroizing<Vec<u8>>> {
        let (protection, seed) = match passphrase {
            #[cfg(feature = "encryption")]
            Some(passphrase) => encryption::encrypt(passphrase, self.id(), &self.seeds.secret)?,
            _ => (Vec::new(), self.seeds.secret.clone()),
        };
        let name = self.params.to_string();
        let fields = [name.as_bytes(), &self.seeds.public, &self.root, &protection, &seed];
        Ok(FORMAT.encode(&fields.map(Field::Sized)))
    }
}

/// `secret`, as [`Secret::encode`] gave it, followed by `target_record` if there is one.
#[cfg(feature = "std")]
pub(crate) fn with_target(
    secret: &[u8],
    target_record: Option<&[u8]>,
) -> Result<Zeroizing<Vec<u8>>> {
    let Some(target_record) = target_record else { return Ok(Zeroizing::new(secret.to_vec())) };
    let Reader(fields) = FORMAT.open(&mut Reader(secret)).map_err(|_| damaged())?;
    let record = BEFORE_TARGET.encode(&[Field::Fixed(fields)]);
    Ok(Zeroizing::new([&record, target_record].concat()))
}

pub(crate) fn key_id(params: Params, public_key: &[u8]) -> KeyId {
    let mut hash = Sha256::new();
    hash.update(b"winterleaf key id\0");
    hash.update(params.to_string());
    hash.update(b"\0");
    hash.update(public_key);
    KeyId(hash.finalize().into())
}

/// A secret as it was stored. Its public fields can be read, but its seed may be encrypted.
pub(crate) struct StoredSecret {
    pub(crate) params: Params,
    public_seed: Vec<u8>,
    root: Vec<u8>,
    protection: Vec<u8>,
    seed: Zeroizing<Vec<u8>>,
    /// What is left of the record of its target, unchecked, if the key was made with one.
    #[cfg(feature = "std")]
    pub(crate) target_record: Option<Vec<u8>>,
}

impl StoredSecret {
    pub(crate) fn decode(bytes: &[u8]) -> Result<Self> {
        let mut file = Reader(bytes);
        let has_target = BEFORE_TARGET.open(&mut Reader(bytes)).is_ok();
        let format = if has_target { BEFORE_TARGET } else { FORMAT };
        let mut body = format.open(&mut file).map_err(|cause| match cause {
            Unreadable::Damaged => damaged(),
            Unreadable::Version(version) => unsupported(&format!("format version {version}")),
        })?;
        let name = body.sized().ok_or_else(damaged)?;
        let public_seed = body.sized().ok_or_else(damaged)?;
        let root = body.sized().ok_or_else(damaged)?;
        let protection = body.sized().ok_or_else(damaged)?;
        let seed = body.sized().ok_or_else(damaged)?;
        if !body.0.is_empty() || (!has_target && !file.0.is_empty()) {
            return Err(damaged());
        }

        let name = core::str::from_utf8(name).map_err(|_| damaged())?;
        let Some(params) = Params::named(name) else {
            return Err(unsupported(&format!("the parameter set {name:?}")));
        };
        if public_seed.len() != params.seed_lens().public || root.len() != params.suite().n {
            return Err(damaged());
        }
        Ok(Self {
            params,
            public_seed: public_seed.to_vec(),
            root: root.to_vec(),
            protection: protection.to_vec(),
            seed: Zeroizing::new(seed.to_vec()),
            #[cfg(feature = "std")]
            target_record: has_target.then(|| file.0.to_vec()),
        })
    }

    pub(crate) fn is_encrypted(&self) -> bool {
        !self.protection.is_empty()
    }

    #[cfg(any(feature = "std", feature = "flash"))]
    pub(crate) fn public_key(&self) -> KeyBytes {
        self.params.encode_key(&self.public_seed, &self.root)
    }

    #[cfg(any(feature = "std", feature = "flash"))]
    pub(crate) fn id(&self) -> KeyId {
        key_id(self.params, &self.public_key())
    }

    /// The secret itself, decrypted if need be.
    pub(crate) fn unlock(mut self, passphrase: Option<&[u8]>) -> Result<Secret> {
        if self.is_encrypted() {
            self.seed = self.decrypt(passphrase)?;
        }
        if self.seed.len() != self.params.seed_lens().secret {
            return Err(damaged());
        }
        let seeds = Seeds { secret: self.seed, public: self.public_seed };
        Ok(Secret { params: self.params, seeds, root: self.root })
    }

    #[cfg(feature = "encryption")]
    fn decrypt(&self, passphrase: Option<&[u8]>) -> Result<Zeroizing<Vec<u8>>> {
        let passphrase =
            passphrase.ok_or_else(|| locked("the secret is encrypted; give its passphrase"))?;
        encryption::decrypt(passphrase, self.id(), &self.protection, self.seed.clone())
    }

    #[cfg(not(feature = "encryption"))]
    fn decrypt(&self, _: Option<&[u8]>) -> Result<Zeroizing<Vec<u8>>> {
        Err(locked("the secret is encrypted; turn on the feature `encryption`"))
    }
}

fn locked(detail: &'static str) -> Error {
    StoreError::new(StoreErrorKind::Passphrase, detail).into()
}

fn damaged() -> Error {
    let detail = "the secret is damaged; it never changes, so any backup of it will do, \
                  but keep the present ledger";
    StoreError::new(StoreErrorKind::Damaged, detail).into()
}

pub(super) fn unsupported(what: &str) -> Error {
    let detail = format!(
        "the secret has {what}, which this build does not take; upgrade winterleaf, or turn on \
         the feature that made the key"
    );
    StoreError::new(StoreErrorKind::Unsupported, detail).into()
}
