// HISQ: Y = F1[U], W = Y (Y^dag Y)^(-1/2), X = F2[W] + (epsilon / 8) W and
// N = -((1 + epsilon) / 24) W W W.
//
// The path sums F nest. With nu, rho and sigma along the three other axes, in any order,
//     F[U]_mu = c1 U + sum_nu S_nu[c3 U + cL S_nu[U] + sum_rho S_rho[c5 U + c7 S_sigma[U]]] - 6 cL
//     U
// where the last term takes out the paths of S_nu[S_nu[U]] that retrace their steps.
#include "validation/reference/smearing.h"

#include <math.h>

typedef struct {
    double c1, c3, c5, c7, lepage;
} PathSum;

static const PathSum LEVEL_1 = {1.0 / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384, 0};
static const PathSum LEVEL_2 = {1, 1.0 / 16, 1.0 / 64, 1.0 / 384, -1.0 / 8};
static const double EPSILON_WEIGHT = 1.0 / 8, NAIK_WEIGHT = -1.0 / 24;

enum { STAGE_Y, STAGE_W, STAGE_ONE, STAGE_ONE_BY_EPSILON, STAGE_THREE, STAGES };
constexpr int SIDES = DIMENSIONS - 1;
constexpr int SCRATCH_FIELDS = 4;

// The brackets of F for one mu. The other axes are numbered k = 0, 1, 2.
typedef struct {
    int mu, axis[SIDES];
    Rungs links;
    Rungs inner[SIDES];                     // S_k[U]
    Rungs five[SIDES];                      // c5 U + c7 S_k[U]
    Rungs three[SIDES];                     // the argument of the outermost S_k
    Rungs by_three[SIDES], by_inner[SIDES]; // gradients, in the chain rule
} Nest;

static Nest nest_build(const Reference *r, PathSum c, const Matrix *u, int mu, Matrix *scratch) {
    Nest n = {.mu = mu, .links = rungs_of(u, mu)};
    Rungs *groups[] = {n.inner, n.five, n.three, n.by_three, n.by_inner};
    for (int k = 0; k < SIDES; k++) {
        n.axis[k] = (mu + 1 + k) % DIMENSIONS;
        for (int group = 0; group < COUNT_OF(groups); group++)
            groups[group][k] = (Rungs){scratch + (size_t)(SIDES * group + k) * r->volume, 1};
    }
    PARALLEL_FOR (site, r->volume)
        for (int k = 0; k < SIDES; k++) {
            *rung(n.inner[k], site) = staple(r, u, n.links, site, mu, n.axis[k]);
            *rung(n.five[k], site) = scaled(c.c5, *rung(n.links, site));
            accumulate(rung(n.five[k], site), c.c7, *rung(n.inner[k], site));
        }
    PARALLEL_FOR (site, r->volume)
        for (int k = 0; k < SIDES; k++) {
            int l = (k + 1) % SIDES, m = (k + 2) % SIDES;
            Matrix sum = scaled(c.c3, *rung(n.links, site));
            accumulate(&sum, 1, staple(r, u, n.five[m], site, mu, n.axis[l]));
            accumulate(&sum, 1, staple(r, u, n.five[l], site, mu, n.axis[m]));
            accumulate(&sum, c.lepage, *rung(n.inner[k], site));
            *rung(n.three[k], site) = sum;
        }
    return n;
}

static void path_sum(const Reference *r, PathSum c, const Matrix *u, Matrix *out, Matrix *scratch) {
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        Nest n = nest_build(r, c, u, mu, scratch);
        PARALLEL_FOR (site, r->volume) {
            Matrix sum = scaled(c.c1 - 6 * c.lepage, *rung(n.links, site));
            for (int k = 0; k < SIDES; k++)
                accumulate(&sum, 1, staple(r, u, n.three[k], site, mu, n.axis[k]));
            out[link_at(site, mu)] = sum;
        }
    }
}

// One staple S_k[a], whose gradient is g: adds to the gradient by its sides, and returns that by a.
static Matrix staple_pull_back(const Reference *r, const Nest *n, const Matrix *u, Matrix *by_u,
                               Rungs a, Rungs g, int site, int k) {
    accumulate(&by_u[link_at(site, n->axis[k])], 1,
               staple_side_gradient(r, u, a, g, site, n->mu, n->axis[k]));
    return staple(r, u, g, site, n->mu, n->axis[k]);
}

// Adds the gradient by U to `by_u`, undoing the brackets from the outside in.
static void path_sum_pull_back(const Reference *r, PathSum c, const Matrix *u, const Matrix *by_out,
                               Matrix *by_u, Matrix *scratch) {
    for (int mu = 0; mu < DIMENSIONS; mu++) {
        const Nest n = nest_build(r, c, u, mu, scratch);
        Rungs g = rungs_of(by_out, mu), by_links = rungs_of(by_u, mu);
        PARALLEL_FOR (site, r->volume) {
            accumulate(rung(by_links, site), c.c1 - 6 * c.lepage, *rung(g, site));
            for (int k = 0; k < SIDES; k++) {
                Matrix by_three = staple_pull_back(r, &n, u, by_u, n.three[k], g, site, k);
                accumulate(rung(by_links, site), c.c3, by_three);
                *rung(n.by_three[k], site) = by_three;
            }
        }
        PARALLEL_FOR (site, r->volume)
            for (int k = 0; k < SIDES; k++) {
                int l = (k + 1) % SIDES, m = (k + 2) % SIDES;
                Matrix by_five =
                    staple_pull_back(r, &n, u, by_u, n.five[k], n.by_three[l], site, m);
                accumulate(&by_five, 1,
                           staple_pull_back(r, &n, u, by_u, n.five[k], n.by_three[m], site, l));
                accumulate(rung(by_links, site), c.c5, by_five);
                *rung(n.by_inner[k], site) = scaled(c.c7, by_five);
                accumulate(rung(n.by_inner[k], site), c.lepage, *rung(n.by_three[k], site));
            }
        PARALLEL_FOR (site, r->volume)
            for (int k = 0; k < SIDES; k++)
                accumulate(rung(by_links, site), 1,
                           staple_pull_back(r, &n, u, by_u, n.links, n.by_inner[k], site, k));
    }
}

