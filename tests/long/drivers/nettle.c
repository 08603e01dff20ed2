/* Every digest, cipher and authenticated cipher. */
#include "sums.h"

#include <nettle/nettle-meta.h>

static _Alignas(64) char context[1 << 14];

int main(void)
{
    for (const struct nettle_hash *const *hash = nettle_get_hashes(); *hash; hash++) {
        (*hash)->init(context);
        for (int i = 0; i < LENGTHS; i++)
            (*hash)->update(context, lengths[i], input);
        (*hash)->digest(context, (*hash)->digest_size, output);
        add(output, (*hash)->digest_size);
        print_sum((*hash)->name);
    }
    for (const struct nettle_cipher *const *cipher = nettle_get_ciphers(); *cipher; cipher++) {
        for (int i = 0; i < 2 * LENGTHS; i++) {
            int length = lengths[i / 2] & -16;
            (i % 2 ? (*cipher)->set_encrypt_key : (*cipher)->set_decrypt_key)(context, input + 100);
            (i % 2 ? (*cipher)->encrypt : (*cipher)->decrypt)(context, length, output, input);
            add(output, length);
        }
        print_sum((*cipher)->name);
    }
    for (const struct nettle_aead *const *cipher = nettle_get_aeads(); *cipher; cipher++) {
        for (int i = 0; i < LENGTHS; i++) {
            (*cipher)->set_encrypt_key(context, input + 100);
            (*cipher)->set_nonce(context, input + 200);
            (*cipher)->encrypt(context, lengths[i], output, input);
            (*cipher)->digest(context, (*cipher)->digest_size, output + lengths[i]);
            add(output, lengths[i] + (*cipher)->digest_size);
        }
        print_sum((*cipher)->name);
    }
    return 0;
}
