#include "config/keys.h"

#include <math.h>

static_assert(MD_UNSET == KEY_WORD_VALUE && VECTORS_EXACT == KEY_WORD_VALUE,
              "words share one value");
static_assert(sizeof(GaugeKind) == sizeof(int), "choices are kept as ints");

// Trajectories are numbered below 2^31, with those of an imported ensemble.
constexpr double MAX_TRAJECTORIES = 1e9;

#define AT(structure, member) .offset = offsetof(structure, member)
#define INT(low, high) .type = KEY_INT, .min = (low), .max = (high)
#define REAL(low, high) .type = KEY_REAL, .min = (low), .max = (high)
#define POSITIVE(high) REAL(0, high), .above_min = true
#define CHOICE(...)                                                                                \
    .type = KEY_CHOICE, .choices = (const char *const[]) {                                         \
        __VA_ARGS__, nullptr                                                                       \
    }
#define SECTION(keys) .type = KEY_SECTION, .children = (keys)
#define FOUR_INTS .list = {.fewest = DIMENSIONS, .most = DIMENSIONS, .stride = sizeof(int)}
#define AUTOMATIC .word = "auto", .fallback = "auto"
#define EVERY(structure)                                                                           \
    "every", INT(0, MAX_TRAJECTORIES), AT(structure, every), .fallback = "1",                      \
        .help = "Trajectories apart; 0 is off."

static const Key gauge_keys[] = {
    {"action", CHOICE("wilson", "symanzik", "iwasaki", "dbw2", "one_loop"), AT(Theory, gauge),
     .required = true, .help = "The gauge action."},
    {"beta", REAL(0, INFINITY), AT(Theory, beta), .required = true, .help = "The coupling."},
    {"beta_convention", CHOICE("", "6/g^2", "10/g^2"), AT(Theory, beta_convention),
     .help = "Required for `symanzik`. MILC and HotQCD use 10/g^2."},
    {"u0", POSITIVE(1), AT(Theory, u0), .help = "The tadpole factor. Required for `one_loop`."},
    {},
};

static const Key stout_keys[] = {
    {"steps", INT(1, MAX_STOUT_STEPS), AT(Smearing, stout_steps), .required = true,
     .help = "Smearing steps."},
    {"rho", REAL(0, INFINITY), AT(Smearing, stout_rho), .required = true,
     .help = "The weight of a staple."},
    {},
};

static const Key flavour_keys[] = {
    {"name", KEY_NAME, AT(Flavour, name), .required = true, .help = "Labels its measurements."},
    {"count", POSITIVE(1024), AT(Flavour, count), .required = true,
     .help = "The entry contributes (det M)^(count/4)."},
    {"mass", POSITIVE(INFINITY), AT(Flavour, mass), .required = true, .help = "In lattice units."},
    {"naik_epsilon", KEY_NAIK, .min = -INFINITY, .max = INFINITY, .word = "auto", .fallback = "0",
     .help = "HISQ only; `auto` takes the tree-level formula."},
    {"imaginary_mu", REAL(-INFINITY, INFINITY), AT(Flavour, imaginary_mu), .fallback = "0",
     .help = "In lattice units; pi/Nt makes the quarks periodic."},
    {},
};

static const Key quark_keys[] = {
    {"action", CHOICE("staggered", "stout", "hisq"), AT(Theory, smearing.kind), .required = true,
     .help = "`staggered` is the one-link action."},
    {"stout", SECTION(stout_keys), AT(Theory, smearing), .optional = true,
     .help = "Required for `stout`."},
    {"flavours", SECTION(flavour_keys), AT(Theory, flavours), .required = true,
     .list = {1, MAX_FLAVOURS, sizeof(Flavour), offsetof(Theory, flavour_count), false},
     .help = "The sea quarks."},
    {},
};

static const Key level_keys[] = {
    {"integrator", KEY_CHOICE, AT(Level, integrator), .choices = INTEGRATOR_NAMES, AUTOMATIC,
     .help = "`auto` is that of the level outside."},
    {"steps", INT(1, MAX_STEPS), AT(Level, steps), AUTOMATIC,
     .help = "In each link update of the level outside; `auto` is 1."},
    {},
};

