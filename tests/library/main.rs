//! Tests of the public API, in one binary so that they link once.

mod against_oracle;
mod audit;
mod boot;
mod bulk;
mod cache;
#[cfg(feature = "pkix")]
mod certification;
mod counting;
mod early_auth;
#[cfg(feature = "encryption")]
mod encryption;
mod engines;
mod entry_points;
#[cfg(feature = "flash")]
mod flash;
mod fork;
mod formats;
mod generation;
mod import;
mod key_directory;
mod key_traits;
mod known_answers;
mod latency;
mod ledgers;
mod memory;
#[cfg(feature = "research")]
mod mss;
mod names;
mod options;
mod oracle;
mod parsing;
#[cfg(feature = "pkix")]
mod pkix;
#[cfg(feature = "pkix")]
mod pkix_signers;
mod prepared_verifier;
mod probe;
#[cfg(feature = "research")]
mod research;
mod reservations;
mod search;
mod self_tests;
#[cfg(feature = "serde")]
mod serialization;
mod shared;
#[cfg(feature = "sphincs")]
mod sphincs;
mod strategies;
mod streams;
mod typed_keys;
mod util;
mod whole_keys;
mod witness;
