//! Opening a key directory, and what several commands say about one.

pub mod new_key;
pub mod passphrase;
pub mod public_pem;
pub mod replica;
pub mod report;
#[cfg(feature = "sphincs")]
pub mod stateless;
pub mod target;
pub mod unlock;
pub mod witness;
