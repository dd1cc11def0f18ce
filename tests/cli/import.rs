//! `winterleaf import`. The library's tests cover the layouts and the choice of indices.

#[path = "../support/foreign_files.rs"]
pub mod files;

use std::path::PathBuf;

use base64ct::{Base64, Encoding};
use serde_json::json;
use winterleaf::{Options, Params, hazmat};

use self::files::H5_W4;
use crate::shell::{SMALL, Shell};

const TWO_LEVELS: &str = "HSS_SHA256_M32_H5_W4+H5_W4";

/// `SEED || I`, or the three seeds of XMSS. Each secret byte is 0x5e.
fn seed(name: &str) -> Vec<u8> {
    let (secret, public) = if name.starts_with("XMSS") { (64, 32) } else { (32, 16) };
    [vec![0x5e; secret], vec![1; public]].concat()
}

/// A shell with the files `public`, `old` and `old.sig`, which has `index`.
fn with_old_key(name: &str, index: u64) -> Shell {
    let params: Params = name.parse().unwrap();
    let mut signer = hazmat::signer_from_seed(params, &seed(name), index, Options::new()).unwrap();
    let shell = Shell::new();
    shell.write("public", signer.verifying_key().to_bytes());
    shell.write("old", "old");
    shell.write("old.sig", signer.sign(b"old").unwrap());
    shell
}

/// One tree, whose file has the next index 4 and whose last signature has the index 3.
fn with_small_key() -> Shell {
    let shell = with_old_key(SMALL, 3);
    shell.write("private", files::hash_sigs(4, &[H5_W4], &seed(SMALL)));
    shell
}

fn import(from: &str, rest: &str) -> String {
    format!("import --from {from} --public-key public {rest}")
}

#[test]
fn an_import_says_what_it_gave_up_and_signs_under_the_old_public_key() {
    let shell = with_old_key(TWO_LEVELS, 36);
    let private = files::pyhsslms_hss(&seed(TWO_LEVELS), 2, 5);
    shell.write("private", &private);
    let (status, printed) =
        shell.outcome(&import("pyhsslms", "--last-signature old.sig private key"));
    assert_eq!(status, 0, "{printed}");
    for phrase in ["960 signatures", "64..1024", "gave up 27", "must not sign again", "witness: "] {
        assert!(printed.contains(phrase), "{printed}");
    }
    assert!(!printed.contains("warning") && !printed.contains("5e5e"), "{printed}");
    assert_eq!(shell.read("private"), private);

    shell.ok("sign --key key a");
    assert_eq!(shell.index("a"), Some(64));
    shell.says("audit --public-key public old a", 0, &["2 valid"]);
    shell.ok("info --check key");
}

#[test]
fn one_of_the_signature_and_the_index_is_required() {
    let shell = with_small_key();
    shell.fails(&import("hash-sigs", "private key"), 2, "--next-index");
    let both = "--next-index 4 --last-signature old.sig private key";
    shell.fails(&import("hash-sigs", both), 2, "cannot be used with");
}

#[test]
fn a_file_and_a_user_who_disagree_get_the_higher_index_and_a_warning() {
    for (claimed, start, warning) in [(9, 9, "winterleaf audit"), (2, 4, "already 4")] {
        let shell = with_small_key();
        shell.says(
            &import("hash-sigs", &format!("--next-index {claimed} private key")),
            0,
            &[warning],
        );
        assert_eq!(shell.info()["unused"], json!([[start, 32]]));
    }
}

#[test]
fn a_second_import_is_refused_until_its_record_is_deleted() {
    let shell = with_small_key();
    shell.ok(&import("hash-sigs", "--next-index 4 private key"));
    for options in ["", "--no-witness ", "--witness elsewhere ", "--params LMS_SHA256_M32_H5_W4 "] {
        let again = import("hash-sigs", &format!("{options}--next-index 9 private second"));
        shell.fails(&again, 2, "imported before");
        assert!(!shell.path("second").exists());
    }
    shell.fails(&import("hash-sigs", "--next-index 4 private key"), 2, "never overwritten");

    std::fs::remove_dir_all(shell.path("key")).unwrap();
    let record = format!("state/winterleaf/import-{}-4", "01".repeat(16));
    shell.fails(&import("hash-sigs", "--next-index 4 private key"), 2, &record[17..]);
    std::fs::remove_file(shell.path(&record)).unwrap();
    shell.ok(&import("hash-sigs", "--next-index 4 private key"));
}

