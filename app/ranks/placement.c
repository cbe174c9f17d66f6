#include "app/ranks/placement.h"

#include <string.h>

int place_rank(const GpuInfo *gpus, int count, const GpuInfo *model, int number, int rank_on_host) {
    int alike[MAX_GPUS], found = 0;
    for (int i = 0; i < count; i++)
        if ((number < 0 || i == number) && !gpus[i].missing &&
            strcmp(gpus[i].name, model->name) == 0 && strcmp(gpus[i].driver, model->driver) == 0)
            alike[found++] = i;
    return found ? alike[rank_on_host % found] : -1;
}

int count_sharers(const Seat *seats, int ranks, int rank) {
    int sharers = 0;
    for (int i = 0; i < ranks; i++)
        sharers += memcmp(&seats[i], &seats[rank], sizeof *seats) == 0;
    return sharers;
}
