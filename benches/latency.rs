//! The latency of each message, with and without preparing, over thousands of messages.
//!
//! `cargo bench --bench latency -- [prepared|rollover|shared|thesis]`

mod common;

use std::time::Duration;

use winterleaf::{EarlyAuth, Options, PreparedVerifier, SharedSigner, Signer, Strategy};

use crate::common::floor::Floor;
use crate::common::samples::Samples;
use crate::common::{duration, message, params, selected, signer_with, time};

const PASSES: u64 = 16;
const MESSAGES: u64 = 512;
const MULTI_TREE: [&str; 3] =
    ["HSS_SHA256_M32_H10_W4+H10_W4", "HSS_SHA256_M32_H10_W8+H10_W8", "XMSSMT-SHA2_20/2_256"];

fn main() {
    let tables: [(&str, fn()); 4] =
        [("prepared", prepared), ("rollover", rollover), ("shared", shared), ("thesis", thesis)];
    for (_, table) in tables.into_iter().filter(|(name, _)| selected(name)) {
        table();
        println!();
    }
}

/// A signer, and the directory of its key, which is removed when it is dropped.
fn on_disk(name: &str, options: Options) -> (Signer, tempfile::TempDir) {
    let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).expect("a directory");
    let signer = Signer::create_with(scratch.path(), params(name), options);
    (signer.expect("key generation"), scratch)
}

/// What all passes have measured for one row of the table of [`prepared`].
#[derive(Default)]
struct Row {
    samples: Samples,
    /// Each pass's median, as a multiple of the floor that was measured right after it.
    ratios: Vec<f64>,
}

impl Row {
    fn add_pass(&mut self, pass: &Samples, floor: Option<f64>) {
        self.samples.extend(pass);
        if let Some(floor) = floor {
            self.ratios.push(pass.percentile(50) * 1e3 / floor);
        }
    }

    /// `preparing` is the mean microseconds of the work before each message.
    fn print(mut self, set: &str, label: &str, preparing: f64, best_floor: Option<f64>) {
        let floors = match best_floor {
            Some(floor) => {
                self.ratios.sort_by(f64::total_cmp);
                let median = self.ratios[self.ratios.len() / 2];
                // The floor is the best of many short trials, so it is compared with the best
                // short stretch.
                let best = self.samples.medians(128).fold(f64::MAX, f64::min);
                format!("{median:.0} | {:.0}", best * 1e3 / floor)
            }
            None => "- | -".into(),
        };
        let rate = 1e6 / (preparing + self.samples.mean());
        println!("| {set} | {label} | {} | {floors} | {preparing:.0} | {rate:.0} |", self.samples);
    }
}

