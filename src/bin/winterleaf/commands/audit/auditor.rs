//! Recording each signature that a file has beside it, or holds.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use winterleaf::{Audit, SignatureInfo, Verification, VerifyingKey};

use super::held::{self, Held};
use super::paths::Entry;
use crate::commands::queue::{Judged, Queue};
use crate::commands::verdict;
use crate::failure::{Failure, Result};
use crate::framing::framed_like;
use crate::input::certificate::Signed;
use crate::input::cms::{self, Cms};
use crate::input::public_key::Expected;
use crate::input::signature::{self, Signature};
use crate::input::{armor, files, mixed_levels, recognize};

/// What follows a file's name in that of a signature beside it.
const DETACHED: [&str; 2] = [".sig", ".p7s"];

/// How deep CMS may lie inside other CMS.
const MAX_DEPTH: usize = 4;

#[derive(Default)]
pub struct Findings {
    pub audit: Audit<Rc<Path>>,
    pub valid: usize,
    pub failures: Vec<Failure>,
    /// How many files of directories neither have a signature nor hold one.
    pub unsigned: usize,
    /// How many signed things came along with others, and do not verify under this key.
    pub of_other_keys: usize,
}

impl Findings {
    fn count(&mut self, verdict: Result<()>) {
        match verdict {
            Ok(()) => self.valid += 1,
            Err(failure) => self.failures.push(failure),
        }
    }
}

pub struct Auditor<'a> {
    key: &'a VerifyingKey,
    expected: Option<Expected>,
    /// The files whose signatures are recorded. One can be reached in several ways.
    done: HashSet<PathBuf>,
    queue: Queue<'a>,
    /// The queue's files are not in these yet. Where order matters, use `up_to_date_findings`.
    findings: Findings,
}

impl<'a> Auditor<'a> {
    pub fn new(key: &'a VerifyingKey, expected: Option<Expected>) -> Self {
        Self {
            key,
            expected,
            done: HashSet::new(),
            queue: Queue::new(key),
            findings: Findings::default(),
        }
    }

    pub fn finish(mut self) -> Findings {
        self.record_queued();
        self.findings
    }

    /// The findings on every file so far, so that what is added to them comes in the files' order.
    fn up_to_date_findings(&mut self) -> &mut Findings {
        self.record_queued();
        &mut self.findings
    }

    fn record_queued(&mut self) {
        for Judged { signature_path, verdict, .. } in self.queue.record(&mut self.findings.audit) {
            let verdict =
                verdict.and_then(|info| verdict::check_set(self.expected, info, &signature_path));
            self.findings.count(verdict);
        }
    }

    pub fn add(&mut self, entry: Result<Entry>) {
        let entry = match entry {
            Ok(entry) => entry,
            Err(failure) => return self.up_to_date_findings().failures.push(failure),
        };
        let path = &entry.path;
        // A pipe that happens to be in a directory could block for ever.
        let is_there = |path: &Path| if entry.is_named { path.exists() } else { path.is_file() };
        let beside = DETACHED.map(|ending| files::with_suffix(path, ending));
        for signature in beside.iter().filter(|it| is_there(it)) {
            self.add_pair(signature, path);
        }
        let is_signed = beside.iter().any(|it| is_there(it));

        let signed_file = path.with_extension("");
        if is_detached(path) && is_there(&signed_file) {
            self.add_pair(path, &signed_file);
        } else if self.first_visit(path) {
            if is_signed {
                self.add_signed_file(path);
            } else {
                self.add_unsigned_file(&entry);
            }
        }
    }

    /// Marks `path` as done, and returns whether it was not done before.
    fn first_visit(&mut self, path: &Path) -> bool {
        // The last part is kept as it is, since a link stands beside another file than its target.
        let parent =
            path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let resolved = match (parent.canonicalize(), path.file_name()) {
            (Ok(parent), Some(name)) => parent.join(name),
            _ => path.into(),
        };
        self.done.insert(resolved)
    }

    /// Records the signature at `path`, which is for `file`.
    fn add_pair(&mut self, path: &Path, file: &Path) {
        if !self.first_visit(path) {
            return;
        }
        if !self.queue.offer(path, file) {
            let verdict = self.record_pair(path, file);
            self.up_to_date_findings().count(verdict);
        } else if self.queue.is_full() {
            self.record_queued();
        }
    }

    fn record_pair(&mut self, path: &Path, file: &Path) -> Result<()> {
        match signature::read(path, self.key, file)? {
            Signature::Plain(key, bytes) => {
                let message = files::open_named(file)?;
                let record =
                    |it: Verification<'_>| self.up_to_date_findings().audit.record(it, file.into());
                let info = verdict::plain(&key, &bytes, message, file, record)?;
                verdict::check_set(self.expected, info, path)
            }
            Signature::Cms(cms) => {
                self.record_cms(&cms, path, Some(file), 0)?;
                match cms.object.unverified_content() {
                    Some(content) => verdict::compare(content, files::open_named(file)?, file),
                    None => Ok(()),
                }
            }
        }
    }

    /// Records what the file at `path` holds in itself, apart from the signature beside it.
    fn add_signed_file(&mut self, path: &Path) {
        // If it cannot be read, verifying its signature has already failed for the same cause.
        let Ok(held) = held::in_file(path, self.key) else { return };
        let verdicts = self.record_held(held, path, 0);
        // A signed file may well be somebody else's certificate, so that is no failure.
        self.pass_over(&verdicts);
    }

