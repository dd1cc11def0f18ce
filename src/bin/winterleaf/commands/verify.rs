//! `winterleaf verify`.

use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use winterleaf::{SignatureInfo, VerifyingKey};

use super::args::PublicKeyArgs;
use super::forms::Forms;
use super::queue::{Judged, Queue};
use super::receipts::check_apart_from_json;
use super::tally::{Tally, Verified};
use super::verdict::{check_set, compare};
use crate::failure::{Failure, Result};
use crate::input::cms::{self, Cms};
use crate::input::digest::DigestArgs;
use crate::input::files::{self, is_standard};
use crate::input::recognize;
use crate::input::signature::{self, Signature};
use crate::key::target::TargetArgs;
use crate::output::destination::{Form, Spared};
use crate::terminal::note;

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    key: PublicKeyArgs,
    /// The signature, plain or CMS, as binary, hex, base64, PEM or an array [default: FILE.sig, or FILE.p7s]
    #[arg(long, value_name = "SIG")]
    signature: Option<PathBuf>,
    #[command(flatten)]
    digest: DigestArgs,
    #[command(flatten)]
    target: TargetArgs,
    /// FILE is CMS that holds what was signed
    #[arg(long, conflicts_with = "signature")]
    attached: bool,
    /// Where that content goes, if it is valid; - is standard output
    #[arg(long, value_name = "FILE", requires = "attached")]
    output: Option<PathBuf>,
    /// Print JSON: the verdict of each file
    #[arg(long)]
    json: bool,
    /// The files that were signed; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

pub fn run(args: &Verify) -> Result<()> {
    let inputs = [&args.key.public_key].into_iter().chain(&args.files).chain(&args.signature);
    files::one_standard_input(inputs)?;
    if let [file] = &args.files[..] {
        let outcome = one(args, &trusted(args)?, file);
        return Tally::new(args.json).only(file, outcome);
    }
    let reads_standard_input = args.files.iter().any(|file| is_standard(file));
    if args.signature.is_some() || args.output.is_some() || reads_standard_input {
        return Err(Failure::new(
            "--signature, --output and - go with one FILE only; verify the files one by one",
        ));
    }
    many(args, &trusted(args)?)
}

/// The key, and the forms in which its signatures are to be.
struct Trusted {
    key: VerifyingKey,
    forms: Forms,
}

fn trusted(args: &Verify) -> Result<Trusted> {
    let key = args.key.read()?;
    let forms = Forms::new(args.target.for_key(&args.key.public_key, &key)?, &args.digest)?;
    if args.attached {
        forms.check_cms()?;
    }
    Ok(Trusted { key, forms })
}

/// Gives each file its verdict, in their order, whatever the others get.
fn many(args: &Verify, trusted: &Trusted) -> Result<()> {
    let mut tally = Tally::new(args.json);
    let mut queue = Queue::new(&trusted.key);
    let may_queue = !args.attached && trusted.forms.is_default();
    for file in &args.files {
        let is_queued = may_queue && queue.offer(&files::signature_path(file), file);
        if !is_queued || queue.is_full() {
            report_queued(args, &mut queue, &mut tally)?;
        }
        if !is_queued {
            tally.add(file, one(args, trusted, file))?;
        }
    }
    report_queued(args, &mut queue, &mut tally)?;
    tally.finish(args.files.len())
}

fn report_queued(args: &Verify, queue: &mut Queue<'_>, tally: &mut Tally) -> Result<()> {
    for Judged { file, signature_path, verdict } in queue.verify() {
        let verdict = verdict.map(Verified::plain);
        tally.add(&file, accept(args, &file, &signature_path, verdict))?;
    }
    Ok(())
}

/// Verifies one file in constant memory.
fn one(args: &Verify, trusted: &Trusted, file: &PathBuf) -> Result<Verified> {
    let key = &trusted.key;
    if args.attached {
        return attached(args, key, file);
    }
    let message = files::open(file)?;
    let path = match &args.signature {
        Some(path) => path.clone(),
        None => beside(file, key)?,
    };
    let verdict = check_signature(&path, trusted, message, file);
    accept(args, file, &path, verdict)
}

