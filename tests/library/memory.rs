//! What is allocated, and what is left in memory that is freed.

#![allow(unsafe_code)] // Only an allocator can see either.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io::{self, Read};

use winterleaf::{Options, Signer, hazmat};

use crate::util::{SMALL, new_key, next_index, params, seed_for, signer_at};

thread_local! {
    static LIVE: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
    /// What to look for in freed blocks, and how often it was found. It is inverted, or the search
    /// would leave it on the stack, from where padding carries it to the heap.
    static NEEDLE: Cell<Option<([u8; 16], u32)>> = const { Cell::new(None) };
}

struct Watching;

#[global_allocator]
static ALLOCATOR: Watching = Watching;

// SAFETY: every request goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE.set(LIVE.get() + layout.size() as isize);
        PEAK.set(PEAK.get().max(LIVE.get()));
        // SAFETY: the caller's promise is passed on. Zeroed, so that `dealloc` may read it.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE.set(LIVE.get() - layout.size() as isize);
        if let Some((needle, found)) = NEEDLE.get() {
            // SAFETY: the block is still allocated, with this size.
            let bytes = unsafe { std::slice::from_raw_parts(block, layout.size()) };
            let is_needle = |bytes: &[u8]| bytes.iter().zip(needle).all(|(a, b)| a ^ b == 0xff);
            NEEDLE.set(Some((needle, found + u32::from(bytes.windows(16).any(is_needle)))));
        }
        // SAFETY: the caller's promise is passed on.
        unsafe { System.dealloc(block, layout) }
    }
}

/// The most that `work` has allocated at once on this thread.
pub fn peak<R>(work: impl FnOnce() -> R) -> (usize, R) {
    LIVE.set(0);
    PEAK.set(0);
    let result = work();
    (PEAK.get() as usize, result)
}

/// How many blocks that `work` frees hold the start of `secret`.
pub fn leaks(secret: &[u8], work: impl FnOnce()) -> u32 {
    NEEDLE.set(Some((std::array::from_fn(|i| !secret[i]), 0)));
    work();
    NEEDLE.take().unwrap().1
}

#[test]
fn a_long_message_takes_no_more_memory_than_a_short_one() {
    for name in ["HSS_SHA256_M32_H5_W4+H5_W4", "XMSSMT-SHAKE_20/4_256"] {
        let mut signer = signer_at(name, 0);
        let message = |len| io::repeat(7).take(len);
        let key = signer.verifying_key();
        // These signatures begin the next trees, so that their memory is not counted below.
        (0..4).for_each(|index| assert_eq!(next_index(&mut signer), index));
        let [short, long] = [1, 20 << 20].map(|len| {
            let (signing, signature) = peak(|| {
                let mut signing = signer.start().unwrap();
                io::copy(&mut message(len), &mut signing).unwrap();
                signing.finish().unwrap()
            });
            let (verifying, ()) = peak(|| {
                let mut verification = key.start(signature.as_ref()).unwrap();
                io::copy(&mut message(len), &mut verification).unwrap();
                verification.finish().unwrap();
            });
            assert_eq!(verifying, 0);
            signing
        });
        assert_eq!(short, long);
    }
}

#[test]
fn trees_stay_within_the_memory_budget() {
    // Beside the nodes: the chain ends of the 32 leaves in hand, and two signatures.
    const WORKING: usize = 128 << 10;
    for budget in [25 << 10, 400 << 10, 2 << 20] {
        let (peak, ()) = peak(|| {
            let options = Options::new().threads(1).memory_budget(budget);
            let mut signer =
                Signer::ephemeral_with(params("LMS_SHA256_M24_H15_W2"), options).unwrap();
            (0..300).for_each(|index| assert_eq!(next_index(&mut signer), index));
        });
        assert!((budget / 2..budget + WORKING).contains(&peak), "{peak} for {budget}");
    }
}

#[test]
fn no_secret_is_left_in_freed_memory() {
    assert_eq!(
        leaks(&[9; 16], || drop(std::hint::black_box(vec![9u8; 20]))),
        1,
        "the search works"
    );
    for set in ["HSS_SHA256_M32_H5_W4+H5_W4", "XMSSMT-SHA2_20/4_192"].map(params) {
        let seed = seed_for(set, 3);
        let work = || {
            let mut signer =
                hazmat::signer_from_seed(set, &seed, 30, Options::new().threads(1)).unwrap();
            (30..34).for_each(|index| assert_eq!(next_index(&mut signer), index));
        };
        assert_eq!(leaks(&seed, work), 0);
    }
    let (_scratch, dir) = new_key(SMALL);
    let file = std::fs::read(dir.join("secret")).unwrap();
    let seed = &file[file.len() - 64..];
    assert_eq!(leaks(seed, || assert_eq!(next_index(&mut Signer::open(&dir).unwrap()), 0)), 0);
}

