#include "physics/backend.h"

double squared_norm(Backend *backend, const QuarkField *field) {
    return creal(backend->dot(backend, field, field));
}

void roughen_links(Backend *backend, Noise noise, double roughness) {
    Momenta *momenta = backend->new_momenta(backend);
    backend->draw_momenta(backend, momenta, noise);
    backend->drift(backend, momenta, roughness);
    backend->free_momenta(backend, momenta);
}
