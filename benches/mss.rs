//! The bounded-leakage scheme beside Table 3 of Eisenbarth et al.: H = 16, K = 2 and w = 2.
//!
//! `cargo bench --features research --bench mss`. Both strategies use up a whole key, in turns.

mod common;

use std::hint::black_box;
use std::time::Duration;

use winterleaf::Strategy;
use winterleaf::mss::{Params, SigningKey, Store};

use crate::common::{message, time};

/// Key generation in ms; signing with BDS and balanced BDS, and verifying, in µs.
const TABLE_3: [(u32, [f64; 4]); 2] =
    [(256, [6037.5, 743.9, 401.3, 78.1]), (160, [3886.3, 487.1, 256.2, 49.3])];

/// The state is encoded for every signature, and goes nowhere.
struct Nowhere;

impl Store for Nowhere {
    fn commit(&mut self, state: &[u8]) -> winterleaf::Result<()> {
        black_box(state);
        Ok(())
    }

    fn load(&mut self) -> winterleaf::Result<zeroize::Zeroizing<Vec<u8>>> {
        Ok(Vec::new().into())
    }
}

fn main() -> winterleaf::Result<()> {
    println!("| | key, ms | sign with BDS, µs | with balanced BDS, µs | time saved | verify, µs |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: |");
    for (bits, paper) in TABLE_3 {
        let params = Params::new(bits, 16, 2)?;
        let make =
            |strategy| SigningKey::generate(params, strategy, &mut getrandom::SysRng, Nowhere);
        let (keygen, balanced) = time(|| make(Strategy::BalancedBds { k: 2 }));
        let (mut keys, mut totals) =
            ([make(Strategy::Bds { k: 2 })?, balanced?], [Duration::ZERO; 3]);
        for message in (0..params.capacity()).map(message) {
            for (i, key) in keys.iter_mut().enumerate() {
                let (signing, signature) = time(|| key.sign(&message));
                let signature = signature?;
                let (verifying, verdict) =
                    time(|| key.verifying_key().verify(&message, signature.as_ref()));
                verdict?;
                totals[i] += signing;
                totals[2] += verifying / 2;
            }
        }
        let [plain, balanced, verify] =
            totals.map(|it| it.as_secs_f64() * 1e6 / params.capacity() as f64);
        row(&format!("MJH-{bits}"), [keygen.as_secs_f64() * 1e3, plain, balanced, verify]);
        row("the paper's", paper);
    }
    Ok(())
}

fn row(name: &str, [keygen, plain, balanced, verify]: [f64; 4]) {
    let saved = 100.0 * (1.0 - balanced / plain);
    println!("| {name} | {keygen:.0} | {plain:.1} | {balanced:.1} | {saved:.1}% | {verify:.1} |");
}
