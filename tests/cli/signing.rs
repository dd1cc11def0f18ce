//! `sign`.

use std::collections::HashSet;

use winterleaf::Signer;

use crate::shell::{SMALL, Shell};

#[test]
fn every_scheme_signs_files_that_verify() {
    for params in [
        "LMS_SHAKE_M24_H5_W8",
        "HSS_SHA256_M32_H5_W8+H5_W2",
        "XMSS-SHA2_10_192",
        "XMSSMT-SHAKE_20/4_256",
    ] {
        let shell = Shell::with_key(params);
        assert_eq!(shell.ok("sign --key key a b"), "wrote a.sig\nwrote b.sig\n");
        assert!(shell.ok("verify --public-key key/public.pem a").ends_with(", index 0)\n"));
        assert!(shell.ok("verify --public-key key/public.pem b").ends_with(", index 1)\n"));
        shell.fails("verify --public-key key/public.pem --signature a.sig b", 1, "does not match");
    }
}

#[test]
fn standard_input_is_signed_to_standard_output() {
    let shell = Shell::with_key(SMALL);
    shell.write("piped.sig", shell.run("sign --key key -", &shell.read("a")).stdout);
    shell.ok("verify --public-key key/public.pem --signature piped.sig a");
    let piped =
        shell.run("verify --public-key key/public.pem --signature piped.sig -", &shell.read("a"));
    assert!(piped.status.success());
}

#[test]
fn one_tree_signs_with_framing_or_without() {
    for params in [SMALL, "LMS_SHA256_M32_H5_W4"] {
        let shell = Shell::with_key(params);
        shell.ok("sign --key key a");
        shell.ok("sign --key key --bare b");
        assert_eq!((shell.read("a.sig").len(), shell.read("b.sig").len()), (2352, 2348));
        shell.write("raw", shell.raw_key());
        for key in ["key/public.pem", "raw", "raw --scheme lms", "key/public.pem --scheme hss"] {
            shell.ok(&format!("verify --public-key {key} a"));
            shell.ok(&format!("verify --public-key {key} b"));
        }
    }
}

#[test]
fn nothing_is_spent_on_a_command_that_cannot_succeed() {
    let shell = Shell::with_key("HSS_SHA256_M32_H5_W4+H5_W4");
    shell.ok("keygen --params LMS_SHA256_M32_H5_W4 other");
    shell.write("b.sig", "an older signature");
    let names = shell.path("other").read_dir().unwrap().map(|it| it.unwrap().file_name());
    let seal = names.map(|name| name.into_string().unwrap()).find(|it| it.starts_with("seal-"));
    let listing = || shell.path(".").read_dir().unwrap().count();
    let before = (listing(), shell.read("key/ledger"));
    for (arguments, cause) in [
        ("a missing", "missing: cannot open"),
        ("a key", "is a directory"),
        ("a ./a", "name each file once"),
        ("b b.sig", "would overwrite this input"),
        ("--output a a", "would overwrite this input"),
        ("--output no/such/dir a", "cannot write"),
        ("--output other a", "names a directory"),
        ("--output new/ a", "names a directory"),
        (&format!("--output {} a", "x".repeat(300)), "cannot write"),
        ("--output key/ledger a", "part of a key"),
        ("--output key/../key/public.pem a", "part of a key"),
        ("--output other/secret a", "part of a key"),
        ("--output other/public.pem a", "part of a key"),
        (&format!("--output other/{} a", seal.unwrap()), "part of a key"),
        ("--output both.sig a b", "one FILE only"),
        ("a -", "one FILE only"),
        ("--bare a", "needs one LMS tree"),
    ] {
        shell.fails(&format!("sign --key key {arguments}"), 2, cause);
        assert_eq!((listing(), shell.read("key/ledger")), before, "{arguments}");
    }
    assert_eq!(shell.read("b.sig"), b"an older signature");
}

