//! Finding the parameter sets that meet a user's limits.

mod candidates;

use alloc::vec::Vec;
use core::fmt;

use super::units::Catalogue;
use super::{Estimate, Setting};
use crate::error::Error;
use crate::sign::EarlyAuth;

/// Which sets to choose from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sets {
    /// The stateful sets of the standards. In HSS, all levels below the top one have one height,
    /// and w changes at most once on the way down.
    #[default]
    Standard,
    /// Single trees of SP 800-208, which is what CNSA 2.0 allows, as commonly cited.
    Cnsa2,
    /// The stateless ones of FIPS 205.
    #[cfg(feature = "sphincs")]
    SlhDsa,
    /// Those, and the reduced SPHINCS+ sets.
    #[cfg(feature = "sphincs")]
    Sphincs,
    /// All that this build has. Of the research sets, those of one or two equal layers, at the least
    /// height that will do.
    #[cfg(any(feature = "research", feature = "sphincs"))]
    All,
}

/// A limit on a design.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Limit {
    /// The most mean latency.
    Latency(f64),
    /// The most latency in the worst case.
    WorstLatency(f64),
    /// The most bytes in a signature.
    SignatureLen(usize),
    /// The most time to make the key.
    Keygen(f64),
    /// The most bytes of the signer's memory.
    Memory(usize),
    /// The fewest bits in a node.
    NodeBits(usize),
    /// The fewest messages a second that must be sustained, as [`Estimate::rate`] predicts them.
    Throughput(f64),
}

/// Why no set fits.
#[derive(Debug)]
#[non_exhaustive]
pub enum NoFit {
    /// No set of those asked for makes so many signatures.
    Signatures,
    /// Of those that do, none has a hash that both devices have.
    Hash,
    /// Easing any one of these limits to the second value would do.
    Binding(Vec<(Limit, Limit)>),
    /// No one limit binds alone. The first values would have to be eased, all of them, to the second.
    Several(Vec<(Limit, Limit)>),
    /// The link is impossible.
    Setting(Error),
}

/// What a search is for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Needs {
    /// How many signatures the key must make.
    pub signatures: u64,
    /// What a design must keep to.
    pub limits: Vec<Limit>,
    /// Which sets to choose from.
    pub sets: Sets,
    /// This has the same meaning as in [`Design`](super::Design).
    pub early_auth: Option<EarlyAuth>,
    /// This has the same meaning as in [`Design`](super::Design).
    pub prepared_verifier: bool,
}

impl Needs {
    /// Any standard set, with both sides prepared.
    pub fn new(signatures: u64) -> Self {
        Self {
            signatures,
            limits: Vec::new(),
            sets: Sets::default(),
            early_auth: Some(EarlyAuth::default()),
            prepared_verifier: true,
        }
    }

    /// The limits that `estimate` does not keep to.
    fn missed_by(&self, estimate: &Estimate) -> Vec<Limit> {
        self.limits.iter().copied().filter(|limit| limit.excess(estimate).is_some()).collect()
    }

    /// How far `estimate` is from keeping to all the limits.
    fn total_excess(&self, estimate: &Estimate) -> f64 {
        self.limits.iter().filter_map(|limit| limit.excess(estimate)).sum()
    }

    /// Finds the estimate that comes nearest to the limits. Returns each limit that it misses, with
    /// the value that would let it in.
    fn least_easing<'a>(
        &self,
        estimates: impl Iterator<Item = &'a Estimate>,
    ) -> Option<Vec<(Limit, Limit)>> {
        let nearest =
            estimates.min_by(|a, b| self.total_excess(a).total_cmp(&self.total_excess(b)))?;
        let missed = self.missed_by(nearest);
        Some(missed.into_iter().map(|limit| (limit, limit.reached(nearest))).collect())
    }

    /// Explains why none of `estimates` fits.
    fn why_none_fits(&self, estimates: &[Estimate]) -> NoFit {
        let mut binding = Vec::new();
        for &limit in &self.limits {
            let miss_only_this = estimates.iter().filter(|it| self.missed_by(it) == [limit]);
            if let Some(easing) = self.least_easing(miss_only_this) {
                binding.extend(easing);
            }
        }
        if !binding.is_empty() {
            return NoFit::Binding(binding);
        }
        match self.least_easing(estimates.iter()) {
            Some(easing) => NoFit::Several(easing),
            // There were sets to choose from, and the devices could price none of them.
            None => NoFit::Hash,
        }
    }
}

