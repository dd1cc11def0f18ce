//! What a search found, or why it found nothing: as text, and as JSON.

use serde_json::{Value, json};
use winterleaf::Strategy;
use winterleaf::hash::HashFunction;
use winterleaf::latency::{Design, Estimate, Limit, NoFit, Setting, Time};

use super::args::Limits;
use super::quantity::{show_lifetime, show_size, show_throughput, show_time};
use crate::commands::params;
use crate::failure::{Failure, Result};
use crate::framing::Sizes;
use crate::terminal::{note, print};

pub fn note_missing_hashes(setting: &Setting) {
    let hashes = [
        (HashFunction::Sha256, "SHA-256"),
        (HashFunction::Sha512, "SHA-512"),
        (HashFunction::Shake128, "SHAKE128"),
        (HashFunction::Shake256, "SHAKE256"),
    ];
    let mut missing = Vec::new();
    for (function, name) in hashes {
        if !setting.signer.has(function) || !setting.verifier.has(function) {
            missing.push(name);
        }
    }
    if !missing.is_empty() {
        let names = missing.join(" or ");
        note(format_args!(
            "Sets that need {names} are left out, as a device has no price for that."
        ));
    }
}

/// Names the limits that bind, as the options that would do.
pub fn explain(cause: NoFit) -> Failure {
    let list = |limits: &[(Limit, Limit)], separator: &str| {
        let options = Vec::from_iter(limits.iter().map(|&(_given, eased)| as_option(eased)));
        options.join(separator)
    };
    Failure::new(match &cause {
        NoFit::Binding(limits) => {
            format!("no set fits; one would with {}", list(limits, ", or with "))
        }
        NoFit::Several(limits) => format!(
            "no set fits, and no one limit is to blame; one would with {}",
            list(limits, " and ")
        ),
        NoFit::Signatures => format!("--signatures: {cause}"),
        _ => cause.to_string(),
    })
}

/// The option that sets `limit`. Its value is rounded so that it still lets the set in.
fn as_option(limit: Limit) -> String {
    let time = |seconds: f64| show_time(seconds, f64::ceil).replace(' ', "");
    let size = |bytes: usize| show_size(bytes as f64, f64::ceil).replace(' ', "");
    let throughput = |rate: f64| show_throughput(rate, f64::floor).replace(' ', "");
    match limit {
        Limit::Latency(seconds) => format!("--latency {}", time(seconds)),
        Limit::WorstLatency(seconds) => format!("--worst-latency {}", time(seconds)),
        Limit::SignatureLen(bytes) => format!("--signature-size {}", size(bytes)),
        Limit::Keygen(seconds) => format!("--keygen-time {}", time(seconds)),
        Limit::Memory(bytes) => format!("--memory {}", size(bytes)),
        Limit::NodeBits(bits) => format!("--hash-bits {bits}"),
        Limit::Throughput(rate) => format!("--throughput {}", throughput(rate)),
        _ => format!("{limit:?}"),
    }
}

fn strategy(design: Design) -> String {
    match design.strategy {
        _ if design.params.is_stateless() => "stateless".into(),
        Strategy::Bds { k } => format!("BDS K={k}"),
        Strategy::BalancedBds { k } => format!("balanced K={k}"),
        _ => "stored".into(),
    }
}

/// The seconds that a key lasts at `throughput` messages a second.
fn lifetime(estimate: &Estimate, throughput: f64) -> f64 {
    estimate.design.params.capacity() as f64 / throughput
}

/// The cells of one set, each with the heading of its column.
fn row(estimate: &Estimate, throughput: Option<f64>) -> Vec<(&'static str, String)> {
    let time = |seconds: f64| show_time(seconds, f64::round);
    let size = |bytes: usize| show_size(bytes as f64, f64::round);
    let params = estimate.design.params;
    let rate_decimals = if estimate.rate < 10.0 { 2 } else { 0 };
    let table = if estimate.chain_table { ", table" } else { "" };
    let mut cells = vec![
        ("set", params.to_string()),
        ("latency", time(estimate.total.mean)),
        ("worst", time(estimate.total.worst)),
        ("of bound", format!("{:.0}%", 100.0 * estimate.efficiency())),
        ("signature", size(Sizes::written(params).signature)),
        ("keygen", time(estimate.keygen)),
        ("memory", size(estimate.signer_memory)),
        ("a second", format!("{:.rate_decimals$}", estimate.rate)),
    ];
    if let Some(throughput) = throughput {
        cells.push(("key lasts", show_lifetime(lifetime(estimate, throughput))));
    }
    cells.push(("strategy", strategy(estimate.design) + table));
    cells
}

pub fn print_table(best: &[Estimate], throughput: Option<f64>) -> Result<()> {
    let mut rows: Vec<Vec<String>> = Vec::new();
    for estimate in best {
        let (headings, cells): (Vec<_>, _) = row(estimate, throughput).into_iter().unzip();
        if rows.is_empty() {
            rows.push(headings.into_iter().map(String::from).collect());
        }
        rows.push(cells);
    }
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).fold(0, usize::max);

    // The words at both ends are aligned to the left, and the figures between them to the right.
    for row in &rows {
        let last = row.len() - 1;
        let mut line = format!("{:width$}", row[0], width = width(0));
        for (column, figure) in row[..last].iter().enumerate().skip(1) {
            line += &format!("  {figure:>width$}", width = width(column));
        }
        print(format_args!("{line}  {}", row[last]))?;
    }
    Ok(())
}

/// The JSON of one estimate.
pub fn describe(setting: &Setting, estimate: &Estimate, limits: &Limits) -> Value {
    let time = |time: Time| json!({ "mean": time.mean, "worst": time.worst });
    let least_link_rate = limits.latency.and_then(|budget| setting.rate_for(estimate, budget));
    let mut facts = params::describe(estimate.design.params);
    facts["strategy"] = json!(strategy(estimate.design));
    facts["chain_table"] = json!(estimate.chain_table);
    facts["latency"] = time(estimate.total);
    facts["sign"] = time(estimate.sign);
    facts["transmit"] = json!(estimate.transmit);
    facts["verify"] = time(estimate.verify);
    facts["sign_ahead"] = time(estimate.sign_ahead);
    facts["verify_ahead"] = time(estimate.verify_ahead);
    facts["keygen"] = json!(estimate.keygen);
    facts["signer_memory"] = json!(estimate.signer_memory);
    facts["verifier_memory"] = json!(estimate.verifier_memory);
    facts["rate"] = json!(estimate.rate);
    facts["lifetime"] = json!(limits.throughput.map(|rate| lifetime(estimate, rate)));
    facts["bound"] = json!(estimate.bound.latency);
    facts["efficiency"] = json!(estimate.efficiency());
    facts["least_link_rate"] = json!(least_link_rate);
    facts
}
