//! `ours time SET` times one round of winterleaf. `ours blocks SET` counts its hash blocks.

#[path = "../../common/mod.rs"]
mod common;
#[path = "../round.rs"]
mod round;

use winterleaf::sphincs::{self, Randomness};

use crate::common::PerOperation;
use crate::round::{LEAVES, LOWER_TREES, Plan, STATELESS, WHOLE_KEY, round};

fn main() {
    let args: Vec<String> = std::env::args().collect();
    match args.as_slice() {
        [_, mode, set] if mode == "time" => match common::params(set) {
            winterleaf::Params::Sphincs(params) => time_stateless(params, |key| key),
            params if tree_of_each_level(set).is_some() => time(params, LOWER_TREES),
            params => time(params, WHOLE_KEY),
        },
        [_, mode, set, variant] if mode == "time" && variant == "unguarded" => time_stateless(
            set.parse().expect("a stateless set"),
            winterleaf::hazmat::sphincs::unguarded,
        ),
        [_, mode, set] if mode == "blocks" => {
            let PerOperation { keygen, sign, verify } = blocks(set);
            println!("keygen {keygen}\nsign {sign}\nverify {verify}");
        }
        _ => panic!("usage: ours time|blocks SET"),
    }
}

/// For a set with two levels, the set of one tree that each level is made of.
fn tree_of_each_level(set: &str) -> Option<&'static str> {
    match set {
        "HSS_SHA256_M32_H10_W4+H10_W4" => Some("LMS_SHA256_M32_H10_W4"),
        "XMSSMT-SHA2_20/2_256" => Some("XMSS-SHA2_10_256"),
        _ => None,
    }
}

/// The blocks that each operation of a round needs.
///
/// Two levels are worked out from the counts of one tree. Counting winterleaf's own blocks would
/// put its second build of each lower tree into the floor, and the standards need only one.
fn blocks(set: &str) -> PerOperation<f64> {
    let Some(tree_set) = tree_of_each_level(set) else {
        return common::floor::blocks(common::params(set));
    };
    let tree = common::floor::blocks(common::params(tree_set));
    let signed_lower_tree = tree.keygen + tree.sign;
    PerOperation {
        keygen: tree.keygen + signed_lower_tree + tree.sign,
        sign: tree.sign + signed_lower_tree / LEAVES as f64,
        verify: 2.0 * tree.verify,
    }
}

fn time(params: winterleaf::Params, plan: Plan) {
    round(
        plan,
        || {
            let signer = common::signer(params);
            let public = signer.verifying_key();
            (signer, public)
        },
        |signer, message| signer.sign(message).expect("signing"),
        |public, message, signature| public.verify(message, signature.as_ref()).is_ok(),
    );
}

/// Key generation takes every core that the process may use, so `run` gives it one.
fn time_stateless(params: sphincs::Params, adjust: fn(sphincs::SigningKey) -> sphincs::SigningKey) {
    round(
        STATELESS,
        || {
            let key = sphincs::SigningKey::generate(params, &mut getrandom::SysRng);
            let key = adjust(key.expect("key generation").threads(1));
            let public = key.verifying_key();
            (key, public)
        },
        |key, message| key.sign(message, b"", Randomness::Deterministic).expect("signing"),
        |public, message, signature| public.verify(message, signature.as_ref()).is_ok(),
    );
}
