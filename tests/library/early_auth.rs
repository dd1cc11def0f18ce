//! `prepare`, and what is left for `sign` to do.

use std::sync::atomic::Ordering::Relaxed;

use winterleaf::{EarlyAuth, Error, Options, Signer};

use crate::memory::{leaks, peak};
use crate::probe::{Fault, Probe};
use crate::util::*;

#[test]
fn prepared_signing_hashes_only_the_message() {
    fn check<const B: bool>(name: &str, options: Options) {
        let probe = Probe::<B>::new(params(name).suite().function, None);
        let mut plain = signer_at(name, 29);
        let checked = with_probed_key!(name, &probe, options.keep_ready(3), 29..35, key => {
            for _ in 0..2 {
                key.prepare().unwrap();
                for ready in (0..3).rev() {
                    probe.digests.store(0, Relaxed);
                    assert!(key.sign(b"message").unwrap() == plain.sign(b"message").unwrap());
                    assert_eq!((probe.digests.load(Relaxed), key.ready()), (1, ready), "{name}");
                }
            }
        });
        checked.unwrap();
    }
    for name in ["HSS_SHA256_M32_H5_W4+H5_W2", "XMSSMT-SHAKE256_20/4_192"] {
        check::<true>(name, Options::new());
        check::<false>(name, Options::new().strategy(STRATEGIES[2]));
    }
}

#[test]
fn without_a_table_only_the_chains_are_left() {
    let probe = Probe::<true>::new(params(SMALL).suite().function, None);
    let table = 67 * 16 * 32;
    let bds = || Options::new().strategy(STRATEGIES[1]).keep_ready(4);
    for (options, tables) in [
        (bds().early_auth(EarlyAuth::Path), 0),
        (bds().memory_budget(table), 0),
        (bds().memory_budget(3 * table), 2),
    ] {
        let digests = with_probed_key!(SMALL, &probe, options, 0..4, key => {
            key.prepare().unwrap();
            [(); 4].map(|()| {
                probe.digests.store(0, Relaxed);
                key.sign(b"message").unwrap();
                probe.digests.load(Relaxed)
            })
        });
        let digests = digests.unwrap();
        assert_eq!(digests.iter().filter(|&&count| count == 1).count(), tables);
        assert!(digests.iter().all(|&count| count < 67 * 16), "{digests:?}");
    }
}

#[test]
fn tables_stay_within_the_memory_budget() {
    let options = Options::new().threads(1).keep_ready(32).memory_budget(1 << 20);
    let mut signer = signer_with("LMS_SHA256_M32_H5_W8", 0, options);
    let (most, ()) = peak(|| signer.prepare().unwrap());
    // Besides the tables, there must be room for 32 signatures and their hash states.
    assert!((3 * 34 * 256 * 32..(1 << 20) + (64 << 10)).contains(&most), "{most}");
}

#[test]
fn the_last_indices_can_be_prepared_and_used() {
    let mut signer = signer_with(SMALL, 29, Options::new().keep_ready(8));
    signer.prepare().unwrap();
    assert_eq!((signer.ready(), signer.remaining()), (3, 3));
    for index in 29..32 {
        signer.prepare().unwrap();
        assert_eq!(next_index(&mut signer), index);
    }
    assert!(matches!(signer.prepare(), Err(Error::Exhausted)));
}

#[test]
fn a_prepared_index_is_gone_from_the_ledger_until_a_clean_close() {
    let (_scratch, dir) = new_key(SMALL);
    let next_on_disk = || winterleaf::store::KeyDir::new(&dir).unwrap().info().unwrap().next_index;
    let mut signer = Signer::open_with(&dir, Options::new().keep_ready(5)).unwrap();
    signer.prepare().unwrap();
    assert_eq!(next_on_disk(), Some(5));
    drop(signer);
    assert_eq!(next_on_disk(), Some(0));
}

#[test]
fn tables_are_wiped_whether_used_or_not() {
    for index in [0, 1] {
        let node =
            signer_at(SMALL, index).sign(b"another message").unwrap().as_ref()[40..72].to_vec();
        let work = || {
            let mut signer = signer_with(SMALL, 0, Options::new().keep_ready(2));
            signer.prepare().unwrap();
            assert!(signer.sign(b"message").unwrap().as_ref()[40..72] != node);
            signer.prepare().unwrap();
        };
        assert_eq!(leaks(&node, work), 0);
    }
}

#[test]
fn a_glitch_in_a_table_is_caught_before_it_signs() {
    let prepare = |probe: &Probe<true>| {
        with_probed_key!("LMS_SHA256_M24_H5_W2", probe, Options::new(), 0..2, key => {
            let made = probe.digests.load(Relaxed);
            let result = key.prepare();
            key.verifying_key().verify(b"after", key.sign(b"after").unwrap().as_ref()).unwrap();
            (made, result)
        })
        .unwrap()
    };
    let function = params(SMALL).suite().function;
    let made = prepare(&Probe::new(function, None)).0;
    for digest in (made..made + 101 * 4 + 2 + 5).step_by(10) {
        let result = prepare(&Probe::new(function, Some(Fault::Flip(digest)))).1;
        assert!(matches!(result, Err(Error::Fault)), "digest {digest}");
    }
}
