// The rounds of Keccak-p (FIPS 202 §3.3), for lanes of 32 or 64 bits. `keccak.rs` includes this once
// for each, after it has set .Lparts to the number of 32-bit parts in a lane, which is 1 or 2.
//
//   r0  the state
//   r1  room for a second state
//   r2  the first round constant, as one word for each part
//   r3  the end of the round constants
//
// Part p of lane (x, y) is the word at index 25p + 5y + x. Of two parts, part 0 has the lane's even
// bits and part 1 its odd bits.
//
// A round reads one state and writes the other, so that π costs nothing but a choice of addresses.
// After an even number of rounds, the result is where the input was. No branch or address depends
// on the state.

// Five lanes, and two spare registers. The order lets χ store its results with one instruction.
spare0  .req r0
spare1  .req r1
lane4   .req r2
lane0   .req r3
lane1   .req r4
lane2   .req r5
lane3   .req r6
source  .req r7
target  .req lr

// Part 0 of θ's D[x]. It takes over the register that had part 0 of C[x - 1].
theta1  .req r8
theta2  .req r9
theta3  .req r10
theta4  .req r11
theta0  .req r12

// The frame has part 1 of D[0] to D[4], for which no registers are left, and then pointers to the
// round constant and to the end of the constants. With the nine registers that are saved it has 64
// bytes, which keeps the stack aligned to 8.
.set .Lconstant, 20
.set .Lframe_len, 28
.set .Lstate_len, 100 * .Lparts

// result = a OP (b rotated left by `bits`). The rotation is free.
.macro with_rotated op, result, a, b, bits
    .if (\bits) & 31
        \op \result, \a, \b, ror #(32 - ((\bits) & 31))
    .else
        \op \result, \a, \b
    .endif
.endm

// Step 1 of θ, for the next part of the source: r2 to r6 get the parities C[0] to C[4].
.macro parities
    ldm source!, {r2-r6}
    .rept 4
        ldm source!, {r8-r12}
        eor r2, r2, r8
        eor r3, r3, r9
        eor r4, r4, r10
        eor r5, r5, r11
        eor r6, r6, r12
    .endr
.endm

