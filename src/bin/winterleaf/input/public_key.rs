//! Public keys, from a file in any form or from a key directory.

use std::path::Path;
use std::str::FromStr;

use der::Decode;
use winterleaf::store::KeyDir;
use winterleaf::{Params, Scheme, VerifyingKey, pkix};
use x509_cert::{Certificate, SubjectPublicKeyInfo};

use super::armor::{self, Armor, Content};
use super::recognize::{self, PUBLIC_KEY};
use super::{legacy, private_key, raw_key};
use crate::failure::{Failure, Result};
use crate::framing;

/// The label of a key of a non-standard set.
pub const OWN_LABEL: &str = "WINTERLEAF PUBLIC KEY";

/// What `--scheme` says of the key.
#[derive(Clone, Copy)]
pub enum Expected {
    Scheme(Scheme),
    Params(Params),
}

impl Expected {
    pub fn scheme(self) -> Scheme {
        match self {
            Self::Scheme(scheme) => scheme,
            Self::Params(params) => params.scheme(),
        }
    }
}

impl FromStr for Expected {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        if let Ok(scheme) = text.parse() {
            return Ok(Self::Scheme(scheme));
        }
        // A non-standard name is safe here, as it only says how to read a key that exists.
        let params = Params::parse_non_standard(text);
        params.map(Self::Params).map_err(|error| format!("not lms, hss, xmss or xmssmt; {error}"))
    }
}

/// A key that the user gave as a public one.
pub struct Given {
    pub key: VerifyingKey,
    /// Whether a private key could have the very same bytes.
    pub could_be_private: bool,
}

pub fn read(path: &Path, expected: Option<Expected>) -> Result<VerifyingKey> {
    read_given(path, expected).map(|given| given.key)
}

pub fn read_given(path: &Path, expected: Option<Expected>) -> Result<Given> {
    if path.is_dir() {
        let key = in_expected_framing(of_directory(path)?, expected)
            .map_err(|failure| failure.at(path))?;
        return Ok(Given { key, could_be_private: false });
    }
    let content = armor::read(path, "public key")?;
    given(&content, expected).map_err(|failure| failure.at(path))
}

pub fn given(content: &Content, expected: Option<Expected>) -> Result<Given> {
    let key = parse(content, expected)?;
    // Any random bytes of the right length are a raw key of a stateless set.
    let is_stateless = key.params().is_some_and(|params| params.is_stateless());
    let is_raw = in_container(content).is_none();
    let could_be_private =
        is_raw && (is_stateless || private_key::could_be_caliptra(&content.bytes));
    Ok(Given { key, could_be_private })
}

/// The public key of the key directory `dir`, as its secret gives it.
pub fn of_directory(dir: &Path) -> Result<VerifyingKey> {
    let (params, bytes) = KeyDir::new(dir)?.public_key()?;
    Ok(VerifyingKey::pinned(params, &bytes)?)
}

pub fn parse(content: &Content, expected: Option<Expected>) -> Result<VerifyingKey> {
    if let Some(refusal) = recognize::secret(content, PUBLIC_KEY) {
        return Err(Failure::new(refusal));
    }
    let key = match in_container(content) {
        Some(key) => key?,
        None => raw(content, expected)?,
    };
    in_expected_framing(key, expected)
}

/// The key in `content`, if that is of a kind that says that it holds a public key.
fn in_container(content: &Content) -> Option<Result<VerifyingKey>> {
    let bytes = &content.bytes;
    let key = if let Armor::BrokenPem { cause, .. } = content.armor {
        return Some(Err(Failure::new(cause)));
    } else if content.label() == OWN_LABEL {
        pkix::non_standard_key_from_bytes(bytes)
    } else if let Ok(certificate) = Certificate::from_der(bytes) {
        let info = certificate.tbs_certificate().subject_public_key_info();
        pkix::public_key_from_certificate(&certificate).or_else(|it| legacy::key(info).ok_or(it))
    } else if let Ok(info) = SubjectPublicKeyInfo::from_der(bytes) {
        pkix::public_key_from_der(bytes).or_else(|error| legacy::key(&info).ok_or(error))
    } else {
        let (scheme, raw) = legacy::labelled_key(content)?;
        VerifyingKey::from_bytes(scheme, raw)
    };
    Some(key.map_err(Failure::from))
}

fn raw(content: &Content, expected: Option<Expected>) -> Result<VerifyingKey> {
    let bytes = &content.bytes;
    let readings = raw_key::readings(bytes);
    let key = match (expected, &readings[..]) {
        // Only its name makes a raw key of a non-standard or stateless set readable.
        (Some(Expected::Params(params)), _) if !params.is_standard() || params.is_stateless() => {
            framing::pinned_in_either_framing(params, bytes)
        }
        (_, [key]) => return Ok(key.clone()),
        (Some(expected), _) => VerifyingKey::from_bytes(expected.scheme(), bytes),
        (None, []) => return Err(no_key(content)),
        (None, several) => return Err(ambiguous(several)),
    };
    key.map_err(|error| match recognize::mistake(content, PUBLIC_KEY) {
        Some(mistake) => Failure::new(mistake),
        None => error.into(),
    })
}

fn no_key(content: &Content) -> Failure {
    let needs_name =
        "if this is a raw key of a stateless set, it does not name that set; give --scheme NAME";
    // One in 35 random keys of 32 bytes has no control character, and so passes for broken text.
    let is_hardly_text =
        matches!(content.armor, Armor::Broken(_)) && str::from_utf8(&content.bytes).is_err();
    if is_hardly_text && raw_key::could_be_stateless(&content.bytes) {
        return Failure::new(needs_name);
    }
    let is_pem = matches!(content.armor, Armor::Pem(_));
    let unknown = if !is_pem && raw_key::could_be_stateless(&content.bytes) {
        needs_name
    } else if is_pem || content.bytes.starts_with(&[0x30]) {
        "this is no whole public key or certificate; check the file"
    } else {
        "this is no public key in DER or raw form, and no text in UTF-8 or with a byte order mark; \
         check the arguments, or give --scheme to learn why"
    };
    Failure::new(recognize::mistake(content, PUBLIC_KEY).unwrap_or(unknown.into()))
}

fn ambiguous(readings: &[VerifyingKey]) -> Failure {
    let option = |key: &VerifyingKey| {
        let name = key.scheme().to_string().to_lowercase().replace('^', "");
        format!("--scheme {name}")
    };
    let options = Vec::from_iter(readings.iter().map(option)).join(" or ");
    Failure::new(format!("this raw key can be read in several ways; give {options}"))
}

/// `key`, in the framing that `expected` names.
fn in_expected_framing(key: VerifyingKey, expected: Option<Expected>) -> Result<VerifyingKey> {
    let fits = |key: &VerifyingKey| match expected {
        None => true,
        Some(Expected::Scheme(scheme)) => key.scheme() == scheme,
        Some(Expected::Params(params)) => key.fits(&params),
    };
    if fits(&key) {
        return Ok(key);
    }
    if let Some(reframed) = key.reframed()
        && fits(&reframed)
    {
        return Ok(reframed);
    }
    let scheme = key.scheme();
    Err(Failure::new(format!(
        "this {scheme} key is not what --scheme names; correct it, or leave it out"
    )))
}
