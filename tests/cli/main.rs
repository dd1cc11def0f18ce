//! Tests of the command line, run as a user would run it.

mod accidents;
mod audit;
#[cfg(target_os = "linux")]
mod copies;
mod foreign;
mod forms;
#[cfg(target_os = "linux")]
mod guides;
mod import;
mod issuing;
mod json;
mod keys;
mod log;
mod operations;
#[cfg(target_os = "linux")]
mod owners;
mod plan;
mod private_keys;
mod public_pem;
mod remedies;
mod samples;
mod shell;
mod signing;
mod snapshots;
#[cfg(feature = "sphincs")]
mod stateless;
mod targets;
#[cfg(target_os = "linux")]
mod terminal;
mod text;
#[cfg(target_os = "linux")]
mod unspent;
mod verifying;
