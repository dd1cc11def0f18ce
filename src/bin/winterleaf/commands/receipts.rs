//! What is recorded and printed of each signature that is made.

use std::path::Path;

use serde::Serialize;
use winterleaf::VerifyingKey;
use winterleaf::store::KeyInfo;

use crate::failure::{Failure, Result};
use crate::framing::{Sizes, framed_like};
use crate::input::message::Message;
use crate::log::{Event, Form, Log, Name, Record};
use crate::output::destination::Output;
use crate::output::json_list::JsonList;
use crate::terminal::print;

/// Releases the signatures of one run of `sign`.
pub struct Receipts<'a> {
    info: &'a KeyInfo,
    form: Form,
    log: Log<'a>,
    json: Option<JsonList>,
    /// The signatures are the result, so a failure to report one does not stop the others.
    reported: Result<()>,
}

/// An item of `sign --json`.
#[derive(Serialize)]
struct Receipt {
    #[serde(flatten)]
    record: Record,
    params: String,
    logged: bool,
}

impl<'a> Receipts<'a> {
    pub fn new(dir: &'a Path, info: &'a KeyInfo, form: Form, json: bool) -> Self {
        Self { info, form, log: Log::of(dir), json: json.then(JsonList::default), reported: Ok(()) }
    }

    /// Records that `message` got `signature`, and only then releases that to `output`.
    pub fn release(
        &mut self,
        message: &Message<'_>,
        signature: &[u8],
        output: &Output,
    ) -> Result<()> {
        let record = Record::now(Event::Sign {
            index: index_at_end(signature, self.info),
            file: Name::absolute(message.path()),
            sha256: hex::encode(message.sha256()),
            digest: message.signed_digest().map(hex::encode),
            form: self.form,
            output: Name::absolute(output.path()),
        });
        let mut logged = false;
        output.write_announced(signature, || logged = self.log.append(&record))?;
        let printed = match &mut self.json {
            Some(json) => {
                json.push(&Receipt { record, params: self.info.params.to_string(), logged })
            }
            None => print_written(output),
        };
        if self.reported.is_ok() {
            self.reported = printed;
        }
        Ok(())
    }

    /// Ends the report. After a failed `outcome`, it has the signatures that were made before.
    pub fn finish(self, outcome: Result<()>) -> Result<()> {
        let finished = self.json.map_or(Ok(()), JsonList::finish);
        outcome.and(self.reported).and(finished)
    }
}

pub fn print_written(output: &Output) -> Result<()> {
    if output.target().is_none() {
        return Ok(());
    }
    print(format_args!("wrote {}", output.path().display()))
}

/// Fails if `output` would mix its bytes with the JSON.
pub fn check_apart_from_json(output: &Output) -> Result<()> {
    if output.is_standard() {
        return Err(Failure::new("--json needs standard output for itself; give --output FILE"));
    }
    Ok(())
}

/// The index of the signature that `bytes` end with, which the key of `info` has just made.
///
/// A signature is the last field of a certificate (RFC 5280 §4.1), and of CMS whose one signer has
/// no unsigned attributes (RFC 5652 §5.3). Parsing the CMS instead would copy its content.
pub fn index_at_end(bytes: &[u8], info: &KeyInfo) -> Option<u64> {
    let start = bytes.len().saturating_sub(Sizes::written(info.params).signature);
    let signature = &bytes[start..];
    let key = VerifyingKey::pinned(info.params, &info.public_key).ok()?;
    framed_like(&key, signature).ok()?.parse(signature).ok()?.index
}
