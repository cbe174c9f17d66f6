// The gauge field itself: transfers, copies and products along paths.
#include "validation/reference/state.h"

#include <math.h>
#include <string.h>

static void write_links(Backend *backend, int64_t first, int64_t count, const Matrix *links) {
    Reference *r = reference_of(backend);
    if (failed(r))
        return;
    memcpy(r->links + DIMENSIONS * first, links, DIMENSIONS * count * sizeof *links);
    links_changed(r);
}

static void read_links(Backend *backend, int64_t first, int64_t count, Matrix *links) {
    const Reference *r = reference_of(backend);
    memcpy(links, r->links + DIMENSIONS * first, DIMENSIONS * count * sizeof *links);
}

static SavedLinks *save_links(Backend *backend) {
    Reference *r = reference_of(backend);
    Matrix *copy = link_fields_new(r, 1);
    if (copy)
        read_links(backend, 0, r->volume, copy);
    return (SavedLinks *)copy;
}

static void restore_links(Backend *backend, const SavedLinks *saved) {
    write_links(backend, 0, reference_of(backend)->volume, (const Matrix *)saved);
}

static void free_links(Backend *, SavedLinks *saved) {
    free(saved);
}

static double reunitarise(Backend *backend) {
    Reference *r = reference_of(backend);
    if (failed(r))
        return NAN;
    PARALLEL_FOR (link, link_count(r)) {
        Matrix change = r->links[link];
        r->links[link] = project_su3(change);
        accumulate(&change, -1, r->links[link]);
        double largest = 0;
        FOR_COLOURS (i)
            FOR_COLOURS (j)
                largest =
                    fmax(largest, fmax(fabs(creal(change.e[i][j])), fabs(cimag(change.e[i][j]))));
        r->terms[link] = isfinite(overlap(&change, &change)) ? largest : INFINITY;
    }
    links_changed(r);
    return largest_term(r, link_count(r));
}

Matrix path_product(const Reference *r, int site, const int *steps, int length) {
    Matrix product = IDENTITY;
    for (int i = 0; i < length; i++) {
        int step = steps[i], next = r->next[site][step];
        if (step < DIMENSIONS) {
            const Matrix *link = &r->links[link_at(site, step)];
            product = i ? mul(&product, link) : *link;
        } else {
            const Matrix *link = &r->links[link_at(next, back(step))];
            product = i ? mul_adj(&product, link) : adjoint(*link);
        }
        site = next;
    }
    return product;
}

void install_links(Backend *backend) {
    backend->write_links = write_links;
    backend->read_links = read_links;
    backend->save_links = save_links;
    backend->restore_links = restore_links;
    backend->free_links = free_links;
    backend->reunitarise = reunitarise;
}
