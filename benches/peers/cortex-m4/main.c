/* A boot ROM over wolfSSL. It has the inputs, the measurements and the output of
 * examples/firmware/src/bin/rom.rs: see examples/firmware/src/lib.rs for the board. */

#include <stdbool.h>
#include <stdint.h>

#include <wolfssl/wolfcrypt/settings.h>
#include <wolfssl/wolfcrypt/wc_lms.h>
#include <wolfssl/wolfcrypt/wc_xmss.h>

#define TIMER ((volatile uint32_t *)0x40000000)
#define PAINT 0xcafef00d

enum { TIMER_CONTROL, TIMER_VALUE, TIMER_RELOAD };
enum { INSTRUCTIONS_PER_TICK = 40, PAINTED_WORDS = 8 << 10 };
enum { WRITE_CHARACTER = 3, EXIT = 0x18, EXIT_VALID = 0x20026, EXIT_INVALID = 0x20023 };

/* One of the files that the emulator has put in flash. */
typedef struct {
    word32 length;
    byte bytes[];
} Slot;

#define KEY ((const Slot *)(4 << 18))
#define SIGNATURE ((const Slot *)(5 << 18))
#define IMAGE ((const Slot *)(6 << 18))

#ifdef SCHEME_HSS
__attribute__((noinline)) static bool verify(void) {
    LmsKey key;
    return wc_LmsKey_Init(&key, NULL, INVALID_DEVID) == 0
        && wc_LmsKey_ImportPubRaw(&key, KEY->bytes, KEY->length) == 0
        && wc_LmsKey_Verify(&key, SIGNATURE->bytes, SIGNATURE->length, IMAGE->bytes, IMAGE->length) == 0;
}
#else
__attribute__((noinline)) static bool verify(void) {
    XmssKey key;
    return wc_XmssKey_Init(&key, NULL, INVALID_DEVID) == 0
        && wc_XmssKey_ImportPubRaw_ex(&key, KEY->bytes, KEY->length, false) == 0
        && wc_XmssKey_Verify(&key, SIGNATURE->bytes, SIGNATURE->length, IMAGE->bytes, IMAGE->length) == 0;
}
#endif

static void semihosting(uint32_t operation, uintptr_t argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

/* Prints `value` in hex, and a space. */
__attribute__((noinline)) static void print(uint32_t value) {
    for (int shift = 28; shift >= 0; shift -= 4)
        semihosting(WRITE_CHARACTER, (uintptr_t)&"0123456789abcdef"[(value >> shift) & 15]);
    semihosting(WRITE_CHARACTER, (uintptr_t)" ");
}

void reset(void) {
    volatile uint32_t *top;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    for (int depth = PAINTED_WORDS; depth > 0; depth--)
        top[-depth] = PAINT;

    TIMER[TIMER_RELOAD] = UINT32_MAX;
    TIMER[TIMER_CONTROL] = 1;
    uint32_t start = TIMER[TIMER_VALUE];
    bool valid = verify();
    uint32_t ticks = start - TIMER[TIMER_VALUE];

    int depth = PAINTED_WORDS;
    while (depth > 0 && top[-depth] == PAINT)
        depth--;
    print(4 * depth);
    print(ticks * INSTRUCTIONS_PER_TICK);
    for (;;)
        semihosting(EXIT, valid ? EXIT_VALID : EXIT_INVALID);
}
