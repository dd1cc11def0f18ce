//! `winterleaf import`.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use winterleaf::import::{ForeignKey, Plan, Source, Used};
use winterleaf::{Error, ImportError, Params, Scheme, VerifyingKey};

use crate::failure::{Failure, Result};
use crate::input::public_key::{self, Expected};
use crate::input::signature::{self, Signature};
use crate::input::{armor, files, foreign_key, raw_key, recognize};
use crate::key::new_key::NewKeyArgs;
use crate::log::{self, Event, Indices, Name};
use crate::output::progress;
use crate::terminal::{note, print};

#[derive(Args)]
pub struct Import {
    /// The signer that saved PRIVATE
    #[arg(long, value_name = "SIGNER", ignore_case = true)]
    from: Signer,
    /// The public key that verifiers have, in any form that `verify` takes
    #[arg(long, value_name = "KEY")]
    public_key: PathBuf,
    #[command(flatten)]
    used: UsedArgs,
    /// Accept only a key of this parameter set [default: the set that the files name]
    #[arg(long, value_name = "NAME")]
    params: Option<Params>,
    #[command(flatten)]
    new_key: NewKeyArgs,
    /// The private key's file, which is only read
    #[arg(value_name = "PRIVATE")]
    private: PathBuf,
    /// A new or empty directory for the key
    #[arg(value_name = "KEYDIR")]
    dir: PathBuf,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct UsedArgs {
    /// The signature with the highest index that the key, or this shard of it, ever made
    #[arg(long, value_name = "SIG")]
    last_signature: Option<PathBuf>,
    /// An index above every one that the key ever used; 0 if it has never signed
    #[arg(long, value_name = "N")]
    next_index: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Signer {
    /// Cisco's hash-sigs
    HashSigs,
    /// wolfSSL and wolfBoot
    Wolfssl,
    /// pyhsslms, NXP's SPSDK and Trusted Firmware-M
    Pyhsslms,
    /// Bouncy Castle's LMS and HSS, raw or as PKCS #8
    BouncyCastle,
    /// The XMSS reference code and liboqs
    XmssReference,
}

impl Signer {
    fn source(self) -> Source {
        match self {
            Self::HashSigs => Source::HashSigs,
            Self::Wolfssl => Source::WolfSsl,
            Self::Pyhsslms => Source::Pyhsslms,
            Self::BouncyCastle => Source::BouncyCastle,
            Self::XmssReference => Source::XmssReference,
        }
    }

    /// Its name after `--from`.
    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
    }
}

pub fn run(args: &Import) -> Result<()> {
    let inputs = [&args.private, &args.public_key];
    let optional = [&args.used.last_signature, &args.new_key.passphrase.passphrase_file];
    files::one_standard_input(inputs.into_iter().chain(optional.into_iter().flatten()))?;

    #[cfg(unix)]
    refuse_sudo_for_own_directory(&args.dir)?;

    let key = read_key(args)?;
    let params = key.params();
    if let Some(target) = args.new_key.target() {
        target.check_set(params).map_err(|failure| failure.followed_by("leave out --for"))?;
    }
    if args.new_key.target().is_none() && params.scheme() == Scheme::Lms {
        note(
            "warning: this key is bare LMS, so without --for its verifiers need `sign --bare` and \
             `export --bare` every time",
        );
    }
    let stored_index = key.stored_index();
    let plan = plan(args, key)?.record_for_user();
    let unused = plan.unused();
    let given_up = plan.given_up();
    let claimed_index = plan.claimed_index();

    let options = args.new_key.options(params, &args.dir)?;
    let options = progress::with_bar(options, "checking the key");
    drop(plan.run(&args.dir, options).map_err(|error| explain(args, error))?);

    // This comes first, so that no failure to report the rest can keep it from the user.
    note(format_args!(
        "The old key must not sign again, or an index is used twice and anyone can forge \
         signatures. Take {} and every copy of it out of use now.",
        args.private.display()
    ));
    let event = Event::Import {
        unused: Indices::new(std::slice::from_ref(&unused)),
        from: Name::absolute(&args.private),
        signer: args.from.name(),
    };
    log::record(&args.dir, event);
    args.new_key.finish(&args.dir, "imported")?;
    print(format_args!("indices: {unused:?}"))?;
    if given_up > 0 {
        print(format_args!(
            "gave up {given_up} unused indices, to keep to top leaves that have never signed"
        ))?;
    }
    warn_of_disagreement(stored_index, claimed_index);
    let sign = if params.scheme() == Scheme::Lms { "sign --bare" } else { "sign" };
    args.new_key.note_next_commands(&args.dir, sign);
    Ok(())
}

/// Under sudo the import would be recorded in root's home, where the user's next one does not look.
#[cfg(unix)]
fn refuse_sudo_for_own_directory(dir: &Path) -> Result<()> {
    use std::os::unix::fs::MetadataExt;

    let caller = std::env::var("SUDO_UID").ok().and_then(|text| text.parse::<u32>().ok());
    let Some(caller) = caller.filter(|&caller| caller != 0) else { return Ok(()) };
    let dir = std::path::absolute(dir).map_err(Failure::new)?;
    let nearest = dir.ancestors().find_map(|above| above.metadata().ok());
    if nix::unistd::geteuid().is_root() && nearest.is_some_and(|it| it.uid() == caller) {
        return Err(Failure::new(
            "under sudo, a second import of this key would go unnoticed; run this without sudo, \
             and if only root can read PRIVATE, give - for it and pipe it from `sudo cat`",
        ));
    }
    Ok(())
}

/// The private key, with the reading of the public key that it belongs to.
fn read_key(args: &Import) -> Result<ForeignKey> {
    let public_keys = read_public_key(args)?;
    let private = foreign_key::read(&args.private)?;
    let key = match parse(args.from, &private, &public_keys) {
        Ok(key) => key,
        Err(error) => return Err(refusal(error, &private, &public_keys).at(&args.private)),
    };
    match args.params {
        Some(wanted) if wanted != key.params() => Err(Failure::new(format!(
            "this key is of {}, and not of {wanted}; correct --params, or leave it out",
            key.params()
        ))),
        _ => Ok(key),
    }
}

/// Each key that the file could be. A raw one may be of XMSS or of XMSS^MT, and the private key tells.
fn read_public_key(args: &Import) -> Result<Vec<VerifyingKey>> {
    let path = &args.public_key;
    if path.is_dir() {
        return Err(Failure::new(
            "this is a directory; give the public key that the old signer saved",
        )
        .at(path));
    }
    let content = armor::read(path, "public key")?;
    let schemes = raw_key::readings(&content.bytes);
    let mut expected = Vec::from_iter(schemes.iter().map(|it| Some(Expected::Scheme(it.scheme()))));
    if expected.is_empty() {
        expected.push(None);
    }
    let read = |expected| {
        let key = public_key::parse(&content, expected).map_err(|failure| failure.at(path))?;
        // `--params` chooses the framing of a key that is one LMS tree.
        let is_wanted = |key: &VerifyingKey| args.params.is_some_and(|params| key.fits(&params));
        Ok(key.reframed().filter(is_wanted).unwrap_or(key))
    };
    expected.into_iter().map(read).collect()
}

/// `private` as the key of the first of `public_keys` that it fits, or else the most telling error.
fn parse(
    signer: Signer,
    private: &[u8],
    public_keys: &[VerifyingKey],
) -> winterleaf::Result<ForeignKey> {
    let mut best = Error::from(ImportError::Layout);
    for public_key in public_keys {
        match ForeignKey::parse(signer.source(), private, public_key) {
            Ok(key) => return Ok(key),
            Err(Error::Import(ImportError::Layout)) => {}
            Err(error) if is_mismatch(&best) => best = error,
            Err(_) => {}
        }
    }
    Err(best)
}

/// Whether `error` says no more than that the files do not go together.
fn is_mismatch(error: &Error) -> bool {
    matches!(error, Error::Import(ImportError::Layout | ImportError::OtherKey))
}

/// The failure for `error`, or for the mistake that is likely to be behind it.
fn refusal(error: Error, private: &[u8], public_keys: &[VerifyingKey]) -> Failure {
    let fits = |signer: &&Signer| parse(**signer, private, public_keys).is_ok();
    if let Some(signer) = Signer::value_variants().iter().find(fits) {
        let name = signer.name();
        // That layout allows any bytes after the key, and a fork could keep a limit in those.
        return Failure::new(format!(
            "this key has another signer's layout; only if that signer wrote it, give --from {name}"
        ));
    }
    if recognize::is_key_state(private) {
        return Failure::new(
            "this is a file of winterleaf's own; to move such a key, use `winterleaf split`",
        );
    }
    if public_keys.iter().any(|key| *key.to_bytes() == *private) {
        return Failure::new("this is the public key; give the private one");
    }
    error.into()
}

fn plan(args: &Import, key: ForeignKey) -> Result<Plan> {
    let signature;
    let used = match (&args.used.last_signature, args.used.next_index) {
        (Some(path), _) => {
            signature = read_last_signature(path, key.verifying_key())?;
            Used::LastSignature(&signature)
        }
        (None, Some(next_index)) => Used::NextIndex(next_index),
        (None, None) => return Err(Failure::new("give --last-signature or --next-index")),
    };
    key.plan(used).map_err(|error| explain(args, error))
}

fn read_last_signature(path: &Path, key: &VerifyingKey) -> Result<Vec<u8>> {
    if let Some(signature) = before_appended_message(path, key) {
        return Ok(signature);
    }
    // The signed file only serves to explain mistakes, and there is none here.
    match signature::read(path, key, Path::new(""))? {
        Signature::Plain(_, bytes) => Ok(bytes),
        Signature::Cms(_) => Err(Failure::new(
            "this is CMS; find its index with `winterleaf inspect`, and give the one after it as \
             --next-index",
        )
        .at(path)),
    }
}

/// The signature with which the file starts, if it is one of XMSS. The reference code writes the
/// message after it.
fn before_appended_message(path: &Path, key: &VerifyingKey) -> Option<Vec<u8>> {
    let params = key.params().filter(|params| matches!(params, Params::Xmss(_)))?;
    let mut bytes = files::peek(path, params.signature_len())?;
    bytes.truncate(params.signature_len());
    (!armor::starts_as_text(&bytes) && key.parse(&bytes).is_ok()).then_some(bytes)
}

/// The failure for `error`, at the file that it is about.
fn explain(args: &Import, error: Error) -> Failure {
    match (&error, &args.used.last_signature) {
        (Error::Import(ImportError::OtherSignature), Some(path)) => {
            Failure::invalid(error).at(path)
        }
        (Error::Import(_), _) => Failure::from(error).at(&args.private),
        _ => error.into(),
    }
}

/// The higher index was taken. But if one of the two is wrong, the other may be too.
fn warn_of_disagreement(stored_index: u64, claimed_index: u64) {
    match stored_index.cmp(&claimed_index) {
        Ordering::Equal => {}
        Ordering::Less => note(format_args!(
            "warning: the private key's next index is only {stored_index}, and yours is \
             {claimed_index}; if its signer does not save its state, it may have used an index \
             twice already, so run `winterleaf audit` on its signatures"
        )),
        Ordering::Greater => note(format_args!(
            "warning: the private key's next index is already {stored_index}, and yours is only \
             {claimed_index}; the higher one was taken, but make sure that no copy of the key got \
             further"
        )),
    }
}
