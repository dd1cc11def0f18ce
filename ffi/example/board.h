/* What the example needs of a machine. host.c and cortex_m4.c each provide it. */

#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "winterleaf.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const uint8_t *bytes;
    size_t len;
} Slot;

/* The board calls this with what it has in flash. The program's status is 0 if the result is valid.
 * That stays a `winterleaf_result` up to the jump, since one flipped bit would turn a `bool` round. */
winterleaf_result check_image(const Slot *key, const Slot *signature, const Slot *image);

/* Prints `value` in hex, and a space. */
void board_print(uint32_t value);

#ifdef __cplusplus
}
#endif

#endif