fn prepared() {
    println!(
        "| set | prepared | p50, µs | p99 | max | p50, floors | at best | preparing, µs | a second |"
    );
    println!("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
    let single = ["LMS_SHA256_M32_H10_W4", "XMSS-SHA2_16_256", "XMSS-SHAKE_16_256"];
    for name in single.into_iter().chain([MULTI_TREE[0], MULTI_TREE[2]]) {
        prepared_rows(name);
    }
}

fn prepared_rows(name: &str) {
    let new_key = || on_disk(name, Options::new().reserve(1024));
    let (mut signer, mut _scratch) = new_key();
    let mut verifier = PreparedVerifier::new(signer.verifying_key());
    let mut signer_preparing = Samples::default();
    let mut verifier_preparing = Samples::default();
    let mut sign_row = Row::default();
    let mut prepared_row = Row::default();
    let mut plain_row = Row::default();
    let mut floors = Vec::new();

    for pass in 0..PASSES {
        if signer.remaining() == 0 {
            (signer, _scratch) = new_key();
            verifier = PreparedVerifier::new(signer.verifying_key());
        }
        let public = signer.verifying_key();
        let mut sign_only = Samples::default();
        let mut with_prepared = Samples::default();
        let mut with_plain = Samples::default();
        for message in (pass * MESSAGES..(pass + 1) * MESSAGES).map(message) {
            verifier_preparing.add(duration(|| verifier.prepare().expect("preparing")));
            signer_preparing.add(duration(|| signer.prepare().expect("preparing")));
            let (sign, signature) = time(|| signer.sign(&message).expect("signing"));
            let signature = signature.as_ref();
            let prepared = duration(|| verifier.verify(&message, signature).expect("valid"));
            let plain = duration(|| public.verify(&message, signature).expect("valid"));
            sign_only.add(sign);
            with_prepared.add(sign + prepared);
            with_plain.add(sign + plain);
        }
        let floor = Floor::measure().map(|floor| floor.of(params(name)));
        floors.extend(floor);
        sign_row.add_pass(&sign_only, floor);
        prepared_row.add_pass(&with_prepared, floor);
        plain_row.add_pass(&with_plain, floor);
    }

    let best_floor = floors.into_iter().reduce(f64::min);
    let signer_ahead = signer_preparing.mean();
    let both_ahead = signer_ahead + verifier_preparing.mean();
    sign_row.print(name, "sign", signer_ahead, best_floor);
    prepared_row.print("", "sign, prepared verify", both_ahead, best_floor);
    plain_row.print("", "sign, plain verify", signer_ahead, best_floor);
}

fn rollover() {
    println!("| set | look-ahead | p50, µs | p99 | max | mean | p50 at a rollover |");
    println!("| --- | --- | ---: | ---: | ---: | ---: | ---: |");
    for (name, on) in MULTI_TREE.into_iter().flat_map(|name| [(name, true), (name, false)]) {
        let (mut signer, _scratch) =
            on_disk(name, Options::new().threads(1).look_ahead(on).reserve(1 << 20));
        let mut all = Samples::default();
        let mut rollovers = Samples::default();
        for number in 0..=5 * 1024 {
            let taken = duration(|| signer.sign(&message(number)).expect("signing"));
            all.add(taken);
            if number > 0 && number % 1024 == 0 {
                rollovers.add(taken);
            }
        }
        let on = if on { "on" } else { "off" };
        let at_rollover = rollovers.percentile(50);
        println!("| {name} | {on} | {all} | {:.0} | {at_rollover:.0} |", all.mean());
    }
}

/// Each signer with default options, at about 1,000 messages a second. The plain one prepares after
/// each message. The two take turns in short passes, so that both meet the same noise.
fn shared() {
    println!(
        "| set | plain p50, µs | shared p50 | p99 | max | ratio | missed | a second, saturated |"
    );
    println!("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
    for name in ["LMS_SHA256_M32_H15_W4", "XMSS-SHA2_16_256", MULTI_TREE[0], MULTI_TREE[2]] {
        let (mut plain, _plain_scratch) = on_disk(name, Options::new());
        let (signer, _scratch) = on_disk(name, Options::new());
        let signer = SharedSigner::new(signer).expect("a thread");
        let sign = |number: u64| drop(signer.sign(&message(number)).expect("signing"));
        let pause = || std::thread::sleep(Duration::from_millis(1));

        let mut plain_samples = Samples::default();
        let mut samples = Samples::default();
        for _ in 0..8 {
            for number in 0..512 {
                plain.prepare().expect("preparing");
                pause();
                plain_samples
                    .add(duration(|| drop(plain.sign(&message(number)).expect("signing"))));
            }
            for number in 0..512 {
                pause();
                samples.add(duration(|| sign(number)));
            }
        }
        let missed = signer.status().missed;

        let callers = || {
            std::thread::scope(|scope| {
                for _ in 0..8 {
                    scope.spawn(|| (0..1024).for_each(sign));
                }
            })
        };
        let rate = 8192.0 / duration(callers).as_secs_f64();
        let plain = plain_samples.percentile(50);
        let ratio = samples.percentile(50) / plain;
        println!("| {name} | {plain:.1} | {samples} | {ratio:.1} | {missed} | {rate:.0} |");
    }
}

fn time_both_sides(signer: &mut Signer, message: &[u8]) -> Duration {
    let key = signer.verifying_key();
    duration(|| {
        let signature = signer.sign(message).expect("signing");
        key.verify(message, signature.as_ref())
    })
}

/// The thesis takes the path off the critical path of a BDS signer, and counts both sides.
fn thesis() {
    println!("| set | BDS sign + verify, µs | with the path prepared | speed-up |");
    println!("| --- | ---: | ---: | ---: |");
    for name in
        ["XMSS-SHAKE_10_256", "XMSS-SHA2_10_256", "XMSS-SHA2_16_256", "LMS_SHA256_M32_H10_W4"]
    {
        let options =
            || Options::new().strategy(Strategy::Bds { k: 2 }).early_auth(EarlyAuth::Path);
        let mut late_signer = signer_with(params(name), options());
        let mut early_signer = signer_with(params(name), options());
        let mut late = Samples::default();
        let mut early = Samples::default();
        for message in (0..late_signer.remaining().min(4096)).map(message) {
            late.add(time_both_sides(&mut late_signer, &message));
            early_signer.prepare().expect("preparing");
            early.add(time_both_sides(&mut early_signer, &message));
        }
        let late = late.mean();
        let early = early.mean();
        println!("| {name} | {late:.0} | {early:.0} | {:.2} |", late / early);
    }
}
