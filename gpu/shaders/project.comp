#version 460
// The U(3) projection of `links`, Y = P diag(s) Q^dag -> W = P Q^dag, into `other`. Backward,
// `derivative` goes from that by W to that by Y, and `parameter` is the force filter.
//
// One-sided Jacobi rotations give the singular values with high relative accuracy, and nothing
// divides by their differences, so degenerate and nearly singular links need no special case.
#define ARGS SmearArgs
#include "kernel.glsl"

OPTION(0) BACKWARD = 0;

const real EPSILON = FULL != 0 ? 4e-16 : 2e-7;
const int MAX_SWEEPS = 12;

void rotate_columns(inout Matrix m, int j, int k, real cosine, Complex sine) {
    EACH(i) {
        Complex a = m.e[i][j], b = m.e[i][k];
        m.e[i][j] = mul_add(-conj(sine), b, cosine * a);
        m.e[i][k] = mul_add(sine, a, cosine * b);
    }
}

// Makes columns j and k of `a` orthogonal, unless they are.
bool orthogonalise(inout Matrix a, inout Matrix q, int j, int k) {
    real first = norm2(column(a, j)), second = norm2(column(a, k));
    Complex overlap = inner(column(a, j), column(a, k));
    real overlap2 = dot(overlap, overlap), gap = (second - first) / 2;
    if (!(overlap2 > EPSILON * EPSILON * first * second))
        return false;
    real root = sqrt(fma(gap, gap, overlap2));
    Complex tangent = overlap * (1 / (gap < 0 ? gap - root : gap + root));
    real cosine = 1 / sqrt(1 + dot(tangent, tangent));
    rotate_columns(a, j, k, cosine, cosine * tangent);
    rotate_columns(q, j, k, cosine, cosine * tangent);
    return true;
}

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    Matrix p = load_matrix(args.links.along[ROW], site.position), q = unit_matrix();
    bool rotated = true;
    ROLLED for (int sweep = 0; rotated && sweep < MAX_SWEEPS; sweep++) {
        rotated = orthogonalise(p, q, 0, 1);
        rotated = orthogonalise(p, q, 0, 2) || rotated;
        rotated = orthogonalise(p, q, 1, 2) || rotated;
    }
    real squares[3];
    EACH(j) {
        squares[j] = max(norm2(column(p, j)), 1e-36);
        real inverse = 1 / sqrt(squares[j]);
        EACH(i) p.e[i][j] *= inverse;
    }
    if (BACKWARD == 0) {
        store_matrix(args.other.along[ROW], site.position, mul(p, dagger(q)));
        return;
    }

    real cutoff = real(args.parameter), s[3];
    bool filtered = min(squares[0], min(squares[1], squares[2])) < cutoff;
    if (filtered)
        count_event(COUNTER_FILTERED);
    EACH(j) s[j] = sqrt(squares[j] + (filtered ? cutoff : 0));
    Matrix g = mul(dagger(p), mul(load_matrix(args.derivative.along[ROW], site.position), q)), h;
    EACH(i) EACH(j) h.e[i][j] = (g.e[i][j] - conj(g.e[j][i])) * (1 / (s[i] + s[j]));
    store_matrix(args.derivative.along[ROW], site.position, mul(p, mul(h, dagger(q))));
}
