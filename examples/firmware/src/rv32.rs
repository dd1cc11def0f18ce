//! A 32-bit RISC-V processor on QEMU's board `virt`. Only the boot ROM runs on it.

use core::arch::{asm, global_asm};

/// The address at which the program starts. The board has RAM there, which stands in for flash.
pub const FLASH: usize = 0x8000_0000;

/// The processor counts its own instructions.
pub const INSTRUCTIONS_PER_TICK: u64 = 1;

// The stack lies above the program and the slots. The emulator has loaded all data already.
global_asm!(".global _start", "_start:", "li sp, {top}", "j main", top = const FLASH + (4 << 20));

/// The count of instructions runs from reset, so there is nothing to start.
pub fn start_clock() {}

/// The instructions since reset.
#[inline(always)]
pub fn ticks() -> u32 {
    let count;
    // SAFETY: it only reads a counter.
    unsafe { asm!("csrr {}, minstret", out(reg) count) };
    count
}

#[inline(always)]
pub fn stack_pointer() -> *mut u32 {
    let top;
    // SAFETY: it only reads the stack pointer.
    unsafe { asm!("mv {}, sp", out(reg) top) };
    top
}

pub fn semihosting(operation: u32, argument: usize) {
    // SAFETY: the emulator answers a breakpoint between these two shifts, if all three are
    // uncompressed and in one page. The two operations used read at most one byte.
    unsafe {
        asm!(
            ".balign 16",
            ".option push",
            ".option norvc",
            "slli zero, zero, 0x1f",
            "ebreak",
            "srai zero, zero, 7",
            ".option pop",
            inout("a0") operation => _,
            in("a1") argument,
        );
    }
}