    /// Records what a file with no signature beside it holds in itself.
    fn add_unsigned_file(&mut self, entry: &Entry) {
        let path = &entry.path;
        let held = match held::in_file(path, self.key) {
            Ok(held) => held,
            Err(failure) => return self.up_to_date_findings().failures.push(failure),
        };
        if held.is_empty() {
            if entry.is_named || is_detached(path) {
                self.up_to_date_findings().failures.push(nothing_to_verify(path));
            } else {
                self.findings.unsigned += 1;
            }
            return;
        }
        let verdicts = self.record_held(held, path, 0);
        if let Some(verdict) = self.best_of(verdicts) {
            self.up_to_date_findings().count(verdict);
        }
    }

    /// The verdict on each of `held` that can be read. The others count as failures at once.
    fn record_held(&mut self, held: Vec<Held>, path: &Path, depth: usize) -> Vec<Result<()>> {
        let mut verdicts = Vec::new();
        for one in held {
            match one {
                Held::Cms(cms) => verdicts.push(self.record_cms(&cms, path, None, depth)),
                Held::X509(der) => verdicts.push(self.record_x509(&der, path)),
                Held::Unreadable(failure) => {
                    self.up_to_date_findings().failures.push(failure.at(path))
                }
            }
        }
        verdicts
    }

    /// A bundle is valid if any of it is this key's, as the rest are its issuers.
    fn best_of(&mut self, verdicts: Vec<Result<()>>) -> Option<Result<()>> {
        if verdicts.iter().any(Result::is_ok) {
            self.pass_over(&verdicts);
            return Some(Ok(()));
        }
        verdicts.into_iter().next()
    }

    /// Counts the failures among `verdicts` as things that other keys signed.
    fn pass_over(&mut self, verdicts: &[Result<()>]) {
        self.findings.of_other_keys += verdicts.iter().filter(|it| it.is_err()).count();
    }

    /// Records the signers of `cms`, and whatever this key has signed of what it carries.
    fn record_cms(
        &mut self,
        cms: &Cms,
        path: &Path,
        file: Option<&Path>,
        depth: usize,
    ) -> Result<()> {
        let object = &cms.object;
        let carried = object.certificates().chain(object.crls());
        let mut verdicts = Vec::from_iter(carried.map(|der| self.record_x509(der, path)));
        if let Some(content) = object.unverified_content() {
            let held = held::in_bytes(content.to_vec(), self.key);
            if depth < MAX_DEPTH {
                verdicts.extend(self.record_held(held, path, depth + 1));
            } else if !held.is_empty() {
                self.leave_unread(Failure::new("its CMS is nested too deeply to be audited"), path);
            }
        }
        if object.has_countersignature() {
            self.leave_unread(
                Failure::new("it has a countersignature, which is not audited"),
                path,
            );
        }
        let has_signer =
            object.signatures().next().is_some() || !object.other_algorithms().is_empty();
        if object.has_unreadable_signer() {
            self.leave_unread(cms::unreadable_signer(), path);
        } else if !has_signer && let Some(verdict) = self.best_of(std::mem::take(&mut verdicts)) {
            // Such an object only carries certificates.
            return verdict;
        }
        self.pass_over(&verdicts);
        self.record_signers(cms, path, file)
    }

    fn leave_unread(&mut self, failure: Failure, path: &Path) {
        self.up_to_date_findings().failures.push(failure.at(path));
    }

    fn record_signers(&mut self, cms: &Cms, path: &Path, file: Option<&Path>) -> Result<()> {
        // The library asks for the content only if the CMS is detached. Its callback cannot fail,
        // so a failure to read is kept until it returns.
        let mut read = Ok(());
        let verdict = cms.object.audit(
            self.key,
            &mut self.up_to_date_findings().audit,
            path.into(),
            |content| {
                read = match file {
                    Some(file) => {
                        files::open_named(file).and_then(|it| files::stream(it, file, content))
                    }
                    None => Err(signed_file_missing(path)),
                };
            },
        );
        read?;
        let info = verdict.map_err(|error| cms.explain(self.key, error).at(path))?;
        verdict::check_set(self.expected, info, path)
    }

    /// Records a certificate, a CRL or a request, whatever algorithm it names: if this key signed
    /// it, the index is used.
    fn record_x509(&mut self, der: &[u8], path: &Path) -> Result<()> {
        let signed = Signed::parse(der).ok_or_else(|| nothing_to_verify(path))?;
        match self.verify_and_record(&signed, path) {
            Ok(info) => verdict::check_set(self.expected, info, path),
            Err(invalid) => {
                // A signature that cannot be judged must not be reported as invalid.
                signed.check_algorithm().map_err(|failure| failure.at(path))?;
                match mixed_levels::refusal(self.key, signed.signature) {
                    Some(unsupported) => Err(unsupported.at(path)),
                    None => Err(invalid),
                }
            }
        }
    }

    fn verify_and_record(&mut self, signed: &Signed<'_>, path: &Path) -> Result<SignatureInfo> {
        let key = framed_like(self.key, signed.signature).map_err(Failure::about(path))?;
        let record =
            |it: Verification<'_>| self.up_to_date_findings().audit.record(it, path.into());
        verdict::plain(&key, signed.signature, signed.body, path, record)
    }
}

fn is_detached(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    DETACHED.iter().any(|ending| name.ends_with(ending.as_bytes()))
}

fn signed_file_missing(path: &Path) -> Failure {
    Failure::new("the file that this signs is not beside it; put it there").at(path)
}

/// The failure for a file that should have a signature or hold one, and does not.
fn nothing_to_verify(path: &Path) -> Failure {
    if is_detached(path) {
        return signed_file_missing(path);
    }
    let content = files::peek(path, armor::MAX_LEN).map(armor::decode);
    let cause = "it has no FILE.sig or FILE.p7s, and is no whole CMS, certificate, CRL or request";
    match content.as_ref().and_then(recognize::foreign_signature) {
        Some(what) => Failure::new(format!("this is {what}, which is not supported here")).at(path),
        None => Failure::new(cause).at(path),
    }
}
