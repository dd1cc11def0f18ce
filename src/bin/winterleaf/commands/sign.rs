//! `winterleaf sign`. All that can be checked is checked before an index is spent.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;
use winterleaf::pkix::cms::{self, MAX_ATTACHED_LEN};
use winterleaf::store::KeyInfo;
use winterleaf::{Params, Search, Signer, VerifyingKey};

use super::forms::Forms;
use super::plan::quantity;
use super::receipts::{self, Receipts};
use crate::failure::{Failure, Result};
use crate::framing::{HSS_FRAMING, Sizes, framed};
use crate::input::digest::{DigestArgs, Reading};
use crate::input::files::{self, is_standard};
use crate::input::message::Message;
use crate::input::{certificate, public_key};
use crate::key::target::TargetArgs;
use crate::key::unlock::{self, SignerArgs};
use crate::log;
use crate::output::destination::{Form, Output, Spared};
use crate::output::stream;

#[derive(Args)]
pub struct Sign {
    /// Where the signature goes; - is standard output [default: FILE.sig, .p7s or .p7m]
    #[arg(long, value_name = "SIG")]
    output: Option<PathBuf>,
    /// Write a bare LMS signature, without HSS framing
    #[arg(long, conflicts_with = "cms")]
    bare: bool,
    /// Write the signature as one line of hex
    #[arg(long, conflicts_with = "cms")]
    hex: bool,
    #[command(flatten)]
    digest: DigestArgs,
    #[command(flatten)]
    target: TargetArgs,
    /// Write CMS SignedData, to FILE.p7s
    #[arg(long)]
    cms: bool,
    /// Put the file inside the CMS, in FILE.p7m
    #[arg(long, requires = "cms")]
    attached: bool,
    /// Have the CMS signature cover the file itself, not attributes with its digest
    #[arg(long, requires = "cms")]
    no_signed_attributes: bool,
    /// The key's certificate for the CMS, and those of its issuers: a PEM bundle, or given again
    #[arg(long, value_name = "CERT", requires = "cms")]
    certificate: Vec<PathBuf>,
    /// Try N randomisers, such as 2^24, for the signature that verifies soonest; for short files
    #[arg(long, value_name = "N", value_parser = search, conflicts_with = "cms")]
    search: Option<Search>,
    /// Print JSON: what the log records of each signature
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    signer: SignerArgs,
    /// The files to sign; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

fn search(text: &str) -> std::result::Result<Search, &'static str> {
    let search = quantity::count(text).ok().and_then(|count| Search::new(count).ok());
    search.ok_or("give a whole number from 1 to 2^32, such as 5000, 1e6 or 2^24")
}

/// What is written for a file.
struct Format {
    container: Container,
    /// The bytes that it takes. For CMS this is an upper bound, without any attached content.
    len: usize,
    reading: Reading,
}

enum Container {
    /// The RFC encoding alone, in which one LMS tree may be framed or bare.
    None {
        search: Option<Search>,
    },
    Detached(cms::Builder),
    Attached(cms::Builder),
}

impl Format {
    fn choose(args: &Sign, info: &KeyInfo) -> Result<Self> {
        let params = info.params;
        let unfit = |option: &str, needs: &str| {
            Failure::new(format!("{option} needs {needs}, and this key is {params}; leave it out"))
        };
        let forms = Forms::new(args.target.for_directory(&args.signer.key, params)?, &args.digest)?;
        if args.cms {
            forms.check_cms()?;
            if !(matches!(params, Params::Lms(_)) && params.is_standard()) {
                return Err(unfit("--cms", "a standard HSS or LMS key"));
            }
            return Self::cms(args, info, forms.reading);
        }
        if args.search.is_some() && params.is_stateless() {
            return Err(unfit("--search", "an LMS, HSS or XMSS key"));
        }
        let sizes = if forms.is_bare(params, args.bare)? {
            Sizes::bare(params).ok_or_else(|| unfit("--bare", "one LMS tree"))?
        } else {
            Sizes::written(params)
        };
        let container = Container::None { search: args.search };
        Ok(Self { container, len: sizes.signature, reading: forms.reading })
    }

