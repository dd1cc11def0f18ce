//! `winterleaf info`.

use std::ops::Range;
use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use winterleaf::store::{CacheHealth, KeyDir, KeyInfo, UnfinishedMove};
use winterleaf::{KeyBytes, Options, StoreErrorKind, VerifyingKey};

use super::params::describe;
use crate::failure::{Failure, Result};
use crate::framing::{Sizes, framed};
use crate::key::passphrase::{self, PassphraseArgs};
use crate::key::replica::{self, DatabaseArgs};
use crate::key::report::{IndexSource, ranges, warn_if_few, warn_of_unfinished_moves};
use crate::key::{public_pem, target, unlock};
use crate::output::progress;
use crate::remedy::{failure_as_text, note_failure};
use crate::targets::Target;
use crate::terminal::{note, print};

#[derive(Args)]
pub struct Info {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Prove the passphrase, the root and the cache, as of a backup. It changes nothing, and takes
    /// as long as making the key did
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    database: DatabaseArgs,
    #[command(flatten)]
    passphrase: PassphraseArgs,
    /// The key's directory
    #[arg(value_name = "KEYDIR")]
    dir: PathBuf,
}

const UNKNOWN_TARGET: &str = "unknown";

/// All that is shown of a key.
struct Report<'a> {
    info: &'a KeyInfo,
    /// In the framing of the target.
    public_key: KeyBytes,
    /// It is an error if the key has one that cannot be told.
    target: &'a Result<Option<&'static Target>>,
    /// Whether `info` knows how many indices are left. A stateless key has none, and those of a
    /// replica are known only if its database was asked.
    is_counted: bool,
    /// What `--check` found, if it was given.
    cache: Option<CacheHealth>,
}

pub fn run(args: &Info) -> Result<()> {
    let dir = KeyDir::new(&args.dir)?;
    let mut info = dir.info()?;
    public_pem::check(&args.dir, &info)?;
    let target = target::remembered(&args.dir);
    let key = VerifyingKey::pinned(info.params, &info.public_key)?;
    let public_key = match &target {
        Ok(Some(target)) => target.reframe(&key).to_bytes(),
        _ => framed(&key).to_bytes(),
    };
    let address = args.database.address(&info)?;
    if let Some(address) = &address {
        replica::fill_in(&dir, &mut info, address)?;
    }
    let is_counted = address.is_some() || !(info.is_replica || info.params.is_stateless());
    let cache = if args.check { Some(check(args, &dir, &info)?) } else { None };
    if let Some(problem) = problem_of(&info) {
        note_failure("warning", &problem);
        let is_rolled_back = matches!(info.problem, Some((StoreErrorKind::RolledBack, _)));
        if is_rolled_back && address.is_none() {
            note("If this is a backup of a key that is still in use, leave it as it is.");
        }
    }
    let report = Report { info: &info, public_key, target: &target, is_counted, cache };
    if args.json {
        print(to_json(&report))?;
    } else {
        if is_counted && info.problem.is_none() {
            warn_if_few(info.params, info.remaining, None, IndexSource::of(address.as_deref()));
        }
        warn_of_unfinished_moves(&info);
        for line in to_table(&report) {
            print(line)?;
        }
    }
    if cache == Some(CacheHealth::Damaged) {
        let detail = "the key is whole, but its cache is damaged; signing builds that again, \
                      but do not rely on this disk";
        return Err(Failure::new(detail).at(&args.dir));
    }
    match target {
        Err(failure) if args.check => return Err(failure),
        Err(failure) => note_failure("warning", &failure),
        Ok(_) => {}
    }
    Ok(())
}

/// The failure with which signing would end, if it would.
fn problem_of(info: &KeyInfo) -> Option<Failure> {
    let (_, message) = info.problem.as_ref()?;
    match &info.advice {
        Some(advice) => Some(Failure::from(advice)),
        None => Some(Failure::new(message)),
    }
}

fn check(args: &Info, dir: &KeyDir, info: &KeyInfo) -> Result<CacheHealth> {
    let passphrase = unlock::passphrase_for(&args.passphrase, info)?;
    let options = passphrase::apply(Options::new(), passphrase.as_ref());
    Ok(dir.check(progress::with_bar(options, "checking the key"))?)
}

