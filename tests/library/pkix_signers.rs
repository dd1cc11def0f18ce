//! Certificates and CMS from each kind of signer, through our calls and through `x509-cert`'s traits.

use std::sync::Mutex;
use std::time::Duration;

use der::asn1::{BitString, Uint};
use der::{Decode, Encode};
use spki::{
    DecodePublicKey, DynSignatureAlgorithmIdentifier, EncodePublicKey, SignatureBitStringEncoding,
};
use winterleaf::hash::Sha256;
use winterleaf::pkix::{self, SelfSigned, cms};
use winterleaf::signature::{self, Keypair};
use winterleaf::store::MemoryLedger;
use winterleaf::{Options, Scheme, SharedSigner, Signature, Signer, VerifyingKey, lms, xmss};
use x509_cert::builder::profile::cabf;
use x509_cert::builder::{Builder, CertificateBuilder, CrlBuilder, RequestBuilder};
use x509_cert::certificate::Rfc5280;
use x509_cert::ext::pkix::CrlNumber;
use x509_cert::time::Validity;
use x509_cert::{Certificate, SubjectPublicKeyInfo};

use crate::pkix::{attached, detached};
use crate::util::{RFC_8554_KEY, SMALL, next_index, signer_at};

fn shared_at(name: &str, index: u64) -> SharedSigner {
    SharedSigner::new(signer_at(name, index)).unwrap()
}

fn certificate_builder(subject: &impl EncodePublicKey) -> CertificateBuilder<cabf::Root> {
    let profile = cabf::Root::new(false, "CN=Test,O=Example,C=US".parse().unwrap()).unwrap();
    let validity = Validity::from_now(Duration::from_secs(60)).unwrap();
    let subject = SubjectPublicKeyInfo::from_key(subject).unwrap();
    CertificateBuilder::new(profile, 7u8.into(), validity, subject).unwrap()
}

fn crl_builder(issuer: &Certificate) -> CrlBuilder<Rfc5280> {
    CrlBuilder::new(issuer, CrlNumber(Uint::new(&[1]).unwrap())).unwrap()
}

fn request_builder() -> RequestBuilder {
    RequestBuilder::new("CN=Test".parse().unwrap()).unwrap()
}

/// Builds a certificate, a CRL and a request, and verifies each with the key in the certificate.
fn check_builders<S>(signer: &S)
where
    S: signature::Signer<Signature> + DynSignatureAlgorithmIdentifier,
    S: Keypair<VerifyingKey: EncodePublicKey>,
{
    let builder = certificate_builder(&signer.verifying_key());
    let certificate = builder.build::<_, Signature>(signer).unwrap();
    let key = pkix::public_key_from_certificate(&certificate).unwrap();
    pkix::verify_certificate(&certificate.to_der().unwrap(), &key).unwrap();

    let verify = |signed: der::Result<Vec<u8>>, signature: &BitString| {
        key.verify(&signed.unwrap(), signature.as_bytes().unwrap()).unwrap();
    };
    let crl = crl_builder(&certificate).build::<_, Signature>(signer).unwrap();
    verify(crl.tbs_cert_list.to_der(), &crl.signature);
    let request = request_builder().build::<_, Signature>(signer).unwrap();
    verify(request.info.to_der(), &request.signature);
    assert_eq!(crl.signature_algorithm, *certificate.signature_algorithm());
    assert_eq!(request.algorithm, *certificate.signature_algorithm());
}

#[test]
fn the_builders_take_a_shared_signer_of_each_scheme() {
    let hss = ["HSS_SHA256_M32_H5_W4", "HSS_SHAKE_M24_H5_W4+H5_W2"];
    for name in [SMALL, hss[0], hss[1], "XMSS-SHA2_10_192", "XMSSMT-SHA2_20/4_256"] {
        check_builders(&shared_at(name, 0));
    }
}

#[test]
fn the_builders_take_typed_shared_signers() {
    let rng = &mut getrandom::SysRng;
    let store = |new: winterleaf::ledger::NewKey<'_>| Ok(MemoryLedger::new(new));

    let set: lms::Params = SMALL.parse().unwrap();
    let key = lms::SigningKey::generate(set, set.tweak_over(Sha256), rng, Options::new(), store);
    check_builders(&lms::SharedSigner::typed(key.unwrap()).unwrap());

    let set: xmss::Params = "XMSSMT-SHA2_20/4_256".parse().unwrap();
    let key = xmss::SigningKey::generate(set, set.tweak_over(Sha256), rng, Options::new(), store);
    check_builders(&xmss::SharedSigner::typed(key.unwrap()).unwrap());
}