// With Y = L s R^dag, the projection is W = L R^dag and its change is
//     dW = L Omega R^dag,  Omega_ij = (B - B^dag)_ij / (s_i + s_j),  B = L^dag dY R.
// That map is its own adjoint. Replaces the gradient by W with that by Y; true if it was filtered.
static bool projection_pull_back(const Matrix *y, double filter, Matrix *gradient) {
    Svd svd = singular_values(y);
    double *s = svd.values, smallest = fmin(s[0], fmin(s[1], s[2]));
    bool filtered = smallest * smallest < filter;
    for (int i = 0; i < COLOURS && filtered; i++)
        s[i] = sqrt(s[i] * s[i] + filter);
    Matrix b = adj_mul(&svd.left, gradient), omega;
    b = mul(&b, &svd.right);
    FOR_COLOURS (i)
        FOR_COLOURS (j)
            omega.e[i][j] = (b.e[i][j] - conj(b.e[j][i])) / (s[i] + s[j]);
    omega = mul(&svd.left, &omega);
    *gradient = mul_adj(&omega, &svd.right);
    return filtered;
}

// The link n steps further along its own direction, for n from -2 to 2.
static int link_along(const Reference *r, int link, int n) {
    int site = link / DIMENSIONS, mu = link % DIMENSIONS;
    for (int i = 0; i < abs(n); i++)
        site = r->next[site][n > 0 ? mu : back(mu)];
    return link_at(site, mu);
}

// A link is the first, the middle and the last of three Naik links.
static Matrix naik_pull_back(const Reference *r, const Matrix *w, const Matrix *by_three,
                             int link) {
    int before[] = {link_along(r, link, -1), link_along(r, link, -2)};
    int after[] = {link_along(r, link, 1), link_along(r, link, 2)};
    Matrix pair = mul(&w[after[0]], &w[after[1]]);
    Matrix sum = mul_adj(&by_three[link], &pair);
    pair = adj_mul(&w[before[0]], &by_three[before[0]]);
    accumulate(&sum, 1, mul_adj(&pair, &w[after[0]]));
    pair = mul(&w[before[1]], &w[before[0]]);
    accumulate(&sum, 1, adj_mul(&pair, &by_three[before[1]]));
    return scaled(NAIK_WEIGHT, sum);
}

static int stage_count(Smearing) {
    return STAGES;
}

static QuarkLinks smear(Reference *r, Smearing, Matrix *stages) {
    size_t size = link_count(r);
    Matrix *y = stages + STAGE_Y * size, *w = stages + STAGE_W * size;
    QuarkLinks links = {.one = stages + STAGE_ONE * size,
                        .one_by_epsilon = stages + STAGE_ONE_BY_EPSILON * size,
                        .three = stages + STAGE_THREE * size};
    Matrix *scratch = link_fields_new(r, SCRATCH_FIELDS);
    if (!scratch)
        return links;
    path_sum(r, LEVEL_1, r->links, y, scratch);
    PARALLEL_FOR (link, link_count(r)) {
        Svd svd = singular_values(&y[link]);
        w[link] = mul_adj(&svd.left, &svd.right);
    }
    path_sum(r, LEVEL_2, w, links.one, scratch);
    PARALLEL_FOR (link, link_count(r)) {
        Matrix pair = mul(&w[link], &w[link_along(r, link, 1)]);
        links.three[link] = scaled(NAIK_WEIGHT, mul(&pair, &w[link_along(r, link, 2)]));
        links.one_by_epsilon[link] = scaled(EPSILON_WEIGHT, w[link]);
    }
    free(scratch);
    return links;
}

static void pull_back(Reference *r, Smearing smearing, const Matrix *stages, QuarkLinks gradient) {
    size_t size = link_count(r);
    const Matrix *y = stages + STAGE_Y * size, *w = stages + STAGE_W * size;
    Matrix *scratch = link_fields_new(r, SCRATCH_FIELDS);
    if (!scratch)
        return;
    Matrix *by_w = gradient.one_by_epsilon;
    PARALLEL_FOR (link, link_count(r)) {
        by_w[link] = scaled(EPSILON_WEIGHT, by_w[link]);
        accumulate(&by_w[link], 1, naik_pull_back(r, w, gradient.three, link));
    }
    path_sum_pull_back(r, LEVEL_2, w, gradient.one, by_w, scratch);

    Matrix *by_y = by_w;
    PARALLEL_FOR (link, link_count(r)) {
        r->terms[link] = projection_pull_back(&y[link], smearing.force_filter, &by_y[link]);
        gradient.one[link] = (Matrix){};
    }
    r->counters.filtered_links += (int64_t)ordered_sum(r, r->terms, link_count(r));
    path_sum_pull_back(r, LEVEL_1, r->links, by_y, gradient.one, scratch);
    free(scratch);
}

const SmearingMethod HISQ_METHOD = {.naik = true,
                                    .scratch_fields = SCRATCH_FIELDS,
                                    .stage_count = stage_count,
                                    .smear = smear,
                                    .pull_back = pull_back};
