/* Verifies with Mbed TLS: verify PUBLIC_KEY SIGNATURE FILE. See docs/firmware.md. */

#include <stdio.h>

#include <mbedtls/lms.h>
#include <psa/crypto.h>

#include "read_file.h"

int main(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "usage: %s PUBLIC_KEY SIGNATURE FILE\n", argv[0]);
        return 2;
    }
    struct file public_key = read_file(argv[1]);
    struct file signature = read_file(argv[2]);
    struct file image = read_file(argv[3]);

    mbedtls_lms_public_t key;
    mbedtls_lms_public_init(&key);
    /* LMS hashes through PSA, which must be started first. */
    if (psa_crypto_init() != PSA_SUCCESS
        || mbedtls_lms_import_public_key(&key, public_key.bytes, public_key.len) != 0) {
        fprintf(stderr, "Mbed TLS does not take this key\n");
        return 2;
    }
    int error = mbedtls_lms_verify(&key, image.bytes, image.len, signature.bytes, signature.len);
    mbedtls_lms_public_free(&key);
    puts(error == 0 ? "accepted" : "refused");
    return error == 0 ? 0 : 1;
}
