//! Any parameter set, by name.

#[cfg(feature = "alloc")]
mod stateful;
#[cfg(feature = "std")]
mod suggestion;

use core::{fmt, str::FromStr};

#[cfg(feature = "alloc")]
pub(crate) use self::stateful::StatefulParams;
use crate::error::{Error, ParamsError, Result, Rule};
use crate::scheme::Scheme;
use crate::tweak::Suite;
use crate::{lms, xmss};

/// A parameter set of any scheme.
///
/// In a name, letter case and `-` against `_` do not matter.
///
/// | name | meaning |
/// | --- | --- |
/// | `LMS_SHA256_M32_H10_W4`, `LMS_SHAKE_M24_H5_W8` | one LMS tree, without HSS framing |
/// | `HSS_SHA256_M32_H15_W8+H10_W8` | HSS, with its 1 to 8 levels top first |
/// | `LMS256H15W4`, `HSS256L3oW8` | other names for 15 of those, from Kampanakis et al. |
/// | `XMSS-SHA2_10_256`, `XMSSMT-SHA2_20/4_256` | as in RFC 8391 and SP 800-208 |
/// | `SLH-DSA-SHA2-128s`, `SPX192H20w16` | with the feature `sphincs` |
///
/// A name that looks standard parses only if it is, whatever features are on. With `research`, names
/// that say what they are parse too, such as `LMS_GIMLI_M32_H7_W4` or `XMSS_SIMPLE-SHA2_10_256`.
/// For a standard hash with other heights or another w, see [`parse_non_standard`](Self::parse_non_standard).
///
/// ```
/// let params: winterleaf::Params = "hss-sha256-m32-h15-w8+h10-w8".parse()?;
/// assert_eq!(params.to_string(), "HSS_SHA256_M32_H15_W8+H10_W8");
/// assert_eq!(params.capacity(), 1 << 25);
/// # Ok::<(), winterleaf::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Params {
    /// LMS or HSS.
    Lms(lms::Params),
    /// XMSS or XMSS^MT.
    Xmss(xmss::Params),
    /// SLH-DSA or a reduced SPHINCS+ set. It has no state, so it is not for a [`Signer`](crate::Signer).
    #[cfg(feature = "sphincs")]
    Sphincs(crate::sphincs::Params),
}

/// The lengths of one tree's seeds, in bytes.
#[cfg(feature = "alloc")]
#[derive(Clone, Copy)]
pub(crate) struct SeedLens {
    pub(crate) secret: usize,
    pub(crate) public: usize,
}

impl Params {
    /// The stateful ones: 80 of LMS, 21 of XMSS and 56 of XMSS^MT. HSS is built from those of LMS.
    pub fn standard_sets() -> impl Iterator<Item = Self> {
        let lms = lms::Params::single_trees(Scheme::Lms).map(Self::Lms);
        lms.chain(xmss::Params::all().map(Self::Xmss))
    }

