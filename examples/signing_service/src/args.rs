//! The command line.

use std::path::PathBuf;

const USAGE: &str = "usage: signing_service KEYDIR [ADDRESS:PORT] [--next KEYDIR]...";
const DEFAULT_ADDRESS: &str = "127.0.0.1:8391";

pub struct Args {
    /// The keys, in the order of their use. There is at least one.
    pub key_dirs: Vec<PathBuf>,
    pub address: String,
}

impl Args {
    pub fn parse() -> Result<Self, &'static str> {
        let mut positional = Vec::new();
        let mut key_dirs = Vec::new();
        let mut args = std::env::args_os().skip(1);
        while let Some(arg) = args.next() {
            if arg == "--next" {
                let dir = args.next().ok_or(USAGE)?;
                key_dirs.push(dir.into());
            } else if arg.to_string_lossy().starts_with('-') {
                return Err(USAGE);
            } else {
                positional.push(arg);
            }
        }

        let (first_dir, address) = match &positional[..] {
            [dir] => (dir, DEFAULT_ADDRESS),
            [dir, address] => (dir, address.to_str().ok_or(USAGE)?),
            _ => return Err(USAGE),
        };
        key_dirs.insert(0, first_dir.into());
        Ok(Self { key_dirs, address: address.into() })
    }
}
