// Reading a solve's state on the device.
layout(buffer_reference, scalar, buffer_reference_align = 8) buffer State {
    SolveState of;
};

// The squared norm of vector n of the round.
real squared_norm(State state, uint n) {
    real units = from_integer(state.of.norms[n][0]);
    if (FULL != 0)
        units = add(exact_mul(two_to(-32), from_integer(state.of.norms[n][1])), units);
    return exact_mul(two_to(-NORM_UNIT_BITS), units);
}

real sum_value(Address sum) {
    real value = ZERO;
    for (int k = SUM_LIMBS - 1; k >= 0; k--)
        value = add(exact_mul(two_to(SUM_TOP - 32 * k), from_integer(Integers(sum).at[k])), value);
    return value;
}

// Row 0 holds the weights for a pole's solution, and row 1 those for its direction.
Address weights_address(Address weights, uint pole, int row) {
    return weights + (2 * pole + row) * WEIGHT_ROW_BYTES;
}
