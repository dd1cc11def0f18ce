//! The commands. Each module has its own arguments.

mod activate;
mod args;
mod audit;
mod certificate;
mod export;
mod forms;
mod import;
mod info;
mod inspect;
mod keygen;
mod log;
mod manual;
mod params;
mod passphrase;
mod plan;
#[cfg(feature = "postgres")]
mod postgres;
mod queue;
mod receipts;
mod recover;
mod sign;
mod split;
mod tally;
mod verdict;
mod verify;

use clap::{CommandFactory, Parser};

use crate::failure::Result;

/// Stateful hash-based signatures: LMS/HSS and XMSS/XMSS^MT.
#[derive(Parser)]
#[command(name = "winterleaf", version)]
#[command(
    after_help = "Exit status: 0 done or valid, 1 invalid signature or reuse found, 2 anything else."
)]
pub enum Command {
    /// Make a key
    Keygen(keygen::Keygen),
    /// Take over a key that another signer made, above every index that it has used
    ///
    /// The old signer must never sign with the key again, and nor may any copy of PRIVATE. If one
    /// does, an index is used twice and anyone can forge signatures.
    Import(import::Import),
    /// Sign files, spending one index on each
    Sign(sign::Sign),
    /// Check the signatures of files
    Verify(verify::Verify),
    /// Show a key's parameters and how many signatures are left
    Info(info::Info),
    /// Show what a key has signed, and where its indices went
    Log(log::ShowLog),
    /// Say what a public key, a certificate or a signature is
    Inspect(inspect::Inspect),
    /// Write a public key as PEM, DER, raw bytes, hex, or a C or Rust array
    Export(export::Export),
    /// Make a self-signed certificate, certify another key, or check a certificate
    #[command(subcommand)]
    Certificate(certificate::Command),
    /// Move unused indices to a new key directory: a backup, or a move to another machine
    Split(split::Split),
    /// Move a restored or copied key directory forward to where its witness is
    Recover(recover::Recover),
    /// Let a copied or restored key directory sign, by vouching that it is the only copy and the newest
    ///
    /// You vouch that no other copy of KEYDIR has signed or been split since this one was made, and
    /// that none ever will, the original included. If you are wrong, an index is used twice and
    /// anyone can forge signatures. It is refused if a witness knows better.
    ///
    /// Never run it from a script or an image. CI jobs and containers that each get a copy of a key
    /// belong on a database: see `winterleaf postgres`, which needs the feature of that name.
    Activate(activate::Activate),
    /// Verify many files, and report any one-time key that signed twice
    Audit(audit::Audit),
    /// Set, change or remove the passphrase of a key's secret
    Passphrase(passphrase::ChangePassphrase),
    /// Keep a key's indices in a database, for replicas
    #[cfg(feature = "postgres")]
    #[command(subcommand)]
    Postgres(postgres::Command),
    /// List the parameter sets, with sizes and capacity
    Params(params::ListParams),
    /// Find the parameter sets with the lowest latency, within your limits
    Plan(Box<plan::Plan>),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page, as roff
    Man,
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Keygen(args) => keygen::run(&args),
            Self::Import(args) => import::run(&args),
            Self::Sign(args) => sign::run(&args),
            Self::Verify(args) => verify::run(&args),
            Self::Info(args) => info::run(&args),
            Self::Log(args) => log::run(&args),
            Self::Inspect(args) => inspect::run(&args),
            Self::Export(args) => export::run(&args),
            Self::Certificate(command) => certificate::run(&command),
            Self::Split(args) => split::run(&args),
            Self::Recover(args) => recover::run(&args),
            Self::Activate(args) => activate::run(&args),
            Self::Audit(args) => audit::run(&args),
            Self::Passphrase(args) => passphrase::run(&args),
            #[cfg(feature = "postgres")]
            Self::Postgres(command) => postgres::run(&command),
            Self::Params(args) => params::run(&args),
            Self::Plan(args) => plan::run(&args),
            Self::Completions { shell } => manual::completions(Self::command(), shell),
            Self::Man => manual::man(Self::command()),
        }
    }
}
