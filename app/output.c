#include "app/output.h"

#include "physics/error.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

json_t *json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_numbers(const double *values, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_number(values[i]));
    return list;
}

json_t *json_text(const char *text) {
    json_t *string = json_string(text);
    if (string)
        return string;
    char *ascii = allocate(strlen(text) + 1, 1);
    for (size_t i = 0; text[i]; i++)
        ascii[i] = (char)((unsigned char)text[i] < 0x80 ? text[i] : '?');
    string = json_string(ascii);
    free(ascii);
    return string;
}

void json_print(json_t *document) {
    json_dumpf(document, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(document);
}

void log_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

Phrase bytes_phrase(int64_t bytes) {
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
    double amount = (double)bytes;
    int unit = 0;
    for (; amount >= 999.5; unit++)
        amount /= 1000;
    Phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.3g %s", amount, units[unit]);
    return phrase;
}

Phrase duration_phrase(double seconds) {
    enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };
    long whole = lround(seconds);
    Phrase phrase;
    if (whole < MINUTE)
        snprintf(phrase.text, sizeof phrase.text, "%.3g s", seconds);
    else if (whole < HOUR)
        snprintf(phrase.text, sizeof phrase.text, "%ld min %ld s", whole / MINUTE, whole % MINUTE);
    else if (whole < DAY)
        snprintf(phrase.text, sizeof phrase.text, "%ld h %ld min", whole / HOUR,
                 whole % HOUR / MINUTE);
    else
        snprintf(phrase.text, sizeof phrase.text, "%ld d %ld h", whole / DAY, whole % DAY / HOUR);
    return phrase;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
