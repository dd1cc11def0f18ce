//! The traits of `serde`. The crate's documentation defines the forms.
//!
//! | file | its job |
//! | --- | --- |
//! | `read` | the one visitor, which checks a value's length before anything else |
//! | `name` | parameter sets and schemes |
//! | `key` | verifying keys |
//! | `bytes` | signatures and key ids |

#[cfg(feature = "alloc")]
mod bytes;
mod key;
mod name;
mod read;
