/* The wolfSSL build: the small verifiers of LMS and XMSS over SHA-256, as wolfBoot chooses them. */

#define WOLFCRYPT_ONLY
#define WC_NO_HARDEN
#define WC_NO_RNG
#define NO_ASN
#define NO_DH
#define NO_DSA
#define NO_RSA
#define NO_WOLFSSL_MEMORY
#define SINGLE_THREADED

#define WOLFSSL_HAVE_LMS
#define WOLFSSL_WC_LMS_SMALL
#define WOLFSSL_LMS_VERIFY_ONLY

#define WOLFSSL_HAVE_XMSS
#define WOLFSSL_WC_XMSS_SMALL
#define WOLFSSL_XMSS_VERIFY_ONLY
