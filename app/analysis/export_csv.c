#include "app/analysis/export.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void put_name(gzFile out, const char *name) {
    bool quoted = strpbrk(name, ",\"\r\n") != nullptr;
    if (quoted)
        gzputc(out, '"');
    for (; *name; name++) {
        if (*name == '"')
            gzputc(out, '"');
        gzputc(out, *name);
    }
    if (quoted)
        gzputc(out, '"');
}

// The field is empty if there is no value.
static void put_next(gzFile out, double value) {
    gzputc(out, ',');
    if (isfinite(value))
        gzprintf(out, "%.17g", value);
}

void export_estimates_csv(const Analysis *analysis, gzFile out) {
    gzputs(out, "name,index,mean,error,tau_int,tau_int_error,samples\n");
    for (int i = 0; i < analysis->quantities->count; i++) {
        const Quantity *quantity = &analysis->quantities->items[i];
        for (int c = 0; c < quantity->width && quantity->role != ROLE_DIAGNOSTIC; c++) {
            const Estimate *estimate = &quantity->estimates[c];
            put_name(out, quantity->name);
            put_next(out, quantity->shape.rank ? (double)c : NAN);
            put_next(out, estimate->mean);
            put_next(out, estimate->error);
            put_next(out, estimate->tau_int);
            put_next(out, estimate->tau_error);
            gzprintf(out, ",%" PRId64 "\n", estimate->samples);
        }
    }
}

static void put_history(gzFile out, const Replica *replica, int r, const Samples *columns,
                        int count) {
    int64_t *next = allocate(count, sizeof(int64_t));
    for (int c = 0; c < count; c++)
        next[c] = columns[c].first[r];
    for (int64_t row = 0; row < replica->observables->rows; row++) {
        int64_t trajectory = replica->observables->start + 1 + row;
        gzprintf(out, "%d,%" PRId64 ",%d", r, trajectory, replica_keeps(replica, trajectory));
        for (int c = 0; c < count; c++) {
            bool present =
                next[c] < columns[c].first[r + 1] && columns[c].trajectory[next[c]] == trajectory;
            put_next(out, present ? columns[c].values[next[c]++] : NAN);
        }
        gzputc(out, '\n');
    }
    free(next);
}

void export_history_csv(const Analysis *analysis, gzFile out) {
    const Ensemble *ensemble = analysis->ensemble;
    Samples *columns = allocate(ensemble->primary_count, sizeof(Samples));
    int count = 0;
    gzputs(out, "replica,trajectory,averaged");
    for (int i = 0; i < ensemble->primary_count; i++)
        if (ensemble->primaries[i].shape.rank == 0) {
            gzputc(out, ',');
            put_name(out, ensemble->primaries[i].name);
            columns[count++] =
                ensemble_samples(ensemble, &ensemble->primaries[i], WITH_THERMALISATION);
        }
    gzputc(out, '\n');
    for (int r = 0; r < ensemble->replica_count; r++)
        put_history(out, &ensemble->replicas[r], r, columns, count);
    for (int c = 0; c < count; c++)
        samples_free(&columns[c]);
    free(columns);
}
