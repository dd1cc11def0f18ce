//! Certificates and CMS. Another implementation checks them in `.ci/interop`.

use std::time::Duration;

use cms::content_info::ContentInfo;
use cms::signed_data::{self, SignerInfo};
use const_oid::db::{rfc5911, rfc5912};
use der::asn1::{ObjectIdentifier, OctetString};
use der::{Any, Decode, Encode, Tag};
use winterleaf::pkix::cms::{Builder, MAX_ATTACHED_LEN, SignedData};
use winterleaf::pkix::{self, SelfSigned};
use winterleaf::{Error, Result, Signer, VerifyingKey};
use x509_cert::attr::Attribute;
use x509_cert::builder::{CertificateBuilder, profile::cabf};
use x509_cert::ext::pkix::{BasicConstraints, KeyUsage};
use x509_cert::time::{Time, Validity};
use x509_cert::{Certificate, SubjectPublicKeyInfo};

use crate::util::{SMALL, new_key, next_index, params, signer_at};

fn self_signed(signer: &mut Signer) -> Vec<u8> {
    SelfSigned::new("CN=Test").unwrap().sign(signer).unwrap()
}

#[test]
fn a_certificate_verifies_only_whole_and_under_its_issuer() {
    for name in [SMALL, "HSS_SHAKE_M24_H5_W4+H5_W2", "XMSS-SHA2_10_192", "XMSSMT-SHA2_20/4_256"] {
        let mut signer = signer_at(name, 0);
        let der = self_signed(&mut signer);
        let key = signer.verifying_key();
        let certificate = pkix::verify_certificate(&der, &key).unwrap();
        let inside = pkix::public_key_from_certificate(&certificate).unwrap();
        pkix::verify_certificate(&der, &inside).unwrap();

        for other in [name, "HSS_SHA256_M32_H5_W4", "XMSSMT-SHA2_20/4_256"] {
            let other = Signer::ephemeral(params(other)).unwrap().verifying_key();
            assert!(matches!(pkix::verify_certificate(&der, &other), Err(Error::Signature(_))));
        }
        assert!(pkix::verify_certificate(&[&der[..], &[0]].concat(), &key).is_err());
        for at in (0..450).chain((450..der.len()).step_by(97)) {
            let mut changed = der.clone();
            changed[at] ^= 1;
            assert!(pkix::verify_certificate(&changed, &key).is_err(), "{name}: byte {at}");
            assert!(pkix::verify_certificate(&der[..at], &key).is_err());
        }
    }
}

#[test]
fn a_self_signed_certificate_has_what_was_asked_for() {
    let mut signer = signer_at(SMALL, 0);
    let day = Duration::from_secs(86_400);
    let request = SelfSigned::new("CN=Zürich,O=Example").unwrap();
    let [plain, ca] = [request.clone(), request.ca(true).valid_for(day)]
        .map(|it| Certificate::from_der(&it.sign(&mut signer).unwrap()).unwrap());
    for (certificate, ca) in [(&plain, false), (&ca, true)] {
        let fields = certificate.tbs_certificate();
        assert_eq!(
            [fields.subject(), fields.issuer()].map(ToString::to_string),
            ["CN=Zürich,O=Example"; 2]
        );
        let (critical, usage) = fields.get_extension::<KeyUsage>().unwrap().unwrap();
        assert!(critical && usage.digital_signature() && usage.key_cert_sign() == ca);
        assert_eq!(fields.get_extension::<BasicConstraints>().unwrap().unwrap().1.ca, ca);
    }
    let plain = plain.tbs_certificate();
    let ca = ca.tbs_certificate();
    assert_eq!(plain.validity().not_after, Time::INFINITY);
    assert_eq!(
        ca.validity().not_after.to_unix_duration() - ca.validity().not_before.to_unix_duration(),
        day
    );
    assert_ne!(plain.serial_number(), ca.serial_number());
    assert!(["", "no name", "ZZ=1"].iter().all(|it| SelfSigned::new(it).is_err()));
}

#[test]
fn a_certificate_is_signed_for_a_key_of_another_algorithm() {
    let subject = SubjectPublicKeyInfo {
        algorithm: spki::AlgorithmIdentifier {
            oid: const_oid::db::rfc8410::ID_ED_25519,
            parameters: None,
        },
        subject_public_key: der::asn1::BitString::new(0, [9; 32]).unwrap(),
    };
    let profile = cabf::Root::new(false, "CN=Test,O=Example,C=US".parse().unwrap()).unwrap();
    let validity = Validity::from_now(Duration::from_secs(60)).unwrap();
    let builder = CertificateBuilder::new(profile, 7u8.into(), validity, subject).unwrap();
    let mut signer = signer_at("XMSSMT-SHA2_20/4_256", 0);
    let der = pkix::sign_certificate(builder, &mut signer).unwrap().to_der().unwrap();
    let certificate = pkix::verify_certificate(&der, &signer.verifying_key()).unwrap();
    assert!(matches!(pkix::public_key_from_certificate(&certificate), Err(Error::Key(_))));
}

