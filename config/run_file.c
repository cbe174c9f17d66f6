#include "config/keys.h"

#include <string.h>

typedef struct {
    char text[256];
} KeyPath;

static KeyPath path_join(const char *path, const char *name) {
    KeyPath joined;
    snprintf(joined.text, sizeof joined.text, "%.150s%s%.100s", path, path[0] ? "." : "", name);
    return joined;
}

// A key without a value counts as left out.
static const Node *given(const Node *map, const char *name) {
    const Node *node = node_child(map, name);
    return node && node->kind != NODE_NULL ? node : nullptr;
}

static const Key *key_named(const Key *section, const char *name) {
    for (const Key *key = section->children; key->name; key++)
        if (strcmp(key->name, name) == 0)
            return key;
    return nullptr;
}

// --- Unknown keys. ---

// The path of a key of this name anywhere under `section`; empty if there is none.
static KeyPath find_anywhere(const Key *section, const char *path, const char *name) {
    if (key_named(section, name))
        return path_join(path, name);
    KeyPath found = {""};
    for (const Key *key = section->children; key->name && !found.text[0]; key++)
        if (key->children)
            found = find_anywhere(key, path_join(path, key->name).text, name);
    return found;
}

static const Key *nearest_key(const Key *section, const char *name) {
    const Key *nearest = nullptr;
    int least = strlen(name) > 4 ? 3 : 2;
    for (const Key *key = section->children; key->name; key++) {
        int distance = spelling_distance(name, key->name);
        if (distance < least) {
            least = distance;
            nearest = key;
        }
    }
    return nearest;
}

static bool refuse_unknown(const Key *section, const Node *node, const Node *before,
                           const char *path, Error *error) {
    // In braces, YAML ends a value at a comma: {beta: 5,6} has a key "6".
    if (before && node->kind == NODE_NULL && node->key[0] >= '0' && node->key[0] <= '9')
        return node_error(node, path_join(path, before->key).text, error,
                          "'%.40s,%.40s' is not a number; write numbers with a decimal point and "
                          "no commas",
                          before->text, node->key);

    KeyPath here = path_join(path, node->key);
    if (strpbrk(node->key, ":="))
        return node_error(node, here.text, error, "unknown key; write `key: value`, with a space");
    const Key *nearest = nearest_key(section, node->key);
    if (nearest)
        return node_error(node, here.text, error, "unknown key; did you mean %s?", nearest->name);
    KeyPath elsewhere = find_anywhere(&RUN_FILE_KEY, "", node->key);
    char known[512] = "";
    for (const Key *key = section->children; key->name; key++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", known[0] ? ", " : "",
                 key->name);
    if (elsewhere.text[0])
        return node_error(node, here.text, error,
                          "unknown key here; for %s, check the indentation. The keys here are %s",
                          elsewhere.text, known);
    return node_error(node, here.text, error, "unknown key; the keys here are %s", known);
}

// --- Reading by the table. ---

static bool read_key(const Key *key, const Node *map, const char *path, char *base, Error *error);

static bool read_section(const Key *section, const Node *map, const char *path, char *base,
                         Error *error) {
    if (map->kind != NODE_MAP)
        return node_error(map, path, error, "must be a map of keys, as in {%s: ...}",
                          section->children->name);
    for (const Node *node = map->first, *before = nullptr; node; before = node, node = node->next)
        if (!key_named(section, node->key))
            return refuse_unknown(section, node, before, path, error);
    for (const Key *key = section->children; key->name; key++)
        if (!read_key(key, map, path_join(path, key->name).text, base, error))
            return false;
    return true;
}

static bool read_item(const Key *key, const Node *node, const char *path, char *place,
                      Error *error) {
    if (key->children)
        return read_section(key, node, path, place, error);
    Key item = *key;
    if (key->list.most)
        item.word = nullptr; // which stands for the whole list
    return value_read(&item, node, path, place, error);
}

static bool read_list(const Key *key, const Node *node, const char *path, char *base,
                      Error *error) {
    ListShape shape = key->list;
    int fixed_count;
    int *count = shape.fewest == shape.most ? &fixed_count : (int *)(base + shape.count_offset);
    if (key->word && strcasecmp(node->text, key->word) == 0) {
        *count = KEY_WORD_VALUE;
        return true;
    }
    if (shape.scalar && node->kind == NODE_TEXT) {
        *count = 1;
        return read_item(key, node, path, base + key->offset, error);
    }
    *count = node_count(node);
    if (node->kind != NODE_LIST || *count < shape.fewest || *count > shape.most) {
        if (shape.fewest == shape.most)
            return node_error(node, path, error, "must be a list of four numbers: [x, y, z, t]");
        return node_error(node, path, error,
                          "must be a list of %d to %d items, in [ ] or each after a dash",
                          shape.fewest, shape.most);
    }
    int position = 0;
    for (const Node *item = node->first; item; item = item->next, position++) {
        char number[16];
        snprintf(number, sizeof number, "%d", position);
        if (!read_item(key, item, key->children ? path_join(path, number).text : path,
                       base + key->offset + position * shape.stride, error))
            return false;
    }
    return true;
}

