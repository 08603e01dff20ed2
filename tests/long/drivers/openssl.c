/* Every cipher and digest, in both directions, and a signature with each kind of key. */
#include "sums.h"

#include <openssl/evp.h>
#include <openssl/rsa.h>

static void try_cipher(EVP_CIPHER *cipher, void *unused)
{
    (void)unused;
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    for (int i = 0; i < 2 * LENGTHS && EVP_CIPHER_get_mode(cipher) != EVP_CIPH_WRAP_MODE; i++) {
        int size = 0;
        if (EVP_CipherInit(context, cipher, input + 100, input + 200, i % 2) > 0 &&
            EVP_CipherUpdate(context, output, &size, input, lengths[i / 2]) > 0)
            add(output, size);
    }
    EVP_CIPHER_CTX_free(context);
    print_sum(EVP_CIPHER_get0_name(cipher));
}

static void try_digest(EVP_MD *digest, void *unused)
{
    (void)unused;
    unsigned size;
    for (int i = 0; i < LENGTHS; i++)
        if (EVP_Digest(input, lengths[i], output, &size, digest, NULL))
            add(output, size);
    print_sum(EVP_MD_get0_name(digest));
}

static void try_key(EVP_PKEY *key)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    size_t size = sizeof output;
    sum = EVP_DigestSignInit(context, NULL, NULL, NULL, key) + EVP_DigestSign(context, output, &size, input, 100);
    for (int length = 100; length <= 101; length++)
        sum = 4 * sum + EVP_DigestVerifyInit(context, NULL, NULL, NULL, key) +
              EVP_DigestVerify(context, output, size, input, length);
    EVP_MD_CTX_free(context);
    print_sum(EVP_PKEY_get0_type_name(key));
}

int main(void)
{
    static const char *const curves[] = { "P-224", "P-256", "P-384", "P-521", "sect163k1" };
    EVP_CIPHER_do_all_provided(NULL, try_cipher, NULL);
    EVP_MD_do_all_provided(NULL, try_digest, NULL);
    for (size_t i = 0; i < sizeof curves / sizeof *curves; i++)
        try_key(EVP_PKEY_Q_keygen(NULL, NULL, "EC", curves[i]));
    try_key(EVP_PKEY_Q_keygen(NULL, NULL, "ED25519"));
    try_key(EVP_PKEY_Q_keygen(NULL, NULL, "ED448"));
    try_key(EVP_RSA_gen(1024));
    return 0;
}
