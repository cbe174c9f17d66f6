// The values that other programs found on stored fields: `measurements` in answers.yaml. The quick
// run takes the costly ones from the first field, and the long run from all.
#include "app/storage/gauge.h"
#include "physics/dynamics.h"
#include "tests/support/backends.h"
#include "tests/support/program.h"
#include "validation/reference/matrix.h"

#include <gsl/gsl_eigen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

static yaml_document_t answers;
static int values_checked;

typedef const yaml_node_t *Node;

static const char *text_of(Node node) {
    return node ? (const char *)node->data.scalar.value : "";
}

// nullptr if it is absent.
static Node member(Node map, const char *key) {
    if (!map)
        return nullptr;
    for (yaml_node_pair_t *pair = map->data.mapping.pairs.start; pair < map->data.mapping.pairs.top;
         pair++)
        if (strcmp(text_of(yaml_document_get_node(&answers, pair->key)), key) == 0)
            return yaml_document_get_node(&answers, pair->value);
    return nullptr;
}

static int length(Node list) {
    return list ? (int)(list->data.sequence.items.top - list->data.sequence.items.start) : 0;
}

static Node item(Node list, int index) {
    return list ? yaml_document_get_node(&answers, list->data.sequence.items.start[index])
                : nullptr;
}

// 0 if it is absent.
static double number(Node map, const char *key) {
    return strtod(text_of(member(map, key)), nullptr);
}

static bool says(Node map, const char *key, const char *text) {
    return strcmp(text_of(member(map, key)), text) == 0;
}

static void assert_answer(double actual, Node answer) {
    assert_non_null(answer);
    double expected = strtod(text_of(answer), nullptr);
    assert_near(actual, expected, 1e-9 * fabs(expected) + 1e-12);
    values_checked++;
}

static void check_plaquettes(Loops loops, Node entry) {
    assert_answer(mean_plaquette(loops), member(entry, "plaquette"));
    assert_answer(loops.plaquette_spatial, member(entry, "plaquette_spatial"));
    assert_answer(loops.plaquette_temporal, member(entry, "plaquette_temporal"));
}

static void check_loops(Backend *backend, Node field, bool) {
    Loops loops = backend->loops(backend, true);
    Node entry = member(field, "loops"), actions = member(field, "gauge_action");
    check_plaquettes(loops, entry);
    assert_answer(loops.rectangle, member(entry, "rectangle"));
    assert_answer(loops.parallelogram, member(entry, "parallelogram"));
    assert_answer(loops.link_trace, member(entry, "link_trace"));
    assert_answer(creal(loops.polyakov), member(entry, "polyakov_re"));
    assert_answer(cimag(loops.polyakov), member(entry, "polyakov_im"));
    for (int i = 0; i < length(actions); i++) {
        entry = item(actions, i);
        Theory theory = one_flavour(HISQ, 1);
        theory.flavours[0].count = number(entry, "nf_in_coefficients");
        theory.beta = number(entry, "beta");
        theory.u0 = number(entry, "u0");
        if (!says(entry, "gauge_action", "wilson")) {
            theory.gauge = theory.u0 > 0 ? GAUGE_ONE_LOOP : GAUGE_SYMANZIK;
            theory.beta_convention = BETA_10_OVER_G2;
        }
        assert_answer(gauge_energy(theory_gauge_action(&theory), &loops, &backend->lattice),
                      member(entry, "value"));
    }
}

static Smearing stout_of(Node entry) {
    return (Smearing){SMEARING_STOUT, .stout_steps = (int)number(entry, "steps"),
                      .stout_rho = number(entry, "rho")};
}

static Theory theory_of(Node entry) {
    Smearing smearing = says(entry, "action", "hisq") ? HISQ : ONE_LINK;
    Theory theory = one_flavour(says(entry, "action", "stout") ? stout_of(entry) : smearing,
                                number(entry, "mass"));
    theory.flavours[0].naik_epsilon = number(entry, "naik_epsilon");
    return theory;
}

static void check_pions(Backend *backend, Node field, bool all) {
    Node pions = member(field, "pion");
    for (int i = 0; i < length(pions) && all; i++) {
        Theory theory = theory_of(item(pions, i));
        Results results = measured(backend, &theory, (MeasureSettings){.mesons.every = 1});
        Node correlator = member(item(pions, i), "correlator");
        for (int t = 0; t < length(correlator); t++)
            assert_answer(values_of(&results, "pion/q")[t], item(correlator, t));
        results_free(&results);
    }
}

