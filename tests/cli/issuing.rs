//! `certificate issue`. Two path validators judge its chains in `.ci/interop`.

use der::pem::{LineEnding, encode_string};
use der::{Decode, DecodePem, Encode};
use x509_cert::{Certificate, SubjectPublicKeyInfo};

use crate::log::records;
use crate::shell::{SMALL, Shell};

const ISSUE: &str = "certificate issue --key key --issuer root.crt";

/// A root for 30 days in `key`, which has spent one index, and another key in `other`.
fn root() -> Shell {
    let shell = Shell::with_key(SMALL);
    shell.ok("certificate new --key key --ca --days 30 --subject CN=Root --output root.crt");
    shell.ok("keygen --params LMS_SHA256_M32_H5_W4 other");
    shell
}

fn certified_key(shell: &Shell, name: &str) -> Vec<u8> {
    let certificate = Certificate::from_pem(shell.read(name)).unwrap();
    certificate.tbs_certificate().subject_public_key_info().to_der().unwrap()
}

#[test]
fn a_subordinate_certifies_a_signer_whose_cms_carries_the_chain() {
    let shell = root();
    shell.ok(&format!("keygen --params {SMALL} leaf"));
    shell.ok(&format!("{ISSUE} --public-key other --subject CN=Sub --ca --output sub.crt"));
    shell.says("certificate verify --public-key root.crt sub.crt", 0, &["index 1"]);
    assert_eq!(records(&shell, "--index 1 key")[0]["subject"], "CN=Sub");

    shell.write("chain.pem", [shell.read("root.crt"), shell.read("sub.crt")].concat());
    let below =
        "certificate issue --key other --public-key leaf --subject CN=Leaf --output leaf.crt";
    for issuer in ["sub.crt", "chain.pem", "sub.crt --issuer root.crt"] {
        shell.fails(&format!("{below} --issuer {issuer} --ca"), 2, "allows no authority");
        shell.ok(&format!("{below} --issuer {issuer} --code-signing"));
        shell.ok("certificate verify --public-key sub.crt leaf.crt");
    }
    shell.ok("sign --key leaf --cms --certificate leaf.crt --certificate chain.pem a");
    shell.ok("verify --public-key leaf.crt a");
}

#[test]
fn each_form_of_a_key_gives_the_same_certified_key() {
    let shell = root();
    shell.ok("export --public-key other --format der --output other.der");
    shell.ok("export --public-key other --format hex --bare --output other.hex");
    shell.ok("certificate new --key other --subject CN=Own --output own.crt");
    for form in ["other", "other/public.pem", "other.der", "other.hex --scheme lms", "own.crt"] {
        shell.ok(&format!("{ISSUE} --public-key {form} --subject CN=A --output a.crt"));
        assert_eq!(certified_key(&shell, "a.crt"), shell.read("other.der"), "{form}");
    }

    // Only the form of an RSA key is looked at, so any odd number will do as its modulus.
    let numbers =
        vec![der::asn1::Uint::new(&[0xc1; 256]).unwrap(), der::asn1::Uint::new(&[3]).unwrap()];
    let pkcs1 = numbers.to_der().unwrap();
    shell.write("rsa.pem", encode_string("RSA PUBLIC KEY", LineEnding::CRLF, &pkcs1).unwrap());
    shell.ok(&format!("{ISSUE} --public-key rsa.pem --subject CN=A --output a.crt"));
    let info = SubjectPublicKeyInfo::from_der(&certified_key(&shell, "a.crt")).unwrap();
    assert_eq!(info.algorithm.oid.to_string(), "1.2.840.113549.1.1.1");
    assert_eq!(info.subject_public_key.raw_bytes(), pkcs1);

    shell.write("rsa.der", pkcs1);
    let issue = format!("{ISSUE} --subject CN=A --output a.crt --public-key");
    shell.fails(&format!("{issue} rsa.der"), 2, "-RSAPublicKey_in");
    shell.fails(&format!("{issue} rsa.pem --scheme lms"), 2, "leave out --scheme");
}

#[test]
fn a_refusal_spends_no_index_and_writes_nothing() {
    let shell = root();
    shell.ok("certificate new --key key --subject CN=Signer --output signer.crt");
    shell.ok("certificate new --key other --ca --subject CN=Other --output other.crt");
    shell.write("private.pem", "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n");
    shell.write("caliptra", [&[0, 0, 0, 12, 0, 0, 0, 7][..], &[0x9c; 40]].concat());
    let before = shell.read("root.crt");
    for (issuer, key, rest, cause) in [
        ("signer.crt", "other", "CN=A --output out", "certificate new --ca --key key"),
        ("other.crt", "other", "CN=A --output out", "holds the signing key"),
        ("key/public.pem", "other", "CN=A --output out", "not a certificate"),
        ("root.crt --issuer other.crt", "other", "CN=A --output out", "not one chain"),
        ("root.crt", "other", "CN=A --days 31 --output out", "it ends with its issuer at 2"),
        ("root.crt", "other", "cn=ROOT --output out", "a name of its own"),
        ("root.crt", "other", "Release --output out", "RFC 4514"),
        ("root.crt", "other", "CN=A --path-length 1 --output out", "--ca"),
        ("root.crt", "other", "CN=A --ca --code-signing --output out", "cannot be used with"),
        ("root.crt", "key", "CN=A --output out", "an issuer's own"),
        ("root.crt", "other/secret", "CN=A --output out", "keep it private"),
        ("root.crt", "private.pem", "CN=A --output out", "keep it private"),
        ("root.crt", "caliptra", "CN=A --output out", "would publish them"),
        ("root.crt", "other", "CN=A --output root.crt", "overwrite this input"),
        ("root.crt", "other", "CN=A --output other/public.pem", "part of a key"),
        ("root.crt", "other", "CN=A --output missing/out", "cannot write"),
    ] {
        let line = format!(
            "certificate issue --key key --issuer {issuer} --public-key {key} --subject {rest}"
        );
        shell.fails(&line, 2, cause);
    }
    assert_eq!(shell.info()["remaining"], 30);
    assert_eq!(records(&shell, "key").len(), 2);
    assert_eq!(shell.read("root.crt"), before);
    assert!(!shell.path("out").exists());
}
