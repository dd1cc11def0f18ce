//! Searched signatures.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use winterleaf::hash::{Counting, FromDigest, Purpose};
use winterleaf::{Audit, Error, Options, Params, ParamsError, Rule, Search, Signature, lms, xmss};

use crate::util::*;

fn search(candidates: u64) -> Search {
    Search::new(candidates).unwrap()
}

/// Verifies `signature`, and counts the chain steps that this takes.
fn verifier_steps(name: &str, message: &[u8], signature: &Signature) -> u64 {
    let key = signer_at(name, 0).verifying_key().to_bytes();
    let hash = Counting::new(params(name).suite().function);
    let verdict = match params(name) {
        Params::Lms(set) => lms::VerifyingKey::pinned(set.tweak_over(&hash), set, &key)
            .unwrap()
            .verify(message, signature),
        Params::Xmss(set) => xmss::VerifyingKey::pinned(set.tweak_over(&hash), set, &key)
            .unwrap()
            .verify(message, signature),
        _ => unreachable!(),
    };
    verdict.unwrap();
    hash.take(Purpose::Chains).calls
}

#[test]
fn each_further_candidate_can_only_shorten_verification() {
    for name in [SMALL, "LMS_SHAKE_M24_H5_W1", "HSS_SHA256_M24_H5_W2+H5_W8", "XMSSMT-SHA2_20/4_192"]
    {
        let sign =
            |candidates| signer_at(name, 9).sign_searched(b"digest", search(candidates)).unwrap();
        assert_eq!(sign(1), signer_at(name, 9).sign(b"digest").unwrap());
        let steps = [1, 2, 33, 100, 5000].map(|n| verifier_steps(name, b"digest", &sign(n)));
        assert!(steps.is_sorted_by(|a, b| a >= b) && steps[4] < steps[0], "{name}: {steps:?}");
    }
}

/// The digest and the digits are worked out here from RFC 8554 §4.4 and §4.5.
#[test]
fn the_best_candidate_is_the_one_that_is_signed() {
    use sha2::{Digest, Sha256};

    let ordinary = signer_at(SMALL, 9).sign(b"digest").unwrap();
    let id = signer_at(SMALL, 9).verifying_key().to_bytes()[8..24].to_vec();
    let candidate = |number: u32| {
        let mut c = ordinary[8..40].to_vec();
        c[28..].iter_mut().zip(number.to_be_bytes()).for_each(|(byte, mask)| *byte ^= mask);
        c
    };
    let steps = |c: &Vec<u8>| {
        let q = Sha256::digest([&id[..], &[0, 0, 0, 9, 0x81, 0x81], c, b"digest"].concat());
        let sum: u32 = q.iter().map(|byte| u32::from(30 - (byte >> 4) - (byte & 15))).sum();
        sum + 45 - (sum >> 8) - (sum >> 4 & 15) - (sum & 15)
    };
    // That is several jobs, the last of which ends in part of a batch.
    let best = (0..100_001).map(candidate).min_by_key(steps).unwrap();
    for threads in [1, 3] {
        let mut signer = signer_with(SMALL, 9, Options::new().threads(threads));
        let signature = signer.sign_searched(b"digest", search(100_001)).unwrap();
        assert_eq!(signature[8..40], best);
    }
}

#[test]
fn a_hash_that_only_streams_finds_the_same_signature() {
    let streaming = FromDigest::<sha2::Sha256>::new().unwrap();
    for name in ["LMS_SHA256_M24_H5_W2", "XMSSMT-SHA2_20/4_256", "XMSSMT-SHA2_20/4_192"] {
        for message in [0, 1, 32, 200, (16 << 10) + 1].map(|len| noise(len, 1)) {
            let batched = signer_at(name, 3).sign_searched(&message, search(70)).unwrap();
            let in_turn = with_probed_key!(name, streaming, Options::new(), 3..4, key => {
                key.sign_searched(&message, search(70)).unwrap()
            });
            assert_eq!(in_turn.unwrap(), batched, "{name}, {} bytes", message.len());
        }
    }
}

#[test]
fn searching_changes_no_upper_layer_with_any_strategy() {
    for name in ["HSS_SHA256_M24_H5_W2+H5_W2", "XMSSMT-SHAKE256_20/4_192"] {
        let mut audit = Audit::new();
        for (first, strategy) in (30..).step_by(4).zip(STRATEGIES) {
            let options = Options::new().strategy(strategy).verify_before_release(true);
            let mut signer = signer_with(name, first, options);
            let key = signer.verifying_key();
            for round in 0..4 {
                if round == 1 {
                    signer.prepare().unwrap();
                }
                let signature = signer.sign_searched(b"digest", search(1 + 40 * round)).unwrap();
                let mut verification = key.start(&signature).unwrap();
                verification.update(b"digest");
                audit.record(verification, ()).unwrap();
            }
        }
        assert_eq!(audit.reused().count(), 0);
    }
}

#[test]
fn a_search_reports_its_progress_and_is_cancelled_at_no_cost() {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let seen = reports.clone();
    let options = Options::new().progress(move |progress| {
        reports.lock().unwrap().push((progress.done, progress.total));
        if progress.total == 1 << 32 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let mut signer = signer_with(SMALL, 0, options);
    let cancelled = signer.sign_searched(b"abandoned", search(1 << 32));
    assert!(matches!(cancelled, Err(Error::Cancelled)));
    assert_eq!(signer.sign(b"plain").unwrap(), signer_at(SMALL, 0).sign(b"plain").unwrap());

    seen.lock().unwrap().clear();
    signer.sign_searched(b"digest", search(100_000)).unwrap();
    let seen = seen.lock().unwrap();
    assert!(seen.is_sorted());
    assert_eq!(seen.last(), Some(&(100_000, 100_000)));
}

#[test]
fn an_unreasonable_search_is_refused_at_no_cost() {
    fn rule<T: std::fmt::Debug>(result: Result<T, Error>) -> Rule {
        let Err(Error::Params(ParamsError::Unsupported(rule))) = result else {
            panic!("{result:?}")
        };
        rule
    }
    assert_eq!([0, (1 << 32) + 1].map(Search::new).map(rule), [Rule::SearchCandidates; 2]);
    let mut signer = signer_at(SMALL, 0);
    assert_eq!(
        rule(signer.sign_searched(&[0; (16 << 10) + 1], search(1 << 24))),
        Rule::SearchLength
    );
    assert_eq!(next_index(&mut signer), 0);
}
