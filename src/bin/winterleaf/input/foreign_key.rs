//! Reading the private key that is to be imported, so that no copy of it stays in memory.
//!
//! `armor` is not used for it, because its decoders leave their buffers unwiped.

use std::io::{ErrorKind, Read};
use std::path::Path;

use base64ct::{Base64, Encoding};
use zeroize::Zeroizing;

use super::armor::MAX_LEN;
use super::files;
use crate::failure::{Failure, Result};

const BEGIN: &str = "-----BEGIN PRIVATE KEY-----";
const END: &str = "-----END PRIVATE KEY-----";

/// The bytes of the file at `path`, or those of its PEM block.
pub fn read(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    decode(read_whole(path)?).map_err(|cause| Failure::new(cause).at(path))
}

fn read_whole(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    let mut file = files::open(path)?;
    // A buffer that grew would leave a copy behind. One this large also bypasses that of standard input.
    let mut bytes = Zeroizing::new(vec![0; MAX_LEN + 1]);
    let mut len = 0;
    while len <= MAX_LEN {
        match file.read(&mut bytes[len..]) {
            Ok(0) => {
                bytes.truncate(len);
                return Ok(bytes);
            }
            Ok(count) => len += count,
            Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
            Err(cause) => return Err(Failure::io("read", path)(cause)),
        }
    }
    Err(Failure::new("this is over 1 MiB, so it is no private key; check the arguments").at(path))
}

/// `bytes` themselves, unless they are text.
pub fn decode(bytes: Zeroizing<Vec<u8>>) -> std::result::Result<Zeroizing<Vec<u8>>, &'static str> {
    // Every binary layout has a zero byte or is no UTF-8. It must not be decoded, as that copies it.
    let is_utf_16 = encoding_rs::Encoding::for_bom(&bytes).is_some_and(|(_, len)| len == 2);
    let is_utf_8 = std::str::from_utf8(&bytes).is_ok_and(|text| !text.contains('\0'));
    if !is_utf_8 && !is_utf_16 {
        return Ok(bytes);
    }
    let text = Zeroizing::new(files::text(&bytes).into_owned());
    match text.split(BEGIN).collect::<Vec<_>>()[..] {
        [_, block] => pem_body(block).ok_or("the PEM block is damaged; copy it again, whole"),
        [_, _, ..] => Err("this holds several private keys; keep only the one that is meant"),
        _ if text.contains("ENCRYPTED PRIVATE KEY") => {
            Err("this private key is encrypted; have its signer decrypt it, and give that as -")
        }
        _ if text.trim().is_empty() => Err("this file is empty; check the arguments"),
        _ => Err("this is text, but no PEM block of a PRIVATE KEY; give the binary file that the \
                  signer saved, or decode this one and pipe it in as -"),
    }
}

/// The bytes of the block whose body starts `text`.
fn pem_body(text: &str) -> Option<Zeroizing<Vec<u8>>> {
    let (body, _) = text.split_once(END)?;
    let mut bytes = Zeroizing::new(Vec::with_capacity(body.len()));
    // A block that was put on one line has the escapes of a string in place of its line ends.
    let lines = body.split("\\n").flat_map(|line| line.split("\\r"));
    bytes.extend(lines.flat_map(str::split_whitespace).flat_map(str::bytes));
    let len = Base64::decode_in_place(&mut bytes).ok()?.len();
    bytes.truncate(len);
    Some(bytes)
}
