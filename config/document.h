// A YAML document as a tree of texts that remember where they were written. Aliases and merge keys
// are expanded, and duplicate keys refused. Every failure is STATUS_BAD_INPUT.
#pragma once

#include "physics/error.h"

constexpr int MAX_DOCUMENT_BYTES = 1 << 20;
constexpr int MAX_DOCUMENT_DEPTH = 16;
constexpr int MAX_DOCUMENT_NODES = 10000;

typedef enum { NODE_NULL, NODE_TEXT, NODE_LIST, NODE_MAP } NodeKind;

typedef struct Node Node;
struct Node {
    NodeKind kind;
    const char *key;    // in the map that holds it
    const char *text;   // of NODE_TEXT; otherwise ""
    const char *origin; // the file's name, or an override
    int line;           // 0 in an override
    Node *first, *next; // the first child, and the next one of the same parent
};

typedef struct Document Document;

// The root is always a map. `name` is for messages. nullptr on failure.
Document *document_parse(const char *name, const char *text, size_t size, Error *error);
Document *document_read(const char *path, Error *error);
void document_free(Document *document); // nullptr is allowed

// Applies KEY.PATH=VALUE, where VALUE is a bare text, or YAML in brackets or quotes. A list's item
// is chosen by its `name` or by its position from 0.
bool document_override(Document *document, const char *assignment, Error *error);

const Node *document_root(const Document *document);

// nullptr if `map` is nullptr or no map, or lacks the key.
Node *node_child(const Node *map, const char *key);
int node_count(const Node *node);

// Sets "FILE:LINE: PATH: message"; `path` may be empty. Returns false.
[[gnu::format(printf, 4, 5)]]
bool node_error(const Node *node, const char *path, Error *error, const char *format, ...);
