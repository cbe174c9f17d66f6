// Raises the high word of the double at `largest` to that of a term that is not negative: such
// doubles order like their bits. That gives the maximum to six digits with 32-bit atomics.
void raise_maximum(Address largest, real term) {
    if (!is_within(term, 1e38))
        count_event(COUNTER_INVALID);
    uint bits = uint(to_double(term) >> 32);
    if (bits > Words(largest).at[1])
        atomicMax(Words(largest).at[1], bits);
}
