// What the host and the kernels agree on, in the common subset of C and GLSL. With the scalar
// block layout both languages lay these structs out alike.
//
// A field stores blocks of BLOCK sites of one parity, component by component, so that neighbouring
// threads read neighbouring words. Fields on links alternate even and odd blocks, and each
// direction is an allocation of its own.
#ifndef QUARKILN_SHADER_INTERFACE
#define QUARKILN_SHADER_INTERFACE

#ifdef VULKAN
#define STRUCT(name) struct name
#define FUNCTION
#define Address uint64_t
#define Double uint64_t // the bits of a double, which a kernel without fp64 can read too
#else
#include <stdint.h>
// NOLINTBEGIN(bugprone-macro-parentheses)
#define STRUCT(name)                                                                               \
    typedef struct name name;                                                                      \
    struct name
// NOLINTEND(bugprone-macro-parentheses)
#define FUNCTION static inline
typedef uint64_t Address; // on the device; 0 is none
typedef double Double;
#endif

// What a kernel's `real` is. The last two are the values of Arithmetic.
#define REAL_FP32 0
#define REAL_FP64 1
#define REAL_DOUBLE_FLOAT 2

#define BLOCK 32
#define LINK_BITS 50     // link entries are int64 multiples of 2^-50
#define MOMENTUM_BITS 48 // momenta are int64 multiples of 2^-48
#define SUM_LIMBS 5      // a global sum is sum_k limb[k] 2^(SUM_TOP - 32 k)
#define SUM_TOP 32
#define MAX_BATCH 4 // sources that share a pass over the links
#define RING 16     // Krylov vectors between updates of the shifted solutions
#define POLE_LIMIT 64
#define HALO_DEPTH 3

#define COUNTER_CLAMPED 0
#define COUNTER_FILTERED 1
#define COUNTER_INVALID 2
#define COUNTER_COUNT 3

// How a link is stored. The first two are in the kernel's precision. Packed, coarse and wide
// unitary matrices are the ten or eleven reals of unitary.glsl.
#define FORMAT_MATRIX 0        // nine entries
#define FORMAT_SU3 1           // two columns
#define FORMAT_GAUGE 2         // two columns in fixed point: the gauge field itself
#define FORMAT_PACKED_MATRIX 3 // 21 bits a real, from -2 to 2
#define FORMAT_PACKED_SU3 4    // 22 bits a real
#define FORMAT_PACKED_U3 5     // 17 bits a real
#define FORMAT_WIDE_MATRIX 6   // 49 bits a real, from -4 to 4
#define FORMAT_WIDE_U3 7       // 46 bits a real, from -2 to 2
#define FORMAT_COARSE_MATRIX 8 // 14 bits a real, from -2 to 2
#define FORMAT_COARSE_SU3 9    // 18 bits a real
#define FORMAT_COARSE_U3 10    // 11 bits a real
#define FORMAT_COUNT 11

// The rows of the Gaussians' texture, with two 64-bit columns. Qn is a multiple of 2^-n.
#define TABLE_LOG 0   // g = 512 / (257 + i) - 1, rounded down, and ln(1 + g), both Q64
#define TABLE_ROOT 1  // 1 / sqrt((i + 1/2) / 256) as Q62, from i = 64
#define TABLE_ANGLE 2 // cos and sin of (pi / 2) i / 256, as Q63
#define TABLE_ROWS 3
#define TABLE_LENGTH 256

// The sites of a dispatch. Along each direction it has `span` coordinates c, an even number, at
// c + below if c < cut and else at c + above; these two differ by an even number.
STRUCT(Region) {
    int32_t span[4], cut[4], below[4], above[4];
    uint32_t half_volume, slice_volume;
};

// Every kernel receives this before its own arguments.
//
// A rank stores its box of the lattice and, along a direction that is split, HALO_DEPTH layers of
// each neighbour's. They follow the box, so that a step forward or back around the stored extent
// reaches them, and kernels find neighbours as on a whole lattice.
STRUCT(Globals) {
    int32_t extent[4]; // stored
    uint32_t stride[4];
    int32_t box[4], origin[4], whole[4];
    Region region;
    Address counters;
};

