//! `winterleaf export`.

use std::path::{Path, PathBuf};

use clap::Args;
use winterleaf::{VerifyingKey, pkix};

use super::args::PublicKeyArgs;
use crate::failure::{Failure, Result};
use crate::framing;
use crate::input::public_key::{self, Expected};
use crate::input::raw_key;
use crate::key::public_pem;
use crate::key::target::TargetArgs;
use crate::output::destination::{Form, Spared, resolve};
use crate::output::pem;
use crate::targets::{KeyFormat, Target};

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    key: PublicKeyArgs,
    /// The form to write; all but pem and der are the RFC encoding [default: the target's, or pem]
    #[arg(long, ignore_case = true)]
    format: Option<KeyFormat>,
    #[command(flatten)]
    target: TargetArgs,
    /// The name of the C or Rust array
    #[arg(long, default_value = "PUBLIC_KEY", value_parser = identifier)]
    name: String,
    /// Write a bare LMS key, without HSS framing, for signatures of `sign --bare`
    #[arg(long)]
    bare: bool,
    /// Vouch that a raw key is public, where a private key looks the same: Caliptra's set, and SLH-DSA
    #[arg(long)]
    raw_is_public: bool,
    /// Where the key goes; - is standard output
    #[arg(long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

fn identifier(text: &str) -> std::result::Result<String, &'static str> {
    let valid = text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    valid.then(|| text.into()).ok_or("give letters, digits and underscores, with no digit first")
}

pub fn run(args: &Export) -> Result<()> {
    let source = &args.key.public_key;
    let given = public_key::read_given(source, args.key.scheme)?;
    if given.could_be_private && !args.raw_is_public {
        let cause = "a private key could have the very bytes of this raw key, and exporting one \
                     would publish it; if you are sure of the file, give --raw-is-public";
        return Err(Failure::new(cause).at(source));
    }
    // That file is PEM for every target.
    let may_be_pem = !args.bare && args.format.is_none_or(|format| format == KeyFormat::Pem);
    if may_be_pem && is_public_pem_of(source, &args.output) {
        public_pem::write(source)?;
        return Ok(());
    }
    let target = args.target.for_key(source, &given.key)?;
    if let Some(target) = target {
        check_suits(target, &given.key, args)?;
    }
    let format = args.format.or(target.map(|it| it.key_format)).unwrap_or(KeyFormat::Pem);
    let is_in_container = matches!(format, KeyFormat::Pem | KeyFormat::Der);
    if args.bare && is_in_container {
        return Err(Failure::new("PEM and DER have no bare LMS; choose another --format"));
    }
    let key = if args.bare {
        let refusal = "--bare needs a key of one LMS tree; leave it out";
        framing::bare(&given.key).ok_or_else(|| Failure::new(refusal))?
    } else if let Some(target) = target
        && !is_in_container
    {
        target.reframe(&given.key)
    } else {
        framing::framed(&given.key)
    };
    let form = match format {
        KeyFormat::Der | KeyFormat::Raw => Form::Binary,
        _ => Form::Text,
    };
    let bytes = encode(&key, format, &args.name)?;
    Spared::inputs([source]).write(&args.output, &bytes, form)
}

/// This file is what gets burnt into devices, so all that can be seen to be wrong is refused.
fn check_suits(target: &Target, key: &VerifyingKey, args: &Export) -> Result<()> {
    target.check_bare_option(args.bare)?;
    if let Some(Expected::Params(named)) = args.key.scheme {
        target.check_set(named)?;
    }
    // A key of several levels names only its top one. No target takes it unless it would also take
    // lower levels like that.
    if key.params().is_none()
        && let Some(params) = raw_key::set_with_equal_levels(key)
        && target.check_set(params).is_err()
    {
        return Err(target.refusal(&format!("does not take {}", raw_key::set_of(key))));
    }
    let is_named_pem = args.output.extension().is_some_and(|suffix| suffix == "pem");
    if is_named_pem && args.format.is_none() && target.key_format != KeyFormat::Pem {
        return Err(target.refusal("takes no PEM; choose another name, or give --format pem"));
    }
    Ok(())
}

/// Whether `output` is the `public.pem` of the key directory `dir`. That is the one part of a key
/// that may be written over, and only with the key itself.
fn is_public_pem_of(dir: &Path, output: &Path) -> bool {
    match (resolve(&public_pem::path(dir)), resolve(output)) {
        (Ok(own), Ok(output)) => own == output,
        _ => false,
    }
}

fn encode(key: &VerifyingKey, format: KeyFormat, name: &str) -> Result<Vec<u8>> {
    let raw = key.to_bytes();
    let len = raw.len();
    let about = format!("A public key of {}.", raw_key::set_of(key));
    let rows = rows(&raw);
    Ok(match format {
        KeyFormat::Pem => pem::public_key(key)?.into(),
        KeyFormat::Der => pkix::public_key_to_der(key)?,
        KeyFormat::Raw => raw.to_vec(),
        KeyFormat::Hex => format!("{raw}\n").into(),
        KeyFormat::C => {
            format!("/* {about} */\nstatic const unsigned char {name}[{len}] = {{\n{rows}}};\n")
                .into()
        }
        KeyFormat::Rust => {
            format!("/// {about}\npub const {name}: [u8; {len}] = [\n{rows}];\n").into()
        }
    })
}

/// The lines between the brackets of a C or Rust array.
fn rows(bytes: &[u8]) -> String {
    let mut text = String::new();
    for row in bytes.chunks(12) {
        text += "   ";
        for byte in row {
            text += &format!(" 0x{byte:02x},");
        }
        text += "\n";
    }
    text
}
