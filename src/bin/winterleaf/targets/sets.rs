//! Groups of standard parameter sets, in the terms in which verifiers limit them.

use std::fmt::{self, Display};

use winterleaf::Params;
use winterleaf::hash::HashFunction;

pub const EVERY_HEIGHT: &[u32] = &[5, 10, 15, 20, 25];
pub const EVERY_W: &[u32] = &[1, 2, 4, 8];

pub enum Sets {
    /// LMS, or HSS whose levels are all alike. Each list gives the values that are allowed.
    Lms {
        hash: HashFunction,
        n: &'static [usize],
        levels: &'static [usize],
        heights: &'static [u32],
        w: &'static [u32],
    },
    /// LMS, and HSS with any levels.
    EveryHss { hash: HashFunction, n: usize },
    /// XMSS and XMSS^MT.
    EveryXmss { hash: HashFunction, n: usize },
    /// One set.
    Named(&'static str),
}

impl Sets {
    pub fn contains(&self, params: Params) -> bool {
        if !params.is_standard() {
            return false;
        }
        let suite = params.suite();
        match (self, params) {
            (Self::Lms { hash, n, levels, heights, w }, Params::Lms(set)) => {
                let top = set.levels()[0];
                suite.function == *hash
                    && n.contains(&suite.n)
                    && levels.contains(&set.levels().len())
                    && set.levels().iter().all(|&level| level == top)
                    && heights.contains(&top.height())
                    && w.contains(&top.w())
            }
            (Self::EveryHss { hash, n }, Params::Lms(_))
            | (Self::EveryXmss { hash, n }, Params::Xmss(_)) => {
                suite.function == *hash && suite.n == *n
            }
            (Self::Named(name), _) => params.to_string() == *name,
            _ => false,
        }
    }
}

/// A pattern of names, such as `LMS_SHA256_M{24,32}_H10_W8`.
impl Display for Sets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lms_name = |hash| if hash == HashFunction::Sha256 { "SHA256" } else { "SHAKE" };
        match *self {
            Self::Lms { hash, n, levels, heights, w } => {
                let tree = format!(
                    "{}_M{}_H{}_W{}",
                    lms_name(hash),
                    one_of(n),
                    one_of(heights),
                    one_of(w)
                );
                match levels {
                    [1] => write!(f, "LMS_{tree}"),
                    _ => write!(f, "HSS_{tree} with {} equal levels", one_of(levels)),
                }
            }
            Self::EveryHss { hash, n } => write!(f, "LMS_ or HSS_{}_M{n}_*", lms_name(hash)),
            Self::EveryXmss { hash, n } => {
                let hash = if hash == HashFunction::Sha256 { "SHA2" } else { "SHAKE256" };
                write!(f, "XMSS- or XMSSMT-{hash}_*_{}", 8 * n)
            }
            Self::Named(name) => f.write_str(name),
        }
    }
}

fn one_of(values: &[impl Display]) -> String {
    let list = Vec::from_iter(values.iter().map(ToString::to_string)).join(",");
    if values.len() == 1 { list } else { format!("{{{list}}}") }
}
