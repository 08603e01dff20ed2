/* Every cipher in every mode that it has, and every digest. */
#include "sums.h"

#include <gcrypt.h>

enum { LAST_ALGORITHM = 330, LAST_MODE = 16 };

static void try_cipher(int algorithm, int mode)
{
    gcry_cipher_hd_t cipher;
    if (gcry_cipher_open(&cipher, algorithm, mode, 0))
        return;
    size_t key_size = gcry_cipher_get_algo_keylen(algorithm) * (mode == GCRY_CIPHER_MODE_XTS ? 2 : 1);
    for (int i = 0; i < 2 * LENGTHS && !gcry_cipher_setkey(cipher, input + 100, key_size); i++) {
        gcry_cipher_setiv(cipher, input + 200,
                          mode == GCRY_CIPHER_MODE_OCB ? 12 : gcry_cipher_get_algo_blklen(algorithm));
        if (!(i % 2 ? gcry_cipher_encrypt : gcry_cipher_decrypt)(cipher, output, sizeof output, input, lengths[i / 2]))
            add(output, lengths[i / 2]);
    }
    gcry_cipher_close(cipher);
}

static void ignore_message(void *unused, int level, const char *format, va_list arguments)
{
    (void)unused, (void)level, (void)format, (void)arguments;
}

int main(void)
{
    gcry_set_log_handler(ignore_message, NULL);
    gcry_check_version(NULL);
    for (int algorithm = 1; algorithm <= LAST_ALGORITHM; algorithm++) {
        if (!gcry_cipher_test_algo(algorithm)) {
            for (int mode = 1; mode <= LAST_MODE; mode++)
                try_cipher(algorithm, mode);
            print_sum(gcry_cipher_algo_name(algorithm));
        }
        if (!gcry_md_test_algo(algorithm) && gcry_md_get_algo_dlen(algorithm)) {
            for (int i = 0; i < LENGTHS; i++) {
                gcry_md_hash_buffer(algorithm, output, input, lengths[i]);
                add(output, gcry_md_get_algo_dlen(algorithm));
            }
            print_sum(gcry_md_algo_name(algorithm));
        }
    }
    return 0;
}
