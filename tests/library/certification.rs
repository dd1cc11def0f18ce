//! Certifying other keys. Two path validators judge such chains in `.ci/interop`.

use std::time::Duration;

use const_oid::db::{fips203, fips204, rfc5280, rfc5912, rfc8410};
use der::asn1::{BitString, Ia5String, ObjectIdentifier, OctetString, Uint};
use der::{Any, Decode, Encode};
use spki::SubjectPublicKeyInfoRef;
use winterleaf::pkix::{self, Certification, Issuer};
use winterleaf::{Error, ParamsError, Result, Rule, Signer};
use x509_cert::builder::{self, CertificateBuilder, profile::BuilderProfile};
use x509_cert::ext::pkix::constraints::name::GeneralSubtree;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    AuthorityKeyIdentifier, BasicConstraints, ExtendedKeyUsage, KeyUsage, KeyUsages,
    NameConstraints, PolicyConstraints, SubjectAltName, SubjectKeyIdentifier,
};
use x509_cert::ext::{Extension, ToExtension};
use x509_cert::name::Name;
use x509_cert::time::Validity;
use x509_cert::{AlgorithmIdentifier, Certificate, SubjectPublicKeyInfo, TbsCertificate};

use crate::util::{SMALL, params};

/// An authority's certificate as another tool might make it.
#[derive(Clone)]
struct Foreign {
    subject: &'static str,
    issuer: &'static str,
    years: [u16; 2],
    extensions: Vec<Extension>,
}

impl BuilderProfile for Foreign {
    fn get_issuer(&self, _: &Name) -> Name {
        self.issuer.parse().unwrap()
    }

    fn get_subject(&self) -> Name {
        self.subject.parse().unwrap()
    }

    fn build_extensions(
        &self,
        _: SubjectPublicKeyInfoRef<'_>,
        _: SubjectPublicKeyInfoRef<'_>,
        _: &TbsCertificate,
    ) -> builder::Result<Vec<Extension>> {
        Ok(self.extensions.clone())
    }
}

impl Foreign {
    fn root(path_len_constraint: Option<u8>) -> Self {
        let root =
            Self { subject: "CN=Root", issuer: "CN=Root", years: [2000, 9000], extensions: vec![] };
        root.with(&BasicConstraints { ca: true, path_len_constraint })
    }

    fn subordinate() -> Self {
        Self { subject: "CN=Sub", ..Self::root(None) }
    }

    fn with(mut self, extension: impl ToExtension<Error = der::Error>) -> Self {
        self.extensions.push(extension.to_extension(&Name::default(), &[]).unwrap());
        self
    }

    fn sign(self, key: &SubjectPublicKeyInfo, signer: &mut Signer) -> Vec<u8> {
        let [start, end] = self.years.map(|it| format!("{it}-01-01T00:00:00Z").parse().unwrap());
        let builder =
            CertificateBuilder::new(self, 1u8.into(), Validity::new(start, end), key.clone());
        pkix::sign_certificate(builder.unwrap(), signer).unwrap().to_der().unwrap()
    }

    /// What this root makes of `certification`. A refusal must not spend an index.
    fn issue(self, certification: Certification) -> Result<TbsCertificate> {
        let mut root = new_signer();
        let own = self.sign(&key_of(&root), &mut root);
        issue(&mut root, &[&own], certification)
    }
}

fn new_signer() -> Signer {
    Signer::ephemeral(params(SMALL)).unwrap()
}

fn key_of(signer: &Signer) -> SubjectPublicKeyInfo {
    SubjectPublicKeyInfo::from_key(&signer.verifying_key()).unwrap()
}

fn issue(
    signer: &mut Signer,
    chain: &[&[u8]],
    certification: Certification,
) -> Result<TbsCertificate> {
    let before = signer.remaining();
    let issuer = Issuer::new(&signer.verifying_key(), chain)?;
    let signed = certification.sign(&issuer, signer);
    assert_eq!(before - signer.remaining(), u64::from(signed.is_ok()));
    assert_eq!(certification.check(&issuer).is_ok(), signed.is_ok());
    let certificate = pkix::verify_certificate(&signed?, &signer.verifying_key()).unwrap();
    Ok(certificate.tbs_certificate().clone())
}

