// Derivatives by smeared links, in fixed point while the terms add to them in whatever order their
// solves finish. An entry takes the room of a Complex: two int64, or two int32 within one int64.
const int ACCUMULATOR_BITS = FULL != 0 ? 46 : 20;
const float LARGEST_TERM = FULL != 0 ? 16384 : 512;

Address accumulator_at(Address field, Position position, int entry) {
    return link_address(field, position, 9 * COMPLEX_BYTES, COMPLEX_BYTES) +
           entry * BLOCK * COMPLEX_BYTES;
}

real accumulator_units(real term) {
    return exact_mul(two_to(ACCUMULATOR_BITS), clamp_counted(term, LARGEST_TERM));
}

void accumulate(Address field, Position position, Matrix m) {
    EACH_OF(k, 9) {
        Address entry = accumulator_at(field, position, k);
        real re = accumulator_units(ENTRY(m, k).x), im = accumulator_units(ENTRY(m, k).y);
#if FULL
        add_atomically(entry, to_integer(re));
        add_atomically(entry + 8, to_integer(im));
#else
        add_atomically(entry, int(roundEven(re)) + (int64_t(int(roundEven(im))) << 32));
#endif
    }
}

Matrix load_accumulated(Address field, Position position) {
    Matrix m;
    EACH_OF(k, 9) {
        Address entry = accumulator_at(field, position, k);
#if FULL
        ENTRY(m, k) = from_integers(Integers2(entry).at[0]);
#else
        int64_t both = Integers(entry).at[0];
        ENTRY(m, k) = Complex(int(both), int(both - int(both) >> 32));
#endif
    }
    return exact_mul(two_to(-ACCUMULATOR_BITS), m);
}