STRUCT(Field) {
    Address along[4];
};

STRUCT(NoiseArgs) {
    uint32_t key[2], trajectory, label;
};

// --- Plain memory ---

STRUCT(CopyArgs) {
    Address to, from; // zeroes without `from`
    uint32_t count;   // of 16 bytes
};

// Between a field and an array of [site][direction][component][word] in host memory.
STRUCT(TransferArgs) {
    Field field;
    Address host;
    uint32_t first, count;                  // sites; a quark field numbers them by index / 2
    uint32_t directions, components, words; // a word has 8 bytes; one direction is a quark field
};

// Between one layer of up to four fields and an array of [field][word][site] in host memory.
STRUCT(HaloArgs) {
    Field fields;
    Address host;
    int32_t first[4], span[4]; // coordinates count on around the stored extent
    uint32_t count;            // of sites
    uint32_t element_words;    // of 8 bytes
    uint32_t parities, parity; // 2 for links; 1 for quark fields, of that parity
};

// --- The device's arithmetic ---

#define PROBE_STEPS 1024 // complex multiply-adds in each thread that measures their rate

#define PROBE_BUILT_IN_GAUSSIANS 0
#define PROBE_ATOMIC_ADDS 1
#define PROBE_PLAIN_ADDS 2

STRUCT(ProbeArgs) {
    Address results;
    float factor;
};

// Of sin 2 pi x, ln x, exp x and, from the series, Re exp i x, for x from 1/2 to 1.
STRUCT(FunctionValues) {
    int64_t table_sine; // Q59
    uint64_t table_log; // negated, Q64
    Double series_exp;
    float sine, log, exp, x;
};

// --- Gauge field and momenta ---

STRUCT(MapArgs) {
    Field to, from;
};

STRUCT(MeasureArgs) {
    Field field;
    Address sums;
};

#define LOOP_SPATIAL 0
#define LOOP_TEMPORAL 1
#define LOOP_RECTANGLE 2
#define LOOP_PARALLELOGRAM 3
#define LOOP_LINK 4
#define LOOP_SUMS 5

// Straight lines along mu, and the temporal links at their far ends.
STRUCT(LineArgs) {
    Field links;
    Address lines, ends, shorter_lines, shorter_ends; // the last two unless these are the first
    int32_t mu;
};

STRUCT(WilsonLoopArgs) {
    Address temporal, lines, ends;
    Address staples,
        taller; // the first are extended by `steps` in time, and kept in the second if given
    Address sums;
    int32_t steps;
};

STRUCT(PolyakovArgs) {
    Address temporal;
    Address tails; // if time is split: the products from each box's first slice on
    Address sums;  // 0 until those are complete
};

STRUCT(DrawMomentaArgs) {
    Field momenta;
    NoiseArgs noise;
};

STRUCT(CombineMomentaArgs) {
    Field to, from;
    Double keep, add;
};

STRUCT(StepArgs) {
    Field momenta, links, other;
    Double step;
};

STRUCT(GaugeKickArgs) {
    Field momenta, links;
    Double plaquette, rectangle, parallelogram; // each times the step
};

// --- Quark fields ---

STRUCT(SourceArgs) {
    Address field;
    NoiseArgs noise;
    int32_t first[4], stride[4];
    uint32_t parity;
    int32_t colour; // -1 for Gaussian noise
};

// to = keep to + add from / sqrt(the sum at `norm`, if given)
STRUCT(CombineArgs) {
    Address to, from, norm;
    Double keep, add;
    uint32_t count;              // of complex numbers
    uint32_t to_full, from_full; // whether each is in full precision
};

STRUCT(DotArgs) {
    Address a, b, sums;
};

STRUCT(SliceArgs) {
    Address field, sums, units;
    uint32_t parity, axis;
    uint32_t groups_per_sum;
};

// The weight of a link in D, without the staggered signs: [0] for one hop and [1] for three.
STRUCT(HopWeights) {
    Double spatial[2];
    Double temporal[2][2]; // complex
};

