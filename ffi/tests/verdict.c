/* Prints the result for the whole message, and then for the message in chunks. The first byte of the
 * key's slot is the scheme, which also puts the key at an odd address. */

#include "board.h"
#include "winterleaf.h"

typedef struct {
    const uint8_t *message;
    size_t last_len;
    uint8_t buffer[199];
} Source;

/* Gives 1 byte, then 2, and so on, so that chunks end all over a hash's block. Each overwrites the last. */
static size_t read_growing(void *context, size_t offset, size_t remaining, const uint8_t **chunk) {
    Source *source = context;
    size_t len = source->last_len % sizeof source->buffer + 1;
    if (len > remaining)
        len = remaining;
    for (size_t i = 0; i < len; i++)
        source->buffer[i] = source->message[offset + i];
    source->last_len = len;
    *chunk = source->buffer;
    return len;
}

winterleaf_result check_image(const Slot *scheme_and_key, const Slot *signature, const Slot *message) {
    winterleaf_scheme scheme = scheme_and_key->bytes[0];
    Slot key = {scheme_and_key->bytes + 1, scheme_and_key->len - 1};
    Source source = {.message = message->bytes};

    winterleaf_result whole = winterleaf_verify(
        scheme, key.bytes, key.len, message->bytes, message->len, signature->bytes, signature->len);
    winterleaf_result in_chunks = winterleaf_verify_chunks(
        scheme, key.bytes, key.len, read_growing, &source, message->len, signature->bytes, signature->len);
    board_print((uint32_t)whole);
    board_print((uint32_t)in_chunks);
    return WINTERLEAF_VALID;
}
