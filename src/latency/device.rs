//! What work costs on a device, and the text that saves it.

use alloc::{format, string::String, string::ToString, vec::Vec};
use core::{fmt, str::FromStr};

use super::work::{Item, Work};
use crate::error::{Error, Result, Rule};
use crate::hash::HashFunction;

const FORMAT: &str = "winterleaf device 1";

/// Each built-in hash, and its name in the text.
pub(super) const HASHES: &[(HashFunction, &str)] = &[
    (HashFunction::Sha256, "sha256"),
    (HashFunction::Sha512, "sha512"),
    (HashFunction::Shake128, "shake128"),
    (HashFunction::Shake256, "shake256"),
    #[cfg(feature = "research")]
    (HashFunction::Keccak12, "keccak12"),
    #[cfg(feature = "research")]
    (HashFunction::Keccak12Rate512, "keccak12"),
    #[cfg(feature = "research")]
    (HashFunction::Keccak22, "keccak22"),
    #[cfg(feature = "research")]
    (HashFunction::Keccak22Rate512, "keccak22"),
    #[cfg(feature = "research")]
    (HashFunction::Gimli, "gimli"),
];

/// A processor's prices for hashing. `Display` writes them as text, and `FromStr` reads that.
///
/// ```
/// use winterleaf::latency::Device;
///
/// let text = Device::cortex_m4(168e6).to_string();
/// assert_eq!(text.parse::<Device>()?.to_string(), text);
/// # Ok::<(), winterleaf::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Device {
    pub(super) origin: String,
    /// Whether the device hashes several messages side by side.
    pub(super) batched: bool,
    /// These are in nanoseconds.
    pub(super) overheads: Overheads,
    /// Each hash's name in the text, with its prices in nanoseconds.
    pub(super) hashes: Vec<(String, HashPrices)>,
}

/// The time that one hash function takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct HashPrices {
    /// The time for a block that is hashed side by side with others.
    pub(super) batched_block: f64,
    /// The time for a block that is hashed alone.
    pub(super) serial_block: f64,
    /// The time for starting and finishing a digest that is computed alone.
    pub(super) serial_call: f64,
}

/// The time that goes on other things than hashing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Overheads {
    /// The time for scheduling a chain.
    pub(super) chain: f64,
    /// The time for moving a byte through a table of chains or of masks.
    pub(super) table_byte: f64,
    /// The time for finishing a signature.
    pub(super) signature: f64,
}

/// A device's prices with one hash, in seconds.
pub(super) struct Prices {
    pub(super) hash: HashPrices,
    overheads: Overheads,
}

/// A price of this many nanoseconds or more is taken for a mistake.
const PRICE_LIMIT: f64 = 1e15;

impl HashPrices {
    /// The prices of a device that gains nothing from batches and pays only for blocks.
    fn per_block(block: f64) -> Self {
        Self { batched_block: block, serial_block: block, serial_call: 0.0 }
    }

    /// The lower bound prices every step as a batched block. It would not be a bound if a block
    /// alone could cost less.
    fn are_possible(&self) -> bool {
        self.batched_block > 0.0
            && (self.batched_block..PRICE_LIMIT).contains(&self.serial_block)
            && self.serial_call >= 0.0
    }

    pub(super) fn map(self, convert: impl Fn(f64) -> f64) -> Self {
        Self {
            batched_block: convert(self.batched_block),
            serial_block: convert(self.serial_block),
            serial_call: convert(self.serial_call),
        }
    }
}

impl Overheads {
    pub(super) fn map(self, convert: impl Fn(f64) -> f64) -> Self {
        Self {
            chain: convert(self.chain),
            table_byte: convert(self.table_byte),
            signature: convert(self.signature),
        }
    }
}

impl Prices {
    /// The seconds that `work` takes.
    pub(super) fn time(&self, work: &Work) -> f64 {
        let hashing = work.get(Item::BatchedBlocks) * self.hash.batched_block
            + work.serial_blocks() * self.hash.serial_block
            + work.serial_calls() * self.hash.serial_call;
        let overhead = work.get(Item::Chains) * self.overheads.chain
            + work.get(Item::TableBytes) * self.overheads.table_byte
            + work.get(Item::Signatures) * self.overheads.signature;
        hashing + overhead
    }
}

impl Device {
    /// A Cortex-M4 at `hertz`, from this crate's instructions under an emulator, at one a cycle.
    /// That is optimistic. It has no SHA-512.
    pub fn cortex_m4(hertz: f64) -> Self {
        // Each row has a hash, the thousands of instructions that it takes for a leaf of LMS with
        // W4, and the blocks in that leaf. The figures are those that `.ci/firmware` prints.
        let leaves = [
            ("sha256", 2161.0, 1109.0),
            ("shake128", 11005.0, 1090.0),
            ("shake256", 11005.0, 1090.0),
            ("keccak12", 3023.0, 1107.0),
            ("keccak22", 4828.0, 1107.0),
            ("gimli", 6527.0, 5509.0),
        ];
        let origin =
            format!("modelled: a Cortex-M4 at {} MHz, from instruction counts", hertz / 1e6);
        Self::uniform(
            origin,
            leaves.map(|(name, thousands, blocks)| (name, thousands * 1e12 / blocks / hertz)),
        )
    }

