#include "app/command.h"
#include "app/output.h"
#include "gpu/gpu.h"

// The largest even L for which a typical 2+1-flavour run on L^4 fits.
static int largest_lattice(const GpuInfo *gpu, SmearingKind smearing) {
    Workload work = {.quarks = true,
                     .smearing = {.kind = smearing, .stout_steps = 2},
                     .saved_links = 1,
                     .momenta = 2,
                     .quark_fields = 6,
                     .force_poles = 10,
                     .full_poles = 24};
    int extent = 2;
    do {
        extent += 2;
        work.lattice = (Lattice){{extent, extent, extent, extent}};
    } while (gpu_bytes_needed(&work) <= gpu->memory_bytes &&
             gpu_allocation_needed(&work.lattice) <= gpu->largest_allocation);
    return extent > 4 ? extent - 2 : 0;
}

typedef struct {
    const GpuInfo *gpu;
    int index;
    bool best;
    GpuRoute route;
    GpuSurvey survey;
    Error problem; // why it cannot be used
} Entry;

static Entry examine(const GpuInfo *gpus, int index, int best) {
    Entry entry = {.gpu = &gpus[index], .index = index, .best = index == best};
    GpuOptions options = {.device = index};
    if (entry.gpu->missing)
        error_set(&entry.problem, STATUS_FAULT, "it lacks %s", entry.gpu->missing);
    else if (gpu_route(entry.gpu, options, &entry.route, &entry.problem))
        gpu_survey(entry.gpu, options, &entry.survey, &entry.problem);
    return entry;
}

// The other arithmetic has to be clearly faster, since these rates are timed.
static Arithmetic advised(const Entry *entry) {
    const double clearly = 1.5;
    double fp64 = entry->survey.fp64_flops, pairs = entry->survey.double_float_flops;
    return fp64 > clearly * pairs   ? ARITHMETIC_FP64
           : pairs > clearly * fp64 ? ARITHMETIC_DOUBLE_FLOAT
                                    : entry->route.arithmetic;
}

static json_t *errors_json(FunctionErrors errors) {
    return json_pack("{sf sf sf}", "sin", errors.sin, "log", errors.log, "exp", errors.exp);
}

static json_t *survey_json(const Entry *entry) {
    const GpuSurvey *survey = &entry->survey;
    return json_pack("{ss ss sb s{sf sf sf} sf s{so so} s{sf sf sf sf}}", "arithmetic",
                     ARITHMETIC_NAMES[entry->route.arithmetic], "advised_arithmetic",
                     ARITHMETIC_NAMES[advised(entry)], "fused_fma", survey->fused_fma, "flops",
                     "fp32", survey->fp32_flops, "fp64", survey->fp64_flops, "double-float",
                     survey->double_float_flops, "bytes_per_second", survey->bytes_per_second,
                     "errors", "built_in", errors_json(survey->built_in), "own",
                     errors_json(survey->own), "seconds_a_link", "table_gaussians",
                     survey->table_gaussians, "built_in_gaussians", survey->built_in_gaussians,
                     "atomic_adds", survey->atomic_adds, "plain_adds", survey->plain_adds);
}

static json_t *describe(const Entry *entry) {
    const GpuInfo *gpu = entry->gpu;
    bool usable = entry->problem.status == STATUS_OK;
    json_t *object = json_pack(
        "{si so so ss sb sb ss? sI sI si sb sb sb s{si si si}}", "index", entry->index, "name",
        json_text(gpu->name), "driver", json_text(gpu->driver), "kind", gpu->kind, "usable", usable,
        "best", entry->best, "missing", gpu->missing, "memory_bytes", (json_int_t)gpu->memory_bytes,
        "largest_allocation", (json_int_t)gpu->largest_allocation, "subgroup_size",
        gpu->subgroup_size, "subgroup_arithmetic", gpu->has.subgroups, "fp64", gpu->has.fp64,
        "int64_atomics", gpu->has.int64_atomics, "largest_extent", "staggered",
        largest_lattice(gpu, SMEARING_NONE), "stout", largest_lattice(gpu, SMEARING_STOUT), "hisq",
        largest_lattice(gpu, SMEARING_HISQ));
    json_object_update_new(
        object, usable ? survey_json(entry)
                       : json_pack("{so}", "problem", json_text(entry->problem.message)));
    return object;
}

