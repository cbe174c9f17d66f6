// What the program prints: results on standard output, everything else on standard error.
#pragma once

#include "physics/clock.h"

#include <jansson.h>
#include <stdint.h>

// A number; null for a NaN or an infinity, which JSON lacks.
json_t *json_number(double value);
json_t *json_numbers(const double *values, int count);
// A string. Bytes that are not UTF-8, which a path may hold, become '?'.
json_t *json_text(const char *text);

// Prints the document on standard output, with every digit, and releases it.
void json_print(json_t *document);

// One line on standard error.
[[gnu::format(printf, 1, 2)]]
void log_line(const char *format, ...);

// On a terminal, a line that the next one replaces; elsewhere nothing.
[[gnu::format(printf, 1, 2)]]
void log_status(const char *format, ...);
bool log_is_terminal(void);

typedef struct {
    char text[48];
} Phrase;

Phrase bytes_phrase(int64_t bytes);     // "11.8 GB"
Phrase duration_phrase(double seconds); // "0.25 s", "3 min 20 s", "2 d 5 h"
Phrase date_phrase(void);               // now, as "2027-01-04T21:45:00Z"
