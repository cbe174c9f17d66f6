#include "gpu/routes.h"

#include "gpu/smearing.h"

Route route_links(const Smearing *smearing, Precision precision) {
    const SmearingSteps *steps = smearing_steps(smearing);
    bool full = precision == PRECISION_FULL;
    if (steps && steps->naik)
        return (Route){.naik = true,
                       .one_hop = full ? FORMAT_WIDE_MATRIX : FORMAT_PACKED_MATRIX,
                       .three_hop = full ? FORMAT_WIDE_U3 : FORMAT_PACKED_U3};
    return (Route){.one_hop = !full ? FORMAT_PACKED_SU3 : steps ? FORMAT_SU3 : FORMAT_GAUGE};
}

int route_bytes(const Smearing *smearing, Precision precision) {
    Route route = route_links(smearing, precision);
    return (route.one_hop == FORMAT_GAUGE ? 0 : link_bytes(route.one_hop, precision)) +
           (route.naik ? link_bytes(route.three_hop, precision) : 0);
}

static void describe_links(const Smearing *smearing, Precision precision, FILE *out) {
    static const char *const NAMES[] = {
        [FORMAT_WIDE_MATRIX] = "49-bit matrices",
        [FORMAT_SU3] = "two columns",
        [FORMAT_WIDE_U3] = "two 45-bit columns and a phase",
        [FORMAT_PACKED_MATRIX] = "21-bit matrices",
        [FORMAT_PACKED_SU3] = "two 21-bit columns",
        [FORMAT_PACKED_U3] = "two 16-bit columns and a phase",
        [FORMAT_GAUGE] = "the gauge field itself",
    };
    Route route = route_links(smearing, precision);
    fprintf(out, "%s; links: %s (%d B)", precision == PRECISION_FULL ? "fp64" : "fp32",
            NAMES[route.one_hop], link_bytes(route.one_hop, precision));
    if (route.naik)
        fprintf(out, "; Naik links: %s (%d B)", NAMES[route.three_hop],
                link_bytes(route.three_hop, precision));
    fputc('\n', out);
}

void gpu_describe_routes(const Workload *workload, FILE *out) {
    bool full = workload->force_precision == PRECISION_FULL;
    fprintf(out,
            "  link update: fp64 shears on a grid of 2^-%d\n"
            "    (anything coarser would leave SU(3), and so sample the wrong measure)\n"
            "  forces: %s, added to the momenta in 64-bit fixed point\n"
            "    (%s)\n",
            LINK_BITS, full ? "fp64" : "fp32",
            full
                ? "md.force_precision is full"
                : "trajectories reverse exactly, so rounding can cost acceptance but adds no bias");
    if (!workload->quarks)
        return;
    fputs("  solves in the force: ", out);
    describe_links(&workload->smearing, workload->force_precision, out);
    if (!full)
        fputs("    (their time is the links' traffic; 16 bits for one hop would show in dH)\n",
              out);
    fputs("  heat bath, energies and measurements: ", out);
    describe_links(&workload->smearing, PRECISION_FULL, out);
    fputs("    (an error here would bias the ensemble, and grows with the volume)\n", out);
}
