// Observables made of closed paths of links.
#include "validation/reference/state.h"

#include <math.h>

typedef double SiteTerm(const Reference *r, int site);

static double site_mean(Reference *r, SiteTerm *term) {
    PARALLEL_FOR (site, r->volume)
        r->terms[site] = term(r, site);
    return ordered_sum(r, r->terms, r->volume) / r->volume;
}

static double loop_value(Matrix loop) {
    return creal(trace(loop)) / COLOURS;
}

static Matrix plaquette(const Reference *r, int site, int mu, int nu) {
    return PATH(r, site, mu, nu, back(mu), back(nu));
}

static double spatial_plaquettes(const Reference *r, int site) {
    double sum = 0;
    for (int mu = 0; mu < TIME; mu++)
        sum += loop_value(plaquette(r, site, mu, (mu + 1) % TIME));
    return sum / 3;
}

static double temporal_plaquettes(const Reference *r, int site) {
    double sum = 0;
    for (int mu = 0; mu < TIME; mu++)
        sum += loop_value(plaquette(r, site, mu, TIME));
    return sum / 3;
}

static double rectangles(const Reference *r, int site) {
    double sum = 0;
    for (int mu = 0; mu < DIMENSIONS; mu++)
        for (int nu = 0; nu < DIMENSIONS; nu++)
            if (nu != mu)
                sum += loop_value(PATH(r, site, mu, mu, nu, back(mu), back(mu), back(nu)));
    return sum / 12;
}

static double parallelograms(const Reference *r, int site) {
    double sum = 0;
    for (int mu = 0; mu < DIMENSIONS; mu++)
        for (int nu = 0; nu < STEPS; nu++)
            for (int rho = 0; rho < STEPS; rho++)
                if (mu < nu % DIMENSIONS && nu % DIMENSIONS < rho % DIMENSIONS)
                    sum += loop_value(PATH(r, site, mu, nu, rho, back(mu), back(nu), back(rho)));
    return sum / 16;
}

static double link_traces(const Reference *r, int site) {
    double sum = 0;
    for (int mu = 0; mu < DIMENSIONS; mu++)
        sum += loop_value(r->links[link_at(site, mu)]);
    return sum / DIMENSIONS;
}

static double complex polyakov_line(const Reference *r, int site) {
    Matrix line = IDENTITY;
    for (int t = 0; t < r->backend.lattice.extent[TIME]; t++, site = r->next[site][TIME])
        line = mul(&line, &r->links[link_at(site, TIME)]);
    return trace(line) / COLOURS;
}

static double complex polyakov_loop(Reference *r) {
    int slice = r->volume / r->backend.lattice.extent[TIME];
    PARALLEL_FOR (site, slice)
        r->terms[site] = creal(polyakov_line(r, site));
    double real = ordered_sum(r, r->terms, slice);
    PARALLEL_FOR (site, slice)
        r->terms[site] = cimag(polyakov_line(r, site));
    return (real + I * ordered_sum(r, r->terms, slice)) / slice;
}

static Loops loops(Backend *backend, bool with_parallelogram) {
    Reference *r = reference_of(backend);
    return (Loops){.plaquette_spatial = site_mean(r, spatial_plaquettes),
                   .plaquette_temporal = site_mean(r, temporal_plaquettes),
                   .rectangle = site_mean(r, rectangles),
                   .parallelogram = with_parallelogram ? site_mean(r, parallelograms) : 0,
                   .link_trace = site_mean(r, link_traces),
                   .polyakov = polyakov_loop(r)};
}

static Matrix field_strength(const Reference *r, int site, int mu, int nu) {
    Matrix leaves = plaquette(r, site, mu, nu);
    accumulate(&leaves, 1, plaquette(r, site, nu, back(mu)));
    accumulate(&leaves, 1, plaquette(r, site, back(mu), back(nu)));
    accumulate(&leaves, 1, plaquette(r, site, back(nu), mu));
    return scaled(0.25, traceless_antihermitian(leaves));
}

// G is anti-Hermitian, so -tr(G G') = overlap(G, G'). With B_x = G_yz and so on, and E_i = G_it,
// the charge density is overlap(E, B) / (4 pi^2).
static Clover clover(Backend *backend) {
    Reference *r = reference_of(backend);
    enum { MAGNETIC, ELECTRIC, MIXED, PARTS };
    PARALLEL_FOR (site, r->volume) {
        double parts[PARTS] = {};
        for (int i = 0; i < TIME; i++) {
            Matrix b = field_strength(r, site, (i + 1) % TIME, (i + 2) % TIME);
            Matrix e = field_strength(r, site, i, TIME);
            parts[MAGNETIC] += overlap(&b, &b);
            parts[ELECTRIC] += overlap(&e, &e);
            parts[MIXED] += overlap(&e, &b);
        }
        for (int part = 0; part < PARTS; part++)
            r->terms[part * r->volume + site] = parts[part];
    }
    double sums[PARTS];
    for (int part = 0; part < PARTS; part++)
        sums[part] = ordered_sum(r, r->terms + part * r->volume, r->volume);
    return (Clover){.energy_spatial = sums[MAGNETIC] / r->volume,
                    .energy_temporal = sums[ELECTRIC] / r->volume,
                    .charge = sums[MIXED] / (4 * M_PI * M_PI),
                    .plaquette = mean_plaquette(loops(backend, false))};
}

// Straight lines of links, one from each site.
typedef struct {
    Matrix product;
    int end;
} Line;

static void lines_start(const Reference *r, Line *lines) {
    PARALLEL_FOR (site, r->volume)
        lines[site] = (Line){IDENTITY, site};
}

static void lines_extend(const Reference *r, Line *lines, int mu) {
    PARALLEL_FOR (site, r->volume) {
        Line *line = &lines[site];
        *line =
            (Line){mul(&line->product, &r->links[link_at(line->end, mu)]), r->next[line->end][mu]};
    }
}

static double mean_loop(Reference *r, const Line *across, const Line *up) {
    PARALLEL_FOR (site, r->volume) {
        Matrix lower = mul(&across[site].product, &up[across[site].end].product);
        Matrix upper = mul(&up[site].product, &across[up[site].end].product);
        r->terms[site] = overlap(&upper, &lower) / COLOURS;
    }
    return ordered_sum(r, r->terms, r->volume) / r->volume;
}

static void wilson_loops(Backend *backend, int max_r, int max_t, double *means) {
    Reference *r = reference_of(backend);
    Line *across = field_new(r, 2 * (size_t)r->volume, sizeof *across);
    if (!across)
        return;
    Line *up = across + r->volume;
    for (int i = 0; i < max_r * max_t; i++)
        means[i] = 0;
    for (int mu = 0; mu < TIME; mu++) {
        lines_start(r, across);
        for (int width = 0; width < max_r; width++) {
            lines_extend(r, across, mu);
            lines_start(r, up);
            for (int height = 0; height < max_t; height++) {
                lines_extend(r, up, TIME);
                means[width * max_t + height] += mean_loop(r, across, up) / 3;
            }
        }
    }
    free(across);
}

void install_loops(Backend *backend) {
    backend->loops = loops;
    backend->clover = clover;
    backend->wilson_loops = wilson_loops;
}
