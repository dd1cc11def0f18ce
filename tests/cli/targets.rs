//! A key remembers its verifier. `.ci/targets` shows that the real verifiers take these forms.

use sha2::{Digest, Sha256, Sha384, Sha512};
use winterleaf::store::KeyDir;
use winterleaf::{Error, Options, ParamsError, Rule, Scheme, Signer, VerifyingKey};

use crate::shell::{SMALL, Shell};

/// The bytes in a bare signature of `SMALL`, from RFC 8554: 4 + (4 + 32 * 68) + 4 + 32 * 5.
const BARE_LEN: usize = 2348;

fn with_key_for(target: &str) -> Shell {
    let shell = Shell::new();
    shell.ok(&format!("keygen --for {target} --params {SMALL} key"));
    shell.write("digest", Sha256::digest(shell.read("a")));
    shell
}

/// Checks with the library that the file `signature` is for `message`, in the framing of `scheme`.
#[track_caller]
fn assert_signs(shell: &Shell, scheme: Scheme, message: &[u8], signature: &str) {
    let key = hex::decode(shell.ok("export --public-key key --format hex").trim()).unwrap();
    let key = VerifyingKey::from_bytes(scheme, &key).unwrap();
    key.verify(message, &shell.read(signature)).unwrap();
}

#[test]
fn each_target_gets_its_set_and_its_forms() {
    // The sizes follow from RFC 8554 and SP 800-208. A SubjectPublicKeyInfo adds 20 bytes.
    for (target, params, scheme, options, key_len, signature_len) in [
        ("wolfboot", "HSS_SHA256_M32_H15_W4", Scheme::Hss, "digest", 60, 2672),
        ("caliptra", "LMS_SHA256_M24_H15_W4", Scheme::Lms, "--prehash sha384 a", 48, 1620),
        ("mbedtls", "LMS_SHA256_M32_H10_W8", Scheme::Lms, "a", 56, 1452),
        ("jdk", "HSS_SHA256_M32_H15_W4", Scheme::Hss, "a", 80, 2672),
        ("infineon", "LMS_SHA256_M32_H10_W4", Scheme::Lms, "--prehash sha256 a", 56, 2508),
    ] {
        let shell = Shell::new();
        shell.write("digest", Sha256::digest(shell.read("a")));
        let size = format!("signature: {signature_len} bytes");
        shell.says(&format!("keygen --for {target} key"), 0, &[params, &size, "winterleaf export"]);
        let info = shell.info();
        assert_eq!((&info["target"], &info["params"]), (&target.into(), &params.into()));
        assert_eq!(info["signature_bytes"], signature_len);
        assert_eq!(info["public_key_bytes"], shell.raw_key().len());

        shell.ok("export --public-key key --output public");
        assert_eq!(shell.read("public").len(), key_len);
        shell.ok(&format!("sign --key key --output sig {options}"));
        assert_eq!(shell.read("sig").len(), signature_len);
        let message = match target {
            "caliptra" => Sha384::digest(shell.read("a")).to_vec(),
            "wolfboot" | "infineon" => shell.read("digest"),
            _ => shell.read("a"),
        };
        assert_signs(&shell, scheme, &message, "sig");
        shell.ok(&format!("verify --public-key key --signature sig {options}"));
    }
}

#[test]
fn openssl_gets_a_framed_key_and_a_bare_signature() {
    let shell = with_key_for("OpenSSL");
    assert_eq!(shell.ok("export --public-key key").as_bytes(), shell.read("key/public.pem"));
    shell.ok("sign --key key a");
    assert_eq!(shell.read("a.sig").len(), BARE_LEN);
}

#[test]
fn the_commands_that_keygen_prints_work() {
    for target in ["wolfboot", "openssl", "jdk", "spsdk"] {
        let shell = Shell::new();
        shell.write("FILE", "firmware");
        shell.write("DIGEST", [7; 48]);
        let (_, printed) = shell.outcome(&format!("keygen --for {target} --params {SMALL} key"));
        let (_, next) = printed.split_once("Next:").unwrap();
        assert_eq!(next.lines().count(), 3);
        for line in next.lines() {
            shell.ok(line.trim().strip_prefix("winterleaf ").unwrap());
        }
    }
}