#[cfg(feature = "sphincs")]
#[test]
fn the_builders_take_a_stateless_key_of_a_standard_set() {
    use winterleaf::sphincs;

    let set = "SLH-DSA-SHA2-128f".parse().unwrap();
    let key = sphincs::SigningKey::generate(set, &mut getrandom::SysRng).unwrap();
    check_builders(&key);
    // RFC 9909 gives this to `id-slh-dsa-sha2-128f`.
    let oid = key.signature_algorithm_identifier().unwrap().oid;
    assert_eq!(oid.to_string(), "2.16.840.1.101.3.4.3.21");
    let der = key.verifying_key().to_public_key_der().unwrap();
    assert_eq!(sphincs::VerifyingKey::from_public_key_der(der.as_bytes()), Ok(key.verifying_key()));

    let reduced = "SPX192H15w16".parse().unwrap();
    let reduced = sphincs::SigningKey::generate(reduced, &mut getrandom::SysRng).unwrap();
    assert_eq!(reduced.signature_algorithm_identifier(), Err(spki::Error::KeyMalformed));
}

#[test]
fn the_async_builder_frames_a_bare_lms_signature() {
    use x509_cert::builder::AsyncBuilder;

    let shared = shared_at(SMALL, 0);
    let key = shared.verifying_key();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let building = certificate_builder(&key).build_async::<_, Signature>(&shared);
    let certificate = runtime.block_on(building).unwrap();
    let der = certificate.to_der().unwrap();
    pkix::verify_certificate(&der, &key).unwrap();
    pkix::verify_certificate(&der, &key.reframed().unwrap()).unwrap();
}

#[test]
fn only_a_signature_from_a_bare_lms_signer_is_framed() {
    let bare = signer_at(SMALL, 0).sign(b"message").unwrap();
    // RFC 8554 §6.2: with one level, a signature starts with `u32str(0)`.
    assert_eq!(bare.to_bitstring().unwrap().raw_bytes(), [&[0; 4], &bare[..]].concat());

    let from_bytes = Signature::from(&bare[..]);
    let hss = signer_at("HSS_SHA256_M32_H5_W4", 0).sign(b"message").unwrap();
    for signature in [from_bytes, hss] {
        assert_eq!(signature.to_bitstring().unwrap().raw_bytes(), &signature[..]);
    }
}

#[test]
fn a_key_is_encoded_as_rfc_9802_says() {
    // SEQUENCE { SEQUENCE { id-alg-hss-lms-hashsig }, BIT STRING with the key as it is }.
    let der = format!("304e300d060b2a864886f70d0109100311033d00{RFC_8554_KEY}");
    let der = hex::decode(der).unwrap();
    let key = lms::VerifyingKey::from_bytes(Scheme::Hss, &hex::decode(RFC_8554_KEY).unwrap());
    let key = key.unwrap();
    assert_eq!(key.to_public_key_der().unwrap().as_bytes(), der);
    assert_eq!(lms::VerifyingKey::from_public_key_der(&der), Ok(key.clone()));
    assert_eq!(VerifyingKey::from_public_key_der(&der), Ok(key.into()));

    let oid = "1.2.840.113549.1.9.16.3.17".parse().unwrap();
    assert_eq!(xmss::VerifyingKey::from_public_key_der(&der), Err(spki::Error::OidUnknown { oid }));

    let mut info = SubjectPublicKeyInfo::from_der(&der).unwrap();
    info.algorithm.parameters = Some(der::Any::null());
    let decoded = VerifyingKey::from_public_key_der(&info.to_der().unwrap());
    assert_eq!(decoded, Err(spki::Error::KeyMalformed));

    let oid = const_oid::db::rfc8410::ID_ED_25519;
    info.algorithm.oid = oid;
    let decoded = VerifyingKey::from_public_key_der(&info.to_der().unwrap());
    assert_eq!(decoded, Err(spki::Error::OidUnknown { oid }));
}

