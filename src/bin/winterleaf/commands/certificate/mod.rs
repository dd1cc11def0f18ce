//! `winterleaf certificate`.

mod issue;
mod making;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use winterleaf::pkix::{self, SelfSigned};
use winterleaf::{SignatureInfo, VerifyingKey};

use self::making::MakingArgs;
use super::verdict;
use crate::failure::{Failure, Result};
use crate::framing::framed_like;
use crate::input::certificate::{self, Saved, Signed};
use crate::input::{files, legacy, mixed_levels, public_key};
use crate::terminal::{note, print};

#[derive(Subcommand)]
pub enum Command {
    /// Make a self-signed certificate, spending one index
    New(New),
    /// Certify another public key, as a signer or a subordinate authority, spending one index
    Issue(issue::Issue),
    /// Check a certificate's signature, and nothing else of it
    Verify(Verify),
}

#[derive(Args)]
pub struct New {
    /// How long it is valid [default: no expiry]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    days: Option<u32>,
    /// Let the key sign certificates and CRLs too
    #[arg(long)]
    ca: bool,
    #[command(flatten)]
    making: MakingArgs,
}

#[derive(Args)]
pub struct Verify {
    /// The issuer's public key or certificate
    #[arg(long, value_name = "KEY")]
    public_key: Option<PathBuf>,
    /// Use the key inside CERT instead. That shows that it is intact, and not whose it is
    #[arg(long, conflicts_with = "public_key")]
    self_signed: bool,
    /// A scheme (lms, hss, xmss, xmssmt), or the name of the one parameter set to accept
    #[arg(long, value_name = "SCHEME")]
    scheme: Option<public_key::Expected>,
    /// The certificate, as PEM or DER
    #[arg(value_name = "CERT")]
    certificate: PathBuf,
}

pub fn run(command: &Command) -> Result<()> {
    match command {
        Command::New(args) => new(args),
        Command::Issue(args) => issue::run(args),
        Command::Verify(args) => check(args),
    }
}

fn new(args: &New) -> Result<()> {
    let lifetime = args.days.map_or(Duration::MAX, making::lifetime);
    let request = SelfSigned::new(&args.making.subject)?.ca(args.ca).valid_for(lifetime);
    let info = args.making.signer.info()?;
    args.making.make(&info, &[], 0, |signer| request.sign(signer))
}

fn check(args: &Verify) -> Result<()> {
    let path = &args.certificate;
    files::one_standard_input(args.public_key.iter().chain([path]))?;
    let saved = certificate::read(path)?;
    let malformed =
        || Failure::invalid("its signature is no whole number of bytes; check the file");
    let signed = Signed::parse(&saved.content.bytes).ok_or_else(|| malformed().at(path))?;
    signed.check_algorithm().map_err(|failure| failure.at(path))?;
    let issuer = match &args.public_key {
        Some(key) => public_key::read(key, args.scheme)?,
        None => own_key(args, &saved).map_err(|failure| failure.at(path))?,
    };
    let info = verify(&saved, &signed, &issuer).map_err(|failure| {
        mixed_levels::refusal(&issuer, signed.signature).unwrap_or(failure).at(path)
    })?;
    verdict::check_set(args.scheme, info, path)?;
    let form = if args.self_signed { "its own signature only, " } else { "its signature only, " };
    print(verdict::valid(path, form, info))
}

/// The key inside the certificate, if the user has asked for that and it can be the issuer's.
fn own_key(args: &Verify, saved: &Saved) -> Result<VerifyingKey> {
    let fields = saved.certificate.tbs_certificate();
    if fields.issuer() != fields.subject() {
        let issuer = fields.issuer();
        return Err(Failure::new(format!("{issuer} issued this; give its key with --public-key")));
    }
    if !args.self_signed {
        return Err(Failure::new(
            "anybody can make a self-signed certificate; give the key that you trust with \
             --public-key, or give --self-signed to check only that it is intact",
        ));
    }
    public_key::parse(&saved.content, args.scheme)
}

fn verify(saved: &Saved, signed: &Signed<'_>, issuer: &VerifyingKey) -> Result<SignatureInfo> {
    let Err(error) = pkix::verify_certificate(&saved.content.bytes, issuer) else {
        return Ok(framed_like(issuer, signed.signature)?.parse(signed.signature)?);
    };
    // It may have a draft's OID, NULL parameters or a bare LMS signature.
    let names_one_algorithm = signed.algorithm == *saved.certificate.tbs_certificate().signature();
    if !names_one_algorithm || !legacy::schemes(&signed.algorithm).contains(&issuer.scheme()) {
        // The caller has checked that the algorithm is one that can be judged.
        return Err(match error {
            winterleaf::Error::Signature(winterleaf::SignatureError::Algorithm(_)) => {
                Failure::invalid(
                    "the certificate is not signed with this key's algorithm; give its issuer's key",
                )
            }
            _ => error.into(),
        });
    }
    let issuer = framed_like(issuer, signed.signature)?;
    issuer.verify(signed.body, signed.signature)?;
    note("warning: this certificate has a legacy encoding, from before RFC 9802");
    Ok(issuer.parse(signed.signature)?)
}
