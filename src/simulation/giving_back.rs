//! Giving indices back at a close: with every accident, and beside copies of the directory.

use core::num::NonZeroU64;
use std::vec::Vec;

use super::machine::Machine;
use super::user::*;
use crate::StoreErrorKind::RolledBack;
use crate::ledger::{Ledger, Permit, Permits};
use crate::store::FileLedger;
use crate::{Options, Result, Signer};

const RESERVATION: u64 = 8;

/// A signer that has signed with indices 0 and 2, has an abandoned stream with 1, and has reserved
/// the rest up to [`RESERVATION`].
struct Running {
    permits: Permits<FileLedger>,
    abandoned: Permit,
}

const SIGNED: [u64; 2] = [0, 2];

impl Running {
    fn start(machine: &Machine) -> Result<Self> {
        let ledger = machine.dir(KEY).ledger(None)?;
        let key = ledger.key_id();
        let mut permits = Permits::new(ledger, key, CAPACITY, NonZeroU64::new(RESERVATION))?;
        permits.take()?.redeem()?;
        let abandoned = permits.take()?;
        permits.take()?.redeem()?;
        Ok(Self { permits, abandoned })
    }

    fn close(mut self) -> Result<()> {
        self.permits.give_back([self.abandoned].into_iter())
    }
}

fn all_but_signed() -> Vec<u64> {
    (0..CAPACITY).filter(|index| !SIGNED.contains(index)).collect()
}

#[test]
fn no_accident_at_a_close_repeats_an_index_or_strands_the_key() {
    for witnessed in [false, true] {
        let before = with_key(witnessed);
        copy(&before, KEY, BACKUP);
        let sign_and_close =
            |machine: &Machine| Running::start(machine).ok().map(|it| it.close().is_ok());
        let mut clean_closes = 0;
        after_every_accident(&before, sign_and_close, |aftermath| {
            let Aftermath { machine, result, was_reported, story, .. } = aftermath;
            let signed = if result.is_some() { &SIGNED[..] } else { &[] };

            let left =
                drain(&machine.fork(), KEY).unwrap_or_else(|error| panic!("{story}: {error}"));
            assert!(are_distinct(&[signed, &left].concat()), "{story}");
            assert!(left.len() as u64 >= CAPACITY - 2 * RESERVATION, "{story}");
            if was_reported && result == Some(true) {
                assert_eq!(left, all_but_signed(), "{story}");
                clean_closes += 1;
            }

            // The witness must not offer what has signed either.
            if witnessed {
                recover(&machine, BACKUP, None).unwrap_or_else(|error| panic!("{story}: {error}"));
                let left = drain(&machine, BACKUP).unwrap();
                assert!(are_distinct(&[signed, &left].concat()), "{story}");
            }
        });
        assert!(clean_closes > 0);
    }
}

#[test]
fn a_slot_that_decays_after_a_close_repeats_no_index() {
    for signatures_since in 0..4 {
        for slot in [0, 4096] {
            let machine = with_key(false);
            Running::start(&machine).unwrap().close().unwrap();
            let mut ledger = machine.dir(KEY).ledger(None).unwrap();
            let mut used = SIGNED.to_vec();
            for _ in 0..signatures_since {
                used.extend(ledger.reserve(NonZeroU64::new(2).unwrap()).unwrap());
            }
            drop(ledger);

            let (path, mut bytes) =
                machine.state().files("/keys/release/ledger".as_ref()).remove(0);
            bytes[slot + 20] ^= 1;
            machine.by_hand(|disk| disk.put(&path, &bytes));
            used.extend(drain(&machine, KEY).unwrap());
            assert!(are_distinct(&used), "{used:?}");
        }
    }
}

