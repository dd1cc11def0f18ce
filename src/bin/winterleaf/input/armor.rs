//! The bytes in a file, however it was saved: as they are, or as PEM, hex, base64 or an array.

use std::borrow::Cow;
use std::path::Path;

use super::{array, files, pem};
use crate::failure::{Failure, Result};

/// The limit on key, certificate and signature files. The longest signature has 104,520 bytes.
pub const MAX_LEN: usize = 1 << 20;

/// As much of a file as tells whether it is text.
pub const HEAD_LEN: usize = 16 << 10;

#[derive(Clone, PartialEq)]
pub enum Armor {
    None,
    /// With its label.
    Pem(String),
    Hex,
    Base64,
    Array,
    /// Text in none of these forms, and what is wrong with it. The bytes are those of the file.
    Broken(&'static str),
    /// A PEM block that cannot be decoded.
    BrokenPem {
        label: String,
        cause: &'static str,
    },
}

pub struct Content {
    pub armor: Armor,
    pub bytes: Vec<u8>,
}

impl Content {
    pub fn binary(bytes: Vec<u8>) -> Self {
        Self { armor: Armor::None, bytes }
    }

    /// The label of its PEM block, or nothing.
    pub fn label(&self) -> &str {
        match &self.armor {
            Armor::Pem(label) | Armor::BrokenPem { label, .. } => label,
            _ => "",
        }
    }
}

/// Reads a file that should be one `what`.
pub fn read(path: &Path, what: &str) -> Result<Content> {
    read_limited(path, what).map(decode)
}

/// Reads a file that should be a `what`, or a bundle of them as PEM blocks.
pub fn read_all(path: &Path, what: &str) -> Result<Vec<Content>> {
    let bytes = read_limited(path, what)?;
    Ok(decode_all(bytes))
}

fn read_limited(path: &Path, what: &str) -> Result<Vec<u8>> {
    let refusal = format!("this is over 1 MiB, so it is no {what}; check the arguments");
    files::read_up_to(path, MAX_LEN)?.ok_or_else(|| Failure::new(refusal).at(path))
}

/// The one thing that `bytes` hold.
pub fn decode(bytes: Vec<u8>) -> Content {
    let mut all = decode_all(bytes);
    if all.len() == 1 {
        return all.remove(0);
    }
    let several = "this holds several PEM blocks; keep only the one that is meant";
    Content { armor: Armor::Broken(several), bytes: Vec::new() }
}

/// Each PEM block of `bytes`, or else the one thing that they hold.
pub fn decode_all(bytes: Vec<u8>) -> Vec<Content> {
    // The start comes first, so that a large binary file is not copied.
    let text = if starts_as_text(&bytes) { as_text(&bytes) } else { None };
    let Some(text) = text.as_deref().map(without_dos_end) else {
        return vec![Content::binary(bytes)];
    };
    if pem::has_block(text) {
        return pem::blocks(text).map(of_block).collect();
    }
    match digits(text) {
        Ok(content) => vec![content],
        Err(cause) => vec![Content { armor: Armor::Broken(cause), bytes }],
    }
}

pub fn starts_as_text(bytes: &[u8]) -> bool {
    let is_text_up_to = |len: usize| as_text(&bytes[..bytes.len().min(len)]).is_some();
    // Decoding a binary signature as text is slow, and its first few bytes nearly always give it away.
    is_text_up_to(64) && is_text_up_to(HEAD_LEN)
}

/// Whether text that starts with `start` is worth reading beyond [`MAX_LEN`]: it has begun a PEM
/// block, or is hex or base64 so far.
pub fn may_be_long(start: &[u8]) -> bool {
    let text = files::text(start);
    let is_digit =
        |c: char| c.is_alphanumeric() || c.is_whitespace() || "+/-_=:\u{fffd}".contains(c);
    pem::has_block(&text) || text.chars().all(is_digit)
}

/// A binary signature can start with any bytes, so only a file that is text throughout counts as text.
fn as_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let text = files::text(bytes);
    let is_binary = |c: char| c.is_ascii_control() && !c.is_whitespace();
    (!without_dos_end(&text).contains(is_binary)).then_some(text)
}

/// DOS ends a file with Ctrl-Z.
fn without_dos_end(text: &str) -> &str {
    text.trim_end_matches('\x1a')
}

fn of_block(pem::Block { label, bytes }: pem::Block) -> Content {
    match bytes {
        Ok(bytes) => Content { armor: Armor::Pem(label), bytes },
        Err(cause) => Content { armor: Armor::BrokenPem { label, cause }, bytes: Vec::new() },
    }
}

/// Decodes text that is an array, hex or base64.
fn digits(text: &str) -> std::result::Result<Content, &'static str> {
    let unknown = "this is text, but not PEM, hex, base64 or an array; check the arguments";
    if text.len() <= MAX_LEN && array::is_list(text) {
        let bytes = array::parse(text)?.ok_or(unknown)?;
        return Ok(Content { armor: Armor::Array, bytes });
    }
    let bare = text.trim_start();
    let bare = array::strip_hex_prefix(bare).unwrap_or(bare);
    let bare = bare.replace(|c: char| c.is_whitespace() || c == ':', "");
    if bare.is_empty() {
        Err("this file is empty; check the arguments")
    } else if bare.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        let bytes =
            hex::decode(bare).map_err(|_| "the hex has an odd count of digits; copy it again")?;
        Ok(Content { armor: Armor::Hex, bytes })
    } else {
        let bytes = pem::base64(text).ok_or(unknown)?;
        Ok(Content { armor: Armor::Base64, bytes })
    }
}