    /// Reads any name that this build has, even one that passes for standard and is not, such as
    /// `XMSS-SHA2_12_256` with the feature `research`. Only winterleaf can verify with such a set, so
    /// do not make a key from a name that a user may have mistyped.
    ///
    /// ```
    /// use winterleaf::Params;
    ///
    /// assert!("XMSS-SHA2_12_256".parse::<Params>().is_err());
    /// # #[cfg(feature = "research")]
    /// assert!(!Params::parse_non_standard("XMSS-SHA2_12_256")?.is_standard());
    /// # Ok::<(), winterleaf::Error>(())
    /// ```
    ///
    /// # The sets of the feature `research`
    ///
    /// They work with every strategy and store. Their type codes are for private use, so `from_bytes`
    /// refuses their keys: use `VerifyingKey::pinned`.
    ///
    /// | part | values |
    /// | --- | --- |
    /// | LMS, HSS | as usual, with `KECCAK12_M32`, `KECCAK22_M32` or `GIMLI_M32` as the hash, or with any heights from 1 to 25 |
    /// | XMSS | `XMSS` or `XMSSMT`; then nothing, `_SIMPLE` or `_SIMPLE+PRE`; then `-HASH_HEIGHT_256` or `-HASH_HEIGHT/LAYERS_256`; then `_W4` or `_W256` unless w is 16 |
    /// | its hash | `SHA2`, `SHAKE`, `SHAKE256`, `KECCAK12`, `KECCAK22` or `GIMLI` |
    /// | its height | 1 to 25 in each layer, and at most 63 in all |
    ///
    /// For example `HSS_GIMLI_M32_H7_W2+H4_W8` and `XMSSMT_SIMPLE+PRE-KECCAK12_12/2_256_W4`. As in
    /// their RFCs, the W of LMS counts bits and that of XMSS counts steps: LMS's `W2`, `W4` and `W8`
    /// are w = 4, 16 and 256.
    ///
    /// A hash of your own is `HashFunction::Custom`, in `lms::Params::research` or
    /// `xmss::Params::research`.
    ///
    /// # Their security
    ///
    /// | instance | at most, classically | why |
    /// | --- | --- | --- |
    /// | Keccak-p[800, 22] | 128 bits | a capacity of 256 bits, although nodes have 256 |
    /// | Keccak-p[800, 12] | 128 bits | the same, with a smaller margin of rounds |
    /// | either, with +PRE | 144 bits | a capacity of 288 bits |
    /// | Gimli-Hash | 128 bits | a capacity of 256 bits; NIST did not take it into its final round |
    /// | SIMPLE, +PRE | that of the hash | it assumes, as LMS does, that the hash acts as a random oracle; the proof of RFC 8391 does not apply |
    /// | other heights and w | that of the hash, less a few bits for a larger w | |
    ///
    /// A quantum attacker may halve these.
    pub fn parse_non_standard(name: &str) -> Result<Self> {
        let name = name.trim();
        if name.split('+').count() > lms::MAX_LEVELS {
            return Err(Rule::HssLevelCount.into());
        }
        let Some(params) = Self::named(name) else {
            let start = name.get(..3).unwrap_or_default();
            let is_stateless = ["SLH", "SPX"].iter().any(|it| start.eq_ignore_ascii_case(it));
            if is_stateless && !cfg!(feature = "sphincs") {
                return Err(Rule::SphincsFeature.into());
            }
            return Err(unknown_name(name, false).into());
        };
        params.check_hash_is_built_in()?;
        Ok(params)
    }

    /// The set with this name, of whatever kind. A key that has been made may have any of them.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let found = lms::Params::named(name).map(Self::Lms);
        #[cfg(feature = "sphincs")]
        let found = found.or_else(|| crate::sphincs::Params::named(name).map(Self::Sphincs));
        found.or_else(|| xmss::Params::named(name).map(Self::Xmss))
    }

    /// Refuses a set whose hash only its user can supply.
    pub(crate) fn check_hash_is_built_in(&self) -> Result<()> {
        #[cfg(feature = "research")]
        if self.suite().function == crate::hash::HashFunction::Custom {
            return Err(Rule::CustomHash.into());
        }
        Ok(())
    }

    /// Whether this set is non-standard, with nothing in its name to say so.
    fn passes_for_standard(&self) -> bool {
        match self {
            Self::Lms(params) => params.passes_for_standard(),
            Self::Xmss(params) => params.passes_for_standard(),
            #[cfg(feature = "sphincs")]
            Self::Sphincs(_) => false,
        }
    }

    /// The wire format of keys and signatures.
    pub fn scheme(&self) -> Scheme {
        each_scheme!(Self: self, params => params.scheme())
    }

    /// The hash and n.
    pub fn suite(&self) -> Suite {
        each_scheme!(Self: self, params => params.suite())
    }

    /// How many signatures a key can make, capped at `u64::MAX`.
    pub fn capacity(&self) -> u64 {
        each_scheme!(Self: self, params => params.capacity())
    }

    /// The bytes in a public key.
    pub fn public_key_len(&self) -> usize {
        each_scheme!(Self: self, params => params.public_key_len())
    }

    /// The bytes in a signature.
    pub fn signature_len(&self) -> usize {
        each_scheme!(Self: self, params => params.signature_len())
    }

    /// Whether a standard defines this set. Only the features `research` and `sphincs` have others.
    pub fn is_standard(&self) -> bool {
        each_scheme!(Self: self, params => params.is_standard())
    }

    /// Whether its keys have no ledger. Only the feature `sphincs` has such sets.
    pub fn is_stateless(&self) -> bool {
        !matches!(self, Self::Lms(_) | Self::Xmss(_))
    }

    /// The documents that define this set, for people to read.
    pub fn defined_in(&self) -> &'static str {
        each_scheme!(Self: self, params => params.defined_in())
    }
}

