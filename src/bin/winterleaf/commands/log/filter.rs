//! Which records `winterleaf log` shows.

use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PathBufValueParser, TypedValueParser};
use der::DateTime;

use crate::failure::{Failure, Result};
use crate::log::{Event, Name, Record};

#[derive(Args)]
pub struct Filter {
    /// Only what used, moved or gave up this index, or any from FIRST to just below END
    #[arg(long, value_name = "N|FIRST..END", value_parser = indices)]
    index: Option<RangeInclusive<u64>>,
    /// Only signatures of a file, or in a file, whose path ends in this
    #[arg(long, value_name = "NAME", value_parser = PathBufValueParser::new().map(WantedFile::new))]
    file: Option<WantedFile>,
    /// Only signatures of content whose SHA-256, or the digest signed for it, starts with these digits
    #[arg(long, value_name = "HEX", value_parser = digest_prefix)]
    sha256: Option<String>,
    /// Only from this time on, in UTC: 2030-01-31 or 2030-01-31T12:00:00Z
    #[arg(long, value_name = "TIME", value_parser = |text: &str| time(text, "00:00:00"))]
    since: Option<DateTime>,
    /// Only up to this time, or to the end of this day
    #[arg(long, value_name = "TIME", value_parser = |text: &str| time(text, "23:59:59"))]
    until: Option<DateTime>,
}

type Parsed<T> = std::result::Result<T, &'static str>;

fn indices(text: &str) -> Parsed<RangeInclusive<u64>> {
    const USAGE: &str = "give an index such as 4711, or two rising ones such as 4000..5000";

    let number = |text: &str| text.trim().parse::<u64>().map_err(|_| USAGE);
    let Some((first, end)) = text.split_once("..") else {
        let index = number(text)?;
        return Ok(index..=index);
    };
    let first = number(first)?;
    let end = number(end)?;
    if first < end { Ok(first..=end - 1) } else { Err(USAGE) }
}

fn digest_prefix(text: &str) -> Parsed<String> {
    // OpenSSL and keytool show a fingerprint in upper case, with colons.
    let digits = text.trim().replace(':', "").to_ascii_lowercase();
    let is_hex = digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    if is_hex && (1..=128).contains(&digits.len()) {
        return Ok(digits);
    }
    Err("give the 64 hex digits of a SHA-256, or the first few of them")
}

/// Reads a time as the log shows it. A day alone stands for `time_of_day` on it.
fn time(text: &str, time_of_day: &str) -> Parsed<DateTime> {
    let text = text.trim();
    let whole = if text.contains('T') { text.into() } else { format!("{text}T{time_of_day}Z") };
    whole.parse().map_err(|_| "give a day such as 2030-01-31, or UTC such as 2030-01-31T12:00:00Z")
}

#[derive(Clone)]
struct WantedFile {
    as_given: Name,
    /// This is what `sign` would record for the same argument, such as `../a` or `./a`.
    absolute: Name,
}

impl WantedFile {
    fn new(path: PathBuf) -> Self {
        Self { as_given: Name::as_given(&path), absolute: Name::absolute(&path) }
    }

    fn is_named_in(&self, event: &Event) -> bool {
        let is_wanted = |name: &Name| name.ends_with(&self.as_given) || *name == self.absolute;
        match event {
            Event::Sign { file, output, .. } => is_wanted(file) || is_wanted(output),
            Event::Certificate { output, .. } => is_wanted(output),
            _ => false,
        }
    }
}

impl Filter {
    pub fn check(&self) -> Result<()> {
        if self.since.zip(self.until).is_some_and(|(since, until)| until < since) {
            return Err(Failure::new("--until is before --since; swap them"));
        }
        Ok(())
    }

    pub fn asks_for_an_index(&self) -> bool {
        self.index.is_some()
    }

    pub fn matches(&self, record: &Record) -> bool {
        let event = &record.event;
        let time = || record.time.as_ref()?.parse::<DateTime>().ok();
        self.index.as_ref().is_none_or(|wanted| takes_any_of(event, wanted))
            && self.file.as_ref().is_none_or(|wanted| wanted.is_named_in(event))
            && self.sha256.as_ref().is_none_or(|prefix| has_digest(event, prefix))
            && self.since.is_none_or(|since| time().is_some_and(|time| since <= time))
            && self.until.is_none_or(|until| time().is_some_and(|time| time <= until))
    }
}

/// Whether `event` says what became of one of the `wanted` indices.
fn takes_any_of(event: &Event, wanted: &RangeInclusive<u64>) -> bool {
    let overlaps = |range: &Range<u64>| range.start <= *wanted.end() && *wanted.start() < range.end;
    match event {
        Event::Sign { index, .. } | Event::Certificate { index, .. } => {
            index.is_some_and(|index| wanted.contains(&index))
        }
        Event::Split { indices, .. }
        | Event::PostgresImport { indices }
        | Event::Recover { given_up: indices, .. }
        | Event::PostgresRetire { given_up: indices } => indices.ranges().iter().any(overlaps),
        // The indices below those that arrived were the other signer's.
        Event::Import { unused, .. } => {
            unused.ranges().first().is_none_or(|first| *wanted.start() < first.start)
        }
        Event::Receive { .. } | Event::Activate { .. } | Event::PostgresResume { .. } => false,
    }
}

fn has_digest(event: &Event, prefix: &str) -> bool {
    match event {
        Event::Sign { sha256, digest, .. } => {
            sha256.starts_with(prefix) || digest.as_ref().is_some_and(|it| it.starts_with(prefix))
        }
        Event::Certificate { sha256, fingerprint, .. } => {
            sha256.starts_with(prefix) || fingerprint.starts_with(prefix)
        }
        _ => false,
    }
}
