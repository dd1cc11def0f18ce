//! The constants that the Keccak kernels of all processors share (FIPS 202).

/// The round constants of ι (§3.2.5). Bit 2^j - 1 of constant i is rc(j + 7i), by Algorithm 6.
pub(crate) const IOTA: [u64; 24] = {
    let mut constants = [0; 24];
    // The lowest bit of this shift register is rc(t) of Algorithm 5.
    let mut lfsr = 1u8;
    let mut t = 0;
    while t < 24 * 7 {
        let round = t / 7;
        let j = t % 7;
        constants[round] |= (lfsr as u64 & 1) << ((1 << j) - 1);
        lfsr = (lfsr << 1) ^ ((lfsr >> 7) * 0x71);
        t += 1;
    }
    constants
};
