#include <stdio.h>

int main(void) {
    puts("quarkiln " QUARKILN_VERSION);
    return 0;
}
