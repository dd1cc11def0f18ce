//! A record as a line for people. Names come last, so that none can pass for another column.

use crate::key::report::ranges;
use crate::log::{Event, Form, Indices, Record};

pub fn line(record: &Record) -> String {
    let time = record.time.as_deref().unwrap_or("no time");
    let (event, details) = describe(&record.event);
    format!("{time:20}  {event:11}  {details}")
}

fn describe(event: &Event) -> (&'static str, String) {
    let list = |indices: &Indices| ranges(&indices.ranges());
    match event {
        Event::Sign { index, file, sha256, digest, form, .. } => {
            let name = match form {
                Form::Plain if digest.is_some() => "sign digest",
                Form::Plain => "sign",
                Form::Cms | Form::CmsAttached => "sign CMS",
            };
            let other_digest = digest.as_ref().filter(|digest| *digest != sha256);
            let signed = other_digest.map(|it| format!("signed {it}  ")).unwrap_or_default();
            (name, format!("{}  {sha256}  {signed}{file}", index_column(*index)))
        }
        Event::Certificate { index, subject, serial, sha256, .. } => {
            let index = index_column(*index);
            ("certificate", format!("{index}  {sha256}  serial {serial}, for {subject}"))
        }
        Event::Split { indices, to } => ("split", format!("moved {} to {to}", list(indices))),
        Event::Receive { unused, from } => ("split", format!("got {} from {from}", list(unused))),
        Event::Import { unused, from, signer } => {
            ("import", format!("got {} from the {signer} key {from}", list(unused)))
        }
        Event::Activate { unused } => ("activate", format!("vouched for {}", list(unused))),
        Event::Recover { given_up, unused, assumed } => {
            let kept = if *assumed { "vouched for" } else { "kept" };
            ("recover", format!("gave up {}; {kept} {}", list(given_up), list(unused)))
        }
        Event::PostgresImport { indices } => {
            ("postgres", format!("imported {} into the database", list(indices)))
        }
        Event::PostgresResume { unused } => ("postgres", format!("resumed {}", list(unused))),
        Event::PostgresRetire { given_up } => ("postgres", format!("retired {}", list(given_up))),
    }
}

fn index_column(index: Option<u64>) -> String {
    let text = index.map_or("no index".into(), |index| format!("index {index}"));
    format!("{text:11}")
}
