//! The crate's own `hash` and `tweak` modules and their kernel tests, with just enough around them to boot.

#![no_std]
#![no_main]
// Most of the crate is left out, and so are its features.
#![allow(dead_code, unused_imports, unused_macros, unexpected_cfgs)]

extern crate alloc;
// The harness finds `std::{eprintln, vec}` here.
extern crate self as std;
#[macro_use(test)]
extern crate avx512;

#[macro_use]
#[path = "../../src/macros.rs"]
mod macros;

#[path = "../../src/bytes/mod.rs"]
mod bytes;
#[path = "../../src/error/mod.rs"]
mod error;
#[path = "../../src/hash/mod.rs"]
mod hash;
#[path = "../../src/tweak/mod.rs"]
mod tweak;
#[path = "../../src/wipe.rs"]
mod wipe;

use alloc::vec;
use core::alloc::{GlobalAlloc, Layout};
use core::arch::{asm, global_asm};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use core::{fmt, ptr};

global_asm!(include_str!("boot.s"), main = sym main, options(att_syntax));

macro_rules! print_line {
    ($($arg:tt)*) => {{
        let _ = core::fmt::write(&mut $crate::Console, format_args!("{}\n", format_args!($($arg)*)));
    }};
}
use print_line as eprintln;

extern "C" fn main() -> ! {
    unsafe extern "Rust" {
        safe fn every_back_end_agrees_with_the_reference();
        safe fn chains_end_as_the_plain_ones_do();
    }
    every_back_end_agrees_with_the_reference();
    chains_end_as_the_plain_ones_do();
    eprintln!("test result: ok");
    power_off()
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    eprintln!("test result: FAILED, {info}");
    power_off()
}

fn send(port: u16, text: &str) {
    for byte in text.bytes() {
        // SAFETY: the image runs in ring 0, and neither of Bochs's ports touches memory.
        unsafe { asm!("out dx, al", in("dx") port, in("al") byte) }
    }
}

fn power_off() -> ! {
    loop {
        send(0x8900, "Shutdown");
    }
}

/// Bochs copies this port to its standard output.
struct Console;

impl fmt::Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        send(0xe9, text);
        Ok(())
    }
}

/// Hands out memory in order, and starts again when all of it is free, as it is after each case.
struct Heap {
    next: AtomicUsize,
    live: AtomicUsize,
}

#[global_allocator]
static HEAP: Heap = Heap { next: AtomicUsize::new(Heap::START), live: AtomicUsize::new(0) };

impl Heap {
    /// From the top of the stack in `boot.s` to the end of the memory in `bochsrc`.
    const START: usize = 4 << 20;
    const END: usize = 32 << 20;
}

// SAFETY: there is one thread, and no address is used again while any block is live.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let start = self.next.load(Relaxed).next_multiple_of(layout.align());
        if start + layout.size() > Self::END {
            return ptr::null_mut();
        }
        self.next.store(start + layout.size(), Relaxed);
        self.live.fetch_add(1, Relaxed);
        ptr::with_exposed_provenance_mut(start)
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {
        if self.live.fetch_sub(1, Relaxed) == 1 {
            self.next.store(Self::START, Relaxed);
        }
    }
}
