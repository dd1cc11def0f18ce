//! `winterleaf plan`.

mod args;
mod device;
mod plot;
pub(super) mod quantity;
mod report;

use serde_json::json;
use winterleaf::latency::{Estimate, Setting};
use winterleaf::{Params, Scheme};

pub use self::args::Plan;
use self::args::Prepare;
use self::quantity::show_rate;
use self::report::{describe, explain, note_missing_hashes, print_table};
use crate::failure::Result;
use crate::output::destination::write_result;
use crate::terminal::{note, print};

pub fn run(args: &Plan) -> Result<()> {
    let setting = args.setting.build()?;
    note_missing_hashes(&setting);
    if args.limits.throughput.is_some() && !args.json {
        // This comes before the search, as it also explains why nothing fits.
        note(
            "The slowest of one signing core, the link (--rate) and one verifying core sets the throughput.",
        );
    }
    let mut best = setting.search(&args.needs()).map_err(explain)?;
    best.truncate(args.top.get());
    if let Some(path) = &args.plot {
        let svg = plot::draw(&setting, &best, args.limits.latency)?;
        write_result(path, svg.as_bytes())?;
    }

    let command = keygen_command(best[0].design.params);
    if args.json {
        let sets = Vec::from_iter(best.iter().map(|it| describe(&setting, it, &args.limits)));
        return print(json!({
            "signer": setting.signer.origin(),
            "verifier": setting.verifier.origin(),
            "throughput": args.limits.throughput,
            "sets": sets,
            "command": command,
        }));
    }
    note_assumptions(args, &setting, &best);
    print_table(&best, args.limits.throughput)?;
    print("")?;
    print(command)
}

/// Says what the figures in the table rest on.
fn note_assumptions(args: &Plan, setting: &Setting, best: &[Estimate]) {
    note(format_args!("signer: {}", setting.signer.origin()));
    note(format_args!("verifier: {}", setting.verifier.origin()));
    note(format_args!(
        "All times are predictions, for {} bytes at {}.",
        setting.message_len,
        show_rate(setting.link.rate)
    ));
    let prepares = args.setting.prepare != Prepare::Nothing || !args.setting.plain_verifier;
    if prepares && best.iter().any(|it| !it.design.params.is_stateless()) {
        note(
            "They count on preparing ahead, which the library can do, and `sign` and `verify` cannot.",
        );
    }
    if best[0].design.params.scheme() == Scheme::Lms {
        note(
            "An LMS signature is 4 bytes shorter with `sign --bare`, and the limits count on that.",
        );
    }
}

fn keygen_command(params: Params) -> String {
    // Plain parsing refuses a name that looks standard and is not.
    let needs_opt_in = params.to_string().parse::<Params>().is_err();
    let opt_in = if needs_opt_in { " --non-standard" } else { "" };
    format!("winterleaf keygen --params {params}{opt_in} KEYDIR")
}
