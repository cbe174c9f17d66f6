// Fields to and from the host, in pieces that fit the staging buffer.
#include "gpu/links.h"
#include "gpu/operations.h"

#include <math.h>
#include <string.h>

// Converts `sites` sites between the caller's array, from its site `done`, and the staging buffer.
typedef void Stage(void *staged, const void *values, int64_t done, int64_t sites);
typedef void Unstage(void *values, const void *staged, int64_t done, int64_t sites);

static int64_t site_words(const TransferArgs *args) {
    return (int64_t)args->directions * args->components * args->words;
}

// Sets up the piece after `done` sites and returns its size; 0 if there is nothing more to do.
static int64_t next_piece(Gpu *gpu, TransferArgs *args, int64_t first, int64_t count,
                          int64_t done) {
    int64_t room = STAGING_BYTES / (8 * site_words(args));
    args->host = gpu->staging.address;
    args->first = (uint32_t)(first + done);
    args->count = (uint32_t)(count - done < room ? count - done : room);
    return gpu_failed(gpu) ? 0 : args->count;
}

static void move_piece(Gpu *gpu, TransferArgs args, bool to_host) {
    Kernel kernel = KERNEL(transfer, PRECISION_FULL, .options = {to_host, args.directions});
    LAUNCH(gpu, kernel, args.count * site_words(&args), args);
    stream_finish(&gpu->stream);
}

static void upload(Gpu *gpu, TransferArgs args, int64_t first, int64_t count, const void *values,
                   Stage *stage) {
    stream_finish(&gpu->stream); // a sum may still be on its way from the staging buffer
    for (int64_t done = 0; next_piece(gpu, &args, first, count, done); done += args.count) {
        stage(gpu->staging.mapped, values, done, args.count);
        move_piece(gpu, args, false);
    }
}

static void download(Gpu *gpu, TransferArgs args, int64_t first, int64_t count, void *values,
                     Unstage *unstage) {
    for (int64_t done = 0; next_piece(gpu, &args, first, count, done); done += args.count) {
        move_piece(gpu, args, true);
        unstage(values, gpu->staging.mapped, done, args.count);
    }
}

static void stage_links(void *staged, const void *values, int64_t done, int64_t sites) {
    const double units = ldexp(1, LINK_BITS);
    int64_t *part = staged;
    const Matrix *links = (const Matrix *)values + DIMENSIONS * done;
    for (int64_t n = 0; n < DIMENSIONS * sites; n++)
        for (int column = 0; column < 2; column++)
            for (int row = 0; row < COLOURS; row++) {
                *part++ = llrint(units * creal(links[n].e[row][column]));
                *part++ = llrint(units * cimag(links[n].e[row][column]));
            }
}

static void unstage_links(void *values, const void *staged, int64_t done, int64_t sites) {
    const double unit = ldexp(1, -LINK_BITS);
    const int64_t *part = staged;
    Matrix *links = (Matrix *)values + DIMENSIONS * done;
    for (Matrix *u = links; u < links + DIMENSIONS * sites; u++) {
        for (int k = 0; k < 2 * COLOURS; k++, part += 2)
            u->e[k % COLOURS][k / COLOURS] = unit * ((double)part[0] + I * (double)part[1]);
        for (int i = 0; i < COLOURS; i++) {
            int j = (i + 1) % COLOURS, k = (i + 2) % COLOURS;
            u->e[i][2] = conj(u->e[j][0] * u->e[k][1] - u->e[k][0] * u->e[j][1]);
        }
    }
}

static void unstage_momenta(void *values, const void *staged, int64_t done, int64_t sites) {
    Algebra *momenta = (Algebra *)values + DIMENSIONS * done;
    const int64_t *component = staged;
    for (int64_t n = 0; n < DIMENSIONS * sites; n++)
        for (int a = 0; a < GENERATORS; a++)
            momenta[n].e[a] = ldexp((double)*component++, -MOMENTUM_BITS);
}

static void stage_quark(void *staged, const void *values, int64_t done, int64_t sites) {
    memcpy(staged, (const Vector *)values + done, sites * sizeof(Vector));
}

static void unstage_quark(void *values, const void *staged, int64_t done, int64_t sites) {
    memcpy((Vector *)values + done, staged, sites * sizeof(Vector));
}

static TransferArgs link_layout(const Gpu *gpu) {
    return (TransferArgs){
        .field = gpu->links, .directions = DIMENSIONS, .components = 6, .words = 2};
}

static TransferArgs quark_layout(const QuarkField *quark) {
    return (TransferArgs){
        .field = {{quark->address}}, .directions = 1, .components = COLOURS, .words = 2};
}

static void write_links(Backend *backend, int64_t first, int64_t count, const Matrix *links) {
    Gpu *gpu = gpu_of(backend);
    links_will_change(gpu);
    upload(gpu, link_layout(gpu), first, count, links, stage_links);
}

static void read_links(Backend *backend, int64_t first, int64_t count, Matrix *links) {
    Gpu *gpu = gpu_of(backend);
    download(gpu, link_layout(gpu), first, count, links, unstage_links);
}

static void read_momenta(Backend *backend, const Momenta *momenta, int64_t first, int64_t count,
                         Algebra *values) {
    TransferArgs layout = {
        .field = momenta->field, .directions = DIMENSIONS, .components = GENERATORS, .words = 1};
    download(gpu_of(backend), layout, first, count, values, unstage_momenta);
}

static void write_quark(Backend *backend, QuarkField *quark, const Vector *values) {
    Gpu *gpu = gpu_of(backend);
    upload(gpu, quark_layout(quark), 0, gpu->globals.region.half_volume, values, stage_quark);
}

static void read_quark(Backend *backend, const QuarkField *quark, Vector *values) {
    Gpu *gpu = gpu_of(backend);
    download(gpu, quark_layout(quark), 0, gpu->globals.region.half_volume, values, unstage_quark);
}

void gpu_install_transfers(Backend *backend) {
    backend->write_links = write_links;
    backend->read_links = read_links;
    backend->read_momenta = read_momenta;
    backend->write_quark = write_quark;
    backend->read_quark = read_quark;
}
