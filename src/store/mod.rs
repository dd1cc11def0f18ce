//! Where keys are kept: in memory, in a key directory, on flash, or with their ledger in PostgreSQL.
//!
//! | in a key directory | holds | if it is lost |
//! | --- | --- | --- |
//! | `secret` | the parameters and seeds | restore it from any backup |
//! | `ledger` | the indices that are still unused | with a witness, restore it and recover; else the key must not sign again |
//! | `seal-…` | what tells the original from a copy | the directory counts as a copy |
//! | `cache/` | public tree nodes, authenticated on reading | it is rebuilt |
//!
//! # Only the original signs
//!
//! | done to the directory | result |
//! | --- | --- |
//! | `mv` within a file system, `chmod`, `chown`, `touch`; a container restarted on its own layer | it signs |
//! | `mv` to another file system | it signs if its witness agrees and sees that the old path is gone; otherwise recover or activate it |
//! | copied by any tool, or baked into an image | the copy is refused, and the original signs |
//! | restored, in place or not, in whole or only the ledger | it is refused |
//!
//! A copy on another file system passes for such a move if the original has been deleted, or
//! renamed into another parent directory, since it last signed. The witness then refuses the
//! original.
//!
//! Some file systems cannot identify a file:
//!
//! | file system | what happens |
//! | --- | --- |
//! | one without birth times, as with many network and FUSE mounts | A new key needs a witness on a file system that has them. `--no-witness` or `Witness::None` opts out, and leaves only the inode number and the seal's name to notice a restore. A split that is written there must be activated. A witness there cannot recover a copy without an activation. |
//! | one that renumbers its files at each mount, such as FAT | After a new mount the key signs if its witness agrees, and must otherwise be activated. |
//!
//! Files that root writes in a key directory go to the directory's owner. When root makes a key
//! inside a user's directory, the key is that user's if they ran sudo or its witness goes in a
//! directory of theirs. A split keeps the owner of its source. To hand a key to another user,
//! `chown` it, and as root run `recover --witness` with a directory that they own.
//!
//! # Rare ways for a copy to pass
//!
//! `docs/keys.md` has the common ones.
//!
//! | hazard | what to do |
//! | --- | --- |
//! | A running signer's last renamings of the seal can be undone by a loss of power. A backup that was taken in those seconds, and is then restored in place, passes. | Use a witness, and do not restore after a crash: the ledger survives it. |
//! | An original that was out of reach while a copy took over learns of that only from the witness. | Destroy it, and never give it a new witness. |
//! | A witness that was replaced while its disk was away, or by a user who could not read it, does not know it. If the key directory has since been deleted or moved far away, it can recover a backup from before then. | Destroy it when it turns up. |
//!
//! # Reservations
//!
//! | the signer | its reserved and prepared indices |
//! | --- | --- |
//! | is dropped or shut down | go back to the ledger |
//! | crashes, is killed, panics or ends with `process::exit` | are lost, with one more reservation if a write was torn |
//! | has had a commit fail | are lost, and it refuses to sign until the key is opened again |
//!
//! A shared signer's stream that is dropped before `finish` has released nothing, so the next
//! signature gets its index. Signatures may therefore come out of order. Such an index can leave a
//! gap at a close. A ledger keeps up to 100 ranges, and loses the shortest gaps beyond that.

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
