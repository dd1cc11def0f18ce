//! DER, PEM, certificates and CMS: nothing verifies but what was signed.

#![no_main]

use libfuzzer_sys::fuzz_target;
use winterleaf::pkix::{self, Certification, Issuer, SelfSigned, cms};
use winterleaf_fuzz::{MESSAGE, SETS, SIGNED, Signed, signer, write_seeds};

fn seeds() -> Vec<Vec<u8>> {
    let mut signer = signer(SETS[0]);
    let certificate =
        SelfSigned::new("CN=A").and_then(|it| it.ca(true).sign(&mut signer)).expect("it signs");
    let mut objects = vec![certificate.clone()];
    let plain = cms::Builder::new().signed_attributes(false);
    for builder in [plain, cms::Builder::new().certificate(&certificate).expect("it is whole")] {
        objects.push(builder.sign_attached(&mut signer, MESSAGE).expect("it signs"));
        let mut signing = builder.start_detached(&mut signer).expect("it signs");
        signing.update(MESSAGE);
        objects.push(signing.finish().expect("it signs"));
    }
    // A key has only some of these forms, depending on whether its set is standard.
    for Signed { key, .. } in SIGNED.iter() {
        objects.extend(pkix::public_key_to_pem(key).map(Vec::from));
        objects.extend(pkix::non_standard_key_to_pem(key).map(Vec::from));
        objects.extend(pkix::public_key_to_der(key));
    }
    objects
}

fuzz_target!(init: write_seeds(seeds()), |input: &[u8]| {
    let own = &SIGNED[0].key;
    if let Ok(key) = pkix::public_key_from_der(input) {
        assert_eq!(pkix::public_key_to_der(&key).expect("it is standard"), input);
    }
    if let Ok(text) = str::from_utf8(input) {
        let _ = pkix::public_key_from_pem(text);
        let _ = pkix::non_standard_key_from_pem(text);
    }
    if let Ok(certificate) = pkix::verify_certificate(input, own) {
        assert_eq!(certificate.tbs_certificate().subject().to_string(), "CN=A");
    }
    let _ = Certification::new("CN=B", input);
    if let Ok(issuer) = Issuer::new(own, [input]) {
        let key = pkix::public_key_to_der(own).expect("it is standard");
        let certification = Certification::new("CN=B", &key).expect("it is whole");
        assert!(certification.check(&issuer).is_err(), "an issuer does not certify its own key");
    }
    let Ok(mut object) = cms::SignedData::from_bytes(input) else { return };
    // Whatever is refused with the legacy forms is refused without them too.
    object.accept_legacy_forms();
    assert!(object.certificates().map(<[u8]>::len).sum::<usize>() <= input.len());
    if let Ok(attached) = object.verify_attached(own) {
        assert_eq!(attached.content, MESSAGE);
    }
    if let Ok(mut verification) = object.start_detached(own) {
        verification.update(&input[..input.len().min(32)]);
        assert!(verification.finish().is_err());
    }
});
