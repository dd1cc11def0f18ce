//! `plan`.

use serde_json::Value;

use crate::shell::{SMALL, Shell};

const M4: &str = "plan --signer cortex-m4 --verifier cortex-m4@100MHz";

#[test]
fn a_count_is_enough_and_the_calibration_can_be_saved() {
    let shell = Shell::with_key(SMALL);
    let first = shell.ok("plan --signatures 1e6 --json --save-device here");
    let plan: Value = serde_json::from_str(&first).unwrap();
    assert!(plan["sets"][0]["capacity"].as_u64().unwrap() >= 1_000_000);
    assert!(
        plan["command"].as_str().unwrap().contains(plan["sets"][0]["params"].as_str().unwrap())
    );
    let text =
        format!("\u{feff}{}", String::from_utf8(shell.read("here")).unwrap().replace('\n', "\r\n"));
    shell.write("there", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    assert_eq!(shell.ok("plan --signatures 10^6 --json --signer here --verifier there"), first);
    shell.fails("plan --signatures 1 --signer a", 2, "starts with");
    shell.fails("plan --signatures 1 --signer m4", 2, "no such device");
}

#[test]
fn the_command_that_it_prints_makes_the_key() {
    let shell = Shell::with_key(SMALL);
    let table =
        shell.ok(&format!("{M4} --signatures 20 --memory 16kB --latency 1s --plot plot.svg"));
    let command = table.lines().last().unwrap().strip_prefix("winterleaf ").unwrap();
    assert!(shell.ok(command).contains("for 32 signatures"));
    let svg = String::from_utf8(shell.read("plot.svg")).unwrap();
    assert!(
        ["<svg", "lower bound", "budget", command.split(' ').nth(2).unwrap()]
            .iter()
            .all(|it| svg.contains(it))
    );
    shell.fails(&format!("{M4} --signatures 20 --plot key/secret"), 2, "part of a key");
}

#[test]
fn the_limit_that_binds_is_named_with_a_value_that_will_do() {
    let shell = Shell::with_key(SMALL);
    for limit in [
        "--latency 1us",
        "--worst-latency 1ms",
        "--throughput 1M/s",
        "--signature-size 100",
        "--keygen-time 1s",
        "--memory 1kB",
        "--hash-bits 999",
    ] {
        let output = shell.run(&format!("{M4} --signatures 1e5 {limit}"), b"");
        let message = String::from_utf8(output.stderr).unwrap();
        let eased = message.trim().split_once("would with ").unwrap().1;
        assert_eq!(
            (output.status.code(), eased.split(' ').next()),
            (Some(2), limit.split(' ').next())
        );
        shell.ok(&format!("{M4} --signatures 1e5 {eased}"));
    }
    shell.fails(&format!("{M4} --signatures 2^40 --sets cnsa2"), 2, "--signatures");
    shell.fails(&format!("{M4} --signatures 1 --mtu 20"), 2, "MTU above");
}

#[test]
fn every_set_sustains_the_throughput_and_says_how_long_its_key_lasts() {
    let shell = Shell::with_key(SMALL);
    let plan = |options: &str| -> Value {
        let json = shell.ok(&format!("{M4} --signatures 1000 --top 99 {options}"));
        serde_json::from_str(&json).unwrap()
    };
    let unlimited = plan("--json");
    let sets = unlimited["sets"].as_array().unwrap();
    assert!(sets.iter().any(|set| set["rate"].as_f64().unwrap() < 10.0));
    assert!(sets.iter().all(|set| set["lifetime"].is_null()));

    let limited = plan("--json --throughput 600/min");
    assert_eq!(limited["throughput"], 10.0);
    for set in limited["sets"].as_array().unwrap() {
        assert!(set["rate"].as_f64().unwrap() >= 10.0);
        assert_eq!(set["lifetime"], set["capacity"].as_f64().unwrap() / 10.0);
    }

    // The best single tree has 1,024 signatures, which is enough for 204.8 days.
    let table =
        shell.ok(&format!("{M4} --signatures 1000 --sets cnsa2 --top 1 --throughput 5/day"));
    assert!(table.contains("key lasts") && table.contains(" 204 d "), "{table}");
    assert!(!shell.ok(&format!("{M4} --signatures 1000")).contains("key lasts"));
}

#[test]
fn a_bad_throughput_gets_its_cause_and_a_remedy() {
    let shell = Shell::with_key(SMALL);
    for (value, message) in [
        ("fast", "must start with a count of messages; give one such as 1000"),
        ("-5", "must start with a count of messages"),
        ("1Gbit/s", "for the link's speed, use --rate"),
        ("5/fortnight", "the period is unknown; use /s"),
        ("0/day", "out of range; give from"),
    ] {
        shell.fails(&format!("{M4} --signatures 1000 --throughput {value}"), 2, message);
    }
}
