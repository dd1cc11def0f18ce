//! What `certificate new` and `certificate issue` share: signing, recording and writing the result.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use der::Decode;
use sha2::{Digest, Sha256};
use winterleaf::Signer;
use winterleaf::store::KeyInfo;
use x509_cert::Certificate;

use crate::commands::receipts;
use crate::failure::{Failure, Result};
use crate::input::certificate::Signed;
use crate::key::unlock::{self, SignerArgs};
use crate::log::{Event, Log, Name, Record};
use crate::output::destination::{Form, Spared};
use crate::output::pem;

#[derive(Args)]
pub struct MakingArgs {
    /// Whose key is certified, such as "CN=Release key,O=Example"
    #[arg(long, value_name = "NAME")]
    pub subject: String,
    /// Write DER, not PEM
    #[arg(long)]
    der: bool,
    /// Where the certificate goes; - is standard output
    #[arg(long, value_name = "CERT")]
    output: PathBuf,
    #[command(flatten)]
    pub signer: SignerArgs,
}

impl MakingArgs {
    /// Writes the certificate that `sign` makes with the key of `info`, but over none of `inputs`.
    ///
    /// `other_len` is an upper bound on the bytes of another issuer's name and another subject's key.
    pub fn make(
        &self,
        info: &KeyInfo,
        inputs: &[&PathBuf],
        other_len: usize,
        sign: impl FnOnce(&mut Signer) -> winterleaf::Result<Vec<u8>>,
    ) -> Result<()> {
        let fields_len = 2 * self.subject.len() + other_len + 1024;
        // PEM takes less than twice the bytes.
        let len = 2 * (info.params.signature_len() + fields_len);
        let inputs = inputs.iter().copied().chain(&self.signer.passphrase.passphrase_file);
        let mut spared = Spared::inputs(inputs).and_key(&self.signer.key)?;
        let form = if self.der { Form::Binary } else { Form::Text };
        let output = spared.output(&self.output, len, form)?;
        let mut log = Log::of(&self.signer.key);
        unlock::with_signer(&self.signer, info, 1, |signer| {
            output.check_open()?;
            let der = sign(signer)?;
            let record = Record::now(event(&der, info, &self.output)?);
            let bytes = if self.der { der } else { pem::certificate(&der)?.into() };
            output.write_announced(&bytes, || {
                log.append(&record);
            })?;
            receipts::print_written(&output)
        })
    }
}

pub fn lifetime(days: u32) -> Duration {
    Duration::from_secs(86_400) * days
}

/// What the log says of the certificate `der`, which the key of `info` has just signed.
fn event(der: &[u8], info: &KeyInfo, output: &Path) -> Result<Event> {
    let unreadable = || Failure::new("the new certificate cannot be read; check its names");
    let certificate = Certificate::from_der(der).map_err(|_| unreadable())?;
    let fields = certificate.tbs_certificate();
    let signed = Signed::parse(der).ok_or_else(unreadable)?;
    // DER puts a zero in front of a number whose top bit is set, and other tools do not show that.
    let serial = fields.serial_number().as_bytes();
    let serial = serial.strip_prefix(&[0]).unwrap_or(serial);
    Ok(Event::Certificate {
        index: receipts::index_at_end(der, info),
        subject: fields.subject().to_string(),
        serial: hex::encode(serial),
        sha256: hex::encode(Sha256::digest(signed.body)),
        fingerprint: hex::encode(Sha256::digest(der)),
        output: Name::absolute(output),
    })
}
