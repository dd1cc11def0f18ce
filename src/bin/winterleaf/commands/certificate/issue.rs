//! `winterleaf certificate issue`. All that can be checked is checked before the key is opened.

use std::path::PathBuf;

use clap::Args;
use winterleaf::pkix::{Certification, Issuer};
use winterleaf::store::KeyInfo;
use winterleaf::{Error, ParamsError, Rule, VerifyingKey};

use super::making::{MakingArgs, lifetime};
use crate::failure::{Failure, Result};
use crate::input::certificate::{self, Saved};
use crate::input::public_key::Expected;
use crate::input::{files, subject_key};
use crate::terminal::shell_word;

#[derive(Args)]
pub struct Issue {
    /// KEYDIR's own certificate, and any of the authorities above it: a PEM bundle, or given again
    #[arg(long, value_name = "CERT", required = true)]
    issuer: Vec<PathBuf>,
    /// The key to certify, of any algorithm: PEM, DER, a request, a certificate or a key directory
    #[arg(long, value_name = "KEY")]
    public_key: PathBuf,
    /// For a raw hash-based KEY: its scheme (lms, hss, xmss, xmssmt), or the name of its set
    #[arg(long, value_name = "SCHEME")]
    scheme: Option<Expected>,
    /// How long it is valid [default: until its issuer expires]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    days: Option<u32>,
    /// Make it a subordinate authority, which may sign certificates and CRLs too
    #[arg(long)]
    ca: bool,
    /// How many further levels of authorities may come below it
    #[arg(long, value_name = "N", requires = "ca", default_value_t = 0)]
    path_length: u8,
    /// Limit a signer to code, with the extended key usage codeSigning
    #[arg(long, conflicts_with_all = ["ca", "path_length"])]
    code_signing: bool,
    #[command(flatten)]
    making: MakingArgs,
}

pub fn run(args: &Issue) -> Result<()> {
    let signer = &args.making.signer;
    let inputs = Vec::from_iter(args.issuer.iter().chain([&args.public_key]));
    files::one_standard_input(inputs.iter().copied().chain(&signer.passphrase.passphrase_file))?;
    let info = signer.info()?;
    let key = subject_key::read(&args.public_key, args.scheme)?;
    let certification = certification(args, &key)?;

    let mut chain = Vec::new();
    for path in &args.issuer {
        chain.extend(certificate::read_bundle(path)?);
    }
    let explain = |error| explain(error, args, &chain);
    let issuer = issuer(&info, &chain).map_err(explain)?;
    certification.check(&issuer).map_err(explain)?;

    let longest = chain.iter().map(|saved| saved.content.bytes.len()).max().unwrap_or(0);
    let other_len = longest + key.len();
    args.making.make(&info, &inputs, other_len, |signer| certification.sign(&issuer, signer))
}

fn certification(args: &Issue, key: &[u8]) -> Result<Certification> {
    let mut certification =
        Certification::new(&args.making.subject, key).map_err(|error| match error {
            Error::Key(_) => Failure::about(&args.public_key)(error),
            _ => error.into(),
        })?;
    if args.ca {
        certification = certification.authority(args.path_length);
    }
    if args.code_signing {
        certification = certification.code_signer();
    }
    if let Some(days) = args.days {
        certification = certification.valid_for(lifetime(days));
    }
    Ok(certification)
}

fn issuer(info: &KeyInfo, chain: &[Saved]) -> winterleaf::Result<Issuer> {
    if info.params.is_stateless() {
        return Err(Rule::Stateless.into());
    }
    let key = VerifyingKey::pinned(info.params, &info.public_key)?;
    Issuer::new(&key, chain.iter().map(|saved| &saved.content.bytes))
}

/// Adds to a refusal what the library cannot say: a date, an option or a command.
fn explain(error: Error, args: &Issue, chain: &[Saved]) -> Failure {
    let Error::Params(ParamsError::Unsupported(rule)) = error else { return error.into() };
    let periods = || chain.iter().map(|saved| saved.certificate.tbs_certificate().validity());
    let start = periods().map(|it| it.not_before.to_date_time()).max();
    let end = periods().map(|it| it.not_after.to_date_time()).min();
    let failure = Failure::from(error);
    match (rule, start.zip(end)) {
        (Rule::IssuerKey | Rule::IssuerIsNoAuthority, _) => failure.followed_by(format_args!(
            "for a root, run: winterleaf certificate new --ca --key {} --subject NAME --output CERT",
            shell_word(&args.making.signer.key)
        )),
        (Rule::IssuerExpired | Rule::IssuerNotYetValid, Some((start, end))) => {
            failure.followed_by(format_args!("it is valid from {start} to {end}"))
        }
        (Rule::OutlivesIssuer, Some((_, end))) => {
            failure.followed_by(format_args!("without --days, it ends with its issuer at {end}"))
        }
        _ => failure,
    }
}