/// What making and storing a key need.
#[cfg(feature = "alloc")]
impl Params {
    pub(crate) fn stateful(self) -> Result<StatefulParams> {
        match self {
            Self::Lms(params) => Ok(StatefulParams::Lms(params)),
            Self::Xmss(params) => Ok(StatefulParams::Xmss(params)),
            #[cfg(feature = "sphincs")]
            Self::Sphincs(_) => Err(Rule::Stateless.into()),
        }
    }

    pub(crate) fn seed_lens(&self) -> SeedLens {
        let n = self.suite().n;
        match self {
            // `SEED`, and `I`.
            Self::Lms(_) => SeedLens { secret: n, public: lms::ID_LEN },
            // `SK_SEED || SK_PRF`, and `SEED`. FIPS 205 has the same three under other names.
            _ => SeedLens { secret: 2 * n, public: n },
        }
    }

    pub(crate) fn encode_key(&self, public_seed: &[u8], root: &[u8]) -> crate::KeyBytes {
        each_scheme!(Self: self, params => params.encode_key(public_seed, root))
    }
}

#[cfg(feature = "sphincs")]
impl From<crate::sphincs::Params> for Params {
    fn from(params: crate::sphincs::Params) -> Self {
        Self::Sphincs(params)
    }
}

impl From<lms::Params> for Params {
    fn from(params: lms::Params) -> Self {
        Self::Lms(params)
    }
}

impl From<xmss::Params> for Params {
    fn from(params: xmss::Params) -> Self {
        Self::Xmss(params)
    }
}

impl TryFrom<Params> for lms::Params {
    type Error = Error;

    fn try_from(params: Params) -> Result<Self> {
        if let Params::Lms(params) = params { Ok(params) } else { Err(Rule::LmsScheme.into()) }
    }
}

impl TryFrom<Params> for xmss::Params {
    type Error = Error;

    fn try_from(params: Params) -> Result<Self> {
        if let Params::Xmss(params) = params { Ok(params) } else { Err(Rule::XmssScheme.into()) }
    }
}

impl fmt::Display for Params {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        each_scheme!(Self: self, params => params.fmt(f))
    }
}

impl FromStr for Params {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let params = Self::parse_non_standard(name)?;
        if params.passes_for_standard() {
            return Err(unknown_name(name, true).into());
        }
        Ok(params)
    }
}

/// The refusal of `name`. `non_standard` says that it names a set which only passes for standard.
#[cfg_attr(not(feature = "std"), allow(unused_variables))]
fn unknown_name(name: &str, non_standard: bool) -> ParamsError {
    ParamsError::UnknownName {
        #[cfg(feature = "std")]
        suggestion: suggestion::for_name(name),
        examples: "LMS_SHA256_M32_H10_W4, HSS_SHA256_M32_H15_W8+H10_W8, XMSS-SHA2_10_256 or \
                   XMSSMT-SHA2_20/4_256",
        non_standard,
    }
}
