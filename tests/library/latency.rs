//! The latency model from outside. Its counts are checked in `src/latency/tests.rs`.

use winterleaf::hash::{Counting, Purpose};
use winterleaf::latency::{Bound, Design, Device, Limit, Link, Needs, NoFit, Sets, Setting};
use winterleaf::{Options, Params, Scheme};

use crate::util::*;

fn setting(rate: f64) -> Setting {
    Setting::new(Device::cortex_m4(1e11), Device::cortex_m4(1e11), Link::new(rate))
}

fn near(a: f64, b: f64, tolerance: f64) -> bool {
    (a / b - 1.0).abs() <= tolerance
}

#[test]
fn mean_counts_and_sizes_are_those_of_a_real_key() {
    for name in ["LMS_SHA256_M24_H10_W4", "XMSS-SHAKE256_10_192"] {
        let mut design = Design::new(params(name));
        design.early_auth = None;
        design.prepared_verifier = false;
        let estimate = setting(1e9).estimate(design).unwrap();
        let hash = Counting::new(design.params.suite().function);
        let checked = with_probed_key!(name, &hash, Options::new(), 0..1024, key => {
            assert_eq!(hash.take(Purpose::Chains).blocks as f64, estimate.hashing.keygen.blocks(Purpose::Chains));
            assert!((0..1024).all(|_| key.sign(&[0; 32]).unwrap().as_ref().len() == design.params.signature_len()));
        });
        checked.unwrap();
        // The standard error is 0.3%.
        let mean = hash.take(Purpose::Chains).calls as f64 / 1024.0;
        assert!(near(mean, estimate.hashing.sign.calls(Purpose::Chains), 0.01), "{name}: {mean}");
    }
}

#[test]
fn the_link_counts_packets() {
    let mut setting = setting(1e6);
    setting.link.delay = 0.5;
    // 2,500 bytes of signature, and 1,472 in a packet.
    for (message_len, packets) in [(0, 2.0), (444, 2.0), (445, 3.0)] {
        setting.message_len = message_len;
        let estimate = setting.estimate(Design::new(params("XMSS-SHA2_10_256"))).unwrap();
        assert!(near(
            estimate.transmit,
            0.5 + 8e-6 * (2500.0 + message_len as f64 + 28.0 * packets),
            1e-12
        ));
        assert_eq!(setting.rate_for(&estimate, 0.5), None);
        assert!(near(setting.rate_for(&estimate, estimate.total.mean).unwrap(), 1e6, 1e-9));
    }
    setting.link.mtu = 28;
    assert!(setting.estimate(Design::new(params(SMALL))).is_err());
}

#[test]
fn the_bound_is_the_least_over_all_w_and_no_design_beats_it() {
    for rate in [1e4, 1e7, 1e9, 1e13] {
        let mut link = Link::new(rate);
        link.overhead = 0;
        let at = |bits: f64| 256.0 / bits * (256.0 / rate + 2e-8 * (bits.exp2() - 1.0) / 2.0);
        let scanned = (1000..30_000).map(|it| at(f64::from(it) / 1000.0)).fold(f64::MAX, f64::min);
        assert!(near(Bound::new(&link, 0, 32, 2e-8).unwrap().latency, scanned, 1e-6), "{rate}");
    }
    for (set, rate) in Params::standard_sets().step_by(3).zip([1e4, 1e9, 1e13].into_iter().cycle())
    {
        if let Ok(it) = setting(rate).estimate(Design::new(set)) {
            assert!(it.efficiency() < 1.0 && it.total.mean <= it.total.worst, "{set}");
        } else {
            assert!(set.to_string().contains("SHA2_") && set.suite().n == 64, "{set}");
        }
    }
}

#[test]
fn a_search_keeps_to_its_limits_or_names_the_one_that_binds() {
    let setting = setting(1e9);
    let mut needs = Needs::new(1 << 30);
    needs.limits = vec![Limit::Keygen(1.0), Limit::Memory(30_000), Limit::NodeBits(256)];
    let found = setting.search(&needs).unwrap();
    assert!(found.is_sorted_by_key(|it| it.total.mean));
    for it in found {
        let set = it.design.params;
        assert!(
            set.capacity() >= 1 << 30
                && set.suite().n >= 32
                && it.keygen <= 1.0
                && it.signer_memory <= 30_000
        );
    }

    // RFC 9858: the least signature for 2^20 is 12 + 24 * (1 + 26 + 20) bytes.
    let mut needs = Needs::new(1_000_000);
    needs.limits = vec![Limit::SignatureLen(1000), Limit::Latency(1.0)];
    let Err(NoFit::Binding(binding)) = setting.search(&needs) else { panic!() };
    assert_eq!(binding, [(Limit::SignatureLen(1000), Limit::SignatureLen(1140))]);
    needs.limits[1] = Limit::Latency(1e-9);
    assert!(matches!(setting.search(&needs), Err(NoFit::Several(both)) if both.len() == 2));

    needs.sets = Sets::Cnsa2;
    needs.limits = vec![];
    assert!(
        setting
            .search(&needs)
            .unwrap()
            .iter()
            .all(|it| matches!(it.design.params.scheme(), Scheme::Lms | Scheme::Xmss))
    );
    needs.signatures = (1 << 25) + 1;
    assert!(matches!(setting.search(&needs), Err(NoFit::Signatures)));
}

#[test]
fn a_throughput_leaves_out_the_slower_sets_or_is_eased_to_the_fastest() {
    let setting = setting(1e9);
    let mut needs = Needs::new(1000);
    let unlimited = setting.search(&needs).unwrap();
    let slowest = unlimited.iter().map(|it| it.rate).fold(f64::MAX, f64::min);
    needs.limits = vec![Limit::Throughput(2.0 * slowest)];
    assert!(setting.search(&needs).unwrap().iter().all(|it| it.rate >= 2.0 * slowest));

    needs.limits = vec![Limit::Throughput(1e9)];
    let Err(NoFit::Binding(binding)) = setting.search(&needs) else { panic!() };
    let [(_, Limit::Throughput(fastest))] = binding[..] else { panic!("{binding:?}") };
    needs.limits = vec![Limit::Throughput(fastest)];
    assert_eq!(setting.search(&needs).unwrap()[0].rate, fastest);
    needs.limits = vec![Limit::Throughput(1.001 * fastest)];
    assert!(setting.search(&needs).is_err());
}

#[test]
fn memory_is_blamed_when_a_table_is_all_that_is_missing() {
    let setting = setting(1e9);
    let mut needs = Needs::new(1000);
    let best = setting.search(&needs).unwrap()[0];
    needs.limits = vec![Limit::Latency(1.02 * best.total.mean), Limit::Memory(2000)];
    let Err(NoFit::Binding(binding)) = setting.search(&needs) else { panic!() };
    let [(Limit::Memory(_), eased)] = binding[..] else { panic!("{binding:?}") };
    needs.limits[1] = eased;
    assert!(setting.search(&needs).unwrap()[0].chain_table);
}

#[test]
fn a_device_is_saved_whole_and_read_strictly() {
    let device = Device::calibrate().unwrap();
    let text = device.to_string();
    assert_eq!(text.parse::<Device>().unwrap(), device);
    for (good, bad) in [
        ("device 1", "device 2"),
        ("hash sha256 ", "hash sha256 -"),
        ("hash sha512", "hash sha256"),
        ("overheads", "#"),
        ("batched ", "batched not"),
    ] {
        assert!(text.replace(good, bad).parse::<Device>().is_err(), "{bad}");
    }
}
