//! Every step of importing another signer's key goes wrong in turn, and then the power.

use std::path::Path;
use std::vec::Vec;

use super::machine::Machine;
use super::user::*;
use crate::import::{ForeignKey, Source, Used};
use crate::store::Witness;
use crate::{Options, Result, StoreErrorKind, hazmat};

const SEED: [u8; 40] = [7; 40];

/// Imports the indices 10..32 of a key whose own file says that it has never signed.
fn import(machine: &Machine, dir: &str, witness: Witness) -> Result<()> {
    let options = || Options::new().threads(1);
    let old = hazmat::signer_from_seed("LMS_SHA256_M24_H5_W2".parse()?, &SEED, 0, options())?;
    let private = [&[0, 0, 0, 10, 0, 0, 0, 6][..], &SEED, &[0; 4]].concat();
    let key = ForeignKey::parse(Source::Pyhsslms, &private, &old.verifying_key())?;
    key.plan(Used::NextIndex(10))?.run_in(&machine.dir(dir), options().witness(witness)).map(drop)
}

/// All that `dir` gives, even to a person who recovers it and vouches for it.
fn indices_of(machine: &Machine, dir: &str) -> Vec<u64> {
    let _ = recover(machine, dir, None);
    let _ = activate(machine, dir);
    drain(machine, dir).unwrap_or_default()
}

#[test]
fn no_accident_leaves_a_used_index_or_lets_a_second_import_share_one() {
    for witness in [Witness::None, at(WITNESSES)] {
        let work = |machine: &Machine| import(machine, KEY, witness.clone()).is_ok();
        after_every_accident(&Machine::default(), work, |aftermath| {
            let Aftermath { machine, result: succeeded, was_reported, story, .. } = aftermath;
            let indices = indices_of(&machine, KEY);
            assert!(indices.iter().all(|&index| index >= 10), "{story}: {indices:?}");
            if succeeded && was_reported {
                assert_eq!(indices, Vec::from_iter(10..32), "{story}");
            }
            if witness != Witness::None && !indices.is_empty() {
                let again = import(&machine, COPY, witness.clone());
                assert_refused(again, StoreErrorKind::AlreadyExists, "imported before");
            }
        });
    }
}

#[test]
fn a_record_of_version_1_is_read_and_a_damaged_one_refuses_too() {
    // A script wrote this from docs/formats.md.
    let record = include_bytes!("../../tests/formats/v1/import-record");
    let path = Path::new(WITNESSES).join("import-07070707070707070707070707070707-10");
    for (bytes, words) in
        [(&record[..], "10..32 went to /keys/release"), (&record[1..], "cannot be read")]
    {
        let machine = Machine::default();
        machine.by_hand(|disk| disk.put(&path, bytes));
        assert_refused(import(&machine, KEY, at(WITNESSES)), StoreErrorKind::AlreadyExists, words);

        delete(&machine, path.to_str().unwrap());
        import(&machine, KEY, at(WITNESSES)).unwrap();
        assert!(machine.files().contains(&(path.clone(), record.to_vec())));
    }
}
