// The ROM's own routines for copying and clearing memory. They take the place of the compiler's, which
// are ten times as long because they avoid unaligned words. A Cortex-M4 has no need to.

.macro routine names:vararg
    .irp name, \names
        .global \name
        .type \name, %function
        .thumb_func
        \name:
    .endr
.endm

// Copies r2 bytes from r1 to r0: whole words first, and then the rest.
.section .text.__aeabi_memcpy, "ax", %progbits
routine __aeabi_memcpy8, __aeabi_memcpy4, __aeabi_memcpy
    b 2f
1:  ldr r3, [r1], #4
    str r3, [r0], #4
2:  subs r2, #4
    bhs 1b
    adds r2, #4
3:  cbz r2, 4f
    subs r2, #1
    ldrb r3, [r1, r2]
    strb r3, [r0, r2]
    b 3b
4:  bx lr
.size __aeabi_memcpy, . - __aeabi_memcpy

// Clears r1 bytes at r0, in the same way.
.section .text.__aeabi_memclr, "ax", %progbits
routine __aeabi_memclr8, __aeabi_memclr4, __aeabi_memclr
    movs r3, #0
    b 2f
1:  str r3, [r0], #4
2:  subs r1, #4
    bhs 1b
    adds r1, #4
3:  cbz r1, 4f
    subs r1, #1
    strb r3, [r0, r1]
    b 3b
4:  bx lr
.size __aeabi_memclr, . - __aeabi_memclr
