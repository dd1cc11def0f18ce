//! The key directories in `tests/formats` must open for good. They pin this crate's own output.

use std::ops::ControlFlow;
use std::path::Path;
use std::{fs, string::ToString};

use super::machine::Machine;
use crate::ledger::witness::Witness;
use crate::{Options, Signer, Strategy};

const HSS: &str = "000000020000000a00000007ac598b3b1a0754f8ca0a231b71814276\
    9ab2e2e7007d1222b257c2611bfb441eba087a3cf577a592";
const XMSS: &str = "00000022c5fe05f6f1ce61b253cbe956a0b24a6ae426ad26669e3aae\
    aeaaaa44638d77beaa1c180b0dcbf33703a38a31f6a4cd2a";

/// Copies `dir` to `to` on the machine, as a ledger names its witness by an absolute path.
fn load(machine: &Machine, dir: &Path, to: &Path) {
    for entry in dir.read_dir().unwrap().map(Result::unwrap) {
        match (entry.path(), to.join(entry.file_name())) {
            (from, to) if from.is_dir() => load(machine, &from, &to),
            (from, to) => machine.put(&to, &fs::read(from).unwrap()),
        }
    }
}

/// Checks the key, its indices, and that signing across a rollover needs nothing built.
fn check(
    name: &str,
    options: Options,
    public_key: &str,
    unused: core::ops::Range<u64>,
    cached: bool,
) {
    let machine = Machine::default();
    load(&machine, &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats"), "/".as_ref());
    let dir = machine.dir(name);
    let info = dir.info().unwrap();
    assert_eq!(
        (&*info.public_key.to_string(), &info.unused[..], info.problem),
        (public_key, &[unused.clone()][..], None)
    );

    let options = options
        .progress(move |_| if cached { ControlFlow::Break(()) } else { ControlFlow::Continue(()) });
    let ledger = dir.ledger(Some(&Witness::At("/v1/witnesses".into()))).unwrap();
    let mut signer = Signer::open_in(&dir, ledger, options).unwrap();
    for index in unused.take(2) {
        let (key, signature) = (signer.verifying_key(), signer.sign(b"message").unwrap());
        key.verify(b"message", signature.as_ref()).unwrap();
        assert_eq!(key.parse(signature.as_ref()).unwrap().index, Some(index));
    }
}

#[test]
fn version_1_opens() {
    check("/v1/plain", Options::new(), HSS, 32..1000, true);
    let bds = Options::new().strategy(Strategy::BalancedBds { k: 2 });
    check("/v1/witnessed", bds, XMSS, 32..1 << 20, true);
    #[cfg(feature = "encryption")]
    check(
        "/v1/split-encrypted",
        Options::new().passphrase("correct horse"),
        HSS,
        1000..1024,
        false,
    );
}
