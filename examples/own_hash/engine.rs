//! A `Hash` of your own: one function, which the crate then tweaks for LMS or XMSS.

use sha2::{Digest, Sha256};
use winterleaf::HashError;
use winterleaf::hash::{Hash, HashFunction};

/// The `sha2` crate stands in for a driver here. A real one would keep its handle in this value.
#[derive(Clone, Copy, Debug)]
pub struct Engine;

impl Hash for Engine {
    /// It absorbs secrets, so it must wipe itself on drop. `sha2` does with its feature `zeroize`.
    type State = Sha256;
    const MAX_LEN: usize = 32;

    fn function(&self) -> HashFunction {
        HashFunction::Sha256
    }

    fn start(&self) -> Result<Sha256, HashError> {
        Ok(Sha256::new())
    }

    fn update(&self, state: &mut Sha256, bytes: &[u8]) -> Result<(), HashError> {
        state.update(bytes);
        Ok(())
    }

    fn finish(&self, state: &mut Sha256, digest: &mut [u8]) -> Result<(), HashError> {
        digest.copy_from_slice(&state.finalize_reset()[..digest.len()]);
        Ok(())
    }
}
