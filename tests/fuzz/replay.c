// In place of libFuzzer: gives a target each file that is named, such as its seeds or a finding.
#include "app/storage/input.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    Error error = {};
    for (int i = 1; i < argc && error.status == STATUS_OK; i++) {
        InputFile file;
        if (input_open(&file, argv[i], &error)) {
            uint8_t *data = allocate(file.size, 1);
            if (input_read(&file, 0, data, file.size, &error))
                LLVMFuzzerTestOneInput(data, file.size);
            free(data);
        }
        input_close(&file);
    }
    if (error.status != STATUS_OK)
        fprintf(stderr, "%s\n", error.message);
    return argc < 2 ? STATUS_BAD_INPUT : (int)error.status;
}