fn key(oid: ObjectIdentifier, parameters: Option<Any>, bytes: &[u8]) -> Vec<u8> {
    let algorithm = AlgorithmIdentifier { oid, parameters };
    let subject_public_key = BitString::from_bytes(bytes).unwrap();
    SubjectPublicKeyInfo { algorithm, subject_public_key }.to_der().unwrap()
}

fn named(subject: &str) -> Certification {
    Certification::new(subject, &key(rfc8410::ID_ED_25519, None, &[9; 32])).unwrap()
}

fn leaf() -> Certification {
    named("CN=Leaf,O=Example")
}

#[track_caller]
fn assert_breaks<T: std::fmt::Debug>(result: Result<T>, expected: Rule) {
    let is_it =
        matches!(result, Err(Error::Params(ParamsError::Unsupported(rule))) if rule == expected);
    assert!(is_it, "{result:?} is not {expected:?}");
}

#[test]
fn each_role_gets_the_extensions_of_rfc_5280() {
    let id = OctetString::new(*b"not a SHA-1").unwrap();
    let root = Foreign::root(None).with(&SubjectKeyIdentifier(id.clone()));
    let signing = KeyUsages::DigitalSignature;
    for (certification, path_length, usage, is_for_code) in [
        (leaf(), None, signing.into(), false),
        (leaf().code_signer(), None, signing.into(), true),
        (
            leaf().authority(2),
            Some(2),
            signing | KeyUsages::KeyCertSign | KeyUsages::CRLSign,
            false,
        ),
    ] {
        let fields = root.clone().issue(certification).unwrap();
        let constraints =
            BasicConstraints { ca: path_length.is_some(), path_len_constraint: path_length };
        assert_eq!(fields.get_extension().unwrap(), Some((true, constraints)));
        assert_eq!(fields.get_extension().unwrap(), Some((true, KeyUsage(usage))));
        let purposes =
            is_for_code.then(|| (false, ExtendedKeyUsage(vec![rfc5280::ID_KP_CODE_SIGNING])));
        assert_eq!(fields.get_extension().unwrap(), purposes);
        let authority =
            AuthorityKeyIdentifier { key_identifier: Some(id.clone()), ..Default::default() };
        assert_eq!(fields.get_extension().unwrap(), Some((false, authority)));
        assert!(fields.get_extension::<SubjectKeyIdentifier>().unwrap().is_some());
        assert_eq!(fields.validity().not_after.to_string(), "9000-01-01T00:00:00Z");
    }

    let fields = root.issue(named("CN=A,emailAddress=a@example.com")).unwrap();
    let address = GeneralName::Rfc822Name(Ia5String::new("a@example.com").unwrap());
    assert_eq!(fields.get_extension().unwrap(), Some((false, SubjectAltName(vec![address]))));
}

#[test]
fn a_lifetime_stays_within_the_issuers() {
    let day = Duration::from_secs(86_400);
    let fields = Foreign::root(None).issue(leaf().valid_for(day)).unwrap();
    let Validity { not_before, not_after, .. } = fields.validity();
    assert_eq!(not_after.to_unix_duration() - not_before.to_unix_duration(), day);
    for lifetime in [day * 365 * 7500, Duration::MAX] {
        assert_breaks(Foreign::root(None).issue(leaf().valid_for(lifetime)), Rule::OutlivesIssuer);
    }
    let root = |years| Foreign { years, ..Foreign::root(None) };
    assert_breaks(root([2000, 2001]).issue(leaf()), Rule::IssuerExpired);
    assert_breaks(root([8000, 9000]).issue(leaf()), Rule::IssuerNotYetValid);
}

