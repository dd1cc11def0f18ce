//! What each verifier takes. `.ci/targets` holds these rows against the verifiers themselves.

use winterleaf::hash::HashFunction::{Sha256, Shake256};

use super::prehash::Prehash;
use super::sets::{EVERY_HEIGHT, EVERY_W, Sets};
use super::{KeyFormat, Messages, Target, wolfboot};
use crate::framing::Framing;

pub static TARGETS: [Target; 7] = [
    Target {
        name: "wolfboot",
        verifier: "wolfBoot",
        default_set: "HSS_SHA256_M32_H15_W4",
        // wolfBoot names a set by its levels, one height and one w, which wolfSSL looks up in a list.
        sets: &[
            Sets::Lms { hash: Sha256, n: &[32], levels: &[1], heights: EVERY_HEIGHT, w: EVERY_W },
            Sets::Lms {
                hash: Sha256,
                n: &[32],
                levels: &[2],
                heights: &[5, 10, 15, 20],
                w: &[2, 4, 8],
            },
            Sets::Lms { hash: Sha256, n: &[32], levels: &[3, 4], heights: &[5], w: &[2, 4, 8] },
            Sets::Lms { hash: Sha256, n: &[32], levels: &[3, 4], heights: &[10], w: &[4, 8] },
            Sets::EveryXmss { hash: Sha256, n: 32 },
        ],
        framing: Framing::Hss,
        key_format: KeyFormat::Raw,
        // Its SHA3-384 digests have the length of SHA-384.
        messages: Messages::DigestFromTool {
            hashes: &[Prehash::Sha256, Prehash::Sha384],
            tool: "wolfBoot's `sign --sha-only`",
        },
        settings: Some(wolfboot::settings),
    },
    Target {
        name: "caliptra",
        verifier: "Caliptra",
        default_set: "LMS_SHA256_M24_H15_W4",
        sets: &[Sets::Lms { hash: Sha256, n: &[24], levels: &[1], heights: &[15], w: &[4] }],
        framing: Framing::Bare,
        key_format: KeyFormat::Raw,
        messages: Messages::Digest(Prehash::Sha384),
        settings: None,
    },
    Target {
        name: "mbedtls",
        verifier: "Mbed TLS",
        default_set: "LMS_SHA256_M32_H10_W8",
        sets: &[Sets::Lms { hash: Sha256, n: &[32], levels: &[1], heights: &[10], w: &[8] }],
        framing: Framing::Bare,
        key_format: KeyFormat::Raw,
        messages: Messages::Any,
        settings: None,
    },
    Target {
        name: "openssl",
        verifier: "OpenSSL",
        default_set: "LMS_SHA256_M32_H15_W4",
        sets: &[
            Sets::Lms {
                hash: Sha256,
                n: &[24, 32],
                levels: &[1],
                heights: EVERY_HEIGHT,
                w: EVERY_W,
            },
            Sets::Lms {
                hash: Shake256,
                n: &[24, 32],
                levels: &[1],
                heights: EVERY_HEIGHT,
                w: EVERY_W,
            },
        ],
        framing: Framing::Bare,
        key_format: KeyFormat::Pem,
        messages: Messages::Any,
        settings: None,
    },
    Target {
        name: "jdk",
        verifier: "the JDK",
        default_set: "HSS_SHA256_M32_H15_W4",
        sets: &[Sets::EveryHss { hash: Sha256, n: 32 }],
        framing: Framing::Hss,
        key_format: KeyFormat::Der,
        messages: Messages::AnyOrCms,
        settings: None,
    },
    Target {
        name: "spsdk",
        verifier: "NXP's SPSDK",
        default_set: "LMS_SHA256_M32_H15_W4",
        // Its boot images have key types for these two hashes alone.
        sets: &[Sets::Lms {
            hash: Sha256,
            n: &[24, 32],
            levels: &[1],
            heights: EVERY_HEIGHT,
            w: EVERY_W,
        }],
        framing: Framing::Bare,
        key_format: KeyFormat::Raw,
        messages: Messages::Digest(Prehash::Sha256),
        settings: None,
    },
    Target {
        name: "infineon",
        verifier: "Infineon's edgeprotecttools",
        default_set: "LMS_SHA256_M32_H10_W4",
        // The tool verifies more sets, but it makes keys for its devices of these alone.
        sets: &[
            Sets::Lms { hash: Sha256, n: &[24, 32], levels: &[1], heights: &[5, 10], w: EVERY_W },
            Sets::Named("XMSS-SHA2_10_256"),
        ],
        framing: Framing::Bare,
        key_format: KeyFormat::Raw,
        messages: Messages::Digest(Prehash::Sha256),
        settings: None,
    },
];
