#include "config/document.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

typedef struct Block Block;
struct Block {
    Block *next;
    max_align_t data[];
};

struct Document {
    Node *root;
    int node_count;
    Block *blocks; // all that it has allocated
};

typedef struct Anchor Anchor;
struct Anchor {
    const char *name;
    const Node *node;
    const Anchor *earlier;
};

typedef struct {
    Document *document;
    const char *origin, *input;
    size_t size;
    bool numbered; // whether lines mean anything
    yaml_parser_t yaml;
    yaml_event_t event; // the current one
    const Anchor *anchors;
    Error *error;
} Parser;

static void *own(Document *document, size_t size) {
    Block *block = allocate(1, sizeof(Block) + size);
    block->next = document->blocks;
    document->blocks = block;
    return block->data;
}

static char *own_text(Document *document, const void *text, size_t length) {
    return memcpy(own(document, length + 1), text, length);
}

void document_free(Document *document) {
    if (!document)
        return;
    for (Block *block = document->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(document);
}

const Node *document_root(const Document *document) {
    return document->root;
}

Node *node_child(const Node *map, const char *key) {
    for (Node *child = map && map->kind == NODE_MAP ? map->first : nullptr; child;
         child = child->next)
        if (strcmp(child->key, key) == 0)
            return child;
    return nullptr;
}

int node_count(const Node *node) {
    int count = 0;
    for (const Node *child = node->first; child; child = child->next)
        count++;
    return count;
}

bool node_error(const Node *node, const char *path, Error *error, const char *format, ...) {
    char message[sizeof error->message], line[16] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (node->line > 0)
        snprintf(line, sizeof line, ":%d", node->line);
    return error_set(error, STATUS_BAD_INPUT, "%.400s%s: %.200s%s%s", node->origin, line, path,
                     path[0] ? ": " : "", message);
}

static void append(Node *parent, Node *child) {
    Node **end = &parent->first;
    while (*end)
        end = &(*end)->next;
    child->next = nullptr;
    *end = child;
}

// --- Parsing. ---

static Node place(const Parser *parser, size_t line_from_zero) {
    return (Node){.text = "",
                  .origin = parser->origin,
                  .line = parser->numbered ? (int)line_from_zero + 1 : 0};
}

static Node *refuse(Parser *parser, const char *message) {
    Node here = place(parser, parser->event.start_mark.line);
    node_error(&here, "", parser->error, "%s", message);
    return nullptr;
}

static bool syntax_error(Parser *parser) {
    const yaml_parser_t *yaml = &parser->yaml;
    const char *problem = yaml->problem ? yaml->problem : "out of memory";
    if (yaml->error == YAML_READER_ERROR) {
        size_t line = 0;
        for (size_t i = 0; i < yaml->problem_offset && i < parser->size; i++)
            line += parser->input[i] == '\n';
        Node here = place(parser, line);
        return node_error(&here, "", parser->error, "%s; a run file is plain text in UTF-8",
                          problem);
    }
    Node here = place(parser, yaml->problem_mark.line);
    char context[128] = "";
    if (yaml->context && parser->numbered)
        snprintf(context, sizeof context, " %s from line %zu", yaml->context,
                 yaml->context_mark.line + 1);
    return node_error(&here, "", parser->error,
                      "%s%s; indent evenly with spaces, not tabs, put a space after each colon, "
                      "and close each bracket and quote",
                      problem, context);
}

static bool advance(Parser *parser) {
    yaml_event_delete(&parser->event);
    return yaml_parser_parse(&parser->yaml, &parser->event) || syntax_error(parser);
}

static Node *new_node(Parser *parser, Node content, int depth) {
    char limit[96];
    if (depth > MAX_DOCUMENT_DEPTH) {
        snprintf(limit, sizeof limit, "nested deeper than the limit of %d", MAX_DOCUMENT_DEPTH);
        return refuse(parser, limit);
    }
    if (++parser->document->node_count > MAX_DOCUMENT_NODES) {
        snprintf(limit, sizeof limit, "more than the limit of %d values, with aliases expanded",
                 MAX_DOCUMENT_NODES);
        return refuse(parser, limit);
    }
    Node *node = own(parser->document, sizeof(Node));
    *node = content;
    node->first = node->next = nullptr;
    return node;
}

// An alias is a copy, so that an override of one use leaves the others alone.
static Node *copy_node(Parser *parser, const Node *original, int depth) {
    Node *copy = new_node(parser, *original, depth);
    for (const Node *child = original->first; copy && child; child = child->next) {
        Node *item = copy_node(parser, child, depth + 1);
        if (!item)
            return nullptr;
        append(copy, item);
    }
    return copy;
}

static Node *parse_alias(Parser *parser, int depth) {
    for (const Anchor *anchor = parser->anchors; anchor; anchor = anchor->earlier)
        if (strcmp(anchor->name, (const char *)parser->event.data.alias.anchor) == 0)
            return copy_node(parser, anchor->node, depth);
    return refuse(parser, "this alias names no anchor that is complete above it");
}

static void set_text(Node *node, const char *text, bool quoted) {
    bool null = !quoted && (!text[0] || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0);
    node->kind = null ? NODE_NULL : NODE_TEXT;
    node->text = null ? "" : text;
}

static bool parse_text(Parser *parser, Node *node) {
    const yaml_event_t *event = &parser->event;
    const char *text =
        own_text(parser->document, event->data.scalar.value, event->data.scalar.length);
    if (strlen(text) != event->data.scalar.length)
        return refuse(parser, "a text holds a NUL character");
    set_text(node, text, event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE);
    return true;
}

static Node *parse_node(Parser *parser, int depth);

static bool parse_list(Parser *parser, Node *list, int depth) {
    list->kind = NODE_LIST;
    while (advance(parser) && parser->event.type != YAML_SEQUENCE_END_EVENT) {
        Node *item = parse_node(parser, depth + 1);
        if (!item)
            return false;
        append(list, item);
    }
    return parser->error->status == STATUS_OK;
}

// Moves into `map` those entries of `source`, a map or a list of maps, that it lacks.
static bool merge(Node *map, Node *source, Error *error) {
    if (source->kind != NODE_MAP && source->kind != NODE_LIST)
        return node_error(source, "<<", error, "only a map can be merged");
    for (Node *child = source->first, *next; child; child = next) {
        next = child->next;
        if (source->kind == NODE_LIST) {
            if (!merge(map, child, error))
                return false;
        } else if (!node_child(map, child->key)) {
            append(map, child);
        }
    }
    return true;
}

static bool parse_map(Parser *parser, Node *map, int depth) {
    map->kind = NODE_MAP;
    Node *merged = nullptr;
    while (advance(parser) && parser->event.type != YAML_MAPPING_END_EVENT) {
        Node *key = parse_node(parser, depth + 1);
        if (key && key->kind != NODE_TEXT)
            return node_error(key, "", parser->error, "a key must be a word");
        Node *value = key && advance(parser) ? parse_node(parser, depth + 1) : nullptr;
        if (!value)
            return false;
        value->key = key->text;
        value->line = key->line;
        bool merges = strcmp(key->text, "<<") == 0;
        const Node *twin = merges ? merged : node_child(map, key->text);
        if (twin)
            return node_error(key, key->text, parser->error,
                              "duplicate key, first given on line %d; keep one of them",
                              twin->line);
        if (merges)
            merged = value;
        else
            append(map, value);
    }
    return parser->error->status == STATUS_OK && (!merged || merge(map, merged, parser->error));
}

// From the current event to the node's last.
static Node *parse_node(Parser *parser, int depth) {
    const yaml_event_t *event = &parser->event;
    yaml_event_type_t type = event->type;
    if (type == YAML_ALIAS_EVENT)
        return parse_alias(parser, depth);

    const yaml_char_t *label = type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
                               : type == YAML_MAPPING_START_EVENT
                                   ? event->data.mapping_start.anchor
                                   : event->data.sequence_start.anchor;
    const char *name = label ? own_text(parser->document, label, strlen((char *)label)) : nullptr;
    Node *node = new_node(parser, place(parser, event->start_mark.line), depth);
    if (!node || !(type == YAML_SCALAR_EVENT          ? parse_text(parser, node)
                   : type == YAML_MAPPING_START_EVENT ? parse_map(parser, node, depth)
                                                      : parse_list(parser, node, depth)))
        return nullptr;
    if (!name)
        return node;
    // The anchor keeps a copy of its own, since merging takes a map apart.
    Anchor *anchor = own(parser->document, sizeof(Anchor));
    *anchor = (Anchor){name, copy_node(parser, node, depth), parser->anchors};
    parser->anchors = anchor;
    return anchor->node ? node : nullptr;
}

static Node *parse_stream(Parser *parser) {
    Node *root = nullptr;
    while (advance(parser) && parser->event.type != YAML_STREAM_END_EVENT) {
        if (parser->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        Node *node = advance(parser) ? parse_node(parser, 0) : nullptr;
        if (!node)
            return nullptr;
        if (root && node->kind != NODE_NULL) {
            node_error(node, "", parser->error, "a second document; remove the --- above it");
            return nullptr;
        }
        if (node->kind != NODE_NULL)
            root = node;
    }
    if (parser->error->status != STATUS_OK)
        return nullptr;
    return root ? root : new_node(parser, place(parser, 0), 0);
}

static Node *parse(Parser parser) {
    if (!yaml_parser_initialize(&parser.yaml)) {
        syntax_error(&parser);
        return nullptr;
    }
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)parser.input, parser.size);
    Node *root = parse_stream(&parser);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    return root;
}

