//! `winterleaf inspect`. It verifies nothing, and never prints a secret.

use std::path::PathBuf;

use clap::Args;
use der::Decode;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use winterleaf::{SignatureInfo, VerifyingKey, pkix};
use x509_cert::crl::CertificateList;
use x509_cert::request::CertReq;
use x509_cert::{Certificate, SubjectPublicKeyInfo};

use crate::failure::{Failure, Result};
use crate::framing::{framed, framed_like};
use crate::input::armor::{self, Armor, Content};
use crate::input::certificate::Signed;
use crate::input::cms::{self, Cms};
use crate::input::raw_key::{self, set_of};
use crate::input::{files, legacy, mixed_levels, public_key, recognize};
use crate::terminal::{note, print};

#[derive(Args)]
pub struct Inspect {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The key of a signature, to settle which set it is of
    #[arg(long, value_name = "KEY")]
    public_key: Option<PathBuf>,
    /// A public key, a certificate or a signature, in any form; - is standard input
    #[arg(value_name = "FILE")]
    file: PathBuf,
}

/// Names and their values, in the order in which they are printed.
type Facts = Vec<(&'static str, Value)>;

pub fn run(args: &Inspect) -> Result<()> {
    let path = &args.file;
    if path.is_dir() {
        return Err(
            Failure::new("this is a directory; for a key's, use `winterleaf info`").at(path)
        );
    }
    files::one_standard_input(args.public_key.iter().chain([path]))?;
    let key = match &args.public_key {
        Some(key) => Some(public_key::read(key, None)?),
        None => None,
    };
    let content = if cms::is_cms_file(path) {
        // Nothing is verified here, so no failure may have the status of an invalid signature.
        cms::read(path).map_err(|failure| Failure::new(failure.message))?
    } else {
        armor::read(path, "key, certificate or signature")?
    };
    let mut facts = facts(&content, key.as_ref()).map_err(|failure| failure.at(path))?;
    facts.insert(1, ("encoding", json!(encoding(&content))));
    facts.insert(2, ("bytes", json!(content.bytes.len())));
    if args.json {
        return print(Value::Object(
            facts.into_iter().map(|(name, it)| (name.into(), it)).collect(),
        ));
    }
    for (name, value) in &facts {
        show(name, value)?;
    }
    Ok(())
}

fn show(name: &str, value: &Value) -> Result<()> {
    let name = name.replace('_', " ");
    let text = match value {
        Value::Array(values) => {
            // Each item gets a line of its own, under the name in the singular.
            for value in values {
                show(name.trim_end_matches('s'), value)?;
            }
            return Ok(());
        }
        Value::Object(_) => {
            let params = value["params"].as_str().unwrap_or_default();
            match &value["index"] {
                Value::Null => params.into(),
                index => format!("{params}, index {index}"),
            }
        }
        Value::String(text) => text.clone(),
        Value::Bool(true) => "yes".into(),
        Value::Bool(false) => "no".into(),
        other => other.to_string(),
    };
    print(format_args!("{name:20} {text}"))
}

fn encoding(content: &Content) -> &'static str {
    match content.armor {
        Armor::Pem(_) | Armor::BrokenPem { .. } => "PEM",
        Armor::Hex => "hex",
        Armor::Base64 => "base64",
        Armor::Array => "array",
        Armor::None | Armor::Broken(_) => "binary",
    }
}

fn facts(content: &Content, key: Option<&VerifyingKey>) -> Result<Facts> {
    let wanted = "a public key, a certificate or a hash-based signature";
    if let Some(refusal) = recognize::secret(content, wanted) {
        return Err(Failure::new(refusal));
    }
    let bytes = &content.bytes;
    if let Some(facts) = of_x509(content, key) {
        return Ok(facts);
    }
    if cms::starts_like_cms(bytes) {
        return of_cms(bytes, key);
    }
    if let Some(facts) = of_signature(bytes, key) {
        return Ok(facts);
    }
    if let Some(facts) = of_public_key(content)? {
        return Ok(facts);
    }
    if let Some(refusal) = key.and_then(|key| mixed_levels::refusal(key, bytes)) {
        return Err(refusal);
    }
    let unknown = "this is no whole public key, certificate or signature of a standard set; \
                   for a signature, give --public-key, or run `verify` to learn why";
    Err(Failure::new(recognize::mistake(content, wanted).unwrap_or(unknown.into())))
}

