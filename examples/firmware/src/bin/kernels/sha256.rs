//! The compression function of SHA-256, whole and in two parts, against the portable one.

use crate::kernel::sha256_portable::{self as portable, Block, SharedRounds, Words};
use crate::kernel::thumb::sha256 as assembly;
use crate::noise::Noise;

/// Compares the two on words of all zeros and all ones, and then on seeded ones.
pub fn check() {
    check_case(&[0; 8], &[0; 16]);
    check_case(&[u32::MAX; 8], &[u32::MAX; 16]);
    let mut noise = Noise(3);
    for _ in 0..100 {
        let hash_value = core::array::from_fn(|_| noise.next() as u32);
        let block = core::array::from_fn(|_| noise.next() as u32);
        check_case(&hash_value, &block);
    }
}

fn check_case(hash_value: &Words, block: &Block) {
    let mut expected = *hash_value;
    portable::compress(&mut expected, block);
    let mut actual = *hash_value;
    assembly::compress(&mut actual, block);
    assert!(actual == expected, "SHA-256 is wrong on {block:x?}");

    for offset in 0..4 {
        let mut room = [0; 64 + 3];
        let bytes = room[offset..].first_chunk_mut::<64>().expect("room for a block");
        bytes.copy_from_slice(block.map(u32::to_be_bytes).as_flattened());
        for compress_bytes in [portable::compress_bytes, assembly::compress_bytes] {
            let mut actual = *hash_value;
            compress_bytes(&mut actual, bytes);
            assert!(actual == expected, "SHA-256 is wrong on bytes at offset {offset}");
        }
    }

    for shared in
        [SharedRounds::Zero, SharedRounds::Four, SharedRounds::Eight, SharedRounds::Twelve]
    {
        let mut expected_variables = [0; 8];
        portable::first_rounds(hash_value, block, shared, &mut expected_variables);
        let mut variables = [0; 8];
        assembly::first_rounds(hash_value, block, shared, &mut variables);
        assert!(variables == expected_variables, "SHA-256 is wrong in {shared:?} first rounds");

        let mut actual = [0; 8];
        assembly::last_rounds(hash_value, &variables, block, shared, &mut actual);
        assert!(actual == expected, "SHA-256 is wrong after {shared:?} first rounds");
    }
}
