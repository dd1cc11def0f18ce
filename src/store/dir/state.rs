//! What a ledger or a witness says, and its stored form. `docs/formats.md` gives the layout.

use alloc::{string::String, vec::Vec};

use zeroize::Zeroizing;

use super::seal::Seal;
use crate::bytes::Reader;
use crate::error::{Error, Result};
use crate::ledger::KeyId;
use crate::record::{Field, Format, Unreadable};
use crate::store::ranges::Ranges;

/// The version that is written. Version 1 is read too.
const VERSION: u32 = 2;

/// The most bytes in the path of a witness's directory, or of the directory that signs.
pub(super) const MAX_PATH_LEN: usize = 2048;

/// A counter above this is damage, so that none can wrap round.
const MAX_COUNTER: u64 = u64::MAX / 2 - 1;

/// The sequence number of a new file, whose slots have 1 and 2.
pub(super) const FIRST_SEQUENCE: u64 = 2;

/// Random, to tell a ledger from every other of the same key. Its copies have the same id.
pub(super) type LedgerId = [u8; 16];

/// The stride of a record that the next commit must overwrite, whatever that takes.
pub(super) const NO_STRIDE: u64 = 0;

/// One record of a ledger, or of its witness, which has the same fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct LedgerState {
    pub(super) id: LedgerId,
    pub(super) key: KeyId,
    /// Counts the writes. The slot with the higher one is newer.
    pub(super) sequence: u64,
    /// The most indices that the next commit may take without overwriting this record.
    pub(super) stride: u64,
    pub(super) unused: Ranges,
    pub(super) witness: Binding,
    /// Rises whenever the ledger passes to another directory or gets another witness. A ledger and
    /// a witness belong together only while theirs are equal; the lower one has been superseded.
    pub(super) generation: u64,
    pub(super) seal: Seal,
    pub(super) origin: Origin,
    /// The splits and imports of this ledger that are not known to have arrived.
    pub(super) transfers: Vec<Transfer>,
    /// In a witness, the directory that last committed to it.
    pub(super) holder: Holder,
    /// Rises whenever indices are given back. A record with a lower count may lack indices that
    /// have come back since.
    pub(super) returns: u64,
}

/// The key directory that a witness lets sign: see [`holder`](super::holder).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Holder {
    /// Empty if the path cannot be stored.
    pub(super) path: String,
    /// The device number of its file system.
    pub(super) volume: u64,
}

/// The witness that every opener of a ledger must consult.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Binding {
    None,
    /// The first signer chooses.
    Pending,
    /// The absolute path of its directory.
    At(String),
}

/// Where a ledger's indices come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// From the making of the key, or from a split that version 1 made and did not record.
    Own,
    /// From a split of `source`, which has not delivered them yet.
    Awaiting { source: LedgerId },
    /// From a split of `source`, which delivered `count` of them.
    Delivered { source: LedgerId, count: u64 },
    /// From a database. The ledger itself has none.
    Replica,
}

/// Indices that have left a ledger for one other ledger or a database, and may go nowhere else (rule 10).
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::store) struct Transfer {
    /// The id of the ledger, or of the import, that is to get them.
    pub(in crate::store) target: LedgerId,
    pub(in crate::store) indices: Ranges,
    /// Where that is, for people to read.
    pub(super) destination: String,
    /// Whether the target was looked for, and the user was told that it is not there.
    pub(super) missing: bool,
}

impl LedgerState {
    /// The first state of a ledger with a new id. It has no seal yet.
    pub(super) fn new(key: KeyId, unused: Ranges, witness: Binding) -> Result<Self> {
        let mut id = [0; 16];
        getrandom::fill(&mut id).map_err(|_| Error::Random)?;
        Ok(Self {
            id,
            key,
            sequence: 0,
            stride: NO_STRIDE,
            unused,
            witness,
            generation: 1,
            seal: Seal::None,
            origin: Origin::Own,
            transfers: Vec::new(),
            holder: Holder::default(),
            returns: 0,
        })
    }

    pub(super) fn encode(&self, magic: [u8; 8]) -> Zeroizing<Vec<u8>> {
        let transfers: Vec<u8> = self.transfers.iter().flat_map(Transfer::encode).collect();
        Format { magic, version: VERSION }.encode(&[
            Field::Fixed(&self.id),
            Field::Fixed(&self.key.0),
            Field::Fixed(&self.sequence.to_be_bytes()),
            Field::Fixed(&self.stride.to_be_bytes()),
            Field::Sized(&self.unused.encode()),
            Field::Sized(&self.witness.encode()),
            Field::Fixed(&self.generation.to_be_bytes()),
            Field::Sized(&self.seal.encode()),
            Field::Sized(&self.origin.encode()),
            Field::Sized(&transfers),
            Field::Sized(self.holder.path.as_bytes()),
            Field::Fixed(&self.holder.volume.to_be_bytes()),
            Field::Fixed(&self.returns.to_be_bytes()),
        ])
    }

