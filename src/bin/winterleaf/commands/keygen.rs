//! `winterleaf keygen`.

use std::path::PathBuf;

use clap::Args;
use winterleaf::{Error, Options, Params, ParamsError, Signer};

use crate::failure::{Failure, Result};
use crate::key::new_key::{self, NewKeyArgs};
use crate::output::progress;
use crate::terminal::{note, shell_word};

#[derive(Args)]
pub struct Keygen {
    /// The parameter set; `winterleaf params` lists them
    #[arg(long, value_name = "NAME", default_value = "HSS_SHA256_M32_H15_W4")]
    params: String,
    /// Take a name that looks standard and is not, such as XMSS-SHA2_12_256 (feature `research`)
    #[arg(long)]
    non_standard: bool,
    #[command(flatten)]
    new_key: NewKeyArgs,
    /// A new or empty directory for the key
    #[arg(value_name = "KEYDIR")]
    dir: PathBuf,
}

pub fn run(args: &Keygen) -> Result<()> {
    let params = params(args)?;
    let options = args.new_key.options(params, &args.dir)?;
    if !params.is_standard() {
        note(format_args!("warning: {} is in no standard; only winterleaf can verify it", params));
    }
    create(args, params, progress::with_bar(options, "making the key"))?;
    new_key::finish(&args.dir, "made")?;
    note(format_args!("Next: winterleaf sign --key {} FILE", shell_word(&args.dir)));
    Ok(())
}

fn params(args: &Keygen) -> Result<Params> {
    let name = &args.params;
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

fn create(args: &Keygen, params: Params, options: Options) -> Result<()> {
    #[cfg(feature = "sphincs")]
    if let Params::Sphincs(params) = params {
        winterleaf::store::KeyDir::new(&args.dir)?.create_stateless(params, options)?;
        return Ok(());
    }
    Signer::create_with(&args.dir, params, options)?;
    Ok(())
}
