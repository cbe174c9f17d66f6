#include "gpu/gaussian_tables.h"

#include <stdint.h>

#include <mpfr.h>

static uint64_t fixed_point(mpfr_t value, int fraction_bits, mpfr_rnd_t rounding) {
    mpfr_mul_2si(value, value, fraction_bits, MPFR_RNDN);
    return mpfr_get_uj(value, rounding);
}

void gaussian_tables_build(GaussianTables *tables) {
    mpfr_t x, y;
    mpfr_inits2(128, x, y, (mpfr_ptr) nullptr);
    for (unsigned i = 0; i < TABLE_LENGTH; i++) {
        uint64_t *entry = tables->entries[TABLE_LOG][i];
        mpfr_set_ui(x, 255 - i, MPFR_RNDN);
        mpfr_div_ui(x, x, 257 + i, MPFR_RNDZ);
        entry[0] = fixed_point(x, 64, MPFR_RNDZ);
        mpfr_set_uj_2exp(x, entry[0], -64, MPFR_RNDN);
        mpfr_log1p(x, x, MPFR_RNDN);
        entry[1] = fixed_point(x, 64, MPFR_RNDN);

        entry = tables->entries[TABLE_ROOT][i];
        mpfr_set_d(x, (i + 0.5) / 256, MPFR_RNDN);
        mpfr_rec_sqrt(x, x, MPFR_RNDN);
        entry[0] = i < 64 ? 0 : fixed_point(x, 62, MPFR_RNDN);
        entry[1] = 0;

        entry = tables->entries[TABLE_ANGLE][i];
        mpfr_const_pi(x, MPFR_RNDN);
        mpfr_mul_d(x, x, i / 512.0, MPFR_RNDN);
        mpfr_sin_cos(y, x, x, MPFR_RNDN);
        entry[0] = fixed_point(x, 63, MPFR_RNDN);
        entry[1] = fixed_point(y, 63, MPFR_RNDN);
    }
    mpfr_clears(x, y, (mpfr_ptr) nullptr);
    mpfr_free_cache();
}
