//! The lines or the JSON of `verify`, and its exit status.

use std::path::Path;

use const_oid::ObjectIdentifier;
use const_oid::db::rfc5911::ID_DATA;
use serde_json::{Value, json};
use winterleaf::SignatureInfo;

use super::verdict::valid;
use crate::failure::{Failure, Result, Status};
use crate::input::cms::Cms;
use crate::log::Name;
use crate::output::json_list::JsonList;
use crate::remedy::note_failure;
use crate::terminal::{note, print};

/// A valid signature.
pub struct Verified {
    pub info: SignatureInfo,
    /// Only CMS has one.
    pub content_type: Option<ObjectIdentifier>,
    /// If so, the verdict goes to standard error, so that it cannot mix with the content.
    pub content_went_to_a_stream: bool,
}

impl Verified {
    pub fn plain(info: SignatureInfo) -> Self {
        Self { info, content_type: None, content_went_to_a_stream: false }
    }

    pub fn cms(info: SignatureInfo, cms: &Cms) -> Self {
        Self { content_type: Some(cms.object.content_type()), ..Self::plain(info) }
    }

    fn print(&self, file: &Path) -> Result<()> {
        let form = match self.content_type {
            None => String::new(),
            Some(ID_DATA) => "CMS, ".into(),
            Some(other) => format!("CMS of content type {other}, "),
        };
        let line = valid(file, &form, self.info);
        if self.content_went_to_a_stream {
            note(line);
            return Ok(());
        }
        print(line)
    }
}

/// Reports the verdict of each file, and counts those that are not valid.
pub struct Tally {
    invalid: usize,
    not_checked: usize,
    json: Option<JsonList>,
}

impl Tally {
    pub fn new(json: bool) -> Self {
        Self { invalid: 0, not_checked: 0, json: json.then(JsonList::default) }
    }

    /// Reports a run of one file, whose failure is the command's own.
    pub fn only(self, file: &Path, outcome: Result<Verified>) -> Result<()> {
        let Some(mut json) = self.json else { return outcome?.print(file) };
        let printed = json.push(&to_json(file, &outcome)).and_then(|()| json.finish());
        outcome.and(printed)
    }

    /// Reports one of several files. The cause of a failure goes with its line.
    pub fn add(&mut self, file: &Path, outcome: Result<Verified>) -> Result<()> {
        match (&mut self.json, &outcome) {
            (Some(json), _) => json.push(&to_json(file, &outcome))?,
            (None, Ok(verified)) => verified.print(file)?,
            (None, Err(failure)) => {
                print(format_args!("{}: {}", file.display(), verdict(failure).to_uppercase()))?
            }
        }
        let Err(failure) = outcome else { return Ok(()) };
        match failure.status {
            Status::Invalid => self.invalid += 1,
            Status::Other => self.not_checked += 1,
        }
        note_failure("error", &failure);
        Ok(())
    }

    /// As in `audit`, the status says "invalid" only if every file could be checked.
    pub fn finish(self, files: usize) -> Result<()> {
        let Self { invalid, not_checked, json } = self;
        json.map_or(Ok(()), JsonList::finish)?;
        let summary =
            format!("of {files} files, {invalid} failed and {not_checked} could not be checked");
        if not_checked > 0 {
            Err(Failure::new(summary))
        } else if invalid > 0 {
            Err(Failure::invalid(summary))
        } else {
            Ok(())
        }
    }
}

fn verdict(failure: &Failure) -> &'static str {
    match failure.status {
        Status::Invalid => "failed",
        Status::Other => "not checked",
    }
}

fn to_json(file: &Path, outcome: &Result<Verified>) -> Value {
    let mut facts = json!({ "file": Name::as_given(file), "valid": outcome.is_ok() });
    match outcome {
        Ok(Verified { info, content_type, .. }) => {
            facts["verdict"] = json!("valid");
            facts["params"] = json!(info.params.to_string());
            facts["index"] = json!(info.index);
            facts["form"] = json!(if content_type.is_some() { "cms" } else { "plain" });
            if let Some(content_type) = content_type {
                facts["content_type"] = json!(content_type.to_string());
            }
        }
        Err(failure) => {
            facts["verdict"] = json!(verdict(failure));
            facts["error"] = json!(failure.message);
        }
    }
    facts
}
