//! The time of a search for each candidate, against the floor of its hashing.
//!
//! `cargo bench --bench search -- [part of a set's name]`

mod common;

use winterleaf::hash::Counting;
use winterleaf::store::MemoryLedger;
use winterleaf::{Options, Params, Search, lms, xmss};

use crate::common::floor::Floor;
use crate::common::{SETS, duration, message, params, selected, signer_with};

const CANDIDATES: u64 = 1 << 20;
const PASSES: u64 = 5;

fn main() {
    println!(
        "| set | blocks a candidate | ns a block | floor, ns | ratio | two threads, speed-up |"
    );
    println!("| --- | ---: | ---: | ---: | ---: | ---: |");
    let search = Search::new(CANDIDATES).expect("a count");
    for set in SETS.into_iter().filter(|name| selected(name)).map(params) {
        let mut signers = [1, 2].map(|threads| signer_with(set, Options::new().threads(threads)));
        // The floor is the best of its trials, so it is compared with the best search.
        let mut floor = f64::INFINITY;
        let mut best = [f64::INFINITY; 2];
        for pass in 0..PASSES {
            floor = floor.min(Floor::measure().map_or(f64::NAN, |floor| floor.of(set)));
            for (signer, best) in signers.iter_mut().zip(&mut best) {
                let taken =
                    duration(|| signer.sign_searched(&message(pass), search).expect("signing"));
                *best = best.min(taken.as_secs_f64() * 1e9);
            }
        }
        let blocks = blocks_for_a_candidate(set);
        let each = best[0] / (CANDIDATES * blocks) as f64;
        let speed_up = best[0] / best[1];
        println!(
            "| {set} | {blocks} | {each:.1} | {floor:.1} | {:.2} | {speed_up:.2} |",
            each / floor
        );
    }
}

/// The compressions or permutations in the digest of one message.
fn blocks_for_a_candidate(params: Params) -> u64 {
    let hash = Counting::new(params.suite().function);
    macro_rules! sign_once {
        ($scheme:ident, $set:expr) => {{
            let tweak = $set.tweak_over(&hash);
            let rng = &mut getrandom::SysRng;
            let key = $scheme::SigningKey::generate($set, tweak, rng, Options::new(), |new| {
                Ok(MemoryLedger::new(new))
            });
            key.expect("key generation").sign(&message(0)).expect("signing")
        }};
    }
    match params {
        Params::Lms(set) => sign_once!(lms, set),
        Params::Xmss(set) => sign_once!(xmss, set),
        _ => unreachable!("no other family is benchmarked"),
    };
    hash.take(winterleaf::hash::Purpose::Message).blocks
}
