//! `winterleaf info` and `winterleaf params`.

use std::ops::Range;

use serde_json::{Value, json};
use winterleaf::Params;
use winterleaf::store::{KeyDir, KeyInfo};

use crate::args::{Info, ListParams};
use crate::failure::{Failure, Result};
use crate::{note, print};

pub fn key(args: &Info) -> Result<()> {
    let info = KeyDir::new(&args.dir)?.info()?;
    let KeyInfo { params, public_key, remaining, next_index, .. } = info;
    info.problem.iter().for_each(|(_, problem)| note(format_args!("warning: {problem}")));
    let witness = info.witness.map(|path| path.display().to_string());
    if args.json {
        let mut facts = describe(params);
        facts["remaining"] = json!((!params.is_stateless()).then_some(remaining));
        facts["next_index"] = json!(next_index);
        facts["unused"] = info.unused.iter().map(|range| json!([range.start, range.end])).collect();
        facts["public_key"] = json!(public_key.to_string());
        facts["encrypted"] = json!(info.encrypted);
        facts["witness"] = json!(witness);
        facts["problem"] = json!(info.problem.as_ref().map(|(_, text)| text));
        return print(facts);
    }
    warn_if_few(params, remaining, None);
    let witness =
        witness.as_deref().unwrap_or(if info.awaits_witness { "on first use" } else { "none" });
    let remaining =
        if params.is_stateless() { "not counted".into() } else { remaining.to_string() };
    let unused =
        if params.is_stateless() { "it has no indices".into() } else { ranges(&info.unused) };
    print(format_args!(
        "params      {params}\ncapacity    {}\nremaining   {remaining}\nunused      {unused}\n\
         signature   {} bytes\nsecret      {}\nwitness     {witness}\npublic key  {public_key}",
        params.capacity(),
        params.signature_len(),
        if info.encrypted { "encrypted" } else { "not encrypted" },
    ))
}

pub fn warn_if_few(params: Params, remaining: u64, below: Option<u64>) {
    if remaining < below.unwrap_or((params.capacity() / 10).clamp(1, 1000)) {
        note(format_args!(
            "warning: only {remaining} signatures are left here; unless there are more elsewhere, \
             roll out a new key while this one can still sign it"
        ));
    }
}

/// Each as `first..end`, without the end.
pub fn ranges(ranges: &[Range<u64>]) -> String {
    let each: Vec<String> = ranges.iter().map(|range| format!("{range:?}")).collect();
    if each.is_empty() { "none".into() } else { each.join(", ") }
}

pub fn params(args: &ListParams) -> Result<()> {
    let sets = select(args.filter.as_deref().unwrap_or_default())?;
    if args.json {
        return print(Value::Array(sets.into_iter().map(describe).collect()));
    }
    let width = sets.iter().map(|set| set.to_string().len()).max().unwrap_or(0);
    let row = |[name, key, signature, capacity, standard]: [&str; 5]| {
        print(format_args!("{name:width$}  {key:>9}  {signature:>15}  {capacity:>8}  {standard}"))
    };
    row(["name", "key bytes", "signature bytes", "capacity", "standard"])?;
    for set in &sets {
        let capacity = match set.capacity() {
            u64::MAX => "2^64-1".into(),
            capacity => format!("2^{}", capacity.ilog2()),
        };
        let sizes = [set.public_key_len(), set.signature_len()].map(|len| len.to_string());
        row([&set.to_string(), &sizes[0], &sizes[1], &capacity, set.defined_in()])?;
    }
    if args.filter.is_none() {
        note(
            "HSS stacks 1 to 8 LMS levels, top first: winterleaf params HSS_SHA256_M32_H15_W8+H10_W8",
        );
    }
    Ok(())
}

/// The set with this name, or else all whose names contain it.
fn select(filter: &str) -> Result<Vec<Params>> {
    let fold = |name: &str| name.to_uppercase().replace('-', "_");
    filter.parse().map(|params| vec![params]).or_else(|error: winterleaf::Error| {
        let (filter, hss) = (fold(filter), fold(filter).starts_with("HSS"));
        let sets = Params::standard_sets();
        #[cfg(feature = "sphincs")]
        let sets = sets.chain(winterleaf::sphincs::Params::all().map(Params::Sphincs));
        let names = sets.map(|set| set.to_string());
        let names = names.map(|name| if hss { name.replace("LMS", "HSS") } else { name });
        let sets: Vec<Params> = names
            .filter(|name| fold(name).contains(&filter))
            .filter_map(|name| name.parse().ok())
            .collect();
        if sets.is_empty() { Err(Failure::from(error)) } else { Ok(sets) }
    })
}

pub fn describe(params: Params) -> Value {
    json!({
        "params": params.to_string(),
        "scheme": params.scheme().to_string(),
        "standard": params.is_standard(),
        "defined_in": params.defined_in(),
        "capacity": params.capacity(),
        "public_key_bytes": params.public_key_len(),
        "signature_bytes": params.signature_len(),
    })
}
