//! `winterleaf keygen`.

use std::path::PathBuf;

use clap::Args;
use winterleaf::{Error, Options, Params, ParamsError, Signer};

use crate::failure::{Failure, Result};
use crate::key::new_key::NewKeyArgs;
use crate::output::progress;
use crate::targets::Target;
use crate::terminal::note;

const DEFAULT_SET: &str = "HSS_SHA256_M32_H15_W4";

#[derive(Args)]
pub struct Keygen {
    /// The parameter set; `winterleaf params` lists them [default: the target's, or HSS_SHA256_M32_H15_W4]
    #[arg(long, value_name = "NAME")]
    params: Option<String>,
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
    let target = args.new_key.target();
    let params = params(args, target)?;
    if let Some(target) = target {
        let remedy = "give one of those, or leave out --params";
        target.check_set(params).map_err(|failure| failure.followed_by(remedy))?;
    }
    let options = args.new_key.options(params, &args.dir)?;
    if !params.is_standard() {
        note(format_args!("warning: {} is in no standard; only winterleaf can verify it", params));
    }
    create(args, params, progress::with_bar(options, "making the key"))?;
    args.new_key.finish(&args.dir, "made")?;
    args.new_key.note_next_commands(&args.dir, "sign");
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

fn create(args: &Keygen, params: Params, options: Options) -> Result<()> {
    #[cfg(feature = "sphincs")]
    if let Params::Sphincs(params) = params {
        winterleaf::store::KeyDir::new(&args.dir)?.create_stateless(params, options)?;
        return Ok(());
    }
    Signer::create_with(&args.dir, params, options)?;
    Ok(())
}
