#include "app/storage/survey.h"

#include "app/output.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Rounding to single precision moves an entry by 3e-7 at most.
static const double UNITARITY_LIMIT = 1e-5;

constexpr int SITES_WORTH_THREADS = 8192;

// Threads take whole xy planes, and these are summed in order.
struct PlaneNotes {
    Checksum checksum;
    double traces, plaquettes;
    int64_t flawed_link; // the first in the plane, or -1
    double change;       // of that link on re-unitarising; NaN if it is not finite
};

static int64_t plane_sites(const Survey *survey) {
    return survey->sites / survey->request.lattice.extent[2];
}

bool survey_begin(Survey *survey, SurveyRequest request, const char *path, Error *error) {
    *survey = (Survey){.request = request,
                       .sites = lattice_volume(&request.lattice) / request.lattice.extent[TIME]};
    size_t slice_size = survey->sites * DIMENSIONS * sizeof(Matrix);
    int slices = request.with_plaquette ? COUNT_OF(survey->slices) : 1;
    survey->bytes = malloc(survey->sites * site_size(request.encoding));
    survey->hash = XXH3_createState();
    bool allocated = survey->bytes && survey->hash;
    for (int i = 0; i < slices; i++)
        allocated &= (survey->slices[i] = malloc(slice_size)) != nullptr;
    if (!allocated)
        return error_set(error, STATUS_FAULT, "%s: out of host memory for time slices of %s", path,
                         bytes_phrase((int64_t)slice_size).text);
    survey->planes = allocate(request.lattice.extent[2], sizeof(PlaneNotes));
    survey->links = survey->slices[0];
    XXH3_64bits_reset(survey->hash);
    return true;
}

void survey_end(Survey *survey) {
    for (int i = 0; i < COUNT_OF(survey->slices); i++)
        free(survey->slices[i]);
    free(survey->bytes);
    free(survey->planes);
    XXH3_freeState(survey->hash);
}

static bool is_finite(const Matrix *link) {
    const double *reals = (const double *)link->e;
    for (int i = 0; i < 2 * COLOURS * COLOURS; i++)
        if (!isfinite(reals[i]))
            return false;
    return true;
}

static PlaneNotes pass_plane(const Survey *survey, int z, SliceStep step) {
    Encoding encoding = survey->request.encoding;
    int64_t sites = plane_sites(survey), first = z * sites;
    Matrix *links = survey->links + DIMENSIONS * first;
    char *bytes = survey->bytes + first * site_size(encoding);
    if (step == SLICE_ENCODE)
        payload_encode(encoding, links, sites, bytes);
    else
        payload_decode(encoding, bytes, sites, links);

    PlaneNotes notes = {
        .checksum = payload_checksum(encoding, bytes, survey->time * survey->sites + first, sites),
        .flawed_link = -1};
    for (int64_t i = 0; i < DIMENSIONS * sites; i++) {
        Matrix projected = links[i];
        double change = link_reunitarise(&projected);
        if (!(change <= UNITARITY_LIMIT) && notes.flawed_link < 0) {
            notes.flawed_link = DIMENSIONS * first + i;
            notes.change = !is_finite(&links[i]) ? NAN : isnan(change) ? 1 : change;
        }
        if (step == SLICE_PROJECT)
            links[i] = projected;
        notes.traces += creal(links[i].e[0][0] + links[i].e[1][1] + links[i].e[2][2]);
    }
    return notes;
}

static void describe_flaw(Survey *survey, const PlaneNotes *notes) {
    Site site = site_at(&survey->request.lattice, notes->flawed_link / DIMENSIONS);
    char how[80] = "is not finite (NaN or infinity)";
    if (!isnan(notes->change))
        snprintf(how, sizeof how, "is not unitary: it misses SU(3) by %.2g", notes->change);
    snprintf(survey->flaw, sizeof survey->flaw, "the %c link at site (%d, %d, %d, %d) %s",
             "xyzt"[notes->flawed_link % DIMENSIONS], site.x[0], site.x[1], site.x[2], survey->time,
             how);
}

// A complex number in one vector register: the plaquette is most of the work of reading a file.
typedef double Pair [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]];

