#include "physics/results.h"

#include "physics/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double *results_add(Results *results, int rows, int columns, const char *name_format, ...) {
    size_t used = results->count * sizeof(Result);
    results->items = enlarge(results->items, used, used + sizeof(Result));
    Result *result = &results->items[results->count++];
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(result->name, sizeof result->name, name_format, arguments);
    va_end(arguments);
    if (rows)
        result->shape[result->rank++] = rows;
    if (columns)
        result->shape[result->rank++] = columns;
    result->size = (rows ? rows : 1) * (columns ? columns : 1);
    result->values = allocate(result->size, sizeof *result->values);
    return result->values;
}

const Result *results_find(const Results *results, const char *name) {
    for (int i = 0; i < results->count; i++)
        if (strcmp(results->items[i].name, name) == 0)
            return &results->items[i];
    return nullptr;
}

void results_free(Results *results) {
    for (int i = 0; i < results->count; i++)
        free(results->items[i].values);
    free(results->items);
    *results = (Results){};
}