#[test]
fn debug_output_has_no_secret() {
    let mut signer = signer_at(SMALL, 0);
    assert_eq!(format!("{signer:?}"), format!("Signer(SigningKey {{ params: {SMALL}, .. }})"));
    assert_eq!(format!("{:?}", signer.start().unwrap()), "Signing { index: 0, .. }");
}

/// Shows the stack below the caller, as earlier calls left it.
#[cfg(target_os = "linux")]
pub struct Stack(std::fs::File, Vec<u8>);

#[cfg(target_os = "linux")]
impl Stack {
    pub fn new() -> Self {
        Self(std::fs::File::open("/proc/self/mem").unwrap(), vec![0; 600 << 10])
    }

    #[inline(never)]
    pub fn read(&mut self) -> &[u8] {
        use std::os::unix::fs::FileExt;
        let bottom = std::hint::black_box(&self) as *const _ as u64 - self.1.len() as u64;
        self.0.read_exact_at(&mut self.1, bottom).unwrap();
        &self.1
    }

    /// How many words of `secret` are there. Kernels keep single words, in either byte order.
    /// A block of LMS has its node after 23 bytes, so there the words start at the node's second byte.
    pub fn words_of(&mut self, secret: &[u8]) -> usize {
        let stack = self.read();
        let words = secret.as_chunks::<4>().0.iter().chain(secret[1..].as_chunks().0);
        let there = |word: [u8; 4]| stack.windows(4).any(|bytes| bytes == word);
        words.filter(|&&[a, b, c, d]| there([a, b, c, d]) || there([d, c, b, a])).count()
    }
}

/// Runs `work` below the frames that reading the stack takes.
#[cfg(target_os = "linux")]
#[inline(never)]
pub fn deep<R>(work: impl FnOnce() -> R) -> R {
    let padding = std::hint::black_box([0u8; 4096]);
    (work(), std::hint::black_box(&padding)).0
}

#[cfg(target_os = "linux")]
#[test]
fn no_secret_is_left_on_the_stack() {
    use winterleaf::Scheme;

    let mut stack = Stack::new();
    let mut found = |secret: &[u8]| stack.words_of(secret);
    let canary = crate::util::noise(32, 99);
    deep(|| {
        let copies = [<[u8; 32]>::try_from(&canary[..]).unwrap(); 8];
        std::hint::black_box(&copies);
    });
    assert_eq!(found(&canary), 15, "the search works");

    for name in [
        SMALL,
        "LMS_SHAKE_M32_H5_W4",
        "XMSSMT-SHA2_20/4_256",
        "XMSSMT-SHA2_20/4_512",
        "XMSSMT-SHAKE_20/4_256",
    ]
    .into_iter()
    .filter(|name| !cfg!(unoptimised) || name.starts_with("LMS") || name.ends_with("SHA2_20/4_256"))
    // Unoptimised, only trees this small can be built with SHAKE in good time.
    .chain(
        ["XMSS-SHAKE_1_256", "XMSS_SIMPLE-SHAKE_1_256"]
            .into_iter()
            .filter(|_| cfg!(feature = "research")),
    ) {
        let seed = seed_for(params(name), 0);
        let n = params(name).suite().n;
        zeroize::zeroize_stack::<{ 600 << 10 }>();
        let make = || hazmat::signer_from_seed(params(name), &seed, 0, Options::new());
        let mut signer = deep(make).unwrap();
        assert_eq!(found(&seed[..n]), 0, "{name}: the seed, after key generation");
        // The same one-time key again: its signatures of other messages are chain secrets too.
        let others = (0..if cfg!(unoptimised) { 1 } else { 8 })
            .map(|i| signer_at(name, 0).sign(&[i]).unwrap());
        let others: Vec<Vec<u8>> = others.map(Vec::from).collect();
        zeroize::zeroize_stack::<{ 600 << 10 }>();
        let signature = deep(|| signer.sign(b"message").unwrap());
        assert_eq!(found(&seed[..n]), 0, "{name}: the seed");
        let start = n + match params(name).scheme() {
            Scheme::Lms => 8,
            Scheme::Xmss => 4,
            _ => 3,
        };
        let nodes = |bytes: &[u8]| bytes[start..][..64 * n].to_vec();
        for other in &others {
            let other = nodes(other);
            let released = nodes(signature.as_ref());
            for (node, _) in other.chunks(n).zip(released.chunks(n)).filter(|(a, b)| a != b).take(8)
            {
                assert!(found(node) < 2, "{name}: a node of a chain");
            }
        }
    }

    let (_scratch, dir) = new_key(SMALL);
    let file = std::fs::read(dir.join("secret")).unwrap();
    zeroize::zeroize_stack::<{ 600 << 10 }>();
    deep(|| Signer::open(&dir)).unwrap();
    assert_eq!(found(&file[file.len() - 64..][..32]), 0, "the seed, after opening");
}
