//! Reading what the user gives, in whatever form it was saved, or saying what it is instead.

pub mod armor;
mod array;
pub mod certificate;
pub mod cms;
pub mod digest;
pub mod files;
pub mod foreign_key;
pub mod legacy;
pub mod message;
pub mod mixed_levels;
mod pem;
pub mod private_key;
pub mod public_key;
pub mod raw_key;
pub mod recognize;
pub mod signature;
pub mod subject_key;
