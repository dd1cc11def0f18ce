//! `winterleaf keygen`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use winterleaf::store::{KeyDir, Witness};
use winterleaf::{Error, Options, Params, ParamsError, Signer};

use crate::failure::{Failure, Result};
use crate::key::passphrase::{self, Passphrase, PassphraseArgs};
use crate::key::witness::WitnessArgs;
use crate::key::{public_pem, target};
use crate::output::progress;
use crate::targets::{Choice, Target};
use crate::terminal::{note, print, shell_word};

const DEFAULT_SET: &str = "HSS_SHA256_M32_H15_W4";

#[derive(Args)]
pub struct Keygen {
    /// The verifier that the key is for; the other commands then use its forms
    #[arg(long = "for", value_name = "TARGET", value_parser = Choice::parser(), ignore_case = true)]
    target: Option<Choice>,
    /// The parameter set; `winterleaf params` lists them [default: the target's, or HSS_SHA256_M32_H15_W4]
    #[arg(long, value_name = "NAME")]
    params: Option<String>,
    /// Take a name that looks standard and is not, such as XMSS-SHA2_12_256 (feature `research`)
    #[arg(long)]
    non_standard: bool,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    witness: WitnessArgs,
    /// Insist on a passphrase for the secret [default: use one that is given, or offer one on a terminal]
    #[arg(long)]
    encrypt: bool,
    /// Store the secret unencrypted, without asking
    #[arg(long, conflicts_with_all = ["encrypt", "passphrase_file"])]
    no_passphrase: bool,
    #[command(flatten)]
    passphrase: PassphraseArgs,
    /// A new or empty directory for the key
    #[arg(value_name = "KEYDIR")]
    dir: PathBuf,
}

pub fn run(args: &Keygen) -> Result<()> {
    let target = args.target.and_then(|Choice(target)| target);
    let params = params(args, target)?;
    if let Some(target) = target {
        let remedy = "give one of those, or leave out --params";
        target.check_set(params).map_err(|failure| failure.followed_by(remedy))?;
    }
    let passphrase = passphrase_for(args)?;
    if !params.is_standard() {
        note(format_args!("warning: {} is in no standard; only winterleaf can verify it", params));
    }
    args.witness.warn_if_useless(params);
    // To the library, zero threads means one for each core.
    let threads = args.threads.map_or(0, NonZeroUsize::get);
    let mut options = Options::new().threads(threads);
    if !params.is_stateless() {
        options = args.witness.apply(options.witness(Witness::StateDirectory));
    }
    if let Some(target) = target {
        options = options.target(target.name);
    }
    options = passphrase::apply(options, passphrase.as_ref());
    options = progress::with_bar(options, "making the key");
    create(args, params, options)?;
    let path = public_pem::write(&args.dir).map_err(|failure| {
        let remedy = public_pem::command_to_write(&args.dir);
        Failure::new(format!("{}; the key itself was made, so run: {remedy}", failure.message))
    })?;

    let kind = if passphrase.is_some() { "an encrypted key" } else { "a key" };
    print(format_args!("made {kind} of {} for {} signatures", params, params.capacity()))?;
    print(format_args!("public key: {}", path.display()))?;
    for (name, value) in target.map(|it| target::facts(it, params)).unwrap_or_default() {
        print(format_args!("{name}: {value}"))?;
    }
    match KeyDir::new(&args.dir)?.info()?.witness {
        None if params.is_stateless() => {
            note("This key has no state, so its directory may be copied.");
            if !params.is_standard() {
                note(
                    "Nothing counts its signatures. Keep to that limit yourself: each one more weakens it.",
                );
            }
        }
        Some(witness) => {
            print(format_args!("witness: {}", witness.display()))?;
            note("Keep the witness out of backups. To back the key up, use `winterleaf split`.");
        }
        None => note(
            "A copy of this directory will not sign. To back the key up, use `winterleaf split`.",
        ),
    }
    match target {
        Some(target) => target::note_next_commands(target, &args.dir),
        None => note(format_args!("Next: winterleaf sign --key {} FILE", shell_word(&args.dir))),
    }
    Ok(())
}

fn params(args: &Keygen, target: Option<&Target>) -> Result<Params> {
    let name = args.params.as_deref().or(target.map(|it| it.default_set)).unwrap_or(DEFAULT_SET);
    let parsed = if args.non_standard { Params::parse_non_standard(name) } else { name.parse() };
    parsed.map_err(|error| match error {
        Error::Params(ParamsError::UnknownName { non_standard: true, .. }) => {
            Failure::new(format!(
                "--params {name}: {error} (--non-standard makes it all the same, for research)"
            ))
        }
        _ => Failure::new(format!("--params {name}: {error}")),
    })
}

fn passphrase_for(args: &Keygen) -> Result<Option<Passphrase>> {
    if args.no_passphrase {
        return Ok(None);
    }
    match passphrase::given(args.passphrase.passphrase_file.as_deref(), passphrase::VARIABLE)? {
        Some(given) => Ok(Some(given)),
        None if args.encrypt => passphrase::choose(passphrase::VARIABLE).map(Some),
        // Nobody should type a passphrase only to learn that the directory is taken.
        None if args.dir.join("secret").exists() => Ok(None),
        None => passphrase::offer(),
    }
}

fn create(args: &Keygen, params: Params, options: Options) -> Result<()> {
    #[cfg(feature = "sphincs")]
    if let Params::Sphincs(params) = params {
        KeyDir::new(&args.dir)?.create_stateless(params, options)?;
        return Ok(());
    }
    Signer::create_with(&args.dir, params, options)?;
    Ok(())
}