static const Key md_keys[] = {
    {"length", REAL(0, 1000), AT(MdSettings, length), .fallback = "1",
     .help = "Of a trajectory. 1 here is 1 in MILC and sqrt(2) in openQCD."},
    {"integrator", KEY_CHOICE, AT(MdSettings, integrator), .choices = INTEGRATOR_NAMES, AUTOMATIC,
     .help = "Of the outermost level, level 0."},
    {"steps", INT(1, MAX_STEPS), AT(MdSettings, steps), AUTOMATIC, .help = "Of level 0."},
    {"levels", SECTION(level_keys), AT(MdSettings, levels), AUTOMATIC,
     .list = {0, MAX_INNER_LEVELS, sizeof(Level), offsetof(MdSettings, level_count), false},
     .help = "Inner levels 1, 2, ..."},
    {"hasenbusch", POSITIVE(INFINITY), AT(MdSettings, hasenbusch), AUTOMATIC,
     .list = {0, MAX_HASENBUSCH, sizeof(double), offsetof(MdSettings, hasenbusch_count), true},
     .help = "Rising masses that split the determinant into ratios."},
    {"pseudofermions", INT(1, MAX_PSEUDOFERMIONS), AT(MdSettings, pseudofermions), AUTOMATIC,
     .list = {0, MAX_TERMS, sizeof(int), offsetof(MdSettings, pseudofermions_count), true},
     .help = "For all quark terms, or for each as `check` lists them."},
    {"term_levels", INT(0, MAX_INNER_LEVELS), AT(MdSettings, term_levels), AUTOMATIC,
     .list = {0, MAX_TERMS, sizeof(int), offsetof(MdSettings, term_levels_count), true},
     .help = "The level of all quark terms, or of each."},
    {"gauge_level", INT(0, MAX_INNER_LEVELS), AT(MdSettings, gauge_level), AUTOMATIC,
     .help = "The level of the gauge force; `auto` is the innermost."},
    {"force_tolerance", POSITIVE(0.1), AT(MdSettings, force_tolerance), AUTOMATIC,
     .help = "The relative error that solves may leave in a force."},
    {"action_tolerance", POSITIVE(0.01), AT(MdSettings, action_tolerance), AUTOMATIC,
     .help = "The error that solves may leave in dH. A loose one biases the ensemble."},
    {"force_rational_error", POSITIVE(0.1), AT(MdSettings, force_rational_error), AUTOMATIC,
     .help = "The relative error of the rational functions in the force."},
    {"action_rational_error", POSITIVE(1e-6), AT(MdSettings, action_rational_error), AUTOMATIC,
     .help = "The same in the heat bath and the action. A loose one biases the ensemble."},
    {"force_precision", CHOICE("mixed", "full", "coarse"), AT(MdSettings, force_precision),
     AUTOMATIC,
     .help = "`full` computes forces in double precision; `coarse` is `mixed` on shorter links."},
    {"force_filter", REAL(0, 1), AT(MdSettings, force_filter), AUTOMATIC,
     .help = "Damps the HISQ force on nearly singular links; `auto` is 5e-5."},
    {"max_iterations", INT(1, 1e9), AT(MdSettings, max_iterations), AUTOMATIC,
     .help = "Of a solve; `auto` grows when a solve needs more."},
    {"spectrum_bound", POSITIVE(INFINITY), AT(MdSettings, spectrum_bound), AUTOMATIC,
     .help = "On -D^2, for the rational functions. It grows when a solve finds more."},
    {},
};

