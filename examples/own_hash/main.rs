//! One key directory, used over a `Hash` of your own and then over a `TweakableHash` of your own.
//!
//! `cargo run --example own_hash`

mod accelerator;
mod engine;

use winterleaf::hash::HashFunction;
use winterleaf::tweak::Prefix;
use winterleaf::{Options, Scheme, SharedSigner, VerifyingKey, lms};

use crate::accelerator::Accelerator;
use crate::engine::Engine;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scratch = tempfile::tempdir()?;
    let dir = scratch.path().join("key");
    let params = lms::Params::hss(HashFunction::Sha256, 32, &[lms::Level::new(5, 4)?])?;

    // Making or opening a key first tests the hash, and refuses one that gives a wrong answer.
    let mut key = lms::SigningKey::create(&dir, params, Prefix::new(Engine, 32), Options::new())?;
    let first = key.sign(b"first")?;
    drop(key);

    let key = lms::SigningKey::open(&dir, Accelerator, Options::new())?;
    let shared: lms::SharedSigner<Accelerator> = SharedSigner::typed(key)?;
    let second = shared.sign(b"second")?;

    // Both are ordinary signatures, which the built-in hash verifies.
    let public = VerifyingKey::from_bytes(Scheme::Hss, &shared.verifying_key().to_bytes())?;
    public.verify(b"first", &first)?;
    public.verify(b"second", &second)?;
    println!("Two hashes signed with the key {}, and a third verified.", shared.key_id());
    Ok(())
}
