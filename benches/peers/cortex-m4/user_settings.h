/* The wolfSSL build: verification alone, for one scheme and one hash. `run` defines which. */

#define WOLFCRYPT_ONLY
#define SINGLE_THREADED
#define WC_NO_HARDEN
#define WC_NO_RNG
#define NO_FILESYSTEM
#define WOLFSSL_NO_SOCK
#define NO_WRITEV
#define NO_AES
#define NO_ASN
#define NO_DH
#define NO_DSA
#define NO_MD5
#define NO_RSA
#define NO_SHA

#ifdef SCHEME_HSS
#define WOLFSSL_HAVE_LMS
#define WOLFSSL_LMS_VERIFY_ONLY
#else
#define WOLFSSL_HAVE_XMSS
#define WOLFSSL_XMSS_VERIFY_ONLY
#define WOLFSSL_WC_XMSS_MIN_HASH_SIZE 256
#define WOLFSSL_WC_XMSS_MAX_HASH_SIZE 256
#endif

#ifdef HASH_SHAKE256
#define WOLFSSL_SHA3
#define WOLFSSL_SHAKE256
#define WOLFSSL_LMS_SHAKE256
#endif

#ifdef THUMB2_ASSEMBLY
#define WOLFSSL_ARMASM
#define WOLFSSL_ARMASM_THUMB2
#define WOLFSSL_ARMASM_NO_HW_CRYPTO
#define WOLFSSL_ARMASM_NO_NEON
#define WOLFSSL_ARM_ARCH 7
#endif