// to = D from; or, when solving, half step `step` of the round.
STRUCT(HopArgs) {
    Field one_hop, three_hop;
    HopWeights weights;
    Double naik_ratio; // of the spatial weight of three hops to that of one
    Address to[MAX_BATCH], from[MAX_BATCH], previous[MAX_BATCH], states[MAX_BATCH];
    uint32_t parity; // of `to`
    uint32_t solving, step;
    uint32_t starting; // a bit for each source whose solve begins here, with to = previous
    uint32_t reversed; // whether to visit the sites from last to first
};

// --- The solver ---

#define NORM_UNIT_BITS 55 // a squared norm is (limb[0] + limb[1] / 2^32) / 2^55

STRUCT(PoleState) {
    uint64_t t, pivot, residual, form; // reals, as they lie in memory
    int32_t iterations;                // at which it finished
    uint32_t finished;
};

// A round adds sum_k w[k] ring[k] + w[RING] p to a pole's solution x, and replaces its direction p
// likewise. These rows of weights w are in the solve's precision.
#define WEIGHT_ROW_BYTES (8 * (RING + 2))

// Starts zeroed.
STRUCT(SolveState) {
    int64_t norms[2 * RING + 2][2]; // of the round's vectors, after the last two of the one before
    int64_t source_norm[SUM_LIMBS + 1]; // a multiple of 16 bytes
    uint32_t halted;                    // every pole has finished, so half steps are skipped
    uint32_t reported;
    uint32_t used_ring;           // vectors that this round's update may read
    uint32_t updates[POLE_LIMIT]; // whether each pole takes part in it
    PoleState poles[POLE_LIMIT + 1];
};

STRUCT(SolveReport) {
    Double form;
    int32_t iterations;
    uint32_t converged, above_range;
    uint32_t rounds; // how many it took; 0 until it has finished
};

STRUCT(PoleArgs) {
    Double shift, residue, tolerance;
};

STRUCT(RecurrenceArgs) {
    Address state, source_norm, weights, report;
    Double constant, upper; // 0 for no upper limit
    int32_t round, max_iterations;
    int32_t available; // iterations of this round so far; the state advances only at RING
    uint32_t pole_count;
    uint32_t summed,
        full; // whether the solutions are added up with their residues; in full precision
    PoleArgs poles[POLE_LIMIT];
};

STRUCT(UpdateArgs) {
    Address state, weights;
    uint32_t count; // of 16 bytes in a vector
    uint32_t pole_count, first_round, summed;
    Address ring[RING];
    Address solutions[POLE_LIMIT], directions[POLE_LIMIT];
};

// --- Quark forces ---

STRUCT(PoleVectors) {
    Address on_parity[2]; // x and D x
    Double weight;
};

#define OUTER_KICK 0    // unsmeared links: straight into the momenta
#define OUTER_ONE_HOP 1 // into fixed-point derivatives
#define OUTER_NAIK 2

STRUCT(OuterArgs) {
    Field momenta, links;
    Field one_hop, three_hop, epsilon; // derivatives; the last gets epsilon_weight of the first
    HopWeights weights;
    Double epsilon_weight;
    uint32_t pole_count;
    PoleVectors poles[POLE_LIMIT];
};

// A field of matrices that lie on the links of direction mu:
//     to = sum_i weights[i] locals[i] + staple_weight sum_j staples along directions[j] of
//     middles[j]
STRUCT(StapleSum) {
    Address to, locals[4], middles[3];
    Double weights[4], staple_weight;
    int32_t mu, directions[3];
    uint32_t local_count, staple_count;
};

STRUCT(StapleArgs) {
    Field links;
    StapleSum sums[4];
};

// Adds to `to` the derivative of sum_i weights[i] <left[i], staples of right[i]> by the links of
// `direction`, which are the sides of those staples.
STRUCT(SideSum) {
    Address to, left[4], right[4];
    Double weights[4];
    int32_t direction;
    uint32_t pair_count;
};

STRUCT(SideArgs) {
    Field links;
    SideSum sums[3];
    int32_t mu;
};

// For the steps of a smearing that act link by link, and their derivatives.
STRUCT(SmearArgs) {
    Field links, other, derivative;
    Double parameter;
};

#endif
