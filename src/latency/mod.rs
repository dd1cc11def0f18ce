//! A model of end-to-end latency: signing, then transmission, then verification.
//!
//! Pauls's thesis has such a model. Its formulas were not available, so those here are derived anew.
//! All times are in seconds, and every one is a prediction.
//!
//! ```
//! use winterleaf::latency::{Design, Device, Link, Setting};
//!
//! let device = Device::accelerator(43.0); // Or Device::calibrate(), for this machine.
//! let setting = Setting::new(device.clone(), device, Link::new(10e9));
//! let estimate = setting.estimate(Design::new("XMSS-SHAKE_10_256".parse()?))?;
//! assert!(estimate.total.mean < 100e-6 && estimate.efficiency() < 1.0);
//! # Ok::<(), winterleaf::Error>(())
//! ```
//!
//! # The model
//!
//! `latency = sign + transmit + verify`. Verification starts when the last byte has arrived. What
//! either side prepares is off this path, but limits the rate: one message for each turn of the
//! busiest of the signer, the link and the verifier.
//!
//! **Transmission** of B bytes, message and signature, at R bit/s, with o bytes of overhead in each
//! packet:
//!
//! ```text
//! transmit = delay + 8 (B + o ceil(B / (MTU - o))) / R
//! ```
//!
//! **Counts.** The model runs the crate's own code for each small operation (a leaf, a parent, a
//! chain step, a message) over a counting hash, and adds those up over a key's whole life:
//!
//! | part | work |
//! | --- | --- |
//! | signing | the message; s chain steps, unless there is a chain table |
//! | before signing, or with it | the table; the path; for each lower tree, building it twice, signing it and verifying that |
//! | a path, stored in part | every subtree but the first, once |
//! | a path, BDS | `2^(H-h-1) - 2` nodes at each height h below H - K, and half as many below the highest if balanced; each left leaf |
//! | verifying | the message; in each layer, `len (w - 1) - s` steps, the key's compression and the path |
//! | verifying, prepared | XMSS masks ahead; each node and upper layer only once in the key's life |
//!
//! Here s is the sum of the digits, checksum included. Its mean comes from the exact distribution
//! of the checksum. The worst case takes the worst digest for each side separately, at an index
//! where every layer rolls over. It is an upper bound on the work, not on a busy machine's time.
//!
//! Tests find these counts equal to counted ones, by purpose and over whole keys, in every family.
//!
//! For a stateless set, the real code signs with trees of two leaves, and what taller trees add is
//! counted on one group of their leaves. Its predicted times have not been compared with measured
//! ones.
//!
//! **Time** is a sum of prices: for a block among many, a block alone, a call alone, a chain, a
//! byte of a table, and a signature. Commits to the ledger, threads, queues, lost packets and jumps
//! between indices are left out. Memory is tree nodes, tables and signatures, without the stack.
//!
//! | device | its prices are |
//! | --- | --- |
//! | `host`, or a file of `--save-device` | **measured** in 1.2 s, as the best of short trials on one core |
//! | `cortex-m4`, at 168 MHz or `@MHZ` | **modelled** from counted instructions, at one a cycle, which is optimistic |
//! | `accelerator-257`, `-201`, `-92`, `-43` | **modelled** from the cycles for a chain node in the slides of Pauls et al., at 1 GHz; SHAKE128 only |
//!
//! A device's file is text, starts with `winterleaf device 1`, and explains its own lines.
//!
//! # Throughput
//!
//! ```text
//! rate  = 1 / max(the signer's work, the time on the link, the verifier's work)
//! lasts = the key's signatures / throughput
//! ```
//!
//! Each side has one core, and its work is the mean for a message, with all that it prepares.
//!
//! # The lower bound
//!
//! Let a byte cost `c = 8 MTU / ((MTU - o) R)`, and a chain step cost the verifier at least t, the
//! price of one block among many. A digest of n bytes needs `8n / lg w` chains. Each sends a node,
//! and its digit is uniform, so it leaves the verifier `(w - 1) / 2` steps on average. Grant that
//! all else is free: the signer's work, the checksum, the path and the randomiser. For a message of
//! m bytes,
//!
//! ```text
//! L(w) = delay + m c + (8n / lg w) (n c + t (w - 1) / 2)
//! ```
//!
//! With `x = ln w`, the derivative is zero where `(x - 1) e^x = 2 n c / t - 1`. The left side rises
//! for x > 0, so there is one minimum, at `x = 1 + W((2 n c / t - 1) / e)` with Lambert's W, or at
//! w = 2 if that is larger. The bound is L there. It holds for the mean, and for uniform digits: an
//! encoding that favours cheap digits, or a signer that searches for them, could beat it. A
//! design's **efficiency** is the bound for its hash and n, over its mean latency.