static const Key run_keys[] = {
    {"output", KEY_PATH, AT(RunSettings, output), .help = "The output folder. Required to run."},
    {"trajectories", INT(1, MAX_TRAJECTORIES), AT(RunSettings, trajectories),
     .help = "In all, thermalisation included; raise it to extend a run. Required to run."},
    {"thermalisation", INT(0, MAX_TRAJECTORIES), AT(RunSettings, thermalisation), .fallback = "100",
     .help = "The first trajectories, which tune `md` and which `analyze` drops."},
    {"retune_until", INT(0, MAX_TRAJECTORIES), AT(RunSettings, retune_until),
     .help = "Tunes `md` again until this many trajectories are done."},
    {"seed", KEY_SEED, AT(RunSettings, seed), .help = "Left out, it is drawn and recorded."},
    {"stream", INT(0, 2e9), AT(RunSettings, stream), .fallback = "0",
     .help = "Tells replicas with one seed apart."},
    {"start", KEY_START, AT(RunSettings, start), .fallback = "cold",
     .help = "The first gauge field. A file may be HDF5, ILDG, SciDAC, NERSC or MILC."},
    {"start_trajectory", INT(0, MAX_TRAJECTORIES), AT(RunSettings, start_trajectory),
     .fallback = "0", .help = "The start field's number; the first new trajectory is one more."},
    {"checkpoint_every", INT(0, MAX_TRAJECTORIES), AT(RunSettings, checkpoint_every),
     .help = "Trajectories between checkpoints, in place of `checkpoint_interval`."},
    {"checkpoint_interval", KEY_DURATION, AT(RunSettings, checkpoint_interval),
     .fallback = "10 min", .help = "The time between checkpoints."},
    {"save_every", INT(0, MAX_TRAJECTORIES), AT(RunSettings, save_every),
     .help = "After thermalisation, keeps the fields whose numbers are multiples of this."},
    {"save_format", CHOICE("h5", "ildg", "nersc", "milc"), AT(RunSettings, save_format),
     .fallback = "h5", .help = "Of those fields."},
    {"save_precision", CHOICE("double", "single"), AT(RunSettings, save_precision),
     .fallback = "double", .help = "For ILDG and NERSC. HDF5 is always double, and MILC single."},
    {"walltime", KEY_DURATION, AT(RunSettings, walltime),
     .help = "Each invocation stops itself, with a checkpoint, within this time."},
    {},
};

static const Key trace_keys[] = {
    {EVERY(TraceSettings)},
    {"vectors", INT(1, MAX_VECTORS), AT(TraceSettings, vectors), .word = "exact", .fallback = "8",
     .help = "Noise vectors; `exact` uses every point source."},
    {},
};

static const Key meson_keys[] = {
    {EVERY(MesonSettings)},
    {"kind", CHOICE("point", "random_wall", "corner_wall"), AT(MesonSettings, kind),
     .fallback = "point", .help = "Of the source."},
    {"source", INT(0, 1e9), AT(MesonSettings, source), FOUR_INTS,
     .help = "Its x, y, z, t. Left out, the origin."},
    {"axes", CHOICE("t", "z", "both"), AT(MesonSettings, axes), .fallback = "t",
     .help = "Correlators along z give screening masses."},
    {},
};

static const Key flow_keys[] = {
    {EVERY(FlowSettings)},
    {"action", CHOICE("wilson", "symanzik", "zeuthen"), AT(FlowSettings, action),
     .fallback = "wilson", .help = "Of the flow."},
    {"step", POSITIVE(INFINITY), AT(FlowSettings, step), .fallback = "0.02",
     .help = "In flow time; with a `tolerance`, only the first step."},
    {"until", POSITIVE(INFINITY), AT(FlowSettings, until), .fallback = "2",
     .help = "The last flow time."},
    {"tolerance", POSITIVE(0.1), AT(FlowSettings, tolerance),
     .help = "Adapts the steps, to about this error on a link in each."},
    {"interval", POSITIVE(INFINITY), AT(FlowSettings, interval),
     .help = "Between recorded times. Left out, `step`, or 0.1 with a `tolerance`."},
    {"precision", CHOICE("full", "mixed"), AT(FlowSettings, precision), .fallback = "full",
     .help = "`mixed` computes the flow's force in single precision, which is faster."},
    {},
};

