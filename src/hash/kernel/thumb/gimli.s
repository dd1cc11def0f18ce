// The Gimli permutation of the twelve words at r0. No branch or address depends on them.
//
//   r0 to r3   row 0, whose words the specification calls x; r12 is a fifth register for them
//   r4 to r7   row 1, y
//   r8 to r11  row 2, z
//   lr         a temporary

// The frame has the next round constant, a word of padding, and the state's address. With the nine
// registers that are saved it has 48 bytes, which keeps the stack aligned to 8.
.set .Lround_constant, 0
.set .Lstate_address, 8
.set .Lframe_len, 12

// The SP-box of one column. It leaves the new x in `new_x`, and the register `x` free.
//
// The specification first rotates x left by 24, and y left by 9. Here y is rotated wherever it is
// used, which is free. None of these instructions changes the flags.
.macro sp_box x, y, z, new_x
    ror \x, \x, #8

    // The new x is z ^ y ^ ((x & y) << 3).
    and \new_x, \x, \y, ror #23
    eor \new_x, \z, \new_x, lsl #3
    eor \new_x, \new_x, \y, ror #23

    // The new z is x ^ (z << 1) ^ ((y & z) << 2), which is x ^ (lr << 1).
    and lr, \z, \y, ror #23
    eor lr, \z, lr, lsl #1

    // The new y is y ^ x ^ ((x | z) << 1).
    orr \z, \x, \z
    eor \z, \x, \z, lsl #1
    eor \y, \z, \y, ror #23

    eor \z, \x, lr, lsl #1
.endm

// The SP-box of column `number`, whose x moves between the two registers.
.macro column number, from, to
    .if \number == 0
        sp_box \from, r4, r8, \to
    .elseif \number == 1
        sp_box \from, r5, r9, \to
    .elseif \number == 2
        sp_box \from, r6, r10, \to
    .else
        sp_box \from, r7, r11, \to
    .endif
.endm

    push {r0, r4-r11, lr}
    sub sp, sp, #.Lstate_address
    // The constant of round 24 is 0x9e377900 ^ 24.
    movw r1, #(0x7900 + 24)
    movt r1, #0x9e37
    str r1, [sp, #.Lround_constant]
    ldm r0, {r0-r11}

    // Each pass makes four rounds. A swap moves nothing: it only changes which register stands for
    // which column. Each x goes to the register that the one before it left, and the columns are
    // taken in an order that brings row 0 back to r0 to r3 after every second round.
1:
    column 0, r0, r12
    column 2, r2, r0
    column 1, r1, r2
    column 3, r3, r1
    // Row 0 is in r12, r2, r0, r1. Small-Swap makes that r2, r12, r1, r0.

    // The constant goes into column 0. Its low byte is the round's number, which counts the passes.
    ldr lr, [sp, #.Lround_constant]
    eor r2, r2, lr
    sub lr, lr, #4
    str lr, [sp, #.Lround_constant]
    tst lr, #0xff

    column 3, r0, r3
    column 0, r2, r0
    column 2, r1, r2
    column 1, r12, r1

    column 0, r0, r12
    column 1, r1, r0
    column 2, r2, r1
    column 3, r3, r2
    // Row 0 is in r12, r0, r1, r2. Big-Swap makes that r1, r2, r12, r0.

    column 3, r0, r3
    column 0, r1, r0
    column 1, r2, r1
    column 2, r12, r2
    bne 1b

    ldr lr, [sp, #.Lstate_address]
    stm lr, {r0-r11}
    add sp, sp, #.Lframe_len
    pop {r4-r11, pc}

// The assembler sees all of a program's assembly as one text, so these names must not outlive it.
.purgem sp_box
.purgem column
