//! `verify`.

use crate::shell::{SMALL, Shell};

#[test]
fn a_raw_key_needs_a_scheme_only_if_it_is_ambiguous() {
    let shell = Shell::with_key("XMSSMT-SHA2_20/4_256");
    shell.ok("sign --key key a");
    shell.write("raw", shell.raw_key());
    shell.fails("verify --public-key raw a", 2, "--scheme xmss or --scheme xmssmt");
    shell.fails(
        "verify --public-key raw --scheme xmss a",
        1,
        "a signature of XMSSMT-SHA2_20/4_256",
    );
    shell.ok("verify --public-key raw --scheme xmssmt a");
    shell.ok("verify --public-key raw --scheme xmssmt-sha2_20/4_256 a");

    let shell = Shell::with_key("XMSSMT-SHA2_20/4_192");
    shell.ok("sign --key key a");
    shell.write("raw", shell.raw_key());
    shell.ok("verify --public-key raw a");
}

#[test]
fn a_name_pins_every_level() {
    let shell = Shell::with_key("HSS_SHA256_M32_H5_W8+H5_W2");
    shell.ok("sign --key key a");
    let verify = |levels: &str| {
        format!("verify --public-key key/public.pem --scheme HSS_SHA256_M32_{levels} a")
    };
    shell.ok(&verify("H5_W8+H5_W2"));
    shell.fails(&verify("H5_W8+H5_W4"), 1, "the signature is of HSS_SHA256_M32_H5_W8+H5_W2");
    shell.fails(&verify("H5_W4+H5_W2"), 2, "not what --scheme names");
}

/// The exit status of `verify` on `files`, and the verdicts that it prints, without their details.
fn verdicts(shell: &Shell, files: &str) -> (i32, Vec<String>) {
    let output = shell.run(&format!("verify --public-key key/public.pem {files}"), b"");
    let printed = String::from_utf8(output.stdout).unwrap();
    let lines = printed.lines().map(|line| line.split(" (").next().unwrap().into());
    (output.status.code().unwrap(), lines.collect())
}

#[test]
fn each_of_many_files_gets_the_line_that_it_gets_alone() {
    // Only the short files with plain signatures wait in memory, in either framing.
    let shell = Shell::with_key(SMALL);
    shell.write("long", vec![7; (1 << 20) + 1]);
    shell.write("cms", "third");
    shell.write("bare", "fourth");
    shell.ok("sign --key key a b long");
    shell.ok("sign --key key --cms cms");
    shell.ok("sign --key key --bare bare");
    shell.write("bare-key", &shell.raw_key()[4..]);

    let files = ["b", "long", "a", "cms", "bare", "a"];
    for key in ["key", "bare-key --scheme lms"] {
        let verify = |files: &str| shell.ok(&format!("verify --public-key {key} {files}"));
        assert_eq!(verify(&files.join(" ")), files.map(verify).concat());
    }
}

#[test]
fn one_bad_file_among_many_sets_the_status_and_stops_nothing() {
    let shell = Shell::with_key("HSS_SHA256_M32_H5_W4+H5_W4");
    for name in ["changed", "cut", "unsigned"] {
        shell.write(name, name);
    }
    shell.ok("sign --key key a b changed cut");
    shell.write("changed", "something else");
    shell.write("cut.sig", &shell.read("cut.sig")[..100]);

    let (status, lines) = verdicts(&shell, "changed a cut b");
    assert_eq!(lines, ["changed: FAILED", "a: valid", "cut: FAILED", "b: valid"]);
    assert_eq!(status, 1);
    let (status, lines) = verdicts(&shell, "a unsigned changed missing");
    assert_eq!(
        lines,
        ["a: valid", "unsigned: NOT CHECKED", "changed: FAILED", "missing: NOT CHECKED"]
    );
    assert_eq!(status, 2);
    shell.says("verify --public-key key a unsigned", 2, &["unsigned.sig: cannot open"]);

    let other_set = "--scheme HSS_SHA256_M32_H5_W4+H5_W2 a b";
    assert_eq!(verdicts(&shell, other_set), (1, vec!["a: FAILED".into(), "b: FAILED".into()]));
}

#[test]
fn what_is_for_one_file_is_refused_with_many() {
    let shell = Shell::with_key(SMALL);
    shell.ok("sign --key key a b");
    for rest in ["--signature a.sig a b", "--attached --output out a b", "a -"] {
        shell.fails(&format!("verify --public-key key {rest}"), 2, "go with one FILE only");
    }
}
