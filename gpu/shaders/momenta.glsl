// Momenta: eight int64 components a link, on the generators lambda / sqrt(2).
const real LARGEST_KICK = 256; // 128 of them fit in a component
const real SQRT_SIXTH = real(0.40824829046386301637lf);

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
    real unit = factor * two_to(-MOMENTUM_BITS), c[8];
    EACH_OF(a, 8) c[a] = real(p[a]) * (unit * (a == 7 ? SQRT_SIXTH : SQRT_HALF));
    Matrix m;
    m.e[0] = Complex[3](Complex(0, c[7] + c[2]), Complex(c[1], c[0]), Complex(c[4], c[3]));
    m.e[1] = Complex[3](Complex(-c[1], c[0]), Complex(0, c[7] - c[2]), Complex(c[6], c[5]));
    m.e[2] = Complex[3](Complex(-c[4], c[3]), Complex(-c[6], c[5]), Complex(0, -2 * c[7]));
    return m;
}

// i p += the traceless anti-Hermitian part of m. If S changes by Re tr G^dag dU, then a step h
// kicks by h U G^dag.
void kick(Address field, Position position, Matrix m) {
    real c[8] =
        real[8](m.e[0][1].y + m.e[1][0].y, m.e[0][1].x - m.e[1][0].x, m.e[0][0].y - m.e[1][1].y,
                m.e[0][2].y + m.e[2][0].y, m.e[0][2].x - m.e[2][0].x, m.e[1][2].y + m.e[2][1].y,
                m.e[1][2].x - m.e[2][1].x, m.e[0][0].y + m.e[1][1].y - 2 * m.e[2][2].y);
    Integers data = momentum_at(field, position);
    EACH_OF(a, 8) {
        real change = clamp_counted(c[a] * (a == 7 ? SQRT_SIXTH : SQRT_HALF), LARGEST_KICK);
        atomicAdd(data.at[a * BLOCK], int64_t(roundEven(change * two_to(MOMENTUM_BITS))));
    }
}
