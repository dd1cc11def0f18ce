//! Eisenbarth et al. §2, with the whole tree in memory and the constants in the documentation of `mss`.

use aes::Aes128;
use aes::cipher::{BlockCipherEncrypt, KeyInit};

fn aes(key: u128, block: u128) -> u128 {
    let mut block = block.to_be_bytes().into();
    Aes128::new(&key.to_be_bytes().into()).encrypt_block(&mut block);
    u128::from_be_bytes(block.into())
}

fn g(message: &[u8], n: usize) -> Vec<u8> {
    let mut padded = [message, &[0x80]].concat();
    while padded.len() % 16 != 8 {
        padded.push(0);
    }
    padded.extend((8 * message.len() as u64).to_be_bytes());
    let mut u = u128::from_be_bytes(*b"winterleaf MJH/1");
    let mut v = u128::from_be_bytes(*b"winterleaf MJH/2");
    for m in padded.as_chunks().0.iter().map(|it| u128::from_be_bytes(*it)) {
        let t = aes(v ^ m, u ^ 1) ^ u ^ 1;
        let doubled = if t.leading_zeros() == 0 { (t << 1) ^ 0x87 } else { t << 1 };
        (u, v) = (aes(v ^ m, u) ^ u ^ m, doubled ^ u);
    }
    [u.to_be_bytes(), v.to_be_bytes()].concat()[..n].to_vec()
}

fn f(x: u128, times: usize) -> [u8; 16] {
    (0..times).fold(x, |x, _| aes(u128::from_be_bytes(*b"winterleaf MMO/f"), x) ^ x).to_be_bytes()
}

/// The first `count` inputs of the generator, each with its output.
pub fn prng(seed: u128, count: usize) -> Vec<(u128, u128)> {
    let inputs = std::iter::successors(Some(seed), |&k| Some(aes(k, 0)));
    inputs.take(count).map(|k| (k, aes(k, 1))).collect()
}

pub struct Key {
    n: usize,
    w: usize,
    /// The secrets of each one-time key.
    pub secrets: Vec<Vec<u128>>,
    tree: Vec<Vec<Vec<u8>>>,
}

impl Key {
    pub fn new(bits: usize, height: usize, w: usize, seed: u128) -> Self {
        let n = bits / 8;
        let t1 = bits.div_ceil(w);
        let t = t1 + (t1.ilog2() as usize + 1 + w).div_ceil(w);
        let key = |(_, own)| Vec::from_iter(prng(own, t).into_iter().map(|(_, x)| x));
        let secrets = Vec::from_iter(prng(seed, 1 << height).into_iter().map(key));
        let leaf =
            |xs: &Vec<u128>| g(&Vec::from_iter(xs.iter().flat_map(|&x| f(x, (1 << w) - 1))), n);
        let mut tree = vec![Vec::from_iter(secrets.iter().map(leaf))];
        for h in 0..height {
            tree.push(tree[h].chunks(2).map(|pair| g(&pair.concat(), n)).collect());
        }
        Self { n, w, secrets, tree }
    }

    pub fn public_key(&self) -> Vec<u8> {
        let height = self.tree.len() - 1;
        [&[0xe4, self.n as u8, height as u8, self.w as u8], &self.tree[height][0][..]].concat()
    }

    pub fn sign(&self, s: usize, message: &[u8]) -> Vec<u8> {
        let bits = String::from_iter(g(message, self.n).iter().map(|byte| format!("{byte:08b}")));
        let digits = |bits: &str| {
            let each = (0..bits.len()).step_by(self.w);
            Vec::from_iter(each.map(|at| usize::from_str_radix(&bits[at..at + self.w], 2).unwrap()))
        };
        let checksum: usize = digits(&bits).iter().map(|b| (1 << self.w) - b).sum();
        let width = self.secrets[s].len() * self.w - bits.len();
        let b = digits(&format!("{bits}{checksum:0width$b}"));
        let ots = self.secrets[s].iter().zip(b).flat_map(|(&x, b)| f(x, b));
        let path = (0..self.tree.len() - 1).flat_map(|h| self.tree[h][s >> h ^ 1].clone());
        (s as u32).to_be_bytes().into_iter().chain(ots).chain(path).collect()
    }
}
