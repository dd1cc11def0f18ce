//! Instructions for each scheme and hash, and the share of them that the hash takes.

use core::hint::black_box;

use cortex_m_semihosting::hprintln;
use firmware::{instructions, ticks};
use winterleaf::hash::{Gimli, Hash, HashFunction, Keccak800, Sha256, Shake256};
use winterleaf::store::MemoryLedger;
use winterleaf::tweak::{Masked, Prefix, Simple, Suite, TweakableHash};
use winterleaf::{HashError, Options, Result, Scheme, lms, xmss};

use crate::{Insecure, MESSAGE, export};

/// Trees have eight leaves here, and each figure is a mean over them.
pub fn run() -> Result<()> {
    hprintln!(
        "\n| set | a leaf, thousands | sign | verify | in the hash: keygen | sign and verify |"
    );
    hprintln!("| --- | ---: | ---: | ---: | ---: | ---: |");
    macro_rules! costs {
        ($scheme:ident, $params:expr, $tweak:expr, $real:expr) => {{
            let options = Options::new().memory_budget(8192);
            let mut costs = [0; 3];
            let mut key = timed(&mut costs[0], || {
                $scheme::SigningKey::generate($params, $tweak, &mut Insecure, options, |new| {
                    Ok(MemoryLedger::new(new))
                })
            })?;
            let public = key.verifying_key();
            for left in (0..8).rev() {
                let signature = timed(&mut costs[1], || key.sign(MESSAGE))?;
                let verified = timed(&mut costs[2], || public.verify(MESSAGE, signature.as_ref()));
                assert!(black_box(verified).is_ok() || !$real);
                if $real && left == 0 {
                    export($params, &public.to_bytes(), signature.as_ref());
                }
            }
            costs
        }};
    }
    macro_rules! row {
        ($scheme:ident, $set:ident, $hash:expr, $tweak:expr) => {{
            let params = $set($tweak($hash).suite())?;
            let all = costs!($scheme, params, $tweak($hash), true);
            let idle = costs!($scheme, params, $tweak(Idle($hash)), false);
            report(params, $hash.function(), all, idle);
        }};
    }
    macro_rules! rows {
        ($($hash:expr, $pre:expr;)*) => {$(
            row!(lms, lms_set, $hash, |hash| Prefix::new(hash, 32));
            row!(xmss, xmss_set, $hash, |hash| Masked::new(hash, 32));
            row!(xmss, xmss_set, $hash, Simple::new);
            row!(xmss, xmss_set, $pre, Simple::pre);
        )*};
    }
    rows! {
        Sha256, Sha256;
        Shake256, Shake256;
        Keccak800::<12>, Keccak800::<12, 64>;
        Keccak800::<22>, Keccak800::<22, 64>;
        Gimli, Gimli;
    }
    Ok(())
}

fn lms_set(suite: Suite) -> Result<lms::Params> {
    lms::Params::research(Scheme::Lms, suite.function, 32, &[(3, 4)])
}

fn xmss_set(suite: Suite) -> Result<xmss::Params> {
    xmss::Params::research(suite.construction, suite.function, 16, 3, 1)
}

/// `all` are the instructions of key generation, signing and verifying, and `idle` those without
/// the hash. Between them, a signature and its verification walk every chain once, whatever is signed.
fn report(params: impl core::fmt::Display, function: HashFunction, all: [u64; 3], idle: [u64; 3]) {
    let [keygen, sign, verify] = all;
    let [idle_keygen, idle_sign, idle_verify] = idle;
    let share = |idle: u64, all: u64| 100.0 - 100.0 * idle as f64 / all as f64;
    let making = share(idle_keygen, keygen);
    let using = share(idle_sign + idle_verify, sign + verify);
    // The table gives thousands of instructions, for one of the eight leaves.
    let [leaf, sign, verify] = all.map(|it| it / 8000);
    hprintln!("| {} | {} | {} | {} | {:.1}% | {:.1}% |", params, leaf, sign, verify, making, using);
    // The idle hash runs the plain forms. SHA-256 runs forms that have less work outside the hash, so
    // its shares come out too low.
    let least = if function == HashFunction::Sha256 { 85.0 } else { 90.0 };
    assert!(making.min(using) >= least, "too much time outside the hash");
}

fn timed<R>(cost: &mut u64, work: impl FnOnce() -> R) -> R {
    let start = ticks();
    let result = work();
    *cost += instructions(ticks().wrapping_sub(start));
    result
}

/// Takes the calls of the hash `H`, and does nothing. What is left is the time outside the hash.
#[derive(Clone, Copy)]
struct Idle<H>(H);

impl<H: Hash> Hash for Idle<H> {
    type State = ();
    const MAX_LEN: usize = H::MAX_LEN;

    fn function(&self) -> HashFunction {
        self.0.function()
    }

    fn start(&self) -> Result<(), HashError> {
        Ok(())
    }

    #[inline(never)]
    fn update(&self, _: &mut (), bytes: &[u8]) -> Result<(), HashError> {
        black_box(bytes);
        Ok(())
    }

    #[inline(never)]
    fn finish(&self, _: &mut (), digest: &mut [u8]) -> Result<(), HashError> {
        black_box(digest);
        Ok(())
    }

    /// This hash would fail any test. That does no harm, as its keys are used only for timing.
    fn self_test(&self, _: usize) -> Result<()> {
        Ok(())
    }
}
