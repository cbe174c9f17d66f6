// Reading a solve's state on the device.
layout(buffer_reference, scalar, buffer_reference_align = 8) buffer State {
    SolveState of;
};

// The squared norm of vector n of the round.
real squared_norm(State state, uint n) {
    real units = real(state.of.norms[n][0]);
    if (FULL != 0)
        units = fma(real(state.of.norms[n][1]), two_to(-32), units);
    return units * two_to(-NORM_UNIT_BITS);
}

real sum_value(Address sum) {
    real value = 0;
    for (int k = SUM_LIMBS - 1; k >= 0; k--)
        value = fma(real(Integers(sum).at[k]), two_to(SUM_TOP - 32 * k), value);
    return value;
}

// Row 0 holds the weights for a pole's solution, and row 1 those for its direction.
Address weights_address(Address weights, uint pole, int row) {
    return weights + (2 * pole + row) * WEIGHT_ROW_BYTES;
}