#[test]
fn an_issuer_that_validators_would_refuse_is_refused() {
    let root = || Foreign::root(None);
    let bare = || Foreign { extensions: vec![], ..root() };
    let not_ca = BasicConstraints { ca: false, path_len_constraint: None };
    let policy =
        PolicyConstraints { require_explicit_policy: Some(0), inhibit_policy_mapping: None };
    let private = ObjectIdentifier::new_unwrap("1.3.6.1.4.1.32473.1");
    for (issuer, rule) in [
        (bare(), Rule::IssuerIsNoAuthority),
        (bare().with(&not_ca), Rule::IssuerIsNoAuthority),
        (root().with(&KeyUsage(KeyUsages::CRLSign.into())), Rule::IssuerIsNoAuthority),
        (root().with(&not_ca), Rule::IssuerEncoding),
        (root().with(&policy), Rule::IssuerPolicy),
        (root().with((private, true, &1u8)), Rule::IssuerExtension),
        (Foreign { subject: "CN=leaf,O=EXAMPLE", ..root() }, Rule::SubjectHasIssuerName),
    ] {
        assert_breaks(issuer.issue(leaf()), rule);
    }
    root().with((private, false, &1u8)).issue(leaf()).unwrap();

    let for_servers = root().with(&ExtendedKeyUsage(vec![rfc5280::ID_KP_SERVER_AUTH]));
    for_servers.clone().issue(leaf()).unwrap();
    assert_breaks(for_servers.issue(leaf().code_signer()), Rule::IssuerPurpose);
}

#[test]
fn path_lengths_leave_room_for_what_is_certified() {
    Foreign::root(Some(0)).issue(leaf()).unwrap();
    assert_breaks(Foreign::root(Some(0)).issue(leaf().authority(0)), Rule::IssuerAllowsNoAuthority);
    Foreign::root(Some(2)).issue(leaf().authority(1)).unwrap();
    assert_breaks(Foreign::root(Some(2)).issue(leaf().authority(2)), Rule::PathLength);
}

#[test]
fn the_limits_of_each_certificate_above_are_kept() {
    let mut root = new_signer();
    let mut sub = new_signer();
    let root_key = key_of(&root);
    let own = Foreign::subordinate().sign(&key_of(&sub), &mut root);
    let mut below = |above: Foreign, certification| {
        let above = above.sign(&root_key, &mut root);
        issue(&mut sub, &[&above, &own, &above], certification)
    };
    let fields = below(Foreign { years: [2000, 8000], ..Foreign::root(Some(1)) }, leaf()).unwrap();
    assert_eq!(fields.issuer().to_string(), "CN=Sub");
    assert_eq!(fields.validity().not_after.to_string(), "8000-01-01T00:00:00Z");
    assert_breaks(below(Foreign::root(Some(0)), leaf()), Rule::IssuerTooDeep);
    assert_breaks(
        below(Foreign::root(Some(1)), leaf().authority(0)),
        Rule::IssuerAllowsNoAuthority,
    );
    assert_breaks(
        below(Foreign { subject: "CN=Else", ..Foreign::root(None) }, leaf()),
        Rule::IssuerChain,
    );

    let mut impostor = new_signer();
    let same_name = Foreign::root(None).sign(&key_of(&impostor), &mut impostor);
    assert_breaks(issue(&mut sub, &[&own, &same_name], leaf()), Rule::IssuerSignature);
    assert_breaks(issue(&mut sub, &[&same_name], leaf()), Rule::IssuerKey);
    assert_breaks(issue(&mut sub, &[], leaf()), Rule::IssuerKey);
    assert_breaks(issue(&mut sub, &[&own[..]; 17], leaf()), Rule::IssuerChain);
    let issuer = Issuer::new(&sub.verifying_key(), [&own]).unwrap();
    assert_breaks(leaf().sign(&issuer, &mut impostor), Rule::IssuerKey);
}

#[test]
fn a_damaged_root_certificate_is_refused() {
    let mut root = new_signer();
    let mut own = pkix::SelfSigned::new("CN=Root").unwrap().ca(true).sign(&mut root).unwrap();
    *own.last_mut().unwrap() ^= 1;
    assert!(Certificate::from_der(&own).is_ok());
    assert_breaks(issue(&mut root, &[&own], leaf()), Rule::IssuerSignature);
    assert_breaks(issue(&mut root, &[&own[1..]], leaf()), Rule::IssuerEncoding);
}

