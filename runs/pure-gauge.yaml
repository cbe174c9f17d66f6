# Pure gauge theory with the Wilson action, and the gradient flow for the scale and the topology.
lattice: [16, 16, 16, 16]
gauge:
  action: wilson
  beta: 6.0
run:
  output: out/pure-gauge
  trajectories: 5000
  thermalisation: 500
  seed: 1
  save_every: 100
measure:
  flow: {every: 20, action: wilson, until: 4.5, tolerance: 1.0e-05}
  wilson_loops: {every: 20}
