// Global sums. Each thread's term becomes fixed point first, and integer addition commutes, so a
// total does not depend on the size or order of subgroups and workgroups.
//
// Every thread of the workgroup must make each of these calls.
#ifndef STAGED_WORDS
#define STAGED_WORDS SUM_LIMBS
#endif

#if SUBGROUPS
shared int64_t staged[STAGED_WORDS][WIDTH * ROWS / 4]; // smaller subgroups take the other route
#define STAGED_COUNT gl_NumSubgroups
void stage_word(int word, int64_t term) {
    int64_t total = subgroupAdd(term);
    if (subgroupElect())
        staged[word][gl_SubgroupID] = total;
}
#else
shared int64_t staged[STAGED_WORDS][WIDTH * ROWS];
#define STAGED_COUNT (WIDTH * ROWS)
void stage_word(int word, int64_t term) {
    staged[word][gl_LocalInvocationIndex] = term;
}
#endif

// Stages the next 32 bits of `rest` and removes them. The last limb rounds up, so that a sum of
// squares is zero only if its terms are.
void stage_limb(int word, inout real rest, bool last) {
    stage_word(word, take_integer(rest, last));
    rest = exact_mul(two_to(32), rest);
}

// After a barrier, by one thread a word.
void flush_word(uint word, Address total) {
    int64_t sum = 0;
    for (uint i = 0; i < STAGED_COUNT; i++)
        sum += staged[word][i];
    if (sum != 0)
        add_atomically(total, sum);
}

real checked_term(real term, float limit) {
    if (is_within(term, limit))
        return term;
    count_event(COUNTER_INVALID);
    return ZERO;
}

// Adds to sum number `index`, exactly from 2^-96 to 2^62.
void add_to_sum(Address sums, uint index, real term) {
    real rest = exact_mul(two_to(-SUM_TOP), checked_term(term, two_to(SUM_TOP + 30)));
    UNROLLED for (int k = 0; k < SUM_LIMBS; k++) stage_limb(k, rest, k == SUM_LIMBS - 1);
    barrier();
    uint word = gl_LocalInvocationIndex;
    if (word < SUM_LIMBS)
        flush_word(word, sums + 8 * (index * SUM_LIMBS + word));
    barrier();
}
