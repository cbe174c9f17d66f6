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
    real limb = last ? ceil(rest) : trunc(rest);
    rest = (rest - limb) * 4294967296.0;
    stage_word(word, int64_t(limb));
}

// After a barrier, by one thread a word.
void flush_word(uint word, Address total) {
    int64_t sum = 0;
    for (uint i = 0; i < STAGED_COUNT; i++)
        sum += staged[word][i];
    if (sum != 0)
        atomicAdd(Integers(total).at[0], sum);
}

real checked_term(real term, real limit) {
    if (is_within(term, limit))
        return term;
    count_event(COUNTER_INVALID);
    return 0;
}

// Adds to sum number `index`, exactly from 2^-96 to 2^62.
void add_to_sum(Address sums, uint index, real term) {
    real rest = checked_term(term, two_to(SUM_TOP + 30)) * two_to(-SUM_TOP);
    UNROLLED for (int k = 0; k < SUM_LIMBS; k++) stage_limb(k, rest, k == SUM_LIMBS - 1);
    barrier();
    uint word = gl_LocalInvocationIndex;
    if (word < SUM_LIMBS)
        flush_word(word, sums + 8 * (index * SUM_LIMBS + word));
    barrier();
}
