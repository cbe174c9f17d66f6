#include "app/ranks/order.h"

// Or `count`, if it is not there.
static int place_of(const Handles *handles, const void *item) {
    int place = 0;
    while (place < handles->count && handles->items[place] != item)
        place++;
    return place;
}

void *handles_add(Handles *handles, void *item) {
    int place = place_of(handles, nullptr);
    if (place == handles->count) {
        size_t used = handles->count++ * sizeof(void *);
        handles->items = enlarge(handles->items, used, used + sizeof(void *));
    }
    return handles->items[place] = item;
}

void *handles_remove(Handles *handles, int number) {
    void *item = handles_at(handles, number);
    if (item)
        handles->items[number - 1] = nullptr;
    return item;
}

void *handles_at(const Handles *handles, int number) {
    return number ? handles->items[number - 1] : nullptr;
}

int handles_number(const Handles *handles, const void *item) {
    return item ? 1 + place_of(handles, item) : 0;
}
