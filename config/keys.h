// The one table of a run file's keys. Reading, the resolved settings and the reference page all
// follow from it.
#pragma once

#include "config/document.h"
#include "config/run_file.h"

typedef enum {
    KEY_SECTION, // a map of `children`
    KEY_INT,
    KEY_REAL,
    KEY_FLAG,
    KEY_CHOICE, // an int or an enum: the index into `choices`
    KEY_NAME,   // char[FLAVOUR_NAME_SIZE]
    KEY_PATH,   // char[PATH_SIZE]
    KEY_DURATION,
    KEY_BYTES,
    KEY_SEED,
    KEY_START,
    KEY_NAIK, // its place is the whole Flavour
} KeyType;

// What a key stands for when it is `auto`, or whatever its `word` is.
constexpr int KEY_WORD_VALUE = -1;

typedef struct {
    int fewest, most; // `most` is 0 unless the key is a list
    size_t stride;
    size_t count_offset; // of an int; unused if the length is fixed
    bool scalar;         // a single value may stand for a list of one
} ListShape;

typedef struct Key Key;
struct Key {
    const char *name; // nullptr ends a table
    KeyType type;

    // When it is left out, a key is refused if `required`, else read from `fallback`, else zero. A
    // section is then read as empty, unless it is `optional`, which leaves it zero.
    bool required, optional;
    bool above_min; // `min` itself is refused
    bool even;

    size_t offset; // from the place of the section that holds it
    const char *help;
    const char *fallback;
    double min, max;  // of a number
    const char *word; // accepted in place of the value
    const char *const *choices;
    const Key *children;
    ListShape list;
};

extern const Key RUN_FILE_KEY; // its place is a RunFile
extern const Key MD_KEY;       // its place is an MdSettings

// --- Single values (config/values.c). `place` is where the value is kept. ---

bool value_read(const Key *key, const Node *node, const char *path, void *place, Error *error);
// nullptr if the value is what leaving the key out gives, and the key has no default to show.
json_t *value_json(const Key *key, const void *place);

typedef struct {
    char text[256];
} Expectation;

// What one value may be, as in "a whole number from 1 to 64, or auto".
Expectation value_expectation(const Key *key);

// The number of single-letter edits between two words, whatever their case.
int spelling_distance(const char *a, const char *b);

// --- The reference page (config/reference.c). ---

// Markdown tables of all keys.
void keys_print_reference(FILE *out);