static const Key wilson_loop_keys[] = {
    {EVERY(WilsonLoopSettings)},
    {"max_r", INT(1, 1e9), AT(WilsonLoopSettings, max_r),
     .help = "Left out, half the smallest spatial extent."},
    {"max_t", INT(1, 1e9), AT(WilsonLoopSettings, max_t), .help = "Left out, half of Nt."},
    {},
};

static const Key measure_keys[] = {
    {"condensate", SECTION(trace_keys), AT(MeasureSettings, condensate), .optional = true,
     .help = "Tr M^-1 / V for each flavour."},
    {"number_density", SECTION(trace_keys), AT(MeasureSettings, number_density), .optional = true,
     .help = "The quark number density for each flavour."},
    {"mesons", SECTION(meson_keys), AT(MeasureSettings, mesons), .optional = true,
     .help = "The pion and the other local channels for each flavour."},
    {"flow", SECTION(flow_keys), AT(MeasureSettings, flow), .optional = true,
     .help = "Gradient flow: energy, topological charge, t0 and w0."},
    {"wilson_loops", SECTION(wilson_loop_keys), AT(MeasureSettings, wilson_loops), .optional = true,
     .help = "Planar r x t loops."},
    {"max_iterations", INT(1, 1e9), AT(MeasureSettings, max_iterations),
     .help = "Of a solve. Left out, 100000."},
    {},
};

static const Key mask_keys[] = {
    {"fp64", KEY_FLAG, AT(DeviceMask, fp64), .help = "Double-float takes its place."},
    {"int64_atomics", KEY_FLAG, AT(DeviceMask, int64_atomics),
     .help = "Two 32-bit atomics take the place of each."},
    {"subgroups", KEY_FLAG, AT(DeviceMask, subgroups), .help = "Sums go through shared memory."},
    {"fma", KEY_FLAG, AT(DeviceMask, fma), .help = "Double-float uses Dekker's product."},
    {},
};

static const Key device_keys[] = {
    {"memory_limit", KEY_BYTES, AT(DeviceSettings, memory_limit),
     .help = "Uses no more memory than this; solves are then batched less."},
    {"largest_allocation", KEY_BYTES, AT(DeviceSettings, largest_allocation),
     .help = "Splits device memory into pieces of at most this size."},
    {"arithmetic", CHOICE("auto", "fp64", "double-float"), AT(DeviceSettings, arithmetic),
     .help = "Of all that needs full precision. Left out, it follows from the kind of device."},
    {"mask", SECTION(mask_keys), AT(DeviceSettings, mask),
     .help = "Uses the device as if it lacked these."},
    {"shared_memory_sums", KEY_FLAG, AT(DeviceSettings, shared_memory_sums),
     .help = "The same as `mask.subgroups`."},
    {"profile", KEY_FLAG, AT(DeviceSettings, profile), .help = "Times every kernel."},
    {"grid", INT(1, 1e4), AT(DeviceSettings, grid), FOUR_INTS,
     .help = "The MPI ranks along x, y, z, t. Left out, the split with the least surface."},
    {},
};

static const Key top_keys[] = {
    {"lattice", INT(4, 1e9), AT(RunFile, lattice), .required = true, .even = true, FOUR_INTS,
     .help = "The extents x, y, z, t."},
    {"gauge", SECTION(gauge_keys), AT(RunFile, theory), .required = true,
     .help = "The gauge action."},
    {"quarks", SECTION(quark_keys), AT(RunFile, theory), .optional = true,
     .help = "Leave it out for pure gauge theory."},
    {"md", SECTION(md_keys), AT(RunFile, md),
     .help = "Molecular dynamics. What is `auto` is tuned in thermalisation; the rest is kept."},
    {"run", SECTION(run_keys), AT(RunFile, run), .help = "The start, the schedule and the output."},
    {"measure", SECTION(measure_keys), AT(RunFile, measure),
     .help = "Plaquette, rectangle and Polyakov loop are always measured."},
    {"device", SECTION(device_keys), AT(RunFile, device),
     .help = "Of these, only a change of arithmetic changes a result's bits."},
    {},
};

const Key RUN_FILE_KEY = {"", SECTION(top_keys)};
const Key MD_KEY = {"md", SECTION(md_keys)};
