//! `sign --json` and `verify --json`.

use serde_json::{Value, json};

use crate::log::records;
use crate::shell::{SMALL, Shell};

#[track_caller]
fn items(shell: &Shell, line: &str, status: i32) -> Vec<Value> {
    let output = shell.run(line, b"");
    assert_eq!(output.status.code(), Some(status), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn sign_prints_what_it_records() {
    let shell = Shell::with_key(SMALL);
    let printed = items(&shell, "sign --json --key key a b", 0);
    let mut expected = records(&shell, "key");
    for record in &mut expected {
        record["params"] = json!(SMALL);
        record["logged"] = json!(true);
    }
    assert_eq!(printed, expected);
    assert_eq!(printed[1]["index"], json!(shell.index("b")));

    shell.fails("sign --json --key key --output - a", 2, "--json needs standard output");
    shell.fails("sign --json --key key -", 2, "--json needs standard output");
    assert_eq!(shell.info()["remaining"], 30);
}

#[cfg(target_os = "linux")]
#[test]
fn a_sign_that_fails_midway_lists_the_signatures_before() {
    let shell = Shell::with_key(SMALL);
    // This file opens, and cannot be read at its start.
    shell.script("ln -s /proc/self/mem unreadable");
    let printed = items(&shell, "sign --json --key key a unreadable b", 2);
    assert_eq!(printed.len(), 1);
    assert_eq!(printed[0]["index"], json!(shell.index("a")));
    assert_eq!(records(&shell, "key").len(), 1);
}

#[test]
fn verify_gives_each_file_a_verdict() {
    let shell = Shell::with_key(SMALL);
    shell.write("c", "signed");
    shell.ok("sign --key key a c");
    shell.ok("sign --key key --cms b");
    shell.write("c", "altered");
    let verify = |files: &str, status| {
        items(&shell, &format!("verify --json --public-key key {files}"), status)
    };

    let all = verify("a b c missing", 2);
    let plain = json!({
        "file": "a", "valid": true, "verdict": "valid", "params": SMALL, "index": 0, "form": "plain",
    });
    assert_eq!(all[0], plain);
    assert_eq!(all[1]["form"], "cms");
    assert_eq!(all[1]["content_type"], "1.2.840.113549.1.7.1");
    for (item, verdict) in all[2..].iter().zip(["failed", "not checked"]) {
        assert_eq!(item["valid"], false);
        assert_eq!(item["verdict"], verdict);
        assert!(item["error"].is_string());
    }
    for (position, (file, status)) in
        [("a", 0), ("b", 0), ("c", 1), ("missing", 2)].iter().enumerate()
    {
        assert_eq!(verify(file, *status), all[position..=position]);
    }
}

#[test]
fn attached_content_stays_out_of_the_json() {
    let shell = Shell::with_key(SMALL);
    shell.ok("sign --key key --cms --attached a");
    let verify = "verify --json --public-key key --attached a.p7m --output";
    assert_eq!(items(&shell, &format!("{verify} out"), 0)[0]["valid"], true);
    assert_eq!(shell.read("out"), shell.read("a"));
    assert_eq!(items(&shell, &format!("{verify} -"), 2)[0]["verdict"], "not checked");
}
