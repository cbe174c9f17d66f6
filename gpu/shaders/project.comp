#version 460
// The U(3) projection of `links`, Y = P diag(s) Q^dag -> W = P Q^dag, into `other`. Backward,
// `derivative` goes from that by W to that by Y, and `parameter` is the force filter.
//
// One-sided Jacobi rotations give the singular values with high relative accuracy, and nothing
// divides by their differences, so degenerate and nearly singular links need no special case.
#define ARGS SmearArgs
#include "kernel.glsl"

OPTION(0) BACKWARD = 0;

const float EPSILON = REAL == REAL_FP64 ? 4e-16 : REAL == REAL_DOUBLE_FLOAT ? 1e-14 : 2e-7;
const int MAX_SWEEPS = 12;

void rotate_columns(inout Matrix m, int j, int k, real cosine, Complex sine) {
    EACH(i) {
        Complex a = m.e[i][j], b = m.e[i][k];
        m.e[i][j] = mul_add(neg(conj(sine)), b, mul(cosine, a));
        m.e[i][k] = mul_add(sine, a, mul(cosine, b));
    }
}

// Makes columns j and k of `a` orthogonal, unless they are.
bool orthogonalise(inout Matrix a, inout Matrix q, int j, int k) {
    real first = norm2(column(a, j)), second = norm2(column(a, k));
    Complex overlap = inner(column(a, j), column(a, k));
    real overlap2 = norm2(overlap), gap = exact_mul(0.5, sub(second, first));
    if (!less(mul(as_real(EPSILON * EPSILON), mul(first, second)), overlap2))
        return false;
    real radius = root(mul_add(gap, gap, overlap2));
    Complex tangent = mul(div(ONE, add(gap, less(gap, ZERO) ? neg(radius) : radius)), overlap);
    real cosine = div(ONE, root(add(ONE, norm2(tangent))));
    rotate_columns(a, j, k, cosine, mul(cosine, tangent));
    rotate_columns(q, j, k, cosine, mul(cosine, tangent));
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
        squares[j] = larger(norm2(column(p, j)), as_real(1e-36));
        real inverse = div(ONE, root(squares[j]));
        EACH(i) p.e[i][j] = mul(inverse, p.e[i][j]);
    }
    if (BACKWARD == 0) {
        store_matrix(args.other.along[ROW], site.position, mul(p, dagger(q)));
        return;
    }

    real cutoff = from_double(args.parameter), s[3];
    bool filtered =
        less(squares[0], cutoff) || less(squares[1], cutoff) || less(squares[2], cutoff);
    if (filtered)
        count_event(COUNTER_FILTERED);
    EACH(j) s[j] = root(add(squares[j], filtered ? cutoff : ZERO));
    Matrix g = mul(dagger(p), mul(load_matrix(args.derivative.along[ROW], site.position), q)), h;
    EACH(i) EACH(j) h.e[i][j] = mul(div(ONE, add(s[i], s[j])), sub(g.e[i][j], conj(g.e[j][i])));
    store_matrix(args.derivative.along[ROW], site.position, mul(p, mul(h, dagger(q))));
}
