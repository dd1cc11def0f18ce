/* The board of QEMU's mps2-an386. Its flash and its output are those of examples/firmware: it prints
 * the stack that check_image took, in bytes, and then its instructions. */

#include "board.h"

/* The board's first timer. It counts down at 25 MHz, and QEMU gives each instruction a nanosecond. */
#define TIMER ((volatile uint32_t *)0x40000000)
enum { CONTROL, VALUE, RELOAD };
enum { INSTRUCTIONS_PER_TICK = 40 };

/* The Coprocessor Access Control Register, and its bits that turn the floating-point unit on. */
#define CPACR (*(volatile uint32_t *)0xe000ed88)
#define FPU_ON (0xfu << 20)

#define PAINT 0xcafef00du
enum { PAINTED_WORDS = 8 << 10 };

/* Operations of Arm's semihosting, and the reasons for which QEMU exits with 0 and with 1. */
enum { SYS_WRITEC = 3, SYS_EXIT = 0x18 };
enum { APPLICATION_EXIT = 0x20026, RUN_TIME_ERROR = 0x20023 };

enum { SLOT_LEN = 1 << 18, FIRST_SLOT = 4 * SLOT_LEN };

static void board_call(uint32_t operation, uintptr_t argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void board_put(char character) {
    board_call(SYS_WRITEC, (uintptr_t)&character);
}

void board_print(uint32_t value) {
    for (int shift = 28; shift >= 0; shift -= 4) {
        uint32_t digit = (value >> shift) & 15;
        board_put((char)(digit < 10 ? '0' + digit : 'a' + digit - 10));
    }
    board_put(' ');
}

/* A slot holds a length and then its bytes. Nothing vouches for that length, so it is kept within the slot. */
static Slot board_slot(uintptr_t number) {
    const uint32_t *len = (const uint32_t *)(FIRST_SLOT + number * SLOT_LEN);
    const size_t room = SLOT_LEN - sizeof *len;
    return (Slot){(const uint8_t *)(len + 1), *len < room ? *len : room};
}

void board_reset(void) {
    /* Code for the hard-float ABI may use the unit's registers, even without floating-point numbers. */
    CPACR |= FPU_ON;
    __asm__ volatile("dsb; isb" : : : "memory");

    Slot key = board_slot(0);
    Slot signature = board_slot(1);
    Slot image = board_slot(2);

    /* There are no interrupts, so only check_image will write over the paint. */
    volatile uint32_t *stack;
    __asm__ volatile("mov %0, sp" : "=r"(stack));
    for (int word = 1; word <= PAINTED_WORDS; word++)
        stack[-word] = PAINT;

    TIMER[RELOAD] = UINT32_MAX;
    TIMER[CONTROL] = 1;
    uint32_t started = TIMER[VALUE];
    winterleaf_result result = check_image(&key, &signature, &image);
    uint32_t ticks = started - TIMER[VALUE];

    int used_words = PAINTED_WORDS;
    while (used_words > 0 && stack[-used_words] == PAINT)
        used_words--;
    board_print(4 * (uint32_t)used_words);
    board_print(INSTRUCTIONS_PER_TICK * ticks);
    for (;;)
        board_call(SYS_EXIT, result == WINTERLEAF_VALID ? APPLICATION_EXIT : RUN_TIME_ERROR);
}
