//! Each operation's time for one compression or permutation, and its ratio to the hardware floor.
//!
//! `cargo bench --bench floor -- [part of a set's name]`

mod common;

use std::time::{Duration, Instant};

use crate::common::floor::{Floor, blocks};
use crate::common::rounds::{self, Best};
use crate::common::{PerOperation, SETS, params, selected};

/// The sets take turns, with the floor between passes, so that all see the same machine.
const PASSES: usize = 5;
const TURN: Duration = Duration::from_millis(400);

fn main() {
    let mut sets = Vec::new();
    for name in SETS.into_iter().filter(|name| selected(name)) {
        sets.push((params(name), PerOperation::<Best>::default()));
    }
    let mut floor: Option<Floor> = None;
    for _ in 0..PASSES {
        if let Some(now) = Floor::measure() {
            floor = Some(now.best(floor.unwrap_or(now)));
        }
        for (set, best) in &mut sets {
            let start = Instant::now();
            while start.elapsed() < TURN {
                rounds::whole_key(*set, best);
            }
        }
    }

    println!("| set | operation | blocks | µs | ns a block | floor, ns | ratio |");
    println!("| --- | --- | ---: | ---: | ---: | ---: | ---: |");
    for (set, best) in sets {
        let blocks = blocks(set);
        for (operation, nanos, blocks) in [
            ("keygen", best.keygen.total(), blocks.keygen),
            ("sign", best.sign.total() / 1024.0, blocks.sign),
            ("verify", best.verify.total() / 1024.0, blocks.verify),
        ] {
            let micros = nanos / 1e3;
            let each = nanos / blocks;
            let against = match floor {
                Some(floor) => format!("{:.1} | {:.2}", floor.of(set), each / floor.of(set)),
                None => "- | -".into(),
            };
            println!("| {set} | {operation} | {blocks:.0} | {micros:.1} | {each:.1} | {against} |");
        }
    }
}