static bool refuse_missing(const Key *key, const Node *map, const char *path, Error *error) {
    return node_error(map, path, error, "is missing; add it, as %s%s",
                      key->list.most ? "a list, each item " : "", value_expectation(key).text);
}

static bool read_key(const Key *key, const Node *map, const char *path, char *base, Error *error) {
    const Node *node = given(map, key->name);
    Node stand_in = {.kind = key->fallback ? NODE_TEXT : NODE_MAP,
                     .text = key->fallback ? key->fallback : "",
                     .origin = map->origin,
                     .line = map->line};
    if (!node) {
        if (key->required)
            return refuse_missing(key, map, path, error);
        if (!key->fallback && (!key->children || key->optional))
            return true;
        node = &stand_in;
    }
    return key->list.most ? read_list(key, node, path, base, error)
                          : read_item(key, node, path, base + key->offset, error);
}

// --- Rules between keys. Their messages begin with a key's path. ---

static bool check_volume(const Lattice *lattice, Error *error) {
    double sites = 1;
    for (int mu = 0; mu < DIMENSIONS; mu++)
        sites *= lattice->extent[mu];
    return sites <= 0x1p36 || error_set(error, STATUS_BAD_INPUT,
                                        "lattice: %.3g sites fit in no machine's memory", sites);
}

static bool check_rules(const RunFile *file, Error *error) {
    const Smearing *smearing = &file->theory.smearing;
    if (smearing->kind != SMEARING_STOUT && smearing->stout_steps)
        return error_set(error, STATUS_BAD_INPUT,
                         "quarks.stout: only `action: stout` takes it; remove one of them");
    return check_volume(&file->lattice, error) && theory_check(&file->theory, error) &&
           md_check(&file->md, &file->theory, error) &&
           measure_check(&file->measure, &file->theory, &file->lattice, error);
}

// Reports a broken rule at the line of its key, or else of the nearest section around that.
static bool place_failure(const Node *root, const Error *failure, Error *error) {
    KeyPath path;
    snprintf(path.text, sizeof path.text, "%.*s", (int)strcspn(failure->message, ": "),
             failure->message);
    const Node *node = root;
    for (char *rest = path.text; rest;) {
        const Node *child = node_child(node, strsep(&rest, "."));
        if (!child)
            break;
        node = child;
    }
    return node_error(node, "", error, "%s", failure->message);
}

static bool check_run(const Node *root, RunNeed need, Error *error) {
    static const char *const needed[] = {"output", "trajectories"};
    const Node *run = given(root, "run");
    if (need == RUN_OPTIONAL || (need == RUN_COMPLETE_IF_PRESENT && !run))
        return true;
    for (int i = 0; i < COUNT_OF(needed); i++)
        if (!given(run, needed[i]))
            return refuse_missing(key_named(key_named(&RUN_FILE_KEY, "run"), needed[i]),
                                  run ? run : root, path_join("run", needed[i]).text, error);
    return true;
}

// Frees the document, which may be nullptr after a failure.
static bool describe(Document *document, const char *const *overrides, RunNeed need, RunFile *file,
                     Error *error) {
    memset(file, 0, sizeof *file);
    file->md = md_unset();
    bool valid = document;
    for (; valid && overrides && *overrides; overrides++)
        valid = document_override(document, *overrides, error);
    if (valid) {
        const Node *root = document_root(document);
        Error broken = {};
        valid = read_section(&RUN_FILE_KEY, root, "", (char *)file, error) &&
                (check_rules(file, &broken) || place_failure(root, &broken, error)) &&
                check_run(root, need, error);
    }
    document_free(document);
    return valid;
}

bool run_file_load(const char *path, const char *const *overrides, RunNeed need, RunFile *file,
                   Error *error) {
    return describe(document_read(path, error), overrides, need, file, error);
}

bool run_file_parse(const char *name, const char *text, size_t size, const char *const *overrides,
                    RunNeed need, RunFile *file, Error *error) {
    return describe(document_parse(name, text, size, error), overrides, need, file, error);
}
