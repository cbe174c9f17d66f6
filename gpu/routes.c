#include "gpu/routes.h"

#include "gpu/smearing.h"

#include <ctype.h>
#include <string.h>

const char *const ARITHMETIC_NAMES[3] = {"auto", "fp64", "double-float"};

static bool has_word(const char *text, const char *word) {
    for (const char *at = text; (at = strcasestr(at, word)); at++)
        if ((at == text || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[strlen(word)]))
            return true;
    return false;
}

// A multiply-add in double-float is about 14 operations in fp32. These cards run fp64 at a quarter
// of that rate or more, and the others at 1/16 or less.
static bool has_fast_fp64(const GpuInfo *info) {
    static const char *const MODELS[] = {
        "P100", "GP100", "V100",  "V100S", "GV100", "TITAN V", "A30",      "A100", "A800",   "H100",
        "H200", "H800",  "GH200", "B100",  "B200",  "GB200",   "Instinct", "VII",  "GPU Max"};
    for (int i = 0; i < COUNT_OF(MODELS); i++)
        if (has_word(info->name, MODELS[i]))
            return true;
    return !info->hardware;
}

bool gpu_route(const GpuInfo *info, GpuOptions options, GpuRoute *route, Error *error) {
    Capabilities masked = options.masked;
    bool fp64 = info->has.fp64 && !masked.fp64;
    if (!fp64 && options.arithmetic == ARITHMETIC_FP64)
        return error_set(error, STATUS_BAD_INPUT, "device.arithmetic is fp64, which %s on %s",
                         info->has.fp64 ? "device.mask hides" : "is missing", info->name);
    if (options.arithmetic != ARITHMETIC_AUTO)
        *route = (GpuRoute){options.arithmetic, .reason = "device.arithmetic says so"};
    else if (!fp64)
        *route = (GpuRoute){ARITHMETIC_DOUBLE_FLOAT,
                            .reason = info->has.fp64 ? "fp64 is masked" : "the device has no fp64"};
    else if (has_fast_fp64(info))
        *route = (GpuRoute){ARITHMETIC_FP64, .reason = "this kind of device has fast fp64"};
    else
        *route = (GpuRoute){ARITHMETIC_DOUBLE_FLOAT, .reason = "this kind of device has slow fp64"};
    route->uses = (Capabilities){.fp64 = route->arithmetic == ARITHMETIC_FP64,
                                 .int64_atomics = info->has.int64_atomics && !masked.int64_atomics,
                                 .subgroups = info->has.subgroups && !masked.subgroups,
                                 .fma = route->arithmetic != ARITHMETIC_FP64 && !masked.fma};
    return true;
}

Route route_links(const Smearing *smearing, Precision precision, bool coarse) {
    const SmearingSteps *steps = smearing_steps(smearing);
    bool naik = steps && steps->naik;
    if (precision == PRECISION_FULL)
        return (Route){naik,
                       naik    ? FORMAT_WIDE_MATRIX
                       : steps ? FORMAT_SU3
                               : FORMAT_GAUGE,
                       FORMAT_WIDE_U3};
    if (coarse)
        return (Route){naik, naik ? FORMAT_COARSE_MATRIX : FORMAT_COARSE_SU3, FORMAT_COARSE_U3};
    return (Route){naik, naik ? FORMAT_PACKED_MATRIX : FORMAT_PACKED_SU3, FORMAT_PACKED_U3};
}

int route_bytes(const Smearing *smearing, Precision precision) {
    Route route = route_links(smearing, precision, false);
    return (route.one_hop == FORMAT_GAUGE ? 0 : link_bytes(route.one_hop, precision)) +
           (route.naik ? link_bytes(route.three_hop, precision) : 0);
}

static void describe_links(const Smearing *smearing, Precision precision, bool coarse,
                           const char *full, FILE *out) {
    static const char *const NAMES[] = {
        [FORMAT_WIDE_MATRIX] = "49-bit matrices",   [FORMAT_SU3] = "two columns",
        [FORMAT_WIDE_U3] = "eleven 46-bit reals",   [FORMAT_PACKED_MATRIX] = "21-bit matrices",
        [FORMAT_PACKED_SU3] = "ten 22-bit reals",   [FORMAT_PACKED_U3] = "eleven 17-bit reals",
        [FORMAT_COARSE_MATRIX] = "14-bit matrices", [FORMAT_COARSE_SU3] = "ten 18-bit reals",
        [FORMAT_COARSE_U3] = "eleven 11-bit reals", [FORMAT_GAUGE] = "the gauge field itself",
    };
    Route route = route_links(smearing, precision, coarse);
    fprintf(out, "%s; links: %s (%d B)", precision == PRECISION_FULL ? full : "fp32",
            NAMES[route.one_hop], link_bytes(route.one_hop, precision));
    if (route.naik)
        fprintf(out, "; Naik links: %s (%d B)", NAMES[route.three_hop],
                link_bytes(route.three_hop, precision));
    fputc('\n', out);
}

void gpu_describe_routes(const Workload *workload, const GpuRoute *route, FILE *out) {
    const char *arithmetic = ARITHMETIC_NAMES[route->arithmetic];
    fprintf(out, "  full precision: %s\n    (%s)\n", arithmetic, route->reason);
    bool full = workload->force_precision == PRECISION_FULL;
    fprintf(out,
            "  link update: %s shears, added as integers on a grid of 2^-%d\n"
            "    (anything coarser would leave SU(3), and so sample the wrong measure)\n"
            "  forces: %s, added to the momenta in 64-bit fixed point\n"
            "    (%s)\n",
            arithmetic, LINK_BITS, full ? arithmetic : "fp32",
            full
                ? "md.force_precision is full"
                : "trajectories reverse exactly, so rounding can cost acceptance but adds no bias");
    if (!workload->quarks)
        return;
    fputs("  solves in the force: ", out);
    describe_links(&workload->smearing, workload->force_precision, false, arithmetic, out);
    if (!full) {
        fputs("  the same if md.force_precision is coarse: ", out);
        describe_links(&workload->smearing, PRECISION_FORCE, true, arithmetic, out);
        fputs("    (their time is the links' traffic; the tuner takes these if dH will not show "
              "it)\n",
              out);
    }
    fputs("  heat bath, energies and measurements: ", out);
    describe_links(&workload->smearing, PRECISION_FULL, false, arithmetic, out);
    fputs("    (an error here would bias the ensemble, and grows with the volume)\n"
          "  long solves of measurements: passes as in a mixed force, each corrected in full\n",
          out);
}