#[test]
fn wolfboot_is_told_its_settings() {
    // wolfBoot's docs/PQ.md gives the sizes of these two signatures.
    for (params, settings) in [
        (
            "HSS_SHA256_M32_H5_W8+H5_W8",
            "SIGN=LMS LMS_LEVELS=2 LMS_HEIGHT=5 LMS_WINTERNITZ=8 IMAGE_SIGNATURE_SIZE=2644",
        ),
        ("XMSS-SHA2_10_256", "SIGN=XMSS XMSS_PARAMS='XMSS-SHA2_10_256' IMAGE_SIGNATURE_SIZE=2500"),
    ] {
        let shell = Shell::new();
        shell.says(&format!("keygen --for wolfboot --params {params} key"), 0, &[settings]);
        shell.says("info key", 0, &[settings]);
    }
}

#[test]
fn another_set_is_refused_before_the_work() {
    let shell = Shell::new();
    for (target, params, offered) in [
        ("wolfboot", "HSS_SHA256_M32_H10_W4+H5_W4", "equal levels"),
        ("wolfboot", "HSS_SHA256_M32_H5_W1+H5_W1", "equal levels"),
        ("wolfboot", "LMS_SHA256_M24_H25_W8", "M32"),
        ("wolfboot", "XMSS-SHAKE256_20_256", "SHA2_*_256"),
        ("caliptra", "LMS_SHA256_M32_H15_W4", "LMS_SHA256_M24_H15_W4"),
        ("mbedtls", "LMS_SHA256_M32_H10_W4", "LMS_SHA256_M32_H10_W8"),
        ("openssl", "HSS_SHA256_M32_H5_W4+H5_W4", "LMS_SHAKE_M{24,32}"),
        ("jdk", "HSS_SHAKE_M32_H25_W8", "HSS_SHA256_M32_*"),
        ("spsdk", "XMSS-SHA2_20_256", "LMS_SHA256"),
        ("infineon", "XMSS-SHA2_16_256", "XMSS-SHA2_10_256"),
    ] {
        shell.fails(&format!("keygen --for {target} --params {params} key"), 2, offered);
        assert!(!shell.path("key").exists());
    }
    shell.fails("keygen --for mcuboot key", 2, "wolfboot, caliptra");
}

#[test]
fn what_the_target_cannot_take_spends_no_index() {
    let shell = with_key_for("spsdk");
    shell.write("hex", hex::encode(shell.read("digest")));
    shell.write("long", [0; 48]);
    shell.write("long-hex", hex::encode([0; 48]));
    for (options, cause) in [
        ("digest a", "give --prehash sha256"),
        ("b", "give --prehash sha256"),
        ("long", "32 bytes"),
        ("-", "32 bytes"),
        ("hex", "give --hex-digest"),
        ("--hex-digest long-hex", "32 bytes"),
        ("--hex-digest digest", "not one digest"),
        ("--prehash sha384 a", "give --prehash sha256"),
        ("--cms digest", "takes no CMS"),
        ("--for mbedtls a", "does not take"),
        ("--for wolfboot a", "--sha-only"),
        ("--for wolfboot --bare digest", "leave out --bare"),
        ("--for none --cms --prehash sha256 a", "its own digest"),
    ] {
        shell.fails(&format!("sign --key key {options}"), 2, cause);
    }
    assert_eq!(shell.info()["remaining"], 32);
    assert!(!shell.path("digest.sig").exists());

    shell.ok("sign --key key --for none a");
    assert_eq!(shell.index("a"), Some(0));
}

#[test]
fn verify_refuses_a_form_that_the_target_would() {
    let shell = with_key_for("openssl");
    shell.ok("sign --key key --for jdk a b");
    shell.fails("verify --public-key key a", 1, "drop its first 4 bytes");
    shell.says("verify --public-key key a b", 1, &["a: FAILED", "b: FAILED"]);
    shell.ok("verify --public-key key/public.pem a");

    shell.write("a.sig", &shell.read("a.sig")[4..]);
    shell.ok("verify --public-key key a");
    shell.fails("verify --public-key key/public.pem --for jdk a", 1, "put 4 zero bytes");

    shell.ok("sign --key key --for jdk --cms a");
    shell.fails("verify --public-key key --signature a.p7s a", 2, "takes no CMS");
    shell.ok("verify --public-key key --for jdk --signature a.p7s a");
}

