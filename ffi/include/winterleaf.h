/* Verification of LMS and HSS (RFC 8554, RFC 9858), and of XMSS and XMSS^MT (RFC 8391, SP 800-208).
 *
 * Link with libwinterleaf_ffi.a. The functions use no heap and need no setting up, and any number of
 * threads may call them at once. Keys and signatures are in the RFCs' encodings, at any alignment.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */

#ifndef WINTERLEAF_H
#define WINTERLEAF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A key's bytes do not always tell the schemes apart, so the caller names one. The types here are
 * integers because the size of an enum depends on the compiler's options. */
typedef uint32_t winterleaf_scheme;

#define WINTERLEAF_LMS 1    /* One bare tree: RFC 8554, section 5. */
#define WINTERLEAF_HSS 2    /* One to eight levels, with their count in front: RFC 8554, section 6. */
#define WINTERLEAF_XMSS 3   /* RFC 8391, section 4.1. */
#define WINTERLEAF_XMSSMT 4 /* RFC 8391, section 4.2. */

/* Accept a message only if the result == WINTERLEAF_VALID. No result is 0, so `if (result)` is always
 * true. The valid one differs in at least 12 bits from each of the others, and from 0. */
typedef int32_t winterleaf_result;

/* The signature is this key's, for this message. */
#define WINTERLEAF_VALID 0x3CA5965A
/* The signature is malformed, or this key did not make it for this message. */
#define WINTERLEAF_INVALID (-1)
/* The key is not one of this scheme, or the library was built without its hash. */
#define WINTERLEAF_BAD_KEY (-2)
/* The scheme is unknown, or the library was built without it. */
#define WINTERLEAF_BAD_SCHEME (-3)
/* A pointer is null, the key or the signature is above 128 KiB, the message is above PTRDIFF_MAX, or a
 * buffer runs past the end of memory. */
#define WINTERLEAF_BAD_ARGUMENT (-4)
/* The reader gave no bytes, more than were left, or a chunk that is null or runs past the end of memory. */
#define WINTERLEAF_READ_FAILED (-5)

#if defined(__GNUC__)
#define WINTERLEAF_MUST_USE __attribute__((warn_unused_result))
#else
#define WINTERLEAF_MUST_USE
#endif

/* Verifies a message that is in memory.
 *
 * No pointer may be null, even with a length of 0. The lengths of the key and the signature must be
 * exact, without padding. No buffer may change during the call, as some bytes are read twice. */
WINTERLEAF_MUST_USE winterleaf_result winterleaf_verify(
    winterleaf_scheme scheme,
    const uint8_t *key, size_t key_len,
    const uint8_t *message, size_t message_len,
    const uint8_t *signature, size_t signature_len);

/* Gives the next chunk of a message, which starts at `offset` and has `remaining` bytes to come.
 *
 * It points `*chunk` at 1 to `remaining` bytes and returns how many, or returns 0 if it cannot read.
 * The bytes must stay as they are until the reader is called again or the verification returns, so
 * one buffer can serve every chunk. It must return, and neither throw nor `longjmp`. */
typedef size_t (*winterleaf_reader)(void *context, size_t offset, size_t remaining, const uint8_t **chunk);

/* Verifies a message of `message_len` bytes that `reader` gives in chunks.
 *
 * Each byte is asked for once, in order. The reader is not called again after a failed read, nor at all
 * if the key or the signature is malformed. `context` is only passed on to it, and may be null.
 * The rules of winterleaf_verify hold for the other arguments. */
WINTERLEAF_MUST_USE winterleaf_result winterleaf_verify_chunks(
    winterleaf_scheme scheme,
    const uint8_t *key, size_t key_len,
    winterleaf_reader reader, void *context, size_t message_len,
    const uint8_t *signature, size_t signature_len);

#ifdef __cplusplus
}
#endif

#endif
