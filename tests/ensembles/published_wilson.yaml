# Pure gauge theory, against Boyd et al., hep-lat/9602007.
lattice: [16, 16, 16, 16]
gauge: {action: wilson, beta: 6.0}
run: {output: out/published_wilson, trajectories: 1300, thermalisation: 300, seed: 1, start: cold}
