// The exponential of a traceless anti-Hermitian X. Since X^3 = t X + d, with t = tr X^2 / 2 and
// d = det X, Taylor's series is a recurrence for three numbers, accurate at any degeneracy.
struct Quadratic {
    Complex f[3]; // f[0] + f[1] X + f[2] X^2
};

struct Exponential {
    Matrix x, square;
    Quadratic value, by_t, by_d; // exp X, and its derivatives by t and d at fixed X
};

Quadratic times_x(Quadratic q, real t, Complex d) {
    return Quadratic(Complex[3](mul(d, q.f[2]), mul_add(t, q.f[2], q.f[0]), q.f[1]));
}

// `bound` is on X's eigenvalues and sets the number of terms. Keep it the same in every thread:
// lavapipe 22.3 miscompiles this loop otherwise.
Exponential exponential(Matrix x, float bound) {
    Exponential e;
    e.x = x;
    e.square = mul(x, x);
    real t = exact_mul(0.5, trace(e.square).x);
    Complex d = Complex(ZERO, det(x).y);

    // Horner's rule on n! exp X, started small enough for the factorial to fit a float.
    real coefficient = as_real(two_to(-100));
    e.by_t = e.by_d = e.value = Quadratic(zero_vector().e);
    e.value.f[0].x = coefficient;
    int terms = 13 + int(5 * min(bound, 6.5));
    ROLLED for (int k = terms; k > 0; k--) {
        coefficient = mul(coefficient, as_real(k));
        e.by_t = times_x(e.by_t, t, d);
        e.by_d = times_x(e.by_d, t, d);
        e.by_t.f[1] = add(e.by_t.f[1], e.value.f[2]);
        e.by_d.f[0] = add(e.by_d.f[0], e.value.f[2]);
        e.value = times_x(e.value, t, d);
        e.value.f[0].x = add(e.value.f[0].x, coefficient);
    }
    real normalisation = div(ONE, coefficient);
    EACH(j) {
        e.value.f[j] = mul(normalisation, e.value.f[j]);
        e.by_t.f[j] = mul(normalisation, e.by_t.f[j]);
        e.by_d.f[j] = mul(normalisation, e.by_d.f[j]);
    }
    return e;
}

Matrix evaluate(Exponential e, Quadratic q) {
    return scale_add(q.f[2], e.square, scale_add(q.f[1], e.x, diagonal(q.f[0])));
}

// The G with tr B d(exp X) = tr G dX.
Matrix exponential_gradient(Exponential e, Matrix b) {
    Matrix g = scale(e.value.f[2], mul_add(b, e.x, mul(e.x, b)));
    g = scale_add(e.value.f[1], b, g);
    g = scale_add(trace(mul(b, evaluate(e, e.by_t))), e.x, g);
    return scale_add(trace(mul(b, evaluate(e, e.by_d))), e.square, g);
}