    /// Reads the record at the start of `slot`.
    pub(super) fn decode(magic: [u8; 8], slot: &[u8]) -> Result<Self, Unreadable> {
        let open = |version: u32| Format { magic, version }.open(&mut Reader(slot));
        let state = match open(VERSION) {
            Err(Unreadable::Version(1)) => Self::decode_version_1(open(1)?),
            opened => Self::decode_version_2(opened?),
        };
        state.ok_or(Unreadable::Damaged)
    }

    fn decode_version_1(mut body: Reader<'_>) -> Option<Self> {
        let mut state = Self::decode_common_fields(&mut body)?;
        // Version 1 did not mark a replica, but no other ledger is empty before its first commit.
        let has_no_commit = state.sequence <= FIRST_SEQUENCE;
        if state.unused.count() == 0 && has_no_commit && state.witness == Binding::None {
            state.origin = Origin::Replica;
        }
        body.0.is_empty().then_some(state)
    }

    fn decode_version_2(mut body: Reader<'_>) -> Option<Self> {
        let mut state = Self::decode_common_fields(&mut body)?;
        state.generation = counter(&mut body)?;
        state.seal = Seal::decode(body.sized()?)?;
        state.origin = Origin::decode(body.sized()?)?;
        let mut transfers = Reader(body.sized()?);
        while !transfers.0.is_empty() {
            state.transfers.push(Transfer::decode(&mut transfers)?);
        }
        state.holder = Holder { path: text(body.sized()?)?, volume: body.uint(8)? };
        state.returns = counter(&mut body)?;
        body.0.is_empty().then_some(state)
    }

    /// Reads the fields that both versions start with. The others get what version 1 stands for.
    fn decode_common_fields(body: &mut Reader<'_>) -> Option<Self> {
        Some(Self {
            id: body.array()?,
            key: KeyId(body.array()?),
            sequence: counter(body)?,
            stride: body.uint(8)?,
            unused: Ranges::decode(body.sized()?)?,
            witness: Binding::decode(body.sized()?)?,
            generation: 0,
            seal: Seal::Version1,
            origin: Origin::Own,
            transfers: Vec::new(),
            holder: Holder::default(),
            returns: 0,
        })
    }
}

fn counter(body: &mut Reader<'_>) -> Option<u64> {
    body.uint(8).filter(|&counter| counter <= MAX_COUNTER)
}

fn flag(fields: &mut Reader<'_>) -> Option<bool> {
    match fields.array()? {
        [0] => Some(false),
        [1] => Some(true),
        _ => None,
    }
}

fn text(bytes: &[u8]) -> Option<String> {
    String::from_utf8(bytes.to_vec()).ok()
}

impl Binding {
    // The first byte of the stored form. `None` is stored as no bytes at all.
    const PENDING: u8 = 1;
    const AT: u8 = 2;

    fn encode(&self) -> Vec<u8> {
        match self {
            Self::None => Vec::new(),
            Self::Pending => [Self::PENDING].into(),
            Self::At(path) => [&[Self::AT], path.as_bytes()].concat(),
        }
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [] => Some(Self::None),
            [Self::PENDING] => Some(Self::Pending),
            [Self::AT, path @ ..] => text(path).map(Self::At),
            _ => None,
        }
    }
}

impl Origin {
    // The first byte of the stored form. `Own` is stored as no bytes at all.
    const AWAITING: u8 = 1;
    const DELIVERED: u8 = 2;
    const REPLICA: u8 = 3;

    fn encode(self) -> Vec<u8> {
        match self {
            Self::Own => Vec::new(),
            Self::Replica => [Self::REPLICA].into(),
            Self::Awaiting { source } => [&[Self::AWAITING], &source[..]].concat(),
            Self::Delivered { source, count } => {
                [&[Self::DELIVERED], &source[..], &count.to_be_bytes()].concat()
            }
        }
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut fields = Reader(bytes);
        let origin = match fields.array() {
            None => Self::Own,
            Some([Self::AWAITING]) => Self::Awaiting { source: fields.array()? },
            Some([Self::DELIVERED]) => {
                Self::Delivered { source: fields.array()?, count: fields.uint(8)? }
            }
            Some([Self::REPLICA]) => Self::Replica,
            Some(_) => return None,
        };
        fields.0.is_empty().then_some(origin)
    }
}

impl Transfer {
    fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        Field::Fixed(&self.target).append_to(&mut bytes);
        Field::Sized(&self.indices.encode()).append_to(&mut bytes);
        Field::Sized(self.destination.as_bytes()).append_to(&mut bytes);
        bytes.push(self.missing.into());
        bytes
    }

    fn decode(fields: &mut Reader<'_>) -> Option<Self> {
        Some(Self {
            target: fields.array()?,
            indices: Ranges::decode(fields.sized()?)?,
            destination: text(fields.sized()?)?,
            missing: flag(fields)?,
        })
    }
}