mod blank;
mod bound;
mod calibrate;
mod device;
mod digits;
mod life;
mod link;
mod search;
#[cfg(feature = "sphincs")]
mod stateless;
#[cfg(test)]
mod tests;
mod units;
mod work;

pub use self::bound::Bound;
pub use self::device::Device;
use self::device::Prices;
use self::life::Model;
pub use self::link::Link;
pub use self::search::{Limit, Needs, NoFit, Sets};
use self::units::Catalogue;
use self::work::Phases;
pub use self::work::Work;
use crate::error::Result;
use crate::params::Params;
use crate::sign::{EarlyAuth, Options};
use crate::tree::Strategy;

/// A parameter set, and how it is used. For a stateless set, only `params` counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Design {
    /// The parameter set.
    pub params: Params,
    /// How the signer keeps its trees; see [`Options::strategy`].
    pub strategy: Strategy,
    /// The bytes that the signer may use; see [`Options::memory_budget`].
    pub memory_budget: usize,
    /// What the signer prepares before each message, if anything.
    pub early_auth: Option<EarlyAuth>,
    /// Whether a [`PreparedVerifier`](crate::PreparedVerifier) prepares before each message.
    pub prepared_verifier: bool,
}

impl Design {
    /// The default options, with both sides prepared.
    pub fn new(params: Params) -> Self {
        Self {
            params,
            strategy: Strategy::default(),
            memory_budget: Options::MEMORY_BUDGET,
            early_auth: Some(EarlyAuth::default()),
            prepared_verifier: true,
        }
    }

    /// The options that give a signer this design.
    pub fn options(&self) -> Options {
        let options = Options::new().strategy(self.strategy).memory_budget(self.memory_budget);
        options.early_auth(self.early_auth.unwrap_or(EarlyAuth::Path))
    }
}

/// Where signatures are made, sent and verified.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Setting {
    /// The device that makes the key, and signs.
    pub signer: Device,
    /// The device that verifies.
    pub verifier: Device,
    /// What carries each message with its signature.
    pub link: Link,
    /// The bytes in a message.
    pub message_len: u64,
}

/// A time over a key's consecutive signatures.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Time {
    /// The mean over the whole key, and over all digests.
    pub mean: f64,
    /// The time with the worst digest, at the worst index.
    pub worst: f64,
}

/// The hashing of a [`Design`]: of making its key, and the mean for each signature.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hashing {
    /// The work of building the top tree and the first lower ones.
    pub keygen: Work,
    /// The signer's work before the message arrives.
    pub sign_ahead: Work,
    /// The signer's work once the message is there.
    pub sign: Work,
    /// The verifier's work before the message arrives.
    pub verify_ahead: Work,
    /// The verifier's work once the message is there.
    pub verify: Work,
}

/// What the model predicts of a [`Design`] in a [`Setting`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The design. Its parameters give the capacity and the size of a signature.
    pub design: Design,
    /// The time from having the message to having its signature.
    pub sign: Time,
    /// The time until the message and its signature have arrived. It is the same at every index.
    pub transmit: f64,
    /// The time from their arrival to the verdict.
    pub verify: Time,
    /// The sum of signing, transmission and verification.
    pub total: Time,
    /// The time that the signer works before each message.
    pub sign_ahead: Time,
    /// The time that the verifier works before each message.
    pub verify_ahead: Time,
    /// The time to make the key, on one core.
    pub keygen: f64,
    /// The signer's bytes of tree nodes, chain table and signatures.
    pub signer_memory: usize,
    /// Whether the signer's memory has room for the chain table, if it wants one.
    pub chain_table: bool,
    /// The verifier's bytes of signatures, paths and masks.
    pub verifier_memory: usize,
    /// The messages a second that one core on each side, and the link, can keep up.
    pub rate: f64,
    /// The least mean latency of any design with this hash and n.
    pub bound: Bound,
    /// The counts that the times come from.
    pub hashing: Hashing,
}

impl Estimate {
    /// The lower bound divided by the mean latency, which gives a figure from 0 to 1.
    pub fn efficiency(&self) -> f64 {
        self.bound.latency / self.total.mean
    }
}