#[test]
fn name_constraints_are_kept() {
    let subtree = |base| Some(vec![GeneralSubtree { base, minimum: 0, maximum: None }]);
    let directory = |name: &str| subtree(GeneralName::DirectoryName(name.parse().unwrap()));
    let root = Foreign::root(None).with(&NameConstraints {
        permitted_subtrees: directory("O=Example Ltd"),
        excluded_subtrees: directory("OU=Tests,O=Example Ltd"),
    });
    root.clone().issue(named("CN=A,O=example  LTD")).unwrap();
    for subject in ["CN=A", "CN=A,O=Other", "O=Example Ltd,CN=A", "CN=A,OU=tests,O=Example Ltd"] {
        assert_breaks(root.clone().issue(named(subject)), Rule::SubjectOutsideConstraints);
    }

    let permitted_subtrees = subtree(GeneralName::DnsName(Ia5String::new("example.com").unwrap()));
    let root =
        Foreign::root(None).with(&NameConstraints { permitted_subtrees, excluded_subtrees: None });
    assert_breaks(root.issue(leaf()), Rule::IssuerNameConstraintKind);
}

#[test]
fn a_key_must_sign_and_have_the_form_of_its_algorithm() {
    let rsa = |parameters, modulus: &[u8]| {
        let numbers = vec![Uint::new(modulus).unwrap(), Uint::new(&[1, 0, 1]).unwrap()];
        key(rfc5912::RSA_ENCRYPTION, parameters, &numbers.to_der().unwrap())
    };
    let ec = |curve: ObjectIdentifier, form: u8, len: usize| {
        key(rfc5912::ID_EC_PUBLIC_KEY, Some(curve.into()), &[vec![form], vec![7; len]].concat())
    };
    let null = || Some(Any::null());
    let p192 = ObjectIdentifier::new_unwrap("1.2.840.10045.3.1.1");
    let private = ObjectIdentifier::new_unwrap("1.3.6.1.4.1.32473.2");
    let ours = key_of(&new_signer());

    for good in [
        rsa(null(), &[0xc1; 256]),
        ec(rfc5912::SECP_521_R_1, 4, 132),
        key(fips204::ID_ML_DSA_65, None, &[7; 1952]),
        key(private, null(), b"any key"),
        ours.to_der().unwrap(),
    ] {
        let fields = Foreign::root(None).issue(Certification::new("CN=A", &good).unwrap()).unwrap();
        assert_eq!(fields.subject_public_key_info().to_der().unwrap(), good);
    }
    for (bad, cause) in [
        (rsa(null(), &[0xc1; 128]), "2,048 bits"),
        (rsa(null(), &[0x41; 256]), "2,048 bits"),
        (rsa(null(), &[0xc2; 256]), "form"),
        (rsa(None, &[0xc1; 256]), "form"),
        (ec(rfc5912::SECP_256_R_1, 2, 32), "uncompressed"),
        (ec(rfc5912::SECP_256_R_1, 4, 96), "form"),
        (ec(p192, 4, 48), "224 bits"),
        (key(rfc5912::ID_EC_PUBLIC_KEY, null(), &[4; 65]), "name its curve"),
        (key(rfc8410::ID_ED_25519, None, &[7; 31]), "form"),
        (key(fips204::ID_ML_DSA_44, null(), &[7; 1312]), "form"),
        (key(rfc8410::ID_X_25519, None, &[7; 32]), "cannot sign"),
        (key(fips203::ID_ALG_ML_KEM_768, None, &[7; 1184]), "cannot sign"),
        (key(ours.algorithm.oid, null(), ours.subject_public_key.raw_bytes()), "RFC 9802"),
        (key(private, None, b""), "form"),
        (key(private, None, &vec![7; 256 << 10]), "256 KiB"),
        (b"no key".to_vec(), "SubjectPublicKeyInfo"),
    ] {
        let error = Certification::new("CN=A", &bad).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }

    let good = ours.to_der().unwrap();
    assert!(Certification::new(&format!("CN={}", "é".repeat(64)), &good).is_ok());
    assert_breaks(
        Certification::new(&format!("CN={}", "e".repeat(65)), &good),
        Rule::SubjectLength,
    );
    let long_place = format!("ST={}", "e".repeat(129));
    assert_breaks(Certification::new(&long_place, &good), Rule::SubjectLength);
    for unfit in ["L=#020105", "CN=a,1.2.3.4=#1e0141", "emailAddress=a@", r"CN=a\00b"] {
        assert_breaks(Certification::new(unfit, &good), Rule::SubjectPart);
    }
}
