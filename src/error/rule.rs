//! The rules that parameters and options must keep, each with its message.

use core::fmt;

/// Declares [`Rule`], so that each message is written once, and is its variant's documentation too.
macro_rules! rules {
    ($($name:ident: $message:literal,)*) => {
        /// The rule that parameters or options broke. `Display` gives it with its remedy.
        ///
        /// ```
        /// use winterleaf::{Error, ParamsError, Rule, lms};
        ///
        /// let refusal = lms::Level::new(7, 4).unwrap_err();
        /// assert!(matches!(refusal, Error::Params(ParamsError::Unsupported(Rule::LmsLevel))));
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = $message] $name,)*
        }

        impl fmt::Display for Rule {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(Self::$name => $message,)*
                })
            }
        }
    };
}

rules! {
    // Schemes and parameter sets.
    SchemeName: "unknown scheme; names look like LMS or XMSS^MT",
    LmsScheme: "the scheme must be LMS or HSS",
    LmsHash: "LMS takes SHA-256 or SHAKE256, with n = 24 or 32",
    LmsLevel: "an LMS tree has height 5, 10, 15, 20 or 25, and w = 1, 2, 4 or 8",
    HssLevelCount: "an HSS key has 1 to 8 levels",
    XmssScheme: "the scheme must be XMSS or XMSS^MT",
    XmssSet:
        "no XMSS set has these values: heights are 10, 16 and 20 in one layer, or 20/2, 20/4, \
         40/2, 40/4, 40/8, 60/3, 60/6 and 60/12; n is 24 or 32 for SHA-256, 64 for SHA-512, 32 \
         for SHAKE128, and 24, 32 or 64 for SHAKE256",
    Stateless:
        "this set is stateless, so it has no ledger, and its own kind of key makes only plain \
         signatures; for anything else, choose an LMS or XMSS set",
    OtherScheme: "the stored key is of another scheme; open it as a key of that scheme",
    SphincsFeature: "a stateless set needs the feature `sphincs`; turn it on",
    Stateful: "this key has state; open it as a `Signer`",
    ContextLength: "a context has at most 255 bytes",
    RandomnessLength: "give n random bytes: 16, 24 or 32, as the set has",

    // Research sets.
    ResearchLmsLevel: "a tree has a height from 1 to 25, and w = 1, 2, 4 or 8",
    ResearchXmssConstruction: "that construction is another scheme's",
    ResearchXmssHash: "SHA-512 has only standard sets, and the rate of 512 bits goes with +PRE",
    ResearchXmssShape:
        "w is 4, 16 or 256; the layers have one height from 1 to 25, and at most 63 in all",
    CustomHash: "a CUSTOM set needs its hash; use `lms` or `xmss`",
    MssSet: "MSS has 256 or 160 bits, a height from 2 to 20, and w of 2, 4 or 8",
    MssStrategy: "MSS has no stored tree; choose BDS or balanced BDS",

    // Hashes and seeds.
    DigestLength: "a digest has from 1 to 64 bytes, and at most 32 with SHA-256",
    DigestFunction:
        "a digest must be SHA-256 or SHA-512; the feature `research` takes any of 32 bytes or \
         more",
    SeedLength: "a seed has n + 16 bytes for LMS and HSS, and otherwise 3n",
    IndexInKey: "the index must be less than the capacity",

    // Searching.
    SearchCandidates: "a search tries from 1 to 2^32 randomisers",
    SearchLength:
        "a search hashes the message once for each candidate, and at most 2^38 bytes in all; \
         sign a digest of the message, or try fewer candidates",

    // Options and stores.
    PassphraseLength: "a passphrase has 1 to 1,024 bytes",
    WitnessOption: "only a key directory's own ledger can have a witness; leave that option out",
    TargetOption: "only a new stateful key in a directory takes a target; leave that option out",
    TargetName: "the name of a target has 1 to 64 bytes",
    CacheOption: "making or checking a key builds its trees anew; leave the cache option out",
    StatelessOption:
        "a stateless key takes only the options for threads, progress and a passphrase; leave \
         the others out",
    StateDirectory:
        "there is no state directory for the witness; set XDG_STATE_HOME, or name a directory \
         for it",
    FlashSectors: "each region, and each half of the cache, must be whole sectors within the flash",
    FlashOverlap: "the regions must not overlap",
    FlashLedgerSize:
        "the ledger needs two sectors or more, each with room for four records of 32 bytes",
    FlashSecret: "the layout has no secret; use open_with_secret",

    // Certificates and CMS.
    SubjectSyntax: "the subject is no RFC 4514 name; write it as CN=Release key,O=Example",
    SubjectPart:
        "a part of the subject is empty or unfit; give each some printable text, C two letters, \
         DC ASCII, and an e-mail address the form name@host in ASCII",
    Clock: "the clock is before 1970 or after 9999; set it",
    CertificateEncoding: "the certificate cannot be encoded; check its names, dates and extensions",
    CmsScheme: "CMS is defined for HSS and LMS only; use such a key",
    CmsCertificatesLength: "the certificates are over 512 KiB; give fewer",
    CmsContentLength: "attached content has at most 64 MiB; sign it detached",
    CmsContentIsAttributes:
        "this content is a set of CMS attributes, so its signature would vouch for other \
         content; sign it with signed attributes",
    CmsEncoding: "the CMS object cannot be encoded; check its certificates",

    // Certifying another key.
    IssuerKey:
        "no certificate of the issuer holds the signing key as RFC 9802 encodes it; give that \
         key's own certificate",
    IssuerEncoding:
        "a certificate of the issuer is not strict DER, or has an extension that is malformed or \
         repeated; have it issued again",
    IssuerChain:
        "the issuer's certificates are not one chain of at most 16; give its own, and only those \
         above it",
    IssuerSignature:
        "a certificate of the issuer has a signature that is invalid or not of RFC 9802; give an \
         intact copy, or have it issued again",
    IssuerIsNoAuthority:
        "a certificate of the issuer does not let its key sign certificates; give an authority's",
    IssuerExtension:
        "a certificate of the issuer has a critical extension that validators may refuse; have \
         it issued without that",
    IssuerPolicy:
        "a certificate of the issuer requires a policy below it, and none is written here; have \
         it issued without that",
    IssuerNameConstraintKind:
        "a certificate of the issuer constrains names other than directory names, which cannot \
         be checked here; have it issued without that",
    IssuerPurpose:
        "the issuer's extended key usage leaves out code signing; certify a plain signer, or use \
         another issuer",
    IssuerNotYetValid: "the issuer is not valid yet; check the clock, or wait",
    IssuerExpired: "the issuer has expired; check the clock, or renew its certificate",
    IssuerTooDeep:
        "the issuer is further down than a path length above it allows; use an issuer higher up",
    IssuerAllowsNoAuthority:
        "the issuer's path length allows no authority below it; certify a signer, or use an \
         issuer higher up",
    PathLength: "the path length must be less than the issuer's; give a smaller one",
    OutlivesIssuer: "the certificate would outlive its issuer; give a shorter lifetime",
    SubjectLength: "a part of the subject is too long; CN, O and OU have at most 64 characters, and L and ST 128",
    SubjectHasIssuerName: "the subject is the name of an issuer; give the key a name of its own",
    SubjectHasIssuerKey: "the key to certify is an issuer's own; give the other party's public key",
    SubjectOutsideConstraints:
        "the issuer's name constraints do not allow this subject; end it with a name that they \
         permit, and with none that they exclude",

    // The latency model.
    StepTime: "a step takes a time above 0",
    Link:
        "a link needs a rate from 1 to 1e18 bit/s, a delay from 0 to 1e9 s, and an MTU above \
         its overhead",
    DevicePrice: "a device has no price for this set's hash; choose another",
    DeviceHeader:
        "a device starts with `winterleaf device 1`; save it again, or upgrade winterleaf",
    DeviceLine: "a line of the device is unknown, repeated or has impossible prices; save it again",
    DeviceIncomplete:
        "the device lacks its origin, batched, overheads or hash lines; save it again",
}
