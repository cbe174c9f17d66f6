#include "physics/theory.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

static bool positive(double x) {
    return isfinite(x) && x > 0;
}

static bool check_gauge(const Theory *theory, Error *error) {
    bool one_loop = theory->gauge == GAUGE_ONE_LOOP;
    if (!isfinite(theory->beta) || theory->beta < 0)
        return error_set(error, STATUS_BAD_INPUT, "gauge.beta: must be 0 or more");
    if (theory->gauge == GAUGE_SYMANZIK) {
        if (theory->beta_convention == BETA_UNSTATED)
            return error_set(error, STATUS_BAD_INPUT,
                             "gauge.beta_convention: symanzik needs 6/g^2 or 10/g^2, since both "
                             "are in use (MILC and HotQCD: 10/g^2)");
    } else if (theory->beta_convention == (one_loop ? BETA_6_OVER_G2 : BETA_10_OVER_G2)) {
        return error_set(error, STATUS_BAD_INPUT,
                         "gauge.beta_convention: this action has only beta = %d/g^2",
                         one_loop ? 10 : 6);
    }
    if (one_loop && !(theory->u0 > 0 && theory->u0 <= 1))
        return error_set(error, STATUS_BAD_INPUT,
                         "gauge.u0: one_loop needs a tadpole factor above 0 and at most 1");
    if (!one_loop && theory->u0 != 0)
        return error_set(error, STATUS_BAD_INPUT, "gauge.u0: only one_loop has a tadpole factor");
    return true;
}

static bool check_flavour(const Theory *theory, int index, Error *error) {
    const Flavour *flavour = &theory->flavours[index];
    const char *problem = nullptr;
    double epsilon = theory_dirac(theory, index).naik_epsilon;
    if (!flavour->name[0])
        problem = "needs a name";
    else if (!positive(flavour->count))
        problem = "count must be positive";
    else if (!positive(flavour->mass))
        problem = "mass must be positive";
    else if (flavour->mass < 1e-8 || flavour->mass > 1e8)
        problem = "mass must be between 1e-8 and 1e8";
    else if (!isfinite(flavour->imaginary_mu) || !isfinite(epsilon))
        problem = "imaginary_mu and naik_epsilon must be finite";
    else if (theory->smearing.kind != SMEARING_HISQ && (flavour->naik_auto || epsilon != 0))
        problem = "only hisq has a naik_epsilon";
    else if (flavour->naik_auto && flavour->mass > 1.5)
        problem = "the series for naik_epsilon: auto fails above a mass of 1.5; give a number";
    for (int other = 0; other < index; other++)
        if (!strcmp(theory->flavours[other].name, flavour->name))
            problem = "two flavours have this name";
    return !problem ||
           error_set(error, STATUS_BAD_INPUT, "quarks.flavours: '%s': %s", flavour->name, problem);
}

bool theory_check(const Theory *theory, Error *error) {
    if (!check_gauge(theory, error))
        return false;
    const Smearing *smearing = &theory->smearing;
    if (smearing->kind == SMEARING_STOUT &&
        (smearing->stout_steps < 1 || smearing->stout_steps > MAX_STOUT_STEPS ||
         !isfinite(smearing->stout_rho)))
        return error_set(error, STATUS_BAD_INPUT, "quarks.stout: needs rho and 1 to %d steps",
                         MAX_STOUT_STEPS);
    if (theory->flavour_count < 0 || theory->flavour_count > MAX_FLAVOURS)
        return error_set(error, STATUS_BAD_INPUT, "quarks.flavours: at most %d", MAX_FLAVOURS);
    for (int f = 0; f < theory->flavour_count; f++)
        if (!check_flavour(theory, f, error))
            return false;
    return true;
}

static double total_count(const Theory *theory) {
    double total = 0;
    for (int f = 0; f < theory->flavour_count; f++)
        total += theory->flavours[f].count;
    return total;
}

static GaugeAction normalised_action(double beta, double c1) {
    return (GaugeAction){.plaquette = beta * (1 - 8 * c1), .rectangle = beta * c1};
}

GaugeAction theory_gauge_action(const Theory *theory) {
    double beta = theory->beta;
    switch (theory->gauge) {
    case GAUGE_SYMANZIK:
        if (theory->beta_convention == BETA_10_OVER_G2)
            return (GaugeAction){.plaquette = beta, .rectangle = -beta / 20};
        return normalised_action(beta, -1.0 / 12);
    case GAUGE_IWASAKI:
        return normalised_action(beta, -0.331);
    case GAUGE_DBW2:
        return normalised_action(beta, -1.4088);
    case GAUGE_ONE_LOOP: {
        double nf = total_count(theory), log_u0 = log(theory->u0);
        double scale = beta / (theory->u0 * theory->u0);
        return (GaugeAction){.plaquette = beta,
                             .rectangle = -scale * (1 - (0.6264 - 1.1746 * nf) * log_u0) / 20,
                             .parallelogram = scale * (0.0433 - 0.0156 * nf) * log_u0};
    }
    default:
        return (GaugeAction){.plaquette = beta};
    }
}

static double tree_level_epsilon(double mass) {
    double m2 = mass * mass;
    return m2 * (-27.0 / 40 + m2 * (327.0 / 1120 - m2 * (15607.0 / 268800 + m2 * 73697 / 3942400)));
}