static inline void multiply(const Matrix *a, const Matrix *b, Pair product[COLOURS][COLOURS]) {
    const Pair(*right)[COLOURS] = (const Pair(*)[COLOURS])b->e;
#pragma GCC unroll 3
    for (int i = 0; i < COLOURS; i++)
#pragma GCC unroll 3
        for (int j = 0; j < COLOURS; j++) {
            const double complex *row = a->e[i];
            Pair by_real = creal(row[0]) * right[0][j] + creal(row[1]) * right[1][j] +
                           creal(row[2]) * right[2][j];
            Pair by_imaginary = cimag(row[0]) * right[0][j] + cimag(row[1]) * right[1][j] +
                                cimag(row[2]) * right[2][j];
            product[i][j] = by_real + (Pair){-by_imaginary[1], by_imaginary[0]};
        }
}

// The sum of Re tr over the six plaquettes of a site, from its links and its forward neighbours'.
static double site_plaquettes(const Matrix *here, const Matrix *const ahead[DIMENSIONS]) {
    Pair sum = {};
    for (int mu = 1; mu < DIMENSIONS; mu++)
        for (int nu = 0; nu < mu; nu++) {
            Pair one_way[COLOURS][COLOURS], other_way[COLOURS][COLOURS];
            multiply(&here[mu], &ahead[mu][nu], one_way);
            multiply(&here[nu], &ahead[nu][mu], other_way);
            for (int i = 0; i < COLOURS; i++)
                sum += one_way[i][0] * other_way[i][0] + one_way[i][1] * other_way[i][1] +
                       one_way[i][2] * other_way[i][2];
        }
    return sum[0] + sum[1];
}

static void add_plaquettes(Survey *survey, const Matrix *slice, const Matrix *later) {
    const Lattice *lattice = &survey->request.lattice;
    int64_t sites = plane_sites(survey);
#pragma omp parallel for schedule(dynamic) if (survey->sites >= SITES_WORTH_THREADS)
    for (int z = 0; z < lattice->extent[2]; z++) {
        double sum = 0;
        for (int64_t index = z * sites; index < (z + 1) * sites; index++) {
            Site site = site_at(lattice, index);
            const Matrix *ahead[DIMENSIONS] = {[TIME] = later + DIMENSIONS * index};
            for (int mu = 0; mu < TIME; mu++)
                ahead[mu] =
                    slice + DIMENSIONS * site_index(lattice, site_shift(lattice, site, mu, 1));
            sum += site_plaquettes(slice + DIMENSIONS * index, ahead);
        }
        survey->planes[z].plaquettes = sum;
    }
    for (int z = 0; z < lattice->extent[2]; z++)
        survey->totals.plaquette += survey->planes[z].plaquettes;
}

static Matrix *slice_at(const Survey *survey, int time) {
    return survey->slices[time == 0 || !survey->request.with_plaquette ? 0 : 1 + time % 2];
}

const Matrix *survey_slice(Survey *survey, SliceStep step) {
    const SurveyRequest *request = &survey->request;
    Totals *totals = &survey->totals;
#pragma omp parallel for schedule(dynamic) if (survey->sites >= SITES_WORTH_THREADS)
    for (int z = 0; z < request->lattice.extent[2]; z++)
        survey->planes[z] = pass_plane(survey, z, step);
    for (int z = 0; z < request->lattice.extent[2]; z++) {
        const PlaneNotes *notes = &survey->planes[z];
        totals->checksum = checksum_join(request->encoding, totals->checksum, notes->checksum);
        totals->link_trace += notes->traces;
        if (notes->flawed_link >= 0 && !survey->flaw[0])
            describe_flaw(survey, notes);
    }

    const Matrix *links = survey->links;
    if (request->with_hash)
        XXH3_64bits_update(survey->hash, links, survey->sites * DIMENSIONS * sizeof(Matrix));
    if (request->with_plaquette && survey->time > 0)
        add_plaquettes(survey, slice_at(survey, survey->time - 1), links);
    survey->links = slice_at(survey, ++survey->time);
    if (survey->time < request->lattice.extent[TIME])
        return links;

    if (request->with_plaquette)
        add_plaquettes(survey, links, slice_at(survey, 0));
    double volume = (double)lattice_volume(&request->lattice);
    totals->plaquette /= 6 * COLOURS * volume;
    totals->link_trace /= DIMENSIONS * COLOURS * volume;
    totals->hash = XXH3_64bits_digest(survey->hash);
    return links;
}
