// Derivatives by smeared links, in fixed point while the terms add to them in whatever order their
// solves finish. An entry takes the room of a Complex: two int64, or two int32 within one int64.
const int ACCUMULATOR_BITS = FULL != 0 ? 46 : 20;
const real LARGEST_TERM = FULL != 0 ? 16384 : 512;

Integers accumulator_at(Address field, Position position) {
    return Integers(link_address(field, position, 9 * COMPLEX_BYTES, COMPLEX_BYTES));
}

int64_t accumulator_units(real term) {
    return int64_t(roundEven(clamp_counted(term, LARGEST_TERM) * two_to(ACCUMULATOR_BITS)));
}

void accumulate(Address field, Position position, Matrix m) {
    Integers data = accumulator_at(field, position);
    EACH_OF(k, 9) {
        int64_t re = accumulator_units(ENTRY(m, k).x), im = accumulator_units(ENTRY(m, k).y);
#if FULL
        atomicAdd(data.at[2 * k * BLOCK], re);
        atomicAdd(data.at[2 * k * BLOCK + 1], im);
#else
        atomicAdd(data.at[k * BLOCK], re + (im << 32));
#endif
    }
}

Matrix load_accumulated(Address field, Position position) {
    Integers data = accumulator_at(field, position);
    Matrix m;
    EACH_OF(k, 9) {
#if FULL
        ENTRY(m, k) = Complex(data.at[2 * k * BLOCK], data.at[2 * k * BLOCK + 1]);
#else
        int64_t both = data.at[k * BLOCK];
        ENTRY(m, k) = Complex(int(both), int(both - int(both) >> 32));
#endif
    }
    return scale(two_to(-ACCUMULATOR_BITS), m);
}
