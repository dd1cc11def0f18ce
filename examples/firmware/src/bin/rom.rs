//! A boot ROM: it checks an image in flash against a signature and a public key.
//!
//! `--cfg 'scheme="..."'` and `--cfg 'hash="..."'` choose what it links. With the feature `research`
//! it is pinned to one set, of height 10 with 4-bit digits. It prints its stack and its instructions, and its status says
//! whether the image may boot.

#![no_std]
#![no_main]
#![allow(unused_imports)] // Each choice uses a few.

use winterleaf::hash::{self, Hash};
use winterleaf::tweak::{self, Construction, TweakableHash};
use winterleaf::{Result, Scheme, lms, xmss};

#[cfg(hash = "gimli")]
use hash::Gimli as HASH;
#[cfg(hash = "sha256")]
use hash::Sha256 as HASH;
#[cfg(hash = "shake256")]
use hash::Shake256 as HASH;
#[cfg(any(hash = "keccak12", hash = "keccak22"))]
const HASH: hash::Keccak800<
    { if cfg!(hash = "keccak12") { 12 } else { 22 } },
    { if cfg!(scheme = "pre") { 64 } else { 68 } },
> = hash::Keccak800;

#[cfg(target_arch = "arm")]
core::arch::global_asm!(include_str!("../memory.s"), options(raw));

#[inline(never)]
fn verify(key: &[u8], signature: &[u8], image: &[u8]) -> bool {
    let Ok(key) = &public_key(key) else { return false };
    key.verify_chunks(signature, |update| {
        // The image is fed as it would come from a flash that is read a page at a time.
        let (pages, rest) = image.as_chunks::<256>();
        pages.iter().for_each(|page| update(page));
        update(rest);
    })
    .is_ok()
}

#[cfg(any(scheme = "lms", scheme = "hss"))]
fn public_key(bytes: &[u8]) -> Result<lms::VerifyingKey<impl TweakableHash>> {
    let tweak = tweak::Prefix::new(HASH, 32);
    let scheme = if cfg!(scheme = "hss") { Scheme::Hss } else { Scheme::Lms };
    #[cfg(feature = "research")]
    return lms::VerifyingKey::pinned(
        tweak,
        lms::Params::research(scheme, HASH.function(), 32, &[(10, 4)])?,
        bytes,
    );
    #[cfg(not(feature = "research"))]
    lms::VerifyingKey::from_bytes_with(tweak, scheme, bytes)
}

#[cfg(not(any(scheme = "lms", scheme = "hss")))]
fn public_key(bytes: &[u8]) -> Result<xmss::VerifyingKey<impl TweakableHash>> {
    #[cfg(any(scheme = "xmss", scheme = "xmssmt"))]
    let tweak = tweak::Masked::new(HASH, 32);
    #[cfg(scheme = "simple")]
    let tweak = tweak::Simple::new(HASH);
    #[cfg(scheme = "pre")]
    let tweak = tweak::Simple::pre(HASH);
    #[cfg(feature = "research")]
    return xmss::VerifyingKey::pinned(
        tweak,
        xmss::Params::research(tweak.suite().construction, HASH.function(), 16, 10, 1)?,
        bytes,
    );
    #[cfg(not(feature = "research"))]
    xmss::VerifyingKey::from_bytes_with(
        tweak,
        if cfg!(scheme = "xmssmt") { Scheme::XmssMt } else { Scheme::Xmss },
        bytes,
    )
}

#[cfg_attr(target_arch = "arm", cortex_m_rt::entry)]
#[cfg_attr(target_arch = "riscv32", unsafe(no_mangle))]
fn main() -> ! {
    let key = firmware::slot(0);
    let signature = firmware::slot(1);
    let image = firmware::slot(2);
    firmware::start_clock();
    let (valid, cost) = firmware::measure(|| verify(key, signature, image));
    firmware::print(cost.stack as u32);
    firmware::print(cost.instructions as u32);
    firmware::exit(valid)
}

/// If any path to a panic is left in the image, it does not link.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn the_boot_rom_can_panic() -> !;
    }
    the_boot_rom_can_panic()
}
