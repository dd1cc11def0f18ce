/* What the example needs of a machine. host.c and cortex_m4.c each provide it. */

#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const uint8_t *bytes;
    size_t len;
} Slot;

/* The board calls this with what it has in flash. The program's status is 0 if it returns true. */
bool may_boot(const Slot *key, const Slot *signature, const Slot *image);

/* Prints `value` in hex, and a space. */
void board_print(uint32_t value);

#ifdef __cplusplus
}
#endif

#endif
