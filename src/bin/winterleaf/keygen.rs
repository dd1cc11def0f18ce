//! `winterleaf keygen`.

use std::num::NonZeroUsize;

use winterleaf::store::{KeyDir, Witness};
use winterleaf::{Options, Signer, VerifyingKey};

use crate::args::Keygen;
use crate::failure::Result;
use crate::{note, passphrase, print, progress, public_key};

pub fn run(args: &Keygen) -> Result<()> {
    let passphrase = match passphrase::given(
        args.passphrase.passphrase_file.as_deref(),
        passphrase::VARIABLE,
    )? {
        None if args.encrypt => Some(passphrase::choose(passphrase::VARIABLE)?),
        given => given,
    };
    if !args.params.is_standard() {
        note(format_args!(
            "warning: {} is in no standard; only winterleaf can verify it",
            args.params
        ));
    }
    args.witness.warn_if_useless(args.params);
    let options = Options::new().threads(args.threads.map_or(0, NonZeroUsize::get));
    let options = args.witness.apply(options.witness(Witness::StateDirectory));
    let options =
        progress::with_bar(passphrase::apply(options, passphrase.as_ref()), "making the key");
    let key = create(args, options)?;
    let path = public_key::write(&args.dir, &key)?;

    let kind = if passphrase.is_some() { "an encrypted key" } else { "a key" };
    print(format_args!(
        "made {kind} of {} for {} signatures",
        args.params,
        args.params.capacity()
    ))?;
    print(format_args!("public key: {}", path.display()))?;
    match KeyDir::new(&args.dir)?.info()?.witness {
        None if args.params.is_stateless() => {
            note("This key has no state, so its directory may be copied.");
            if !args.params.is_standard() {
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
            "Never sign from a copy or a restored backup of this directory: it would reuse indices.",
        ),
    }
    note(format_args!("Next: winterleaf sign --key {} FILE", args.dir.display()));
    Ok(())
}

fn create(args: &Keygen, options: Options) -> Result<VerifyingKey> {
    #[cfg(feature = "sphincs")]
    if let winterleaf::Params::Sphincs(params) = args.params {
        let key = KeyDir::new(&args.dir)?.create_stateless(params, options)?;
        return Ok(key.verifying_key().into());
    }
    Ok(Signer::create_with(&args.dir, args.params, options)?.verifying_key())
}
