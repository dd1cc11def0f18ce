/* A boot ROM: it checks an image against a signature and a public key. It does the same as
 * examples/firmware/src/bin/rom.rs. */

#include "board.h"
#include "winterleaf.h"

#ifndef SCHEME
#define SCHEME WINTERLEAF_LMS
#endif

enum { PAGE_LEN = 256 };

/* Gives the image a page at a time. This flash is mapped into memory. For one that is not, copy the
 * page to where the image will run, point `*chunk` there, and return 0 if the flash fails. */
static size_t read_page(void *context, size_t offset, size_t remaining, const uint8_t **chunk) {
    const Slot *image = context;
    *chunk = image->bytes + offset;
    return remaining < PAGE_LEN ? remaining : PAGE_LEN;
}

winterleaf_result check_image(const Slot *key, const Slot *signature, const Slot *image) {
    return winterleaf_verify_chunks(
        SCHEME, key->bytes, key->len, read_page, (void *)image, image->len, signature->bytes, signature->len);
}