#[test]
fn each_signature_goes_through_the_ledger_and_a_refusal_spends_nothing() {
    let (_scratch, dir) = new_key(SMALL);
    let foreign = Builder::new().certificate(&self_signed(&mut signer_at(SMALL, 0))).unwrap();
    let direct = Builder::new().signed_attributes(false);
    let steps: [&dyn Fn(&mut Signer); 4] = [
        &|signer| drop(self_signed(signer)),
        &|signer| drop(Builder::new().sign_attached(signer, b"").unwrap()),
        &|signer| drop(direct.start_detached(signer).unwrap()),
        &|signer| {
            drop(Builder::new().start_detached(signer).unwrap());
            assert!(foreign.sign_attached(signer, b"").is_err());
            assert!(Builder::new().sign_attached(signer, &vec![0; MAX_ATTACHED_LEN + 1]).is_err());
        },
    ];
    steps.iter().for_each(|step| step(&mut Signer::open(&dir).unwrap()));
    assert_eq!(next_index(&mut Signer::open(&dir).unwrap()), 3);

    let mut xmss = signer_at("XMSSMT-SHA2_20/4_256", 0);
    assert!(Builder::new().sign_attached(&mut xmss, b"").is_err());
    assert_eq!(next_index(&mut xmss), 0);
    let mut last = signer_at(SMALL, 31);
    self_signed(&mut last);
    assert!(matches!(Builder::new().sign_attached(&mut last, b""), Err(Error::Exhausted)));
}

pub fn attached(der: &[u8], key: &VerifyingKey) -> Result<Vec<u8>> {
    Ok(SignedData::from_bytes(der)?.verify_attached(key)?.content.to_vec())
}

pub fn detached(der: &[u8], key: &VerifyingKey, content: &[u8]) -> Result<Option<u64>> {
    let object = SignedData::from_bytes(der)?;
    let mut verification = object.start_detached(key)?;
    content.chunks(3).for_each(|part| verification.update(part));
    Ok(verification.finish()?.index)
}

#[test]
fn cms_verifies_in_every_form() {
    for name in [SMALL, "HSS_SHA256_M24_H5_W4+H5_W2", "HSS_SHAKE_M32_H5_W4", "LMS_SHAKE_M24_H5_W2"]
    {
        let mut signer = signer_at(name, 0);
        let key = signer.verifying_key();
        let other = Signer::ephemeral(params(name)).unwrap().verifying_key();
        let named = Builder::new().certificate(&self_signed(&mut signer)).unwrap();
        for builder in [Builder::new(), named] {
            for (attributes, content) in
                [(true, &b"firmware"[..]), (false, b"firmware"), (true, b""), (false, b"")]
            {
                let builder = builder.clone().signed_attributes(attributes);
                let der = builder.sign_attached(&mut signer, content).unwrap();
                assert_eq!(attached(&der, &key).unwrap(), content);
                assert!(attached(&der, &other).is_err() && detached(&der, &key, content).is_err());

                let index = signer.params().capacity() - signer.remaining();
                let mut signing = builder.start_detached(&mut signer).unwrap();
                content.chunks(5).for_each(|part| signing.update(part));
                let der = signing.finish().unwrap();
                assert_eq!(detached(&der, &key, content).unwrap(), Some(index));
                assert!(detached(&der, &key, b"other").is_err() && attached(&der, &key).is_err());
                assert!(detached(&der, &other, content).is_err());
            }
        }
    }
}

fn fields(der: &[u8]) -> signed_data::SignedData {
    ContentInfo::from_der(der).unwrap().content.decode_as().unwrap()
}

/// `der` with other fields.
fn edited(
    der: &[u8],
    edit: impl FnOnce(&mut signed_data::SignedData, &mut Vec<SignerInfo>),
) -> Vec<u8> {
    let mut object = fields(der);
    let mut signers = object.signer_infos.0.clone().into_vec();
    edit(&mut object, &mut signers);
    object.signer_infos = signers.try_into().unwrap();
    let content = Any::encode_from(&object).unwrap();
    ContentInfo { content_type: rfc5911::ID_SIGNED_DATA, content }.to_der().unwrap()
}

fn octets(bytes: &[u8]) -> Option<Any> {
    Some(Any::new(Tag::OctetString, bytes).unwrap())
}

const HSS: &str = "HSS_SHA256_M32_H5_W4";
const FIRMWARE: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.16.1.16");

