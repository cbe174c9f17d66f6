#include "physics/operators.h"

bool dirac_equal(const Dirac *a, const Dirac *b) {
    return a->smearing.kind == b->smearing.kind &&
           a->smearing.stout_steps == b->smearing.stout_steps &&
           a->smearing.stout_rho == b->smearing.stout_rho && a->naik_epsilon == b->naik_epsilon &&
           a->imaginary_mu == b->imaginary_mu && a->coarse == b->coarse;
}
