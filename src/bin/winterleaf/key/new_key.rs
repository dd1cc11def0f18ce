//! What `keygen` and `import` both do for a new key directory.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use winterleaf::store::{KeyDir, Witness};
use winterleaf::{Options, Params};

use super::passphrase::{self, Passphrase, PassphraseArgs};
use super::witness::WitnessArgs;
use super::{public_pem, target};
use crate::failure::{Failure, Result};
use crate::targets::{Choice, Target};
use crate::terminal::{note, print, shell_word};

#[derive(Args)]
pub struct NewKeyArgs {
    /// The verifier that the key is for; the other commands then use its forms
    #[arg(long = "for", value_name = "TARGET", value_parser = Choice::parser(), ignore_case = true)]
    target: Option<Choice>,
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
    pub passphrase: PassphraseArgs,
}

impl NewKeyArgs {
    pub fn target(&self) -> Option<&'static Target> {
        self.target.and_then(|Choice(target)| target)
    }

    /// The options for a key of `params` in `dir`. This may ask for a passphrase.
    pub fn options(&self, params: Params, dir: &Path) -> Result<Options> {
        let passphrase = self.passphrase_for(dir)?;
        self.witness.warn_if_useless(params);
        // To the library, zero threads means one for each core.
        let threads = self.threads.map_or(0, NonZeroUsize::get);
        let mut options = Options::new().threads(threads);
        if !params.is_stateless() {
            options = self.witness.apply(options.witness(Witness::StateDirectory));
        }
        if let Some(target) = self.target() {
            options = options.target(target.name);
        }
        Ok(passphrase::apply(options, passphrase.as_ref()))
    }

    fn passphrase_for(&self, dir: &Path) -> Result<Option<Passphrase>> {
        if self.no_passphrase {
            return Ok(None);
        }
        match passphrase::given(self.passphrase.passphrase_file.as_deref(), passphrase::VARIABLE)? {
            Some(given) => Ok(Some(given)),
            None if self.encrypt => passphrase::choose(passphrase::VARIABLE).map(Some),
            // Nobody should type a passphrase only to learn that the directory is taken.
            None if dir.join("secret").exists() => Ok(None),
            None => passphrase::offer(),
        }
    }

    /// Writes the `public.pem` of the new key in `dir`, and says where its parts are. `verb` is how the
    /// key came there, such as "made".
    pub fn finish(&self, dir: &Path, verb: &str) -> Result<()> {
        let path = write_public_pem(dir, verb)?;
        let info = KeyDir::new(dir)?.info()?;
        let params = info.params;
        let kind = if info.encrypted { "an encrypted key" } else { "a key" };
        print(format_args!("{verb} {kind} of {params} for {} signatures", info.remaining))?;
        print(format_args!("public key: {}", path.display()))?;
        for (name, value) in self.target().map(|it| target::facts(it, params)).unwrap_or_default() {
            print(format_args!("{name}: {value}"))?;
        }
        match info.witness {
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
                note(
                    "Keep the witness out of backups. To back the key up, use `winterleaf split`.",
                );
            }
            None => note(
                "A copy of this directory will not sign. To back the key up, use `winterleaf split`.",
            ),
        }
        Ok(())
    }

    /// Says how to go on with the key in `dir`. Without a target, that is with the command `sign`.
    pub fn note_next_commands(&self, dir: &Path, sign: &str) {
        match self.target() {
            Some(target) => target::note_next_commands(target, dir),
            None => note(format_args!("Next: winterleaf {sign} --key {} FILE", shell_word(dir))),
        }
    }
}

fn write_public_pem(dir: &Path, verb: &str) -> Result<PathBuf> {
    public_pem::write(dir).map_err(|failure| {
        let remedy = public_pem::command_to_write(dir);
        Failure::new(format!("{}; the key itself was {verb}, so run: {remedy}", failure.message))
    })
}