#[test]
fn a_second_import_is_refused_wherever_the_first_put_its_witness() {
    for options in ["--no-witness", "--witness elsewhere", "--witness state/../state/winterleaf"] {
        let shell = with_small_key();
        std::fs::create_dir_all(shell.path("state/winterleaf")).unwrap();
        shell.ok(&import("hash-sigs", &format!("{options} --next-index 4 private key")));
        shell.fails(&import("hash-sigs", "--next-index 4 private second"), 2, "imported before");
    }
}

#[test]
fn the_passphrase_and_the_witness_are_as_for_keygen() {
    let shell = with_small_key();
    shell.fails(
        &import("hash-sigs", "--encrypt --next-index 4 private key"),
        2,
        "passphrase is needed",
    );
    shell.write("phrase", "correct horse\n");
    let line = import("hash-sigs", "--passphrase-file phrase --no-witness --next-index 4 - key");
    assert!(shell.run(&line, &shell.read("private")).status.success());
    assert_eq!(
        (&shell.info()["encrypted"], &shell.info()["witness"]),
        (&json!(true), &json!(null))
    );
    assert!(!shell.read("key/secret").windows(8).any(|it| it == [0x5e; 8]));
    shell.ok("sign --passphrase-file phrase --key key a");
    assert_eq!(shell.index("a"), Some(4));
}

#[test]
fn the_key_remembers_its_target_and_its_log_starts_with_the_import() {
    let shell = with_small_key();
    shell.fails(
        &import("hash-sigs", "--for caliptra --next-index 4 private key"),
        2,
        "does not take",
    );
    assert!(!shell.path("key").exists());
    shell.says(
        &import("hash-sigs", "--for openssl --next-index 4 private key"),
        0,
        &["target: openssl"],
    );
    shell.ok("sign --key key a");
    // OpenSSL takes a bare signature, which starts with its index.
    assert_eq!(shell.read("a.sig")[..4], [0, 0, 0, 4]);

    let log = shell.ok("log key");
    let first = log.lines().find(|line| line.contains("hash-sigs")).expect(&log);
    assert!(first.contains("4..32") && first.contains("private"), "{log}");
}

#[test]
fn each_mistake_is_named_and_leaves_no_directory_and_shows_no_seed() {
    let shell = with_small_key();
    shell.ok(&format!("keygen --params {SMALL} other"));
    shell.ok("sign --key other a");
    shell.ok("sign --key other --cms b");
    shell.write("spent", files::hash_sigs(u64::MAX, &[H5_W4], &seed(SMALL)));
    shell.write("short", files::hash_sigs(4, &[H5_W4], &[0x5e; 32]));
    shell.write("hex", hex::encode(shell.read("private")));
    shell.write("seed", [0x5e, 0x5e, 0x5e, 0x80].repeat(16));
    shell.write("huge", vec![0; (1 << 20) + 1]);
    for (arguments, status, cause) in [
        ("pyhsslms --public-key public --next-index 4 private", 2, "give --from hash-sigs"),
        ("hash-sigs --public-key private --next-index 4 public", 2, "keep it private"),
        ("hash-sigs --public-key public --next-index 4 public", 2, "this is the public key"),
        ("hash-sigs --public-key other/public.pem --next-index 4 private", 2, "does not belong"),
        ("hash-sigs --public-key public --next-index 4 other/secret", 2, "winterleaf split"),
        ("hash-sigs --public-key public --last-signature a.sig private", 1, "did not make"),
        ("hash-sigs --public-key public --last-signature b.p7s private", 2, "--next-index"),
        ("hash-sigs --public-key public --last-signature private private", 2, "keep it private"),
        ("hash-sigs --public-key public --next-index 32 private", 2, "exhausted"),
        ("hash-sigs --public-key public --next-index 4 spent", 2, "exhausted"),
        ("hash-sigs --public-key public --next-index 4 short", 2, "48-byte"),
        ("hash-sigs --public-key public --next-index 4 hex", 2, "this is text"),
        ("hash-sigs --public-key public --next-index 4 seed", 2, "not how that signer saves"),
        ("hash-sigs --public-key public --next-index 4 huge", 2, "1 MiB"),
        ("hash-sigs --public-key - --next-index 4 -", 2, "only one argument"),
        (
            "hash-sigs --public-key public --params LMS256H10W4 --next-index 4 private",
            2,
            "--params",
        ),
    ] {
        let line = format!("import --from {arguments} key");
        shell.fails(&line, status, cause);
        let (_, printed) = shell.outcome(&line);
        assert!(!printed.contains("5e5e") && !printed.contains("^^"), "{printed}");
        assert!(!shell.path("key").exists(), "{line}");
    }
    // None of them has left a record that would refuse the right command.
    shell.ok(&import("hash-sigs", "--last-signature old.sig private key"));
}