#[test]
fn a_backup_from_before_a_close_stays_a_copy_even_if_all_came_back() {
    for witnessed in [false, true] {
        let machine = with_key(witnessed);
        copy(&machine, KEY, BACKUP);
        let dir = machine.dir(KEY);
        let options = Options::new().threads(1).reserve(RESERVATION);
        Signer::open_in(&dir, dir.ledger(None).unwrap(), options).unwrap().prepare().unwrap();
        assert_eq!(dir.info().unwrap().remaining, CAPACITY);

        assert_refused(take(&machine, BACKUP), RolledBack, "copy");
        assert_eq!(take(&machine, KEY).unwrap(), 0);
    }
}

#[test]
fn a_backup_of_a_running_signer_never_gets_what_that_gives_back() {
    let machine = with_key(true);
    let running = Running::start(&machine).unwrap();
    copy(&machine, KEY, BACKUP);
    running.close().unwrap();
    assert_eq!(take(&machine, KEY).unwrap(), 1);

    recover(&machine, BACKUP, None).unwrap();
    assert_eq!(drain(&machine, BACKUP).unwrap(), Vec::from_iter(RESERVATION..CAPACITY));
    assert_refused(take(&machine, KEY), RolledBack, "another copy");
}

#[test]
fn a_witness_from_a_backup_of_a_running_signer_does_not_depose_the_original() {
    for in_place in [false, true] {
        let machine = with_key(true);
        let running = Running::start(&machine).unwrap();
        copy(&machine, KEY, BACKUP);
        copy(&machine, WITNESSES, "/backup/witnesses");
        running.close().unwrap();
        if !in_place {
            delete(&machine, WITNESSES);
        }
        copy(&machine, "/backup/witnesses", WITNESSES);

        assert_refused(take(&machine, KEY), crate::StoreErrorKind::Witness, "restored");
        assert_refused(recover(&machine, BACKUP, None), RolledBack, "activate");
        assert_eq!(recover(&machine, KEY, Some(WITNESSES)).unwrap(), 0);
        assert_eq!(drain(&machine, KEY).unwrap(), all_but_signed());
    }
}

/// Such a witness could just as well be that of a copy which signed with those indices.
#[test]
fn a_witness_from_before_a_recovery_is_believed_against_indices_that_came_back() {
    let machine = with_key(true);
    let running = Running::start(&machine).unwrap();
    copy(&machine, WITNESSES, "/backup/witnesses");
    running.close().unwrap();
    recover(&machine, KEY, Some("/safe/witnesses")).unwrap();
    delete(&machine, "/safe/witnesses");
    copy(&machine, "/backup/witnesses", "/safe/witnesses");

    assert_refused(recover(&machine, KEY, Some("/safe/witnesses")), RolledBack, "activate");
    activate(&machine, KEY).unwrap();
    assert_eq!(drain(&machine, KEY).unwrap(), Vec::from_iter(RESERVATION..CAPACITY));
}

#[test]
fn nothing_is_given_back_once_a_copy_has_taken_over() {
    let machine = with_key(true);
    copy(&machine, KEY, BACKUP);
    let running = Running::start(&machine).unwrap();
    recover(&machine, BACKUP, None).unwrap();
    assert_eq!(take(&machine, BACKUP).unwrap(), RESERVATION);

    assert_refused(running.close(), RolledBack, "another copy");
    assert_eq!(drain(&machine, BACKUP).unwrap(), Vec::from_iter(RESERVATION + 1..CAPACITY));
}

#[test]
fn a_ledger_that_is_restored_under_a_running_signer_is_not_made_whole_by_its_close() {
    for witnessed in [false, true] {
        let machine = with_key(witnessed);
        copy(&machine, KEY, BACKUP);
        let running = Running::start(&machine).unwrap();
        delete(&machine, KEY);
        copy(&machine, BACKUP, KEY);

        assert!(running.close().is_err());
        assert_refused(take(&machine, KEY), RolledBack, "cop");
        if witnessed {
            recover(&machine, KEY, None).unwrap();
            assert!(are_distinct(&[&SIGNED, &drain(&machine, KEY).unwrap()[..]].concat()));
        }
    }
}
