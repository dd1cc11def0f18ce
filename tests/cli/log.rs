//! The signing log, and `winterleaf log`.

use der::{Decode, Encode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::shell::{SMALL, Shell};

const FIXTURE: &str = include_str!("../formats/v1/log");

/// What `log --json` prints with `arguments`.
#[track_caller]
pub fn records(shell: &Shell, arguments: &str) -> Vec<Value> {
    serde_json::from_str(&shell.ok(&format!("log --json {arguments}"))).unwrap()
}

/// One field of each of those records.
#[track_caller]
fn column(shell: &Shell, arguments: &str, field: &str) -> Value {
    records(shell, arguments).iter().map(|record| record[field].clone()).collect()
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn absolute(shell: &Shell, name: &str) -> String {
    shell.path("").canonicalize().unwrap().join(name).to_str().unwrap().into()
}

#[test]
fn each_form_of_signature_is_recorded_with_its_index_and_digest() {
    // FIPS 180-4's first example.
    const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    for params in [SMALL, "LMS_SHAKE_M24_H5_W4"] {
        let shell = Shell::with_key(params);
        shell.write("abc", "abc");
        shell.says("log key", 0, &["Nothing has been recorded"]);
        let forms = [
            ("", "plain", "abc.sig"),
            (" --bare", "plain", "abc.sig"),
            (" --search 10", "plain", "abc.sig"),
            (" --cms", "cms", "abc.p7s"),
            (" --cms --no-signed-attributes", "cms", "abc.p7s"),
            (" --cms --attached", "cms-attached", "abc.p7m"),
        ];
        for (index, (options, form, output)) in forms.into_iter().enumerate() {
            shell.ok(&format!("sign --key key{options} abc"));
            let verify = format!("verify --public-key key --signature {output} abc");
            shell.says(&verify, 0, &[&format!("index {index})")]);
            let mut record = records(&shell, "key").remove(index);
            record.as_object_mut().unwrap().remove("time").unwrap();
            let expected = json!({
                "event": "sign",
                "index": index,
                "file": absolute(&shell, "abc"),
                "sha256": ABC,
                "form": form,
                "output": absolute(&shell, output),
            });
            assert_eq!(record, expected);
        }
        assert!(shell.run("sign --key key -", b"abc").status.success());
        shell.says("log --index 6 key", 0, &[&format!("index 6      {ABC}  -\n")]);
    }
}

#[test]
fn a_signature_of_a_digest_is_recorded_with_that_and_with_its_file() {
    let shell = Shell::with_key(SMALL);
    let content = shell.read("a");
    let sha384 = hex::encode(sha2::Sha384::digest(&content));
    shell.write("a.sha384", format!("{sha384}  a\n"));
    shell.ok("sign --key key --prehash sha384 --hex a");
    shell.ok("sign --key key --hex-digest --bare a.sha384");
    let filter = format!("--sha256 {sha384} key");
    assert_eq!(column(&shell, &filter, "index"), json!([0, 1]));
    assert_eq!(column(&shell, &filter, "digest"), json!([sha384, sha384]));
    let files = json!([sha256(&content), sha256(&shell.read("a.sha384"))]);
    assert_eq!(column(&shell, &filter, "sha256"), files);
    shell.says("log --index 0 key", 0, &["sign digest", &format!("signed {sha384}")]);
    shell.says("verify --json --public-key key --prehash sha384 a", 0, &[r#""valid":true"#]);
}

#[test]
fn a_record_has_the_time_of_signing() {
    let now = || der::DateTime::from_system_time(std::time::SystemTime::now()).unwrap();
    let shell = Shell::with_key("XMSSMT-SHA2_20/4_256");
    let before = now();
    shell.ok("sign --key key a b");
    let range = format!("--since {before} --until {} key", now());
    assert_eq!(column(&shell, &range, "index"), json!([0, 1]));
}

#[cfg(feature = "sphincs")]
#[test]
fn a_stateless_signature_is_recorded_without_an_index() {
    let shell = Shell::with_key("SLH-DSA-SHA2-128f");
    shell.ok("sign --key key a");
    assert!(shell.run("sign --key key -", b"piped").status.success());
    assert_eq!(column(&shell, "key", "index"), json!([null, null]));
    let digests = json!([sha256(&shell.read("a")), sha256(b"piped")]);
    assert_eq!(column(&shell, "key", "sha256"), digests);
}

#[test]
fn a_certificate_is_recorded_with_the_digest_of_its_signed_part() {
    let shell = Shell::with_key(SMALL);
    shell.ok("sign --key key a");
    shell.ok("certificate new --key key --subject CN=Root --der --output crt");
    let der = shell.read("crt");
    let certificate = x509_cert::Certificate::from_der(&der).unwrap();
    let record = records(&shell, &format!("--sha256 {} key", sha256(&der))).remove(0);
    assert_eq!(record["index"], 1);
    assert_eq!(record["subject"], "CN=Root");
    assert_eq!(record["sha256"], sha256(&certificate.tbs_certificate().to_der().unwrap()));
}

#[test]
fn splits_activations_and_recoveries_are_recorded() {
    let shell = Shell::with_key(SMALL);
    for _ in 0..2 {
        shell.ok("split --key key --count 8 new");
    }
    assert_eq!(column(&shell, "key", "indices"), json!([[[24, 32]]]));
    assert_eq!(column(&shell, "key", "to"), json!([absolute(&shell, "new")]));
    assert_eq!(column(&shell, "new", "from"), json!([absolute(&shell, "key")]));

    // A split that was stopped before its records gets them when it is run again.
    for log in ["key/log", "new/log"] {
        std::fs::remove_file(shell.path(log)).unwrap();
    }
    shell.ok("split --key key --count 8 new");
    assert_eq!(column(&shell, "--index 24 key", "event"), json!(["split"]));

    shell.copy("new", "carried");
    shell.ok("activate carried");
    assert_eq!(column(&shell, "carried", "unused"), json!([[[24, 32]]]));

    shell.copy("key", "backup");
    shell.ok("sign --key key a b");
    shell.ok("recover backup");
    std::fs::remove_dir_all(shell.path("state")).unwrap();
    shell.ok("recover --assume-unused 10..20 backup");
    assert_eq!(column(&shell, "backup", "given_up"), json!([[[0, 2]], [[2, 10], [20, 24]]]));
    assert_eq!(column(&shell, "backup", "assumed"), json!([false, true]));
}

#[test]
fn version_1_reads_as_it_is_stored() {
    let shell = Shell::new();
    shell.write("old", FIXTURE);
    let without_frame = |line: &str| {
        let mut record: Value = serde_json::from_str(line).unwrap();
        record.as_object_mut().unwrap().retain(|name, _| name != "version" && name != "crc32");
        record
    };
    let stored = Vec::from_iter(FIXTURE.lines().map(without_frame));
    assert_eq!(records(&shell, "old"), stored);

    shell.write("edited", format!("\u{feff}{}", FIXTURE.replace('\n', "\r\n\r\n")));
    assert_eq!(shell.outcome("log edited"), shell.outcome("log old"));
    // This pins our own output.
    expect_test::expect_file!["snapshots/log.txt"].assert_eq(&shell.ok("log old"));
}

#[test]
fn filters_pick_their_records() {
    let shell = Shell::new();
    shell.write("old", FIXTURE);
    let all = records(&shell, "old");
    let upper_case = format!("--sha256 {}", sha256(b"two").to_uppercase());
    let prefix = format!("--sha256 {}", &sha256(b"one")[..8]);
    for (filter, lines) in [
        ("--index 31", &[0][..]),
        ("--index 32", &[1]),
        ("--index 33..35", &[2, 4]),
        ("--index 39", &[8]),
        ("--index 60", &[9, 11]),
        ("--index 899", &[]),
        ("--index 900", &[5]),
        ("--index 18446744073709551615", &[]),
        ("--file firmware.bin", &[1]),
        ("--file 1.0/firmware.bin.sig", &[1]),
        ("--file ware.bin", &[]),
        ("--file release.crt", &[4]),
        (&upper_case, &[2]),
        (&prefix, &[1]),
        ("--until 2030-01-02", &[0, 1]),
        ("--until 2030-01-02T11:59:59Z", &[0]),
        ("--since 2030-01-11T12:00:00Z", &[10, 11, 12]),
        ("--since 2030-01-03 --index 0..34", &[2]),
    ] {
        let expected = Vec::from_iter(lines.iter().map(|&line| all[line].clone()));
        assert_eq!(records(&shell, &format!("{filter} old")), expected, "{filter}");
    }
    shell.says("log --index 899 old", 0, &["No record matches"]);
    shell.fails("log --index 5..5 old", 2, "two rising ones");
    shell.fails("log --sha256 xyz old", 2, "hex digits");
    shell.fails("log --since 01/02/2030 old", 2, "2030-01-31");
    shell.fails("log --since 2030-02-30 old", 2, "2030-01-31");
    shell.fails("log --since 2030-01-02 --until 2030-01-01 old", 2, "swap them");
    shell.fails("log --json a", 2, "no record of a log");
    shell.fails("log --json .", 2, "key");
}

#[test]
fn no_flipped_bit_and_no_cut_gives_a_wrong_record() {
    let shell = Shell::new();
    let line = FIXTURE.lines().nth(1).unwrap().as_bytes();
    let mut log = Vec::new();
    for at in 0..line.len() {
        for bit in 0..8 {
            let mut damaged = line.to_vec();
            damaged[at] ^= 1 << bit;
            log.extend([&damaged[..], b"\n"].concat());
        }
        log.extend([&line[..at], b"\n"].concat());
    }
    log.extend(line);
    shell.write("damaged", log);
    assert_eq!(column(&shell, "damaged", "index"), json!([32]));
    shell.says("log damaged", 0, &["lines 1, 2, 3,", "more are left out as damaged"]);
}

#[test]
fn a_line_of_a_newer_release_is_not_called_damaged() {
    let shell = Shell::new();
    let fields = r#"{"version":2,"time":null,"event":"activate","unused":[]"#;
    let checksum = crc32fast::hash(fields.as_bytes());
    shell.write("new", format!("{fields},\"crc32\":\"{checksum:08x}\"}}\n"));
    shell.says("log new", 0, &["line 1 is left out as written by a newer", "No record"]);
}

#[test]
fn whatever_the_log_holds_signing_goes_on_with_the_next_index() {
    let shell = Shell::with_key(SMALL);
    shell.ok("sign --key key a");
    let first = shell.read("key/log");
    let contents = [&first[..first.len() / 2], b"\xff\0\0", b"", &vec![b'x'; 3 << 20]];
    for (index, content) in (1..).zip(contents) {
        shell.write("key/log", content);
        assert_eq!(shell.outcome("sign --key key a"), (0, "wrote a.sig\n".into()));
        assert_eq!(shell.index("a"), Some(index));
        assert!(shell.read("key/log").starts_with(content));
        assert_eq!(column(&shell, "key", "index"), json!([index]));
    }
    // A log that has later indices, or earlier ones, moves the key neither way.
    for (index, content) in (5..).zip([FIXTURE.as_bytes(), &first]) {
        shell.write("key/log", content);
        shell.ok("sign --key key a");
        assert_eq!(shell.index("a"), Some(index));
    }
}

#[test]
fn no_result_is_written_over_a_log() {
    let shell = Shell::with_key(SMALL);
    shell.fails("sign --key key --output key/log a", 2, "part of a key");
    shell.ok("sign --key key a");
    shell.fails("export --public-key key --output key/log", 2, "part of a key");
    shell.ok("sign --key key --output log a");
}

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::MetadataExt;

    use super::*;

    const BINARY: &str = env!("CARGO_BIN_EXE_winterleaf");

    #[test]
    fn a_log_that_cannot_be_written_sends_its_records_to_standard_error() {
        let shell = Shell::with_key(SMALL);
        let secret = shell.read("key/secret");
        let obstacles =
            ["mkdir key/log", "mkfifo key/log", "ln -s secret key/log", "ln key/secret key/log"];
        for (index, obstacle) in (0..).step_by(2).zip(obstacles) {
            shell.script(&format!("rm -rf key/log && {obstacle}"));
            let output = shell.run("sign --json --key key a b", b"");
            assert!(output.status.success());
            assert_eq!(shell.index("b"), Some(index + 1));
            let receipts: Value = serde_json::from_slice(&output.stdout).unwrap();
            assert_eq!(receipts[0]["logged"], false);

            let errors = String::from_utf8(output.stderr).unwrap();
            assert_eq!(errors.matches("warning: key/log: cannot write it").count(), 1, "{errors}");
            shell.write("kept", errors);
            assert_eq!(column(&shell, "kept", "index"), json!([index, index + 1]));
        }
        assert_eq!(shell.read("key/secret"), secret);
        shell.script("rm key/log && mkfifo key/log");
        shell.fails("log key", 2, "not a regular file");
    }

    #[test]
    fn a_huge_log_is_not_read_and_may_be_over_the_limit_on_files() {
        let shell = Shell::with_key(SMALL);
        let huge = 1 << 40;
        std::fs::File::create(shell.path("key/log")).unwrap().set_len(huge).unwrap();
        shell.ok("sign --key key a");
        assert!(shell.path("key/log").metadata().unwrap().len() > huge);

        let printed = shell.script(&format!("ulimit -f 2048; '{BINARY}' sign --key key a 2>&1"));
        assert!(printed.contains("File too large"), "{printed}");
        assert_eq!(shell.index("a"), Some(1));
    }

    #[test]
    fn any_name_stays_text_and_can_be_found() {
        let shell = Shell::with_key(SMALL);
        let names: [(&[u8], &str); 4] = [
            (b"two\nlines \"quoted\"", "two\nlines \"quoted\""),
            ("\x1b[2J\u{9b}\u{202e}".as_bytes(), "\x1b[2J\u{9b}\u{202e}"),
            (b"caf\xe9", r"caf\xe9"),
            (b"caf\xe8", r"caf\xe8"),
        ];
        for (index, (name, text)) in names.into_iter().enumerate() {
            let name = OsStr::from_bytes(name);
            std::fs::write(shell.path("").join(name), "x").unwrap();
            assert!(shell.command("sign --key key").arg(name).output().unwrap().status.success());
            let found = shell.command("log --json key --file").arg(name).output().unwrap();
            let found: Vec<Value> = serde_json::from_slice(&found.stdout).unwrap();
            assert_eq!(found.len(), 1);
            assert_eq!(found[0]["index"], index);
            assert_eq!(found[0]["file"], absolute(&shell, text));
        }
        for text in [shell.ok("log key"), String::from_utf8(shell.read("key/log")).unwrap()] {
            assert_eq!(text.lines().count(), names.len());
            assert!(text.is_ascii() && !text.contains('\x1b'), "{text}");
        }
    }

    #[test]
    fn a_new_log_is_as_private_as_the_ledger() {
        let shell = Shell::with_key(SMALL);
        for mode in [0o600, 0o660] {
            shell.script(&format!("rm -f key/log && chmod {mode:o} key/ledger"));
            shell.ok("sign --key key a");
            assert_eq!(shell.path("key/log").metadata().unwrap().mode() & 0o777, mode);
        }
    }

    #[test]
    #[ignore = "needs strace"]
    fn the_record_is_durable_before_the_signature_is_released() {
        let shell = Shell::with_key(SMALL);
        let strace = format!("strace -y -o trace -e trace=write,fdatasync,linkat '{BINARY}'");
        for (command, release) in [
            ("sign --key key a", "/a.sig\""),
            ("sign --key key --output - a", "write(1<"),
            ("certificate new --key key --subject CN=A --output crt", "/crt\""),
        ] {
            shell.script(&format!("{strace} {command} >out"));
            let trace = String::from_utf8(shell.read("trace")).unwrap();
            let first = |parts: &[&str]| {
                let has_all = |line: &str| parts.iter().all(|part| line.contains(part));
                trace.lines().position(has_all).expect(&trace)
            };
            let written = first(&["write(", "/log>"]);
            let synced = first(&["fdatasync(", "/log>"]);
            assert!(written < synced && synced < first(&[release]), "{trace}");
        }
    }
}
