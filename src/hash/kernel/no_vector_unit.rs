//! The stand-in for an architecture that cannot keep hashes in registers.

use crate::hash::vectors::{Function, VectorWork};

#[derive(Clone, Copy, Debug)]
pub(in crate::hash) enum VectorUnit {}

impl VectorUnit {
    #[inline(always)]
    pub(in crate::hash) fn detect() -> Option<Self> {
        None
    }

    pub(in crate::hash) fn run<const N: usize>(self, _: Function, _: bool, _: impl VectorWork) {
        match self {}
    }
}
