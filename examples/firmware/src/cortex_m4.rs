//! The Cortex-M4 of QEMU's board `mps2-an386`.

use core::arch::asm;
use core::ptr;

/// The address at which the program starts.
pub const FLASH: usize = 0;

/// The board's first timer, which counts down at 25 MHz.
const TIMER: *mut u32 = ptr::without_provenance_mut(0x4000_0000);
/// Under `-icount shift=0` each instruction takes a nanosecond.
pub const INSTRUCTIONS_PER_TICK: u64 = 40;

/// Starts the clock.
pub fn start_clock() {
    // SAFETY: these are the timer's reload and control registers.
    unsafe {
        TIMER.add(2).write_volatile(u32::MAX);
        TIMER.write_volatile(1);
    }
}

/// The ticks since the clock was started. The timer counts down, so its bits are inverted.
#[inline(always)]
pub fn ticks() -> u32 {
    // SAFETY: this is the timer's value register.
    !unsafe { TIMER.add(1).read_volatile() }
}

#[inline(always)]
pub fn stack_pointer() -> *mut u32 {
    let top;
    // SAFETY: it only reads the stack pointer.
    unsafe { asm!("mov {}, sp", out(reg) top) };
    top
}

pub fn semihosting(operation: u32, argument: usize) {
    // SAFETY: the emulator answers the breakpoint. The two operations used read at most one byte.
    unsafe { asm!("bkpt 0xab", inout("r0") operation => _, in("r1") argument) };
}
