//! Runs on any host the forms that a 32-bit processor has for SHA-256, against the host's own.

use alloc::{vec, vec::Vec};

use super::{KeyExtent, Masked, Prefix, TreeExtent, self_test};
use crate::error::HashError;
use crate::hash::words::InWords;
use crate::hash::{Hash, HashFunction, Sha256};

/// The built-in SHA-256 as it is on a 32-bit processor.
#[derive(Clone, Copy)]
struct SmallSha256;

impl Hash for SmallSha256 {
    type State = <Sha256 as Hash>::State;
    const MAX_LEN: usize = 32;

    fn function(&self) -> HashFunction {
        HashFunction::Sha256
    }

    fn start(&self) -> Result<Self::State, HashError> {
        Sha256.start()
    }

    fn update(&self, state: &mut Self::State, bytes: &[u8]) -> Result<(), HashError> {
        Sha256.update(state, bytes)
    }

    fn finish(&self, state: &mut Self::State, digest: &mut [u8]) -> Result<(), HashError> {
        Sha256.finish(state, digest)
    }

    fn in_words(&self) -> Option<&dyn InWords<Self::State>> {
        Some(&Sha256)
    }
}

/// A tree for w = 4, 16 and 256. Its height is the greatest, so its leaves have high numbers.
fn trees() -> Vec<TreeExtent> {
    let shapes = [(133, 3), (67, 15), (34, 255)];
    let mut trees = vec![];
    for (chains, end) in shapes {
        trees.push(TreeExtent { height: 25, chains, end });
    }
    trees
}

/// A key in which every word of an address is in use.
fn key(secret_len: usize, public_seed_len: usize) -> KeyExtent {
    KeyExtent {
        secret_len,
        public_seed_len,
        top_layer: 11,
        last_tree: 0x0123_4567_89ab,
        last_index: u64::MAX >> 4,
        trees: trees(),
    }
}

#[test]
fn lms_in_words_gives_the_hosts_results() {
    for n in [24, 32] {
        let result = self_test::run(&Prefix::new(SmallSha256, n), &key(n, 16));
        assert!(result.is_ok(), "n = {n}: {result:?}");
    }
}

#[test]
fn xmss_in_words_gives_the_hosts_results() {
    for n in [24, 32] {
        let result = self_test::run(&Masked::new(SmallSha256, n), &key(2 * n, n));
        assert!(result.is_ok(), "n = {n}: {result:?}");
    }
}

#[cfg(feature = "research")]
#[test]
fn xmss_simple_in_words_gives_the_hosts_results() {
    for tweak in [super::Simple::new(SmallSha256), super::Simple::pre(SmallSha256)] {
        let result = self_test::run(&tweak, &key(64, 32));
        assert!(result.is_ok(), "{result:?}");
    }
}

#[cfg(feature = "sphincs")]
#[test]
fn slh_dsa_chains_in_words_give_the_hosts_results() {
    use super::addressed::{AddressWidths, Addressed, Header};
    use super::{Chain, TreeId};
    use crate::hash::kernel::tests::noise;

    fn ends<H: Hash>(hash: &H, n: usize) -> Vec<u8> {
        let public_seed = &noise(n, 1);
        let id = TreeId { public_seed, layer: 21, index: 0xfedc_ba98_7654_3210, height: 9 };
        let header = &Header::new(hash, &id, 64 - n, AddressWidths::COMPRESSED).unwrap();
        let chains = [Chain::new(511, 0, 0, 15), Chain::new(3, 66, 7, 9), Chain::new(0, 1, 5, 5)];
        let mut nodes = noise(chains.len() * n, 2);
        Addressed { hash, header, n }.advance(&chains, &mut nodes).unwrap();
        nodes
    }

    for n in [16, 24, 32] {
        assert_eq!(ends(&SmallSha256, n), ends(&Sha256, n), "n = {n}");
    }
}
