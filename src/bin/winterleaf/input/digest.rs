//! What is signed for a file: the file itself, its digest, or the digest that it holds.

use std::io::{self, Read};
use std::path::Path;

use clap::Args;
use winterleaf::VerifyingKey;

use super::armor::{self, Armor};
use super::files;
use crate::failure::{Failure, Result};
use crate::targets::prehash::Prehash;
use crate::targets::{Messages, Target};
use crate::terminal::note;

/// The limit on a file that holds a digest. It leaves room for a path after one, in UTF-16.
const MAX_LEN: usize = 16 << 10;

#[derive(Args)]
pub struct DigestArgs {
    /// What is signed is this digest of the file
    #[arg(long, value_name = "HASH", ignore_case = true)]
    prehash: Option<Prehash>,
    /// What is signed is the digest that the file holds as hex, as from sha256sum
    #[arg(long, conflicts_with = "prehash")]
    hex_digest: bool,
}

impl DigestArgs {
    /// Fails if `target` takes no digest of the hash that was asked for.
    pub fn reading(&self, target: Option<&'static Target>) -> Result<Reading> {
        let source = match self.prehash {
            Some(hash) => Source::Prehash(hash),
            None if self.hex_digest => Source::Hex,
            None => Source::File,
        };
        let target = target.filter(|target| target.messages.hashes().is_some());
        let reading = Reading { source, target };
        if let (Some(hash), Some(target)) = (self.prehash, target) {
            reading.check_len(hash.len())?;
            if let Messages::DigestFromTool { tool, .. } = target.messages {
                note(format_args!(
                    "warning: {} checks the digest from {tool}, which is not that of the image alone",
                    target.verifier
                ));
            }
        }
        Ok(reading)
    }
}

/// How a file gives the message that is signed.
#[derive(Clone, Copy)]
pub struct Reading {
    source: Source,
    /// The target, if it takes only digests.
    target: Option<&'static Target>,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    File,
    Prehash(Prehash),
    Hex,
}

impl Reading {
    /// Whether the message is the file itself, of any length.
    pub fn is_whole_file(self) -> bool {
        self.source == Source::File && self.target.is_none()
    }

    /// Fails if it is plain already that the file at `path` gives no message that the target takes.
    /// Nothing is taken from a pipe.
    pub fn check_ahead(self, path: &Path) -> Result<()> {
        let is_hashed = matches!(self.source, Source::Prehash(_));
        if !is_hashed && path.is_file() && !files::is_standard(path) {
            self.digest(&mut files::open_named(path)?, path)?;
        }
        Ok(())
    }

    /// The message that was signed for the file at `path`, which is open as `file`.
    pub fn message<'a>(self, mut file: impl Read + 'a, path: &Path) -> Result<Box<dyn Read + 'a>> {
        Ok(match self.digest(&mut file, path)? {
            Some(digest) => Box::new(io::Cursor::new(digest)),
            None => Box::new(file),
        })
    }

    /// The digest that stands for `file`, which is open. There is none, and nothing is read, if the message is the whole file.
    pub fn digest(self, file: &mut dyn Read, path: &Path) -> Result<Option<Vec<u8>>> {
        let digest = match self.source {
            Source::File if self.target.is_none() => return Ok(None),
            Source::File => files::head(file, path, MAX_LEN)?,
            Source::Prehash(hash) => hashed(hash, file, path)?,
            Source::Hex => {
                let text = files::head(file, path, MAX_LEN)?;
                let cause = "this is not one digest of 64, 96 or 128 hex digits; check the file, \
                             or leave out --hex-digest";
                from_hex(&text).ok_or_else(|| Failure::new(cause).at(path))?
            }
        };
        if self.source == Source::File && self.target.is_some() && from_hex(&digest).is_some() {
            return Err(Failure::new("this is a digest as hex; give --hex-digest").at(path));
        }
        self.check_len(digest.len()).map_err(|failure| failure.at(path))?;
        Ok(Some(digest))
    }

    /// Fails unless the target takes a message of `len` bytes.
    fn check_len(self, len: usize) -> Result<()> {
        let Some(target) = self.target else { return Ok(()) };
        let hashes = target.messages.hashes().unwrap_or_default();
        if hashes.iter().any(|hash| hash.len() == len) {
            return Ok(());
        }
        let remedy = match (target.messages, self.source) {
            (Messages::Digest(hash), Source::File | Source::Prehash(_)) => {
                format!("give --prehash {hash}")
            }
            _ => "give that digest".into(),
        };
        Err(target.refusal(&format!("takes only {}; {remedy}", target.messages.in_words())))
    }
}

/// A digest that was signed in place of a file.
pub struct Signed {
    pub digest: Vec<u8>,
    /// The option that makes it.
    pub option: String,
}

/// The digest of the regular file at `path`, or the one in it, for which `signature` is valid.
pub fn find_signed(key: &VerifyingKey, signature: &[u8], path: &Path) -> Option<Signed> {
    if !path.is_file() || files::is_standard(path) {
        return None;
    }
    let mut sources = Prehash::ALL.map(Source::Prehash).into_iter().chain([Source::Hex]);
    sources.find_map(|source| {
        let mut file = files::open_named(path).ok()?;
        let digest = Reading { source, target: None }.digest(&mut file, path).ok()??;
        key.verify(&digest, signature).ok()?;
        let option = match source {
            Source::Prehash(hash) => format!("--prehash {hash}"),
            _ => "--hex-digest".into(),
        };
        Some(Signed { digest, option })
    })
}

fn hashed(hash: Prehash, file: impl Read, path: &Path) -> Result<Vec<u8>> {
    let mut hasher = hash.start();
    files::stream(file, path, &mut hasher)?;
    Ok(hasher.finish())
}

/// The one digest in `bytes`, which are hex alone or a line of `sha256sum` and its kin.
pub fn from_hex(bytes: &[u8]) -> Option<Vec<u8>> {
    if bytes.len() > MAX_LEN {
        return None;
    }
    let text = files::text(bytes);
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\x1a');
    let as_digest = |digits: &str| {
        let content = armor::decode(digits.into());
        let has_a_digests_length =
            Prehash::ALL.iter().any(|hash| hash.len() == content.bytes.len());
        (content.armor == Armor::Hex && has_a_digests_length).then_some(content.bytes)
    };
    // Such a line goes on with a space, a space or a star, and a name, which may look like hex too.
    if let Some((digits, rest)) = text.split_once(' ')
        && rest.starts_with([' ', '*'])
        && !text.contains(['\n', '\r'])
        && let Some(digest) = as_digest(digits)
    {
        return Some(digest);
    }
    as_digest(text)
}
