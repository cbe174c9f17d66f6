#include "config/keys.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

// --- JSON, by the table. ---

static json_t *key_json(const Key *key, const char *base);

static json_t *item_json(const Key *key, const char *place) {
    if (!key->children)
        return value_json(key, place);
    json_t *map = json_object();
    for (const Key *child = key->children; child->name; child++) {
        json_t *value = key_json(child, place);
        if (value)
            json_object_set_new(map, child->name, value);
    }
    return map;
}

static json_t *list_json(const Key *key, const char *base) {
    ListShape shape = key->list;
    int count = shape.fewest == shape.most ? shape.most : *(const int *)(base + shape.count_offset);
    bool left_out = shape.fewest == shape.most && *(const int *)(base + key->offset) < key->min;
    if (count == KEY_WORD_VALUE || left_out)
        return nullptr;
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, item_json(key, base + key->offset + i * shape.stride));
    return list;
}

static json_t *key_json(const Key *key, const char *base) {
    static const RunFile zero;
    if (key->list.most)
        return list_json(key, base);
    json_t *value = item_json(key, base + key->offset);
    if (!key->children)
        return value;
    json_t *left_out = key->optional ? item_json(key, (const char *)&zero) : json_object();
    if (json_equal(value, left_out)) {
        json_decref(value);
        value = nullptr;
    }
    json_decref(left_out);
    return value;
}

json_t *run_file_json(const RunFile *file) {
    return item_json(&RUN_FILE_KEY, (const char *)file);
}

json_t *md_json(const MdSettings *md) {
    return json_pack("{so}", MD_KEY.name, item_json(&MD_KEY, (const char *)md));
}

// --- YAML. ---

static void emit_scalar(yaml_emitter_t *emitter, const char *text, bool quoted) {
    yaml_event_t event;
    yaml_scalar_event_initialize(&event, nullptr, nullptr, (const yaml_char_t *)text, -1, true,
                                 true,
                                 quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE);
    yaml_emitter_emit(emitter, &event);
}

// Whether a YAML reader might take it for a number, a truth value or nothing.
static bool needs_quotes(const char *text) {
    static const char *const words[] = {"null", "true", "false", "yes", "no",
                                        "on",   "off",  "y",     "n"};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return strchr("0123456789+-.~=<", text[0]) && !strchr(text, '/');
}

// The shortest text that gives the same bits. YAML 1.1 needs the point in 1.0e-08.
static void emit_real(yaml_emitter_t *emitter, double value) {
    char digits[32], text[40];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtod(digits, nullptr) == value)
            break;
    }
    int mantissa = (int)strcspn(digits, "e");
    snprintf(text, sizeof text, "%.*s%s%s", mantissa, digits, strchr(digits, '.') ? "" : ".0",
             digits + mantissa);
    emit_scalar(emitter, text, false);
}

// `inline_map` asks for braces, as suits a list's item.
static void emit(yaml_emitter_t *emitter, json_t *value, bool inline_map) {
    yaml_event_t event;
    json_t *child;
    if (json_is_object(value)) {
        yaml_mapping_start_event_initialize(&event, nullptr, nullptr, true,
                                            inline_map ? YAML_FLOW_MAPPING_STYLE
                                                       : YAML_ANY_MAPPING_STYLE);
        yaml_emitter_emit(emitter, &event);
        const char *name;
        json_object_foreach(value, name, child) {
            emit_scalar(emitter, name, false);
            emit(emitter, child, false);
        }
        yaml_mapping_end_event_initialize(&event);
        yaml_emitter_emit(emitter, &event);
    } else if (json_is_array(value)) {
        bool of_maps = json_is_object(json_array_get(value, 0));
        yaml_sequence_start_event_initialize(&event, nullptr, nullptr, true,
                                             of_maps ? YAML_ANY_SEQUENCE_STYLE
                                                     : YAML_FLOW_SEQUENCE_STYLE);
        yaml_emitter_emit(emitter, &event);
        size_t index;
        json_array_foreach(value, index, child) emit(emitter, child, true);
        yaml_sequence_end_event_initialize(&event);
        yaml_emitter_emit(emitter, &event);
    } else if (json_is_string(value)) {
        emit_scalar(emitter, json_string_value(value), needs_quotes(json_string_value(value)));
    } else if (json_is_real(value)) {
        emit_real(emitter, json_real_value(value));
    } else {
        char *text = json_dumps(value, JSON_ENCODE_ANY);
        emit_scalar(emitter, text, false);
        free(text);
    }
}

char *settings_yaml(json_t *settings) {
    // Far more than the longest paths, flavours and plan take.
    constexpr int CAPACITY = 1 << 17;
    char *text = allocate(CAPACITY + 1, 1);
    size_t written;
    yaml_emitter_t emitter;
    yaml_event_t event;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output_string(&emitter, (unsigned char *)text, CAPACITY, &written);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_width(&emitter, -1);
    yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING);
    yaml_emitter_emit(&emitter, &event);
    yaml_document_start_event_initialize(&event, nullptr, nullptr, nullptr, true);
    yaml_emitter_emit(&emitter, &event);
    emit(&emitter, settings, false);
    yaml_document_end_event_initialize(&event, true);
    yaml_emitter_emit(&emitter, &event);
    yaml_emitter_delete(&emitter);
    return text;
}
