//! The prepared and the bulk verifier give the plain one's verdict, whatever they have seen before.
//!
//! An input is a byte that picks the key, and then steps of six bytes. Each step picks a signature,
//! may damage it, and gives it to each verifier.

#![no_main]

use libfuzzer_sys::fuzz_target;
use winterleaf::{BulkVerifier, PreparedVerifier};
use winterleaf_fuzz::{MESSAGE, SETS, SIGNED, Signed, write_seeds};

// The low bits of a step's action choose the damage. The next two say what the verifier does first.
const DAMAGE: u8 = 0x07;
const EXPECT_INDEX: u8 = 0x08;
const PREPARE: u8 = 0x10;

fn seeds() -> impl Iterator<Item = Vec<u8>> {
    let steps = [0, 1, 2, 31, 32, 1].map(|index| [index, PREPARE, 0, 0, 0, 0]);
    (0..SETS.len() as u8).map(move |set| [&[set], steps.as_flattened()].concat())
}

fuzz_target!(init: write_seeds(seeds()), |input: &[u8]| {
    let Some((&set, steps)) = input.split_first() else { return };
    let Signed { key, signatures } = &SIGNED[usize::from(set) % SETS.len()];
    let mut verifier = PreparedVerifier::new(key.clone());
    let mut pairs = Vec::new();
    let mut plain_verdicts = Vec::new();
    for &[index, action, high, low, value, nodes] in steps.as_chunks().0.iter().take(8) {
        let pick = |byte: u8| &signatures[usize::from(byte) % signatures.len()];
        let mut signature = pick(index).clone();
        let other = pick(value);
        let mut message = MESSAGE;
        let at = usize::from(u16::from_be_bytes([high, low])) % signature.len();
        let end = signature.len().min(at + 8 * usize::from(nodes));
        match action & DAMAGE {
            1 => signature[at] ^= value,
            2 => signature[at..].copy_from_slice(&other[at..]),
            3 => signature[at..end].copy_from_slice(&other[at..end]),
            4 => signature.truncate(at),
            5 => message = b"another",
            _ => {}
        }
        if action & EXPECT_INDEX != 0 {
            verifier.expect_index(u64::from(value) << (nodes % 64));
        }
        if action & PREPARE != 0 {
            verifier.prepare().expect("the hash cannot fail");
        }
        let prepared = verifier.verify(message, &signature).map_err(|error| error.to_string());
        let plain = key.verify(message, &signature).map_err(|error| error.to_string());
        assert_eq!(prepared, plain);
        pairs.push((message, signature));
        plain_verdicts.push(plain);
    }
    let bulk = BulkVerifier::new(key.clone()).threads(1);
    let bulk_verdicts = bulk.verify(pairs).map(|verdict| verdict.map_err(|error| error.to_string()));
    assert_eq!(Vec::from_iter(bulk_verdicts), plain_verdicts);
});
