/* Times one round of wolfSSL on the set named. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <wolfssl/wolfcrypt/settings.h>
#include <wolfssl/wolfcrypt/wc_lms.h>
#include <wolfssl/wolfcrypt/wc_xmss.h>

enum { WHOLE_KEY = 1024, LOWER_TREES = 2 * WHOLE_KEY };
enum { MESSAGE = 32, SIGNATURE = 5120, STORE = 1 << 18 };

static byte messages[LOWER_TREES][MESSAGE], signatures[LOWER_TREES][SIGNATURE], store[STORE];
static word32 lengths[LOWER_TREES];
static WC_RNG rng;

#define CHECK(call) check(call, #call)

static void check(int status, const char *call) {
    if (status != 0) {
        fprintf(stderr, "%s gave %d\n", call, status);
        exit(1);
    }
}

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void report(const char *operation, int count, long long start) {
    printf("%s %d %lld\n", operation, count, (now() - start) / count);
}

/* The two schemes have the same functions under different prefixes. The key's store is memory.
 * With two levels, key generation includes the first signature, for the reason in round.rs. */
#define DEFINE_ROUND(Key, Status, SAVED, LOADED)                                                \
    static Status save_##Key(const byte *secret, word32 length, void *memory) {                 \
        CHECK(length > STORE);                                                                  \
        memcpy(memory, secret, length);                                                         \
        return SAVED;                                                                           \
    }                                                                                           \
    static Status load_##Key(byte *secret, word32 length, void *memory) {                       \
        memcpy(secret, memory, length);                                                         \
        return LOADED;                                                                          \
    }                                                                                           \
    static void round_##Key(Key *key, int levels, int count) {                                  \
        CHECK(wc_##Key##_SetWriteCb(key, save_##Key));                                          \
        CHECK(wc_##Key##_SetReadCb(key, load_##Key));                                           \
        CHECK(wc_##Key##_SetContext(key, store));                                               \
        long long start = now();                                                                \
        CHECK(wc_##Key##_MakeKey(key, &rng));                                                   \
        if (levels > 1)                                                                         \
            CHECK(wc_##Key##_Sign(key, signatures[0], &lengths[0], messages[0], MESSAGE));      \
        report("keygen", 1, start);                                                             \
        start = now();                                                                          \
        for (int i = 0; i < count; i++)                                                         \
            CHECK(wc_##Key##_Sign(key, signatures[i], &lengths[i], messages[i], MESSAGE));      \
        report("sign", count, start);                                                           \
        start = now();                                                                          \
        for (int i = 0; i < count; i++)                                                         \
            CHECK(wc_##Key##_Verify(key, signatures[i], lengths[i], messages[i], MESSAGE));     \
        report("verify", count, start);                                                         \
    }

DEFINE_ROUND(LmsKey, int, WC_LMS_RC_SAVED_TO_NV_MEMORY, WC_LMS_RC_READ_TO_MEMORY)
DEFINE_ROUND(XmssKey, enum wc_XmssRc, WC_XMSS_RC_SAVED_TO_NV_MEMORY, WC_XMSS_RC_READ_TO_MEMORY)

static void time_lms(enum wc_LmsParm set, int levels) {
    static LmsKey key;
    CHECK(wc_LmsKey_Init(&key, NULL, INVALID_DEVID));
    CHECK(wc_LmsKey_SetLmsParm(&key, set));
    round_LmsKey(&key, levels, levels > 1 ? LOWER_TREES : WHOLE_KEY);
}

static void time_xmss(const char *set, int levels) {
    static XmssKey key;
    CHECK(wc_XmssKey_Init(&key, NULL, INVALID_DEVID));
    CHECK(wc_XmssKey_SetParamStr(&key, set));
    /* It does not sign with a key's last leaf. */
    round_XmssKey(&key, levels, levels > 1 ? LOWER_TREES : WHOLE_KEY - 1);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: wolfssl SET\n", stderr);
        return 2;
    }
    CHECK(wc_InitRng(&rng));
    memset(signatures, 1, sizeof signatures); /* Takes the page faults before the timing. */
    for (int i = 0; i < LOWER_TREES; i++) {
        messages[i][6] = (byte)(i >> 8);
        messages[i][7] = (byte)i;
        lengths[i] = SIGNATURE;
    }

    if (strcmp(argv[1], "LMS_SHA256_M32_H10_W4") == 0)
        time_lms(WC_LMS_PARM_L1_H10_W4, 1);
    else if (strcmp(argv[1], "LMS_SHA256_M32_H10_W8") == 0)
        time_lms(WC_LMS_PARM_L1_H10_W8, 1);
    else if (strcmp(argv[1], "LMS_SHAKE_M32_H10_W4") == 0)
        time_lms(WC_LMS_PARM_SHAKE_L1_H10_W4, 1);
    else if (strcmp(argv[1], "HSS_SHA256_M32_H10_W4+H10_W4") == 0)
        time_lms(WC_LMS_PARM_L2_H10_W4, 2);
    else if (strncmp(argv[1], "XMSS-", 5) == 0)
        time_xmss(argv[1], 1);
    else if (strcmp(argv[1], "XMSSMT-SHA2_20/2_256") == 0)
        time_xmss(argv[1], 2);
    return 0;
}
