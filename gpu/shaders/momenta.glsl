// Momenta: eight int64 components a link, on the generators lambda / sqrt(2).
const float LARGEST_KICK = 256; // 128 of them fit in a component
const real SQRT_SIXTH = LITERAL(0.40824829046386301636lf, -1.48568767e-08);

Integers momentum_at(Address field, Position position) {
    return Integers(link_address(field, position, 64, 8));
}

int64_t[8] load_momentum(Address field, Position position) {
    Integers data = momentum_at(field, position);
    int64_t p[8];
    EACH_OF(a, 8) p[a] = data.at[a * BLOCK];
    return p;
}

// i factor p
Matrix momentum_matrix(int64_t p[8], real factor) {
    real unit = exact_mul(two_to(-MOMENTUM_BITS), factor), c[8];
    EACH_OF(a, 8) c[a] = mul(from_integer(p[a]), mul(unit, a == 7 ? SQRT_SIXTH : SQRT_HALF));
    Matrix m;
    m.e[0][0] = Complex(ZERO, add(c[7], c[2]));
    m.e[1][1] = Complex(ZERO, sub(c[7], c[2]));
    m.e[2][2] = Complex(ZERO, exact_mul(-2, c[7]));
    m.e[0][1] = Complex(c[1], c[0]);
    m.e[0][2] = Complex(c[4], c[3]);
    m.e[1][2] = Complex(c[6], c[5]);
    EACH(i) EACH(j) if (j < i) m.e[i][j] = neg(conj(m.e[j][i]));
    return m;
}

// i p += the traceless anti-Hermitian part of m. If S changes by Re tr G^dag dU, then a step h
// kicks by h U G^dag.
void kick(Address field, Position position, Matrix m) {
    Complex z01 = sub(m.e[0][1], conj(m.e[1][0])), z02 = sub(m.e[0][2], conj(m.e[2][0]));
    Complex z12 = sub(m.e[1][2], conj(m.e[2][1]));
    real c[8] = real[8](z01.y, z01.x, sub(m.e[0][0].y, m.e[1][1].y), z02.y, z02.x, z12.y, z12.x,
                        add(add(m.e[0][0].y, m.e[1][1].y), exact_mul(-2, m.e[2][2].y)));
    Address momentum = Address(momentum_at(field, position));
    EACH_OF(a, 8) {
        real change = clamp_counted(mul(c[a], a == 7 ? SQRT_SIXTH : SQRT_HALF), LARGEST_KICK);
        add_atomically(momentum + 8 * a * BLOCK,
                       to_integer(exact_mul(two_to(MOMENTUM_BITS), change)));
    }
}
