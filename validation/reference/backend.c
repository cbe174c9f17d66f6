#include "validation/reference.h"

#include "validation/reference/smearing.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

void *field_new(Reference *r, size_t count, size_t size) {
    void *field = failed(r) ? nullptr : calloc(count, size);
    if (!field)
        error_set(&r->backend.error, STATUS_BAD_INPUT,
                  "not enough memory for the CPU reference: a field of %zu bytes was refused",
                  count * size);
    return field;
}

Matrix *link_fields_new(Reference *r, int count) {
    return field_new(r, (size_t)count * link_count(r), sizeof(Matrix));
}

static double pairwise_sum(const double *terms, int count) {
    if (count > 16)
        return pairwise_sum(terms, count / 2) + pairwise_sum(terms + count / 2, count - count / 2);
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += terms[i];
    return sum;
}

double ordered_sum(Reference *r, const double *terms, int count) {
    double sum = pairwise_sum(terms, count);
    r->counters.invalid_values += !isfinite(sum);
    return sum;
}

double largest_term(Reference *r, int count) {
    double largest = 0;
    for (int i = 0; i < count; i++)
        largest = isnan(r->terms[i]) ? INFINITY : fmax(largest, r->terms[i]);
    r->counters.invalid_values += !isfinite(largest);
    return largest;
}

double complex gaussian_pair(Noise noise, int64_t site, int draw) {
    uint32_t words[4];
    noise_words(noise, site, draw, words);
    uint64_t a = words[0] | (uint64_t)words[1] << 32 | 1, b = words[2] | (uint64_t)words[3] << 32;
    // Near 1, only the distance from 1 holds all the digits of the logarithm.
    double logarithm = a >> 63 ? log1p(-(double)-a * 0x1p-64) : log((double)a * 0x1p-64);
    double angle = 2 * M_PI * 0x1p-64 * (b >> 63 ? -(double)-b : (double)b);
    return sqrt(-2 * logarithm) * (cos(angle) + I * sin(angle));
}

static void destroy(Backend *backend) {
    Reference *r = reference_of(backend);
    if (!r)
        return;
    free(r->next);
    free(r->third);
    free(r->sites[EVEN]);
    free(r->sites[ODD]);
    free(r->terms);
    free(r->links);
    free(r->smeared.stages);
    free(r->hopping.one);
    free(r->hopping.three);
    free(r);
}

static void finish(Backend *) {
}

static Counters take_counters(Backend *backend) {
    Reference *r = reference_of(backend);
    Counters counters = r->counters;
    r->counters = (Counters){};
    return counters;
}

static void tabulate_sites(Reference *r) {
    const Lattice *lattice = &r->backend.lattice;
    PARALLEL_FOR (index, r->volume) {
        Site site = site_at(lattice, index);
        r->sites[site_parity(site)][index / 2] = index;
        for (int step = 0; step < STEPS; step++) {
            int mu = step % DIMENSIONS, sign = step == mu ? 1 : -1;
            r->next[index][step] = (int)site_index(lattice, site_shift(lattice, site, mu, sign));
            r->third[index][step] =
                (int)site_index(lattice, site_shift(lattice, site, mu, 3 * sign));
        }
    }
}

Backend *reference_backend_create(const Lattice *lattice, Error *error) {
    int64_t volume = lattice_volume(lattice);
    if (volume > INT_MAX / DIMENSIONS) {
        error_set(error, STATUS_BAD_INPUT, "the CPU reference holds at most %d sites in memory",
                  INT_MAX / DIMENSIONS);
        return nullptr;
    }
    Reference *r = allocate(1, sizeof *r);
    Backend *backend = &r->backend;
    *backend = (Backend){.lattice = *lattice,
                         .name = "CPU reference",
                         .destroy = destroy,
                         .finish = finish,
                         .take_counters = take_counters};
    install_links(backend);
    install_loops(backend);
    install_momenta(backend);
    install_gauge_force(backend);
    install_quark_fields(backend);
    install_dirac(backend);
    install_solver(backend);
    install_quark_force(backend);

    r->volume = (int)volume;
    r->threaded = volume > 512; // below that, waking the threads costs what they save
    r->next = field_new(r, volume, sizeof *r->next);
    r->third = field_new(r, volume, sizeof *r->third);
    r->sites[EVEN] = field_new(r, volume / 2, sizeof(int));
    r->sites[ODD] = field_new(r, volume / 2, sizeof(int));
    r->terms = field_new(r, link_count(r), sizeof(double));
    r->links = link_fields_new(r, 1);
    if (failed(r)) {
        error_forward(error, &backend->error);
        destroy(backend);
        return nullptr;
    }
    tabulate_sites(r);
    PARALLEL_FOR (link, link_count(r))
        r->links[link] = IDENTITY;
    return backend;
}

int64_t reference_bytes_needed(const Workload *workload) {
    int64_t link_fields = 1 + workload->saved_links, quark_fields = workload->quark_fields;
    if (workload->quarks) {
        const SmearingMethod *method = smearing_method(workload->smearing);
        int hopping = method->naik ? 2 : 1, gradients = method->naik ? 3 : 1;
        link_fields +=
            method->stage_count(workload->smearing) + hopping + gradients + method->scratch_fields;
        int poles = workload->force_poles > workload->full_poles ? workload->force_poles
                                                                 : workload->full_poles;
        quark_fields += 2 * poles + 5;
    } else {
        link_fields += 1; // the lines of Wilson loops
    }
    int64_t tables = sizeof(int) * (2 * STEPS + 1) + sizeof(double) * DIMENSIONS;
    int64_t per_site =
        tables + link_fields * DIMENSIONS * (int64_t)sizeof(Matrix) +
        (int64_t)sizeof(Algebra) * DIMENSIONS * (workload->momenta + workload->force_momenta) +
        quark_fields * (int64_t)sizeof(Vector) / 2;
    return per_site * lattice_volume(&workload->lattice);
}