#[test]
fn verify_holds_the_lower_levels_to_the_target() {
    let shell = Shell::with_key("HSS_SHA256_M32_H5_W4+H5_W2");
    shell.write("digest", [1; 32]);
    shell.ok("sign --key key digest");
    shell.fails("verify --public-key key/public.pem --for wolfboot digest", 1, "does not take");
}

#[test]
fn prehash_signs_the_digest_of_a_file() {
    let shell = Shell::with_key(SMALL);
    let content = shell.read("a");
    for (hash, digest) in [
        ("sha256", Sha256::digest(&content).to_vec()),
        ("sha384", Sha384::digest(&content).to_vec()),
        ("sha512", Sha512::digest(&content).to_vec()),
    ] {
        shell.ok(&format!("sign --key key --prehash {hash} a b"));
        assert_signs(&shell, Scheme::Hss, &digest, "a.sig");
        shell.ok(&format!("verify --public-key key --prehash {hash} a b"));
        shell.fails("verify --public-key key a", 1, &format!("give --prehash {hash}"));
        shell.fails(
            &format!("verify --public-key key --prehash {hash} --signature a.sig b"),
            1,
            "b: ",
        );

        let piped = shell.run(&format!("sign --key key --prehash {hash} -"), &content);
        shell.write("piped", piped.stdout);
        assert_signs(&shell, Scheme::Hss, &digest, "piped");
    }
}

#[test]
fn a_search_takes_the_digest_of_a_file_that_is_too_long_for_it() {
    let shell = Shell::with_key(SMALL);
    std::fs::File::create(shell.path("big")).unwrap().set_len((64 << 20) + 1).unwrap();
    shell.ok("sign --key key --search 4 --prehash sha256 big");
    shell.ok("verify --public-key key --prehash sha256 big");
}

#[cfg(feature = "sphincs")]
#[test]
fn a_stateless_key_signs_a_digest() {
    let shell = Shell::with_key("SLH-DSA-SHA2-128f");
    shell.write("digest", Sha512::digest(shell.read("a")));
    shell.ok("sign --key key --prehash sha512 a");
    shell.ok("verify --public-key key --signature a.sig digest");
}

#[test]
fn hex_goes_in_and_comes_out() {
    let shell = with_key_for("spsdk");
    let digest = shell.read("digest");
    let digits = hex::encode(&digest);
    for text in [
        format!("{digits}\n"),
        format!("\u{feff}{}\r\n", digits.to_uppercase()),
        format!("{digits}  firmware.bin\n"),
        format!("{digits}  {}\n", &digits[..32]),
        format!("{digits} *firmware.bin\n"),
    ] {
        let line = shell.run("sign --key key --hex-digest --hex -", text.as_bytes()).stdout;
        assert_eq!(line.len(), 2 * BARE_LEN + 1, "{text}");
        shell.write("sig", hex::decode(line.trim_ascii_end()).unwrap());
        assert_signs(&shell, Scheme::Lms, &digest, "sig");

        shell.write("text", &text);
        shell.write("text.sig", line);
        shell.ok("verify --public-key key --hex-digest text");
    }
    shell.write("two", format!("{digits}  a\n{digits}  b\n"));
    shell.fails("sign --key key --hex-digest two", 2, "not one digest");
}

#[test]
fn audit_finds_reuse_between_a_digest_and_a_file() {
    let shell = Shell::new();
    shell.ok(&format!("keygen --no-witness --params {SMALL} key"));
    shell.copy("key", "copy");
    shell.ok("activate copy");
    // The second is too long to be verified together with others.
    shell.write("big", vec![1; 2 << 20]);
    shell.ok("sign --key key --prehash sha384 a big");
    shell.says("audit --public-key key a big", 0, &["2 valid"]);
    shell.ok("sign --key copy b");
    shell.says("audit --public-key key a b big", 1, &["REUSED: leaf 0"]);
    shell.write("a", "altered");
    shell.says("audit --public-key key a", 1, &["1 invalid"]);
}