fn cache_word(cache: CacheHealth) -> &'static str {
    match cache {
        CacheHealth::Whole => "whole",
        CacheHealth::Absent => "absent",
        _ => "damaged",
    }
}

fn to_json(report: &Report<'_>) -> Value {
    let Report { info, ref public_key, target, is_counted, cache } = *report;
    let pairs = |ranges: &[Range<u64>]| -> Value {
        ranges.iter().map(|range| json!([range.start, range.end])).collect()
    };
    let unfinished = |it: &UnfinishedMove| {
        json!({
            "indices": pairs(&it.indices),
            "destination": it.destination,
            "missing": it.missing,
        })
    };
    let mut facts = describe(info.params);
    facts["remaining"] = json!(is_counted.then_some(info.remaining));
    facts["replica"] = json!(info.is_replica);
    facts["next_index"] = json!(info.next_index);
    facts["unused"] = pairs(&info.unused);
    facts["unfinished_moves"] = info.unfinished_moves.iter().map(unfinished).collect();
    facts["public_key"] = json!(public_key.to_string());
    facts["encrypted"] = json!(info.encrypted);
    facts["witness"] = json!(info.witness.as_ref().map(|path| path.display().to_string()));
    let problem = problem_of(info);
    facts["problem"] = json!(problem.as_ref().or(target.as_ref().err()).map(failure_as_text));
    facts["target"] = match target {
        Ok(target) => json!(target.map(|it| it.name)),
        Err(_) => json!(UNKNOWN_TARGET),
    };
    if let Ok(Some(target)) = target {
        let sizes = target.sizes(info.params);
        facts["public_key_bytes"] = json!(sizes.public_key);
        facts["signature_bytes"] = json!(sizes.signature);
    }
    if let Some(cache) = cache {
        facts["cache"] = json!(cache_word(cache));
    }
    facts
}

fn to_table(report: &Report<'_>) -> Vec<String> {
    let Report { info, ref public_key, target, is_counted, cache } = *report;
    let params = info.params;
    let mut rows =
        vec![("params", params.to_string()), ("capacity", params.capacity().to_string())];
    if params.is_stateless() {
        rows.push(("remaining", "not counted".into()));
        rows.push(("unused", "it has no indices".into()));
    } else if is_counted {
        rows.push(("remaining", info.remaining.to_string()));
        rows.push(("unused", ranges(&info.unused)));
    }
    if info.is_replica {
        let hint = if is_counted { "" } else { "; --database counts them" };
        rows.push(("replica", format!("its indices are in a database{hint}")));
    }
    for unfinished in info.unfinished_moves.iter().filter(|it| it.missing) {
        let indices = ranges(&unfinished.indices);
        rows.push((
            "lost",
            format!("{indices}, which were on their way to {}", unfinished.destination),
        ));
    }
    let witness = match &info.witness {
        Some(path) => path.display().to_string(),
        None if info.awaits_witness => "on first use".into(),
        None => "none".into(),
    };
    let mut signature = format!("{} bytes", Sizes::written(params).signature);
    if let Some(bare) = Sizes::bare(params) {
        signature += &format!(", or {} with --bare", bare.signature);
    }
    match target {
        Ok(Some(target)) => rows.extend(target::facts(target, params)),
        Ok(None) => rows.push(("signature", signature)),
        Err(_) => rows.push(("target", UNKNOWN_TARGET.into())),
    }
    rows.push(("secret", if info.encrypted { "encrypted" } else { "not encrypted" }.into()));
    rows.push(("witness", witness));
    rows.push(("public key", public_key.to_string()));
    if let Some(cache) = cache {
        let passphrase = if info.encrypted { "the passphrase is right, " } else { "" };
        let cache = cache_word(cache);
        rows.push(("checked", format!("{passphrase}the root is right, the cache is {cache}")));
    }
    rows.iter().map(|(name, value)| format!("{name:12}{value}")).collect()
}
