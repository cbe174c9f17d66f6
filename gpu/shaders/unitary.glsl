// A unitary matrix as few reals from -1 to 1, for the formats that pack them: ten for SU(3), eleven
// for U(3), and a tag.
//
// The reals are the first column, two entries of the second, and the tangent of half the phase of
// the determinant. The entry left out follows from orthogonality. It lies beside the first column's
// largest, whose square is at least 1/3, so rounding errors stay small on every matrix.
const int SU3_REALS = 10, U3_REALS = 11;

// The tag holds that entry's row, and whether the determinant was negated to keep its phase small.
const int TAG_BITS = 3;
const uint TAG_ROW = 3, TAG_NEGATED = 4;

// The reals in the order of storage, and the tag. A general matrix is all eighteen, with no tag.
struct LinkParts {
    Complex e[9];
    uint tag;
};

real part_at(LinkParts parts, int n) {
    return n % 2 == 0 ? parts.e[n / 2].x : parts.e[n / 2].y;
}

Vector swap_with_last(Vector v, uint row) {
    Complex last = row == 0 ? v.e[0] : row == 1 ? v.e[1] : v.e[2];
    return Vector(Complex[3](row == 0 ? v.e[2] : v.e[0], row == 1 ? v.e[2] : v.e[1], last));
}

uint largest_row(Vector v) {
    real first = norm2(v.e[0]), second = norm2(v.e[1]);
    return less(larger(first, second), norm2(v.e[2])) ? 2 : uint(less(first, second));
}

LinkParts parts_of(Matrix m, int reals) {
    LinkParts parts;
    EACH_OF(k, 9) parts.e[k] = ENTRY(m, k);
    parts.tag = 0;
    if (reals > U3_REALS)
        return parts;

    parts.tag = largest_row(column(m, 0));
    Vector second = swap_with_last(column(m, 1), parts.tag);
    EACH_OF(i, 2) parts.e[3 + i] = second.e[i];
    if (reals == U3_REALS) {
        Complex phase = det(m);
        bool negated = less(phase.x, ZERO);
        phase = negated ? neg(phase) : phase;
        parts.e[5].x = div(phase.y, add(ONE, phase.x));
        parts.tag |= negated ? TAG_NEGATED : 0;
    }
    return parts;
}

Matrix matrix_of(LinkParts parts, int reals) {
    Matrix m;
    EACH_OF(k, 9) ENTRY(m, k) = parts.e[k];
    if (reals > U3_REALS)
        return m;

    uint row = parts.tag & TAG_ROW;
    Vector first = swap_with_last(column(m, 0), row), second = column(m, 1);
    Complex overlap = mul_add(conj(first.e[1]), second.e[1], mul(conj(first.e[0]), second.e[0]));
    second.e[2] = mul(neg(overlap), conj(inverse_of(first.e[2])));
    second = swap_with_last(second, row);
    EACH(i) m.e[i][1] = second.e[i];
    if (reals == SU3_REALS)
        return complete_su3(m);

    real tangent = parts.e[5].x;
    float sign = (parts.tag & TAG_NEGATED) != 0 ? -1 : 1;
    real factor = div(as_real(2 * sign), mul_add(tangent, tangent, ONE));
    return complete_u3(m, Complex(sub(factor, as_real(sign)), mul(factor, tangent)));
}