impl Limit {
    fn value(self) -> f64 {
        match self {
            Self::Latency(it)
            | Self::WorstLatency(it)
            | Self::Keygen(it)
            | Self::Throughput(it) => it,
            Self::SignatureLen(it) | Self::Memory(it) | Self::NodeBits(it) => it as f64,
        }
    }

    /// The same kind of limit, just met by `estimate`.
    fn reached(self, estimate: &Estimate) -> Self {
        match self {
            Self::Latency(_) => Self::Latency(estimate.total.mean),
            Self::WorstLatency(_) => Self::WorstLatency(estimate.total.worst),
            Self::SignatureLen(_) => Self::SignatureLen(estimate.design.params.signature_len()),
            Self::Keygen(_) => Self::Keygen(estimate.keygen),
            Self::Memory(_) => Self::Memory(estimate.signer_memory),
            Self::NodeBits(_) => Self::NodeBits(8 * estimate.design.params.suite().n),
            Self::Throughput(_) => Self::Throughput(estimate.rate),
        }
    }

    /// The logarithm of the factor by which `estimate` misses it, if it does.
    fn excess(self, estimate: &Estimate) -> Option<f64> {
        let allowed = self.value();
        let reached = self.reached(estimate).value();
        match self {
            // These two set a minimum, and the others a maximum.
            Self::NodeBits(_) | Self::Throughput(_) => log_ratio_if_greater(allowed, reached),
            _ => log_ratio_if_greater(reached, allowed),
        }
    }
}

/// The logarithm of `a / b`, if `a` is the greater. It stays finite when `b` is zero.
fn log_ratio_if_greater(a: f64, b: f64) -> Option<f64> {
    (a > b).then(|| a.ln() - b.max(f64::MIN_POSITIVE).ln())
}

impl Setting {
    /// The designs that meet `needs`, by rising mean latency. One that another beats in latency,
    /// signature size, key generation and node size alike is left out; within 1% counts as a tie.
    pub fn search(&self, needs: &Needs) -> Result<Vec<Estimate>, NoFit> {
        self.link.check().map_err(NoFit::Setting)?;
        let sets = candidates::sets(needs);
        if sets.is_empty() {
            return Err(NoFit::Signatures);
        }

        let mut catalogue = Catalogue::new(self.message_len);
        let mut estimates = Vec::new();
        for params in sets {
            for design in candidates::designs(needs, params) {
                // A design is passed over if a device lacks its hash, or if its options do not fit.
                if let Ok(estimate) = self.estimate_from(&mut catalogue, design) {
                    estimates.push(estimate);
                }
            }
        }

        let fitting = estimates.iter().filter(|it| needs.missed_by(it).is_empty()).collect();
        let best = unbeaten(fitting);
        if best.is_empty() {
            return Err(needs.why_none_fits(&estimates));
        }
        Ok(best)
    }
}

/// The estimates that no other beats in every respect, by rising mean latency, and one for each set.
fn unbeaten(mut estimates: Vec<&Estimate>) -> Vec<Estimate> {
    // Designs that differ only in strategy can have the same latency. The higher rate then wins.
    estimates.sort_by(|a, b| a.total.mean.total_cmp(&b.total.mean).then(b.rate.total_cmp(&a.rate)));
    let mut best: Vec<Estimate> = Vec::new();
    for estimate in estimates {
        let is_beaten = best.iter().any(|faster| {
            faster.design.params == estimate.design.params
                || is_as_good_but_for_latency(faster, estimate)
        });
        if !is_beaten {
            best.push(*estimate);
        }
    }

    // A latency that is 1% lower is not worth a slower key generation.
    let rivals = best.clone();
    best.retain(|estimate| {
        let is_beaten = rivals.iter().any(|rival| {
            rival.total.mean <= 1.01 * estimate.total.mean
                && rival.keygen < estimate.keygen
                && is_as_good_but_for_latency(rival, estimate)
        });
        !is_beaten
    });
    best
}

/// Whether `a` is at least as good as `b` in signature size, key generation and node size.
fn is_as_good_but_for_latency(a: &Estimate, b: &Estimate) -> bool {
    a.design.params.signature_len() <= b.design.params.signature_len()
        && a.keygen <= b.keygen
        && a.design.params.suite().n >= b.design.params.suite().n
}

impl fmt::Display for NoFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signatures => f.write_str("no set of those allowed makes so many signatures; ask for fewer, or allow more sets"),
            Self::Hash => f.write_str("no set that would do has a hash that both devices have; allow more sets, or change a device"),
            Self::Binding(limits) => write!(f, "no set fits; ease one of these, as shown: {limits:?}"),
            Self::Several(limits) => write!(f, "no set fits; ease all of these, as shown: {limits:?}"),
            Self::Setting(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for NoFit {}
