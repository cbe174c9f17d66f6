#include "physics/interrupt.h"

#include <stdatomic.h>

static atomic_bool interrupt;

void interrupt_set(bool requested) {
    interrupt = requested;
}

bool interrupted(void) {
    return interrupt;
}