#[test]
fn other_signers_are_passed_over() {
    for attributes in [true, false] {
        let builder = Builder::new().signed_attributes(attributes);
        let mut signers = [(); 3].map(|()| Signer::ephemeral(params(HSS)).unwrap());
        let [first, second] =
            [0, 1].map(|i| builder.sign_attached(&mut signers[i], b"image").unwrap());
        let second = fields(&second).signer_infos.0.into_vec().remove(0);
        let mut classical = second.clone();
        classical.signature_algorithm.oid = rfc5912::ECDSA_WITH_SHA_256;
        classical.signature = OctetString::new([1; 70]).unwrap();

        let all = edited(&first, |_, infos| infos.extend([classical.clone(), second.clone()]));
        let accepted = signers.each_ref().map(|it| attached(&all, &it.verifying_key()).is_ok());
        assert_eq!(accepted, [true, true, false]);
        let key = signers[0].verifying_key();
        for (infos, cause) in [(vec![], "no HSS signer"), (vec![classical], "ecdsa-with-SHA256")] {
            let error = attached(&edited(&first, |_, all| *all = infos), &key).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
        let crowd = |count| edited(&first, |_, infos| infos.extend(vec![second.clone(); count]));
        assert!(attached(&crowd(15), &key).is_ok() && attached(&crowd(16), &key).is_err());
    }
}

#[test]
fn unsigned_fields_cannot_change_what_was_signed() {
    for attributes in [true, false] {
        let mut signer = signer_at(HSS, 0);
        let der = Builder::new()
            .signed_attributes(attributes)
            .sign_attached(&mut signer, b"image")
            .unwrap();
        let key = signer.verifying_key();
        attached(
            &edited(&der, |_, infos| infos[0].digest_alg.parameters = Some(Any::null())),
            &key,
        )
        .unwrap();
        for changed in [
            edited(&der, |object, _| object.encap_content_info.econtent = octets(b"other")),
            edited(&der, |object, _| object.encap_content_info.econtent_type = FIRMWARE),
            edited(&der, |_, infos| infos[0].digest_alg.oid = rfc5912::ID_SHA_1),
            edited(&der, |_, infos| infos[0].digest_alg.parameters = octets(b"")),
            edited(&der, |_, infos| infos[0].signature_algorithm.parameters = Some(Any::null())),
            [&der[..], &[0]].concat(),
        ] {
            assert!(matches!(attached(&changed, &key), Err(Error::Signature(_))));
        }
        for at in (0..250).chain([der.len() - 1]) {
            assert!(attached(&der[..at], &key).is_err());
            for bit in [1, 0x20, 0x80] {
                let mut changed = der.clone();
                changed[at] ^= bit;
                assert!(attached(&changed, &key).ok().is_none_or(|content| content == b"image"));
            }
        }
    }
}

#[test]
fn signed_attributes_must_name_the_content_once() {
    let mut signer = signer_at(HSS, 0);
    let der = Builder::new().sign_attached(&mut signer, b"image").unwrap();
    let key = signer.verifying_key();
    let attribute = |oid, values: Vec<Any>| Attribute { oid, values: values.try_into().unwrap() };
    let kind = |oid| attribute(rfc5911::ID_CONTENT_TYPE, vec![Any::encode_from(&oid).unwrap()]);
    let digest = |contents: &[&[u8]]| {
        let each =
            contents.iter().flat_map(|it| octets(&<sha2::Sha256 as sha2::Digest>::digest(it)));
        attribute(rfc5911::ID_MESSAGE_DIGEST, each.collect())
    };
    let data = rfc5911::ID_DATA;
    let right = digest(&[b"image"]);
    for (content_type, attributes, valid) in [
        (FIRMWARE, vec![kind(FIRMWARE), right.clone()], true),
        (data, vec![right.clone()], true),
        (FIRMWARE, vec![right.clone()], false),
        (data, vec![kind(FIRMWARE), right.clone()], false),
        (data, vec![kind(data), kind(FIRMWARE), right.clone()], false),
        (data, vec![kind(data)], false),
        (data, vec![kind(data), digest(&[b"image", b"other"])], false),
        (data, vec![kind(data), digest(&[b"other"]), right], false),
    ] {
        let attributes: signed_data::SignedAttributes = attributes.try_into().unwrap();
        let signature = signer.sign(&attributes.to_der().unwrap()).unwrap();
        let changed = edited(&der, |object, infos| {
            object.encap_content_info.econtent_type = content_type;
            infos[0].signature = OctetString::new(signature.as_ref()).unwrap();
            infos[0].signed_attrs = Some(attributes.clone());
        });
        assert_eq!(attached(&changed, &key).is_ok(), valid, "{attributes:?}");
    }
}

#[test]
fn signed_attributes_protect_the_algorithms() {
    let mut signer = signer_at(HSS, 0);
    let der = Builder::new().sign_attached(&mut signer, b"image").unwrap();
    let attributes = fields(&der).signer_infos.0.into_vec().remove(0).signed_attrs.unwrap();
    let protection = attributes.iter().find(|it| it.oid.to_string() == "1.2.840.113549.1.9.52");
    // RFC 6211 §2, with implicit tags: SEQUENCE { SEQUENCE { id-sha256 }, [1] { id-alg-hss-lms-hashsig } }.
    assert_eq!(
        hex::encode(protection.unwrap().values.get(0).unwrap().to_der().unwrap()),
        "301c300b0609608648016503040201a10d060b2a864886f70d0109100311"
    );

    let shake = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.2.12");
    let mut swapped =
        SignedData::from_bytes(&edited(&der, |_, it| it[0].digest_alg.oid = shake)).unwrap();
    assert!(swapped.accept_legacy_forms());
    let error = swapped.verify_attached(&signer.verifying_key()).unwrap_err();
    assert!(error.to_string().contains("not those that it signed"), "{error}");
    assert!(!SignedData::from_bytes(&der).unwrap().accept_legacy_forms());
}

#[test]
fn attached_content_is_copied_once() {
    let mut signer = signer_at(HSS, 0);
    let content = vec![7; 32 << 20];
    let (used, der) = crate::memory::peak(|| Builder::new().sign_attached(&mut signer, &content));
    assert!(used < content.len() * 5 / 2, "{used}");
    assert_eq!(attached(&der.unwrap(), &signer.verifying_key()).unwrap(), content);
}

#[test]
fn attributes_do_not_pass_for_content() {
    let mut signer = signer_at(HSS, 0);
    let der = Builder::new().sign_attached(&mut signer, b"image").unwrap();
    let mut attributes = Vec::new();
    let stripped = edited(&der, |object, infos| {
        attributes = infos[0].signed_attrs.take().unwrap().to_der().unwrap();
        object.encap_content_info.econtent = octets(&attributes);
    });
    let key = signer.verifying_key();
    assert!(attached(&stripped, &key).unwrap_err().to_string().contains("signed attributes"));

    let direct = Builder::new().signed_attributes(false);
    let left = signer.remaining();
    assert!(direct.sign_attached(&mut signer, &attributes).is_err() && signer.remaining() == left);
    let mut signing = direct.start_detached(&mut signer).unwrap();
    signing.update(&attributes);
    assert!(signing.finish().is_err());
    for content in [&attributes[..attributes.len() - 1], b"1\x00", &[b'1'; 51]] {
        attached(&direct.sign_attached(&mut signer, content).unwrap(), &key).unwrap();
    }
    attached(&Builder::new().sign_attached(&mut signer, &attributes).unwrap(), &key).unwrap();
}

#[test]
fn a_subject_must_fit_its_types() {
    for subject in
        ["", "Release", "CN=", "C=Deutschland", "C=Ü", "C=12", "CN= ", "DC=ü", "CN=#0500", "CN=a,"]
    {
        assert!(SelfSigned::new(subject).is_err(), "{subject}");
    }
    let der =
        SelfSigned::new(r" CN=Zürich\, Ltd ,  O=A B, C=CH ").unwrap().sign(&mut signer_at(HSS, 0));
    let subject =
        Certificate::from_der(&der.unwrap()).unwrap().tbs_certificate().subject().to_string();
    assert_eq!(subject, r"CN=Zürich\, Ltd,O=A B,C=CH");
    assert!(SelfSigned::new("CN=#1e020041").is_ok(), "a BMPString");
}

#[test]
fn parts_that_cannot_be_read_are_passed_over_in_little_memory() {
    let mut signer = signer_at(HSS, 0);
    let der = Builder::new().sign_attached(&mut signer, b"image").unwrap();
    let padded = |part: usize, nulls: usize| {
        let mut object = ContentInfo::from_der(&der).unwrap();
        let mut parts: Vec<Any> = object.content.decode_as().unwrap();
        parts[part] =
            Any::new(Tag::Set, [&[5, 0].repeat(nulls), parts[part].value()].concat()).unwrap();
        object.content = Any::encode_from(&parts).unwrap();
        object.to_der().unwrap()
    };
    // Part 1 is the set of digest algorithms, and part 3 is the set of signers.
    for (part, nulls, valid) in [(1, 1 << 20, true), (3, 1000, true), (3, 1 << 20, false)] {
        let der = padded(part, nulls);
        let key = signer.verifying_key();
        let (used, result) = crate::memory::peak(|| attached(&der, &key));
        assert!(result.is_ok() == valid && used < 32 << 10, "{used}: {result:?}");
    }
}