static const char *yes_or_no(bool fact) {
    return fact ? "yes" : "no";
}

static void print_survey(const Entry *entry) {
    const GpuSurvey *survey = &entry->survey;
    printf("   measured: copy %.1f GB/s; GFLOP/s in fp32 %.1f, fp64 %.1f, double-float %.1f\n",
           1e-9 * survey->bytes_per_second, 1e-9 * survey->fp32_flops, 1e-9 * survey->fp64_flops,
           1e-9 * survey->double_float_flops);
    printf("   full precision: %s, since %s\n", ARITHMETIC_NAMES[entry->route.arithmetic],
           entry->route.reason);
    if (advised(entry) != entry->route.arithmetic)
        printf("   advice: the other is faster here; set device.arithmetic: %s\n",
               ARITHMETIC_NAMES[advised(entry)]);
    printf("   largest errors        sin      log      exp\n"
           "     built in (unused)   %.1e  %.1e  %.1e\n"
           "     quarkiln's own      %.1e  %.1e  %.1e\n",
           survey->built_in.sin, survey->built_in.log, survey->built_in.exp, survey->own.sin,
           survey->own.log, survey->own.exp);
    printf("   ns a link: Gaussians %.3g (built in: %.3g); fixed-point atomics %.3g (plain adds: "
           "%.3g)\n",
           1e9 * survey->table_gaussians, 1e9 * survey->built_in_gaussians,
           1e9 * survey->atomic_adds, 1e9 * survey->plain_adds);
}

static void print(const Entry *entry) {
    const GpuInfo *gpu = entry->gpu;
    printf("%d: %s%s\n   %s device; driver %s\n", entry->index, gpu->name,
           entry->best ? "  [--device gpu]" : "", gpu->kind, gpu->driver);
    if (entry->problem.status != STATUS_OK) {
        printf("   cannot be used: %s\n", entry->problem.message);
        return;
    }
    printf("   %s of memory, in allocations of up to %s\n", bytes_phrase(gpu->memory_bytes).text,
           bytes_phrase(gpu->largest_allocation).text);
    printf("   fp64: %s; fused fma: %s; 64-bit atomics: %s; sums by subgroups of %d: %s\n",
           yes_or_no(gpu->has.fp64), yes_or_no(entry->survey.fused_fma),
           yes_or_no(gpu->has.int64_atomics), gpu->subgroup_size, yes_or_no(gpu->has.subgroups));
    print_survey(entry);
    printf("   2+1 flavours fit up to about %d^4 (staggered), %d^4 (two-stout), %d^4 (HISQ)\n",
           largest_lattice(gpu, SMEARING_NONE), largest_lattice(gpu, SMEARING_STOUT),
           largest_lattice(gpu, SMEARING_HISQ));
}

static void execute(const Arguments *arguments, Error *) {
    GpuInfo gpus[MAX_GPUS];
    int count = gpu_list(gpus), best = gpu_best(gpus, count);
    json_t *list = arguments->json ? json_array() : nullptr;
    for (int i = 0; i < count; i++) {
        Entry entry = examine(gpus, i, best);
        if (list)
            json_array_append_new(list, describe(&entry));
        else
            print(&entry);
    }
    if (list) {
        json_print(list);
        return;
    }
    if (count == 0)
        puts("No Vulkan device was found. Is the card's Vulkan driver installed?");
    printf("cpu: the fp64 reference%s\n",
           best >= 0 && gpus[best].hardware ? "" : "  [--device auto]");
}

const Command devices_command = {.name = "devices",
                                 .operands = "",
                                 .summary = "List the devices and what each can do",
                                 .execute = execute};
