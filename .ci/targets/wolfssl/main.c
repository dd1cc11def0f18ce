/* Calls wolfSSL as wolfBoot does: wolfssl-verify PUBLIC_KEY SIGNATURE DIGEST.
 *
 * The lines of wolfBoot's .config come from the environment. With no arguments, it only says whether
 * wolfSSL has that LMS set. wolfSSL is GPLv3, so this is a program of its own. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <wolfssl/wolfcrypt/settings.h>
#include <wolfssl/wolfcrypt/wc_lms.h>
#include <wolfssl/wolfcrypt/wc_xmss.h>

#include "read_file.h"

static void require(int condition, const char *otherwise)
{
    if (!condition) {
        fprintf(stderr, "%s\n", otherwise);
        exit(2);
    }
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    require(value != NULL, name);
    return value;
}

static int set_up_lms(LmsKey *key)
{
    int levels = atoi(setting("LMS_LEVELS"));
    int height = atoi(setting("LMS_HEIGHT"));
    int winternitz = atoi(setting("LMS_WINTERNITZ"));
    require(wc_LmsKey_Init(key, NULL, INVALID_DEVID) == 0, "wolfSSL did not start");
    return wc_LmsKey_SetParameters(key, levels, height, winternitz);
}

static int verify_lms(struct file public_key, struct file signature, struct file digest)
{
    LmsKey key;
    require(set_up_lms(&key) == 0, "wolfSSL lacks this set");
    require(wc_LmsKey_ImportPubRaw(&key, public_key.bytes, public_key.len) == 0, "wrong form of key");
    return wc_LmsKey_Verify(&key, signature.bytes, signature.len, digest.bytes, digest.len);
}

static int verify_xmss(struct file public_key, struct file signature, struct file digest)
{
    XmssKey key;
    require(wc_XmssKey_Init(&key, NULL, INVALID_DEVID) == 0, "wolfSSL did not start");
    require(wc_XmssKey_SetParamStr(&key, setting("XMSS_PARAMS")) == 0, "wolfSSL lacks this set");
    require(wc_XmssKey_ImportPubRaw(&key, public_key.bytes, public_key.len) == 0, "wrong form of key");
    return wc_XmssKey_Verify(&key, signature.bytes, signature.len, digest.bytes, digest.len);
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        LmsKey key;
        puts(set_up_lms(&key) == 0 ? "known" : "unknown");
        return 0;
    }
    require(argc == 4, "usage: wolfssl-verify PUBLIC_KEY SIGNATURE DIGEST");
    struct file public_key = read_file(argv[1]);
    struct file signature = read_file(argv[2]);
    struct file digest = read_file(argv[3]);
    require(signature.len == (size_t)atol(setting("IMAGE_SIGNATURE_SIZE")), "wrong size of signature");

    int is_lms = strcmp(setting("SIGN"), "LMS") == 0;
    int error = (is_lms ? verify_lms : verify_xmss)(public_key, signature, digest);
    puts(error == 0 ? "accepted" : "refused");
    return error == 0 ? 0 : 1;
}
