#include "config/keys.h"

static void print_values(const Key *key, FILE *out) {
    ListShape shape = key->list;
    if (shape.most && shape.fewest == shape.most)
        fprintf(out, "a list of %d, each ", shape.most);
    else if (shape.most)
        fprintf(out, "%s list of up to %d, each ", shape.scalar ? "one value or a" : "a",
                shape.most);
    fputs(value_expectation(key).text, out);
}

static void print_rows(const Key *key, const char *prefix, FILE *out) {
    fprintf(out, "| `%s%s` | ", prefix, key->name);
    print_values(key, out);
    fprintf(out, " | %s | %s |\n",
            key->required   ? "required"
            : key->fallback ? key->fallback
                            : "",
            key->help);
    char inner[128];
    snprintf(inner, sizeof inner, "%s%s%s.", prefix, key->name, key->list.most ? ".N" : "");
    for (const Key *child = key->children; child && child->name; child++)
        print_rows(child, inner, out);
}

void keys_print_reference(FILE *out) {
    for (const Key *top = RUN_FILE_KEY.children; top->name; top++) {
        fprintf(out, "\n### `%s`\n\n", top->name);
        if (top->children)
            fprintf(out, "%s\n\n", top->help);
        fputs("| Key | Values | Default | Meaning |\n|---|---|---|---|\n", out);
        if (!top->children)
            print_rows(top, "", out);
        for (const Key *key = top->children; key && key->name; key++)
            print_rows(key, "", out);
    }
}
