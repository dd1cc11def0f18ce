//! Tells the crate two things about the build that the compiler's own `cfg`s do not.

use std::env;

/// How the targets of ARMv7-M, ARMv7E-M and ARMv8-M mainline begin. These have all of Thumb-2,
/// which ARMv6-M and ARMv8-M baseline lack.
const THUMB2_TARGETS: [&str; 4] = ["thumbv7m-", "thumbv7em-", "thumbv8m.main-", "thumbv8.1m.main-"];

/// The assembly loads words from any address, which the first of these forbids. It also borrows r9,
/// which the next two reserve for a static base that an interrupt may need. The last is for builds
/// whose other flags do not show such a rule.
const FLAGS_AGAINST_THUMB2: [&str; 4] =
    ["+strict-align", "+reserve-r9", "rwpi", "winterleaf_disable=\"thumb2\""];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");

    // Without optimisation, the crate's stack frames are many times larger.
    if env::var("OPT_LEVEL").is_ok_and(|level| level == "0") {
        println!("cargo::rustc-cfg=unoptimised");
    }

    // Stable Rust hides the target features of 32-bit Arm, so the target's name has to decide.
    let target = env::var("TARGET").unwrap_or_default();
    let has_thumb2 = THUMB2_TARGETS.iter().any(|start| target.starts_with(start));
    let is_little_endian = env::var("CARGO_CFG_TARGET_ENDIAN").is_ok_and(|it| it == "little");
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let is_forbidden = FLAGS_AGAINST_THUMB2.iter().any(|flag| flags.contains(flag));
    if has_thumb2 && is_little_endian && !is_forbidden {
        println!("cargo::rustc-cfg=winterleaf_thumb2");
    }
}