impl Setting {
    /// A setting with messages of 32 bytes.
    pub fn new(signer: Device, verifier: Device, link: Link) -> Self {
        Self { signer, verifier, link, message_len: 32 }
    }

    /// Predicts `design`. It fails if its options do not fit its set, if a device lacks its hash,
    /// or if the link is impossible.
    pub fn estimate(&self, design: Design) -> Result<Estimate> {
        self.estimate_from(&mut Catalogue::new(self.message_len), design)
    }

    /// The least rate of the link, in bits a second, at which `estimate` has a mean latency of
    /// `budget`. `None` if no rate will do.
    pub fn rate_for(&self, estimate: &Estimate, budget: f64) -> Option<f64> {
        let on_the_wire = estimate.transmit - self.link.delay;
        let left = budget - (estimate.total.mean - on_the_wire);
        (left > 0.0).then(|| self.link.rate * on_the_wire / left)
    }

    fn estimate_from(&self, catalogue: &mut Catalogue, design: Design) -> Result<Estimate> {
        let costs = match design.params {
            #[cfg(feature = "sphincs")]
            Params::Sphincs(params) => stateless::costs(self, params)?,
            _ => self.stateful_costs(catalogue, &design)?,
        };
        let Phases { before_message: sign_ahead, after_message: sign } = costs.signer;
        let Phases { before_message: verify_ahead, after_message: verify } = costs.verifier;
        let sent = self.message_len.saturating_add(design.params.signature_len() as u64);
        let transmit = self.link.time(sent)?;

        // The three stages work at the same time, so the busiest one sets the rate.
        let signer_busy = sign_ahead.mean + sign.mean;
        let link_busy = transmit - self.link.delay;
        let verifier_busy = verify_ahead.mean + verify.mean;
        let rate = signer_busy.max(link_busy).max(verifier_busy).recip();

        // No step along a chain can cost less than one block in a batch.
        let suite = design.params.suite();
        let cheapest_step = self.verifier.prices(suite.function)?.hash.batched_block;
        let bound = Bound::new(&self.link, self.message_len, suite.n, cheapest_step)?;

        Ok(Estimate {
            design,
            sign,
            transmit,
            verify,
            total: Time {
                mean: sign.mean + transmit + verify.mean,
                worst: sign.worst + transmit + verify.worst,
            },
            sign_ahead,
            verify_ahead,
            keygen: costs.keygen,
            signer_memory: costs.signer_memory,
            chain_table: costs.chain_table,
            verifier_memory: costs.verifier_memory,
            rate,
            bound,
            hashing: costs.hashing,
        })
    }

    fn stateful_costs(&self, catalogue: &mut Catalogue, design: &Design) -> Result<Costs> {
        let function = design.params.suite().function;
        let signer_prices = self.signer.prices(function)?;
        let verifier_prices = self.verifier.prices(function)?;
        // Each side has its own model, as one device may hash in batches and the other not.
        let signer = Model::new(catalogue, design, self.signer.batched)?;
        let verifier = Model::new(catalogue, design, self.verifier.batched)?;

        let keygen = signer.keygen();
        let signing = signer.signing();
        let verifying = verifier.verifying();
        Ok(Costs {
            signer: times(&signer_prices, signing, signer.worst_signing()),
            verifier: times(&verifier_prices, verifying, verifier.worst_verifying()),
            keygen: signer_prices.time(&keygen),
            hashing: Hashing {
                keygen,
                sign_ahead: signing.before_message,
                sign: signing.after_message,
                verify_ahead: verifying.before_message,
                verify: verifying.after_message,
            },
            signer_memory: signer.signer_memory(),
            chain_table: signer.has_table(),
            verifier_memory: verifier.verifier_memory(),
        })
    }
}

/// What the `mean` work and the `worst` work take at `prices`.
fn times(prices: &Prices, mean: Phases<Work>, worst: Phases<Work>) -> Phases<Time> {
    let time =
        |mean: Work, worst: Work| Time { mean: prices.time(&mean), worst: prices.time(&worst) };
    Phases {
        before_message: time(mean.before_message, worst.before_message),
        after_message: time(mean.after_message, worst.after_message),
    }
}

/// The parts of an [`Estimate`] that do not depend on the link.
struct Costs {
    signer: Phases<Time>,
    verifier: Phases<Time>,
    keygen: f64,
    hashing: Hashing,
    signer_memory: usize,
    chain_table: bool,
    verifier_memory: usize,
}