#[test]
fn the_private_key_tells_xmss_from_xmss_mt_and_the_message_may_follow_the_signature() {
    // The first has the OID of XMSSMT-SHA2_20/2_256 too, and the second that of XMSS-SHA2_16_256.
    for (name, index, start) in
        [("XMSS-SHA2_10_256", &[0; 4][..], 8), ("XMSSMT-SHA2_20/4_256", &[0; 3], 1 << 15)]
    {
        let shell = with_old_key(name, 7);
        shell.write("private", files::xmss_reference(index, &seed(name), &shell.read("public")));
        shell.write("signed", [shell.read("old.sig"), shell.read("old")].concat());
        shell.ok(&import("xmss-reference", "--last-signature signed private key"));
        assert_eq!(
            (&shell.info()["params"], &shell.info()["next_index"]),
            (&json!(name), &json!(start))
        );
    }
}

#[test]
fn a_pem_block_is_read_however_it_was_saved() {
    let der = files::pkcs8(2, &files::bouncy_castle_hss(1, &seed(TWO_LEVELS), 40, 128));
    let base64 = Base64::encode_string(&der);
    let lines =
        Vec::from_iter(base64.as_bytes().chunks(64).map(String::from_utf8_lossy)).join("\n");
    let pem = format!("-----BEGIN PRIVATE KEY-----\n{lines}\n-----END PRIVATE KEY-----\n");
    let utf16 = format!("\u{feff}{pem}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}Bag Attributes\n{pem}").replace('\n', "\r\n");
    let shell = with_old_key(TWO_LEVELS, 39);
    let line = import("bouncy-castle", "--no-witness --last-signature old.sig private key");
    for saved in [der, utf16, windows.into(), pem.replace('\n', "\\n").into(), pem.clone().into()] {
        shell.write("private", saved);
        shell.says(&line, 0, &["64..128"]);
        std::fs::remove_dir_all(shell.path("key")).unwrap();
        std::fs::remove_dir_all(shell.path("state")).unwrap();
    }
    for (saved, cause) in [
        (pem.repeat(2), "several"),
        (pem[..200].into(), "damaged"),
        (pem.replace("PRIVATE", "ENCRYPTED PRIVATE"), "encrypted"),
    ] {
        shell.write("private", saved);
        shell.fails(&line, 2, cause);
    }
}

#[test]
#[ignore = "needs the third-party vectors, in the folder that WINTERLEAF_VECTORS names"]
fn third_party_private_keys_are_imported_above_their_last_signatures() {
    let vectors = PathBuf::from(std::env::var_os("WINTERLEAF_VECTORS").unwrap());
    for (folder, from, start) in [
        ("bouncy-castle-two-levels", "bouncy-castle", 32),
        ("hash-sigs-one-level", "hash-sigs", 7),
        ("hash-sigs-two-levels", "hash-sigs", 64),
        ("liboqs-xmss", "xmss-reference", 1),
        ("pyhsslms-stale-index", "pyhsslms", 4),
        ("pyhsslms-two-levels", "pyhsslms", 64),
        ("wolfboot-one-level", "wolfssl", 1),
        ("wolfboot-two-levels", "wolfssl", 32),
        ("wolfboot-xmss", "wolfssl", 0),
    ] {
        let shell = Shell::new();
        for entry in vectors.join("../samples/private-keys").join(folder).read_dir().unwrap() {
            let entry = entry.unwrap();
            let name = entry.file_name().into_string().unwrap().replace("last", "message");
            shell.write(&name, std::fs::read(entry.path()).unwrap());
        }
        let (used, old) = match shell.path("message.sig").exists() {
            true => ("--last-signature message.sig", " message"),
            false => ("--next-index 0", ""),
        };
        shell.ok(&import(from, &format!("{used} private key")));
        shell.ok("sign --key key a");
        assert_eq!(shell.index("a"), Some(start), "{folder}");
        let scheme = if folder.ends_with("xmss") { " --scheme xmss" } else { "" };
        shell.ok(&format!("audit --public-key public{scheme} a{old}"));
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs root"]
fn owners_do_not_import_into_their_own_directories_under_sudo() {
    let shell = with_small_key();
    shell.script("mkdir home && chown 4711 home");
    let mut command = shell.command(&import("hash-sigs", "--next-index 4 private home/key"));
    let output = command.env("SUDO_UID", "4711").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("without sudo"));
    assert!(!shell.path("home/key").exists());
}
