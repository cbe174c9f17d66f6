// The part of the gauge action that holds a link U is -(1/3) Re tr(staples^dag U), where `staples`
// sums the other ways round each loop from the link's start to its end, with their coefficients.
#include "validation/reference/state.h"

static Matrix staples(const Reference *r, GaugeAction action, int site, int mu) {
    Matrix sum = {};
    for (int nu = 0; nu < STEPS; nu++) {
        if (nu % DIMENSIONS == mu)
            continue;
        accumulate(&sum, action.plaquette, PATH(r, site, nu, mu, back(nu)));
        if (action.rectangle != 0) {
            accumulate(&sum, action.rectangle, PATH(r, site, nu, nu, mu, back(nu), back(nu)));
            accumulate(&sum, action.rectangle, PATH(r, site, nu, mu, mu, back(nu), back(mu)));
            accumulate(&sum, action.rectangle, PATH(r, site, back(mu), nu, mu, mu, back(nu)));
        }
        for (int rho = 0; rho < STEPS && action.parallelogram != 0; rho++)
            if (rho % DIMENSIONS != mu && rho % DIMENSIONS != nu % DIMENSIONS)
                accumulate(&sum, action.parallelogram,
                           PATH(r, site, nu, rho, mu, back(nu), back(rho)));
    }
    return sum;
}

static void kick_gauge(Backend *backend, Momenta *p, GaugeAction action, double step, Precision) {
    const Reference *r = reference_of(backend);
    if (failed(r))
        return;
    PARALLEL_FOR (link, link_count(r)) {
        Matrix gradient =
            scaled(-1.0 / COLOURS, staples(r, action, link / DIMENSIONS, link % DIMENSIONS));
        kick_link(r, p, link, step, &gradient);
    }
}

void install_gauge_force(Backend *backend) {
    backend->kick_gauge = kick_gauge;
}
