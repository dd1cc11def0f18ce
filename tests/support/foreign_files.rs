//! Other signers' private keys, put together by hand from their layouts.
//!
//! `seed` is `SEED || I` for LMS, and `SK_SEED || SK_PRF || SEED` for XMSS.

/// An LMS type code and an LM-OTS type code.
pub type Codes = (u32, u32);

/// `LMS_SHA256_M32_H5` with `LMOTS_SHA256_N32_W4`.
pub const H5_W4: Codes = (5, 3);

/// The bytes in an LMS signature of that type (RFC 8554 §5.4).
const H5_W4_SIGNATURE_LEN: usize = 12 + 32 * (1 + 67 + 5);

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&words(&[bytes.len() as u32]), bytes].concat()
}

pub fn hash_sigs(next_index: u64, levels: &[Codes], seed: &[u8]) -> Vec<u8> {
    let mut types = Vec::from_iter(levels.iter().map(|(lms, ots)| (16 * lms + ots) as u8));
    types.resize(8, 0xff);
    [&next_index.to_be_bytes()[..], &types, seed].concat()
}

pub fn pyhsslms_lms((lms, ots): Codes, seed: &[u8], q: u32) -> Vec<u8> {
    [&words(&[lms, ots]), seed, &words(&[q])].concat()
}

/// Two levels of [`H5_W4`]. The top tree's signature of the lower one is left as zeros.
pub fn pyhsslms_hss(seed: &[u8], top_q: u32, lower_q: u32) -> Vec<u8> {
    let top = pyhsslms_lms(H5_W4, seed, top_q);
    let lower = pyhsslms_lms(H5_W4, &[0xcc; 48], lower_q);
    let signature = [0; H5_W4_SIGNATURE_LEN];
    [words(&[2, 0x1111_1111]), sized(&top), sized(&signature), sized(&lower)].concat()
}

pub fn bouncy_castle_lms((lms, ots): Codes, seed: &[u8], q: u32, limit: u32) -> Vec<u8> {
    let (secret, id) = seed.split_at(seed.len() - 16);
    [&words(&[0, lms, ots]), id, &words(&[q, limit]), &sized(secret)].concat()
}

/// Two levels of [`H5_W4`], with the indices `next_index..limit`.
pub fn bouncy_castle_hss(version: u32, seed: &[u8], next_index: u64, limit: u64) -> Vec<u8> {
    // The top tree signs the first lower one at once, and each later one when it is needed.
    let top_q = next_index.div_ceil(32).clamp(1, 32) as u32;
    let nodes = if version == 1 { [words(&[3]), vec![0xdd; 3 * 32]].concat() } else { vec![] };
    [
        words(&[version, 2]),
        [next_index, limit].map(u64::to_be_bytes).concat(),
        vec![u8::from(limit < 1024)],
        bouncy_castle_lms(H5_W4, seed, top_q, 32),
        nodes.clone(),
        bouncy_castle_lms(H5_W4, &[0xcc; 48], (next_index % 32) as u32, 32),
        nodes,
        vec![0; H5_W4_SIGNATURE_LEN],
    ]
    .concat()
}

/// `key` as Bouncy Castle wraps it in a `PrivateKeyInfo`. It must have from 256 to 60,000 bytes.
pub fn pkcs8(levels: u32, key: &[u8]) -> Vec<u8> {
    // 1.2.840.113549.1.9.16.3.17, without parameters.
    const HSS: &[u8] = b"\x30\x0d\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x03\x11";
    const VERSION: &[u8] = &[2, 1, 0];

    let der = |tag: u8, value: &[u8]| {
        [&[tag, 0x82][..], &(value.len() as u16).to_be_bytes(), value].concat()
    };
    let octets = der(4, &der(4, &[&words(&[levels]), key].concat()));
    der(0x30, &[VERSION, HSS, &octets].concat())
}

/// The key of the reference code, with some traversal state. wolfSSL's lacks the first four bytes.
pub fn xmss_reference(index: &[u8], seed: &[u8], public_key: &[u8]) -> Vec<u8> {
    let (oid, root_and_seed) = public_key.split_at(4);
    [oid, index, &seed[..seed.len() / 3 * 2], root_and_seed, &[0; 100]].concat()
}
