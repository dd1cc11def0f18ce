//! Where keys are kept: in memory, in a key directory, on flash, or with their ledger in PostgreSQL.
//!
//! | in a key directory | holds | if it is lost |
//! | --- | --- | --- |
//! | `secret` | the parameters and seeds | restore it from any backup |
//! | `ledger` | the indices that are still unused | with a witness, restore it and recover; else the key must not sign again |
//! | `seal-…` | what tells the original from a copy | the directory counts as a copy |
//! | `cache/` | public tree nodes, authenticated on reading | it is rebuilt |

#[cfg(feature = "std")]
mod advice;
pub(crate) mod cache;
#[cfg(feature = "std")]
pub(crate) mod dir;
#[cfg(feature = "encryption")]
pub(crate) mod encryption;
#[cfg(feature = "flash")]
pub mod flash;
mod memory;
#[cfg(feature = "postgres")]
pub mod postgres;
#[cfg(feature = "std")]
mod ranges;
pub(crate) mod secret;
pub(crate) mod snapshot;
#[cfg(feature = "std")]
mod witness;

#[cfg(feature = "std")]
pub use self::advice::{Action, Advice, Remedy};
#[cfg(feature = "std")]
pub use self::dir::{FileLedger, KeyDir, KeyInfo, UnfinishedMove};
pub use self::memory::MemoryLedger;
#[cfg(feature = "std")]
pub use self::witness::Witness;
#[cfg(feature = "std")]
pub use crate::sign::CacheHealth;
