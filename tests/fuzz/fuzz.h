// Fuzz targets. Each fuzz_NAME.c defines the function below and has its seeds in seeds/NAME/.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Returns 0, and aborts if the code under test breaks its contract.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Aborts unless the condition holds.
#define REQUIRE(condition) fuzz_require(condition, #condition)
void fuzz_require(bool holds, const char *condition);

// The path of a temporary file with this content, which lasts until the next call.
const char *fuzz_file(const uint8_t *data, size_t size);

// Reads the bytes as a gauge file if `recognise` accepts them.
void fuzz_gauge_file(bool (*recognise)(const char *start), const uint8_t *data, size_t size);
