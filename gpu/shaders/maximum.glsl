// Raises the double at `largest` to a term that is not negative: such doubles order like their
// bits.
void raise_maximum(Address largest, double term) {
    if (!is_within(term, 1e38))
        count_event(COUNTER_INVALID);
    int64_t bits = doubleBitsToInt64(term);
    if (bits > Integers(largest).at[0])
        atomicMax(Integers(largest).at[0], bits);
}
