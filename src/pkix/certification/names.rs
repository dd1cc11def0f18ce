//! Checking distinguished names, and comparing them as validators do (RFC 5280 §7.1).

use alloc::{string::String, vec::Vec};

use const_oid::ObjectIdentifier;
use const_oid::db::rfc3280::{EMAIL_ADDRESS, PSEUDONYM};
use const_oid::db::rfc4519::{
    COMMON_NAME, L, ORGANIZATION_NAME, ORGANIZATIONAL_UNIT_NAME, SERIAL_NUMBER, ST, TITLE,
};
use der::Any;
use der::asn1::Ia5StringRef;
use x509_cert::ext::pkix::NameConstraints;
use x509_cert::ext::pkix::constraints::name::GeneralSubtree;
use x509_cert::ext::pkix::name::{DirectoryString, GeneralName};
use x509_cert::name::{Name, RelativeDistinguishedName};

use crate::error::{Result, Rule};

pub(super) fn are_same(first: &Name, second: &Name) -> bool {
    folded(first) == folded(second)
}

/// The most characters in the parts that people make long (RFC 5280 Appendix A.1).
const UPPER_BOUNDS: [(ObjectIdentifier, usize); 9] = [
    (COMMON_NAME, 64),
    (ORGANIZATION_NAME, 64),
    (ORGANIZATIONAL_UNIT_NAME, 64),
    (SERIAL_NUMBER, 64),
    (TITLE, 64),
    (PSEUDONYM, 128),
    (L, 128),
    (ST, 128),
    (EMAIL_ADDRESS, 255),
];

/// Fails unless each part of `name` is text that a validator can read.
pub(super) fn check_parts(name: &Name) -> Result<()> {
    for part in name.iter() {
        let text = text(&part.value).ok_or(Rule::SubjectPart)?;
        let is_bad_address = part.oid == EMAIL_ADDRESS && !is_mailbox(&text);
        if is_bad_address || text.contains(char::is_control) {
            return Err(Rule::SubjectPart.into());
        }
        let bound = UPPER_BOUNDS.iter().find(|(oid, _)| *oid == part.oid);
        if bound.is_some_and(|&(_, most)| text.chars().count() > most) {
            return Err(Rule::SubjectLength.into());
        }
    }
    Ok(())
}

/// An address has the form `local-part@domain` (RFC 5280 §4.2.1.6).
fn is_mailbox(text: &str) -> bool {
    text.rsplit_once('@').is_some_and(|(local, domain)| !local.is_empty() && !domain.is_empty())
}

/// Fails unless `subject` is in a permitted subtree, if there are any, and in no excluded one
/// (RFC 5280 §4.2.1.10).
pub(super) fn check_constraints(subject: &Name, constraints: &NameConstraints) -> Result<()> {
    let subject = folded(subject);
    let is_in_any = |subtrees: &[GeneralSubtree]| -> Result<bool> {
        let mut is_inside = false;
        for subtree in subtrees {
            // Validators differ in whether they hold a common name to the limits on host names.
            let GeneralName::DirectoryName(base) = &subtree.base else {
                return Err(Rule::IssuerNameConstraintKind.into());
            };
            is_inside |= subject.starts_with(&folded(base));
        }
        Ok(is_inside)
    };
    let is_permitted = constraints.permitted_subtrees.as_deref().map_or(Ok(true), is_in_any)?;
    let is_excluded = constraints.excluded_subtrees.as_deref().map_or(Ok(false), is_in_any)?;
    if !is_permitted || is_excluded {
        return Err(Rule::SubjectOutsideConstraints.into());
    }
    Ok(())
}

/// The attributes of one level of a name, in a form that is equal if they match.
type Level = Vec<(ObjectIdentifier, Vec<u8>)>;

/// The levels of `name`, from the most general down.
fn folded(name: &Name) -> Vec<Level> {
    name.iter_rdn().map(folded_level).collect()
}

fn folded_level(level: &RelativeDistinguishedName) -> Level {
    let mut parts: Level = level.iter().map(|it| (it.oid, folded_value(&it.value))).collect();
    parts.sort();
    parts
}

/// The type of a string, its letter case and its runs of spaces do not count.
fn folded_value(value: &Any) -> Vec<u8> {
    let Some(text) = text(value) else { return value.value().into() };
    let words: Vec<&str> = text.split_whitespace().collect();
    words.join(" ").to_lowercase().into_bytes()
}

fn text(value: &Any) -> Option<String> {
    match DirectoryString::try_from(value) {
        Ok(string) => Some(string.value().into_owned()),
        Err(_) => Ia5StringRef::try_from(value).ok().map(|string| string.as_str().into()),
    }
}
