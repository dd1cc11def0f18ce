//! Finding the parameter sets that meet a user's limits.

use alloc::{vec, vec::Vec};
use core::fmt;

use super::units::Catalogue;
use super::{Design, Estimate, Setting};
use crate::error::Error;
use crate::hypertree::{EarlyAuth, Scheme};
use crate::lms;
use crate::params::Params;
use crate::tree::Strategy;

/// Which sets to choose from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sets {
    /// The stateful ones of the standards. In HSS, all levels below the top one have one height, and w changes
    /// at most once on the way down.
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
    /// As in [`Design`].
    pub early_auth: Option<EarlyAuth>,
    /// As in [`Design`].
    pub prepared_verifier: bool,
}

impl Needs {
    /// Any standard set, with both sides prepared.
    pub fn new(signatures: u64) -> Self {
        let (sets, early_auth) = (Sets::default(), Some(EarlyAuth::default()));
        Self { signatures, limits: Vec::new(), sets, early_auth, prepared_verifier: true }
    }
}

impl Limit {
    fn value(self) -> f64 {
        match self {
            Self::Latency(it) | Self::WorstLatency(it) | Self::Keygen(it) => it,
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
        }
    }

    /// The logarithm of the factor by which `estimate` misses it, if it does.
    fn excess(self, estimate: &Estimate) -> Option<f64> {
        let (own, reached) = (self.value(), self.reached(estimate).value());
        let (low, high) =
            if matches!(self, Self::NodeBits(_)) { (reached, own) } else { (own, reached) };
        (high > low).then(|| high.ln() - low.max(f64::MIN_POSITIVE).ln())
    }
}

impl Setting {
    /// The designs that meet `needs`, by rising mean latency. One that another beats in latency,
    /// signature size, key generation and node size alike is left out; within 1% counts as a tie.
    pub fn search(&self, needs: &Needs) -> Result<Vec<Estimate>, NoFit> {
        self.link.check().map_err(NoFit::Setting)?;
        let mut catalogue = Catalogue::new(self.message_len);
        let sets = Some(sets(needs)).filter(|sets| !sets.is_empty()).ok_or(NoFit::Signatures)?;
        let designs = sets.into_iter().flat_map(|params| designs(needs, params));
        let all =
            Vec::from_iter(designs.filter_map(|it| self.estimate_from(&mut catalogue, it).ok()));
        let missed = |it: &Estimate| {
            Vec::from_iter(needs.limits.iter().copied().filter(|limit| limit.excess(it).is_some()))
        };
        let mut fitting = Vec::from_iter(all.iter().filter(|it| missed(it).is_empty()));
        // Of two designs that differ only in their strategy, the one that keeps up more.
        fitting
            .sort_by(|a, b| a.total.mean.total_cmp(&b.total.mean).then(b.rate.total_cmp(&a.rate)));
        let mut best: Vec<Estimate> = Vec::new();
        for estimate in fitting {
            let beats = |other: &Estimate| {
                other.design.params == estimate.design.params || covers(other, estimate)
            };
            if !best.iter().any(beats) {
                best.push(*estimate);
            }
        }
        // A latency that is 1% lower is not worth a slower key generation.
        let rivals = best.clone();
        best.retain(|own| {
            !rivals.iter().any(|it| {
                it.total.mean <= 1.01 * own.total.mean && it.keygen < own.keygen && covers(it, own)
            })
        });
        if !best.is_empty() {
            return Ok(best);
        }

        let nearest = |among: &mut dyn Iterator<Item = &Estimate>| {
            let excess =
                |it: &Estimate| missed(it).iter().filter_map(|limit| limit.excess(it)).sum::<f64>();
            let nearest = among.min_by(|a, b| excess(a).total_cmp(&excess(b)))?;
            Some(Vec::from_iter(
                missed(nearest).into_iter().map(|limit| (limit, limit.reached(nearest))),
            ))
        };
        let alone = |limit: &Limit| nearest(&mut all.iter().filter(|it| missed(it) == [*limit]));
        Err(match Vec::from_iter(needs.limits.iter().filter_map(alone).flatten()) {
            binding if binding.is_empty() => {
                nearest(&mut all.iter()).map_or(NoFit::Hash, NoFit::Several)
            }
            binding => NoFit::Binding(binding),
        })
    }
}

