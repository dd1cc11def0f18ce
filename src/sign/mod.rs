//! Signing. `docs/architecture.md` follows one signature through these files.
//!
//! | file | its job |
//! | --- | --- |
//! | `signer` | [`Signer`]: a key with a built-in hash, made and opened in a directory |
//! | `key` | [`SigningKey`]: the one signer of both schemes. It takes a permit for each signature |
//! | `draft` | one signature, from its permit to its release |
//! | `trees` | the tree in use at each level, and the one that will follow it |
//! | `lower_tree` | building a lower tree twice, and having its parent sign it |
//! | `tree_key` | the seeds of each tree |
//! | `search` | choosing the randomiser whose signature verifies soonest |
//! | `deferred` | what a signature leaves to be done after its release |
//! | `options`, `budget` | the settings, and how memory is shared out |
//! | `shared` | one signer for many threads and tasks |
//! | `directory`, `flash`, `check` | a key in a directory, or on flash; proving a backup |
//! | `stateless` | the signer of SLH-DSA |

mod budget;
#[cfg(feature = "std")]
mod check;
mod deferred;
#[cfg(feature = "std")]
mod directory;
mod draft;
#[cfg(feature = "flash")]
mod flash;
mod key;
mod lower_tree;
mod options;
#[cfg(feature = "std")]
mod search;
#[cfg(feature = "std")]
mod shared;
#[cfg(feature = "std")]
mod signer;
mod signing;
#[cfg(feature = "sphincs")]
pub(crate) mod stateless;
mod tree_key;
mod trees;

#[cfg(feature = "std")]
pub(crate) use self::budget::Budget;
#[cfg(feature = "std")]
pub use self::check::CacheHealth;
pub use self::key::SigningKey;
pub use self::options::{EarlyAuth, Options};
#[cfg(feature = "std")]
pub use self::search::Search;
#[cfg(feature = "std")]
pub use self::shared::{KeyParams, LastError, SharedSigner, SharedSigning, Status};
#[cfg(feature = "std")]
pub use self::signer::Signer;
pub use self::signing::Signing;
#[cfg(feature = "std")]
pub(crate) use self::tree_key::{child_seeds, root_above_top_leaf};