Document *document_parse(const char *name, const char *text, size_t size, Error *error) {
    if (size > MAX_DOCUMENT_BYTES) {
        error_set(error, STATUS_BAD_INPUT, "%s: larger than a run file's limit of %d bytes", name,
                  MAX_DOCUMENT_BYTES);
        return nullptr;
    }
    // libyaml reads all %TAG directives before its first event, in quadratic time.
    size_t percent_signs = 0;
    for (size_t i = 0; i < size; i++)
        percent_signs += text[i] == '%';
    if (percent_signs > MAX_DOCUMENT_NODES) {
        error_set(error, STATUS_BAD_INPUT, "%s: more than the limit of %d %% signs or directives",
                  name, MAX_DOCUMENT_NODES);
        return nullptr;
    }
    Document *document = allocate(1, sizeof(Document));
    Node *root = document->root = parse((Parser){.document = document,
                                                 .origin = own_text(document, name, strlen(name)),
                                                 .input = text,
                                                 .size = size,
                                                 .numbered = true,
                                                 .error = error});
    if (root && root->kind == NODE_MAP)
        return document;
    if (root)
        node_error(root, "", error, "%sexpected lines of `key: value`, as in lattice: [8, 8, 8, 8]",
                   root->kind == NODE_NULL ? "the file is empty; " : "");
    document_free(document);
    return nullptr;
}

