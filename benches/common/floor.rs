//! The hardware floor of an operation: its count of blocks, times the least time for one.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use winterleaf::hash::{Counting, HashFunction};
use winterleaf::store::MemoryLedger;
use winterleaf::{Options, Params, lms, xmss};

use super::{PerOperation, message};

/// Nanoseconds for one SHA-256 compression, and for one Keccak permutation.
#[derive(Clone, Copy, Debug)]
pub struct Floor {
    pub sha256: f64,
    pub keccak: f64,
}

impl Floor {
    /// Runs `floor.c`, unless this system cannot build it.
    pub fn measure() -> Option<Self> {
        static PROGRAM: LazyLock<Option<PathBuf>> = LazyLock::new(build_program);
        let program = PROGRAM.as_ref()?;
        let output = Command::new(program).output().expect("the floor program runs");
        let text = String::from_utf8(output.stdout).expect("text");
        let figure = |name: &str| {
            let figure = text.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok());
            figure.expect("the floor program prints both floors")
        };
        Some(Self { sha256: figure("floor_sha256_ns"), keccak: figure("floor_keccak_ns") })
    }

    pub fn best(self, other: Self) -> Self {
        Self { sha256: self.sha256.min(other.sha256), keccak: self.keccak.min(other.keccak) }
    }

    pub fn of(self, params: Params) -> f64 {
        if params.suite().function == HashFunction::Sha256 { self.sha256 } else { self.keccak }
    }
}

/// Builds `floor.c` with the compiler that `CC` names, or else with `cc`.
///
/// Each benchmark builds it afresh, because a program that was left by an earlier one may have been
/// built for another processor.
fn build_program() -> Option<PathBuf> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/common/floor.c");
    let program = std::env::current_exe().ok()?.with_extension("floor");
    let compiler = std::env::var_os("CC").unwrap_or("cc".into());
    let mut command = Command::new(&compiler);
    command.args(["-O3", "-march=native", "-Wall"]).arg(source).arg("-o").arg(&program);
    if command.status().is_ok_and(|status| status.success()) {
        return Some(program);
    }
    eprintln!("The floor is left out, because {} cannot build floor.c.", compiler.display());
    None
}

/// The compressions or permutations in making a key, and their mean in signing and in verifying.
pub fn blocks(params: Params) -> PerOperation<f64> {
    let hash = Counting::new(params.suite().function);
    let take_blocks = || hash.take_all().blocks as f64;
    macro_rules! count {
        ($scheme:ident, $params:expr) => {{
            let tweak = $params.tweak_over(&hash);
            let rng = &mut getrandom::SysRng;
            let key = $scheme::SigningKey::generate($params, tweak, rng, Options::new(), |new| {
                Ok(MemoryLedger::new(new))
            });
            let mut key = key.expect("key generation");
            let mut blocks = PerOperation { keygen: take_blocks(), sign: 0.0, verify: 0.0 };
            let public = key.verifying_key();
            for message in (0..1024).map(message) {
                let signature = key.sign(&message).expect("signing");
                blocks.sign += take_blocks() / 1024.0;
                public.verify(&message, signature.as_ref()).expect("a valid signature");
                blocks.verify += take_blocks() / 1024.0;
            }
            blocks
        }};
    }
    match params {
        Params::Lms(params) => count!(lms, params),
        Params::Xmss(params) => count!(xmss, params),
        _ => unreachable!("no other family is benchmarked"),
    }
}