/// The facts of a certificate, a CRL or a request.
fn of_x509(content: &Content, key: Option<&VerifyingKey>) -> Option<Facts> {
    let bytes = &content.bytes;
    let signed = Signed::parse(bytes)?;
    let signature_facts = |signer: Option<&VerifyingKey>| {
        [
            ("signature_algorithm", json!(signed.algorithm.oid.to_string())),
            ("signatures", readings(signed.signature, signer).into()),
        ]
    };
    if let Ok(crl) = <CertificateList>::from_der(bytes) {
        let issuer = crl.tbs_cert_list.issuer.to_string();
        let mut facts = vec![("kind", json!("CRL")), ("issuer", json!(issuer))];
        facts.extend(signature_facts(key));
        return Some(facts);
    }
    if let Ok(request) = CertReq::from_der(bytes) {
        let subject = request.info.subject.to_string();
        let mut facts = vec![("kind", json!("certificate request")), ("subject", json!(subject))];
        facts.extend(signature_facts(key));
        return Some(facts);
    }
    let certificate = Certificate::from_der(bytes).ok()?;
    let fields = certificate.tbs_certificate();
    let own = public_key::parse(content, None).ok();
    let is_self_issued = fields.issuer() == fields.subject();
    let mut facts = vec![
        ("kind", json!("certificate")),
        ("subject", json!(fields.subject().to_string())),
        ("issuer", json!(fields.issuer().to_string())),
        ("serial", json!(fields.serial_number().to_string())),
        ("not_before", json!(fields.validity().not_before.to_string())),
        ("not_after", json!(fields.validity().not_after.to_string())),
    ];
    let own_as_signer = if is_self_issued { own.as_ref() } else { None };
    facts.extend(signature_facts(key.or(own_as_signer)));
    let key_algorithm = fields.subject_public_key_info().algorithm.oid;
    facts.push(("key_algorithm", json!(key_algorithm.to_string())));
    if let Some(own) = own {
        facts.push(("legacy", json!(pkix::public_key_from_certificate(&certificate).is_err())));
        facts.extend(of_labelled_key(own));
    }
    Some(facts)
}

fn of_cms(bytes: &[u8], key: Option<&VerifyingKey>) -> Result<Facts> {
    let Cms { object, is_legacy } = Cms::parse(bytes).map_err(Failure::new)?;
    let others = object.other_algorithms().iter().map(|oid| json!(oid.to_string()));
    Ok(vec![
        ("kind", json!("CMS")),
        ("detached", json!(object.is_detached())),
        ("content_type", json!(object.content_type().to_string())),
        ("legacy", json!(is_legacy)),
        ("signatures", object.signatures().flat_map(|it| readings(it, key)).collect()),
        ("other_algorithms", others.collect()),
    ])
}

fn of_signature(bytes: &[u8], key: Option<&VerifyingKey>) -> Option<Facts> {
    let readings = readings(bytes, key);
    if readings.is_empty() {
        return None;
    }
    if let Some(key) = key
        && framed_like(key, bytes).is_err()
    {
        note(format_args!("warning: this is no signature of that {} key", set_of(key)));
    }
    Some(vec![("kind", json!("signature")), ("signatures", readings.into())])
}

/// What `signature` says of itself, as one of `key` if it can be.
fn readings(signature: &[u8], key: Option<&VerifyingKey>) -> Vec<Value> {
    let own = key.and_then(|key| framed_like(key, signature).ok()?.parse(signature).ok());
    let all = match own {
        Some(info) => vec![info],
        None => SignatureInfo::candidates(signature).collect(),
    };
    all.iter().map(|it| json!({ "params": it.params.to_string(), "index": it.index })).collect()
}

fn of_public_key(content: &Content) -> Result<Option<Facts>> {
    let bytes = &content.bytes;
    let mut facts = vec![("kind", json!("public key"))];
    if let Ok(info) = SubjectPublicKeyInfo::from_der(bytes) {
        facts.push(("key_algorithm", json!(info.algorithm.oid.to_string())));
        facts.push(("legacy", json!(pkix::public_key_from_der(bytes).is_err())));
    } else if content.label() != public_key::OWN_LABEL && legacy::labelled_key(content).is_none() {
        // Nothing says that raw bytes are public, and some private keys have the same layout.
        let readings = raw_key::readings(bytes);
        if readings.is_empty() {
            return Ok(None);
        }
        facts.extend(without_bytes(&readings));
        return Ok(Some(facts));
    }
    facts.extend(of_labelled_key(public_key::parse(content, None)?));
    Ok(Some(facts))
}

/// The facts of a key whose container says that it is public, so that its bytes may be shown.
fn of_labelled_key(key: VerifyingKey) -> Facts {
    let hex = framed(&key).to_bytes().to_string();
    let mut facts = without_bytes(&[key]);
    facts.push(("public_key", json!(hex)));
    facts
}

/// The sets that one key can be read as, and the SHA-256 of the raw key with HSS framing.
fn without_bytes(readings: &[VerifyingKey]) -> Facts {
    let set =
        |key: &VerifyingKey| json!({ "scheme": key.scheme().to_string(), "params": set_of(key) });
    let fingerprint = |key| hex::encode(Sha256::digest(framed(key).to_bytes()));
    vec![
        ("keys", readings.iter().map(set).collect()),
        ("fingerprint", json!(readings.first().map(fingerprint))),
    ]
}
