//! ⚠️ Ways round the safety rules, for test vectors and for disasters.
//!
//! Nothing here knows which indices have been used. **Two different messages signed at one index
//! let anyone forge signatures.**

use core::ops::Range;

use zeroize::Zeroizing;

use crate::error::{Result, Rule};
use crate::params::Params;
use crate::sign::{Options, Signer};
use crate::store::secret::Seeds;
use crate::store::{KeyDir, MemoryLedger};

/// The key that `seed` determines, about to sign at `index`, with a ledger in memory only.
///
/// `seed` is `SEED || I` of the top tree for LMS and HSS, and `SK_SEED || SK_PRF || SEED` for XMSS
/// and XMSS^MT.
///
/// **Do not go on with another signer's key in this way: use [`import`](crate::import).** With
/// several levels, even the right index is not safe. That signer's lower trees may be random, as
/// those of pyhsslms are, and the top leaf that has signed one of them would now sign ours too.
/// Only a top leaf that has never signed is safe. Nor does anything here check that the seed gives
/// the old public key, or stop the old signer from using the same indices.
///
/// ```
/// use winterleaf::{Options, hazmat};
///
/// let params = "LMS_SHA256_M32_H5_W4".parse()?;
/// let mut signer = hazmat::signer_from_seed(params, &[7; 48], 30, Options::new())?;
/// let signature = signer.sign(b"a test vector")?;
/// assert_eq!(signer.verifying_key().parse(&signature)?.index, Some(30));
/// # Ok::<(), winterleaf::Error>(())
/// ```
pub fn signer_from_seed(
    params: Params,
    seed: &[u8],
    index: u64,
    options: Options,
) -> Result<Signer> {
    let seeds = split_seed(params, seed)?;
    if index >= params.capacity() {
        return Err(Rule::IndexInKey.into());
    }
    let options = options.reserve(u64::MAX);
    Signer::from_seeds(params, seeds, index, options, |new| {
        Ok(MemoryLedger::starting_at(new, index))
    })
}

fn split_seed(params: Params, seed: &[u8]) -> Result<Seeds> {
    let lens = params.seed_lens();
    if seed.len() != lens.secret + lens.public {
        return Err(Rule::SeedLength.into());
    }
    let (secret, public) = seed.split_at(lens.secret);
    Ok(Seeds { secret: Zeroizing::new(secret.to_vec()), public: public.to_vec() })
}

/// Lets a key directory whose witness is lost sign again, with only its indices in `range`.
///
/// You vouch that no copy of the directory has used, reserved or split off any of them, or ever
/// will: destroy every earlier backup. The ledger adopts a witness when it is next used. It is
/// refused while the old witness can move the directory forward.
///
/// This is for a backup that is known to be out of date. An original needs only
/// [`KeyDir::recover`], and the newest copy [`KeyDir::activate`].
pub fn assume_unused(dir: &KeyDir, range: Range<u64>) -> Result<()> {
    dir.assume_unused(range)
}

/// The internal interface of FIPS 205 §9, which the standard reserves for testing, and signing
/// without the guard against glitches.
#[cfg(feature = "sphincs")]
pub mod sphincs {
    use crate::error::Result;
    use crate::signature_bytes::Signature;
    use crate::sphincs::{Domain, FirstPass, Params, Randomness, SigningKey, VerifyingKey};
    use crate::tree::Builder;

    /// Algorithm 18, for `SK.seed || SK.prf || PK.seed`.
    pub fn keygen_internal(params: Params, seed: &[u8]) -> Result<SigningKey> {
        let seeds = super::split_seed(params.into(), seed)?;
        SigningKey::from_seeds(params.hashes(), params, seeds, Builder::default())
    }

    /// `key`, computing each tree of a signature only once, in half the time.
    ///
    /// **One glitch can then give a valid signature that lets anyone forge others.**
    pub fn unguarded<F, H>(mut key: SigningKey<F, H>) -> SigningKey<F, H> {
        key.computes_twice = false;
        key
    }

    /// Algorithm 19. Nothing goes before the message, so this can sign for any context.
    pub fn sign_internal(
        key: &SigningKey,
        message: &[u8],
        randomness: Randomness<'_>,
    ) -> Result<Signature> {
        FirstPass::new(key, Domain::INTERNAL, randomness)?.sign(message)
    }

    /// Algorithm 20.
    pub fn verify_internal(key: &VerifyingKey, message: &[u8], signature: &[u8]) -> Result<()> {
        let mut verification = key.start_in(Domain::INTERNAL, signature)?;
        verification.update(message);
        verification.finish()
    }
}
