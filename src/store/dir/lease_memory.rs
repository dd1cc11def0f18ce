//! What a replica remembers of its database, so that it notices if that forgets leases.

use alloc::{collections::BTreeMap, vec::Vec};
use std::io;
use std::path::PathBuf;

use super::KeyDir;
use super::disk::{File, IfTaken, failed, if_present};
use crate::bytes::Reader;
use crate::error::Result;
use crate::ledger::KeyId;
use crate::record::{Field, Format};
use crate::store::ranges::Ranges;

const FORMAT: Format = Format { magic: *b"WLLEASES", version: 1 };

/// Room for over 4,000 imports, at up to 56 bytes each.
const MAX_LEN: usize = 256 << 10;

/// The state of a key in its database, as of a replica's last lease.
#[derive(Default)]
pub(in crate::store) struct LeaseMemory {
    pub(in crate::store) imported: Ranges,
    /// The indices that had been leased or retired, by anyone. Those that were given back still
    /// count, so this never shrinks.
    pub(in crate::store) leased: Ranges,
    /// How many indices had been taken again after they were given back, which `leased` does not
    /// show. Each imported range that had any is listed under its first index.
    pub(in crate::store) retaken: BTreeMap<u64, u128>,
}

impl LeaseMemory {
    /// Whether this knows of a lease that `other` does not.
    pub(in crate::store) fn knows_more_than(&self, other: &Self) -> bool {
        let has_higher_count = |(first, count)| Some(count) > other.retaken.get(first);
        self.leased.beyond(&other.leased) > 0 || self.retaken.iter().any(has_higher_count)
    }
}

impl KeyDir {
    /// What was remembered of `key`. A memory that is torn, or another user's, is as good as none.
    pub(in crate::store) fn recall(&self, key: KeyId) -> Result<LeaseMemory> {
        let path = self.memory_path();
        let file = match if_present(self.disk.open(&path)) {
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => None,
            opened => opened.map_err(failed("open it", &path))?,
        };
        let Some(file) = file else { return Ok(LeaseMemory::default()) };
        read(&*file, key).map_err(failed("read it", &path))
    }

    /// Saves `memory`, if the directory can be written to. A replica must work in one that cannot.
    pub(in crate::store) fn remember(&self, key: KeyId, memory: &LeaseMemory) {
        let save = || {
            let file = self.disk.create_and_lock(&self.memory_path(), IfTaken::Wait)?;
            // Another process in this directory may have saved a later state already.
            if !memory.knows_more_than(&read(&*file, key)?) {
                return Ok(());
            }
            let record = FORMAT.encode(&[
                Field::Fixed(&key.0),
                Field::Sized(&memory.imported.encode()),
                Field::Sized(&memory.leased.encode()),
                Field::Sized(&encode_counts(&memory.retaken)),
            ]);
            file.write_durably(0, &record)
        };
        let _: io::Result<()> = save();
    }

    fn memory_path(&self) -> PathBuf {
        self.path.join("last-lease")
    }
}

fn read(file: &(dyn File + 'static), key: KeyId) -> io::Result<LeaseMemory> {
    let bytes = file.read_limited(MAX_LEN)?;
    let decode = || {
        let mut body = FORMAT.open(&mut Reader(&bytes)).ok()?;
        if KeyId(body.array()?) != key {
            return None;
        }
        Some(LeaseMemory {
            imported: Ranges::decode(body.sized()?)?,
            leased: Ranges::decode(body.sized()?)?,
            retaken: decode_counts(body.sized()?)?,
        })
    };
    Ok(decode().unwrap_or_default())
}

fn encode_counts(counts: &BTreeMap<u64, u128>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (first, count) in counts {
        bytes.extend(first.to_be_bytes());
        bytes.extend(count.to_be_bytes());
    }
    bytes
}

fn decode_counts(bytes: &[u8]) -> Option<BTreeMap<u64, u128>> {
    let mut counts = BTreeMap::new();
    for entry in bytes.chunks(size_of::<u64>() + size_of::<u128>()) {
        let mut entry = Reader(entry);
        let first = u64::from_be_bytes(entry.array()?);
        let count = u128::from_be_bytes(entry.array()?);
        counts.insert(first, count);
    }
    Some(counts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_is_read_for_its_own_key_only() {
        let dir =
            KeyDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/v2/replica")).unwrap();
        let memory = dir.recall(dir.info().unwrap().key_id).unwrap();
        assert_eq!(memory.imported, Ranges::from(1..11));
        assert_eq!(memory.leased, Ranges::from(1..3));
        assert_eq!(memory.retaken, BTreeMap::from([(1, 1)]));
        assert_eq!(dir.recall(KeyId([0; 32])).unwrap().leased.count(), 0);
    }
}
