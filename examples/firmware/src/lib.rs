//! The emulated board: its flash, its clock, its stack and its console. Nothing here can panic.

#![no_std]

#[cfg_attr(target_arch = "arm", path = "cortex_m4.rs")]
#[cfg_attr(target_arch = "riscv32", path = "rv32.rs")]
mod processor;

use core::ptr;

use self::processor::{FLASH, INSTRUCTIONS_PER_TICK, semihosting, stack_pointer};
pub use self::processor::{start_clock, ticks};

/// One of the files that the emulator has put in flash. Each is a little-endian length and its bytes.
pub fn slot(number: usize) -> &'static [u8] {
    let at = FLASH + ((number + 4) << 18);
    // SAFETY: this is flash beyond the program. It is mapped, and nothing writes to it.
    unsafe {
        let len = ptr::with_exposed_provenance::<usize>(at).read().min((1 << 18) - 4);
        core::slice::from_raw_parts(ptr::with_exposed_provenance(at + 4), len)
    }
}

pub fn instructions(ticks: u32) -> u64 {
    u64::from(ticks) * INSTRUCTIONS_PER_TICK
}

/// What a piece of work took.
pub struct Cost {
    pub instructions: u64,
    /// The deepest that the stack went, in bytes.
    pub stack: usize,
}

/// Runs `work` on a painted stack. What is inlined into this function does not count.
#[inline(never)]
pub fn measure<R>(work: impl FnOnce() -> R) -> (R, Cost) {
    const PAINT: u32 = 0xcafe_f00d;
    const WORDS: usize = 8 << 10;
    let top = stack_pointer();
    let mut depth = WORDS;
    while depth > 0 {
        // SAFETY: there are no interrupts, so this much below the stack pointer is free.
        unsafe { top.sub(depth).write_volatile(PAINT) };
        depth -= 1;
    }
    let start = ticks();
    let result = work();
    let instructions = instructions(ticks().wrapping_sub(start));
    depth = WORDS;
    // SAFETY: as above.
    while depth > 0 && unsafe { top.sub(depth).read_volatile() } == PAINT {
        depth -= 1;
    }
    (result, Cost { instructions, stack: 4 * depth })
}

/// Prints `value` in hex, and a space.
#[inline(never)]
pub fn print(value: u32) {
    let put = |byte: u8| semihosting(3, (&raw const byte).expose_provenance());
    for digit in (0..8).rev().map(|i| (value >> (4 * i)) as u8 & 15) {
        put(digit + if digit < 10 { b'0' } else { b'a' - 10 });
    }
    put(b' ');
}

/// Stops the emulator, with the status 0 or 1.
#[inline(never)]
pub fn exit(success: bool) -> ! {
    loop {
        semihosting(0x18, if success { 0x20026 } else { 0x20023 });
    }
}
