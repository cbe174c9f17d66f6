#include "config/keys.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

typedef struct {
    const char *name;
    double factor;
} Unit;

static const Unit time_units[] = {{"", 1},     {"s", 1},     {"m", 60}, {"min", 60},
                                  {"h", 3600}, {"d", 86400}, {}};
static const Unit byte_units[] = {
    {"", 1},         {"B", 1},        {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9}, {"TB", 1e12},
    {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {}};
static const Unit no_units[] = {{"", 1}, {}};

// --- What a value may be. ---

[[gnu::format(printf, 2, 3)]]
static void say(Expectation *words, const char *format, ...) {
    size_t used = strlen(words->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->text + used, sizeof words->text - used, format, arguments);
    va_end(arguments);
}

static void say_number(Expectation *words, const Key *key) {
    const char *noun = key->even              ? "an even number"
                       : key->type == KEY_INT ? "a whole number"
                                              : "a number";
    bool capped = key->max < 1e9;
    if (key->above_min)
        say(words, "a positive number");
    else if (isfinite(key->min))
        say(words, "%s from %g", noun, key->min);
    else
        say(words, "%s", noun);
    if (capped)
        say(words, key->above_min ? " up to %g" : " to %g", key->max);
}

Expectation value_expectation(const Key *key) {
    static const char *const fixed[KEY_NAIK + 1] = {
        [KEY_SECTION] = "a map of keys",
        [KEY_FLAG] = "true or false",
        [KEY_NAME] = "a short name without a slash",
        [KEY_PATH] = "a path",
        [KEY_DURATION] = "a time such as 11:50:00, 2-00:00:00, 90 s, 10 min or 12 h",
        [KEY_BYTES] = "a size such as 12 GB or 512 MiB",
        [KEY_SEED] = "a whole number from 0 to 2^64 - 1",
        [KEY_START] = "cold, hot, the path of a gauge file, or {tile: path of a smaller one}",
    };
    Expectation words = {""};
    if (fixed[key->type]) {
        say(&words, "%s", fixed[key->type]);
    } else if (key->type == KEY_CHOICE) {
        for (const char *const *choice = key->choices; *choice; choice++)
            say(&words, "%s%s", !words.text[0] ? "" : choice[1] ? ", " : " or ", *choice);
    } else {
        say_number(&words, key);
    }
    if (key->word && !key->list.most)
        say(&words, ", or %s", key->word);
    return words;
}

int spelling_distance(const char *a, const char *b) {
    constexpr int LONGEST = 48;
    int length_a = (int)strnlen(a, LONGEST), length_b = (int)strnlen(b, LONGEST);
    int edits[LONGEST + 1][LONGEST + 1];
    for (int i = 0; i <= length_a; i++)
        for (int j = 0; j <= length_b; j++) {
            int best = i + j;
            if (i && j) {
                best = edits[i - 1][j - 1] + (strncasecmp(&a[i - 1], &b[j - 1], 1) != 0);
                best = (int)fmin(best, 1 + fmin(edits[i - 1][j], edits[i][j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = (int)fmin(best, 1 + edits[i - 2][j - 2]);
            edits[i][j] = best;
        }
    return edits[length_a][length_b];
}

// --- Texts to values. Each returns false if the text is not one. ---

// Decimal only: strtod() alone would also take "nan", "inf" and hexadecimal numbers.
static bool parse_quantity(const char *text, const Unit *units, double *value) {
    char *end;
    text += strspn(text, " ");
    *value = strtod(text, &end);
    if (end == text || end > text + strspn(text, DIGITS "+-.eE"))
        return false;
    end += strspn(end, " ");
    for (const Unit *unit = units; unit->name; unit++)
        if (strcasecmp(end, unit->name) == 0)
            return isfinite(*value *= unit->factor);
    return false;
}

static bool parse_number(const Key *key, const char *text, double *value) {
    return parse_quantity(text, no_units, value) && *value >= key->min && *value <= key->max &&
           !(key->above_min && *value == key->min) &&
           (key->type != KEY_INT || fmod(*value, key->even ? 2 : 1) == 0);
}

// As Slurm writes times: M:S, H:M:S, D-H, D-H:M or D-H:M:S.
static bool parse_clock(const char *text, double *seconds) {
    double fields[4];
    int count = 0;
    bool days = text[strspn(text, DIGITS)] == '-';
    for (;; text++) {
        size_t length = strspn(text, DIGITS);
        if (!length || length > 9 || count == 3 + days)
            return false;
        fields[count++] = (double)strtol(text, nullptr, 10);
        text += length;
        if (*text != (days && count == 1 ? '-' : ':'))
            break;
    }
    static const double weights[] = {86400, 3600, 60, 1};
    *seconds = 0;
    for (int i = 0; i < count; i++)
        *seconds += fields[i] * weights[days ? i : 4 - count + i];
    return !*text;
}

static bool parse_seed(const char *text, Seed *seed) {
    bool hexadecimal = strncasecmp(text, "0x", 2) == 0;
    char *end;
    errno = 0;
    *seed = (Seed){true, strtoull(text, &end, hexadecimal ? 16 : 10)};
    if (isdigit((unsigned char)text[0]) && !*end)
        return errno == 0;
    double value; // such as 1e4, where it is exact
    if (!parse_quantity(text, no_units, &value) || value < 0 || value >= 0x1p53)
        return false;
    seed->value = (uint64_t)value;
    return (double)seed->value == value;
}

static bool parse_flag(const char *text, bool *flag) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0) {
            *flag = i % 2;
            return true;
        }
    return false;
}

static bool parse_choice(const Key *key, const char *text, int *index) {
    for (*index = 0; key->choices[*index]; ++*index)
        if (text[0] && strcasecmp(text, key->choices[*index]) == 0)
            return true;
    return false;
}

static bool parse_text(const char *text, char *place, size_t size) {
    json_t *utf8 = json_string(text);
    bool valid = utf8 && text[0] && strlen(text) < size;
    json_decref(utf8);
    for (const char *c = text; *c; c++)
        valid = valid && !iscntrl((unsigned char)*c);
    if (valid)
        memcpy(place, text, strlen(text) + 1);
    return valid;
}

// No shell has seen the text, so ~/x would be in a folder named "~".
static bool parse_path(const char *text, char *place) {
    constexpr int ROOM_FOR_FILE_NAMES = 128;
    return strncmp(text, "~/", 2) != 0 && parse_text(text, place, PATH_SIZE - ROOM_FOR_FILE_NAMES);
}

static bool parse_start(const Node *node, Start *start) {
    const Node *tile = node_child(node, "tile");
    if (tile) {
        start->kind = START_TILE;
        return node_count(node) == 1 && parse_path(tile->text, start->path);
    }
    start->kind = strcasecmp(node->text, "cold") == 0  ? START_COLD
                  : strcasecmp(node->text, "hot") == 0 ? START_HOT
                                                       : START_FILE;
    return start->kind != START_FILE || parse_path(node->text, start->path);
}

static bool parse_value(const Key *key, const Node *node, void *place) {
    const char *text = node->text;
    bool word = key->word && strcasecmp(text, key->word) == 0;
    double number = KEY_WORD_VALUE;
    switch (key->type) {
    case KEY_INT:
        if (!word && !parse_number(key, text, &number))
            return false;
        *(int *)place = (int)number;
        return true;
    case KEY_REAL:
        *(double *)place = number;
        return word || parse_number(key, text, place);
    case KEY_NAIK:
        ((Flavour *)place)->naik_auto = word;
        return word || parse_number(key, text, &((Flavour *)place)->naik_epsilon);
    case KEY_CHOICE:
        *(int *)place = KEY_WORD_VALUE;
        return word || parse_choice(key, text, place);
    case KEY_FLAG:
        return parse_flag(text, place);
    case KEY_NAME: // it becomes a name in an HDF5 file
        return !strchr(text, '/') && strcmp(text, ".") != 0 && strcmp(text, "..") != 0 &&
               parse_text(text, place, FLAVOUR_NAME_SIZE);
    case KEY_PATH:
        return parse_path(text, place);
    case KEY_DURATION:
        if (!parse_quantity(text, time_units, &number) && !parse_clock(text, &number))
            return false;
        *(double *)place = number;
        return number > 0 && number <= 1e9;
    case KEY_BYTES:
        if (!parse_quantity(text, byte_units, &number) || number < 1 || number > 1e15)
            return false;
        *(int64_t *)place = (int64_t)number;
        return true;
    case KEY_SEED:
        return parse_seed(text, place);
    case KEY_START:
        return parse_start(node, place);
    default:
        return false;
    }
}

static Expectation likely_fix(const Key *key, const char *text) {
    Expectation fix = {""};
    const char *after_digits = text + strspn(text, DIGITS "+-.");
    bool numeric = after_digits > text;
    double number;
    if (numeric && *after_digits == ',')
        say(&fix, "; write numbers with a decimal point and no commas");
    else if (numeric && key->type == KEY_REAL && tolower((unsigned char)*after_digits) == 'd')
        say(&fix, "; write the exponent with an e");
    else if (key->max >= 1e9 && parse_quantity(text, no_units, &number) && number > key->max)
        say(&fix, "; the limit is %g", key->max);
    else if (strncmp(text, "~/", 2) == 0)
        say(&fix, "; write out the home folder");
    for (const char *const *choice = key->choices; choice && *choice && !fix.text[0]; choice++)
        if (strlen(*choice) > 3 && spelling_distance(text, *choice) <= 2)
            say(&fix, "; did you mean %s?", *choice);
    return fix;
}

bool value_read(const Key *key, const Node *node, const char *path, void *place, Error *error) {
    if (parse_value(key, node, place))
        return true;
    Expectation found = {""};
    if (node->kind == NODE_TEXT)
        say(&found, "'%.100s'", node->text);
    else
        say(&found, node->kind == NODE_NULL  ? "empty"
                    : node->kind == NODE_MAP ? "a map"
                                             : "a list");
    return node_error(node, path, error, "must be %s, not %s%s", value_expectation(key).text,
                      found.text, likely_fix(key, node->text).text);
}

// --- Values to JSON. ---

static json_t *seed_json(const Seed *seed) {
    if (!seed->given)
        return nullptr;
    return seed->value <= INT64_MAX ? json_integer((json_int_t)seed->value)
                                    : json_sprintf("%" PRIu64, seed->value);
}

static json_t *start_json(const Start *start) {
    if (start->kind == START_TILE)
        return json_pack("{ss}", "tile", start->path);
    return json_string(start->kind == START_COLD  ? "cold"
                       : start->kind == START_HOT ? "hot"
                                                  : start->path);
}

static json_t *number_json(const Key *key, double value) {
    if (key->word && value == KEY_WORD_VALUE)
        return strcmp(key->word, "auto") == 0 ? nullptr : json_string(key->word);
    if (value == 0 && !key->required && !key->fallback && !key->list.most)
        return nullptr;
    if (key->type == KEY_CHOICE)
        return json_string(key->choices[(int)value]);
    return key->type == KEY_INT || key->type == KEY_BYTES ? json_integer((json_int_t)value)
                                                          : json_real(value);
}

json_t *value_json(const Key *key, const void *place) {
    const Flavour *flavour = place;
    switch (key->type) {
    case KEY_INT:
    case KEY_CHOICE:
        return number_json(key, *(const int *)place);
    case KEY_REAL:
    case KEY_DURATION:
        return number_json(key, *(const double *)place);
    case KEY_BYTES:
        return number_json(key, (double)*(const int64_t *)place);
    case KEY_NAIK:
        return flavour->naik_auto ? json_string(key->word) : json_real(flavour->naik_epsilon);
    case KEY_FLAG:
        return *(const bool *)place ? json_true() : nullptr;
    case KEY_SEED:
        return seed_json(place);
    case KEY_START:
        return start_json(place);
    default:
        return *(const char *)place ? json_string(place) : nullptr;
    }
}