/// Whether `a` is as good as `b` in all but latency.
fn covers(a: &Estimate, b: &Estimate) -> bool {
    let (own, its) = (a.design.params, b.design.params);
    own.signature_len() <= its.signature_len()
        && a.keygen <= b.keygen
        && own.suite().n >= its.suite().n
}

/// The default, and the whole tree if its paths are on the critical path. Under a limit on memory,
/// also every BDS within it, and the least there is with a table and without, to say what it would take.
fn designs(needs: &Needs, params: Params) -> Vec<Design> {
    let Needs { early_auth, prepared_verifier, .. } = *needs;
    let design = Design { early_auth, prepared_verifier, ..Design::new(params) };
    let mut designs = vec![design];
    if params.is_stateless() {
        return designs;
    }
    designs.extend(early_auth.is_none().then_some(Design { memory_budget: usize::MAX, ..design }));
    let limits = needs.limits.iter().filter(|it| matches!(it, Limit::Memory(_)));
    if let Some(memory) = limits.map(|it| it.value() as usize).min() {
        let memory_budget = memory.saturating_sub(2 * params.signature_len());
        let bds = (2..=5).flat_map(|k| [Strategy::BalancedBds { k }, Strategy::Bds { k }]);
        designs.extend(bds.chain([Strategy::Stored]).map(|strategy| Design {
            strategy,
            memory_budget,
            ..design
        }));
        let least = Design { strategy: Strategy::Bds { k: 1 }, ..design };
        designs
            .extend([least, Design { early_auth: early_auth.map(|_| EarlyAuth::Path), ..least }]);
    }
    designs
}

fn sets(needs: &Needs) -> Vec<Params> {
    let enough = |params: &Params| params.capacity() >= needs.signatures;
    let mut sets = Vec::from_iter(Params::standard_sets());
    if needs.sets == Sets::Cnsa2 {
        sets.retain(|set| {
            set.scheme() != Scheme::XmssMt && set.defined_in().contains("SP 800-208")
        });
    } else {
        sets.extend(
            lms::Params::all(true).flat_map(|top| stacks(top, needs.signatures)).map(Params::Lms),
        );
    }
    #[cfg(feature = "research")]
    if needs.sets == Sets::All {
        sets.extend(research(needs.signatures));
    }
    #[cfg(feature = "sphincs")]
    {
        let stateless = crate::sphincs::Params::all().map(Params::Sphincs);
        match needs.sets {
            Sets::SlhDsa => sets = stateless.filter(Params::is_standard).collect(),
            Sets::Sphincs => sets = stateless.collect(),
            Sets::All => sets.extend(stateless),
            _ => {}
        }
    }
    sets.retain(enough);
    sets
}

/// HSS under `top`, with as few levels as will do. Its w changes at most once on the way down.
fn stacks(top: lms::Params, signatures: u64) -> impl Iterator<Item = lms::Params> {
    let (suite, top) = (top.suite(), top.levels()[0]);
    lms::Level::all().flat_map(move |bottom| {
        let enough = move |lower: &u32| {
            (top.height() + lower * bottom.height())
                >= u64::BITS - signatures.saturating_sub(1).leading_zeros()
        };
        let lower = (1..8).find(enough).unwrap_or(0);
        let switches = if top.w() == bottom.w() { lower.min(1) } else { lower };
        (0..switches).filter_map(move |like_top| {
            let mut levels = vec![bottom; 1 + lower as usize];
            levels[..=like_top as usize].fill(lms::Level::new(bottom.height(), top.w()).ok()?);
            levels[0] = top;
            lms::Params::hss(suite.function, suite.n, &levels).ok()
        })
    })
}

#[cfg(feature = "research")]
fn research(signatures: u64) -> impl Iterator<Item = Params> {
    let total = u64::BITS - signatures.max(2).saturating_sub(1).leading_zeros();
    let xmss = [1, 2].into_iter().flat_map(move |layers| {
        crate::xmss::Params::research_sets(total.next_multiple_of(layers), layers)
    });
    let lms = lms::Params::research_tops().filter_map(move |top| {
        let (level, layers) = (top.levels()[0], if top.scheme() == Scheme::Hss { 2 } else { 1 });
        let levels = vec![(level.height(), level.w()); layers as usize];
        let set = lms::Params::research(top.scheme(), top.suite().function, top.suite().n, &levels)
            .ok()?;
        (level.height() == total.div_ceil(layers) && !set.is_standard()).then_some(set)
    });
    xmss.map(Params::Xmss).chain(lms.map(Params::Lms))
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
