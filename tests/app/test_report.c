#include "tests/support/made_up_run.h"
#include "tests/support/program.h"

#include <stdlib.h>
#include <string.h>

// The page's elements once its scripts have run, without the scripts. No host can be reached.
static const char *rendered(const char *path) {
    if (shell("command -v chromium").status != 0) {
        print_message("chromium is not installed\n");
        skip();
    }
    // The browser's own use of Vulkan is none of the validation layer's business.
    Finished browser = assert_status(
        shell("unset VK_INSTANCE_LAYERS; "
              "HOME=$PWD timeout 120 chromium --headless --no-sandbox --disable-gpu "
              "--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' "
              "--enable-logging=stderr --dump-dom "
              "\"file://$PWD/%s\" > dom && sed '/<script id=\"data\"/,$d' dom",
              path),
        0);
    assert_null(strstr(browser.err, "CONSOLE"));
    return browser.out;
}

static int occurrences(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void draws_every_plot_and_keeps_names_as_text(void **) {
    make_up_run((MadeUpRun){"<!--<script>&amp;", 1, 400, .flavour = "</script><img src=x>"});
    assert_status(quarkiln("analyze '<!--<script>&amp;' --report report.html"), 0);
    const char *page = rendered("report.html");
    assert_contains(page, "<h1 class=\"\">&lt;!--&lt;script&gt;&amp;amp;</h1>");
    assert_contains(page, ">pion_mass/&lt;/script&gt;&lt;img src=x&gt;</td>");
    assert_null(strstr(page, "><img src=x></"));
    assert_contains(page, "plaquette against trajectory");
    assert_contains(page, "samples against plaquette");
    assert_contains(page, "autocorrelation against lag");
    assert_contains(page, "effective mass against t");
    assert_contains(page, "against flow time");
    assert_contains(page, "part against seconds");
    assert_contains(page, "Plots by Chart.js");
    // Chart.js gives a canvas this style when it takes it over.
    assert_int_equal(occurrences(page, "box-sizing: border-box"), occurrences(page, "<canvas"));
}

static void shows_a_run_that_is_still_thermalising(void **) {
    make_up_run((MadeUpRun){"young", 1, 20, .flavour = "light"});
    assert_status(quarkiln("analyze young --report report.html"), 0);
    const char *page = rendered("report.html");
    assert_contains(page, "thermalisation has not ended");
    assert_status(quarkiln("analyze young --thermalisation 20 --report report.html"), 0);
    page = rendered("report.html");
    assert_contains(page, "no trajectory follows the cut");
    assert_contains(page, "plaquette against trajectory");
    assert_contains(page, "Plots by Chart.js");
}

static void stays_small_for_a_long_run(void **) {
    make_up_run((MadeUpRun){"long", 1, long_tests() ? 1000000 : 50000, .flavour = nullptr});
    assert_status(quarkiln("analyze long --report report.html"), 0);
    size_t size;
    free(read_text("report.html", &size));
    assert_in_range(size, 200000, 1000000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(draws_every_plot_and_keeps_names_as_text),
        scratch_test(shows_a_run_that_is_still_thermalising),
        scratch_test(stays_small_for_a_long_run),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