// Stores part 1 of D[x].
.macro odd_effect x, odd_left, even_right
    eor spare0, \odd_left, \even_right
    str spare0, [sp, #(4 * \x)]
.endm

// Steps 1 and 2 of θ (Algorithm 1): D[x] = C[x - 1] ^ (C[x + 1] rotated left by 1).
.macro column_effects
    parities
    .if .Lparts == 1
        with_rotated eor, theta0, r6, r3, 1
        with_rotated eor, theta1, r2, r4, 1
        with_rotated eor, theta2, r3, r5, 1
        with_rotated eor, theta3, r4, r6, 1
        with_rotated eor, theta4, r5, r2, 1
    .else
        // The odd bits of C go to r2 to r6, and the even bits to r8 to r12.
        stm sp, {r2-r6}
        parities
        ldm sp, {r8-r12}

        // A rotation by 1 makes each even bit the odd bit of the same place in its part.
        odd_effect 0, r6, r9
        odd_effect 1, r2, r10
        odd_effect 2, r3, r11
        odd_effect 3, r4, r12
        odd_effect 4, r5, r8

        // It makes each odd bit the even bit of the next place.
        with_rotated eor, theta0, r12, r3, 1
        with_rotated eor, theta1, r8, r4, 1
        with_rotated eor, theta2, r9, r5, 1
        with_rotated eor, theta3, r10, r6, 1
        with_rotated eor, theta4, r11, r2, 1
    .endif
    sub source, source, #.Lstate_len
.endm

// Loads the word that ρ and π bring to `part` of lane (x, y), and adds D to it (step 3 of θ).
// `offset` is ρ's for that lane. The word is not rotated yet: .Lbits<x> says how far it must be.
.macro fetch x, y, part, offset
    // π (Algorithm 3) takes lane (x, y) from (x + 3y, x).
    .set .Lcolumn, (\x + 3 * \y) % 5
    // ρ (Algorithm 2) rotates each of two parts half as far. An odd offset also exchanges them.
    .set .Lfrom_part, (\part + \offset) % .Lparts
    .set .Lbits\x, (\offset + .Lfrom_part - \part) / .Lparts

    ldr lane\x, [source, #(4 * (25 * .Lfrom_part + 5 * \x + .Lcolumn))]
    .if .Lfrom_part == 0
        .irp column, 0, 1, 2, 3, 4
            .if \column == .Lcolumn
                eor lane\x, lane\x, theta\column
            .endif
        .endr
    .else
        ldr spare0, [sp, #(4 * .Lcolumn)]
        eors lane\x, lane\x, spare0
    .endif
.endm

// Makes the rotation that `fetch` left to be done.
.macro rotate x
    .if .Lbits\x & 31
        ror lane\x, lane\x, #(32 - (.Lbits\x & 31))
    .endif
.endm

// χ (Algorithm 4): result[x] = lane[x] ^ (lane[x + 2] & !lane[x + 1]).
//
// An instruction can rotate only its last operand. That is enough for lanes 3 and 4, once the other
// three are rotated. The results are left in r0 to r4, each in a register that is free by then.
.macro chi
    rotate 0
    rotate 1
    rotate 2

    bic spare0, lane2, lane1
    eors spare0, spare0, lane0

    // Here lane 2 is turned back to match lane 3, and what they give is turned forward.
    with_rotated bic, spare1, lane3, lane2, (-.Lbits3)
    with_rotated eor, spare1, lane1, spare1, .Lbits3

    // Result 4.
    bics lane1, lane1, lane0
    with_rotated eor, lane1, lane1, lane4, .Lbits4

    // Result 3.
    with_rotated bic, lane0, lane0, lane4, .Lbits4
    with_rotated eor, lane0, lane0, lane3, .Lbits3

    // Result 2, for which lane 3 is turned to match lane 4.
    with_rotated bic, lane4, lane4, lane3, (.Lbits3-.Lbits4)
    with_rotated eor, lane4, lane2, lane4, .Lbits4
.endm

// Writes `part` of plane y of the target.
.macro plane y, part, offset0, offset1, offset2, offset3, offset4
    fetch 0, \y, \part, \offset0
    fetch 1, \y, \part, \offset1
    fetch 2, \y, \part, \offset2
    fetch 3, \y, \part, \offset3
    fetch 4, \y, \part, \offset4
    chi
    .if \y == 0
        // ι (Algorithm 6).
        ldr r5, [sp, #.Lconstant]
        ldr r5, [r5, #(4 * \part)]
        eors r0, r0, r5
    .endif
    stm target!, {r0-r4}
.endm

// Writes `part` of every plane. The offsets are those of Table 2, modulo 64, in the places to which
// π moves their lanes.
.macro planes part
    plane 0, \part,  0, 44, 43, 21, 14
    plane 1, \part, 28, 20,  3, 45, 61
    plane 2, \part,  1,  6, 25,  8, 18
    plane 3, \part, 27, 36, 10, 15, 56
    plane 4, \part, 62, 55, 39, 41,  2
.endm

    push {r4-r11, lr}
    sub sp, sp, #.Lframe_len
    strd r2, r3, [sp, #.Lconstant]
    mov source, r0
    mov target, r1
1:
    column_effects
    planes 0
    .if .Lparts == 2
        planes 1
    .endif

    // The two states change roles.
    mov r0, source
    sub source, target, #.Lstate_len
    mov target, r0

    ldrd r0, r1, [sp, #.Lconstant]
    adds r0, r0, #(4 * .Lparts)
    str r0, [sp, #.Lconstant]
    cmp r0, r1
    bne 1b

    add sp, sp, #.Lframe_len
    pop {r4-r11, pc}

// The assembler sees all of a program's assembly as one text, so these names must not outlive it.
.irp name, with_rotated, parities, odd_effect, column_effects, fetch, rotate, chi, plane, planes
    .purgem \name
.endr
.irp name, spare0, spare1, source, target
    .unreq \name
.endr
.irp x, 0, 1, 2, 3, 4
    .unreq lane\x
    .unreq theta\x
.endr
