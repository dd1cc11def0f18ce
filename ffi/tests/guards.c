/* Spoils one argument at a time of a call that is valid. It prints the line of the first expectation
 * that fails. The slots are those of verdict.c, and this file is both C99 and C++11. */

#include "board.h"
#include "winterleaf.h"

#define EXPECT(condition)          \
    do {                           \
        if (!(condition)) {        \
            board_print(__LINE__); \
            return false;          \
        }                          \
    } while (0)

/* Any 16 bytes from here on would run past the end of memory. */
#define END_OF_MEMORY ((const uint8_t *)(UINTPTR_MAX - 8))

typedef struct {
    winterleaf_scheme scheme;
    Slot key, message, signature;
} Call;

/* A reader's state. It gives the message, and after that `last` in answer to any further call. */
typedef struct {
    Slot message, last;
    unsigned calls;
} Source;

static size_t read_source(void *context, size_t offset, size_t remaining, const uint8_t **chunk) {
    Source *source = (Source *)context;
    (void)remaining;
    source->calls++;
    Slot next = offset == 0 ? source->message : source->last;
    *chunk = next.bytes;
    return next.len;
}

static size_t forget_the_chunk(void *context, size_t offset, size_t remaining, const uint8_t **chunk) {
    (void)context, (void)offset, (void)chunk;
    return remaining;
}

static winterleaf_result whole(Call call) {
    return winterleaf_verify(call.scheme, call.key.bytes, call.key.len, call.message.bytes, call.message.len,
                             call.signature.bytes, call.signature.len);
}

static winterleaf_result in_chunks(Call call, winterleaf_reader reader, Source *source) {
    return winterleaf_verify_chunks(call.scheme, call.key.bytes, call.key.len, reader, source, call.message.len,
                                    call.signature.bytes, call.signature.len);
}

/* Whether both functions give `expected`, and the reader is not troubled for it. */
static bool refused_unread(Call call, winterleaf_result expected) {
    Source source = {call.message, {NULL, 0}, 0};
    return whole(call) == expected && in_chunks(call, read_source, &source) == expected && source.calls == 0;
}

static bool pointer_is_refused(const Call valid, const uint8_t *pointer) {
    Call call = valid;
    call.key.bytes = pointer;
    EXPECT(refused_unread(call, WINTERLEAF_BAD_ARGUMENT));

    call = valid;
    call.signature.bytes = pointer;
    EXPECT(refused_unread(call, WINTERLEAF_BAD_ARGUMENT));

    call = valid;
    call.message.bytes = pointer;
    EXPECT(whole(call) == WINTERLEAF_BAD_ARGUMENT);
    return true;
}

static bool null_pointers_are_refused(const Call valid) {
    Call empty = valid;
    empty.message.len = 0;
    EXPECT(in_chunks(valid, NULL, NULL) == WINTERLEAF_BAD_ARGUMENT);
    return pointer_is_refused(valid, NULL) && pointer_is_refused(empty, NULL);
}

static bool absurd_lengths_are_refused(const Call valid) {
    const size_t lengths[] = {(128 << 10) + 1, PTRDIFF_MAX, (size_t)PTRDIFF_MAX + 1, SIZE_MAX};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        Call call = valid;
        call.key.len = lengths[i];
        EXPECT(refused_unread(call, WINTERLEAF_BAD_ARGUMENT));

        call = valid;
        call.signature.len = lengths[i];
        EXPECT(refused_unread(call, WINTERLEAF_BAD_ARGUMENT));

        call = valid;
        call.message.len = lengths[i];
        if (call.message.len > PTRDIFF_MAX)
            EXPECT(refused_unread(call, WINTERLEAF_BAD_ARGUMENT));
    }
    return true;
}

static bool every_shorter_key_and_signature_is_refused(const Call valid) {
    for (Call call = valid; call.key.len-- > 0;)
        EXPECT(refused_unread(call, WINTERLEAF_BAD_KEY));
    for (Call call = valid; call.signature.len-- > 0;)
        EXPECT(refused_unread(call, WINTERLEAF_INVALID));
    return true;
}

static bool unknown_schemes_are_refused(const Call valid) {
    const winterleaf_scheme unknown[] = {0, WINTERLEAF_XMSSMT + 1, valid.scheme + 0x100, UINT32_MAX};
    for (size_t i = 0; i < sizeof unknown / sizeof *unknown; i++) {
        Call call = valid;
        call.scheme = unknown[i];
        EXPECT(refused_unread(call, WINTERLEAF_BAD_SCHEME));
    }
    return true;
}

/* Each read fails just after the bytes that were signed, so the signature is valid for all that came. */
static bool a_failed_read_is_never_valid(const Call valid) {
    Call longer = valid;
    longer.message.len += 16;
    const uint8_t *bytes = valid.message.bytes;
    const Slot failures[] = {{bytes, 0}, {bytes, 17}, {bytes, SIZE_MAX}, {NULL, 16}, {END_OF_MEMORY, 16}};
    for (size_t i = 0; i < sizeof failures / sizeof *failures; i++) {
        Source source = {valid.message, failures[i], 0};
        EXPECT(in_chunks(longer, read_source, &source) == WINTERLEAF_READ_FAILED);
        EXPECT(source.calls == 2);
    }
    EXPECT(in_chunks(valid, forget_the_chunk, NULL) == WINTERLEAF_READ_FAILED);
    return true;
}

static bool every_guard_holds(const Slot *scheme_and_key, const Slot *signature, const Slot *message) {
    const Slot key = {scheme_and_key->bytes + 1, scheme_and_key->len - 1};
    const Call valid = {scheme_and_key->bytes[0], key, *message, *signature};
    Source source = {*message, {NULL, 0}, 0};
    EXPECT(whole(valid) == WINTERLEAF_VALID);
    EXPECT(in_chunks(valid, read_source, &source) == WINTERLEAF_VALID);
    EXPECT(source.calls == 1);

    return null_pointers_are_refused(valid)
        && absurd_lengths_are_refused(valid)
        && pointer_is_refused(valid, END_OF_MEMORY)
        && every_shorter_key_and_signature_is_refused(valid)
        && unknown_schemes_are_refused(valid)
        && a_failed_read_is_never_valid(valid);
}

winterleaf_result check_image(const Slot *scheme_and_key, const Slot *signature, const Slot *message) {
    return every_guard_holds(scheme_and_key, signature, message) ? WINTERLEAF_VALID : WINTERLEAF_READ_FAILED;
}
