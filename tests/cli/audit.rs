//! `audit`, over directories and lists, and inside CMS and certificates.

use winterleaf::pkix::{self, SelfSigned, cms::Builder};
use winterleaf::{Options, Signer, hazmat};

use crate::shell::{SMALL, Shell};

/// The same key each time, as after a restore.
fn signer_at(index: u64) -> Signer {
    hazmat::signer_from_seed(SMALL.parse().unwrap(), &[1; 48], index, Options::new()).unwrap()
}

/// Makes a directory that holds `releases/old/a`, signed at index 0, and the public key in `pem`.
fn releases() -> Shell {
    let shell = Shell::new();
    std::fs::create_dir_all(shell.path("releases/old")).unwrap();
    shell.write("pem", pkix::public_key_to_pem(&signer_at(0).verifying_key()).unwrap());
    shell.write("releases/old/a", "first");
    shell.write("releases/old/a.sig", signer_at(0).sign(b"first").unwrap());
    shell
}

fn detached(builder: &Builder, index: u64) -> Vec<u8> {
    let mut signer = signer_at(index);
    let mut signing = builder.start_detached(&mut signer).unwrap();
    signing.update(b"second");
    signing.finish().unwrap()
}

fn attached(index: u64, content: &[u8]) -> Vec<u8> {
    Builder::new().sign_attached(&mut signer_at(index), content).unwrap()
}

fn certificate(signer: &mut Signer) -> Vec<u8> {
    SelfSigned::new("CN=A").unwrap().sign(signer).unwrap()
}

fn pem(der: &[u8]) -> String {
    der::pem::encode_string("CERTIFICATE", der::pem::LineEnding::LF, der).unwrap()
}

#[test]
fn reuse_is_found_wherever_the_signature_is() {
    let direct = Builder::new().signed_attributes(false);
    let stranger = certificate(&mut Signer::ephemeral(SMALL.parse().unwrap()).unwrap());
    for (index, status, phrase) in
        [(0, 1, "REUSED: leaf 0 at level 0"), (1, 0, "2 valid, 0 invalid")]
    {
        let own = certificate(&mut signer_at(index));
        let with_own = Builder::new().certificate(&own).unwrap();
        for (name, bytes) in [
            ("b.p7s", detached(&Builder::new(), index)),
            ("b.p7s", detached(&direct, index)),
            ("b.sig", detached(&direct, index)),
            ("c.p7m", Builder::new().sign_attached(&mut signer_at(index), b"second").unwrap()),
            ("any-name", direct.sign_attached(&mut signer_at(index), b"second").unwrap()),
            ("c.crt", own.clone()),
            ("bundle.pem", (pem(&stranger) + &pem(&own)).into()),
            ("b.p7s", detached(&with_own, 9)),
            ("padded", [&own[..], b"\n"].concat()),
            ("joined", [&stranger[..], &own].concat()),
            ("mixed.pem", (pem(&stranger) + &pem(&attached(index, b"second"))).into()),
            ("nested", attached(9, &attached(index, b"second"))),
        ] {
            let shell = releases();
            shell.write("releases/b", "second");
            shell.write(&format!("releases/{name}"), bytes);
            shell.says("audit --public-key pem releases", status, &[phrase]);
            shell.says(
                &format!("audit --public-key pem releases/old/a releases/{name}"),
                status,
                &[phrase],
            );
        }
    }
}

#[test]
fn signed_attributes_show_reuse_even_without_their_file() {
    let shell = releases();
    shell.write("releases/b.p7s", detached(&Builder::new(), 0));
    shell.says("audit --public-key pem releases", 1, &["REUSED", "1 not read", "not beside it"]);
    shell.write("releases/b", "altered");
    shell.says("audit --public-key pem releases", 1, &["REUSED", "1 invalid"]);
}

#[test]
fn what_could_not_be_audited_is_never_a_success() {
    for (name, bytes, status, phrase) in [
        ("notes", &b"no signature"[..], 0, "have no signature: 1"),
        ("lost.sig", &signer_at(1).sign(b"lost").unwrap(), 2, "beside the file"),
        ("cut.crt", &certificate(&mut signer_at(1))[..500], 2, "no whole certificate"),
        ("cut", &detached(&Builder::new(), 1)[..500], 2, "not one whole CMS"),
        ("cut.pem", &pem(&certificate(&mut signer_at(1))).as_bytes()[..500], 2, "has no end"),
        ("b.signature", &signer_at(1).sign(b"lost").unwrap(), 2, "name it FILE.sig"),
        ("old/a.p7s", &attached(1, b"not the file"), 1, "does not match"),
    ] {
        let shell = releases();
        shell.write(&format!("releases/{name}"), bytes);
        shell.says("audit --public-key pem releases", status, &["1 valid", phrase]);
    }
    let shell = releases();
    std::fs::create_dir(shell.path("empty")).unwrap();
    shell.says("audit --public-key pem empty", 2, &["nothing was audited"]);
    shell.says("audit --public-key pem releases a missing", 2, &["2 not read"]);
}

#[test]
fn a_signed_file_may_be_another_issuer_s_certificate() {
    let shell = releases();
    let stranger = certificate(&mut Signer::ephemeral(SMALL.parse().unwrap()).unwrap());
    shell.write("releases/root.crt.sig", signer_at(1).sign(&stranger).unwrap());
    shell.write("releases/root.crt", stranger);
    shell.says("audit --public-key pem releases", 0, &["2 valid, 0 invalid, 0 not read"]);
}

#[test]
fn a_list_names_files_and_directories_once_each() {
    let shell = releases();
    shell.write("new file", "second");
    shell.write("new file.sig", signer_at(1).sign(b"second").unwrap());
    let windows = "\u{feff}releases\r\n\r\nnew file\r\nnew file.sig\r\n";
    for list in [
        b"releases/old/a\nnew file".to_vec(),
        b"releases\0new file\0".to_vec(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        shell.write("list", &list);
        shell.says("audit --public-key pem --files-from list releases", 0, &["2 valid"]);
        let piped = shell.run("audit --public-key pem --files-from -", &list);
        assert!(piped.status.success() && piped.stdout.starts_with(b"2 valid"));
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("..", shell.path("releases/old/up")).unwrap();
        shell.says("audit --public-key pem releases", 0, &["1 valid"]);
    }
}

#[test]
fn files_that_wait_in_memory_and_streamed_ones_are_reported_in_their_order() {
    let shell = releases();
    let long = vec![7; (1 << 20) + 1];
    for (name, signed, found) in [
        ("1", &b"short"[..], &b"changed"[..]),
        ("2", &long, &long),
        ("3", b"short", &long),
        ("4", b"short", b"short"),
        ("5", b"short", b"changed"),
    ] {
        shell.write(name, found);
        shell.write(&format!("{name}.sig"), signer_at(0).sign(signed).unwrap());
    }
    let (status, printed) = shell.outcome("audit --public-key pem releases/old/a 1 2 3 4 5");
    assert_eq!(status, 1);
    assert!(printed.contains("3 values, in:\n  releases/old/a\n  2\n  4\n"), "{printed}");
    let invalid = printed.lines().filter_map(|line| line.strip_prefix("invalid: "));
    assert_eq!(Vec::from_iter(invalid.map(|line| &line[..1])), ["1", "3", "5"]);
}
