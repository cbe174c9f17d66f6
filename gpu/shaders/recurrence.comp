#version 460
// The scalar side of multi-shift CG for one round of a solve: one thread a pole. From the norms of
// the round's vectors it finds each pole's residual, its share of b^dag x, and the weights of its
// update. One more thread takes the shift -upper, whose pivots stay negative as long as every
// Ritz value is below upper.
#define ARGS RecurrenceArgs
#include "kernel.glsl"

#include "state.glsl"

layout(buffer_reference, scalar, buffer_reference_align = 8) buffer Report {
    SolveReport of;
};
ARRAY(Floats, float, 4);

const uint NORMS = 2 * RING + 2;
shared real norms[NORMS];
shared real forms[POLE_LIMIT];
shared uint unfinished, unconverged, iterations, used_ring, above_range;

void store_weight(uint pole, int row, int k, real weight) {
    Address weights = weights_address(args.weights, pole, row);
    if (args.full != 0)
        Integers(weights).at[k] = int64_t(to_word(weight));
    else
        Floats(weights).at[k] = rough(weight);
}

// Unrolls p = v + ratio p and x += step p over the first `count` vectors of the ring.
void store_weights(uint pole, int count, real steps[RING], real ratios[RING], real size) {
    real solution = ZERO, direction = ONE;
    UNROLLED_IF_NATIVE for (int k = RING - 1; k >= 0; k--) {
        bool used = k < count;
        real inverse = used ? div(ONE, norms[2 * k + 2]) : ZERO;
        solution = mul_add(size, steps[k], solution);
        store_weight(pole, 0, k, mul(solution, inverse));
        store_weight(pole, 1, k, mul(direction, inverse));
        solution = mul(solution, used ? ratios[k] : ONE);
        direction = mul(direction, used ? ratios[k] : ONE);
    }
    store_weight(pole, 0, RING, solution);
    store_weight(pole, 1, RING, direction);
}

// Returns the number of iterations that the pole took in this round.
int advance(inout PoleState s, real shift, real tolerance, bool is_limit, out real steps[RING],
            out real ratios[RING]) {
    real t = from_word(s.t), pivot = from_word(s.pivot), residual = from_word(s.residual);
    real form = from_word(s.form);
    int count = 0;
    UNROLLED_IF_NATIVE for (int k = 0; k < RING; k++) {
        real step = ZERO, ratio = ZERO;
        if (k < args.available && s.finished == 0) {
            s.iterations = args.round * RING + k;
            real beta = norms[2 * k + 2], alpha = norms[2 * k + 3];
            if (s.iterations == 0) {
                t = shift;
                residual = beta;
            } else {
                real coupling = div(beta, pivot);
                ratio = mul(norms[2 * k + 1], coupling);
                t = mul_add(mul(beta, coupling), t, shift);
                residual = mul(residual, ratio);
            }
            pivot = mul_add(alpha, alpha, t);
            s.finished =
                uint(is_limit ? !less(pivot, ZERO)
                              : !less(tolerance, residual) || s.iterations >= args.max_iterations);
            if (s.finished == 0) {
                step = div(residual, pivot);
                form = mul_add(step, residual, form);
                count++;
            }
        }
        steps[k] = step;
        ratios[k] = ratio;
    }
    s = PoleState(to_word(t), to_word(pivot), to_word(residual), to_word(form), s.iterations,
                  s.finished);
    return count;
}

void report(State state, real source_square) {
    if (state.of.reported != 0)
        return;
    real form = from_double(args.constant);
    for (uint pole = 0; pole < args.pole_count; pole++)
        form = add(form, forms[pole]);
    Report result = Report(args.report);
    result.of.form = to_double(mul(form, source_square));
    result.of.iterations = int(iterations);
    result.of.converged = uint(unconverged == 0);
    result.of.above_range = above_range;
    result.of.rounds = args.round + 1;
    state.of.reported = 1;
}

void main() {
    State state = State(args.state);
    uint lane = gl_LocalInvocationID.x;
    bool commit = args.available == RING;
    if (lane < NORMS)
        norms[lane] = root(squared_norm(state, lane));
    if (lane == 0)
        unfinished = unconverged = iterations = used_ring = above_range = 0;
    real source_square = sum_value(args.source_norm);
    barrier();

    bool is_limit = lane == args.pole_count && !is_zero(args.upper);
    if (lane < args.pole_count || is_limit) {
        PoleArgs pole = args.poles[is_limit ? 0 : lane];
        real shift = is_limit ? neg(from_double(args.upper)) : from_double(pole.shift);
        real residue = from_double(pole.residue), tolerance = from_double(pole.tolerance);
        PoleState s = state.of.poles[lane];
        real steps[RING], ratios[RING];
        int count = advance(s, shift, tolerance, is_limit, steps, ratios);
        if (commit)
            state.of.poles[lane] = s;
        if (is_limit) {
            above_range = s.finished;
        } else {
            real residual = from_word(s.residual);
            atomicOr(unfinished, uint(s.finished == 0));
            atomicOr(unconverged, uint(less(tolerance, residual) || !is_within(residual, 1e38)));
            atomicMax(iterations, s.iterations);
            atomicMax(used_ring, count);
            forms[lane] = mul(residue, from_word(s.form));
        }
        if (commit && !is_limit) {
            state.of.updates[lane] = uint(count > 0 || args.round == 0);
            real size = mul(root(source_square), args.summed != 0 ? residue : ONE);
            store_weights(lane, count, steps, ratios, size);
        }
    }
    barrier();

    if (lane == 0) {
        state.of.halted = uint(unfinished == 0);
        state.of.used_ring = used_ring;
        if (commit && unfinished == 0)
            report(state, source_square);
    }
    if (commit && lane < 2) // each of these threads moves one limb
        for (uint n = 0; n < NORMS; n++)
            state.of.norms[n][lane] = n < 2 ? state.of.norms[2 * RING + n][lane] : 0;
}
