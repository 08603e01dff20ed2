/* Arithmetic on numbers of each small size, and of enough large ones to reach each algorithm. */
#include "sums.h"

#include <gmp.h>

static void square(mpz_ptr result, mpz_srcptr a, mpz_srcptr b)
{
    mpz_mul(result, a, a);
    mpz_addmul_ui(result, b, 12345);
    mpz_submul_ui(result, a, 54321);
}

static void power(mpz_ptr result, mpz_srcptr a, mpz_srcptr b)
{
    mpz_powm_ui(result, a, 1234567, b);
}

static void by_words(mpz_ptr result, mpz_srcptr a, mpz_srcptr b)
{
    mpz_mul_2exp(result, a, mpz_popcount(a) + mpz_fdiv_ui(b, 1009) + mpz_fdiv_ui(b, -3UL) % 7);
    mpz_tdiv_q_ui(result, result, 1000003);
    mpz_fdiv_q_2exp(result, result, 3 + mpz_hamdist(a, b) % 64);
    mpz_sqrt(result, result);
}

int main(void)
{
    static void (*const operations[])(mpz_ptr, mpz_srcptr, mpz_srcptr) = {
        mpz_add, mpz_sub, mpz_mul, mpz_tdiv_q, mpz_mod, mpz_gcd, mpz_lcm, mpz_and, mpz_xor, square, power, by_words,
    };
    mpz_t a, b, result;
    mpz_inits(a, b, result, NULL);
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        for (int words = 1; words < 2000; words += 1 + words / 20 * 6)
            for (int part = 1; part <= 4; part++) {
                mpz_import(a, words, 1, 8, 0, 0, input + 8);
                mpz_import(b, 1 + words * part / 4, 1, 8, 0, 0, input + INPUT_SIZE / 2);
                operations[i](result, a, b);
                add(mpz_limbs_read(result), mpz_size(result) * sizeof(mp_limb_t));
            }
        print_sum("operation");
    }
    return gmp_printf("factorial %Zd\n", (mpz_fac_ui(result, 2000), result)) < 0;
}
