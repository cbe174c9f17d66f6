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
ARRAY(Doubles, double, 8);

const uint NORMS = 2 * RING + 2;
shared double norms[NORMS];
shared double forms[POLE_LIMIT];
shared uint unfinished, unconverged, iterations, used_ring, above_range;

void store_weight(uint pole, int row, int k, double weight) {
    Address weights = weights_address(args.weights, pole, row);
    if (args.full != 0)
        Doubles(weights).at[k] = weight;
    else
        Floats(weights).at[k] = float(weight);
}

// Unrolls p = v + ratio p and x += step p over the first `count` vectors of the ring.
void store_weights(uint pole, int count, double steps[RING], double ratios[RING], double size) {
    double solution = 0, direction = 1;
    UNROLLED for (int k = RING - 1; k >= 0; k--) {
        bool used = k < count;
        double inverse = used ? 1 / norms[2 * k + 2] : 0;
        solution += used ? size * steps[k] : 0;
        store_weight(pole, 0, k, solution * inverse);
        store_weight(pole, 1, k, direction * inverse);
        solution *= used ? ratios[k] : 1;
        direction *= used ? ratios[k] : 1;
    }
    store_weight(pole, 0, RING, solution);
    store_weight(pole, 1, RING, direction);
}

// Returns the number of iterations that the pole took in this round.
int advance(inout PoleState s, PoleArgs pole, bool is_limit, out double steps[RING],
            out double ratios[RING]) {
    int count = 0;
    EACH_OF(k, RING) {
        steps[k] = ratios[k] = 0;
        if (k >= args.available || s.finished != 0)
            continue;
        int iteration = args.round * RING + k;
        double beta = norms[2 * k + 2], alpha = norms[2 * k + 3];
        if (iteration == 0) {
            s.t = pole.shift;
            s.residual = beta;
        } else {
            double coupling = beta / s.pivot;
            ratios[k] = norms[2 * k + 1] * coupling;
            s.t = fma(beta * coupling, s.t, pole.shift);
            s.residual *= ratios[k];
        }
        s.pivot = fma(alpha, alpha, s.t);
        s.iterations = iteration;
        if (is_limit ? s.pivot >= 0
                     : s.residual <= pole.tolerance || iteration >= args.max_iterations) {
            s.finished = 1;
            continue;
        }
        steps[k] = s.residual / s.pivot;
        s.form = fma(steps[k], s.residual, s.form);
        count++;
    }
    return count;
}

void report(State state, double source_square) {
    if (state.of.reported != 0)
        return;
    double form = args.constant;
    for (uint pole = 0; pole < args.pole_count; pole++)
        form += forms[pole];
    Report result = Report(args.report);
    result.of.form = form * source_square;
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
        norms[lane] = sqrt(squared_norm(state, lane));
    if (lane == 0)
        unfinished = unconverged = iterations = used_ring = above_range = 0;
    double source_square = sum_value(args.source_norm);
    barrier();

    bool is_limit = lane == args.pole_count && args.upper > 0;
    if (lane < args.pole_count || is_limit) {
        PoleArgs pole = PoleArgs(-args.upper, 0, 0);
        if (!is_limit)
            pole = args.poles[lane];
        PoleState s = state.of.poles[lane];
        double steps[RING], ratios[RING];
        int count = advance(s, pole, is_limit, steps, ratios);
        if (commit)
            state.of.poles[lane] = s;
        if (is_limit) {
            above_range = s.finished;
        } else {
            atomicOr(unfinished, uint(s.finished == 0));
            atomicOr(unconverged, uint(!(s.residual <= pole.tolerance)));
            atomicMax(iterations, s.iterations);
            atomicMax(used_ring, count);
            forms[lane] = pole.residue * s.form;
        }
        if (commit && !is_limit) {
            state.of.updates[lane] = uint(count > 0 || args.round == 0);
            double size = sqrt(source_square) * (args.summed != 0 ? pole.residue : 1);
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
