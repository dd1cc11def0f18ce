//! A model of UEFI Secure Boot with hash-based signatures, after Kampanakis et al.
//!
//! It models who trusts whom: the platform key (PK), key-exchange keys (KEK), db and dbx, their
//! signed updates, a chain of three images, revocation, and dual signatures of Ed25519 and HSS.
//! It is not the UEFI wire format or Authenticode: messages are Rust values, and variables live in
//! memory. Any key in db may sign any stage, and an old image boots until it is revoked.
//!
//! | file | runs on | job |
//! | --- | --- | --- |
//! | `store.rs` | the device | the variables and their updates |
//! | `image.rs` | the device | whether an image may run |
//! | `refusal.rs` | the device | the reasons to say no |
//! | `signers.rs` | a signing server | the secret keys |
//!
//! `cargo run -p secure_boot`, or `cargo test -p secure_boot`

mod image;
mod refusal;
mod signers;
mod store;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::slice;

use sha2::{Digest, Sha256};

use crate::image::{Policy, Stage};
use crate::signers::{Authority, Release, Vendor};
use crate::store::{Entry, Operation, SignedUpdate, Store, Variable};

fn main() -> Result<(), Box<dyn Error>> {
    let mut pk = Authority::new()?;
    let mut kek = Authority::new()?;
    let mut oem = Vendor::new()?;
    let mut distro = Vendor::new()?;
    let mut store = Store::new(*b"example board 01", pk.key.clone());

    println!("The PK enrols a KEK, which enrols two vendors");
    append(&mut store, &mut pk, Variable::Kek, Entry::Root(kek.key.clone()))?;
    append(&mut store, &mut kek, Variable::Db, oem.key.entry())?;
    let update = append(&mut store, &mut kek, Variable::Db, distro.key.entry())?;
    match store.apply(&update) {
        Ok(()) => println!("  a replay is applied"),
        Err(refusal) => println!("  a replay is refused: {refusal}"),
    }

    println!("The vendors sign three images");
    let firmware = oem.release(Stage::Firmware, b"firmware 1")?;
    let loader = distro.release(Stage::Loader, b"loader 1")?;
    let kernel = distro.release(Stage::Kernel, b"kernel 1")?;
    boot("in order", &store, [&firmware, &loader, &kernel]);
    boot("the kernel as the loader", &store, [&firmware, &kernel, &kernel]);

    println!("One half of the kernel's dual signature is stripped");
    let mut stripped = kernel.clone();
    stripped.signature.hash_based = None;
    boot("Ed25519 alone", &store, [&firmware, &loader, &stripped]);

    println!("The kernel has a flaw, so its hash goes into dbx");
    let digest = Sha256::digest(&kernel.bytes).into();
    append(&mut store, &mut kek, Variable::Dbx, Entry::Image(digest))?;
    boot("kernel 1", &store, [&firmware, &loader, &kernel]);
    distro.leave_subtree()?;
    let kernel = distro.release(Stage::Kernel, b"kernel 2")?;
    boot("kernel 2", &store, [&firmware, &loader, &kernel]);

    println!("The subtree that signed the loader has leaked, so it goes into dbx");
    let subtree = loader.subtree().ok_or("the signature names no subtree")?;
    append(&mut store, &mut kek, Variable::Dbx, subtree)?;
    boot("the old signature", &store, [&firmware, &loader, &kernel]);
    let loader = distro.release(Stage::Loader, &loader.bytes)?;
    boot("one from the next subtree", &store, [&firmware, &loader, &kernel]);

    println!("The vendor's Ed25519 key is broken, so it goes into dbx");
    append(&mut store, &mut kek, Variable::Dbx, Entry::Classical(distro.key.classical))?;
    boot("the same images", &store, [&firmware, &loader, &kernel]);

    println!("The other vendor's HSS key has leaked, so its root goes into dbx");
    append(&mut store, &mut kek, Variable::Dbx, Entry::Root(oem.key.hash_based.clone()))?;
    boot("the same images", &store, [&firmware, &loader, &kernel]);

    println!("The owner hands the platform to a new PK");
    let heir = vec![Entry::Root(Authority::new()?.key)];
    let handover = pk.sign(store.next_update(Variable::Pk, Operation::Replace, heir))?;
    store.apply(&handover)?;
    let pardon = pk.sign(store.next_update(Variable::Dbx, Operation::Replace, vec![]))?;
    match store.apply(&pardon) {
        Ok(()) => println!("  the old PK empties dbx"),
        Err(refusal) => println!("  the old PK cannot empty dbx: {refusal}"),
    }
    Ok(())
}

fn append(
    store: &mut Store,
    authority: &mut Authority,
    variable: Variable,
    entry: Entry,
) -> Result<SignedUpdate, Box<dyn Error>> {
    let signed = authority.sign(store.next_update(variable, Operation::Append, vec![entry]))?;
    store.apply(&signed)?;
    Ok(signed)
}

fn boot(what: &str, store: &Store, releases: [&Release; 3]) {
    println!("  {what}");
    for policy in [Policy::Either, Policy::Both] {
        let images = releases.map(|it| (it.bytes.as_slice(), slice::from_ref(&it.signature)));
        match image::check_chain(store, policy, images) {
            Ok(()) => println!("    {policy:?}: boots"),
            Err((stage, refusal)) => println!("    {policy:?}: stops at {stage:?}: {refusal}"),
        }
    }
}
