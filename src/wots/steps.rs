//! How many steps along its chains a digest leaves to the verifier. A search asks this of every candidate.

use super::Wots;

impl Wots {
    /// The steps that verifying a signature of `digest` takes, if they are at most `limit`.
    #[inline(always)]
    pub(crate) fn verifier_steps_within(self, digest: &[u8], limit: u32) -> Option<u32> {
        // This alone rules out nearly every candidate, so the checksum's chains are seldom looked at.
        let digest_steps =
            self.digest_chains() as u32 * u32::from(self.end()) - self.digit_sum(digest);
        if digest_steps > limit {
            return None;
        }
        let digits = self.digits(digest);
        let checksum_chains = self.digest_chains()..self.chains();
        let checksum_steps: u32 =
            checksum_chains.map(|i| u32::from(self.end() - digits.get(i))).sum();
        Some(digest_steps + checksum_steps).filter(|&steps| steps <= limit)
    }

    /// The sum of the digits of `digest`, whose length is a multiple of 8.
    ///
    /// Taking each digit with `coef` would cost as much as hashing the candidate did. So this adds
    /// neighbouring fields of a word, all at once, until the fields are 16 bits wide.
    #[inline(always)]
    fn digit_sum(self, digest: &[u8]) -> u32 {
        let add_neighbours =
            |word: u64, bits: u32, mask: u64| (word & mask) + ((word >> bits) & mask);
        let (words, rest) = digest.as_chunks();
        assert!(rest.is_empty());
        let mut sums = 0;
        for &bytes in words {
            let mut word = u64::from_ne_bytes(bytes);
            if self.bits == 1 {
                word = add_neighbours(word, 1, 0x5555_5555_5555_5555);
            }
            if self.bits <= 2 {
                word = add_neighbours(word, 2, 0x3333_3333_3333_3333);
            }
            if self.bits <= 4 {
                word = add_neighbours(word, 4, 0x0f0f_0f0f_0f0f_0f0f);
            }
            sums += add_neighbours(word, 8, 0x00ff_00ff_00ff_00ff);
        }
        // The product has the sum of all four fields in its highest one. 64 bytes cannot overflow it.
        (sums.wrapping_mul(0x0001_0001_0001_0001) >> 48) as u32
    }
}

#[cfg(test)]
mod tests {
    use sha2::{Digest, Sha512};

    use super::Wots;

    #[test]
    fn the_steps_are_those_that_the_digits_leave() {
        let random = (0..50u8).map(|seed| Sha512::digest([seed]).into());
        for bytes in random.chain([[0; 64], [0xff; 64]]) {
            for (n, bits) in
                [24, 32, 64].into_iter().flat_map(|n| [1, 2, 4, 8].map(|bits| (n, bits)))
            {
                let wots = Wots::new(n, bits);
                let digest = &bytes[..n.into()];
                let digits = wots.digits(digest);
                let steps = (0..wots.chains()).map(|i| u32::from(wots.end() - digits.get(i))).sum();
                assert_eq!(wots.verifier_steps_within(digest, steps), Some(steps));
                assert_eq!(wots.verifier_steps_within(digest, steps - 1), None);
            }
        }
    }
}
