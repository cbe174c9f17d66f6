#version 460
// Makes the straight lines one link longer, and fetches the temporal links at their ends, so that
// neither takes more than one step.
#define ARGS LineArgs
#include "kernel.glsl"

OPTION(0) FIRST = 0;

void main() {
    Site site = this_site();
    if (!site.live)
        return;
    Position ahead = neighbour(site, args.mu, 1);
    Matrix line = load_gauge(args.links.along[args.mu], site.position);
    store_su3(args.lines, site.position,
              FIRST != 0 ? line : mul(line, load_su3(args.shorter_lines, ahead)));
    store_su3(args.ends, site.position,
              FIRST != 0 ? load_gauge(args.links.along[TIME], ahead)
                         : load_su3(args.shorter_ends, ahead));
}
