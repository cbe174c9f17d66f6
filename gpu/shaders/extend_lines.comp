#version 460
// Makes the straight spatial lines one link longer, to `span`.
#define ARGS WilsonLoopArgs
#include "kernel.glsl"

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    Matrix line = load_gauge(args.links.along[ROW], neighbour(site, ROW, args.span - 1));
    if (args.span > 1)
        line = mul(load_su3(args.lines.along[ROW], site.position), line);
    store_su3(args.lines.along[ROW], site.position, line);
}