static void check_flows(Backend *backend, Node field, bool all) {
    static const char *const NAMES[][2] = {{"flow/plaquette", "plaquette"},
                                           {"flow/energy", "E"},
                                           {"flow/energy_spatial", "E_spatial"},
                                           {"flow/energy_temporal", "E_temporal"},
                                           {"flow/charge", "Q"}};
    Node flows = member(field, "flow");
    for (int i = 0; i < length(flows); i++) {
        Node entry = item(flows, i), rows = member(entry, "values");
        FlowSettings flow = {.every = 1,
                             .action = says(entry, "kind", "wilson") ? FLOW_WILSON : FLOW_SYMANZIK,
                             .until = all ? number(item(rows, length(rows) - 1), "t") : 0.1,
                             .step = number(entry, "step"),
                             .interval = 0.1};
        if (flow.step < 0.02 && !long_tests())
            continue;
        Results results = measured(backend, &(Theory){}, (MeasureSettings){.flow = flow});
        for (int n = 0; n < length(rows) && number(item(rows, n), "t") <= flow.until; n++)
            for (int k = 0; k < COUNT_OF(NAMES); k++)
                assert_answer(
                    values_of(&results, NAMES[k][0])[lround(10 * number(item(rows, n), "t"))],
                    member(item(rows, n), NAMES[k][1]));
        results_free(&results);
    }
}

static Site even_site(const Lattice *lattice, int64_t n) {
    Site site = site_at(lattice, 2 * n);
    site.x[0] += site_parity(site) == ODD;
    return site;
}

// Column j of D, or of -D^2 if `twice`, from even sites: the image of colour j % 3 at site j / 3.
static void read_column(Backend *backend, const Dirac *dirac, int j, bool twice, Vector *column) {
    Site site = even_site(&backend->lattice, j / COLOURS);
    Source point = {.colour = j % COLOURS};
    memcpy(point.first, site.x, sizeof point.first);
    memcpy(point.stride, backend->lattice.extent, sizeof point.stride);
    QuarkField *even = backend->new_quark(backend, EVEN), *odd = backend->new_quark(backend, ODD);
    backend->fill_quark(backend, even, &point);
    backend->hop(backend, odd, dirac, even, PRECISION_FULL);
    if (twice) {
        backend->combine_quarks(backend, odd, 0, -1, odd);
        backend->hop(backend, even, dirac, odd, PRECISION_FULL);
    }
    backend->read_quark(backend, twice ? even : odd, column);
    backend->free_quark(backend, even);
    backend->free_quark(backend, odd);
}

// The smeared links are entries of the Dirac operator, whose signs negate every plaquette.
static void check_stout(Backend *backend, Node field, bool all) {
    Node entry = member(field, "stout");
    if (!entry || !all)
        return;
    const Lattice *lattice = &backend->lattice;
    int64_t volume = lattice_volume(lattice);
    Matrix *links = allocate(DIMENSIONS * volume, sizeof *links);
    Vector *column = allocate(volume / 2, sizeof *column);
    for (int j = 0; j < COLOURS * volume / 2; j++) {
        read_column(backend, &(Dirac){.smearing = stout_of(entry)}, j, false, column);
        Site site = even_site(lattice, j / COLOURS);
        for (int mu = 0; mu < DIMENSIONS; mu++) {
            int64_t ahead = site_index(lattice, site_shift(lattice, site, mu, 1));
            int64_t behind = site_index(lattice, site_shift(lattice, site, mu, -1));
            FOR_COLOURS (i) {
                links[DIMENSIONS * behind + mu].e[i][j % COLOURS] = 2 * column[behind / 2].e[i];
                links[DIMENSIONS * site_index(lattice, site) + mu].e[j % COLOURS][i] =
                    -2 * conj(column[ahead / 2].e[i]);
            }
        }
    }
    Backend *smeared = open_backend(ON_REFERENCE, *lattice);
    smeared->write_links(smeared, 0, volume, links);
    Loops loops = smeared->loops(smeared, false);
    check_plaquettes((Loops){.plaquette_spatial = -loops.plaquette_spatial,
                             .plaquette_temporal = -loops.plaquette_temporal},
                     entry);
    free(links);
    free(column);
}

