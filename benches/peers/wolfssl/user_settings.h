/* The wolfSSL build: hashes, LMS and XMSS, set for speed. */

#define WOLFCRYPT_ONLY
#define SINGLE_THREADED
#define WC_NO_HARDEN
#define NO_AES
#define NO_ASN
#define NO_DH
#define NO_DSA
#define NO_RSA

#ifdef __x86_64__
#define WOLFSSL_X86_64_BUILD
#define USE_INTEL_SPEEDUP
#endif

#define WOLFSSL_SHA3
#define WOLFSSL_SHAKE128
#define WOLFSSL_SHAKE256

#define WOLFSSL_HAVE_LMS
#define WOLFSSL_LMS_SHAKE256
#define WOLFSSL_LMS_MAX_LEVELS 2
/* Each lower tree is built when it is needed, which has the better mean. */
#define WOLFSSL_LMS_NO_SIGN_SMOOTHING
/* Together these keep every node of a tree of height 10. */
#define WOLFSSL_LMS_ROOT_LEVELS 10
#define WOLFSSL_LMS_CACHE_BITS 10

#define WOLFSSL_HAVE_XMSS
/* The tree traversal keeps more nodes, and so rebuilds fewer leaves for each signature. */
#define WOLFSSL_XMSS_LARGE_SECRET_KEY
