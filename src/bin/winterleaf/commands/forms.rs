//! Holding a signature to the forms of a target, for `sign` and `verify`.

use std::io::Read;
use std::path::Path;

use winterleaf::{Params, SignatureInfo, VerifyingKey};

use super::verdict;
use crate::failure::{Failure, Result, Status};
use crate::input::digest::{self, DigestArgs, Reading};
use crate::input::files;
use crate::targets::{Messages, Target};

/// A longer file is not read again only to explain why its signature is invalid.
const MAX_LEN_FOR_HINT: u64 = 64 << 20;

/// What the target and the options ask of a message and its signature.
#[derive(Clone, Copy)]
pub struct Forms {
    target: Option<&'static Target>,
    pub reading: Reading,
}

impl Forms {
    pub fn new(target: Option<&'static Target>, digest: &DigestArgs) -> Result<Self> {
        Ok(Self { target, reading: digest.reading(target)? })
    }

    /// Whether there is no target, and files are signed as they are.
    pub fn is_default(self) -> bool {
        self.target.is_none() && self.reading.is_whole_file()
    }

    /// Whether signatures of `params` are written without HSS framing.
    pub fn is_bare(self, params: Params, has_bare_option: bool) -> Result<bool> {
        let Some(target) = self.target else { return Ok(has_bare_option) };
        target.check_bare_option(has_bare_option)?;
        Ok(has_bare_option || target.is_bare(params))
    }

    /// Fails unless the signature may be in CMS.
    pub fn check_cms(self) -> Result<()> {
        match self.target {
            Some(target) if target.messages != Messages::AnyOrCms => {
                Err(target.refusal("takes no CMS"))
            }
            _ if !self.reading.is_whole_file() => {
                Err(Failure::new("CMS makes its own digest; leave out --prehash and --hex-digest"))
            }
            _ => Ok(()),
        }
    }

    /// Verifies the plain `signature` from `path` for `file`, which is open as `content`. `key` has
    /// the signature's framing.
    pub fn verify(
        self,
        key: &VerifyingKey,
        signature: &[u8],
        path: &Path,
        content: impl Read,
        file: &Path,
    ) -> Result<SignatureInfo> {
        let message = self.reading.message(content, file)?;
        let info = verdict::plain(key, signature, message, file, |it| it.finish())
            .map_err(|failure| with_hint(failure, key, signature, file))?;
        if let Some(target) = self.target {
            let invalid = |failure| Failure { status: Status::Invalid, ..failure }.at(path);
            // Only now are the lower levels of an HSS key known.
            target.check_set(info.params).map_err(invalid)?;
            check_framing(target, info.params, signature).map_err(invalid)?;
        }
        Ok(info)
    }
}

fn check_framing(target: &Target, params: Params, signature: &[u8]) -> Result<()> {
    if signature.len() == target.sizes(params).signature {
        return Ok(());
    }
    Err(target.refusal(if target.is_bare(params) {
        "takes bare LMS, and this signature, though valid, has HSS framing; drop its first 4 bytes"
    } else {
        "needs HSS framing, and this signature, though valid, is bare; put 4 zero bytes before it"
    }))
}

/// Adds to `failure` the option with which `signature` would be valid, if there is one.
fn with_hint(failure: Failure, key: &VerifyingKey, signature: &[u8], file: &Path) -> Failure {
    if failure.status != Status::Invalid || files::len(file) > MAX_LEN_FOR_HINT {
        return failure;
    }
    match digest::find_signed(key, signature, file) {
        Some(found) => {
            let cause = format!("the signature is of a digest; give {}", found.option);
            Failure::invalid(cause).at(file)
        }
        None => failure,
    }
}
