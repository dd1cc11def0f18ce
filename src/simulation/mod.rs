//! Exhaustive tests that need the crate's insides: a simulated disk, and very small trees.

mod copies;
mod crashes;
mod damage;
mod formats;
mod giving_back;
mod glitches;
mod imports;
mod lengths;
mod machine;
mod model;
mod remedies;
mod transfers;
mod user;
