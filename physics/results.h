// What measurements yield: a list of named arrays of real numbers.
#pragma once

typedef struct {
    char name[128]; // a path, such as "condensate/light"
    int rank;       // 0 for one number, 1 or 2
    int shape[2];   // the first `rank` extents; the last runs fastest
    int size;       // their product
    double *values;
} Result;

// Starts zeroed.
typedef struct {
    Result *items;
    int count;
} Results;

// Appends zeroes of shape [rows][columns] and returns them; an extent of 0 is left out of the
// shape. They stay where they are until results_free().
[[gnu::format(printf, 4, 5)]]
double *results_add(Results *results, int rows, int columns, const char *name_format, ...);

// nullptr if there is none of that name.
const Result *results_find(const Results *results, const char *name);

// Leaves an empty list.
void results_free(Results *results);
