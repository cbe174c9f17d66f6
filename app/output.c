#include "app/output.h"

#include "physics/error.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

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

bool log_is_terminal(void) {
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

// In one write, so that threads and processes that share a log do not mix their lines.
[[gnu::format(printf, 3, 0)]]
static void log_between(const char *before, const char *after, const char *format,
                        va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        return;
    fprintf(stderr, "%s%s%s", before, text, after);
    free(text);
}

void log_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_between(log_is_terminal() ? "\r\033[K" : "", "\n", format, arguments);
    va_end(arguments);
}

void log_status(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    // Without wrapping, so that it stays one line in a narrow window.
    if (log_is_terminal())
        log_between("\r\033[K\033[?7l", "\033[?7h", format, arguments);
    va_end(arguments);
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
    constexpr int MINUTE = 60;
    constexpr int HOUR = 60 * MINUTE;
    constexpr int DAY = 24 * HOUR;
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

Phrase date_phrase(void) {
    time_t now = time(nullptr);
    struct tm parts;
    Phrase phrase;
    strftime(phrase.text, sizeof phrase.text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    return phrase;
}
