//! Opening the key directories, as the environment says.
//!
//! With the feature `encryption`, `WINTERLEAF_PASSPHRASE` opens encrypted keys. With the feature
//! `postgres` and `WINTERLEAF_DATABASE` set, each directory is a replica of a key in that database.

use std::env::{self, VarError};
use std::error::Error;
use std::path::{Path, PathBuf};

use winterleaf::{Options, Signer};

/// Opens the next keys too, so that a fault in one shows at the start and not at the switch.
pub fn all(dirs: &[PathBuf]) -> Result<Vec<Signer>, Box<dyn Error>> {
    let mut signers: Vec<Signer> = Vec::new();
    for dir in dirs {
        let signer = match variable("WINTERLEAF_DATABASE")? {
            Some(address) => open_replica(dir, &address)?,
            None => Signer::open_with(dir, options()?)?,
        };
        if signers.iter().any(|earlier| earlier.key_id() == signer.key_id()) {
            let dir = dir.display();
            return Err(format!("{dir} holds an earlier key again; give --next a new key").into());
        }
        signers.push(signer);
    }
    Ok(signers)
}

/// The defaults suit a service, as they adapt to its load.
fn options() -> Result<Options, Box<dyn Error>> {
    if let Some(passphrase) = variable("WINTERLEAF_PASSPHRASE")? {
        return Ok(Options::new().passphrase(passphrase));
    }
    Ok(Options::new())
}

#[cfg(feature = "postgres")]
fn open_replica(dir: &Path, address: &str) -> Result<Signer, Box<dyn Error>> {
    use winterleaf::store::{KeyDir, postgres::Database};

    let info = KeyDir::new(dir)?.info()?;
    let database = Database::connect(address)?;
    let ledger = database.into_ledger(info.key_id)?;
    Ok(Signer::open_replica(dir, ledger, options()?)?)
}

#[cfg(not(feature = "postgres"))]
fn open_replica(_dir: &Path, _address: &str) -> Result<Signer, Box<dyn Error>> {
    Err("WINTERLEAF_DATABASE is set; build with --features postgres".into())
}

fn variable(name: &str) -> Result<Option<String>, String> {
    match env::var(name) {
        Ok(value) => Ok(Some(value)),
        Err(VarError::NotPresent) => Ok(None),
        // This error's own message would show the value, which is a secret.
        Err(VarError::NotUnicode(_)) => Err(format!("{name} is not UTF-8; set it again")),
    }
}
