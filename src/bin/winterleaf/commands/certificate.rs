//! `winterleaf certificate`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Subcommand};
use der::Decode;
use sha2::{Digest, Sha256};
use winterleaf::pkix::{self, SelfSigned};
use winterleaf::store::KeyInfo;
use winterleaf::{SignatureInfo, VerifyingKey};

use super::{receipts, verdict};
use crate::failure::{Failure, Result};
use crate::framing::framed_like;
use crate::input::certificate::{self, Saved, Signed};
use crate::input::{files, legacy, mixed_levels, public_key};
use crate::key::unlock::{self, SignerArgs};
use crate::log::{self, Event, Name};
use crate::output::destination::{Form, Spared};
use crate::output::pem;
use crate::terminal::{note, print};

#[derive(Subcommand)]
pub enum Command {
    /// Make a self-signed certificate, spending one index
    New(New),
    /// Check a certificate's signature, and nothing else of it
    Verify(Verify),
}

#[derive(Args)]
pub struct New {
    /// Whose key it is, such as "CN=Release key,O=Example"
    #[arg(long, value_name = "NAME")]
    subject: String,
    /// How long it is valid [default: no expiry]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    days: Option<u32>,
    /// Let the key sign certificates and CRLs too
    #[arg(long)]
    ca: bool,
    /// Write DER, not PEM
    #[arg(long)]
    der: bool,
    /// Where the certificate goes; - is standard output
    #[arg(long, value_name = "CERT")]
    output: PathBuf,
    #[command(flatten)]
    signer: SignerArgs,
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
        Command::Verify(args) => check(args),
    }
}

fn new(args: &New) -> Result<()> {
    let lifetime = match args.days {
        Some(days) => Duration::from_secs(86_400) * days,
        None => Duration::MAX,
    };
    let request = SelfSigned::new(&args.subject)?.ca(args.ca).valid_for(lifetime);
    let info = args.signer.info()?;
    // PEM takes less than twice the bytes.
    let len = 2 * (info.params.signature_len() + 2 * args.subject.len() + 1024);
    let mut spared =
        Spared::inputs(&args.signer.passphrase.passphrase_file).and_key(&args.signer.key)?;
    let form = if args.der { Form::Binary } else { Form::Text };
    let output = spared.output(&args.output, len, form)?;
    unlock::with_signer(&args.signer, &info, 1, |signer| {
        output.check_open()?;
        let der = request.sign(signer)?;
        log::record(&args.signer.key, event(&der, &info, &args.output)?);
        let bytes = if args.der { der } else { pem::certificate(&der)?.into() };
        output.write(&bytes)?;
        receipts::print_written(&output)
    })
}

/// What the log says of the certificate `der`, which the key of `info` has just signed.
fn event(der: &[u8], info: &KeyInfo, output: &Path) -> Result<Event> {
    let unreadable = || Failure::new("the new certificate cannot be read; check its names");
    let certificate = x509_cert::Certificate::from_der(der).map_err(|_| unreadable())?;
    let fields = certificate.tbs_certificate();
    let signed = Signed::parse(der).ok_or_else(unreadable)?;
    Ok(Event::Certificate {
        index: receipts::index_at_end(der, info),
        subject: fields.subject().to_string(),
        serial: hex::encode(fields.serial_number().as_bytes()),
        sha256: hex::encode(Sha256::digest(signed.body)),
        fingerprint: hex::encode(Sha256::digest(der)),
        output: Name::absolute(output),
    })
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