#[test]
fn the_target_goes_wherever_the_secret_does() {
    let shell = with_key_for("spsdk");
    shell.write("words", "correct horse");
    shell.ok("split --key key --count 4 spare");
    shell.ok("passphrase --new-passphrase-file words spare");
    shell.ok("split --key spare --count 2 third");
    shell.ok("sign --key third --passphrase-file words digest");
    assert_eq!(shell.read("digest.sig").len(), BARE_LEN);

    KeyDir::new(shell.path("key")).unwrap().create_replica(shell.path("replica")).unwrap();
    shell.copy("key", "backup");
    for dir in ["spare", "third", "replica", "backup"] {
        shell.says(&format!("info {dir}"), 0, &["target      spsdk"]);
    }
}

#[test]
fn public_pem_is_written_again_as_pem() {
    let shell = with_key_for("spsdk");
    let pem = shell.read("key/public.pem");
    std::fs::remove_file(shell.path("key/public.pem")).unwrap();
    shell.ok("export --public-key key --output key/public.pem");
    assert_eq!(shell.read("key/public.pem"), pem);
}

#[test]
fn a_damaged_or_missing_record_is_neither_guessed_nor_fatal() {
    let shell = with_key_for("spsdk");
    let whole = shell.read("key/secret");
    let start = whole.windows(8).position(|it| it == b"WLTARGET").unwrap();
    let dir = KeyDir::new(shell.path("key")).unwrap();
    let flipped = |at: usize| {
        let mut bytes = whole.clone();
        bytes[at] ^= 1;
        bytes
    };
    for at in start..whole.len() {
        for damaged in [flipped(at), whole[..at].to_vec()] {
            shell.write("key/secret", damaged);
            assert!(dir.target().is_err() && dir.info().is_ok(), "{at}");
        }
    }
    for damaged in [flipped(start + 17), whole[..start].to_vec()] {
        shell.write("key/secret", damaged);
        // Writing the secret again must not turn it into one without a target.
        dir.change_passphrase(None, None).unwrap();
        for line in
            ["sign --key key digest", "export --public-key key", "verify --public-key key a"]
        {
            shell.fails(line, 2, "name the target with --for");
        }
        assert_eq!(shell.info()["target"], "unknown");
        shell.says("info --check key", 2, &["target is damaged"]);
        shell.ok("sign --key key --for spsdk digest");
        assert_eq!(shell.read("digest.sig").len(), BARE_LEN);
    }
    shell.write("key/secret", whole);
    shell.says("verify --public-key key digest", 0, &["index 1"]);
}

#[test]
fn a_target_of_a_later_release_is_not_guessed() {
    let shell = Shell::new();
    let options = Options::new().target("newboot\x1b[2J");
    Signer::create_with(shell.path("key"), SMALL.parse().unwrap(), options).unwrap();
    shell.fails("sign --key key a", 2, r#""newboot\u{1b}[2J", which is no known target"#);
    shell.ok("sign --key key --for none a");
}

#[test]
fn the_library_refuses_a_target_that_it_would_not_store() {
    let shell = Shell::with_key(SMALL);
    let params = SMALL.parse().unwrap();
    let with = |name: &str| Options::new().target(name);
    for (result, rule) in [
        (Signer::ephemeral_with(params, with("jdk")), Rule::TargetOption),
        (Signer::open_with(shell.path("key"), with("jdk")), Rule::TargetOption),
        (Signer::create_with(shell.path("new"), params, with("")), Rule::TargetName),
        (Signer::create_with(shell.path("new"), params, with(&"x".repeat(65))), Rule::TargetName),
    ] {
        assert!(matches!(result, Err(Error::Params(ParamsError::Unsupported(it))) if it == rule));
    }
    assert!(!shell.path("new").exists());
}

/// The fixture pins this crate's own output.
#[test]
fn a_secret_of_version_2_opens_with_its_target() {
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/v2/with-target");
    let shell = Shell::new();
    shell.copy(fixture, "key");
    shell.ok("activate key");
    assert_eq!(shell.info()["target"], "openssl");
    shell.ok("sign --key key a");
    assert_signs(&shell, Scheme::Lms, &shell.read("a"), "a.sig");
}

#[test]
fn export_refuses_a_key_or_a_name_that_does_not_suit_the_target() {
    let shell = Shell::with_key("HSS_SHA256_M32_H5_W4+H5_W4");
    shell.fails("export --for mbedtls --public-key key/public.pem", 2, "H5_W4+?");
    shell.fails("export --for jdk --public-key key/public.pem --output k.pem", 2, "takes no PEM");
    shell.ok("export --for jdk --public-key key/public.pem --output k.der");
}