Dirac theory_dirac(const Theory *theory, int flavour) {
    const Flavour *entry = &theory->flavours[flavour];
    Dirac dirac = {
        .smearing.kind = theory->smearing.kind,
        .naik_epsilon = entry->naik_auto ? tree_level_epsilon(entry->mass) : entry->naik_epsilon,
        .imaginary_mu = entry->imaginary_mu,
    };
    if (dirac.smearing.kind == SMEARING_STOUT) {
        dirac.smearing.stout_steps = theory->smearing.stout_steps;
        dirac.smearing.stout_rho = theory->smearing.stout_rho;
    }
    return dirac;
}

static void describe_gauge(const Theory *theory, FILE *out) {
    static const char *const titles[] = {"Wilson", "tree-level Symanzik", "Iwasaki", "DBW2",
                                         "one-loop tadpole-improved Symanzik"};
    GaugeAction action = theory_gauge_action(theory);
    bool ten = theory->gauge == GAUGE_ONE_LOOP || theory->beta_convention == BETA_10_OVER_G2;
    fprintf(out, "Gauge action: %s, beta = %d/g^2 = %.15g", titles[theory->gauge], ten ? 10 : 6,
            theory->beta);
    if (theory->gauge == GAUGE_ONE_LOOP)
        fprintf(out, ", u0 = %.15g, nf = %.15g", theory->u0, total_count(theory));
    fprintf(out, "\n  S_g = V [6 * %.12g (1 - P)", action.plaquette);
    if (action.rectangle != 0)
        fprintf(out, " + 12 * %.12g (1 - R)", action.rectangle);
    if (action.parallelogram != 0)
        fprintf(out, " + 16 * %.12g (1 - C)", action.parallelogram);
    fprintf(out, "]\n  with the mean Re tr / 3 of the plaquette P%s%s\n",
            action.rectangle != 0 ? ", the 1x2 rectangle R" : "",
            action.parallelogram != 0 ? ", the parallelogram C" : "");
}

static void describe_operator(const Smearing *smearing, FILE *out) {
    static const char *const titles[] = {"one-link staggered", "stout-smeared staggered", "HISQ"};
    fprintf(out, "Quarks: %s, antiperiodic in t\n", titles[smearing->kind]);
    fprintf(out, "  M = m + (1/2) sum_mu eta_mu(x) [X_mu(x) delta(x+mu)%s - h.c.]\n",
            smearing->kind == SMEARING_HISQ ? " + N_mu(x) delta(x+3mu)" : "");
    if (smearing->kind == SMEARING_NONE)
        fputs("  X = U\n", out);
    else if (smearing->kind == SMEARING_STOUT)
        fprintf(out, "  X = U after %d steps of U -> exp(%.15g TA(staples U^dag)) U\n",
                smearing->stout_steps, smearing->stout_rho);
    else
        fputs("  W = the U(3) projection of fat7(U), with path weights 1/8, 1/16, 1/64, 1/384\n"
              "  X = (1 + epsilon/8) W + the same 3-, 5- and 7-link paths of W - Lepage(W) / 8\n"
              "  N = -(1 + epsilon)/24 W W W\n",
              out);
}

void theory_describe(const Theory *theory, FILE *out) {
    describe_gauge(theory, out);
    if (theory->flavour_count)
        describe_operator(&theory->smearing, out);
    else
        fputs("Quarks: none\n", out);
    fputs("Weight: exp(-S_g)\n", out);
    for (int f = 0; f < theory->flavour_count; f++) {
        const Flavour *flavour = &theory->flavours[f];
        fprintf(out, "  * (det M)^(%.15g/4) for %s: m = %.15g", flavour->count, flavour->name,
                flavour->mass);
        if (theory->smearing.kind == SMEARING_HISQ)
            fprintf(out, ", epsilon = %.12g", theory_dirac(theory, f).naik_epsilon);
        if (flavour->imaginary_mu != 0)
            fprintf(out, ", exp(%.15g i) on each step forward in t", flavour->imaginary_mu);
        fputc('\n', out);
    }
}

// Chains in the little-endian bytes of a number; the two zeros count as one.
static uint64_t hash_number(uint64_t hash, double value) {
    value += 0.0;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    unsigned char bytes[8];
    for (int i = 0; i < 8; i++)
        bytes[i] = (unsigned char)(bits >> 8 * i);
    return XXH64(bytes, sizeof bytes, hash);
}

uint64_t theory_hash(const Theory *theory, const Lattice *lattice) {
    uint64_t hash = 0;
    for (int mu = 0; mu < DIMENSIONS; mu++)
        hash = hash_number(hash, lattice->extent[mu]);
    // The inputs stand in for the one-loop coefficients, whose logarithm may vary with the libm.
    bool ten = theory->gauge == GAUGE_SYMANZIK && theory->beta_convention == BETA_10_OVER_G2;
    const double gauge[] = {theory->gauge, ten, theory->beta, theory->u0};
    for (int i = 0; i < COUNT_OF(gauge); i++)
        hash = hash_number(hash, gauge[i]);
    for (int f = 0; f < theory->flavour_count; f++) {
        Dirac dirac = theory_dirac(theory, f);
        const double quark[] = {theory->flavours[f].count, theory->flavours[f].mass,
                                dirac.smearing.kind,       dirac.smearing.stout_steps,
                                dirac.smearing.stout_rho,  dirac.naik_epsilon,
                                dirac.imaginary_mu};
        for (int i = 0; i < COUNT_OF(quark); i++)
            hash = hash_number(hash, quark[i]);
    }
    return hash;
}
