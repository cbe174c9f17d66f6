#version 460
// One stout step, U' = exp(rho TA(S U^dag)) U, where `other` holds the staples S and receives U'.
// Backward, `derivative` goes from that by U' to that by U at fixed S, and `other` receives that
// by S.
#define ARGS SmearArgs
#include "kernel.glsl"

#include "exponential.glsl"

OPTION(0) BACKWARD = 0;

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    Position here = site.position;
    real rho = from_double(args.parameter);
    Matrix u = load_matrix(args.links.along[ROW], here);
    Matrix staples = load_matrix(args.other.along[ROW], here);
    Matrix x = scale(rho, traceless_antihermitian(mul(staples, dagger(u))));
    Exponential e = exponential(x, 8 * abs(rough(rho))); // six loops, each at most 4/3
    if (BACKWARD == 0) {
        store_matrix(args.other.along[ROW], here, mul(evaluate(e, e.value), u));
        return;
    }
    Matrix by_smeared = load_matrix(args.derivative.along[ROW], here);
    Matrix gradient = exponential_gradient(e, mul(u, dagger(by_smeared)));
    Matrix by_loops = scale(neg(rho), traceless_antihermitian(gradient));
    Matrix by_link = mul(dagger(evaluate(e, e.value)), by_smeared);
    store_matrix(args.derivative.along[ROW], here, mul_add(dagger(by_loops), staples, by_link));
    store_matrix(args.other.along[ROW], here, mul(by_loops, u));
}
