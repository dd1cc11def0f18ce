//! Targets: other people's verifiers, each with the sets and the forms that it takes.

pub mod prehash;
mod sets;
mod table;
mod wolfboot;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use winterleaf::{Params, VerifyingKey};

use self::prehash::Prehash;
use self::sets::Sets;
use self::table::TARGETS;
use crate::failure::{Failure, Result};
use crate::framing::{self, Framing, Sizes};

pub struct Target {
    /// What `--for` takes and a key remembers, so it never changes.
    pub name: &'static str,
    /// Its name in a sentence.
    pub verifier: &'static str,
    pub default_set: &'static str,
    sets: &'static [Sets],
    /// That of a signature of one LMS tree, and of its raw key.
    pub framing: Framing,
    pub key_format: KeyFormat,
    pub messages: Messages,
    /// The lines that its build must be configured with, for a key of a set.
    settings: Option<fn(Params) -> Vec<String>>,
}

/// The forms in which a public key is written.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum KeyFormat {
    Pem,
    Der,
    Raw,
    Hex,
    C,
    Rust,
}

/// What a verifier checks a signature against.
#[derive(Clone, Copy, PartialEq)]
pub enum Messages {
    Any,
    /// Its signature may also be in CMS.
    AnyOrCms,
    /// The digest of a file.
    Digest(Prehash),
    /// A digest that is of no file, so only `tool` can make it.
    DigestFromTool {
        hashes: &'static [Prehash],
        tool: &'static str,
    },
}

impl Messages {
    /// The hashes whose digests are taken, unless any message is.
    pub fn hashes(&self) -> Option<&[Prehash]> {
        match self {
            Self::Any | Self::AnyOrCms => None,
            Self::Digest(hash) => Some(std::slice::from_ref(hash)),
            Self::DigestFromTool { hashes, .. } => Some(hashes),
        }
    }

    pub fn in_words(&self) -> String {
        match self {
            Self::Any | Self::AnyOrCms => "any file".into(),
            Self::Digest(hash) => format!("a {hash} digest of {} bytes", hash.len()),
            Self::DigestFromTool { hashes, tool } => {
                let lens = Vec::from_iter(hashes.iter().map(|hash| hash.len().to_string()));
                format!("a digest of {} bytes from {tool}", lens.join(" or "))
            }
        }
    }
}

impl Target {
    pub fn named(name: &str) -> Option<&'static Self> {
        TARGETS.iter().find(|target| target.name.eq_ignore_ascii_case(name))
    }

    /// Fails unless the verifier takes keys of `params`.
    pub fn check_set(&self, params: Params) -> Result<()> {
        if self.sets.iter().any(|sets| sets.contains(params)) {
            return Ok(());
        }
        let sets = Vec::from_iter(self.sets.iter().map(Sets::to_string)).join(", or ");
        Err(Failure::new(format!("{} does not take {params}, but only {sets}", self.verifier)))
    }

    /// Whether its keys of `params` and their signatures have no HSS framing.
    pub fn is_bare(&self, params: Params) -> bool {
        self.framing == Framing::Bare && Sizes::bare(params).is_some()
    }

    /// Those of its raw keys and its signatures.
    pub fn sizes(&self, params: Params) -> Sizes {
        match (self.framing, Sizes::bare(params)) {
            (Framing::Bare, Some(bare)) => bare,
            _ => Sizes::written(params),
        }
    }

    /// `key`, in its framing.
    pub fn reframe(&self, key: &VerifyingKey) -> VerifyingKey {
        match (self.framing, framing::bare(key)) {
            (Framing::Bare, Some(bare)) => bare,
            _ => framing::framed(key),
        }
    }

    /// Fails if `--bare` is given, and the verifier needs the framing.
    pub fn check_bare_option(&self, is_given: bool) -> Result<()> {
        if is_given && self.framing == Framing::Hss {
            return Err(self.refusal("needs HSS framing; leave out --bare"));
        }
        Ok(())
    }

    pub fn settings(&self, params: Params) -> Vec<String> {
        self.settings.map(|settings| settings(params)).unwrap_or_default()
    }

    /// A failure that goes on from the verifier's name with `rest`, and offers the way round it.
    pub fn refusal(&self, rest: &str) -> Failure {
        Failure::new(format!("{} {rest} (for another verifier, give --for none)", self.verifier))
    }
}

/// The value of `--for`, which is `None` for the word `none`.
#[derive(Clone, Copy)]
pub struct Choice(pub Option<&'static Target>);

impl Choice {
    pub fn parser() -> impl TypedValueParser<Value = Self> {
        let names = TARGETS.iter().map(|target| target.name).chain(["none"]);
        PossibleValuesParser::new(names).map(|name| Self(Target::named(&name)))
    }
}
