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

static json_t *describe(const GpuInfo *gpu, int index, bool best) {
    return json_pack(
        "{si so so ss sb sb ss? sI sI si sb s{si si si}}", "index", index, "name",
        json_text(gpu->name), "driver", json_text(gpu->driver), "kind", gpu->kind, "usable",
        !gpu->missing, "best", best, "missing", gpu->missing, "memory_bytes",
        (json_int_t)gpu->memory_bytes, "largest_allocation", (json_int_t)gpu->largest_allocation,
        "subgroup_size", gpu->subgroup_size, "subgroup_arithmetic", gpu->subgroup_arithmetic,
        "largest_extent", "staggered", largest_lattice(gpu, SMEARING_NONE), "stout",
        largest_lattice(gpu, SMEARING_STOUT), "hisq", largest_lattice(gpu, SMEARING_HISQ));
}

static void print(const GpuInfo *gpu, int index, bool best) {
    printf("%d: %s%s\n   %s device; driver %s\n", index, gpu->name, best ? "  [--device gpu]" : "",
           gpu->kind, gpu->driver);
    if (gpu->missing) {
        printf("   cannot be used: it lacks %s\n", gpu->missing);
        return;
    }
    printf("   %s of memory, in allocations of up to %s\n", bytes_phrase(gpu->memory_bytes).text,
           bytes_phrase(gpu->largest_allocation).text);
    printf("   fp64 and 64-bit atomics; subgroups of %d; sums by %s\n", gpu->subgroup_size,
           gpu->subgroup_arithmetic ? "subgroup operations" : "shared memory");
    printf("   2+1 flavours fit up to about %d^4 (staggered), %d^4 (two-stout), %d^4 (HISQ)\n",
           largest_lattice(gpu, SMEARING_NONE), largest_lattice(gpu, SMEARING_STOUT),
           largest_lattice(gpu, SMEARING_HISQ));
}

static void execute(const Arguments *arguments, Error *error) {
    (void)error;
    GpuInfo gpus[MAX_GPUS];
    int count = gpu_list(gpus), best = gpu_best(gpus, count);
    if (arguments->json) {
        json_t *list = json_array();
        for (int i = 0; i < count; i++)
            json_array_append_new(list, describe(&gpus[i], i, i == best));
        json_print(list);
        return;
    }
    for (int i = 0; i < count; i++)
        print(&gpus[i], i, i == best);
    if (count == 0)
        puts("No Vulkan device was found. Is the card's Vulkan driver installed?");
    printf("cpu: the fp64 reference%s\n",
           best >= 0 && gpus[best].hardware ? "" : "  [--device auto]");
}

const Command devices_command = {.name = "devices",
                                 .operands = "",
                                 .summary = "List the devices and what each can do",
                                 .execute = execute};
