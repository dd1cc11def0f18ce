//! Keys without a ledger.

use serde_json::Value;

use crate::shell::Shell;

#[test]
fn a_stateless_key_signs_files_and_pipes_from_any_copy() {
    for params in ["SLH-DSA-SHAKE-128f", "SPX192H15w16"] {
        let shell = Shell::with_key(params);
        std::fs::create_dir(shell.path("copy")).unwrap();
        shell.write("copy/secret", shell.read("key/secret"));
        shell.ok("sign --key key a b");
        assert!(shell.run("sign --key copy --output piped -", &shell.read("a")).status.success());
        shell.write("raw", shell.raw_key());
        for key in ["key/public.pem".into(), format!("raw --scheme {params}")] {
            assert_eq!(
                shell.ok(&format!("verify --public-key {key} a")),
                format!("a: valid ({params})\n")
            );
            shell.ok(&format!("verify --public-key {key} --signature piped a"));
            shell.fails(
                &format!("verify --public-key {key} --signature b.sig a"),
                1,
                "does not match",
            );
        }
        shell.fails("verify --public-key raw a", 2, "give --scheme NAME");
        shell.write("no-controls", [0xa5; 32]);
        shell.fails("verify --public-key no-controls a", 2, "give --scheme NAME");
        shell.ok("audit --public-key key/public.pem a b");
        assert!(shell.ok("inspect a.sig").contains(params));
        assert_eq!(
            (&shell.info()["params"], &shell.info()["remaining"]),
            (&params.into(), &Value::Null)
        );
    }
}

#[test]
fn what_needs_a_ledger_is_refused() {
    let shell = Shell::with_key("SLH-DSA-SHA2-128f");
    for line in [
        "split --key key --count 1 new",
        "recover key",
        "activate key",
        "certificate new --key key --subject CN=A --output c",
    ] {
        shell.fails(line, 2, "stateless");
    }
    shell.fails("sign --key key --cms a", 2, "needs a standard HSS or LMS key");
    shell.fails("sign --key key --bare a", 2, "needs one LMS tree");

    shell.write("phrase", "winter");
    shell.ok("passphrase --new-passphrase-file phrase key");
    shell.fails("sign --key key --passphrase-file a a", 2, "passphrase");
    shell.ok("sign --key key --passphrase-file phrase a");
    shell.fails("info --check --passphrase-file a key", 2, "passphrase");
    assert!(shell.ok("info --check --passphrase-file phrase key").contains("the root is right"));
}

#[test]
fn a_reduced_set_states_its_limit_and_is_planned_within_it() {
    let shell = Shell::with_key("SLH-DSA-SHA2-128f");
    let made = shell.run("keygen --params SPX192H15w16 reduced", b"");
    let text = String::from_utf8([made.stdout, made.stderr].concat()).unwrap();
    assert!(
        ["32768 signatures", "in no standard", "Nothing counts"].iter().all(|it| text.contains(it)),
        "{text}"
    );
    assert_eq!(shell.ok("params spx").lines().count(), 13);

    let plan = "plan --signer cortex-m4 --verifier cortex-m4 --signatures 1e6 --sets sphincs";
    assert!(
        String::from_utf8(shell.run(plan, b"").stderr)
            .unwrap()
            .contains("need SHA-512 are left out")
    );

    shell.write("device", "winterleaf device 1\norigin test\nbatched true\noverheads 0 0 0\nhash sha256 20 40 0\nhash sha512 80 160 0\n");
    for (options, first) in [
        ("1e6 --sets sphincs", "SPX192H20"),
        ("1e6 --sets slh-dsa", "SLH-DSA-SHA2-128f"),
        ("2^40 --sets sphincs", "SLH"),
    ] {
        let plan = shell.ok(&format!(
            "plan --signer device --verifier device --signature-size 17100 --signatures {options}"
        ));
        assert!(plan.contains(first) && !plan.contains("H15"), "{plan}");
    }
}
