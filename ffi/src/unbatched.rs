//! Makes a 64-bit processor verify as a microcontroller does.

use winterleaf::HashError;
use winterleaf::hash::{Hash, HashFunction};

/// The hash `H`, taking one chain at a time.
///
/// On a 64-bit processor the built-in hashes take whole batches. That is faster, but it links a panic
/// and needs tens of kilobytes of stack.
pub(crate) struct Unbatched<H>(pub(crate) H);

impl<H: Hash> Hash for Unbatched<H> {
    type State = H::State;
    const BATCHED: bool = false;
    const MAX_LEN: usize = H::MAX_LEN;

    fn function(&self) -> HashFunction {
        self.0.function()
    }

    fn start(&self) -> Result<Self::State, HashError> {
        self.0.start()
    }

    fn update(&self, state: &mut Self::State, bytes: &[u8]) -> Result<(), HashError> {
        self.0.update(state, bytes)
    }

    fn finish(&self, state: &mut Self::State, digest: &mut [u8]) -> Result<(), HashError> {
        self.0.finish(state, digest)
    }
}
