//! The options of `plan`, and the setting and the needs that they stand for.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use winterleaf::EarlyAuth;
use winterleaf::latency::{Limit, Link, Needs, Sets, Setting};

use super::device::{Choice, Host};
use super::quantity;
use crate::failure::Result;
use crate::output::destination::write_result;

#[derive(Args)]
pub struct Plan {
    /// How many signatures the key must make: 5000, 1e6, 2^20
    #[arg(long, value_name = "N", value_parser = quantity::count)]
    signatures: u64,
    /// How many sets to show
    #[arg(long, value_name = "N", default_value = "8")]
    pub top: std::num::NonZeroUsize,
    /// Print JSON, with times in seconds
    #[arg(long)]
    pub json: bool,
    /// Draw latency against the link's rate
    #[arg(long, value_name = "FILE.svg")]
    pub plot: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Limits")]
    pub limits: Limits,
    #[command(flatten, next_help_heading = "Setting")]
    pub setting: SettingArgs,
}

#[derive(Args)]
pub struct Limits {
    /// The mean time to sign, send and verify: 100us, 2ms
    #[arg(long, value_name = "TIME", value_parser = quantity::time)]
    pub latency: Option<f64>,
    /// The same in the worst case
    #[arg(long, value_name = "TIME", value_parser = quantity::time)]
    worst_latency: Option<f64>,
    /// The messages to sustain, which also says how long a key lasts: 1000/s, 5/day
    #[arg(long, value_name = "N/TIME", value_parser = quantity::throughput, allow_negative_numbers = true)]
    pub throughput: Option<f64>,
    /// The size of a signature: 2500, 4kB
    #[arg(long, value_name = "SIZE", value_parser = quantity::size)]
    signature_size: Option<u64>,
    /// The time to make the key, on one core
    #[arg(long, value_name = "TIME", value_parser = quantity::time)]
    keygen_time: Option<f64>,
    /// The signer's memory, without its stack [default: 8 MiB of nodes, or all if nothing is prepared]
    #[arg(long, value_name = "SIZE", value_parser = quantity::size)]
    memory: Option<u64>,
    /// The fewest bits in a hash value: 256 leaves the 192-bit sets out
    #[arg(long, value_name = "BITS")]
    hash_bits: Option<u16>,
    /// Which sets to choose from
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    sets: SetsArg,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum SetsArg {
    #[default]
    Standard,
    #[value(alias = "cnsa", alias = "cnsa2.0")]
    Cnsa2,
    #[cfg(feature = "sphincs")]
    SlhDsa,
    #[cfg(feature = "sphincs")]
    Sphincs,
    #[cfg(any(feature = "research", feature = "sphincs"))]
    All,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Prepare {
    Nothing,
    Path,
    Chains,
}

#[derive(Args)]
pub struct SettingArgs {
    /// host, cortex-m4[@MHZ], accelerator-257|201|92|43, or a saved file
    #[arg(long, value_name = "DEVICE", default_value = "host")]
    signer: PathBuf,
    /// The same, for the other side
    #[arg(long, value_name = "DEVICE", default_value = "host")]
    verifier: PathBuf,
    /// Save this machine's calibration, for use as a DEVICE
    #[arg(long, value_name = "FILE")]
    save_device: Option<PathBuf>,
    /// What the signer works out before each message
    #[arg(long, value_enum, value_name = "WHAT", default_value = "chains")]
    pub prepare: Prepare,
    /// The verifier prepares and remembers nothing
    #[arg(long)]
    pub plain_verifier: bool,
    /// The size of a message
    #[arg(long, value_name = "SIZE", value_parser = quantity::size, default_value = "32")]
    message_size: u64,
    /// The link's rate
    #[arg(long, value_name = "RATE", value_parser = quantity::rate, default_value = "1Gbit/s")]
    rate: f64,
    /// The link's delay, one way
    #[arg(long, value_name = "TIME", value_parser = quantity::time, default_value = "0")]
    delay: f64,
    /// The largest packet, with its overhead
    #[arg(long, value_name = "SIZE", value_parser = quantity::size, default_value = "1500")]
    mtu: u64,
    /// The bytes of each packet that carry no data
    #[arg(long, value_name = "SIZE", value_parser = quantity::size, default_value = "28")]
    overhead: u64,
}

impl Plan {
    pub fn needs(&self) -> Needs {
        let mut needs = Needs::new(self.signatures);
        needs.limits = self.limits.given();
        needs.sets = match self.limits.sets {
            SetsArg::Standard => Sets::Standard,
            SetsArg::Cnsa2 => Sets::Cnsa2,
            #[cfg(feature = "sphincs")]
            SetsArg::SlhDsa => Sets::SlhDsa,
            #[cfg(feature = "sphincs")]
            SetsArg::Sphincs => Sets::Sphincs,
            #[cfg(any(feature = "research", feature = "sphincs"))]
            SetsArg::All => Sets::All,
        };
        needs.early_auth = match self.setting.prepare {
            Prepare::Nothing => None,
            Prepare::Path => Some(EarlyAuth::Path),
            Prepare::Chains => Some(EarlyAuth::Chains),
        };
        needs.prepared_verifier = !self.setting.plain_verifier;
        needs
    }
}

impl Limits {
    /// The limits that the user gave.
    fn given(&self) -> Vec<Limit> {
        let bytes = |size: u64| usize::try_from(size).unwrap_or(usize::MAX);
        let limits = [
            self.latency.map(Limit::Latency),
            self.worst_latency.map(Limit::WorstLatency),
            self.throughput.map(Limit::Throughput),
            self.signature_size.map(bytes).map(Limit::SignatureLen),
            self.keygen_time.map(Limit::Keygen),
            self.memory.map(bytes).map(Limit::Memory),
            self.hash_bits.map(usize::from).map(Limit::NodeBits),
        ];
        limits.into_iter().flatten().collect()
    }
}

impl SettingArgs {
    pub fn build(&self) -> Result<Setting> {
        let mut link = Link::new(self.rate);
        link.delay = self.delay;
        link.mtu = u32::try_from(self.mtu).unwrap_or(u32::MAX);
        link.overhead = u32::try_from(self.overhead).unwrap_or(u32::MAX);

        // Both names are read first, so that a mistake in one is reported without a calibration.
        let signer = Choice::read(&self.signer)?;
        let verifier = Choice::read(&self.verifier)?;
        let mut host = Host::default();
        if let Some(path) = &self.save_device {
            let text = host.device()?.to_string();
            write_result(path, text.as_bytes())?;
        }
        let signer = signer.into_device(&mut host)?;
        let verifier = verifier.into_device(&mut host)?;

        let mut setting = Setting::new(signer, verifier, link);
        setting.message_len = self.message_size;
        Ok(setting)
    }
}
