#include "app/ranks/placement.h"

#include <string.h>

Placement place_rank(const GpuInfo *gpus, int count, const GpuInfo *model, int number, int rank,
                     int ranks) {
    int alike[MAX_GPUS], found = 0;
    for (int i = 0; i < count; i++)
        if ((number < 0 || i == number) && !gpus[i].missing &&
            strcmp(gpus[i].name, model->name) == 0 && strcmp(gpus[i].driver, model->driver) == 0)
            alike[found++] = i;
    if (!found)
        return (Placement){.device = -1};
    int turn = rank % found, sharers = ranks / found + (turn < ranks % found);
    return (Placement){alike[turn], gpus[alike[turn]].memory_bytes / sharers};
}