static void check_spectrum(Backend *backend, const Theory *theory, Node entry) {
    double mass = theory->flavours[0].mass, volume = (double)lattice_volume(&backend->lattice);
    int size = (int)(COLOURS * volume / 2);
    Dirac dirac = theory_dirac(theory, 0);
    gsl_matrix_complex *transpose = gsl_matrix_complex_alloc(size, size);
    for (int j = 0; j < size; j++)
        read_column(backend, &dirac, j, true, (Vector *)gsl_matrix_complex_ptr(transpose, j, 0));
    gsl_vector *eigenvalues = gsl_vector_alloc(size);
    gsl_eigen_herm_workspace *workspace = gsl_eigen_herm_alloc(size);
    gsl_eigen_herm(transpose, eigenvalues, workspace);
    double log_det = 0;
    for (int i = 0; i < size; i++)
        log_det += log(gsl_vector_get(eigenvalues, i) + mass * mass);
    assert_answer(log_det, member(entry, "log_det"));
    assert_answer(gsl_vector_min(eigenvalues), member(entry, "lambda2_min"));
    assert_answer(gsl_vector_max(eigenvalues), member(entry, "lambda2_max"));
    gsl_eigen_herm_free(workspace);
    gsl_vector_free(eigenvalues);
    gsl_matrix_complex_free(transpose);
}

static void check_exact_fermions(Backend *backend, Node field, bool all) {
    Node entries = member(member(field, "exact_fermion"), "values");
    for (int i = 0; i < length(entries) && all; i++) {
        Theory theory = theory_of(item(entries, i));
        if (theory.flavours[0].naik_epsilon == 0 && !long_tests())
            continue;
        check_spectrum(backend, &theory, item(entries, i));
        Results results =
            measured(backend, &theory, (MeasureSettings){.condensate = {1, VECTORS_EXACT}});
        assert_answer(*values_of(&results, "condensate/q"), member(item(entries, i), "condensate"));
        results_free(&results);
    }
}

static void on_each_field(void **state, void (*check)(Backend *, Node field, bool all)) {
    Node root = yaml_document_get_root_node(&answers), fields = member(root, "measurements");
    if (!fields) {
        print_message("QUARKILN_REFERENCE_DIR does not name a folder with answers.yaml.\n");
        skip();
        return;
    }
    const yaml_node_pair_t *first = fields->data.mapping.pairs.start;
    values_checked = 0;
    for (const yaml_node_pair_t *pair = first; pair < fields->data.mapping.pairs.top; pair++) {
        const char *name = text_of(yaml_document_get_node(&answers, pair->key));
        Node extents = member(member(member(root, "files"), name), "dims");
        Lattice lattice;
        for (int mu = 0; mu < DIMENSIONS; mu++)
            lattice.extent[mu] = (int)strtol(text_of(item(extents, mu)), nullptr, 10);
        Backend *backend = test_backend(state, lattice);
        char path[4096];
        snprintf(path, sizeof path, "%s/gauge/%s", getenv("QUARKILN_REFERENCE_DIR"), name);
        Error error = {};
        if (!gauge_load(path, backend, false, nullptr, &error))
            fail_msg("%s", error.message);
        check(backend, yaml_document_get_node(&answers, pair->value),
              pair == first || long_tests());
    }
    assert_true(values_checked > 0);
    print_message("%d values agree.\n", values_checked);
}

static void loops_and_actions(void **state) {
    on_each_field(state, check_loops);
}

static void stout_plaquettes(void **state) {
    on_each_field(state, check_stout);
}

static void flows(void **state) {
    on_each_field(state, check_flows);
}

static void pions(void **state) {
    on_each_field(state, check_pions);
}

static void exact_fermions(void **state) {
    on_each_field(state, check_exact_fermions);
}

static int load_answers(void **) {
    const char *folder = getenv("QUARKILN_REFERENCE_DIR");
    if (!folder || !*folder)
        return 0;
    char path[4096];
    snprintf(path, sizeof path, "%s/answers.yaml", folder);
    size_t size = 0;
    char *text = read_text(path, &size);
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    bool loaded = yaml_parser_load(&parser, &answers);
    yaml_parser_delete(&parser);
    free(text);
    return loaded ? 0 : -1;
}

static int free_answers(void **) {
    yaml_document_delete(&answers);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        on_both_backends(loops_and_actions),
        on_both_backends(stout_plaquettes),
        on_both_backends(flows),
        on_both_backends(pions),
        on_both_backends(exact_fermions),
    };
    return cmocka_run_group_tests(tests, load_answers, free_answers);
}
