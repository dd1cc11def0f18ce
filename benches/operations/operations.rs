//! Criterion benchmarks, named `operation/strategy/set`.
//!
//! `cargo bench -p operations -- 'sign/.*/XMSS-SHA2'`

#[path = "../common/mod.rs"]
mod common;

use std::cell::LazyCell;
use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use winterleaf::Options;

use crate::common::{SETS, STRATEGIES, Signed, Signing, params, signer, signer_with, time_signing};

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .configure_from_args();
    // `WINTERLEAF_SETS` names other sets, with commas between them.
    let sets = std::env::var("WINTERLEAF_SETS").unwrap_or_else(|_| SETS.join(","));
    for set in sets.split(',').map(params) {
        for (name, strategy) in STRATEGIES {
            let signer = || signer_with(set, Options::new().threads(1).strategy(strategy));
            criterion
                .benchmark_group(format!("keygen/{name}"))
                .sampling_mode(SamplingMode::Flat)
                .bench_function(set.to_string(), |bencher| bencher.iter(signer));
            // Keys are made only for the benchmarks that the filter lets through.
            let mut key = None;
            criterion.bench_function(&format!("sign/{name}/{set}"), |bencher| {
                let key = key.get_or_insert_with(signer);
                bencher.iter_custom(|count| time_signing(key, count, Signing::Plain, signer));
            });
        }
        let mut key = None;
        criterion.bench_function(&format!("sign/prepared/{set}"), |bencher| {
            let key = key.get_or_insert_with(|| signer(set));
            // Preparing takes a hundred times as long, so a sample stands for all that are asked for.
            bencher.iter_custom(|count| {
                let sample = count.min(256);
                let taken = time_signing(key, sample, Signing::Prepared, || signer(set));
                taken.mul_f64(count as f64 / sample as f64)
            });
        });
        let signed = LazyCell::new(|| Signed::new(signer(set)));
        criterion.bench_function(&format!("verify/plain/{set}"), |bencher| {
            bencher.iter_custom(|count| signed.time_verifying(count));
        });
        criterion.bench_function(&format!("verify/prepared/{set}"), |bencher| {
            bencher.iter_custom(|count| signed.time_verifying_prepared(count));
        });
    }
    criterion.final_summary();
}
