// The compression function of SHA-256 (FIPS 180-4 §6.2.2), or a part of it. sha256.rs describes the
// arguments. No branch or address depends on a block, a hash value or a working variable.
//
//   r0  out         r2  block        [sp]      constants
//   r1  variables   r3  hash_value   [sp, #4]  count
//
// The message schedule W lies on the stack, with W[0] lowest, and the rounds pop it. That saves a
// pointer. Only words that are done with lie below the stack pointer, where an interrupt may
// overwrite them, and it moves in multiples of 8 bytes. The platform register, r9, is not touched.

// Where the arguments lie on the stack, once ten registers have been pushed.
.set .Lout, 0
.set .Lhash_value, 4
.set .Lconstants, 40
.set .Lcount, 44

// x = σ0(y) or σ1(y), as the amounts say: equations 4.6 and 4.7.
.macro small_sigma x, y, first_rotation, second_rotation, shift
    lsrs \x, \y, #\shift
    eor \x, \x, \y, ror #\first_rotation
    eor \x, \x, \y, ror #\second_rotation
.endm

// Step 1 for two words: W[t] = σ1(W[t-2]) + W[t-7] + σ0(W[t-15]) + W[t-16], and so for W[t+1].
//
// Before it, r0 points at W[t], r6 is W[t-2], r7 is W[t-1] and r5 is W[t-16]. Afterwards the same
// holds for t + 2.
.macro schedule_two_words
    small_sigma r2, r6, 17, 19, 10
    adds r6, r2, r5
    ldrd r4, r5, [r0, #-4 * 15]
    small_sigma r2, r7, 17, 19, 10
    adds r7, r2, r4

    small_sigma r2, r4, 7, 18, 3
    add r6, r2
    small_sigma r2, r5, 7, 18, 3
    add r7, r2

    ldrd r2, r4, [r0, #-4 * 7]
    add r6, r2
    add r7, r4
    stm r0!, {r6, r7}
.endm

// sum = addend + Σ0(x) or Σ1(x), as the rotations say: equations 4.4 and 4.5. The smallest rotation
// is applied last, to all three terms at once, because the addition does that for free.
.macro add_big_sigma sum, addend, x, first, second, third
    eor r0, \x, \x, ror #(\second - \first)
    eor r0, r0, \x, ror #(\third - \first)
    add \sum, \addend, r0, ror #\first
.endm

// h += Ch(e, f, g), of equation 4.2. Its two terms share no bit, so adding them equals their XOR.
.macro add_choice h, e, f, g
    and r0, \f, \e
    add \h, r0
    bic r0, \g, \e
    add \h, r0
.endm

// The rest of step 3, once h holds h + Ch(e, f, g) + K[t] + W[t].
//
// It leaves the new e in the register of h, and the new a in that of d. So a to d take turns in four
// registers, as do e to h, and after four rounds each name is back where it was.
//
// Maj(a, b, c) of equation 4.3 is b ^ ((a ^ b) & (b ^ c)). This round's a ^ b is the next round's
// b ^ c, so `b_xor_c` brings one in and `a_xor_b` takes the other out.
.macro finish_round a, b, d, e, h, b_xor_c, a_xor_b
    // h = T1.
    add_big_sigma \h, \h, \e, 6, 11, 25

    // b_xor_c = T1 + Maj(a, b, c).
    eor \a_xor_b, \a, \b
    ands \b_xor_c, \a_xor_b
    eors \b_xor_c, \b
    add \b_xor_c, \h

    // The new e is d + T1, and the new a is T1 + T2.
    add \h, \d
    add_big_sigma \d, \b_xor_c, \a, 2, 13, 22
.endm

// Step 3 for t and t + 1. Before and after it, r2 is b ^ c, r3 points at the next constant, and the
// next word of the schedule is on top of the stack.
.macro two_rounds a, b, c, d, e, f, g, h
    add_choice \h, \e, \f, \g

    // The first round has no more use for g, which is the second round's h. So the words and the
    // constants of both rounds can be loaded in pairs.
    pop {r0, r1}
    add \h, r0
    add \g, r1
    ldm r3!, {r0, r1}
    add \h, r0
    add \g, r1
    finish_round \a, \b, \d, \e, \h, r2, r1

    add_choice \g, \h, \e, \f
    finish_round \d, \a, \c, \h, \g, r1, r2
.endm

// Step 4 for four working variables, with the words of the hash value at r1.
.macro add_hash_value first, second, third, fourth
    ldm r1!, {r0, r2, r3, lr}
    add \first, r0
    add \second, r2
    add \third, r3
    add \fourth, lr
.endm

    push {r0, r3, r4-r8, r10, r11, lr}
    ldrd r4, lr, [sp, #.Lconstants]
    cbnz r3, 2f

    // Only the first rounds are wanted. Their words are the block's own, and are pushed four at a time.
    mov r3, r4
    add r0, r2, lr, lsl #2
    add lr, r3, lr, lsl #2
1:  ldmdb r0!, {r4-r7}
    push {r4-r7}
    cmp r0, r2
    bne 1b
    b 7f

2:  // The constants that are wanted run from K[count] to the end.
    add r3, r4, lr, lsl #2
    add lr, r4, #4 * 64

    // Step 1. The first sixteen words are the block's.
    sub sp, #4 * 64
    mov r0, sp
    cbz r1, 3f
    .rept 2
        ldm r2!, {r4-r8, r10-r12}
        stm r0!, {r4-r8, r10-r12}
    .endr
    b 5f

    // The block is big-endian bytes, and the rounds start from the hash value. Unlike `ldm`, `ldr`
    // takes any address.
3:  ldr r1, [sp, #4 * 64 + .Lhash_value]
    add r5, sp, #4 * 16
4:  ldr r4, [r2], #4
    rev r4, r4
    stm r0!, {r4}
    cmp r0, r5
    bne 4b

5:  ldr r5, [sp]
    ldrd r6, r7, [sp, #4 * 14]
    add r8, sp, #4 * 64
6:  schedule_two_words
    cmp r0, r8
    bne 6b

    // The words of the rounds that have been run already are dropped.
    ldr r0, [r8, #.Lcount]
    add sp, sp, r0, lsl #2

7:  // Step 2. The rounds go on until r3 reaches lr, by when they have popped the whole schedule.
    ldm r1, {r4-r8, r10-r12}
    eor r2, r5, r6
8:  two_rounds r4, r5, r6, r7, r8, r10, r11, r12
    two_rounds r6, r7, r4, r5, r11, r12, r8, r10
    cmp r3, lr
    bne 8b

    // Step 4, if there is a hash value.
    ldr r1, [sp, #.Lhash_value]
    cbz r1, 9f
    add_hash_value r4, r5, r6, r7
    add_hash_value r8, r10, r11, r12
9:  ldr r0, [sp, #.Lout]
    stm r0, {r4-r8, r10-r12}
    pop {r0, r3, r4-r8, r10, r11, pc}

.purgem small_sigma
.purgem schedule_two_words
.purgem add_big_sigma
.purgem add_choice
.purgem finish_round
.purgem two_rounds
.purgem add_hash_value
