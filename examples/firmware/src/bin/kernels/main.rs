//! Checks each Thumb-2 kernel against the portable code, and the stack and the time of each hash that
//! uses one. A failure is printed, and gives the status 1.

#![no_std]
#![no_main]

mod noise;
mod sha256;
mod sponges;

use core::hint::black_box;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_semihosting::hprintln;
use winterleaf::hash::{Gimli, Hash, Keccak800, Sha256, Shake128, Shake256};

use self::noise::Noise;

// The library exports no kernel, so their files are compiled here a second time.
#[path = "../../../../../src/hash/kernel"]
mod kernel {
    mod keccak_constants;
    pub mod sha256_portable;
    mod sha2_constants;
    pub mod thumb {
        pub mod gimli;
        pub mod keccak;
        pub mod sha256;
    }
}
#[path = "../../../../../src/research/hash/gimli.rs"]
mod gimli;

/// The most stack that one hash may take, with its state. After hashing a secret the library wipes
/// 2 KiB or more, which must cover this and the frames of the hash's callers.
const MAX_STACK: usize = 768;

static INTERRUPTS: AtomicU32 = AtomicU32::new(0);

#[cortex_m_rt::entry]
fn main() -> ! {
    firmware::start_clock();
    check_costs(Sha256);
    check_costs(Shake128);
    check_costs(Shake256);
    check_costs(Keccak800::<12>);
    check_costs(Keccak800::<22>);
    check_costs(Gimli);

    start_interrupts();
    sha256::check();
    sponges::check();
    assert!(INTERRUPTS.load(Relaxed) > 1000, "the timer did not interrupt");
    firmware::exit(true)
}

/// Has the timer interrupt about every thousand instructions. Each interrupt overwrites what lies below
/// the stack pointer, and so shows up assembly that keeps anything there.
fn start_interrupts() {
    let mut timer = cortex_m::Peripherals::take().expect("one call").SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(28);
    timer.clear_current();
    timer.enable_interrupt();
    timer.enable_counter();
}

#[cortex_m_rt::exception]
fn SysTick() {
    INTERRUPTS.fetch_add(1, Relaxed);
}

/// Checks that a digest stays within [`MAX_STACK`], and that its time does not depend on the message.
fn check_costs<H: Hash>(hash: H) {
    let name = hash.function();
    let tick = firmware::instructions(1);
    let mut noise = Noise(4);
    let messages = [[0; 200], [0xff; 200], core::array::from_fn(|_| noise.next() as u8)];
    let costs = messages.map(|message| {
        // With this many digests, one more instruction in each would move the clock by three ticks.
        let work = || {
            for _ in 0..3 * tick {
                digest(&hash, [black_box(&message), &[]], black_box(&mut [0; 32]));
            }
        };
        let ((), cost) = firmware::measure(work);
        cost
    });
    for cost in &costs {
        assert!(cost.stack <= MAX_STACK, "{name:?} takes {} bytes of stack", cost.stack);
        let difference = cost.instructions.abs_diff(costs[0].instructions);
        assert!(difference <= tick, "the time of {name:?} depends on the message");
    }
}

#[inline(never)]
fn digest<H: Hash>(hash: &H, parts: [&[u8]; 2], out: &mut [u8]) {
    let mut started = hash.start();
    let state = started.as_mut().expect("a built-in hash");
    for part in parts {
        hash.update(state, part).expect("a built-in hash");
    }
    hash.finish(state, out).expect("a built-in hash");
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    hprintln!("{}", info);
    firmware::exit(false)
}
