//! Finding the target of a key, and saying how to work with it.

use std::path::Path;

use clap::Args;
use winterleaf::store::KeyDir;
use winterleaf::{Params, VerifyingKey};

use crate::failure::{Failure, Result};
use crate::targets::{Choice, KeyFormat, Messages, Target};
use crate::terminal::{note, shell_word};

#[derive(Args)]
pub struct TargetArgs {
    /// Use the forms of this verifier [default: the one that the key's directory was made for]
    #[arg(long = "for", value_name = "TARGET", value_parser = Choice::parser(), ignore_case = true)]
    choice: Option<Choice>,
}

impl TargetArgs {
    /// The target for the key of `params` in the directory `dir`.
    pub fn for_directory(&self, dir: &Path, params: Params) -> Result<Option<&'static Target>> {
        self.find(dir, Some(params))
    }

    /// The target for `key`, which was read from `path`. Only a directory remembers one.
    pub fn for_key(&self, path: &Path, key: &VerifyingKey) -> Result<Option<&'static Target>> {
        self.find(path, key.params())
    }

    /// An HSS key of several levels does not name its set, so it has no `params`.
    fn find(&self, path: &Path, params: Option<Params>) -> Result<Option<&'static Target>> {
        let target = match self.choice {
            Some(Choice(chosen)) => chosen,
            None if path.is_dir() => remembered(path)?,
            None => None,
        };
        if let (Some(target), Some(params)) = (target, params) {
            let way_round = "for another verifier, give --for none";
            target.check_set(params).map_err(|failure| failure.followed_by(way_round))?;
        }
        Ok(target)
    }
}

/// The target that the key in `dir` was made for. If it has one that cannot be told, this fails,
/// as any guess could give a signature that no device takes.
pub fn remembered(dir: &Path) -> Result<Option<&'static Target>> {
    let way_round = "until then, name the target with --for";
    let stored = KeyDir::new(dir)?.target();
    let name = stored.map_err(|error| Failure::from(error).followed_by(way_round))?;
    let Some(name) = name else { return Ok(None) };
    let unknown = || {
        let cause =
            format!("this key is for {name:?}, which is no known target; upgrade winterleaf");
        Failure::new(cause).followed_by(way_round).at(dir)
    };
    Target::named(&name).map(Some).ok_or_else(unknown)
}

/// What the verifier must be configured for, as names and values.
pub fn facts(target: &Target, params: Params) -> Vec<(&'static str, String)> {
    let sizes = target.sizes(params);
    let framing = match params {
        Params::Lms(_) if target.is_bare(params) => ", bare",
        Params::Lms(_) => ", with HSS framing",
        _ => "",
    };
    let mut facts = vec![
        ("target", target.name.into()),
        ("message", target.messages.in_words()),
        ("signature", format!("{} bytes{framing}", sizes.signature)),
        ("raw key", format!("{} bytes{framing}", sizes.public_key)),
    ];
    let settings = target.settings(params);
    if !settings.is_empty() {
        facts.push(("configure", settings.join(" ")));
    }
    facts
}

/// Prints the commands that follow the making of a key for `target` in `dir`.
pub fn note_next_commands(target: &Target, dir: &Path) {
    let dir = shell_word(dir);
    let key_file = match target.key_format {
        KeyFormat::Pem => "public.pem",
        KeyFormat::Der => "public.der",
        _ => "public.bin",
    };
    let message = match target.messages {
        Messages::Any | Messages::AnyOrCms => "FILE".into(),
        Messages::Digest(hash) => format!("--prehash {hash} FILE"),
        Messages::DigestFromTool { .. } => "DIGEST".into(),
    };
    note(format_args!("Next: winterleaf export --public-key {dir} --output {key_file}"));
    note(format_args!("      winterleaf sign --key {dir} {message}"));
    note(format_args!("      winterleaf verify --public-key {dir} {message}"));
}
