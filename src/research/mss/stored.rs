//! The stored form of a state, which the module above lays out.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::Params;
use super::state::State;
use crate::bytes::Reader;
use crate::error::{Error, Result, StoreError, StoreErrorKind};
use crate::record::{Field, Format, Unreadable};
use crate::tree::{Fields, Strategy};

const FORMAT: Format = Format { magic: *b"WLMSSKEY", version: 1 };

// These name the strategy. They are the codes that `Plan::code` writes.
const BDS: u8 = 1;
const BALANCED_BDS: u8 = 2;

impl State {
    /// This changes nothing. It borrows mutably because [`Fields`] serves for loading too.
    pub(super) fn encode(&mut self) -> Zeroizing<Vec<u8>> {
        let mut fields = Fields::default();
        fields.counters.push(&mut self.next);
        self.bds.fields(&mut fields);
        let mut counters = Vec::with_capacity(fields.counters.len() * size_of::<u32>());
        for counter in &fields.counters {
            counters.extend(counter.to_be_bytes());
        }

        let set = self.params.code();
        let strategy = self.plan.code();
        let mut body = Vec::with_capacity(4 + fields.buffers.len());
        body.push(Field::Fixed(&set));
        body.push(Field::Fixed(&strategy));
        body.push(Field::Fixed(&counters));
        body.push(Field::Fixed(self.seeds.as_bytes()));
        for nodes in &fields.buffers {
            body.push(Field::Fixed(nodes));
        }
        FORMAT.encode(&body)
    }

    pub(super) fn decode(bytes: &[u8]) -> Result<Self> {
        let mut rest = Reader(bytes);
        let body = match FORMAT.open(&mut rest) {
            Ok(body) => body,
            Err(Unreadable::Version(_)) => return Err(from_a_later_release()),
            Err(Unreadable::Damaged) => return Err(damaged()),
        };
        if !rest.0.is_empty() {
            return Err(damaged());
        }
        Self::read_body(body).ok_or_else(damaged)
    }

    /// Returns `None` unless `body` is exactly one state, with counters that are in range.
    fn read_body(mut body: Reader<'_>) -> Option<Self> {
        let params = Params::from_code(body.array()?)?;
        let strategy = match body.array()? {
            [BDS, k] => Strategy::Bds { k: k.into() },
            [BALANCED_BDS, k] => Strategy::BalancedBds { k: k.into() },
            _ => return None,
        };

        let mut state = Self::blank(params, strategy).ok()?;
        let mut fields = Fields::default();
        fields.counters.push(&mut state.next);
        fields.buffers.push(state.seeds.as_bytes_mut());
        state.bds.fields(&mut fields);
        for counter in fields.counters {
            *counter = body.u32()?;
        }
        for buffer in fields.buffers {
            buffer.copy_from_slice(body.take(buffer.len())?);
        }
        if !body.0.is_empty() {
            return None;
        }

        // The traversal of an exhausted key stays at its last leaf.
        let capacity = params.capacity() as u32;
        let traversal_leaf = state.next.min(capacity - 1);
        if state.next > capacity || !state.bds.is_sound_at(traversal_leaf) {
            return None;
        }
        Some(state)
    }
}

fn from_a_later_release() -> Error {
    let detail = "the state was stored by a later release; upgrade winterleaf";
    StoreError::new(StoreErrorKind::Unsupported, detail).into()
}

fn damaged() -> Error {
    let detail = "the state is damaged; an older one would reuse a one-time key, so make a new key";
    StoreError::new(StoreErrorKind::Damaged, detail).into()
}