    fn cms(args: &Sign, info: &KeyInfo, reading: Reading) -> Result<Self> {
        let mut certificates = Vec::new();
        for path in &args.certificate {
            for saved in certificate::read_bundle(path)? {
                certificates.push((saved, path));
            }
        }
        // The builder wants the signer's own first, and a bundle may start with its root.
        let own = framed(&VerifyingKey::pinned(info.params, &info.public_key)?).to_bytes();
        certificates.sort_by_cached_key(|(saved, _)| {
            !public_key::parse(&saved.content, None).is_ok_and(|key| key.to_bytes() == own)
        });

        let mut builder = cms::Builder::new().signed_attributes(!args.no_signed_attributes);
        let mut len = Sizes::written(info.params).signature + 1024;
        for (saved, path) in certificates {
            builder = builder.certificate(&saved.content.bytes).map_err(Failure::about(path))?;
            len += saved.content.bytes.len();
        }
        let container =
            if args.attached { Container::Attached(builder) } else { Container::Detached(builder) };
        Ok(Self { container, len, reading })
    }

    fn suffix(&self) -> &'static str {
        match self.container {
            Container::None { .. } => ".sig",
            Container::Detached(_) => ".p7s",
            Container::Attached(_) => ".p7m",
        }
    }

    fn logged_as(&self) -> log::Form {
        match self.container {
            Container::None { .. } => log::Form::Plain,
            Container::Detached(_) => log::Form::Cms,
            Container::Attached(_) => log::Form::CmsAttached,
        }
    }

    fn sign(&self, signer: &mut Signer, message: &mut Message<'_>) -> Result<Vec<u8>> {
        // The digest comes first, so a message that the target cannot take spends no index.
        if let Some(digest) = message.digest(self.reading)? {
            return Ok(self.reframe(&match self.container {
                Container::None { search: Some(search) } => {
                    signer.sign_searched(&digest, search)?
                }
                _ => signer.sign(&digest)?,
            }));
        }
        Ok(match &self.container {
            Container::None { search: Some(search) } => {
                let content = message.read_whole(longest_to_search(*search), too_long_to_search)?;
                self.reframe(&signer.sign_searched(&content, *search)?)
            }
            Container::None { search: None } => {
                let mut signing = signer.start()?;
                message.stream(&mut signing)?;
                let signature = signing.finish()?;
                self.reframe(&signature)
            }
            Container::Detached(builder) => {
                let mut signing = builder.start_detached(signer)?;
                message.stream(&mut signing)?;
                signing.finish()?
            }
            Container::Attached(builder) => {
                let content = message.read_whole(MAX_ATTACHED_LEN, too_long_to_attach)?;
                builder.sign_attached(signer, &content)?
            }
        })
    }

    /// Adds HSS framing to `signature`, or takes it off, so that it is `self.len` bytes long.
    fn reframe(&self, signature: &[u8]) -> Vec<u8> {
        match signature.len().checked_sub(self.len) {
            Some(framing) => signature[framing..].to_vec(),
            None => [&HSS_FRAMING, signature].concat(),
        }
    }
}

fn too_long_to_attach() -> Failure {
    Failure::new("this is over 64 MiB; sign it without --attached")
}

/// The whole file is held in memory, so its length has a limit even for few candidates.
fn longest_to_search(search: Search) -> usize {
    search.max_message_len().min(64 << 20)
}

fn too_long_to_search() -> Failure {
    Failure::new(
        "this is too long for --search, which takes at most 64 MiB, and 2^38 bytes for all \
         candidates together (16 KiB for 2^24); sign a digest of it, or try fewer candidates",
    )
}

struct Job<'a> {
    file: &'a Path,
    /// A pipe must stay open. A regular file is opened again, as there may be thousands.
    message: Option<Message<'a>>,
    output: Output,
}