#[test]
fn competing_processes_use_every_index_once_and_then_stop() {
    let shell = Shell::with_key(SMALL);
    let spawn = |i| {
        shell.command(&format!("sign --key key --wait 600 --output {i}.sig a")).spawn().unwrap()
    };
    for child in Vec::from_iter((0..31).map(spawn)) {
        assert!(child.wait_with_output().unwrap().status.success());
    }
    shell.fails("sign --key key a b", 2, "only 1 signatures left");
    shell.ok("sign --key key --output 31.sig a");
    shell.fails("sign --key key a", 2, "exhausted");

    let verify = |i| shell.ok(&format!("verify --public-key key/public.pem --signature {i}.sig a"));
    assert_eq!(HashSet::<String>::from_iter((0..32).map(verify)).len(), 32);
    assert_eq!(shell.info()["remaining"], 0);
}

#[test]
fn a_key_in_use_is_described_but_does_not_sign() {
    let shell = Shell::with_key(SMALL);
    let _service = Signer::open(shell.path("key")).unwrap();
    shell.fails("sign --key key --wait 0 a", 2, "another signer has the key open");
    assert_eq!(shell.info()["remaining"], 32);
}

#[cfg(target_os = "linux")]
#[test]
fn no_other_file_is_destroyed_through_a_link_or_a_redirection() {
    use std::fs::File;
    let shell = Shell::with_key(SMALL);
    let before = shell.read("a");
    let mut command = shell.command("sign --key key --output a -");
    let status = command.stdin(File::open(shell.path("a")).unwrap()).status().unwrap();
    assert_eq!(status.code(), Some(2));

    std::os::unix::fs::symlink("a", shell.path("b.sig")).unwrap();
    shell.ok("sign --key key b");
    shell.ok("verify --public-key key/public.pem b");
    assert_eq!(shell.read("a"), before);

    let log = File::options().append(true).open(shell.path("a")).unwrap();
    let status = shell.command("sign --key key --output /dev/stdout b").stdout(log).status();
    assert!(status.unwrap().success());
    assert_eq!(shell.read("a").strip_prefix(&before[..]).unwrap().len(), 2352);
}

#[cfg(target_os = "linux")]
#[test]
fn every_file_is_signed_even_if_that_cannot_be_reported() {
    let shell = Shell::with_key(SMALL);
    let full = std::fs::File::create("/dev/full").unwrap();
    let status = shell.command("sign --key key a b").stdout(full).status().unwrap();
    assert_eq!(status.code(), Some(2));
    shell.ok("verify --public-key key/public.pem b");
}

#[test]
fn refusals_of_content_and_of_standard_output_spend_nothing() {
    let shell = Shell::with_key(SMALL);
    shell.write("attributes", [0x31, 5, 0x30, 3, 6, 1, 1]);
    shell.fails(
        "sign --key key --cms --no-signed-attributes a attributes",
        2,
        "attributes: this content",
    );
    for file in ["a", "key/ledger"].into_iter().filter(|_| cfg!(unix)) {
        let before = shell.read(file);
        let end = std::fs::File::options().append(true).open(shell.path(file));
        let output =
            shell.command("sign --key key --output - a").stdout(end.unwrap()).output().unwrap();
        assert_eq!((output.status.code(), shell.read(file)), (Some(2), before));
    }
    assert_eq!(shell.info()["remaining"], 32);
}

#[test]
fn a_searched_signature_is_an_ordinary_one_and_a_long_file_costs_no_index() {
    let shell = Shell::with_key(SMALL);
    shell.write("long", vec![0; (16 << 10) + 1]);
    shell.fails("sign --key key --search 2^24 a long", 2, "sign a digest of it");
    let piped = shell.run("sign --key key --search 2^32 --output piped.sig -", &[0; 65]);
    assert_eq!(piped.status.code(), Some(2));
    for count in ["0", "2^33", "1.5", "many"] {
        shell.fails(&format!("sign --key key --search {count} a"), 2, "from 1 to 2^32");
    }
    assert_eq!(shell.info()["remaining"], 32);

    shell.ok("sign --key key --search 2^10 a long");
    shell.ok("verify --public-key key long");
    shell.ok("sign --key key --search 1k --bare b");
    shell.ok("verify --public-key key b");
    assert_eq!(shell.info()["remaining"], 29);
}