Document *document_read(const char *path, Error *error) {
    char *text = allocate(MAX_DOCUMENT_BYTES + 1, 1);
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(text, 1, MAX_DOCUMENT_BYTES + 1, file) : 0;
    Document *document = nullptr;
    if (!file || ferror(file))
        error_set(error, STATUS_BAD_INPUT, "cannot read the run file %s: %s", path,
                  strerror(errno));
    else
        document = document_parse(path, text, size, error);
    if (file)
        fclose(file);
    free(text);
    return document;
}

// --- Overrides. ---

static Node *list_item(const Node *list, const char *word) {
    int position = 0;
    for (Node *item = list->first; item; item = item->next, position++) {
        char number[16];
        snprintf(number, sizeof number, "%d", position);
        const Node *name = node_child(item, "name");
        if (strcmp(word, number) == 0 || (name && strcmp(word, name->text) == 0))
            return item;
    }
    return nullptr;
}

bool document_override(Document *document, const char *assignment, Error *error) {
    size_t size = strlen(assignment) + sizeof "--set ";
    char *origin = own(document, size);
    snprintf(origin, size, "--set %s", assignment);
    Node here = {.text = "", .origin = origin};
    const char *equals = strchr(assignment, '=');
    if (!equals || equals == assignment)
        return node_error(&here, "", error, "write KEY.PATH=VALUE, as in gauge.beta=5.6");

    Parser parser = {.document = document,
                     .origin = origin,
                     .input = equals + 1,
                     .size = strlen(equals + 1),
                     .error = error};
    // A bare value is taken whole, so that a path may hold " #" or ": ".
    bool bare = !parser.input[0] || !strchr("[{\"'", parser.input[0]);
    Node *value = bare ? new_node(&parser, here, 0) : parse(parser), *node = document->root;
    if (!value)
        return false;
    if (bare)
        set_text(value, own_text(document, parser.input, parser.size), false);
    char *path = own_text(document, assignment, equals - assignment);
    for (int depth = 1; path; depth++) {
        const char *word = strsep(&path, ".");
        Node *child = node->kind == NODE_LIST ? list_item(node, word) : node_child(node, word);
        if (!child && node->kind == NODE_LIST)
            return node_error(&here, "", error,
                              "the list has no item '%s'; give a name, or a position from 0", word);
        if (!child) {
            child = new_node(&parser, here, depth);
            if (!child)
                return false;
            if (node->kind != NODE_MAP)
                *node = (Node){NODE_MAP, node->key, "", origin, 0, nullptr, node->next};
            child->key = word;
            append(node, child);
        }
        node = child;
    }
    value->key = node->key;
    value->next = node->next;
    *node = *value;
    return true;
}