pub fn run(args: &Sign) -> Result<()> {
    let info = args.signer.info()?;
    files::one_standard_input(inputs(args))?;
    let format = Format::choose(args, &info)?;
    let jobs = plan(args, &format)?;
    let receipts = Receipts::new(&args.signer.key, &info, format.logged_as(), args.json);
    #[cfg(feature = "sphincs")]
    if info.params.is_stateless() {
        let key = crate::key::stateless::open(&args.signer, &info)?;
        return sign_all(jobs, receipts, |message| {
            crate::key::stateless::sign(&key, message, format.reading)
        });
    }
    unlock::with_signer(&args.signer, &info, jobs.len() as u64, |signer| {
        sign_all(jobs, receipts, |message| format.sign(signer, message))
    })
}

fn sign_all(
    jobs: Vec<Job<'_>>,
    mut receipts: Receipts<'_>,
    mut sign: impl FnMut(&mut Message<'_>) -> Result<Vec<u8>>,
) -> Result<()> {
    let outcome = jobs.into_iter().try_for_each(|Job { file, message, output }| {
        let mut message = match message {
            Some(open) => open,
            None => Message::open(file)?,
        };
        output.check_open()?;
        let signature = sign(&mut message)?;
        receipts.release(&message, &signature, &output)
    });
    receipts.finish(outcome)
}

fn inputs(args: &Sign) -> impl Iterator<Item = &PathBuf> {
    args.files.iter().chain(&args.certificate).chain(&args.signer.passphrase.passphrase_file)
}

/// Checks every input and output.
fn plan<'a>(args: &'a Sign, format: &Format) -> Result<Vec<Job<'a>>> {
    let reads_standard_input = args.files.iter().any(|it| is_standard(it));
    let needs_one_file = args.output.is_some() || reads_standard_input;
    if needs_one_file && args.files.len() > 1 {
        return Err(Failure::new(
            "--output and - go with one FILE only; sign the files one by one",
        ));
    }
    if reads_standard_input && stream::is_null(std::io::stdin()) {
        let cause =
            "standard input is closed or /dev/null, so nothing would be signed; give a FILE";
        return Err(Failure::new(cause));
    }
    let mut spared = Spared::inputs(inputs(args)).and_key(&args.signer.key)?;
    let mut targets = HashSet::new();
    let mut jobs = Vec::new();
    for file in &args.files {
        let opened = Message::open(file)?;
        let message = if opened.is_regular() {
            drop(opened);
            None
        } else {
            Some(opened)
        };
        let attached_len = if args.attached { files::len(file) } else { 0 };
        if attached_len > MAX_ATTACHED_LEN as u64 {
            return Err(too_long_to_attach().at(file));
        }
        format.reading.check_ahead(file)?;
        let searched_len = if format.reading.is_whole_file() { files::len(file) } else { 0 };
        if args.search.is_some_and(|search| searched_len > longest_to_search(search) as u64) {
            return Err(too_long_to_search().at(file));
        }
        if let Container::Detached(builder) | Container::Attached(builder) = &format.container
            && let Some(start) = files::peek(file, 64)
        {
            builder.check(&start, files::len(file)).map_err(Failure::about(file))?;
        }
        let path = match &args.output {
            Some(path) => path.clone(),
            None if is_standard(file) => file.clone(),
            None => files::with_suffix(file, format.suffix()),
        };
        let form = if args.hex { Form::Hex } else { Form::Binary };
        let output = spared.output(&path, format.len + attached_len as usize, form)?;
        if args.json {
            receipts::check_apart_from_json(&output)?;
        }
        if let Some(target) = output.target()
            && !targets.insert(target.to_owned())
        {
            let cause = "two signatures would be written here; name each file once";
            return Err(Failure::new(cause).at(&path));
        }
        jobs.push(Job { file, message, output });
    }
    Ok(jobs)
}