    /// An accelerator of Pauls et al. at 1 GHz, which takes `cycles` for a node of an XMSS chain:
    /// 257, 201, 92 or 43 in their slides. A node is three permutations. It has only SHAKE128.
    pub fn accelerator(cycles: f64) -> Self {
        let origin =
            format!("modelled: an accelerator at 1 GHz, with {cycles} cycles a chain node");
        Self::uniform(origin, [("shake128", cycles / 3.0)])
    }

    /// A device with one price for each hash. `blocks` gives its nanoseconds for a block.
    fn uniform(origin: String, blocks: impl IntoIterator<Item = (&'static str, f64)>) -> Self {
        let mut hashes = Vec::new();
        for (name, block) in blocks {
            hashes.push((name.into(), HashPrices::per_block(block)));
        }
        Self { origin, batched: false, overheads: Overheads::default(), hashes }
    }

    /// Whether the prices were measured or modelled, and on what.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// Whether it has a price for `function`. A search leaves out the sets that need any other.
    pub fn has(&self, function: HashFunction) -> bool {
        self.prices(function).is_ok()
    }

    pub(super) fn prices(&self, function: HashFunction) -> Result<Prices> {
        let hash = self.hash_prices(function).ok_or(Rule::DevicePrice)?;
        let to_seconds = |nanos: f64| nanos / 1e9;
        Ok(Prices { hash: hash.map(to_seconds), overheads: self.overheads.map(to_seconds) })
    }

    fn hash_prices(&self, function: HashFunction) -> Option<HashPrices> {
        let (_, wanted) = HASHES.iter().find(|(known, _)| *known == function)?;
        let (_, prices) = self.hashes.iter().find(|(name, _)| name == wanted)?;
        prices.are_possible().then_some(*prices)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Overheads { chain, table_byte, signature } = self.overheads;
        writeln!(f, "{FORMAT}\norigin {}\nbatched {}", self.origin, self.batched)?;
        writeln!(f, "# Nanoseconds for a chain, a byte of a table, and a signature.")?;
        writeln!(f, "overheads {chain} {table_byte} {signature}")?;
        writeln!(f, "# Nanoseconds for a block among many, a block alone, and a call alone.")?;
        for (name, prices) in &self.hashes {
            let HashPrices { batched_block, serial_block, serial_call } = prices;
            writeln!(f, "hash {name} {batched_block} {serial_block} {serial_call}")?;
        }
        Ok(())
    }
}

/// What has been read so far of a device's text.
#[derive(Default)]
struct Fields {
    origin: Option<String>,
    batched: Option<bool>,
    overheads: Option<Overheads>,
    hashes: Vec<(String, HashPrices)>,
}

impl Fields {
    /// Returns `None` if the line is unknown, is repeated or has impossible prices.
    fn read_line(&mut self, words: &[&str]) -> Option<()> {
        match *words {
            ["origin", ref rest @ ..] if self.origin.is_none() => {
                self.origin = Some(rest.join(" "));
            }
            ["batched", word] if self.batched.is_none() => {
                self.batched = Some(word.parse().ok()?);
            }
            ["overheads", chain, table_byte, signature] if self.overheads.is_none() => {
                self.overheads = Some(Overheads {
                    chain: parse_price(chain)?,
                    table_byte: parse_price(table_byte)?,
                    signature: parse_price(signature)?,
                });
            }
            ["hash", name, batched_block, serial_block, serial_call] => {
                let prices = HashPrices {
                    batched_block: parse_price(batched_block)?,
                    serial_block: parse_price(serial_block)?,
                    serial_call: parse_price(serial_call)?,
                };
                let is_repeated = self.hashes.iter().any(|(known, _)| known == name);
                if is_repeated || !prices.are_possible() {
                    return None;
                }
                self.hashes.push((name.to_string(), prices));
            }
            _ => return None,
        }
        Some(())
    }
}

fn parse_price(word: &str) -> Option<f64> {
    let price = word.parse().ok()?;
    (0.0..PRICE_LIMIT).contains(&price).then_some(price)
}

impl FromStr for Device {
    type Err = Error;

    /// Blank lines and those that start with `#` are skipped. Hashes that this build lacks are kept.
    fn from_str(text: &str) -> Result<Self> {
        let lines =
            text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        let mut lines = lines.map(|line| Vec::from_iter(line.split_whitespace()));
        if lines.next().is_none_or(|words| words.join(" ") != FORMAT) {
            return Err(Rule::DeviceHeader.into());
        }
        let mut fields = Fields::default();
        for words in lines {
            if fields.read_line(&words).is_none() {
                return Err(Rule::DeviceLine.into());
            }
        }
        let Fields { origin, batched, overheads, hashes } = fields;
        match (origin, batched, overheads) {
            (Some(origin), Some(batched), Some(overheads)) if !hashes.is_empty() => {
                Ok(Self { origin, batched, overheads, hashes })
            }
            _ => Err(Rule::DeviceIncomplete.into()),
        }
    }
}