/// Fails unless the signature at `path` is valid for `file`, and of the set that was asked for.
fn accept(args: &Verify, file: &Path, path: &Path, verdict: Result<Verified>) -> Result<Verified> {
    let other = files::with_suffix(file, ".p7s");
    if verdict.is_err() && args.signature.is_none() && other != path && other.exists() {
        note(format_args!(
            "This is about {}; for {}, give --signature.",
            path.display(),
            other.display()
        ));
    }
    let verified = verdict?;
    check_set(args.key.scheme, verified.info, path)?;
    Ok(verified)
}

/// Verifies that the signature at `path` is for `file`, which is open as `message`.
fn check_signature(
    path: &Path,
    Trusted { key, forms }: &Trusted,
    message: impl Read,
    file: &Path,
) -> Result<Verified> {
    match signature::read(path, key, file)? {
        Signature::Plain(key, bytes) => {
            let info = forms.verify(&key, &bytes, path, message, file)?;
            Ok(Verified::plain(info))
        }
        Signature::Cms(cms) => {
            forms.check_cms().map_err(|failure| failure.at(path))?;
            let info = with_file(&cms, path, key, message, file)?;
            Ok(Verified::cms(info, &cms))
        }
    }
}

/// `FILE.sig`, or `FILE.p7s` if only that is there.
fn beside(file: &Path, key: &VerifyingKey) -> Result<PathBuf> {
    let refuse = |cause: &str| Err(Failure::new(cause).at(file));
    if is_standard(file) {
        return refuse("standard input has no FILE.sig; give --signature");
    }
    let sig = files::signature_path(file);
    if sig.exists() {
        return Ok(sig);
    }
    let p7s = files::with_suffix(file, ".p7s");
    if p7s.exists() {
        return Ok(p7s);
    }
    if cms::is_cms_file(file) {
        return refuse("this is CMS; give the file that it signs, or --attached if it holds it");
    }
    if signature::is_signature(file, key) {
        return refuse("this is a signature; give the file that it signs");
    }
    // Opening it will fail, with a message that names the file that is missing.
    Ok(sig)
}

/// Verifies that `cms`, which was read from `path`, is for `file`, which is open as `message`.
fn with_file(
    cms: &Cms,
    path: &Path,
    key: &VerifyingKey,
    message: impl Read,
    file: &Path,
) -> Result<SignatureInfo> {
    let refused = |error| cms.explain(key, error).at(path);
    let info = if cms.object.is_detached() {
        let mut verification = cms.object.start_detached(key).map_err(refused)?;
        files::stream(message, file, &mut verification)?;
        verification.finish().map_err(|error| cms.explain(key, error).at(file))?
    } else {
        let attached = cms.object.verify_attached(key).map_err(refused)?;
        compare(attached.content, message, file)?;
        attached.signature
    };
    warn_if_legacy(cms);
    Ok(info)
}

fn attached(args: &Verify, key: &VerifyingKey, file: &PathBuf) -> Result<Verified> {
    let cms = read_attached(file)?;
    let attached = cms.object.verify_attached(key).map_err(|it| cms.explain(key, it).at(file))?;
    check_set(args.key.scheme, attached.signature, file)?;
    warn_if_legacy(&cms);
    let verified = Verified::cms(attached.signature, &cms);
    let Some(path) = &args.output else { return Ok(verified) };
    let mut spared = Spared::inputs([file, &args.key.public_key]);
    let output = spared.output(path, attached.content.len(), Form::Binary)?;
    if args.json {
        check_apart_from_json(&output)?;
    }
    output.write(attached.content)?;
    Ok(Verified { content_went_to_a_stream: output.target().is_none(), ..verified })
}

fn read_attached(file: &Path) -> Result<Cms> {
    let content = cms::read(file)?;
    Cms::parse(&content.bytes).map_err(|error| {
        if let Some(unsupported) = recognize::unsupported_signature(&content) {
            return unsupported.at(file);
        }
        let cause = recognize::mistake(&content, "CMS").unwrap_or(error.to_string());
        Failure::invalid(cause).at(file)
    })
}

fn warn_if_legacy(cms: &Cms) {
    if cms.is_legacy {
        note("warning: this CMS has a legacy encoding, from before RFC 9708");
    }
}
