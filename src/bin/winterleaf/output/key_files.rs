//! Recognising the files of any key directory, so that no result is written over one.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::input::recognize;

/// Whether `path` is the secret, the ledger, the witness, a seal, the log or the public key of some key.
pub fn is_key_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let has_no_magic = name == "public.pem" || name == "log";
    is_state(path) || is_seal(path, &name) || (has_no_magic && is_in_key_directory(path))
}

/// Whether the file at `path` starts with the magic of a key's state.
fn is_state(path: &Path) -> bool {
    // Opening a pipe could block.
    if !path.is_file() {
        return false;
    }
    let Ok(mut file) = File::open(path) else { return false };
    let mut magic = [0; 8];
    file.read_exact(&mut magic).is_ok() && recognize::is_key_state(&magic)
}

fn is_in_key_directory(path: &Path) -> bool {
    is_state(&path.with_file_name("secret"))
}

/// A seal is known by its name, and by the file that it stands beside. A ledger's seal is
/// `seal-NUMBER`, and a witness's is `WITNESS.seal-NUMBER`. Either may end in `.aside`.
fn is_seal(path: &Path, name: &str) -> bool {
    let Some((prefix, number)) = name.rsplit_once("seal-") else { return false };
    if number.trim_end_matches(".aside").parse::<u64>().is_err() {
        return false;
    }
    match prefix.strip_suffix('.') {
        Some(witness) => is_state(&path.with_file_name(witness)),
        None => prefix.is_empty() && is_in_key_directory(path),
    }
}
