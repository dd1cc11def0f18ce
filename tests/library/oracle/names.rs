//! From the name of a set to its parameters. Non-standard sets get the codes in src/research/mod.rs.

use super::hash::{Hash, sha256, sha512, shake128, shake256};
use super::lightweight::{gimli_hash, keccak_hash};
use super::rfc8391;
use super::rfc8554::{Level, LmotsParams, LmsParams};

/// The first byte of a code for private use.
const PRIVATE: u8 = 0xe0;

/// A hash function. Its value is its number in a code for private use.
#[derive(Clone, Copy)]
enum Function {
    Sha256 = 0,
    Sha512 = 1,
    Shake128 = 2,
    Shake256 = 3,
    Keccak12 = 4,
    Keccak22 = 5,
    Gimli = 6,
    Keccak12Rate64 = 7,
    Keccak22Rate64 = 8,
}

impl Function {
    fn lightweight(name: &str) -> Self {
        match name {
            "KECCAK12" => Self::Keccak12,
            "KECCAK22" => Self::Keccak22,
            "GIMLI" => Self::Gimli,
            _ => panic!("no hash is called {name}"),
        }
    }

    /// The function that SIMPLE+PRE uses in place of this one.
    fn for_pre(self) -> Self {
        match self {
            Self::Keccak12 => Self::Keccak12Rate64,
            Self::Keccak22 => Self::Keccak22Rate64,
            other => other,
        }
    }

    /// The lightweight hashes ignore `n`, because all their sets have n = 32.
    fn hash(self) -> Hash {
        match self {
            Self::Sha256 => sha256,
            Self::Sha512 => sha512,
            Self::Shake128 => shake128,
            Self::Shake256 => shake256,
            Self::Keccak12 => |input, _| keccak_hash(input, 12, 68),
            Self::Keccak22 => |input, _| keccak_hash(input, 22, 68),
            Self::Gimli => |input, _| gimli_hash(input),
            Self::Keccak12Rate64 => |input, _| keccak_hash(input, 12, 64),
            Self::Keccak22Rate64 => |input, _| keccak_hash(input, 22, 64),
        }
    }
}

/// The levels of a set such as `LMS_SHA256_M32_H5_W4` or `HSS_GIMLI_M32_H2_W2+H1_W8`.
pub fn hss_levels(name: &str) -> Vec<Level> {
    let (_scheme, rest) = name.split_once('_').unwrap();
    let (family, shapes) = rest.split_once("_H").unwrap();
    let (hash_name, n) = family.split_once("_M").unwrap();
    let n: usize = n.parse().unwrap();
    let function = match hash_name {
        "SHA256" => Function::Sha256,
        "SHAKE" => Function::Shake256,
        _ => Function::lightweight(hash_name),
    };
    // The typecodes of both kinds come in one group for each standard family, in this order.
    let groups = ["SHA256_M32", "SHA256_M24", "SHAKE_M32", "SHAKE_M24"];
    let group = groups.iter().position(|&standard| standard == family);

    let mut standard_levels = Vec::new();
    let mut private_levels = Vec::new();
    for shape in shapes.split("+H") {
        let (h, w) = shape.split_once("_W").unwrap();
        let h: u32 = h.parse().unwrap();
        let w: u32 = w.parse().unwrap();

        // A lightweight hash has the p and ls of the first group, whose n is 32 too.
        let ots_typecode = 1 + 4 * group.unwrap_or(0) as u32 + w.ilog2();
        let ots = LmotsParams::from_typecode(ots_typecode).unwrap();
        if let Some(group) = group
            && h.is_multiple_of(5)
        {
            let lms = LmsParams::from_typecode(4 + 5 * group as u32 + h / 5).unwrap();
            standard_levels.push(Level { lms, ots });
        }

        let code = |last: u32| u32::from_be_bytes([PRIVATE, function as u8, n as u8, last as u8]);
        let hash = function.hash();
        private_levels.push(Level {
            lms: LmsParams { typecode: code(h), hash, m: n, h },
            ots: LmotsParams { typecode: code(w), hash, ..ots },
        });
    }
    // If any level is non-standard, all have private codes.
    if standard_levels.len() == private_levels.len() { standard_levels } else { private_levels }
}

/// How an XMSS set hashes. Its value is added to the first byte of a code for private use.
#[derive(Clone, Copy, PartialEq)]
pub enum Construction {
    /// With keys and masks, as RFC 8391 does.
    Masked = 0,
    Simple = 1,
    SimplePre = 2,
}

pub struct XmssSet {
    pub params: rfc8391::Params,
    pub construction: Construction,
}

/// A set such as `XMSS-SHA2_10_256` or `XMSSMT_SIMPLE+PRE-KECCAK12_4/2_256_W4`.
pub fn xmss_set(name: &str) -> XmssSet {
    let (scheme, rest) = name.split_once('-').unwrap();
    let construction = match scheme.split_once('_') {
        None => Construction::Masked,
        Some((_, "SIMPLE")) => Construction::Simple,
        Some((_, "SIMPLE+PRE")) => Construction::SimplePre,
        Some(_) => panic!("no scheme is called {scheme}"),
    };
    let (rest, w) = rest.split_once("_W").unwrap_or((rest, "16"));
    let w: u32 = w.parse().unwrap();
    let parts: Vec<&str> = rest.split('_').collect();
    let [family, shape, bits] = parts[..] else { panic!("no set is called {name}") };

    if construction == Construction::Masked
        && w == 16
        && let Some(params) = standard_xmss_params(family, shape, bits)
    {
        return XmssSet { params, construction };
    }

    let mut function = match (family, bits) {
        ("SHA2", "512") => Function::Sha512,
        ("SHA2", _) => Function::Sha256,
        ("SHAKE", "256") => Function::Shake128,
        ("SHAKE" | "SHAKE256", _) => Function::Shake256,
        _ => Function::lightweight(family),
    };
    if construction == Construction::SimplePre {
        function = function.for_pre();
    }
    let (h, d) = shape.split_once('/').unwrap_or((shape, "1"));
    let h: u8 = h.parse().unwrap();
    let d: u8 = d.parse().unwrap();
    let oid = [PRIVATE + construction as u8, 16 * function as u8 + w.ilog2() as u8, h, d];
    let params = rfc8391::Params {
        OID: u32::from_be_bytes(oid),
        hash: function.hash(),
        n: bits.parse::<usize>().unwrap() / 8,
        w,
        h: h.into(),
        d: d.into(),
    };
    XmssSet { params, construction }
}

/// The standard set whose name has these three parts, if there is one.
fn standard_xmss_params(family: &str, shape: &str, bits: &str) -> Option<rfc8391::Params> {
    // The OIDs come in one group for each hash, in this order.
    let groups = [
        ("SHA2", "256"),
        ("SHA2", "512"),
        ("SHAKE", "256"),
        ("SHAKE", "512"),
        ("SHA2", "192"),
        ("SHAKE256", "256"),
        ("SHAKE256", "192"),
    ];
    let group = groups.iter().position(|&standard| standard == (family, bits))?;
    let oid_among = |shapes: &[&str]| {
        let place = shapes.iter().position(|&standard| standard == shape)?;
        Some((1 + group * shapes.len() + place) as u32)
    };
    if let Some(oid) = oid_among(&["10", "16", "20"]) {
        return rfc8391::Params::xmss(oid).ok();
    }
    let oid = oid_among(&["20/2", "20/4", "40/2", "40/4", "40/8", "60/3", "60/6", "60/12"])?;
    rfc8391::Params::xmss_mt(oid).ok()
}
