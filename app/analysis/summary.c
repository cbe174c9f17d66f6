#include "app/analysis/summary.h"

#include "app/analysis/health.h"
#include "app/text.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

Phrase error_phrase(double mean, double error) {
    Phrase phrase = {"-"};
    if (!isfinite(mean))
        return phrase;
    if (!isfinite(error) || error <= 1e-14 * fabs(mean)) {
        snprintf(phrase.text, sizeof phrase.text, "%.8g", mean);
        return phrase;
    }
    int place = (int)floor(log10(error / 0.995)) - 1; // of the error's second digit
    int exponent = (int)floor(log10(fmax(fabs(mean), error)));
    if (exponent >= -4 && place <= 0)
        snprintf(phrase.text, sizeof phrase.text, "%.*f(%.*f)", -place, mean, place == -1,
                 place == -1 ? error : error / pow(10, place));
    else
        snprintf(phrase.text, sizeof phrase.text, "%.*f(%.0f)e%d", exponent - place,
                 mean / pow(10, exponent), error / pow(10, place), exponent);
    return phrase;
}

// The estimate's member at this offset: a number, or a list for an array.
static json_t *member_json(const Quantity *quantity, size_t offset) {
    json_t *list = json_array();
    for (int c = 0; c < quantity->width; c++) {
        double value;
        memcpy(&value, (const char *)&quantity->estimates[c] + offset, sizeof value);
        json_array_append_new(list, json_number(value));
    }
    if (quantity->shape.rank > 0)
        return list;
    json_t *number = json_incref(json_array_get(list, 0));
    json_decref(list);
    return number;
}

static json_t *quantity_json(const Quantity *quantity) {
    const Estimate *last = &quantity->estimates[quantity->width - 1];
    json_t *entry = json_pack(
        "{so so so so sI}", "mean", member_json(quantity, offsetof(Estimate, mean)), "error",
        member_json(quantity, offsetof(Estimate, error)), "tau_int",
        member_json(quantity, offsetof(Estimate, tau_int)), "tau_int_error",
        member_json(quantity, offsetof(Estimate, tau_error)), "samples", (json_int_t)last->samples);
    if (quantity->shape.rank == 0) {
        json_object_set_new(entry, "window", json_integer(last->window));
    } else {
        json_t *shape = json_array();
        for (int k = 0; k < quantity->shape.rank; k++)
            json_array_append_new(shape, json_integer(quantity->shape.extent[k]));
        json_object_set_new(entry, "shape", shape);
    }
    if (quantity->fit_to)
        json_object_set_new(entry, "fit_range",
                            json_pack("[ii]", quantity->fit_from, quantity->fit_to));
    return entry;
}

static json_t *runs_json(const Ensemble *ensemble) {
    json_t *runs = json_array();
    for (int r = 0; r < ensemble->replica_count; r++) {
        const Replica *replica = &ensemble->replicas[r];
        json_int_t start = replica->observables->start, last = start + replica->observables->rows;
        json_int_t cut = replica->cut > start ? replica->cut : start;
        json_int_t kept = 0;
        for (int64_t trajectory = cut + 1; trajectory <= last; trajectory++)
            kept += replica_keeps(replica, trajectory);
        json_array_append_new(runs, json_pack("{so sI sI sI}", "folder", json_text(replica->folder),
                                              "last_trajectory", last, "thermalisation", cut,
                                              "samples", kept));
    }
    return runs;
}

// A part of the time counts as zero on the trajectories that lack it, so that the parts add up.
static double diagnostic_mean(const Quantities *quantities, const Quantity *quantity) {
    const Estimate *part = quantity->estimates;
    const Estimate *all = quantities_find(quantities, "plaquette")->estimates;
    bool is_time = starts_with(quantity->name, "time/");
    return is_time ? part->mean * (double)part->samples / (double)all->samples : part->mean;
}

json_t *summary_json(const Ensemble *ensemble, const Quantities *quantities) {
    json_t *numbers = json_object(), *arrays = json_object(), *diagnostics = json_object();
    for (int i = 0; i < quantities->count; i++) {
        const Quantity *quantity = &quantities->items[i];
        json_t *name = json_text(quantity->name);
        if (quantity->role == ROLE_DIAGNOSTIC)
            json_object_set_new(diagnostics, json_string_value(name),
                                json_number(diagnostic_mean(quantities, quantity)));
        else
            json_object_set_new(quantity->shape.rank ? arrays : numbers, json_string_value(name),
                                quantity_json(quantity));
        json_decref(name);
    }
    return json_pack("{sb so so so so so so so}", "provisional", ensemble->provisional, "runs",
                     runs_json(ensemble), "acceptance",
                     json_number(quantities_find(quantities, "accepted")->estimates->mean),
                     "observables", numbers, "health", health_check(ensemble, quantities),
                     "diagnostics", diagnostics, "arrays", arrays, "flow_times",
                     json_numbers(ensemble->flow_times, ensemble->flow_time_count));
}

static double number_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static void print_observables(const json_t *summary) {
    const char *name;
    json_t *entry;
    printf("\n%-36s %-20s %-14s %8s\n", "Observable", "Mean(error)", "tau_int", "Samples");
    json_object_foreach(json_object_get(summary, "observables"), name, entry) {
        printf("%-36s %-20s %-14s %8.0f", name,
               error_phrase(number_at(entry, "mean"), number_at(entry, "error")).text,
               error_phrase(number_at(entry, "tau_int"), number_at(entry, "tau_int_error")).text,
               number_at(entry, "samples"));
        int from, to;
        if (json_unpack(entry, "{s:[ii]}", "fit_range", &from, &to) == 0)
            printf("  fit over %d to %d", from, to);
        putchar('\n');
    }
    if (json_object_size(json_object_get(summary, "arrays")) > 0)
        puts("Correlators, flow curves and other arrays are in --json, --csv and --report.");
}

void summary_print(const json_t *summary) {
    size_t index;
    json_t *entry;
    json_array_foreach(json_object_get(summary, "runs"), index, entry) {
        printf("%s: %.0f trajectories after the cut at %.0f\n", text_at(entry, "folder"),
               number_at(entry, "samples"), number_at(entry, "thermalisation"));
    }
    double seconds = number_at(json_object_get(summary, "diagnostics"), "seconds");
    if (isfinite(seconds))
        printf("Acceptance %.1f%%, %s a trajectory\n", 100 * number_at(summary, "acceptance"),
               duration_phrase(seconds).text);

    if (isfinite(number_at(summary, "acceptance")))
        print_observables(summary);

    puts("\nHealth");
    json_array_foreach(json_object_get(summary, "health"), index, entry) {
        printf("  %-8s %s: %s\n", json_is_true(json_object_get(entry, "passed")) ? "ok" : "WARNING",
               text_at(entry, "name"), text_at(entry, "message"));
    }
}