#[cfg(feature = "research")]
#[test]
fn a_non_standard_set_is_refused_before_an_index_is_spent() {
    let mut standard = signer_at(SMALL, 0);
    let subject = standard.verifying_key();
    let issuer = pkix::sign_certificate(certificate_builder(&subject), &mut standard).unwrap();

    let only_lower_level = "HSS_SHA256_M32_H5_W4+H3_W4";
    for name in ["LMS_GIMLI_M32_H5_W4", only_lower_level, "XMSS-SHA2_4_256"] {
        let mut shared = shared_at(name, 0);
        assert!(certificate_builder(&subject).build::<_, Signature>(&shared).is_err());
        assert!(crl_builder(&issuer).build::<_, Signature>(&shared).is_err());
        assert!(request_builder().build::<_, Signature>(&shared).is_err());
        assert!(cms::Builder::new().sign_attached(&mut shared, b"").is_err());
        let error = pkix::sign_certificate(crl_builder(&issuer), &mut shared).unwrap_err();
        assert!(error.to_string().contains("non-standard"), "{error}");
        assert_eq!(shared.sign(b"").unwrap().index(), Some(0));

        let typed = match shared.verifying_key() {
            VerifyingKey::Lms(key) => key.to_public_key_der(),
            VerifyingKey::Xmss(key) => key.to_public_key_der(),
            _ => unreachable!(),
        };
        assert_eq!(typed, Err(spki::Error::KeyMalformed));
    }
}

#[test]
fn a_shared_signer_makes_the_same_cms_as_a_plain_one() {
    for name in [SMALL, "HSS_SHAKE_M24_H5_W4+H5_W2"] {
        let certificate = SelfSigned::new("CN=Test").unwrap().sign(&mut shared_at(name, 0));
        let certificate = certificate.unwrap();
        let mut plain = signer_at(name, 1);
        let mut shared = &shared_at(name, 1);
        let key = plain.verifying_key();
        pkix::verify_certificate(&certificate, &key).unwrap();

        let named = cms::Builder::new().certificate(&certificate).unwrap();
        for attributes in [true, false] {
            let builder = named.clone().signed_attributes(attributes);
            let object = builder.sign_attached(&mut shared, b"image").unwrap();
            assert_eq!(attached(&object, &key).unwrap(), b"image");
            assert_eq!(object, builder.sign_attached(&mut plain, b"image").unwrap());
        }
    }
}

#[test]
fn a_detached_stream_moves_between_threads_and_costs_nothing_if_dropped() {
    fn send_and_sync<T: Send + Sync>(value: T) -> T {
        value
    }

    for attributes in [true, false] {
        let mut shared = shared_at(SMALL, 0);
        let key = shared.verifying_key();
        let builder = cms::Builder::new().signed_attributes(attributes);
        builder.start_detached(&mut shared).unwrap().update(b"abandoned");

        let mut signing = send_and_sync(builder.start_detached(&mut shared).unwrap());
        signing.update(b"firm");
        let finish = move || {
            signing.update(b"ware");
            signing.finish().unwrap()
        };
        let object = std::thread::scope(|scope| scope.spawn(finish).join().unwrap());
        assert_eq!(detached(&object, &key, b"firmware").unwrap(), Some(0));
    }
}

/// Release 0.1.0 took `&mut Signer`, which the compiler reborrows and coerces to.
#[test]
fn every_way_to_pass_a_plain_signer_still_works() {
    fn start<'a>(signer: &'a mut Signer, builder: &cms::Builder) -> cms::Signing<'a> {
        builder.start_detached(signer).unwrap()
    }

    macro_rules! sign_four_times {
        ($signer:expr) => {
            SelfSigned::new("CN=Test").unwrap().sign($signer).unwrap();
            pkix::sign_certificate::<RequestBuilder>(request_builder(), $signer).unwrap();
            cms::Builder::new().sign_attached($signer, b"").unwrap();
            cms::Builder::new().start_detached($signer).unwrap().finish().unwrap();
        };
    }

    let mut signer = signer_at(SMALL, 0);
    let mut borrowed: &mut Signer = &mut signer;
    sign_four_times!(borrowed);
    sign_four_times!(&mut borrowed);
    start(borrowed, &cms::Builder::new()).finish().unwrap();

    let mut boxed = Box::new(signer);
    sign_four_times!(&mut boxed);
    sign_four_times!(boxed.as_mut());

    let locked = Mutex::new(boxed);
    let mut guard = locked.lock().unwrap();
    sign_four_times!(&mut guard);
    drop(guard);

    let locked = Mutex::new(*locked.into_inner().unwrap());
    sign_four_times!(&mut locked.lock().unwrap());
    assert_eq!(next_index(&mut locked.lock().unwrap()), 25);
}
