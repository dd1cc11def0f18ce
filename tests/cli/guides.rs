//! The commands in the manual, run as they are written.
//!
//! The recipes of `firmware.md` and `replicas.md` need other programs, so `.ci/targets` and
//! `tests/postgres` run those.

use std::path::Path;

use winterleaf::{Options, hazmat};

use crate::import::files;
use crate::shell::{SMALL, Shell};

/// The text of `page`, whose path is from the repository's root.
fn read(page: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(page)).unwrap()
}

/// The shell blocks in `text` that need no other program than this one.
fn blocks(text: &str) -> Vec<&str> {
    let blocks = text.split("```").skip(1).step_by(2).filter_map(|it| it.strip_prefix("sh\n"));
    blocks.filter(|block| !block.contains("cargo ") && !block.contains("curl ")).collect()
}

/// Runs the blocks of `text` one after another, and returns what they printed.
fn follow(shell: &Shell, text: &str) -> String {
    let programs = Path::new(env!("CARGO_BIN_EXE_winterleaf")).parent().unwrap();
    let mut script = format!("PATH='{}':$PATH\n", programs.display());
    script +=
        "mkdir -p media/safe media/stick\necho image >firmware.bin\necho header >header.bin\n";
    for block in blocks(text) {
        // Only the places outside the scratch directory and the length of the search are changed.
        let block = block.replace(" /media/", " media/").replace(" /var/lib/", " var/");
        script += &block.replace("--search 2^24", "--search 2^12");
    }
    shell.script(&script)
}

#[test]
fn the_readme() {
    assert!(follow(&Shell::new(), &read("README.md")).contains("valid"));
}

#[test]
fn looking_after_a_key() {
    let shell = Shell::new();
    shell.script("mkdir releases && printf new >releases/v42");
    assert!(follow(&shell, &read("docs/keys.md")).contains("1 valid"));
    shell.ok("sign --key keys/moved a");
    shell.ok("sign --key media/safe/release b");
    shell.says("audit --public-key keys/moved a b releases", 0, &["3 valid"]);
    assert_eq!(shell.outcome("sign --key keys/release a").0, 2);
}

#[test]
fn keys_for_a_service() {
    let shell = Shell::new();
    assert!(follow(&shell, &read("docs/services.md")).contains("key lasts"));
    shell.ok("info keys/next");
}

#[test]
fn signing_for_a_device() {
    let shell = Shell::new();
    follow(&shell, &read("docs/embedded.md"));
    shell.ok("verify --public-key key.h firmware.bin");
    shell.ok("verify --public-key key.rs header.bin");
}

#[test]
fn choosing_a_set() {
    let printed = follow(&Shell::new(), &read("docs/latency.md"));
    assert_eq!(printed.matches("winterleaf keygen").count(), 3);
}

#[test]
fn certificates_and_cms() {
    let shell = Shell::new();
    follow(&shell, &read("docs/command-line.md"));
    shell.ok("verify --public-key keys/release firmware.bin");
}

#[cfg(feature = "sphincs")]
#[test]
fn a_stateless_key() {
    assert!(follow(&Shell::new(), &read("docs/papers.md")).contains("valid"));
}

#[test]
fn importing_a_key() {
    let seed = [7; 48];
    let mut old =
        hazmat::signer_from_seed(SMALL.parse().unwrap(), &seed, 3, Options::new()).unwrap();
    let shell = Shell::new();
    shell.script("mkdir releases && printf old >releases/v41 && printf new >releases/v42");
    shell.write("releases/v41.sig", old.sign(b"old").unwrap());
    shell.write("old.pub", old.verifying_key().to_bytes());
    shell.write("old.prv", files::hash_sigs(4, &[files::H5_W4], &seed));

    let guide = read("docs/firmware.md");
    let section = guide.split("\n## ").find(|it| it.starts_with("Import")).unwrap();
    assert!(follow(&shell, section).contains("2 valid"));
}

/// The name by which a link reaches `heading`.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.replace(|it: char| !it.is_alphanumeric() && it != '-', "")
}

#[test]
fn every_link_between_pages_arrives() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md"];
    let pages = docs.filter(|it| it.extension().is_some_and(|suffix| suffix == "md"));
    for page in pages.chain(others.map(|name| root.join(name))) {
        let text = std::fs::read_to_string(&page).unwrap();
        for link in text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target =
                if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            assert!(target.exists(), "{}: {link}", page.display());
            if !wanted.is_empty() {
                let target = std::fs::read_to_string(target).unwrap();
                let mut headings = target.lines().filter(|line| line.starts_with('#'));
                assert!(headings.any(|it| anchor(it) == wanted), "{}: {link}", page.display());
            }
        }
    }
}
